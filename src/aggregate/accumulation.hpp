// What the host tells the kernel of accumulate.hpp.
#pragma once

#include "aggregate/cache.hpp"
#include "exec/descriptors.hpp"

namespace steppe::aggregate {

/// Zeroed global memory in which the kernels of one attempt tell one another how it goes.
struct Progress {
  /// With the bits of `keys::Trouble`.
  static constexpr uint32_t table_is_full = 1U << 31;

  uint64_t groups;
  uint64_t emitted;
  uint32_t trouble;
};

/// The rows to fold, as they came or partitioned.
struct Input {
  int64_t row_count;
  Bitmap where{};
  /// Once partitioned: the word of each row's key, and where each partition starts, then the end.
  uint64_t const* words = nullptr;
  int64_t const* starts = nullptr;
  int partition_count = 0;

  /// The words of a batch: `no_key` for a row that takes no part.
  template <bool IsHashed, class Rows>
  STEPPE_PORTABLE auto key_words(keys::Reader const& reader, Rows rows, uint32_t& trouble) const {
    typename Rows::template Of<uint64_t> found;
    if (words != nullptr) {
      rows.load(words, sizeof(uint64_t), found);
    } else {
      found = reader.words<IsHashed>(rows, trouble);
    }
    if (where.bytes != nullptr) {
      auto const takes_part = rows.bits(where);
      rows.each([&](int k) { found[k] = takes_part[k] ? found[k] : keys::no_key; });
    }
    rows.each([&](int k) { found[k] = rows.has(k) ? found[k] : keys::no_key; });
    return found;
  }
};

/// Each team takes one stretch of the rows. Posts the number of groups, and then the trouble.
struct Accumulation {
  keys::Reader reader;
  Input input;
  int64_t stretch_rows;  ///< below 2^31
  int32_t team_count;
  CacheShape cache;
  keys::Table table;
  Progress* progress;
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
