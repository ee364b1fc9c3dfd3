#include "tdigest/split.hpp"

#include <algorithm>
#include <array>

#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "exec/running_sums.hpp"
#include "tdigest/buckets.hpp"

namespace steppe::digest {
namespace {

/// Gives each split its place among the buckets, the tiles and the shared cells: a team for each.
struct PlanSplits {
  static constexpr exec::Shape shape{};
  struct Scratch {};
  enum Measure : uint8_t { buckets, tiles, cells, measure_count };

  Segments segments;
  int64_t* firsts;
  /// And then the most buckets of a split.
  int64_t* totals;

  STEPPE_PORTABLE static int64_t bucket_count(int64_t size) {
    // Few buckets of this average outgrow a team, however the sample falls.
    constexpr int bucket_points = team_points / 3;
    int count = 8;
    while (count < most_bins && int64_t{count} * bucket_points < size) count *= 2;
    return count;
  }

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t measure, Scratch& /*scratch*/) const {
    int64_t* const mine = firsts + measure * (segments.large_count + 1);
    int64_t const* const starts = measure == cells ? segments.slot_starts : segments.starts;
    int64_t most = 0;
    int64_t const total = team.template scan<4>(
        static_cast<int>(segments.large_count), [&](int split) { return segments.large[split]; },
        [&](int, int64_t segment) {
          int64_t const size = starts[segment + 1] - starts[segment];
          return measure == buckets ? bucket_count(size)
                 : measure == tiles ? divide_up(size, +tile_points)
                                    : size;
        },
        [&](int split, int64_t, int64_t before) { mine[split] = before; });
    if (measure == buckets) {
      team.for_each(static_cast<int>(segments.large_count),
                    [&](int split) { most = greater(most, segments.size(segments.large[split])); });
      most = bucket_count(team.reduce(most, exec::Max{}));
    }
    team.single([&] {
      mine[segments.large_count] = total;
      exec::post(totals + measure, total);
      if (measure == buckets) exec::post(totals + measure_count, most);
    });
  }
};

/// The cells of the large groups.
struct SharedCells {
  SharedCell* cells;
  int64_t const* firsts;  ///< for each large group, and then the end
};

/// A team readies one split for `tally`.
struct ChooseSplitters : Splits {
  static constexpr exec::Shape shape{.lanes = tuned(512, 64), .resident_teams = 2};
  /// Splitters are drawn from the sample up to this many, and evenly spaced between those.
  static constexpr int most_knots = tuned(512, 8);
  using Scratch = exec::SegmentSort<team_points>;

  Piece const* pieces;  ///< null if the segments are groups
  SharedCells shared;
  Scale scale;
  Slots slots;
  uint64_t salt;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t split, Scratch& sorter) const {
    int64_t const segment = exec::load(segments.large + split);
    int64_t const first = exec::load(segments.starts + segment);
    int64_t const size = segments.size(segment);
    int const buckets = bucket_count(split);
    int const knots = lesser(buckets, +most_knots);
    int const spacing = lesser(team_points / knots, 16);
    int const samples = knots * spacing;
    team.template for_each<6>(
        samples,
        [&](int i) {
          double const share = (i + scrambled(salt + first + i) * 0x1p-32) / samples;
          auto const at = static_cast<int64_t>(share * static_cast<double>(size));
          return exec::load(points.values + first + lesser(at, size - 1));
        },
        [&](int i, double value) { sorter.keys[i] = exec::sort_key(value); });
    team.single([&] {
      sorter.bounds[0] = 0;
      sorter.bounds[1] = static_cast<uint16_t>(samples);
      wholes[split] = pieces != nullptr ? pieces[segment] : start_group(split, segment, size);
    });
    team.sync();
    sorter.sort(team, 1);

    int64_t const first_bucket = exec::load(first_buckets + split);
    int const between = buckets / knots;
    team.for_each(buckets, [&](int bucket) {
      int const at = bucket / between * spacing;
      double const low = exec::from_sort_key(sorter.keys[at]);
      double const high = exec::from_sort_key(sorter.keys[lesser(at + spacing, samples - 1)]);
      double const step = (high - low) / between;
      splitters[first_bucket + bucket] =
          std::isfinite(step) ? lesser(low + step * (bucket % between), high) : low;
      tallies[first_bucket + bucket] = {};
    });
    Tile* const my_tiles = tiles + exec::load(first_tiles + split);
    team.for_each(static_cast<int>(divide_up(size, +tile_points)), [&](int i) {
      int64_t const skipped = int64_t{i} * tile_points;
      auto const count = static_cast<int32_t>(lesser<int64_t>(size - skipped, tile_points));
      my_tiles[i] = {first + skipped, count, buckets, first_bucket, split};
    });
  }

  /// Its weight is not known yet.
  [[nodiscard]] STEPPE_PORTABLE Piece start_group(int64_t split, int64_t group,
                                                  int64_t size) const {
    if (points.weights == nullptr) {
      *slots.extremes.of(group).low_word = *slots.extremes.of(group).high_word = 0;
    }
    return {group,
            shared.cells + shared.firsts[split],
            scale.keeps(size),
            0,
            0,
            1,
            scale.last_finite_cell()};
  }
};

/// A team adds the buckets of one split to their cells, or makes them pieces.
struct SettleBuckets : Splits {
  static constexpr exec::Shape shape{.lanes = tuned(512, 64), .resident_teams = 2};
  struct Scratch {
    double through[most_bins];
    /// The cell in which each bucket ends.
    int32_t last_cells[most_bins];
  };

  bool are_groups;
  Scale scale;
  int64_t* sizes;
  bool* go_on;
  Piece* pieces;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t split, Scratch& scratch) const {
    int64_t const first = exec::load(first_buckets + split);
    int const buckets = bucket_count(split);
    Piece whole = wholes[split];
    auto const weight_of = [&](Tally const& tally) {
      bool const counts = points.weights == nullptr || whole.keeps_points;
      return counts ? static_cast<double>(tally.count) : exec::to_double(tally.weight);
    };
    team.template for_each<4>(
        buckets, [&](int bucket) { return tallies[first + bucket]; },
        [&](int bucket, Tally const& tally) { scratch.through[bucket] = weight_of(tally); });
    team.sync();
    exec::running_sums(team, scratch.through, buckets);
    if (are_groups) whole.group_weight = scratch.through[buckets - 1];
    team.for_each(buckets, [&](int bucket) {
      double const share = (whole.weight_before + scratch.through[bucket]) / whole.group_weight;
      scratch.last_cells[bucket] = clamped(scale.cell_at(share), whole.first_cell, whole.last_cell);
    });
    team.sync();

    bool const has_sums = is_summed(split);
    team.for_each(buckets, [&](int bucket) {
      Tally const tally = tallies[first + bucket];
      Piece piece = whole;
      piece.last_cell = scratch.last_cells[bucket];
      if (bucket > 0) {
        piece.first_cell = scratch.last_cells[bucket - 1];
        piece.weight_before += scratch.through[bucket - 1];
      }
      sizes[first + bucket] = static_cast<int64_t>(tally.count);
      go_on[first + bucket] = true;
      pieces[first + bucket] = piece;
      if (!has_sums || tally.count == 0 || piece.first_cell != piece.last_cell) return;
      // The first and the last points are in the outer buckets, or in those beside empty ones.
      bool const is_inner = bucket > 0 && scratch.through[bucket - 1] > 0 &&
                            scratch.through[bucket] < scratch.through[buckets - 1];
      if (!is_inner) return;
      Cluster cluster{weight_of(tally), exec::to_double(tally.sum), splitters[first + bucket],
                      splitters[first + bucket + 1]};
      if (!std::isfinite(cluster.low) || !std::isfinite(cluster.high)) return;
      cluster.low = cluster.high = cluster.mean();
      double const middle = scale.edge(piece.first_cell + 0.5) * whole.group_weight;
      if (middle >= piece.weight_before && middle < piece.weight_before + cluster.weight) {
        cluster.middle = cluster.low;
      }
      whole.cells[piece.first_cell].add(cluster);
      sizes[first + bucket] = 0;
      go_on[first + bucket] = false;
    });
  }
};

struct FillSlots {
  static constexpr exec::Shape shape{};
  static constexpr int tile_cells = tuned(512, 100);
  struct Scratch {};

  SharedCells shared;
  int64_t cell_count;
  Segments groups;
  Slots slots;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_cells;
    team.for_each(static_cast<int>(lesser<int64_t>(cell_count - first, tile_cells)), [&](int i) {
      int64_t const split = last_where(groups.large_count, [&](int64_t s) {
        return exec::load(shared.firsts + s) <= first + i;
      });
      int64_t const slot =
          groups.slot_starts[groups.large[split]] + first + i - shared.firsts[split];
      // The cells at the ends of a group hold one value each, whatever lies beyond them.
      auto const at = [&](int64_t cell) {
        return shared.cells[clamped<int64_t>(cell, 0, cell_count - 1)].cluster();
      };
      Cluster const cluster = at(first + i);
      slots.means[slot] = cluster.centre(at(first + i - 1).high, at(first + i + 1).low);
      slots.weights[slot] = cluster.weight;
    });
  }
};

/// What PlanSplits finds.
class Plan {
 public:
  Plan(exec::Call const& call, Segments const& segments)
      : stride_(segments.large_count + 1),
        firsts_(call.allocate(8 * PlanSplits::measure_count * stride_)) {
    exec::Mailbox totals(call, std::ssize(totals_));
    exec::launch(call, {PlanSplits::measure_count, 96 * stride_},
                 PlanSplits{segments, exec::writable<int64_t>(firsts_), totals.words()});
    totals.wait_for(std::ssize(totals_));
    std::copy_n(totals.words(), totals_.size(), totals_.begin());
  }

  [[nodiscard]] int64_t most_buckets() const { return totals_.back(); }
  [[nodiscard]] int64_t total(PlanSplits::Measure measure) const { return totals_.at(measure); }
  [[nodiscard]] int64_t const* firsts(PlanSplits::Measure measure) const {
    return firsts_.data<int64_t>() + measure * stride_;
  }

 private:
  int64_t stride_;
  Buffer firsts_;
  std::array<int64_t, PlanSplits::measure_count + 1> totals_{};
};

/// Segments with their points.
struct Level {
  OwnedPoints points;
  OwnedSegments segments;
  Buffer pieces{};  ///< none for groups
  int depth = 0;
};

Level split(exec::Call const& call, Level const& level, Plan const& plan, SharedCells shared,
            Scale scale, Slots slots) {
  int64_t const count = level.segments.large_count;
  int64_t const buckets = plan.total(PlanSplits::buckets);
  int64_t const tiles = plan.total(PlanSplits::tiles);
  std::vector<Buffer> const scratch = call.allocate_all(
      std::array{count * int64_t{sizeof(Piece)}, buckets * 8, buckets * int64_t{sizeof(Tally)},
                 tiles * int64_t{sizeof(Tile)}, tiles * tile_points * 4, buckets * 8, buckets});
  Splits const splits{level.points,
                      level.segments,
                      plan.firsts(PlanSplits::buckets),
                      plan.firsts(PlanSplits::tiles),
                      exec::writable<Piece>(scratch[0]),
                      exec::writable<double>(scratch[1]),
                      exec::writable<Tally>(scratch[2]),
                      exec::writable<Tile>(scratch[3]),
                      exec::writable<uint32_t>(scratch[4])};
  auto* const sizes = exec::writable<int64_t>(scratch[5]);
  auto* const go_on = exec::writable<bool>(scratch[6]);
  exec::Grid const grid{count, 256 * buckets};
  exec::launch(call, grid,
               ChooseSplitters{splits, level.pieces.data<Piece>(), shared, scale, slots,
                               static_cast<uint64_t>(level.depth) << 48});
  tally(call, splits, tiles);
  Buffer pieces = call.allocate(buckets * int64_t{sizeof(Piece)});
  exec::launch(
      call, grid,
      SettleBuckets{splits, level.depth == 0, scale, sizes, go_on, exec::writable<Piece>(pieces)});
  OwnedSegments segments = lay_out(call, sizes, buckets, scale);
  return {scatter(call, level.points,
                  {splits.labels, splits.tiles, tiles, plan.most_buckets(), go_on}, segments),
          std::move(segments), std::move(pieces), level.depth + 1};
}

}  // namespace

void compress_large(exec::Call const& call, OwnedPoints points, Segments const& groups, Scale scale,
                    Slots slots) {
  Plan const of_groups(call, groups);
  int64_t const cell_count = of_groups.total(PlanSplits::cells);
  Buffer const cells = call.allocate(cell_count * int64_t{sizeof(SharedCell)});
  exec::clear(call, cells);
  SharedCells const shared{exec::writable<SharedCell>(cells), of_groups.firsts(PlanSplits::cells)};

  for (Level level{std::move(points), {groups}}; level.segments.large_count > 0;) {
    level = split(call, level, level.depth == 0 ? of_groups : Plan(call, level.segments), shared,
                  scale, slots);
    compress(call, level.points, level.segments, level.pieces.data<Piece>(), scale, slots);
  }
  exec::launch(call, {divide_up(cell_count, FillSlots::tile_cells), 48 * cell_count},
               FillSlots{shared, cell_count, groups, slots});
}

}  // namespace steppe::digest
