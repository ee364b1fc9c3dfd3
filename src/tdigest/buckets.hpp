// One level of split.hpp, as its kernels share it.
#pragma once

#include "tdigest/compress.hpp"

namespace steppe::digest {

/// What the pass over the points finds in a bucket.
struct Tally {
  uint64_t count;
  uint64_t weight;  ///< a double, if the points have weights
  uint64_t sum;     ///< a double, of `Cluster::term`, if the split is summed
};

/// The large segments of one level, each of which is a *split*.
struct Splits {
  Points points;
  Segments segments;
  /// For each split, and then the end.
  int64_t const* first_buckets;
  int64_t const* first_tiles;
  /// What each split is of its group.
  Piece* wholes;
  /// The least value that a bucket may hold, which is also the greatest of the one before.
  double* splitters;
  Tally* tallies;
  Tile* tiles;
  uint32_t* labels;

  [[nodiscard]] STEPPE_PORTABLE int bucket_count(int64_t split) const {
    return static_cast<int>(exec::load(first_buckets + split + 1) -
                            exec::load(first_buckets + split));
  }

  /// Whether enough buckets may lie within one cell to be worth their sums.
  [[nodiscard]] STEPPE_PORTABLE bool is_summed(int64_t split) const {
    Piece const& whole = wholes[split];
    return !whole.keeps_points && whole.last_cell - whole.first_cell < bucket_count(split);
  }
};

/// A number that looks random.
STEPPE_PORTABLE uint32_t scrambled(uint64_t number) {
  number = (number ^ number >> 29) * 0x9e3779b97f4a7c15;
  return static_cast<uint32_t>((number ^ number >> 32) * 0xd6e8feb86659fd93 >> 32);
}

/// Labels each point of the tiles with its bucket, and fills the tallies, in one launch.
void tally(exec::Call const& call, Splits const& splits, int64_t tile_count);

}  // namespace steppe::digest
