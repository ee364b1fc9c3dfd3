// Lays bare the values of dictionary and run-end columns, and the nulls that no bitmap shows.
#pragma once

#include <vector>

#include "exec/call.hpp"
#include "steppe/column.hpp"

namespace steppe::aggregate {

struct Encoded {
  /// Replaced by the result.
  Column* column;
  /// If not, only its nulls matter, and it stays as it is if its validity shows them all.
  bool needs_values;
};

/// Gives columns of one length a validity that marks every null, and the type of their values; for
/// the null type and for unions, int8. Except for unions they share their launches.
void decode(exec::Call& call, std::span<Encoded const> columns);

}  // namespace steppe::aggregate
