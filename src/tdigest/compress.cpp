#include "tdigest/compress.hpp"

#include "exec/launch.hpp"
#include "exec/running_sums.hpp"
#include "exec/search.hpp"

namespace steppe::digest {
namespace {

using exec::from_sort_key;
using Sorter = exec::SegmentSort<team_points>;

/// One segment in order, in scratch, and the cells that it is cut into. Those are counted from 0:
/// -infinity, then the finite cells that it may reach, then +infinity.
class SortedSegment {
 public:
  /// `through` has the running sums of the weights, if there are any.
  STEPPE_PORTABLE SortedSegment(int64_t const* keys, double const* through, int size, Scale scale,
                                Piece const* piece)
      : keys_(keys),
        through_(through),
        scale_(scale),
        is_whole_(piece == nullptr),
        finite_end_(size),
        end_(size) {
    auto const below = [&](int64_t key) {
      return last_where(size + 1, [&](int n) { return keys[n - 1] < key; });
    };
    if (keys[0] == ~exec::infinity_key) finite_begin_ = below(~exec::infinity_key + 1);
    if (keys[size - 1] >= exec::infinity_key) {
      finite_end_ = below(exec::infinity_key);
      end_ = below(exec::nan_key);
    }
    weight_before_ = is_whole_ ? 0 : piece->weight_before;
    group_weight_ = is_whole_ ? weight_of_first(end_) : piece->group_weight;
    first_cell_ = is_whole_ ? 1 : piece->first_cell;
    count_ = (is_whole_ ? scale.last_finite_cell() : piece->last_cell) - first_cell_ + 3;
  }

  [[nodiscard]] STEPPE_PORTABLE int cell_count() const { return count_; }

  /// Its number in the group.
  [[nodiscard]] STEPPE_PORTABLE int cell(int i) const {
    return i == 0 ? 0 : i == count_ - 1 ? scale_.max_centroids - 1 : first_cell_ + i - 1;
  }

  /// The points of cell `i`, which `team` sums. For a whole group, also gives their `centre`.
  template <class Team>
  [[nodiscard]] STEPPE_PORTABLE Cluster cluster(Team team, int i, double& centre) const {
    int const begin = start_of(i);
    int const end = start_of(i + 1);
    if (begin >= end) return {};
    double sum = 0;
    team.for_each(end - begin, [&](int n) {
      int const at = begin + n;
      double const weight = through_ == nullptr ? 1 : through_[at] - weight_of_first(at);
      sum += Cluster::term(from_sort_key(keys_[at]), weight);
    });
    Cluster cluster{weight_of_first(end) - weight_of_first(begin), exec::sum_doubles(team, sum),
                    value(begin), value(end - 1)};
    double const before = value(begin - 1);
    double const after = value(end);
    if (!is_whole_ || before == cluster.low || after == cluster.high) {
      // Of a cell that other pieces share, only the grid tells the middle.
      bool const is_shared = !is_whole_ && (i == 1 || i == count_ - 2);
      double const middle =
          is_shared ? rank_of(cell(i) + 0.5) : weight_of_first(begin) + cluster.weight / 2;
      if (middle >= 0 && middle < weight_of_first(end_)) {
        cluster.middle = value(begin + last_where(end - begin, [&](int n) {
                                 return weight_of_first(begin + n) <= middle;
                               }));
      }
    }
    centre = cluster.centre(before, after);
    return cluster;
  }

 private:
  /// NaN where there is none.
  [[nodiscard]] STEPPE_PORTABLE double value(int at) const {
    return from_sort_key(at >= 0 && at < end_ ? keys_[at] : exec::nan_key);
  }

  [[nodiscard]] STEPPE_PORTABLE double rank_of(double cell) const {
    return scale_.edge(cell) * group_weight_ - weight_before_;
  }

  /// Those whose middles lie before `rank`.
  [[nodiscard]] STEPPE_PORTABLE int points_before(double rank) const {
    if (through_ == nullptr) return static_cast<int>(clamped<double>(rank + 0.5, 0, end_));
    return last_where(end_ + 1,
                      [&](int n) { return weight_of_first(n - 1) + through_[n - 1] <= 2 * rank; });
  }

  [[nodiscard]] STEPPE_PORTABLE double weight_of_first(int count) const {
    return through_ == nullptr || count == 0 ? count : through_[count - 1];
  }

  [[nodiscard]] STEPPE_PORTABLE int start_of(int i) const {
    if (i <= 1) return i == 0 ? 0 : finite_begin_;
    if (i >= count_ - 1) return i == count_ ? end_ : finite_end_;
    return clamped(points_before(rank_of(cell(i))), finite_begin_, finite_end_);
  }

  int64_t const* keys_;
  double const* through_;
  Scale scale_;
  bool is_whole_;
  int finite_begin_ = 0;
  int finite_end_;
  int end_;  ///< of the points that are not NaN
  int first_cell_;
  int count_;
  double weight_before_;
  double group_weight_;
};

/// A team takes the segments that start in one window, as many at a time as fit its scratch.
/// Windows count segments as well as points, so that empty segments are shared out too.
struct Compress {
  static constexpr exec::Shape shape{.lanes = tuned(512, 64), .resident_teams = 2};

  struct Scratch {
    Sorter sorter;
    uint32_t crowded_count;
    /// The segments whose points share centroids.
    uint16_t crowded[team_points];
  };

  Points points;
  Segments segments;
  Piece const* pieces;
  Scale scale;
  Slots slots;
  int64_t window;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    int64_t const window_end = (number + 1) * window;
    int64_t first = exec::search_together(team, segments.count + 1, [&](int64_t n) {
      return exec::load(segments.starts + n - 1) + n - 1 < number * window;
    });
    int64_t base = exec::load(segments.starts + first);
    while (first < segments.count && base + first < window_end) {
      int const count = pack(team, first, base, window_end, scratch);
      int const size = scratch.sorter.bounds[count];
      if (size > 0) run(team, first, count, base, scratch);
      team.sync();
      first += greater(count, 1);
      base = count > 0 ? base + size : exec::load(segments.starts + first);
    }
  }

 private:
  /// Fills the sorter's bounds, and returns the segments that fit.
  template <class Team>
  STEPPE_PORTABLE int pack(Team team, int64_t first, int64_t base, int64_t window_end,
                           Scratch& scratch) const {
    constexpr int round = tuned(512, 40);
    int64_t const* const starts = segments.starts + first;
    int const most = static_cast<int>(lesser<int64_t>(segments.count - first, team_points));
    int count = 0;
    for (int tried = 0; count == tried && tried < most; tried += round) {
      int fitting = 0;
      team.for_each(lesser(most - tried, round), [&](int i) {
        int const s = tried + i;
        int64_t const end = exec::load(starts + s + 1) - base;
        fitting += (exec::load(starts + s) + first + s < window_end) & (end <= team_points);
        scratch.sorter.bounds[s + 1] = static_cast<uint16_t>(end);
      });
      count += team.sum(fitting);
    }
    team.single([&] { scratch.crowded_count = scratch.sorter.bounds[0] = 0; });
    team.sync();
    return count;
  }

  template <class Team>
  STEPPE_PORTABLE void run(Team team, int64_t first, int count, int64_t base,
                           Scratch& scratch) const {
    Sorter& sorter = scratch.sorter;
    int const size = sorter.bounds[count];
    bool const is_weighted = points.weights != nullptr;
    team.for_each(size / 8, [&](int line) {
      // The next points, for the next round, and these weights.
      exec::prefetch(points.values + base + size + 8 * line);
      if (is_weighted) exec::prefetch(points.weights + base + 8 * line);
    });
    team.template for_each<6>(
        size, [&](int i) { return exec::load_once(points.values + base + i); },
        [&](int i, double value) { sorter.keys[i] = exec::sort_key(value); });
    team.for_each(count, [&](int s) {
      int const points_here = sorter.bounds[s + 1] - sorter.bounds[s];
      if (points_here == 0 || keeps_points(first + s, points_here)) return;
      scratch.crowded[exec::atomic_add<exec::InScratch>(&scratch.crowded_count, 1)] =
          static_cast<uint16_t>(s);
    });
    sorter.sort(team, count);
    if (is_weighted) {
      sorter.carry(team, size, [&](int i) { return exec::load_once(points.weights + base + i); });
    }
    team.for_each(count, [&](int s) { note_extremes(first + s, s, sorter); });
    auto const crowded_count = static_cast<int>(scratch.crowded_count);
    if (crowded_count < count) keep_points(team, first, size, sorter);
    if (crowded_count > 0) cluster_points(team, first, crowded_count, scratch);
  }

  [[nodiscard]] STEPPE_PORTABLE bool keeps_points(int64_t segment, int size) const {
    return pieces == nullptr ? scale.keeps(size) : pieces[segment].keeps_points;
  }

  STEPPE_PORTABLE void note_extremes(int64_t segment, int s, Sorter const& sorter) const {
    int64_t const* const keys = sorter.keys + sorter.bounds[s];
    int size = sorter.bounds[s + 1] - sorter.bounds[s];
    if (size == 0 || keys[0] == exec::nan_key) return;
    if (keys[size - 1] == exec::nan_key) {
      size = last_where(size, [&](int i) { return keys[i] != exec::nan_key; }) + 1;
    }
    Piece const* const piece = pieces == nullptr ? nullptr : pieces + segment;
    Extremes const extremes = slots.extremes.of(piece == nullptr ? segment : piece->group);
    if (piece == nullptr && points.weights == nullptr) {
      extremes.set_low(from_sort_key(keys[0]));
      extremes.set_high(from_sort_key(keys[size - 1]));
    } else if (piece == nullptr || piece->first_cell == 1 ||
               piece->last_cell == scale.last_finite_cell()) {
      extremes.lower(from_sort_key(keys[0]));
      extremes.raise(from_sort_key(keys[size - 1]));
    }
  }

  template <class Team>
  STEPPE_PORTABLE void keep_points(Team team, int64_t first, int size, Sorter const& sorter) const {
    team.for_each(size, [&](int i) {
      int const s = sorter.segment_of(i);
      int const rank = i - sorter.bounds[s];
      if (!keeps_points(first + s, sorter.bounds[s + 1] - sorter.bounds[s])) return;
      double const value = from_sort_key(sorter.keys[i]);
      double const weight = points.weights != nullptr ? sorter.spare[i] : value == value ? 1 : 0;
      if (pieces == nullptr) {
        int64_t const slot = exec::load(segments.slot_starts + first + s) + rank;
        slots.means[slot] = value;
        slots.weights[slot] = weight;
      } else {
        Piece const& piece = pieces[first + s];
        piece.cells[static_cast<int>(piece.weight_before) + rank].add({weight, 0, value, value});
      }
    });
  }

  template <class Team>
  STEPPE_PORTABLE void cluster_points(Team team, int64_t first, int count, Scratch& scratch) const {
    Sorter& sorter = scratch.sorter;
    auto const begin_of = [&](int crowded) { return int{sorter.bounds[scratch.crowded[crowded]]}; };
    auto const size_of = [&](int crowded) {
      return sorter.bounds[scratch.crowded[crowded] + 1] - begin_of(crowded);
    };
    bool const is_weighted = points.weights != nullptr;
    if (is_weighted) {
      team.for_each_warp(count, [&](auto warp, int crowded) {
        exec::running_sums(warp, sorter.spare + begin_of(crowded), size_of(crowded));
      });
      team.sync();
    }
    // Few segments are shared among the warps, and a wide cell among a warp's lanes.
    int const parts = greater(Team::lanes / exec::warp_lanes / count, 1);
    team.for_each_warp(count * parts, [&](auto warp, int item) {
      int const crowded = item / parts;
      int const part = item % parts;
      int64_t const number = first + scratch.crowded[crowded];
      Piece const* const piece = pieces == nullptr ? nullptr : pieces + number;
      SortedSegment const segment(sorter.keys + begin_of(crowded),
                                  is_weighted ? sorter.spare + begin_of(crowded) : nullptr,
                                  size_of(crowded), scale, piece);
      int64_t const first_slot = exec::load(segments.slot_starts + number);
      auto const emit = [&](auto helpers, int i) {
        double centre = 0;
        Cluster const cluster = segment.cluster(helpers, i, centre);
        helpers.single([&] {
          if (piece == nullptr) {
            slots.means[first_slot + i] = centre;
            slots.weights[first_slot + i] = cluster.weight;
          } else if (cluster.weight > 0) {
            piece->cells[segment.cell(i)].add(cluster);
          }
        });
      };
      int const share = divide_up(segment.cell_count(), parts);
      int const mine = lesser(share, segment.cell_count() - part * share);
      if (size_of(crowded) > 2 * exec::warp_lanes * segment.cell_count() / tuned(1, 16)) {
        for (int i = 0; i < mine; ++i) emit(warp, part * share + i);
      } else {
        warp.for_each(mine, [&](int i) { emit(exec::SerialTeam{}, part * share + i); });
      }
    });
  }
};

}  // namespace

void compress(exec::Call const& call, Points points, Segments const& segments, Piece const* pieces,
              Scale scale, Slots slots) {
  int64_t const length = segments.point_count + segments.count;
  int64_t const window =
      greater<int64_t>(divide_up(length, 8 * call.driver().processor_count()), team_points);
  exec::launch(call, {divide_up(length, window), 64 * length},
               Compress{points, segments, pieces, scale, slots, window});
}

}  // namespace steppe::digest
