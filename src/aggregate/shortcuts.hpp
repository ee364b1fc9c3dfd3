// Leads a team of one lane from a short text key straight to its cell.
//
// Hashing a value and then comparing it with its group's first row takes a CPU several times as
// long as the rest of a row. A shortcut holds the text itself, so a value is read only once.
#pragma once

#include "keys/table.hpp"

namespace steppe::aggregate {

/// Open addressing, in zeroed memory with more entries than the cache has cells.
class Shortcuts {
 public:
  static constexpr int word_count = 5;

  /// Words overlap so as to end with the text, which spares a branch on its size.
  struct Entry {
    uint64_t words[word_count];
    int32_t size;  ///< -1 for a null
    int32_t cell;  ///< 0 while the entry is free
  };

  STEPPE_PORTABLE Shortcuts(Entry* entries, int count) : entries_(entries), count_(count) {}

  /// Gives each of `rows` its cell, or 0 if it takes no part, until one has no shortcut. Returns
  /// how many came before that one.
  template <class Rows, class Cells>
  STEPPE_PORTABLE int follow(keys::Part part, Bitmap where, Rows rows, Cells& cells) const {
    for (int k = 0; k < Rows::size; ++k) {
      cells[k] = 0;
      if (!where[rows.row(k)]) continue;
      Entry key{};
      if (!read(part, rows.row(k), key)) return k;
      cells[k] = place_of(key)->cell;
      if (cells[k] == 0) return k;
    }
    return Rows::size;
  }

  /// Makes a shortcut for the key of `row`, if it is short enough.
  STEPPE_PORTABLE void add(keys::Part const& part, int64_t row, int cell) const {
    Entry key{};
    key.cell = cell;
    if (read(part, row, key)) *place_of(key) = key;
  }

 private:
  static constexpr int word_bytes = sizeof(uint64_t);

  /// Fills in a zeroed `key`, or returns false if the text is too long.
  STEPPE_PORTABLE static bool read(keys::Part const& part, int64_t row, Entry& key) {
    keys::Text const text = part.validity[row] ? part.text(row) : keys::Text{nullptr, -1};
    if (text.size > int64_t{word_count} * word_bytes) return false;
    key.size = static_cast<int32_t>(text.size);
    if (key.size >= word_bytes) {
      STEPPE_UNROLL
      for (int i = 0; i < word_count; ++i) {
        uint64_t word;
        memcpy(&word, text.bytes + lesser(i * word_bytes, key.size - word_bytes), word_bytes);
        key.words[i] = word;
      }
    } else if (key.size > 0) {
      key.words[0] = exec::RunReader(text.bytes, key.size).read(key.size).low;
    }
    return true;
  }

  /// The entry that has `key`, or the free one where it belongs.
  [[nodiscard]] STEPPE_PORTABLE Entry* place_of(Entry const& key) const {
    auto hash = static_cast<uint64_t>(key.size);
    STEPPE_UNROLL
    for (uint64_t const word : key.words) hash = (hash << 23 | hash >> 41) + word;
    hash = (hash ^ hash >> 32) * keys::first_multiplier;
    Entry* entry = entries_ + keys::scaled(static_cast<uint32_t>(hash >> 32), count_);
    while (true) {
      uint64_t difference = static_cast<uint32_t>(entry->size ^ key.size);
      STEPPE_UNROLL
      for (int i = 0; i < word_count; ++i) difference |= entry->words[i] ^ key.words[i];
      if (difference == 0 || entry->cell == 0) return entry;
      if (++entry == entries_ + count_) entry = entries_;
    }
  }

  Entry* entries_;
  int count_;
};

static_assert(sizeof(Shortcuts::Entry) % sizeof(exec::Line) == 0);

}  // namespace steppe::aggregate
