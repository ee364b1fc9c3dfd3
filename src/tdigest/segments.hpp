// Points, and how they are brought together by group or by bucket.
#pragma once

#include "exec/call.hpp"
#include "tdigest/cells.hpp"

namespace steppe::digest {

/// The most points that one team sorts. Two such teams fit a multiprocessor of an H100.
constexpr int team_points = tuned(3072, 96);

/// The points that one team scatters, and the most segments for which it stages them.
constexpr int tile_points = tuned(8192, 200);
constexpr int most_bins = tuned(4096, 16);

/// The segment of a point that belongs to none.
constexpr uint32_t no_segment = ~uint32_t{0};

/// Values with their weights. A NaN stands for no value.
struct Points {
  double const* values = nullptr;
  double const* weights = nullptr;  ///< null if all are 1
  int64_t count = 0;
};

/// Points that the call owns.
struct OwnedPoints : Points {
  Buffer storage{};
};

/// Consecutive stretches of points.
struct Segments {
  int64_t count;
  int64_t point_count;
  /// A segment has a slot for each centroid that it may come to as a group.
  int64_t slot_count;
  /// Those with more than `team_points`.
  int64_t large_count;
  int64_t const* starts;       ///< and then the end
  int64_t const* slot_starts;  ///< likewise
  int64_t const* large;
  uint64_t* cursors;  ///< a copy of `starts`, which one `scatter` uses up

  [[nodiscard]] STEPPE_PORTABLE int64_t size(int64_t segment) const {
    return exec::load(starts + segment + 1) - exec::load(starts + segment);
  }
};

struct OwnedSegments : Segments {
  Buffer storage{};
};

/// Places `count` segments of these sizes, at least one, end to end. Two launches and a wait.
OwnedSegments lay_out(exec::Call const& call, int64_t const* sizes, int64_t count, Scale scale);

/// At most `tile_points` points, which go to `bins` consecutive segments: a power of two.
struct Tile {
  int64_t first;
  int32_t count;
  int32_t bins;
  int64_t first_segment = 0;
  int64_t split = 0;  ///< see buckets.hpp
};

/// The segment of each point.
struct Labels {
  uint32_t const* segments;
  /// If given, only the points of these tiles take part, and only for segments that `are_wanted`.
  /// Tile t has its labels from t × `tile_points` on, and they count from its first segment.
  Tile const* tiles = nullptr;
  int64_t tile_count = 0;
  int64_t most_tile_bins = 0;
  bool const* are_wanted = nullptr;
  /// Whether neighbours mostly share a label.
  bool come_in_runs = false;
};

/// Moves each point into its segment, in no particular order. One launch; or three, for points
/// that outgrow the cache and have over `most_bins` segments to choose from.
OwnedPoints scatter(exec::Call const& call, Points points, Labels labels, Segments const& segments);

}  // namespace steppe::digest
