// Hash aggregation: finds the groups of a key and folds every row into its group's state.
//
// Groups meet in one table in global memory, sized from an estimate. What differs between plans is
// how a row gets there. A team first tries a cache of groups in its own scratch, which holds all
// of a few groups and the hot ones of many. Where too many rows would miss it, they are partitioned
// by key beforehand, so that each stretch of rows has few groups, or touches little of the table.
// A partition that fits one team's cache is complete there, and skips the table.
//
// The estimate comes from a sample, or from HyperLogLog where a sample cannot tell. If it is so low
// that the table fills, the pass stops early and runs again with a better one, and another seed.
//
// Cost: four launches and two waits for few groups; at most three more launches for partitioning,
// and those of HyperLogLog. For states of w words, scratch is under 16 MiB and 48 + 28 w bytes a
// group (120 more for a text key), and on the CPU a cache of up to 8 MiB a thread. A plan that
// partitions stays under that, or else under three times the columns read.
#pragma once

#include <optional>
#include <vector>

#include "aggregate/update.hpp"
#include "keys/keys.hpp"

namespace steppe::aggregate {

/// Where rows meet their groups. Every plan gives the same answer.
enum class Plan : uint8_t {
  cached,              ///< in each team's scratch, and in the global table when that is full
  global,              ///< in the global table
  partitioned_cached,  ///< partitioned by key, then as `cached`
  partitioned_global,  ///< partitioned by key, then as `global`
};

struct Request {
  /// The rows that take part. Default: all.
  Bitmap where{};
  std::span<Update const> updates{};
  /// A guess at the number of groups, which spares the sample.
  std::optional<int64_t> cardinality{};
  /// For tests and benchmarks.
  std::optional<Plan> forced_plan{};
};

/// The groups, in no particular order. With no rows there are none, even for no key columns.
struct Groups {
  int64_t count = 0;
  /// The word of each group's key, for `Keys::decode`.
  Buffer keys;
  /// For each word of each update in turn, a uint64 for each group. The caller may overwrite them.
  std::vector<Buffer> words;
};

/// The caller has passed every buffer that the request names through `Call::read`.
/// Throws OverflowError past 2^30 groups.
Groups fold_groups(exec::Call& call, keys::Keys& keys, Request const& request);

}  // namespace steppe::aggregate
