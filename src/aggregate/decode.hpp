// Lays bare the values of dictionary, run-end and null columns.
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

/// Gives columns of one length a flat type whose validity marks every null: that of their values,
/// or int8 for the null type. They share their launches, and equal columns their result.
void decode(exec::Call& call, std::span<Encoded const> columns);

}  // namespace steppe::aggregate
