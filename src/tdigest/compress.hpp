// Sorts the segments that fit a team's scratch, and turns their points into centroids.
#pragma once

#include "tdigest/segments.hpp"

namespace steppe::digest {

/// Where the digests take shape. A slot with a weight of 0 holds no centroid.
struct Slots {
  double* means;
  double* weights;
  /// Of each group. For weighted points they are widened, and otherwise set.
  Extremes extremes;
};

/// A segment that is only one range of the values of a large group.
struct Piece {
  int64_t group;
  SharedCell* cells;  ///< the group's
  /// Whether the group keeps each point. Then the next two count points, and not their weight.
  bool keeps_points;
  double weight_before;
  double group_weight;
  /// The finite cells that it may reach. Its neighbours agree on them, however they round.
  int32_t first_cell;
  int32_t last_cell;
};

/// In one launch. The segments are groups, which fill their slots; or else there is one of `pieces`
/// for each, and they add to their shared cells. Large segments are passed over.
void compress(exec::Call const& call, Points points, Segments const& segments, Piece const* pieces,
              Scale scale, Slots slots);

}  // namespace steppe::digest
