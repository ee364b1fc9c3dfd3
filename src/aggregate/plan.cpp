#include "aggregate/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "aggregate/partition.hpp"

namespace steppe::aggregate {
namespace {

/// What a table can count on keeping in the last-level cache of an H100.
constexpr double cached_table_bytes = tuned(24 << 20, 4 << 10);

/// With the cache full, one key in sixteen has overflowed its bucket.
constexpr double least_entries_per_cell = 1.55;

int cell_bytes(int state_words) { return 8 + 8 * state_words; }

int most_cells(int state_words) {
  return static_cast<int>((most_cache_bytes - 48) /
                          (cell_bytes(state_words) + 4 * least_entries_per_cell));
}

/// A cache for `groups`, or as many as fit. Room to spare goes to buckets and then to replicas, but
/// not all of it: a GPU needs some to hold its loads.
CacheShape cache_for(int64_t groups, Workload const& workload, bool has_lanes) {
  int const words = workload.state_words;
  CacheShape shape{.cells = static_cast<int>(std::min<int64_t>(groups, most_cells(words))),
                   .state_words = words};
  if (shape.cells == 0) return shape;
  int const room = (most_cache_bytes - 32 - shape.cells * cell_bytes(words)) / 16;
  shape.buckets =
      std::min(room, std::max(shape.cells, std::min(4 * shape.cells, most_cache_bytes / 64)));
  int const roomy_bytes = most_cache_bytes / (workload.keys.reader().is_hashed() ? 3 : 1) * 7 / 8;
  constexpr int most_states = tuned(8192, 256);
  constexpr int most_replicas_log2 = tuned(10, 6);
  for (CacheShape more = shape; has_lanes; shape = more) {
    ++more.replicas_log2;
    if (more.bytes() > roomy_bytes || more.states() > most_states ||
        more.replicas_log2 > most_replicas_log2)
      break;
  }
  return shape;
}

/// The estimate, with room for it to be a little low.
int64_t with_margin(int64_t groups) { return groups + groups / 4 + 4; }

/// Picoseconds on an H100 for a row, or a cached group, to reach a table of `table_bytes`. The
/// figures are from the benchmark's sweep.group_by cases.
double table_ps(Workload const& workload, double table_bytes) {
  double ps = 11;
  for (Step const& step : workload.steps) {
    bool const mostly_looks = step.fold == Fold::maximum || step.fold == Fold::minimum;
    ps += mostly_looks ? 3 : step.fold == Fold::moments ? 42 : 14;
  }
  return ps + 70 * std::max(0.0, 1 - cached_table_bytes / table_bytes);
}

}  // namespace

int table_stride(int state_words) {
  // A slot is looked at by pairs of words.
  return round_up(state_words + 1, 2);
}

int64_t table_capacity(int64_t groups, int state_words) {
  // A small table is cheap to make sparse, and then forgives a low estimate.
  auto const roomy = static_cast<int64_t>(cached_table_bytes / 2 / 8 / table_stride(state_words));
  int64_t const wanted = std::max(groups * 7 / 4, std::min(4 * groups + tuned(4096, 4), roomy));
  return std::clamp<int64_t>(wanted, 2, std::numeric_limits<int32_t>::max());
}

Plan choose_plan(Workload const& workload) {
  auto const groups = static_cast<double>(workload.groups);
  double const cells = most_cells(workload.state_words);
  if (groups <= cells) return Plan::cached;

  keys::Sample const sample = workload.sample.value_or(keys::Sample{});
  double const rows = static_cast<double>(workload.row_count) * sample.live_share;
  double const table_bytes =
      8.0 * static_cast<double>(table_capacity(workload.groups, workload.state_words) *
                                table_stride(workload.state_words));
  double const miss_share = (1 - sample.hot_share) * (1 - cells / groups);
  double const direct_ps = miss_share * (1 - sample.repeat_share) * table_ps(workload, table_bytes);

  // Partitioning reads the keys once more, and writes and reads everything again.
  double const moving_ps =
      0.4 * (static_cast<double>(workload.keys.row_bytes()) / sample.live_share +
             2.5 * static_cast<double>(partitioned_row_bytes(workload.steps))) +
      30e6 / rows;
  bool const fits_caches =
      groups * 1.2 <= cells * (1 << most_partitions_log2) && groups * 3 <= rows;
  double const partitioned_ps =
      moving_ps + (fits_caches ? 2 * groups / rows : 1) * table_ps(workload, 1);
  // Partitioned rows would also be compared with their groups' keys by random reads.
  double const comparing_ps = workload.keys.reader().is_hashed() ? 90 : 0;
  if (partitioned_ps + comparing_ps < direct_ps)
    return fits_caches ? Plan::partitioned_cached : Plan::partitioned_global;
  return miss_share > 0.7 && sample.repeat_share < 0.5 ? Plan::global : Plan::cached;
}

Setup set_up(exec::Call const& call, Workload const& workload, Plan plan) {
  bool const has_lanes = !call.device().is_host();
  int64_t const share = divide_up(workload.row_count, call.driver().processor_count());
  // One hot key would queue all its rows for one word of the table, so a few cells stay for such.
  bool const may_be_hot = !workload.sample || workload.sample->hot_share > 0;
  // Teams that cache stay long, as each must flush. The others pass through the rows together.
  int64_t const long_stretch = std::clamp<int64_t>(round_up(share, 256), tuned(4096, 1), 1 << 30);
  int64_t const short_stretch = std::min<int64_t>(long_stretch, tuned(12288, 200));
  CacheShape const for_hot_keys = cache_for(may_be_hot ? tuned(256, 2) : 0, workload, has_lanes);

  switch (plan) {
    case Plan::cached:
      return {0, cache_for(with_margin(workload.groups), workload, has_lanes), long_stretch};
    case Plan::global:
      return {0, for_hot_keys, long_stretch};
    case Plan::partitioned_cached: {
      // Half-full caches probe quickly; more partitions would shorten the runs that are written.
      int64_t const wanted =
          divide_up(2 * workload.groups, std::max(most_cells(workload.state_words), 1));
      int const log2 = std::clamp(static_cast<int>(std::bit_width(static_cast<uint64_t>(wanted))),
                                  tuned(7, 1), most_partitions_log2);
      return {log2,
              cache_for(with_margin(workload.groups >> log2) + tuned(64, 0), workload, has_lanes),
              long_stretch};
    }
    default:
      return {tuned(8, 2), for_hot_keys, short_stretch};
  }
}

}  // namespace steppe::aggregate
