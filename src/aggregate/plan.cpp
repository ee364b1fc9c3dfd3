#include "aggregate/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "aggregate/partition.hpp"
#include "keys/memo.hpp"

namespace steppe::aggregate {
namespace {

/// What a table can count on keeping in the last-level cache of an H100.
constexpr double cached_table_bytes = tuned(24 << 20, 4 << 10);

/// With the cache full, one key in sixteen has overflowed its bucket.
constexpr double least_entries_per_cell = 1.55;

/// Beyond this a CPU thread does better to partition.
constexpr int64_t most_thread_cache_bytes = tuned(8 << 20, 16 << 10);

int cell_bytes(int state_words) { return 8 + 8 * state_words; }

int most_cells(Workload const& workload) {
  int const bytes = cell_bytes(workload.state_words);
  if (workload.has_lanes) {
    return static_cast<int>((most_cache_bytes - 48) / (bytes + 4 * least_entries_per_cell));
  }
  // A large cache pays only if a thread meets each of its keys a few times.
  int64_t const revisited =
      workload.may_enlarge_caches ? workload.row_count / workload.processor_count / 4 : 0;
  return static_cast<int>(std::clamp<int64_t>(revisited, (most_cache_bytes - 32) / (bytes + 16),
                                              most_thread_cache_bytes / (bytes + 16)));
}

bool can_be_short(Step const& step) {
  return step.fold == Fold::add_integer && step.word_count > 1 && step.operand.width <= 16;
}

/// The workload as the cache of `Plan::cached` sees it. Short sums risk a second attempt, so they
/// are only for a GPU whose cache would not hold the groups otherwise.
Workload with_short_sums(Workload workload) {
  if (!workload.has_lanes || !workload.may_shorten_sums || workload.groups <= most_cells(workload))
    return workload;
  for (Step const& step : workload.steps) {
    if (can_be_short(step)) workload.state_words -= step.word_count - 1;
  }
  return workload;
}

/// A cache for `groups`, or as many as fit. Room to spare goes to buckets and then to replicas, but
/// not all of it: a GPU needs some to hold its loads.
CacheShape cache_for(int64_t groups, Workload const& workload) {
  int const words = workload.state_words;
  CacheShape shape{.cells = static_cast<int>(std::min<int64_t>(groups, most_cells(workload))),
                   .state_words = words};
  if (shape.cells == 0) return shape;
  int const room = (most_cache_bytes - 32 - shape.cells * cell_bytes(words)) / 16;
  if (!workload.has_lanes) {
    // Each key that is not in its first entry costs the CPU a mispredicted branch.
    shape.buckets =
        std::max(shape.cells, std::min(4 * shape.cells + tuned(1024, 0), most_cache_bytes / 32));
    if (!workload.may_enlarge_caches) shape.buckets = std::min(shape.buckets, room);
    return shape;
  }
  shape.buckets =
      std::min(room, std::max(shape.cells, std::min(4 * shape.cells, most_cache_bytes / 64)));
  int const roomy_bytes = most_cache_bytes / (workload.keys.reader().is_hashed() ? 3 : 1) * 7 / 8;
  constexpr int most_states = tuned(8192, 256);
  constexpr int most_replicas_log2 = tuned(10, 6);
  for (CacheShape more = shape;; shape = more) {
    ++more.replicas_log2;
    if (more.bytes() > roomy_bytes || more.states() > most_states ||
        more.replicas_log2 > most_replicas_log2)
      return shape;
  }
}

/// As many as keep probes short, if a CPU thread's scratch has room for enough beside `cache`.
int shortcuts_for(CacheShape cache) {
  int const room = (most_cache_bytes - cache.bytes()) / int{sizeof(Shortcuts::Entry)};
  return room > cache.cells * 3 / 2 ? std::min(room, 16 * cache.cells) : 0;
}

/// A GPU's cache for more keys than it can hold, in no order. The more they are, the surer it is
/// that every entry gets one.
CacheShape choosy_cache_for(Workload const& workload) {
  int const bytes = cell_bytes(workload.state_words);
  double const excess = static_cast<double>(workload.groups) / most_cells(workload);
  double const entries_per_cell = 1 + (least_entries_per_cell - 1) / (excess * excess);
  auto const cells = static_cast<int>((most_cache_bytes - 48) / (bytes + 4 * entries_per_cell));
  return {.cells = cells,
          .buckets = (most_cache_bytes - 32 - cells * bytes) / 16,
          .state_words = workload.state_words,
          .is_choosy = true};
}

/// The estimate, with room for it to be a little low.
int64_t with_margin(int64_t groups) { return groups + groups / 4 + 4; }

/// Slots are looked at by pairs of words. With memos, states lie apart from the keys, each behind
/// its memo, so that probes stay in the cache.
TableLayout table_for(int64_t groups, int64_t visits, int state_words, bool has_memos) {
  int const state_stride =
      has_memos ? keys::Memo::words + round_up(state_words, 2) : round_up(state_words + 1, 2);
  int const slot_words = state_stride + has_memos;
  // A small table is cheap to make sparse, and then forgives a low estimate. A warp probes for as
  // long as its unluckiest row, so one that many rows visit is worth making sparser still.
  auto const cached_slots = static_cast<int64_t>(cached_table_bytes / 8 / slot_words);
  int64_t const sparse = std::clamp(visits / 64, 4 * groups, 32 * groups) + tuned(4096, 4);
  int64_t const wanted =
      std::max({groups * 7 / 4, std::min({groups * 5 / 2, visits / 8, 2 * cached_slots}),
                std::min(sparse, cached_slots / 2)});
  int64_t const slots = round_up(std::clamp<int64_t>(wanted, 2, (int64_t{1} << 31) - 8), 8);
  return {slots, has_memos ? 1 : slot_words, has_memos ? slots + keys::Memo::words : 1,
          state_stride, slots * slot_words};
}

/// The caches that the groups would fill to three quarters.
int64_t caches_needed(Workload const& workload) {
  return divide_up(workload.groups * 4 / 3 + 1, std::max(most_cells(workload), 1));
}

/// How often each partition must be taken for its groups to fit a cache.
int64_t rounds_needed(Workload const& workload) {
  return divide_up(caches_needed(workload), 1 << most_partitions_log2);
}

/// Hashed keys may collide, and so miss a cache that is not full.
bool may_settle(Workload const& workload) {
  constexpr int most_rounds = 16;
  return workload.is_estimate_trusted && !workload.keys.reader().is_hashed() &&
         most_cells(workload) > 0 && rounds_needed(workload) <= most_rounds;
}

/// A bound on the memory that `plan` holds at once beyond the result, of which only keys are sure.
int64_t scratch_bytes(Workload const& workload, Plan plan) {
  Blueprint const blueprint = draw_up(workload, plan);
  int64_t const group_bytes = cell_bytes(workload.state_words);
  int64_t const row_bytes = blueprint.setup.partitions_log2 > 0
                                ? partitioned_row_bytes(workload.keys, workload.steps)
                                : 0;
  int64_t const during = workload.row_count * row_bytes + blueprint.large_caches_bytes +
                         blueprint.settled_room * group_bytes;
  int64_t const result =
      workload.groups * std::min<int64_t>(workload.keys.least_row_bits(), 64) / 8;
  return blueprint.table.bytes() + std::max(during, workload.groups * group_bytes) - result;
}

// Costs are picoseconds for each row on an H100, from the benchmark's group_by cases.

/// How much more the CPU pays than a GPU to reach shared memory at random, beside passing over
/// rows.
double scatter_penalty(Workload const& workload) { return workload.has_lanes ? 1 : 4; }

/// To reach a table of `table_bytes`.
double table_ps(Workload const& workload, double table_bytes) {
  double ps = 11;
  for (Step const& step : workload.steps) {
    bool const mostly_looks = step.fold == Fold::maximum || step.fold == Fold::minimum;
    ps += mostly_looks ? 3 : step.fold == Fold::moments ? 42 : 16;
  }
  return scatter_penalty(workload) *
         (ps + 70 * std::max(0.0, 1 - cached_table_bytes / table_bytes));
}

/// To read the keys once more, and to write and read everything again. A hashed key is then also
/// compared with its group's by random reads, and a hot one has its partition's lanes all queue.
double partitioning_ps(Workload const& workload, keys::Sample const& sample, double rows) {
  auto const key_bytes = static_cast<double>(workload.keys.row_bytes());
  auto const row_bytes = static_cast<double>(partitioned_row_bytes(workload.keys, workload.steps));
  return 8 + 110 * sample.hot_share + 0.4 * key_bytes / sample.live_share + row_bytes +
         30e6 / rows + (workload.keys.reader().is_hashed() ? 90 * scatter_penalty(workload) : 0);
}

}  // namespace

Plan choose_plan(Workload const& workload) {
  auto const groups = static_cast<double>(workload.groups);
  double const cells = most_cells(with_short_sums(workload));
  if (groups <= cells) return Plan::cached;

  keys::Sample const sample = workload.sample.value_or(keys::Sample{});
  double const rows = static_cast<double>(workload.row_count) * sample.live_share;
  auto const table_bytes = static_cast<double>(draw_up(workload, Plan::global).table.bytes());
  double const miss_share = (1 - sample.hot_share) * (1 - cells / groups);
  // A group's first rows cost more: one makes it, and several raise a maximum.
  double const direct_ps =
      miss_share * (1 - sample.repeat_share) * table_ps(workload, table_bytes) +
      scatter_penalty(workload) * (150 * std::min(groups / rows, 0.1) + 35 * groups / rows);

  // Once partitioned, a row meets a stretch of the table that is in the last-level cache, and a
  // group must still be put there; or else each round reads the rows again.
  double const group_ps = table_ps(workload, 1) + 50;
  double const global_ps = table_ps(workload, 1) + 50 * groups / rows;
  auto const rounds = static_cast<double>(rounds_needed(workload));
  // Rows that repeat a key stay neighbours, and race for its cell.
  double const settling_ps = 5 * (rounds - 1) + 35 * groups / rows + 60 * sample.repeat_share;
  double const cached_ps = may_settle(workload) ? settling_ps
                           : rounds == 1        ? group_ps * groups / rows
                                                : global_ps;
  Plan const direct = miss_share > 0.8 && sample.repeat_share < 0.75 ? Plan::global : Plan::cached;
  int64_t const allowed_bytes =
      std::max(3 * workload.row_count / 8 * read_row_bits(workload.keys, workload.steps),
               scratch_bytes(workload, direct));
  std::pair best(direct_ps - partitioning_ps(workload, sample, rows), direct);
  for (auto const& other : {std::pair(global_ps, Plan::partitioned_global),
                            std::pair(cached_ps, Plan::partitioned_cached)}) {
    if (other.first < best.first && scratch_bytes(workload, other.second) < allowed_bytes)
      best = other;
  }
  return best.second;
}

Blueprint draw_up(Workload const& workload, Plan plan) {
  int64_t const groups = workload.groups;
  int64_t const share = divide_up(workload.row_count, workload.processor_count);
  // One hot key would queue all its rows for one word of the table, so a few cells stay for such.
  bool const may_be_hot = !workload.sample || workload.sample->hot_share > 0;
  // A team stays long, as each must flush its cache.
  constexpr int64_t least_stretch_rows = tuned(4096, 1);
  Setup setup{
      .cache = cache_for(may_be_hot ? tuned(256, 2) : 0, workload),
      .stretch_rows = std::clamp<int64_t>(round_up(share, 256), least_stretch_rows, 1 << 29)};
  int64_t table_groups = groups;
  int64_t settled_room = 0;

  bool const is_shuffled = workload.sample && workload.sample->repeat_share < 0.01;
  Workload const shortened = with_short_sums(workload);
  int const cells = most_cells(shortened);
  if (plan == Plan::cached && workload.has_lanes && is_shuffled && cells > 0 && groups > cells) {
    setup.cache = choosy_cache_for(shortened);
  } else if (plan == Plan::cached) {
    setup.cache = cache_for(with_margin(groups), shortened);
    if (!workload.has_lanes && workload.keys.reader().is_lone_text())
      setup.cache.shortcuts = shortcuts_for(setup.cache);
    // Threads seldom keep pace with one another, so they take shorter turns if flushing is cheap.
    if (!workload.has_lanes && setup.cache.bytes() <= most_cache_bytes) {
      int64_t const turn = std::max(round_up(share / 8, 256), int64_t{256} * setup.cache.cells);
      setup.stretch_rows = std::min(setup.stretch_rows, std::max(turn, least_stretch_rows));
    }
  } else if (plan == Plan::partitioned_global) {
    // Short-lived teams pass through the table together; long-lived ones drift out of the cache.
    setup.partitions_log2 = tuned(8, 2);
    setup.stretch_rows = std::min<int64_t>(setup.stretch_rows, tuned(12288, 200));
  } else if (plan == Plan::partitioned_cached) {
    int64_t const caches = caches_needed(workload);
    auto const enough_log2 = static_cast<int>(std::bit_width(static_cast<uint64_t>(caches - 1)));
    setup.partitions_log2 = std::clamp(enough_log2, tuned(8, 1), most_partitions_log2);
    int64_t const rounds = may_settle(workload) ? rounds_needed(workload) : 1;
    int64_t const at_a_time = (groups >> setup.partitions_log2) / rounds;
    setup.cache = cache_for(with_margin(at_a_time) + tuned(256, 2), workload);
    if (may_settle(workload)) {
      // What does not settle is the partitions of hot keys, which teams share.
      setup.settling_rounds = static_cast<int>(rounds);
      table_groups = may_be_hot ? groups / 2 : groups / 32;
      settled_room = std::min(with_margin(groups), workload.row_count);
    }
  }

  // If a cell's pivot is an outlier, its error on a GPU grows with the square of its rows.
  if (workload.has_lanes && setup.partitions_log2 == 0 &&
      std::ranges::count(workload.steps, Fold::moments, &Step::fold) > 0) {
    setup.stretch_rows = std::min<int64_t>(setup.stretch_rows, 1 << 18);
  }

  int64_t const visits = groups > setup.cache.cells && settled_room == 0 ? workload.row_count : 0;
  setup.has_memos = visits >= 4 * groups && workload.keys.reader().is_lone_text();
  int64_t const teams = divide_up(workload.row_count, setup.stretch_rows);
  int64_t const cache_bytes = setup.cache.bytes();
  return {setup, table_for(table_groups, visits, workload.state_words, setup.has_memos), teams,
          cache_bytes > most_cache_bytes ? teams * cache_bytes : 0, settled_room};
}

std::vector<Step> placed_in_cache(std::span<Step const> steps, Workload const& workload,
                                  Setup const& setup) {
  bool const has_short_sums = setup.cache.state_words < workload.state_words;
  auto const short_bits =
      static_cast<uint8_t>(63 - std::bit_width(static_cast<uint64_t>(setup.stretch_rows)));
  std::vector<Step> placed(steps.begin(), steps.end());
  int word = 0;
  for (Step& step : placed) {
    step.short_bits = has_short_sums && can_be_short(step) ? short_bits : 0;
    step.first_cached_word = word;
    word += step.short_bits != 0 ? 1 : step.word_count;
  }
  return placed;
}

}  // namespace steppe::aggregate
