// The options and lists that the string functions take.
#pragma once

#include "reading.hpp"

namespace steppe::python {

using Mapping = std::map<char32_t, std::optional<char32_t>>;
using Ranges = std::vector<std::pair<char32_t, char32_t>>;

/// One for each target, or one for all.
struct Replacements : std::vector<std::string> {};

strings::Side read(Given const& given, As<strings::Side>);
strings::Nulls read(Given const& given, As<strings::Nulls>);
strings::Whitespace read(Given const& given, As<strings::Whitespace>);
/// From the argument `keep`.
strings::Listed read(Given const& given, As<strings::Listed>);
strings::CharacterType read(Given const& given, As<strings::CharacterType>);
Mapping read(Given const& given, As<Mapping>);
Ranges read(Given const& given, As<Ranges>);
Replacements read(Given const& given, As<Replacements>);
/// A list, or an Arrow array on any device.
std::vector<std::string> read(Given const& given, As<std::vector<std::string>>);

}  // namespace steppe::python
