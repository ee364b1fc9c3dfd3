// A percentile falls in the centroid whose ranks hold it. The answer is that centroid's mean, moved
// along a slope towards its neighbour. Two things keep it within the error bound where the data is
// not smooth. The slope is the gentler of the two sides, so it is flat within a run of ties. And it
// starts only where the far end of the neighbour is within the bound: about a cell and a half away.
#include "exec/clear.hpp"
#include "exec/descriptors.hpp"
#include "exec/launch.hpp"
#include "exec/running_sums.hpp"
#include "tdigest/engine.hpp"

namespace steppe::digest {
namespace {

struct Centroid {
  double mean;
  double weight;
};

/// The value at which one centroid gives way to the next, or `otherwise` beside an infinity.
STEPPE_PORTABLE double border(Centroid left, Centroid right, double otherwise) {
  double const share = left.weight / (left.weight + right.weight);
  double const value = left.mean * (1 - share) + right.mean * share;
  return std::isfinite(value) ? clamped(value, left.mean, right.mean) : otherwise;
}

/// The value `offset` ranks from the middle of `here`, in a digest of `count` centroids.
STEPPE_PORTABLE double interpolate(Centroid left, Centroid here, Centroid right, double offset,
                                   int64_t count) {
  double const low = border(left, here, here.mean);
  double const high = border(here, right, here.mean);
  double const neighbour = offset < 0 ? left.weight : right.weight;
  // Of few cells, neighbours differ more in width, and the bound with them.
  double const flat =
      greater(neighbour - (0.96 - 4.0 / static_cast<double>(count)) * here.weight, 0.);
  if (low == high || fabs(offset) <= flat || flat >= here.weight / 2) return here.mean;
  double const along = (fabs(offset) - flat) / (here.weight / 2 - flat);
  double const reach = lesser(here.mean - low, high - here.mean);
  return clamped(here.mean + copysign(along * reach, offset), low, high);
}

struct Reading {
  static constexpr exec::Shape shape{};

  Digests digests;
  int32_t tile_rows;  ///< a multiple of 32
  segments::Series answered;

  [[nodiscard]] STEPPE_PORTABLE int rows_in(int64_t tile) const {
    return static_cast<int>(lesser<int64_t>(digests.row_count - tile * tile_rows, tile_rows));
  }
};

constexpr int most_tile_rows = tuned(1024, 96);

/// Finds the digests that have centroids.
struct MarkAnswered : Reading {
  struct Scratch {};

  uint32_t* validity;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_rows;
    int count = 0;
    team.template pack_bits<4>(
        0, rows_in(tile), [&](int i) { return digests.centroids(first + i).size(); },
        [&](int word, uint32_t bits) {
          validity[first / 32 + word] = bits;
          count += exec::count_ones(bits);
        });
    answered.publish(team, tile, team.sum(count));
  }
};

/// A lane reads a small digest, and a warp a large one.
struct Answer : Reading {
  static constexpr int warps = shape.lanes / exec::warp_lanes;
  static constexpr int chunk_count = exec::warp_lanes;
  /// The most centroids times percentiles for one lane.
  static constexpr int lane_work = tuned(64, 8);

  struct Scratch {
    double through[warps][chunk_count];
    uint16_t answered_before[most_tile_rows];
    uint16_t large[most_tile_rows];
    uint32_t large_count;
  };

  uint32_t const* validity;
  exec::Descriptors<double, 16> percentiles;
  int32_t percentile_count;
  int32_t offset_width;
  void* offsets;
  double* answers;
  Verdicts::InKernel verdicts;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * tile_rows;
    int const count = rows_in(tile);
    team.single([&] { scratch.large_count = 0; });
    team.template scan<4>(
        count, [&](int i) { return exec::load(validity + (first + i) / 32); },
        [](int i, uint32_t bits) { return static_cast<int>(bits >> i % 32 & 1); },
        [&](int i, uint32_t, int before) {
          scratch.answered_before[i] = static_cast<uint16_t>(before);
        });
    team.sync();
    int64_t const base = answered.start(tile);
    auto const start_of = [&](int i) {
      return (base + scratch.answered_before[i]) * percentile_count;
    };

    int64_t verdict = 0;
    team.for_each(count, [&](int i) {
      int64_t const size = digests.centroids(first + i).size();
      if (first + i == 0) store_integer(offsets, offset_width, 0, 0);
      store_integer(offsets, offset_width, first + i + 1,
                    start_of(i) + (size > 0 ? percentile_count : 0));
      if (size * greater(percentile_count, 1) > lane_work) {
        scratch.large[exec::atomic_add<exec::InScratch>(&scratch.large_count, 1)] =
            static_cast<uint16_t>(i);
      } else if (double total = 0; size > 0) {
        read(exec::SerialTeam{}, first + i, &total, 1, answers + start_of(i), verdict);
      }
    });
    team.sync();
    team.for_each_warp(warps, [&](auto warp, int number) {
      for (uint32_t next = number; next < scratch.large_count; next += warps) {
        int const i = scratch.large[next];
        read(warp, first + i, scratch.through[number], chunk_count, answers + start_of(i), verdict);
      }
    });
    verdicts.hand_in(team, tile, verdict);
  }

 private:
  /// Sums the weights in `chunks`, with `through` as room for those, so that a percentile need only
  /// walk through one.
  template <class Team>
  STEPPE_PORTABLE void read(Team team, int64_t row, double* through, int chunks, double* to,
                            int64_t& verdict) const {
    Digests::Range const all = digests.centroids(row);
    int64_t const length = divide_up(all.size(), chunks);
    auto const chunk_at = [&](int chunk) {
      return Digests::Range{all.begin + chunk * length,
                            lesser(all.begin + (chunk + 1) * length, all.end)};
    };
    Fault worst = Fault::none;
    team.for_each(chunks, [&](int chunk) {
      double sum = 0;
      for (int64_t i = chunk_at(chunk).begin; i < chunk_at(chunk).end; ++i) {
        Centroid const it = at(i);
        Fault const fault =
            digests.fault(i, at(greater(i - 1, all.begin)).mean, it.mean, it.weight);
        worst = greater(worst, fault);
        sum += it.weight;
      }
      through[chunk] = sum;
    });
    verdict = greater(verdict, greater(digests.verdict(row, worst), digests.judge_extremes(row)));
    team.sync();
    if (chunks > 1) exec::running_sums(team, through, chunks);

    team.for_each(percentile_count, [&](int p) {
      double const percentile = percentiles[p];
      double const rank = percentile * through[chunks - 1];
      int const used_chunks = chunks == 1 ? 1 : static_cast<int>(divide_up(all.size(), length));
      int const chunk = last_where(used_chunks, [&](int c) { return through[c - 1] < rank; });
      double before = chunk == 0 ? 0 : through[chunk - 1];
      int64_t i = chunk_at(chunk).begin;
      for (; i + 1 < chunk_at(chunk).end && before + at(i).weight < rank; ++i) {
        before += at(i).weight;
      }
      to[p] = value_at(row, all, i, percentile, rank - before);
    });
    team.sync();
  }

  [[nodiscard]] STEPPE_PORTABLE Centroid at(int64_t i) const {
    return {exec::load(digests.means.values + i), exec::load(digests.weights.values + i)};
  }

  /// `rank` counts from the start of centroid `i`.
  [[nodiscard]] STEPPE_PORTABLE double value_at(int64_t row, Digests::Range all, int64_t i,
                                                double percentile, double rank) const {
    if (percentile == 0) return digests.low(row, all);
    if (percentile == 1) return digests.high(row, all);
    Centroid const here = at(i);
    if (here.weight <= 1) return here.mean;
    return interpolate(i == all.begin ? Centroid{digests.low(row, all), 0} : at(i - 1), here,
                       i + 1 == all.end ? Centroid{digests.high(row, all), 0} : at(i + 1),
                       rank - here.weight / 2, all.size());
  }
};

}  // namespace

Column read_percentiles(exec::Call const& call, Column const& digests,
                        std::span<double const> percentiles) {
  int64_t const rows = digests.row_count();
  auto const lists_of = [&](int64_t answer_count) {
    Column answers = doubles_of(call, call.allocate(8 * answer_count), answer_count);
    ColumnData lists{list_type(call, answers), call.device(), rows, 0, 0};
    lists.offsets = call.allocate((rows + 1) * lists.type.offset_width());
    lists.children = {std::move(answers)};
    return lists;
  };
  if (rows == 0) {
    ColumnData lists = lists_of(0);
    exec::clear(call, lists.offsets);
    return Column::unchecked(std::move(lists));
  }

  auto const tile_rows = static_cast<int32_t>(
      clamped<int64_t>(round_up(rows / (exec::saturating_tiles / 4), 32), 32, most_tile_rows));
  int64_t const tiles = divide_up(rows, tile_rows);
  segments::TileSums sums(call, 1, tiles);
  Buffer validity = call.allocate(bitmap_bytes(rows));
  Reading const reading{Digests::of(digests, {}), tile_rows, sums.in_kernel().at(0, 0, tiles)};
  exec::launch(call, {tiles, 4 * rows}, MarkAnswered{reading, exec::writable<uint32_t>(validity)});
  Verdicts verdicts(call, tiles);
  Buffer storage;
  exec::Descriptors<double, 16> const listed(call, percentiles, storage);
  sums.wait();

  ColumnData lists = lists_of(sums.total(0) * std::ssize(percentiles));
  Column const& answers = lists.children[0];
  int64_t const centroids = digests.data().children[0].data().children[0].row_count();
  exec::launch(
      call, {tiles, 16 * (rows + centroids + answers.row_count())},
      Answer{reading, validity.data<uint32_t>(), listed, static_cast<int32_t>(percentiles.size()),
             lists.type.offset_width(), exec::writable(lists.offsets),
             exec::writable<double>(answers.data().values), verdicts.in_kernel()});
  lists.null_count = rows - sums.total(0);
  if (lists.null_count > 0) lists.validity = std::move(validity);
  Column result = Column::unchecked(std::move(lists));
  verdicts.enforce(reading.digests, {});
  return result;
}

}  // namespace steppe::digest
