// Finding the runs of a run-end encoded column in kernels.
#pragma once

#include "column/access.hpp"

namespace steppe {

/// Consecutive runs of a column, numbered as the rows of its values are.
struct Runs {
  Integers ends;
  int64_t row_offset = 0;
  int64_t first = 0;
  int64_t count = 0;

  static Runs of(Column const& column) {
    Column const& ends = column.data().children[0];
    return {Integers::values_of(ends), column.data().row_offset, 0, ends.row_count()};
  }

  /// The run that holds `row`, which lies in one of these.
  [[nodiscard]] STEPPE_PORTABLE int64_t find(int64_t row) const {
    return first + ends.typed([&](auto const* end) {
      return last_where(count, [&](int64_t i) {
        return int64_t{exec::load(end + first + i - 1)} <= row_offset + row;
      });
    });
  }

  /// Those that hold any of the rows from `first_row` through `last_row`.
  [[nodiscard]] STEPPE_PORTABLE Runs around(int64_t first_row, int64_t last_row) const {
    int64_t const first_run = find(first_row);
    return {ends, row_offset, first_run, find(last_row) + 1 - first_run};
  }
};

}  // namespace steppe
