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
  /// At the load that callers aim for, 0.57, a run this long has a chance of 10^-14.
  static constexpr int most_probes = tuned(256, 40);

  uint64_t* slots;    ///< zeroed; each is a key word, then whatever the caller keeps with it
  uint32_t capacity;  ///< below 2^31
  int stride_words;
  /// Top bits of a packed word to pass over, where the keys may all be of a few partitions.
  int skipped_bits = 0;

  struct Found {
    int slot;  ///< -1 if the table is too full
    bool is_new;
  };

  [[nodiscard]] STEPPE_PORTABLE uint64_t* at(int slot) const {
    return slots + uint64_t{static_cast<uint32_t>(slot)} * static_cast<uint32_t>(stride_words);
  }

  [[nodiscard]] STEPPE_PORTABLE int home(uint64_t word, int row_bits) const {
    word = word >> row_bits << row_bits;
    return static_cast<int>(scaled(static_cast<uint32_t>(word << skipped_bits >> 32), capacity));
  }

  [[nodiscard]] STEPPE_PORTABLE int after(int slot) const {
    return slot + 1U == capacity ? 0 : slot + 1;
  }

  /// Moves each row of a batch that is set in `pending` from its entry of `places`, where it has
  /// `seen` a word, to the first slot whose word has its hash; which it puts there, if that slot is
  /// free. The rows advance together, so a batch waits for memory only as often as its longest
  /// probe. Leaves each one's word in `seen`, or `no_key` if it is new. Returns false if the table
  /// is too full.
  template <class Rows, class Words, class Slots>
  STEPPE_PORTABLE bool probe(Rows rows, uint32_t pending, Words const& words, int row_bits,
                             Slots& places, Words& seen) const {
    uint32_t claims = 0;
    for (int round = 0; round < most_probes; ++round) {
      rows.each([&](int k) {
        bool const is_done =
            seen[k] == no_key ? (claims >> k & 1) != 0 : (seen[k] ^ words[k]) >> row_bits == 0;
        if (is_done) pending &= ~(1U << k);
      });
      if (!rows.any(pending != 0)) return true;
      claims = pending & rows.those([&](int k) { return seen[k] == no_key; });
      // Separate destinations, or each peek would wait for the claim before it.
      Words held{};
      rows.each([&](int k) {
        if (claims >> k & 1) held[k] = exec::atomic_cas(at(places[k]), no_key, words[k]);
      });
      rows.each([&](int k) {
        if (((pending & ~claims) >> k & 1) == 0) return;
        places[k] = after(places[k]);
        seen[k] = exec::peek(at(places[k]));
      });
      rows.each([&](int k) { seen[k] |= held[k]; });
    }
    return false;
  }

  template <bool IsHashed>
  STEPPE_PORTABLE Found find_or_insert(Reader const& reader, uint64_t word) const {
    Found found{home(word, IsHashed ? reader.row_bits : 0), false};
    uint64_t seen = exec::peek(at(found.slot));
    int probes = 0;
    auto const step = [&] {
      found.slot = after(found.slot);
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
