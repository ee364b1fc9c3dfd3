#include "exec/launch.hpp"
#include "segments/tile_sums.hpp"
#include "tdigest/segments.hpp"

namespace steppe::digest {
namespace {

/// What is counted. Each has teams of its own.
enum Measure : uint8_t { points, slots, large_segments, measure_count };

struct Sizes {
  static constexpr exec::Shape shape{.resident_teams = 6};
  static constexpr int tile_segments = tuned(1024, 70);

  int64_t const* sizes;
  int64_t count;
  Scale scale;
  segments::SeriesSet sums;
  int32_t tile_count;

  struct Job {
    Measure measure;
    segments::Series series;
    int tile;
    int64_t first;
    int count;
  };

  [[nodiscard]] STEPPE_PORTABLE Job job(int64_t team_number) const {
    int const measure = static_cast<int>(team_number) / tile_count;
    int const tile = static_cast<int>(team_number) % tile_count;
    int64_t const first = int64_t{tile} * tile_segments;
    return {static_cast<Measure>(measure), sums.at(measure, measure * tile_count, tile_count), tile,
            first, static_cast<int>(lesser<int64_t>(count - first, tile_segments))};
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t amount(Measure measure, int64_t size) const {
    if (measure == large_segments) return size > team_points ? 1 : 0;
    return measure == points || scale.keeps(size) ? size : scale.max_centroids;
  }
};

struct SumSizes : Sizes {
  struct Scratch {};

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& /*scratch*/) const {
    Job const mine = job(number);
    int64_t sum = 0;
    team.template for_each<4>(
        mine.count, [&](int i) { return exec::load(sizes + mine.first + i); },
        [&](int, int64_t size) { sum += amount(mine.measure, size); });
    mine.series.publish(team, mine.tile, team.sum(sum));
  }
};

struct PlaceSegments : Sizes {
  /// A scan leaves a lane with neighbouring items, whose stores would not coalesce.
  struct Scratch {
    int64_t starts[tile_segments];
  };

  int64_t* starts;
  int64_t* slot_starts;
  int64_t* large;
  uint64_t* cursors;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    Job const mine = job(number);
    int64_t const base = mine.series.start(mine.tile);
    int64_t const end = mine.series.start(mine.tile + 1);
    int64_t* const to = mine.measure == points ? starts : slot_starts;
    if (mine.measure == large_segments) {
      if (base == end) return;
    } else if (mine.tile == tile_count - 1) {
      team.single([&] { to[count] = end; });
    }
    team.template scan<4>(
        mine.count, [&](int i) { return exec::load(sizes + mine.first + i); },
        [&](int, int64_t size) { return amount(mine.measure, size); },
        [&](int i, int64_t size, int64_t before) {
          scratch.starts[i] = base + before;
          if (mine.measure == large_segments && size > team_points)
            large[base + before] = mine.first + i;
        });
    if (mine.measure == large_segments) return;
    team.sync();
    team.for_each(mine.count, [&](int i) {
      to[mine.first + i] = scratch.starts[i];
      if (mine.measure == points) cursors[mine.first + i] = scratch.starts[i];
    });
  }
};

}  // namespace

OwnedSegments lay_out(exec::Call const& call, int64_t const* sizes, int64_t count, Scale scale) {
  int64_t const tiles = divide_up(count, Sizes::tile_segments);
  segments::TileSums sums(call, measure_count, measure_count * tiles);
  Sizes const work{sizes, count, scale, sums.in_kernel(), static_cast<int32_t>(tiles)};
  exec::Grid const grid{measure_count * tiles, 48 * count};
  exec::launch(call, grid, SumSizes{work});

  Buffer storage = call.allocate(8 * (4 * count + 2));
  auto* const starts = exec::writable<int64_t>(storage);
  auto* const slot_starts = starts + count + 1;
  auto* const large = slot_starts + count + 1;
  auto* const cursors = reinterpret_cast<uint64_t*>(large + count);
  exec::launch(call, grid, PlaceSegments{work, starts, slot_starts, large, cursors});
  sums.wait();
  return {{count, sums.total(points), sums.total(slots), sums.total(large_segments), starts,
           slot_starts, large, cursors},
          std::move(storage)};
}

}  // namespace steppe::digest
