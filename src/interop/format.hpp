// The strings of an ArrowSchema: its format, such as "tsu:UTC", and its packed metadata.
#pragma once

#include <string>
#include <string_view>

#include "steppe/type.hpp"

namespace steppe::interop {

/// For a dictionary, the format of its indices.
std::string format_of(Type const& type);

/// Returns the id and fills in what else the format says. Throws TypeError if it is unknown.
TypeId parse_format(std::string_view format, TypeParameters& parameters);

std::string pack_metadata(Metadata const& metadata);

/// Null means none. Throws ValueError on a negative count or length.
Metadata unpack_metadata(char const* packed);

}  // namespace steppe::interop
