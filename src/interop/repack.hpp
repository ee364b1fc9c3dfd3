// The copies that DLPack needs where a tensor and a column lay their values out differently.
// Each takes one launch and no wait.
#pragma once

#include "column/access.hpp"
#include "column/bitmap.hpp"

namespace steppe::interop {

/// Values `stride` entries apart. A stride may be zero or negative.
struct Strided {
  Integers values;
  int64_t count;
  int64_t stride = 1;
};

/// The values side by side.
Buffer pack_values(exec::Call const& call, Strided from);

/// A byte, 0 or 1, for each of `count` bits.
Buffer unpack_bits(exec::Call const& call, Bitmap bits, int64_t count);

}  // namespace steppe::interop
