// Reads columns back with plain loops that share nothing with the library's kernels.
//
// Reading also validates: sizes, offsets, run ends and null counts that break Arrow's rules throw.
#pragma once

#include <gtest/gtest.h>

#include <span>
#include <string>
#include <vector>

#include "steppe/column.hpp"

namespace steppe::test {

/// For example `[{1, "a"}, null]` or `[[true], []]`. Fixed-width values other than integers show
/// their bytes, dictionaries and runs their values, and unions their type code too: `5:"a"`.
std::string to_text(Column const& column);

/// The same for each row by itself.
std::vector<std::string> to_texts(Column const& column);

/// In a list of rows, stands for a null one.
constexpr std::int64_t null_row = -1;

/// The positions of the set bits.
std::vector<std::int64_t> kept_rows(std::vector<bool> const& mask);

/// Whether `actual` has the type of `source` and holds just those `rows` of it.
testing::AssertionResult holds_rows(Column const& actual, Column const& source,
                                    std::span<std::int64_t const> rows);

}  // namespace steppe::test
