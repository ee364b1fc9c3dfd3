// Reorders rows by the top bits of their key's word, with all that their updates read.
//
// Afterwards a stretch of rows has few keys, or at least keys that lie together in the table. The
// first launch counts each partition's rows; the second sorts tiles in scratch, and writes each
// partition's share of a tile as one run.
#pragma once

#include <optional>
#include <vector>

#include "aggregate/accumulation.hpp"
#include "keys/keys.hpp"

namespace steppe::aggregate {

constexpr int most_partitions_log2 = tuned(11, 3);

struct Partitioned {
  Input input;
  std::vector<Step> steps;
  Buffer storage;
};

/// The bytes that partitioning writes for each row.
int64_t partitioned_row_bytes(keys::Keys const& keys, std::span<Step const> steps);

/// A lower bound on the bits of each row in the columns that it reads.
int64_t read_row_bits(keys::Keys const& keys, std::span<Step const> steps);

/// Nothing if the scratch is refused. Trouble with the keys goes to `progress`.
std::optional<Partitioned> partition(exec::Call const& call, keys::Keys const& keys, Input input,
                                     std::span<Step const> steps, int partitions_log2,
                                     Progress* progress);

}  // namespace steppe::aggregate
