// The numbers that Arrow and DLPack both give to the kinds of memory.
#pragma once

#include <optional>

#include "exec/portable.hpp"
#include "steppe/device.hpp"

namespace steppe::exec {

int32_t device_type_of(Backend backend);

/// The back end that works on such memory, if there is one.
std::optional<Backend> backend_of(int32_t device_type);

}  // namespace steppe::exec
