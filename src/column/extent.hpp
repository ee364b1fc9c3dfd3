// The bytes or children that a column's offsets span.
#pragma once

#include "exec/call.hpp"
#include "steppe/column.hpp"

namespace steppe {

struct Extent {
  int64_t begin;
  int64_t end;

  [[nodiscard]] int64_t size() const { return end - begin; }

  /// For a column of strings or lists. Arrow does not carry this, so the first call for a column on
  /// a GPU launches and waits.
  static Extent of(exec::Call& call, Column const& column);

  /// Spares `of` that wait, for a column that an operator has just made.
  void remember_for(Column const& column) const;
};

}  // namespace steppe
