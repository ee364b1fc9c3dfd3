// A team's own table of groups, in its scratch.
//
// Keys get *cells* in the order they come, until there are none left. A sparse array of slots leads
// from a key's hash to its cell, so that states lie dense and probes stay short. Where groups are
// few, each cell has several *replicas* of its state, so that lanes do not queue for one word.
#pragma once

#include "aggregate/fold.hpp"
#include "keys/table.hpp"

namespace steppe::aggregate {

/// All that a team may have on an H100, less what Team itself takes.
constexpr int most_cache_bytes = tuned(226 << 10, 4 << 10);

struct CacheShape {
  int cells = 0;  ///< none: there is no cache
  int slots = 0;  ///< more than cells
  int replicas_log2 = 0;
  int state_words = 0;

  [[nodiscard]] STEPPE_PORTABLE int states() const { return cells << replicas_log2; }

  /// The keys and the states.
  [[nodiscard]] STEPPE_PORTABLE int long_words() const { return cells + states() * state_words; }

  /// With the slots, and the count of cells in use.
  [[nodiscard]] STEPPE_PORTABLE int bytes() const {
    return round_up(8 * long_words() + 4 * (slots + 1), 16);
  }
};

class Cache {
 public:
  STEPPE_PORTABLE Cache(CacheShape shape, uint64_t* memory) : shape_(shape), memory_(memory) {}

  template <class Team>
  STEPPE_PORTABLE void clear(Team team) const {
    team.for_each(shape_.bytes() / 16,
                  [&](int i) { memset(__builtin_assume_aligned(memory_ + 2 * i, 16), 0, 16); });
  }

  [[nodiscard]] STEPPE_PORTABLE int cells_in_use() const {
    return lesser(static_cast<int>(exec::peek<exec::InScratch>(taken())), shape_.cells);
  }

  /// Cells count from 1.
  [[nodiscard]] STEPPE_PORTABLE uint64_t key(int cell) const {
    return exec::peek<exec::InScratch>(memory_ + cell - 1);
  }

  /// The number, from 1, of the replica of `cell` that `lane` uses.
  [[nodiscard]] STEPPE_PORTABLE int replica(int cell, int lane) const {
    return ((cell - 1) << shape_.replicas_log2) + (lane & ((1 << shape_.replicas_log2) - 1)) + 1;
  }

  [[nodiscard]] STEPPE_PORTABLE State<exec::InScratch> state(int replica, int first_word) const {
    return {memory_ + shape_.cells + first_word * shape_.states() + replica - 1, shape_.states()};
  }

  /// What `find_or_insert` gives if its first look finds the key, and else 0. It does not branch.
  [[nodiscard]] STEPPE_PORTABLE int glance(uint64_t word, int row_bits) const {
    uint32_t const* const slot = slots() + keys::scaled(hash_of(word, row_bits), shape_.slots);
    auto const cell = static_cast<int>(exec::peek<exec::InScratch>(slot) & ((1 << cell_bits) - 1));
    return (key(greater(cell, 1)) ^ word) >> row_bits == 0 ? cell : 0;
  }

  /// The cell whose key has the hash of `word`, above `row_bits`. If there is none it gives `word`
  /// a free one, or returns 0.
  [[nodiscard]] STEPPE_PORTABLE int find_or_insert(uint64_t word, int row_bits) const {
    uint32_t hash = hash_of(word, row_bits);
    uint32_t const tag = hash << cell_bits | 1U << 31;
    int cell = -1;
    while (cell < 0) {
      uint32_t* const slot = slots() + keys::scaled(hash, shape_.slots);
      uint32_t const entry = exec::peek<exec::InScratch>(slot);
      // An entry that is only a tag is about to get its cell, so the loop looks at it again.
      auto const candidate = static_cast<int>(entry ^ tag);
      if (entry == 0) {
        cell = insert(slot, tag, word);
      } else if (candidate >> cell_bits == 0 && candidate != 0 &&
                 (key(candidate) ^ word) >> row_bits == 0) {
        cell = candidate;
      } else if (candidate != 0) {
        hash = hash * 0x2c9277b5U + 0xac564b05U;
      }
    }
    return cell;
  }

 private:
  static constexpr int cell_bits = 16;

  /// From the low bits, since the keys of a partition share the top ones.
  STEPPE_PORTABLE static uint32_t hash_of(uint64_t word, int row_bits) {
    return static_cast<uint32_t>(word >> row_bits) * 0x9e3779b1U;
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t* slots() const {
    return reinterpret_cast<uint32_t*>(memory_ + shape_.long_words());
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t* taken() const { return slots() + shape_.slots; }

  /// The new cell, 0 if there is none left, or -1 if another lane took the slot first.
  STEPPE_PORTABLE int insert(uint32_t* slot, uint32_t tag, uint64_t word) const {
    if (cells_in_use() == shape_.cells) return 0;
    if (exec::atomic_cas<exec::InScratch>(slot, 0, tag) != 0) return -1;
    int cell = static_cast<int>(exec::atomic_add<exec::InScratch>(taken(), 1)) + 1;
    if (cell > shape_.cells) cell = 0;
    if (cell != 0) exec::publish(memory_ + cell - 1, word);
    exec::publish(slot, cell != 0 ? tag | cell : 0);
    return cell;
  }

  CacheShape shape_;
  uint64_t* memory_;
};

}  // namespace steppe::aggregate
