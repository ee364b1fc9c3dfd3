#include "tdigest/buckets.hpp"

#include "exec/batch.hpp"
#include "exec/launch.hpp"

namespace steppe::digest {
namespace {

using exec::InGlobal;
using exec::InScratch;

struct TallyBuckets : Splits {
  static constexpr exec::Shape shape{.lanes = tuned(512, 64), .resident_teams = 2};

  /// Few buckets have a replica of their tally for each lane of a warp.
  struct Scratch {
    /// The splitters as a binary heap. In sorted order, each step of a search would hit one bank.
    double tree[most_bins];
    uint64_t sums[most_bins];
    uint64_t weights[most_bins];
    uint32_t counts[most_bins];
  };

  int64_t tile_count;
  int64_t tiles_per_team;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    int64_t const end = lesser((number + 1) * tiles_per_team, tile_count);
    for (int64_t tile = number * tiles_per_team; tile < end;) {
      int64_t const split = tiles[tile].split;
      int64_t const pause = lesser(end, exec::load(first_tiles + split + 1));
      tally_stretch(team, split, tile, pause, scratch);
      tile = pause;
    }
  }

 private:
  /// What a lane has met in one bucket since it last met another. Sorted input would otherwise
  /// have all lanes queue for one tally.
  struct Streak {
    int replica = 0;
    uint32_t count = 0;
    double weight = 0;
    double sum = 0;
  };

  template <class Team>
  STEPPE_PORTABLE void tally_stretch(Team team, int64_t split, int64_t first_tile, int64_t end_tile,
                                     Scratch& scratch) const {
    int64_t const first_bucket = exec::load(first_buckets + split);
    int const buckets = bucket_count(split);
    int const replicas = lesser(most_bins / buckets, lesser(+Team::lanes, 32));
    bool const has_sums = is_summed(split);
    bool const has_weights = points.weights != nullptr;
    team.for_each(buckets * replicas, [&](int i) {
      scratch.sums[i] = scratch.weights[i] = scratch.counts[i] = 0;
      if (i == 0 || i >= buckets) return;
      scratch.tree[(buckets + i) >> (exec::lowest_one(i) + 1)] = splitters[first_bucket + i];
    });
    team.sync();

    Streak streak;
    auto const end_streak = [&] {
      if (streak.count == 0) return;
      exec::atomic_add<InScratch>(scratch.counts + streak.replica, streak.count);
      if (has_sums) exec::add_double<InScratch>(scratch.sums + streak.replica, streak.sum);
      if (has_weights) exec::add_double<InScratch>(scratch.weights + streak.replica, streak.weight);
    };
    int64_t const begin = tiles[first_tile].first;
    int64_t const end = tiles[end_tile - 1].first + tiles[end_tile - 1].count;
    uint32_t* const my_labels = labels + first_tile * tile_points;
    exec::for_each_batch<4>(team, begin, end, [&](auto rows) {
      typename decltype(rows)::template Of<uint64_t> values;
      rows.load(points.values, 8, values);
      auto weights = values;
      if (has_weights) rows.load(points.weights, 8, weights);
      auto const found = search(rows, values, buckets, scratch);
      rows.each([&](int k) {
        double const value = exec::to_double(values[k]);
        if (rows.has(k)) {
          my_labels[rows.row(k) - begin] =
              value == value ? static_cast<uint32_t>(found[k]) : no_segment;
        }
        if (rows.has(k) && value == value) {
          int const replica = found[k] * replicas + (rows.lane & (replicas - 1));
          double const weight = has_weights ? exec::to_double(weights[k]) : 1;
          if (replica != streak.replica) {
            end_streak();
            streak = {replica};
          }
          ++streak.count;
          streak.weight += weight;
          streak.sum += Cluster::term(value, weight);
        }
        rows.converge();
      });
    });
    end_streak();
    team.sync();

    team.for_each(buckets, [&](int bucket) {
      Streak all;
      for (int i = 0; i < replicas; ++i) {
        int const replica = bucket * replicas + ((bucket + i) & (replicas - 1));
        all.count += scratch.counts[replica];
        all.weight += exec::to_double(scratch.weights[replica]);
        all.sum += exec::to_double(scratch.sums[replica]);
      }
      if (all.count == 0) return;
      Tally& tally = tallies[first_bucket + bucket];
      exec::add_count<InGlobal>(&tally.count, all.count);
      if (has_sums) exec::add_double<InGlobal>(&tally.sum, all.sum);
      if (has_weights) exec::add_double<InGlobal>(&tally.weight, all.weight);
    });
    team.sync();
  }

  /// The bucket of each value.
  template <class Rows, class Values>
  STEPPE_PORTABLE static auto search(Rows rows, Values const& values, int buckets,
                                     Scratch const& scratch) {
    typename Rows::template Of<int> nodes;
    rows.each([&](int k) { nodes[k] = 1; });
    auto lowest = nodes;
    bool is_tied = false;
    for (int width = 1; width < buckets; width *= 2) {
      rows.each([&](int k) {
        double const splitter = scratch.tree[nodes[k]];
        is_tied |= exec::to_double(values[k]) == splitter;
        nodes[k] = 2 * nodes[k] + (exec::to_double(values[k]) >= splitter);
      });
    }
    if (is_tied) {
      for (int width = 1; width < buckets; width *= 2) {
        rows.each([&](int k) {
          lowest[k] = 2 * lowest[k] + (exec::to_double(values[k]) > scratch.tree[lowest[k]]);
        });
      }
      rows.each([&](int k) {
        uint64_t const choices = nodes[k] - lowest[k] + 1;
        nodes[k] -= static_cast<int>(scrambled(rows.row(k)) * choices >> 32);
      });
    }
    rows.each([&](int k) { nodes[k] -= buckets; });
    return nodes;
  }
};

}  // namespace

void tally(exec::Call const& call, Splits const& splits, int64_t tile_count) {
  // A team stays long, as each must hand in its tallies.
  int64_t const per_team = lesser<int64_t>(
      divide_up(tile_count, 2 * call.driver().processor_count()), (1 << 30) / tile_points);
  exec::launch(call, {divide_up(tile_count, per_team), 32 * tile_count * tile_points},
               TallyBuckets{splits, tile_count, per_team});
}

}  // namespace steppe::digest
