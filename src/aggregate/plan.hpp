// Chooses where rows meet their groups, from what is known of the keys.
#pragma once

#include "aggregate/cache.hpp"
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
};

struct Setup {
  int partitions_log2;  ///< 0: no partitioning
  CacheShape cache;
  int64_t stretch_rows;
};

/// The table's slots, and the words of each.
int64_t table_capacity(int64_t groups, int state_words);
int table_stride(int state_words);

Plan choose_plan(Workload const& workload);

Setup set_up(exec::Call const& call, Workload const& workload, Plan plan);

}  // namespace steppe::aggregate
