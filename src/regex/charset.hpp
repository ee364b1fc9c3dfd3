// Sets of code points, and the ones that a pattern can name.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "unicode/database.hpp"

namespace steppe::regex {

/// Once normalised, the ranges ascend and none touches the next.
using CharSet = std::vector<unicode::Range>;

CharSet normalised(CharSet set);

/// Of a normalised set.
CharSet complement(CharSet const& set);

/// Adds all that differs only in case from a member. The result is not normalised.
CharSet with_other_cases(CharSet set);

/// `\d`, `\s` or `\w`, by that letter.
CharSet perl_class(char letter, bool ascii);

/// `[:name:]`
std::optional<CharSet> posix_class(std::string_view name);

/// `\p{name}`
std::optional<CharSet> unicode_class(std::string_view name);

}  // namespace steppe::regex
