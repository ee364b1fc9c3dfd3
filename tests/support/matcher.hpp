// Regular expressions by backtracking, which shares only the parser and Thompson's construction
// with the library. tests/python holds those against other engines.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "steppe/regex.hpp"
#include "support/random.hpp"

namespace steppe::test {

using MaybeTexts = std::vector<std::optional<std::string>>;

/// Whether every regex function gives for `rows` what backtracking does.
testing::AssertionResult agrees_with_backtracking(Context const& context, MaybeTexts const& rows,
                                                  strings::Regex const& pattern);

/// `count` of the `pieces`, one after another.
std::string drawn_text(Random& random, std::vector<std::string> const& pieces, std::int64_t count);

/// Of the characters a, b, é, a space and a newline, with operators up to `depth` deep.
std::string drawn_pattern(Random& random, int depth);

}  // namespace steppe::test
