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
  /// False once an estimate has proved wrong: settling counts on a good one.
  bool is_estimate_trusted = true;
};

/// A Setup, and the memory that it needs.
struct Blueprint {
  Setup setup;
  int64_t table_slots;
  int slot_words;
  /// The groups that may settle.
  int64_t settled_room;
};

Plan choose_plan(Workload const& workload);

Blueprint draw_up(exec::Call const& call, Workload const& workload, Plan plan);

}  // namespace steppe::aggregate
