// Makes a column of digests from the slots of the groups.
#pragma once

#include "steppe/column.hpp"
#include "tdigest/compress.hpp"

namespace steppe::digest {

/// The memory of Slots.
struct Draft {
  Buffer means;
  Buffer weights;
  /// A word of Extremes for each group, which becomes its double.
  Buffer min;
  Buffer max;

  [[nodiscard]] Slots slots() const {
    return {exec::writable<double>(means),
            exec::writable<double>(weights),
            {exec::writable<uint64_t>(min), exec::writable<uint64_t>(max)}};
  }
};

/// Drops the empty slots, and copies nothing if there are none. Two launches and a wait.
Column assemble(exec::Call const& call, Draft const& draft, Segments const& groups);

}  // namespace steppe::digest
