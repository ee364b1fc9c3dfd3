// Chooses where rows meet their groups, from what is known of the keys.
#pragma once

#include "aggregate/accumulation.hpp"
#include "aggregate/engine.hpp"
#include "keys/sample.hpp"

namespace steppe::aggregate {

/// The job, as far as it bears on the plan.
struct Workload {
  int64_t row_count;
  int64_t groups;  ///< an estimate
  /// Nothing if the caller's hint stood in for it.
  std::optional<keys::Sample> sample;
  std::span<Step const> steps;
  int state_words;
  keys::Keys const& keys;
  /// Whether a team has many lanes, as on a GPU, and how many teams run at once.
  bool has_lanes;
  int processor_count;
  /// False once an estimate has proved wrong: settling counts on a good one.
  bool is_estimate_trusted = true;
  /// False once an addend has proved too long for `Step::short_bits`.
  bool may_shorten_sums = true;
  /// False once the memory for `Accumulation::large_caches` has been refused.
  bool may_enlarge_caches = true;
};

/// Where the table's keys and states lie in one zeroed buffer, counted in words. A Progress
/// follows.
struct TableLayout {
  int64_t slots;
  int key_stride;
  int64_t first_state;
  int state_stride;
  int64_t end;

  [[nodiscard]] int64_t bytes() const { return 8 * end + int64_t{sizeof(Progress)}; }
};

/// A Setup, and the memory that it needs.
struct Blueprint {
  Setup setup;
  TableLayout table;
  int64_t team_count;
  /// For `Accumulation::large_caches`; 0 if a cache fits in scratch.
  int64_t large_caches_bytes;
  /// The groups that may settle.
  int64_t settled_room;
};

/// The fastest plan. It partitions only if all its memory then stays under three times the columns
/// that it reads, or under what it would take without.
Plan choose_plan(Workload const& workload);

Blueprint draw_up(Workload const& workload, Plan plan);

/// `steps`, each with its place in the caches of `setup`.
std::vector<Step> placed_in_cache(std::span<Step const> steps, Workload const& workload,
                                  Setup const& setup);

}  // namespace steppe::aggregate
