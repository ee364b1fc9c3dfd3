// A hash table of key words in global memory, which all teams fill at once.
#pragma once

#include "exec/atomics.hpp"
#include "keys/reader.hpp"

namespace steppe::keys {

/// The number below `count` that lies as far along as `hash` does among all 32-bit numbers.
STEPPE_PORTABLE uint32_t scaled(uint32_t hash, uint32_t count) {
  return static_cast<uint32_t>(uint64_t{hash} * count >> 32);
}

/// Open addressing. A word's home slot follows its top bits, so the keys of one partition fall in
/// one stretch of the table.
struct Table {
  /// At two thirds full, a run this long has a chance of 10^-16.
  static constexpr int most_probes = tuned(512, 40);

  uint64_t* slots;    ///< zeroed; each is a key word, then whatever the caller keeps with it
  uint32_t capacity;  ///< below 2^31
  int stride_words;

  struct Found {
    int slot;  ///< -1 if the table is too full
    bool is_new;
  };

  [[nodiscard]] STEPPE_PORTABLE uint64_t* at(int slot) const {
    return slots + uint64_t{static_cast<uint32_t>(slot)} * static_cast<uint32_t>(stride_words);
  }

  [[nodiscard]] STEPPE_PORTABLE int home(uint64_t word) const {
    return static_cast<int>(scaled(static_cast<uint32_t>(word >> 32), capacity));
  }

  template <bool IsHashed>
  STEPPE_PORTABLE Found find_or_insert(Reader const& reader, uint64_t word) const {
    return find_or_insert<IsHashed>(reader, word, exec::peek(at(home(word))));
  }

  /// `seen` is a peek at the home slot, which the caller may have taken for several words at once.
  template <bool IsHashed>
  STEPPE_PORTABLE Found find_or_insert(Reader const& reader, uint64_t word, uint64_t seen) const {
    Found found{home(word), false};
    int probes = 0;
    auto const step = [&] {
      found.slot = found.slot + 1U == capacity ? 0 : found.slot + 1;
      seen = exec::peek(at(found.slot));
      if (++probes == most_probes) found.slot = -1;
    };
    // The inner loop looks only at hashes, so that a warp's lanes compare their rows together.
    while (true) {
      while (found.slot >= 0) {
        if (seen == no_key) seen = exec::atomic_cas(at(found.slot), no_key, word);
        found.is_new = seen == no_key;
        if (found.is_new || (seen ^ word) >> (IsHashed ? reader.row_bits : 0) == 0) break;
        step();
      }
      if (!IsHashed || found.slot < 0 || found.is_new || reader.same<IsHashed>(seen, word)) break;
      step();
    }
    return found;
  }
};

}  // namespace steppe::keys
