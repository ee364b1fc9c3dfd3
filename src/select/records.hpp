// Gathers scattered rows of many narrow columns with one random read for each row of them all.
//
// The source is first packed into *records* of up to 64 bytes, which hold a row of several columns,
// validity bits included. Records are then gathered whole and taken apart in scratch.
//
//     a: 1 2 3   b: x y z   ->   1x 2y 3z   ->   3z 1x   ->   a: 3 1   b: z x
//
// Cost: two launches whatever the number of columns, and scratch the size of the packed source.
#pragma once

#include <span>

#include "select/selection.hpp"

namespace steppe::select {

struct RecordFit {
  std::size_t leaf_count;
  int bytes;
};

/// How many of the first `leaves` one record holds, and its size.
RecordFit fit_record(std::span<Leaf const> leaves);

/// Fills the leaves of each record, or returns false if the scratch is refused.
bool gather_by_records(exec::Call const& call, IndexMap const& map, int64_t* alarm,
                       std::span<std::span<Leaf const> const> records);

}  // namespace steppe::select
