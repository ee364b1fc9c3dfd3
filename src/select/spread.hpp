// Chooses how to gather fixed-width columns by scattered indices.
//
// A random read costs the same whatever its width, and more the larger the memory it falls in.
// Two plans spend scratch to read less at random: records.hpp for many narrow columns, buckets.hpp
// for large ones. A sample of the indices only chooses the plan; every plan is right for any
// indices.
#pragma once

#include <vector>

#include "select/selection.hpp"

namespace steppe::select {

/// What random reads can count on finding in the cache of an H100. It has 50 MB, but keeps a copy
/// in each half of what all multiprocessors read.
constexpr int64_t cached_bytes = tuned<int64_t>(24 << 20, 512);

/// Fills those of `leaves` that gain by another plan than reading each row where it lies, and
/// removes them. `alarm` is as in `IndexMap::for_each`.
void gather_scattered(exec::Call const& call, IndexMap const& map, int64_t* alarm,
                      std::vector<Leaf>& leaves);

}  // namespace steppe::select
