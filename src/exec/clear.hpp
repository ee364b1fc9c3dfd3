// Zeroing memory on any back end.
#pragma once

#include "exec/call.hpp"

namespace steppe::exec {

/// Zeroes a buffer from `Call::allocate` or `allocate_all`, in one launch.
void clear(Call const& call, Buffer const& buffer);

}  // namespace steppe::exec
