// Selecting rows of run-end encoded columns and dense unions.
//
// Their rows do not map to ranges of their children, so they take a further round: the first one
// notes where each result row comes from, this works out which child rows that needs, and
// `gather_children` fetches those. All such columns at one depth share the round's launches.
//
// Scratch is 8 bytes for each result row of a domain that has such columns, and 8 for each row of
// their children in the result. Run-end columns that a mask picks need only the latter, and the
// ranks of ranks.hpp.
#pragma once

#include <vector>

#include "exec/call.hpp"
#include "steppe/column.hpp"

namespace steppe::select {

struct ByMask;

/// Rows of a column, by number.
struct Picks {
  Column column;
  /// int64 row numbers of `column`; -1 gives a null row.
  Buffer rows;
  int64_t row_count;
  /// False if no row number is -1.
  bool may_miss;
};

/// The picked rows of each column, which is run-end encoded or a dense union. A run-end column
/// with no `rows` takes those that `mask` keeps, which has been measured and emits no nulls.
std::vector<Column> select_encoded(exec::Call& call, std::span<Picks const> picks, bool may_widen,
                                   ByMask const* mask);

/// The picked rows of each column, of any type, in the launches and waits of one `gather`.
std::vector<Column> gather_children(exec::Call& call, std::span<Picks const> picks, bool may_widen);

}  // namespace steppe::select
