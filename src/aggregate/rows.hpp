// Small passes over row numbers.
#pragma once

#include "exec/call.hpp"
#include "exec/portable.hpp"

namespace steppe::aggregate {

/// The first row of each group, as `Fold::minimum` of `Number::row_number` leaves it.
struct FirstRows {
  Buffer words;
  int64_t group_count;
  int64_t row_count;
};

/// A bitmap of those rows.
Buffer mark(exec::Call const& call, FirstRows const& rows);

/// The int64 numbers of the groups, by first row. No two groups have the same one, so the place of
/// a group is the count of marks before its own and nothing needs sorting. Waits once.
Buffer order_of(exec::Call const& call, FirstRows const& rows);

/// Some consecutive rows of a larger whole.
struct Window {
  int64_t first;
  int64_t count;
};

/// For each of `row_count` rows, as an int64, its number within the window or else -1.
Buffer rows_within(exec::Call const& call, Window window, int64_t row_count);

}  // namespace steppe::aggregate
