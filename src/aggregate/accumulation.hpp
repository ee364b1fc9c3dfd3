// What the host tells the kernel of accumulate.hpp.
#pragma once

#include "aggregate/cache.hpp"
#include "exec/descriptors.hpp"

namespace steppe::aggregate {

/// Zeroed global memory in which the kernels of one attempt tell one another how it goes.
struct Progress {
  /// With the bits of `keys::Trouble`.
  static constexpr uint32_t table_is_full = 1U << 31;

  uint64_t groups;   ///< in the table, or settled
  uint64_t emitted;  ///< into the Outlet
  uint32_t trouble;
};

/// Where the state of each slot of the table lies: behind its key, or apart.
struct States {
  uint64_t* first;
  uint32_t stride_words;

  [[nodiscard]] STEPPE_PORTABLE uint64_t* at(int slot) const {
    return first + uint64_t{static_cast<uint32_t>(slot)} * stride_words;
  }
};

/// The rows to fold, as they came or partitioned.
struct Input {
  int64_t row_count;
  Bitmap where{};
  /// Once partitioned: each row's key, and where each partition starts, then the end.
  void const* moved_keys = nullptr;
  int64_t const* starts = nullptr;
  int partition_count = 0;
  /// Whether those are the 32 bits of a packed key, and not its word.
  bool are_keys_narrow = false;

  /// The words of a batch: `no_key` for a row that takes no part.
  template <bool IsHashed, class Rows>
  STEPPE_PORTABLE auto key_words(keys::Reader const& reader, Rows rows, bool is_partitioned,
                                 uint32_t& trouble) const {
    auto found = is_partitioned ? moved_words<IsHashed>(reader, rows)
                                : reader.words<IsHashed>(rows, trouble);
    if (!is_partitioned && where.bytes != nullptr) {
      auto const takes_part = rows.bits(where);
      rows.each([&](int k) { found[k] = takes_part[k] ? found[k] : keys::no_key; });
    }
    if (!rows.is_run()) rows.each([&](int k) { found[k] = rows.has(k) ? found[k] : keys::no_key; });
    return found;
  }

  template <bool IsHashed, class Rows>
  STEPPE_PORTABLE auto moved_words(keys::Reader const& reader, Rows rows) const {
    typename Rows::template Of<uint64_t> words;
    if (IsHashed || !are_keys_narrow) {
      rows.load(moved_keys, sizeof(uint64_t), words);
    } else {
      rows.load(moved_keys, sizeof(uint32_t), words);
      rows.each([&](int k) { words[k] = keys::mix(words[k] ^ reader.seed); });
    }
    return words;
  }
};

/// A dense array for the groups' keys, and then one for each word of their states.
struct Outlet {
  exec::Descriptors<uint64_t*, 8> words;
  int64_t room;
};

/// How the rows are taken. plan.hpp chooses it.
struct Setup {
  int partitions_log2 = 0;  ///< 0: no partitioning
  CacheShape cache{};
  int64_t stretch_rows = 0;  ///< a team's share, at most 2^29
  /// If not 0, a team takes each of its partitions this many times, for a share of the keys each
  /// time. Where those all fit its cache they are *settled*: they go straight to the Outlet.
  int settling_rounds = 0;
  /// Whether each state has a keys::Memo before it.
  bool has_memos = false;
};

/// Each team takes one stretch of the rows. Posts the number of groups, and then the trouble.
struct Accumulation : Setup {
  keys::Reader reader;
  Input input;
  int32_t team_count;
  Outlet output;
  keys::Table table;
  States states;
  Progress* progress;
  /// If not null, each team's cache in turn: a CPU thread may have more than its scratch holds.
  exec::Line* large_caches;
  int32_t step_count;
  bool are_steps_plain;
  exec::Descriptors<Step, 8> steps;
  exec::Descriptors<ByRow, 2> by_row;  ///< for each step; none if no step needs it
  int64_t* report;
  uint32_t* arrivals;
};

/// One source file for each kind of key, since each takes nvcc a while.
void accumulate_packed(exec::Call const& call, Accumulation const& accumulation);
void accumulate_hashed(exec::Call const& call, Accumulation const& accumulation);

}  // namespace steppe::aggregate
