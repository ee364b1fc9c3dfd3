// Gathers scattered rows of columns too large for the cache, without random reads of memory.
//
// A GPU manages about 28 G random reads a second from memory, and several times that from its
// cache. So the source is cut into *buckets* of rows that fit the cache, and visited in order:
//
//  1. Each tile of indices is sorted by bucket, and notes the slot that each index went to.
//  2. Bucket by bucket, every tile's indices into it are gathered, to their slots in the result.
//  3. Each tile of the result is put back in order, in place.
//
//     indices 9 1 8 2   ->   sorted 1 2 | 9 8, slots 2 0 3 1   ->   b c j i   ->   j b i c
//
// Cost: three launches and 6 bytes of scratch for each index, whatever the number of columns.
#pragma once

#include <span>

#include "select/selection.hpp"

namespace steppe::select {

/// Whether `leaf` has values, and few enough that each bucket of them fits the cache.
bool fits_buckets(Leaf const& leaf, int64_t source_rows);

/// Fills `leaves`, which all fit, or returns false if the scratch is refused.
bool gather_by_buckets(exec::Call const& call, IndexMap const& map, int64_t* alarm,
                       std::span<Leaf const> leaves);

}  // namespace steppe::select
