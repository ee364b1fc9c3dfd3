// A team's own table of groups, in its scratch.
//
// Keys get *cells* in the order they come, until there are none left. Buckets of four entries lead
// from a key's hash to its cell, so that states lie dense and one load finds nearly every key.
// Where groups are few, each cell has several *replicas* of its state, so that lanes do not queue
// for one word. A team of one lane has no use for either: its entries are bare cells, which it
// probes one by one.
#pragma once

#include "aggregate/fold.hpp"
#include "aggregate/shortcuts.hpp"
#include "keys/table.hpp"

namespace steppe::aggregate {

/// All that a team may have on an H100, less what Team itself takes.
constexpr int most_cache_bytes = tuned(226 << 10, 4 << 10);

struct CacheShape {
  int cells = 0;    ///< none: there is no cache
  int buckets = 0;  ///< with more entries than there are cells
  int replicas_log2 = 0;
  int state_words = 0;
  /// Whether a key whose first bucket is full gets no cell. Where keys outnumber the cells, that
  /// leaves the cells to keys that a glance finds.
  bool is_choosy = false;
  /// Only for a team of one lane, and a key that is one text column.
  int shortcuts = 0;

  [[nodiscard]] STEPPE_PORTABLE int states() const { return cells << replicas_log2; }

  /// A line for each bucket and one for counts, then the keys, then the states, then shortcuts.
  [[nodiscard]] STEPPE_PORTABLE int bytes() const {
    return 16 * (buckets + 1) + round_up(8 * (cells + states() * state_words), 16) +
           shortcuts * int{sizeof(Shortcuts::Entry)};
  }
};

class Cache {
 public:
  STEPPE_PORTABLE Cache(CacheShape shape, exec::Line* memory) : shape_(shape), memory_(memory) {}

  template <class Team>
  STEPPE_PORTABLE void clear(Team team) const {
    team.for_each(shape_.bytes() / 16, [&](int i) { memset(memory_ + i, 0, 16); });
    team.sync();
  }

  [[nodiscard]] STEPPE_PORTABLE int cells_in_use() const {
    return lesser(static_cast<int>(exec::peek<exec::InScratch>(taken())), shape_.cells);
  }

  /// Whether keys that a glance missed are worth a search: not once the cells are all taken, or as
  /// many rows have been refused one.
  [[nodiscard]] STEPPE_PORTABLE bool is_open() const {
    exec::Line const counts = exec::peek_line(memory_ + shape_.buckets);
    return greater(counts.words[0], counts.words[1]) < static_cast<uint32_t>(shape_.cells);
  }

  /// Cells count from 1. The key of cell 0 is `no_key`.
  [[nodiscard]] STEPPE_PORTABLE uint64_t key(int cell) const {
    return exec::peek<exec::InScratch>(keys() + cell - 1);
  }

  /// The replica of `cell` that `lane` uses: above 0, unless `cell` is 0.
  [[nodiscard]] STEPPE_PORTABLE int replica(int cell, int lane) const {
    return (cell << shape_.replicas_log2) - (lane & ((1 << shape_.replicas_log2) - 1));
  }

  [[nodiscard]] STEPPE_PORTABLE State<exec::InScratch> state(int replica, int first_word) const {
    return {keys() + (shape_.cells + first_word * shape_.states() - 1) + replica, shape_.states()};
  }

  /// What `find_or_insert` gives if the key is in its first bucket, and else 0. It does not branch.
  [[nodiscard]] STEPPE_PORTABLE int glance(uint64_t word, int row_bits) const {
    uint32_t const hash = hash_of(word, row_bits);
    exec::Line const bucket = exec::peek_line(memory_ + keys::scaled(hash, shape_.buckets));
    uint32_t const tag = tag_of(hash);
    uint32_t const closest = lesser(lesser(bucket.words[0] ^ tag, bucket.words[1] ^ tag),
                                    lesser(bucket.words[2] ^ tag, bucket.words[3] ^ tag));
    int const cell = closest >> cell_bits == 0 ? static_cast<int>(closest) : 0;
    return (key(cell) ^ word) >> row_bits == 0 ? cell : 0;
  }

  /// The cell whose key has the hash of `word`, above `row_bits`. If there is none it gives `word`
  /// a free one, or returns 0.
  [[nodiscard]] STEPPE_PORTABLE int find_or_insert(uint64_t word, int row_bits) const {
    uint32_t hash = hash_of(word, row_bits);
    uint32_t const tag = tag_of(hash);
    int cell = -1;
    while (cell < 0) {
      exec::Line* const line = memory_ + keys::scaled(hash, shape_.buckets);
      exec::Line const bucket = exec::peek_line(line);
      // A bucket fills from its start. An entry that is only a tag is about to get its cell.
      int used = 0;
      bool must_wait = false;
      STEPPE_UNROLL
      for (uint32_t const entry : bucket.words) {
        used += entry != 0;
        must_wait |= entry == tag;
        auto const candidate = static_cast<int>(entry ^ tag);
        if (candidate >> cell_bits == 0 && candidate != 0 &&
            (key(candidate) ^ word) >> row_bits == 0) {
          cell = candidate;
        }
      }
      if (cell >= 0 || must_wait) continue;
      if (used < 4) {
        cell = insert(line->words + used, tag, word);
      } else if (shape_.is_choosy) {
        exec::atomic_add<exec::InScratch>(refusals(), 1);
        cell = 0;
      } else {
        hash = hash * 0x2c9277b5U + 0xac564b05U;
        if (cells_in_use() == shape_.cells) cell = 0;
      }
    }
    return cell;
  }

  // A team of one lane finds its cells by the next four alone.

  [[nodiscard]] STEPPE_PORTABLE Shortcuts shortcuts() const {
    auto* const end = reinterpret_cast<Shortcuts::Entry*>(memory_ + shape_.bytes() / 16);
    return {end - shape_.shortcuts, shape_.shortcuts};
  }

  /// As `find_or_insert`, and 0 for `no_key`.
  [[nodiscard]] STEPPE_PORTABLE int find_or_insert_alone(uint64_t word, int row_bits) const {
    uint32_t* entry = first_entry(word, row_bits);
    for (; *entry != 0; entry = entry + 1 == taken() ? entries() : entry + 1) {
      auto const cell = static_cast<int>(*entry);
      if ((key(cell) ^ word) >> row_bits == 0) return cell;
    }
    if (word == keys::no_key || cells_in_use() == shape_.cells) return 0;
    keys()[*taken()] = word;
    return static_cast<int>(*entry = ++*taken());
  }

  STEPPE_PORTABLE void prefetch_entry(uint64_t word, int row_bits) const {
    exec::prefetch(first_entry(word, row_bits));
  }

  /// The key and the first word of the state that `word` most likely has.
  STEPPE_PORTABLE void prefetch_cell(uint64_t word, int row_bits) const {
    auto const cell = static_cast<int>(*first_entry(word, row_bits));
    exec::prefetch(keys() + cell - 1);
    exec::prefetch(state(cell, 0).first);
  }

 private:
  static constexpr int cell_bits = 16;

  /// An entry that was claimed when no cell was left. It has no key's tag.
  static constexpr uint32_t spoilt = 1;

  /// From the low bits, since the keys of a partition share the top ones.
  STEPPE_PORTABLE static uint32_t hash_of(uint64_t word, int row_bits) {
    return static_cast<uint32_t>(word >> row_bits) * 0x9e3779b1U;
  }

  STEPPE_PORTABLE static uint32_t tag_of(uint32_t hash) { return hash << cell_bits | 1U << 31; }

  [[nodiscard]] STEPPE_PORTABLE uint32_t* entries() const {
    return reinterpret_cast<uint32_t*>(memory_);
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t* first_entry(uint64_t word, int row_bits) const {
    return entries() + keys::scaled(hash_of(word, row_bits), 4 * shape_.buckets);
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t* taken() const { return memory_[shape_.buckets].words; }

  [[nodiscard]] STEPPE_PORTABLE uint32_t* refusals() const { return taken() + 1; }

  [[nodiscard]] STEPPE_PORTABLE uint64_t* keys() const {
    return reinterpret_cast<uint64_t*>(memory_ + shape_.buckets + 1);
  }

  /// The new cell, 0 if there is none left, or -1 if another lane took the entry first.
  STEPPE_PORTABLE int insert(uint32_t* entry, uint32_t tag, uint64_t word) const {
    if (cells_in_use() == shape_.cells) return 0;
    if (exec::atomic_cas<exec::InScratch>(entry, 0, tag) != 0) return -1;
    int cell = static_cast<int>(exec::atomic_add<exec::InScratch>(taken(), 1)) + 1;
    if (cell > shape_.cells) cell = 0;
    if (cell != 0) exec::publish(keys() + cell - 1, word);
    exec::publish(entry, cell != 0 ? tag | cell : spoilt);
    return cell;
  }

  CacheShape shape_;
  exec::Line* memory_;
};

}  // namespace steppe::aggregate
