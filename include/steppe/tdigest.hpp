// T-digests: small summaries of many numbers, which merge and tell percentiles.
//
// A digest is a row of `struct<centroids: list<struct<mean: float64, weight: float64>>,
// min: float64, max: float64>`, as in libcudf. `group_by` has the same three functions as
// aggregations. docs/tdigest.md gives the accuracy, and docs/formats.md the format.
#pragma once

#include <cstdint>
#include <vector>

#include "steppe/column.hpp"
#include "steppe/context.hpp"

namespace steppe {

constexpr std::int32_t default_max_centroids = 1000;

/// One row: the digest of integers, floats or decimals, taken as float64. Nulls and NaNs are
/// skipped, and no values give an empty digest. Throws TypeError for any other type, and
/// ValueError unless `max_centroids` is from 10 to 1,000,000.
///
///     tdigest([3, null, 1]) == [{centroids: [{1, 1}, {3, 1}], min: 1, max: 3}]
Column tdigest(Column const& values, std::int32_t max_centroids = default_max_centroids,
               Context const& context = {});

/// One row: the digest of all that `digests` stand for. Null and empty ones add nothing. Throws
/// TypeError if the column does not hold digests, and ValueError, naming the first such row, if
/// one is malformed.
///
///     merge_tdigest(concatenate({tdigest([3]), tdigest([1])})) == tdigest([3, 1])
Column merge_tdigest(Column const& digests, std::int32_t max_centroids = default_max_centroids,
                     Context const& context = {});

/// A list<float64> for each digest, with a value for each of `percentiles`; null for a null or
/// empty one. 0 and 1 give the minimum and the maximum. Throws as `merge_tdigest` does, and
/// ValueError for a percentile outside [0, 1].
///
///     percentile_approx(tdigest([1, 2, 3, 4]), {0.5, 1}) == [[2, 4]]
Column percentile_approx(Column const& digests, std::vector<double> const& percentiles,
                         Context const& context = {});

}  // namespace steppe
