// Builds, merges and reads the digests of all groups at once.
//
// Building and merging are one job: a value is a *point* of weight 1, and a centroid is a point
// with its own weight. The points are scattered by group (segments.hpp). Teams then sort many small
// groups at a time in scratch and cut them into cells (compress.hpp, cells.hpp), and large groups
// are split by value until their parts are small or need no sorting (split.hpp).
//
//     groups 1 0 1 0 1    values 7 2 5 9 6   ->   2 9 | 5 6 7   ->   {2, 1} {9, 1} | {5, 1} {6.5,
//     2}
//
// A build takes six launches and two waits, and a merge three more of each, for any number of
// groups; splitting adds to that. Memory follows the points, and the result the centroids.
#pragma once

#include <optional>

#include "tdigest/format.hpp"
#include "tdigest/segments.hpp"

namespace steppe::digest {

/// Which group each row is in. By default there is one, with all the rows.
struct Grouping {
  int64_t count = 1;
  /// A uint32 for each row: its group, or `no_segment`.
  Buffer of_row{};
  /// With `of_row`, an int64 for each group: its points.
  Buffer sizes{};
};

/// Whether a plain column of `type` holds numbers that a digest takes.
bool is_number(Type const& type);

// These throw ValueError. `owner` is the name of an aggregation, or empty.
Scale checked_scale(exec::Call const& call, int32_t max_centroids, std::string_view owner);
void check_percentiles(exec::Call const& call, std::span<double const> percentiles,
                       std::string_view owner);

/// The `present` values of a column, as a point for each row. Takes one launch, unless they are
/// float64 and all present.
OwnedPoints points_of(exec::Call const& call, Column const& values, Bitmap present);

/// A digest for each group.
Column build(exec::Call const& call, OwnedPoints points, Grouping const& groups, Scale scale);

/// A merge, in two steps so that the groups can be found in between.
class Merge {
 public:
  /// Of the `present` digests, which must outlive this.
  Merge(exec::Call const& call, Column const& digests, Bitmap present, std::string_view owner);

  /// The points of each row.
  [[nodiscard]] int64_t const* row_sizes() const { return row_sizes_.data<int64_t>(); }

  /// A digest for each group. Throws ValueError if a digest of a group is malformed.
  Column run(Grouping const& groups, Scale scale);

 private:
  exec::Call const& call_;
  Digests digests_;
  std::string_view owner_;
  Buffer row_sizes_;
  /// The points, and then the first and the last offset.
  std::optional<segments::TileSums> total_;
  std::optional<exec::Mailbox> range_;
};

/// As `percentile_approx`, in two launches and two waits.
Column read_percentiles(exec::Call const& call, Column const& digests,
                        std::span<double const> percentiles);

}  // namespace steppe::digest
