// Reduces values of any type to numbers that are equal exactly where the values are.
#pragma once

#include <optional>

#include "keys/reader.hpp"

namespace steppe::keys {

/// An int64 for each row: the first row that has an equal key.
///
///     number_rows([b, a, b, null, a, null]) == [0, 1, 0, 3, 1, 3]
///
/// Cost, for flat columns: a table of the distinct keys, two reads of them, and two waits.
Buffer number_rows(exec::Call& call, std::span<Column const> columns, int64_t row_count);

struct LongValues {
  /// A bitmap of the rows that are not null and have at most `most_text_bytes`.
  Buffer is_short;
  /// An int64 for each row. All rows but the long ones share one.
  Buffer numbers;
};

/// Numbers the values of a text part that are too long for a Reader, if there are any, in a time
/// that follows their bytes however those are spread over the rows.
std::optional<LongValues> number_long_values(exec::Call& call, Part const& text, int64_t row_count);

/// Seeds follow one sequence, so that a call does the same each time.
constexpr uint64_t first_seed = 0x243f6a8885a308d3;
constexpr uint64_t next_seed(uint64_t seed) { return seed * first_multiplier; }

}  // namespace steppe::keys
