// Arguments that are one value for all rows or a column, as kernels see them.
#pragma once

#include <limits>

#include "column/access.hpp"
#include "strings/chars.hpp"

namespace steppe::strings {

/// No row has this many bytes or characters.
constexpr int64_t beyond_any_row = std::numeric_limits<int32_t>::max();

/// A position in a row, for which all that lie beyond it are alike.
STEPPE_PORTABLE int32_t as_position(int64_t index) {
  return static_cast<int32_t>(clamped(index, -beyond_any_row, +beyond_any_row));
}

struct Texts {
  std::byte const* bytes = nullptr;
  void const* offsets = nullptr;  ///< null for one value
  int32_t size = 0;               ///< of that one value
  bool is_wide = false;

  [[nodiscard]] STEPPE_PORTABLE bool is_column() const { return offsets != nullptr; }

  STEPPE_PORTABLE Run operator[](int64_t row) const {
    if (!is_column()) return {bytes, size};
    Span const span = Rows{offsets, 0, 0, is_wide}[row];
    return {bytes + span.begin, static_cast<int32_t>(span.size())};
  }
};

struct Numbers {
  Integers column{};
  int64_t value = 0;  ///< where there is no column

  [[nodiscard]] STEPPE_PORTABLE bool is_column() const { return column.width != 0; }

  /// A uint64 past the range of int64 reads as the greatest int64.
  STEPPE_PORTABLE int64_t operator[](int64_t row) const {
    return is_column() ? of_column(column, row) : value;
  }

 private:
  STEPPE_RARE static int64_t of_column(Integers integers, int64_t row) {
    int64_t const number = integers[row];
    return number < 0 && !integers.is_signed ? std::numeric_limits<int64_t>::max() : number;
  }
};

}  // namespace steppe::strings
