#include "aggregate/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "aggregate/partition.hpp"
#include "keys/memo.hpp"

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

/// A slot is looked at by pairs of words.
int slot_words(int state_words) { return round_up(state_words + 1, 2); }

int64_t table_slots(int64_t groups, int slot_words) {
  // A small table is cheap to make sparse, and then forgives a low estimate.
  auto const roomy = static_cast<int64_t>(cached_table_bytes / 2 / 8 / slot_words);
  int64_t const wanted = std::max(groups * 7 / 4, std::min(4 * groups + tuned(4096, 4), roomy));
  return std::clamp<int64_t>(wanted, 2, std::numeric_limits<int32_t>::max());
}

/// The caches that the groups would fill to three quarters.
int64_t caches_needed(Workload const& workload) {
  return divide_up(workload.groups * 4 / 3 + 1, std::max(most_cells(workload.state_words), 1));
}

/// Hashed keys may collide, and so miss a cache that is not full.
bool may_settle(Workload const& workload) {
  return workload.is_estimate_trusted && !workload.keys.reader().is_hashed() &&
         most_cells(workload.state_words) > 0;
}

// Costs are picoseconds for each row on an H100, from the benchmark's group_by cases.

/// To reach a table of `table_bytes`.
double table_ps(Workload const& workload, double table_bytes) {
  double ps = 11;
  for (Step const& step : workload.steps) {
    bool const mostly_looks = step.fold == Fold::maximum || step.fold == Fold::minimum;
    ps += mostly_looks ? 3 : step.fold == Fold::moments ? 42 : 16;
  }
  return ps + 70 * std::max(0.0, 1 - cached_table_bytes / table_bytes);
}

/// To read the keys once more, and to write and read everything again. A hashed key is then also
/// compared with its group's by random reads, and a hot one has its partition's lanes all queue.
double partitioning_ps(Workload const& workload, keys::Sample const& sample, double rows) {
  auto const key_bytes = static_cast<double>(workload.keys.row_bytes());
  auto const row_bytes = static_cast<double>(partitioned_row_bytes(workload.steps));
  return 8 + 110 * sample.hot_share + 0.4 * key_bytes / sample.live_share + row_bytes +
         30e6 / rows + (workload.keys.reader().is_hashed() ? 90 : 0);
}

}  // namespace

Plan choose_plan(Workload const& workload) {
  auto const groups = static_cast<double>(workload.groups);
  double const cells = most_cells(workload.state_words);
  if (groups <= cells) return Plan::cached;

  keys::Sample const sample = workload.sample.value_or(keys::Sample{});
  double const rows = static_cast<double>(workload.row_count) * sample.live_share;
  int const words = slot_words(workload.state_words);
  double const table_bytes = 8.0 * static_cast<double>(table_slots(workload.groups, words) * words);
  double const miss_share = (1 - sample.hot_share) * (1 - cells / groups);
  // A group's first rows cost more: one makes it, and several raise a maximum.
  double const direct_ps =
      miss_share * (1 - sample.repeat_share) * table_ps(workload, table_bytes) +
      150 * std::min(groups / rows, 0.1);

  // Once partitioned, a row meets a stretch of the table that is in the last-level cache, and a
  // group must still be put there; or else each round reads the rows again.
  double const group_ps = table_ps(workload, 1) + 50;
  double const global_ps = table_ps(workload, 1) + 50 * groups / rows;
  auto const rounds =
      static_cast<double>(divide_up(caches_needed(workload), 1 << most_partitions_log2));
  double const cached_ps = may_settle(workload) ? 14 * (rounds - 1) + 25 * groups / rows
                           : rounds == 1        ? group_ps * groups / rows
                                                : global_ps;
  if (partitioning_ps(workload, sample, rows) + std::min(cached_ps, global_ps) < direct_ps) {
    return cached_ps < global_ps ? Plan::partitioned_cached : Plan::partitioned_global;
  }
  return miss_share > 0.7 && sample.repeat_share < 0.5 ? Plan::global : Plan::cached;
}

Blueprint draw_up(exec::Call const& call, Workload const& workload, Plan plan) {
  bool const has_lanes = !call.device().is_host();
  int64_t const groups = workload.groups;
  int64_t const share = divide_up(workload.row_count, call.driver().processor_count());
  // One hot key would queue all its rows for one word of the table, so a few cells stay for such.
  bool const may_be_hot = !workload.sample || workload.sample->hot_share > 0;
  // A team stays long, as each must flush its cache.
  Setup setup{.cache = cache_for(may_be_hot ? tuned(256, 2) : 0, workload, has_lanes),
              .stretch_rows = std::clamp<int64_t>(round_up(share, 256), tuned(4096, 1), 1 << 29)};
  int64_t table_groups = groups;
  int64_t settled_room = 0;

  if (plan == Plan::cached) {
    setup.cache = cache_for(with_margin(groups), workload, has_lanes);
  } else if (plan == Plan::partitioned_global) {
    // Short-lived teams pass through the table together; long-lived ones drift out of the cache.
    setup.partitions_log2 = tuned(8, 2);
    setup.stretch_rows = std::min<int64_t>(setup.stretch_rows, tuned(12288, 200));
  } else if (plan == Plan::partitioned_cached) {
    int64_t const caches = caches_needed(workload);
    auto const enough_log2 = static_cast<int>(std::bit_width(static_cast<uint64_t>(caches - 1)));
    setup.partitions_log2 = std::clamp(enough_log2, tuned(8, 1), most_partitions_log2);
    int64_t const rounds =
        may_settle(workload) ? std::min<int64_t>(divide_up(caches, 1 << setup.partitions_log2), 16)
                             : 1;
    int64_t const at_a_time = (groups >> setup.partitions_log2) / rounds;
    setup.cache = cache_for(with_margin(at_a_time) + tuned(256, 2), workload, has_lanes);
    if (may_settle(workload)) {
      // What does not settle is the partitions of hot keys, which teams share.
      setup.settling_rounds = static_cast<int>(rounds);
      table_groups = may_be_hot ? groups / 2 : groups / 32;
      settled_room = std::min(with_margin(groups), workload.row_count);
    }
  }

  // If a cell's pivot is an outlier, its error on a GPU grows with the square of its rows.
  if (setup.partitions_log2 == 0 &&
      std::ranges::count(workload.steps, Fold::moments, &Step::fold) > 0) {
    setup.stretch_rows = std::min<int64_t>(setup.stretch_rows, 1 << 18);
  }

  int words = slot_words(workload.state_words);
  bool const revisits_table = groups > setup.cache.cells && workload.row_count >= 4 * groups;
  if (revisits_table && workload.keys.reader().is_lone_text()) {
    setup.has_memos = true;
    words = 1 + keys::Memo::words + round_up(workload.state_words, 2);
  }
  return {setup, round_up(table_slots(table_groups, words), 8), words, settled_room};
}

}  // namespace steppe::aggregate
