// Finds out which part of its children, or of its bytes, a range of rows refers to.
//
// Only the buffers know, and they are on the device:
//
//     offsets 0 2 5 5 9, rows 1 and 2   ->   elements [2, 5)
//
// Cost: one launch and one wait for any number of questions. Offsets and run ends take two
// look-ups; list views and dense unions, whose rows point anywhere, are read in full.
#pragma once

#include <vector>

#include "column/access.hpp"

namespace steppe::select {

/// Consecutive rows of a column.
struct Rows {
  Column const* column;
  int64_t first;
  int64_t count;

  static Rows all_of(Column const& column) { return {&column, 0, column.row_count()}; }

  /// The entries of the column's `values` from the first of the rows on.
  [[nodiscard]] Integers values() const {
    Integers values = Integers::values_of(*column);
    values.data = static_cast<std::byte const*>(values.data) + first * column->type().byte_width();
    return values;
  }
};

struct Extent {
  int64_t begin = 0;
  int64_t end = 0;

  [[nodiscard]] int64_t size() const { return end - begin; }
};

/// Rows have one extent, of bytes, list elements or runs; those of a dense union have one a child.
inline std::size_t extents_for(Type const& type) {
  return type.layout() == Layout::dense_union ? type.fields().size() : 1;
}

/// The extents of each of `ranges` in turn. Throws ValueError if one leaves the buffer or child
/// that it refers to.
std::vector<Extent> find_extents(exec::Call const& call, std::span<Rows const> ranges);

}  // namespace steppe::select
