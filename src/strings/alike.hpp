// Work that starts from many positions of a chunk need be done once for all that see the same
// bytes.
//
//     text    a a a a a a b        a search from position 0 gives up after three bytes,
//     alike   1 1 1 1 0 0 0        so it would from these too
//
// That keeps runs and other periodic text, where nearly every position is a candidate, from costing
// a search for each byte.
#pragma once

#include "strings/chars.hpp"

namespace steppe::strings {

/// Up to this many positions of a chunk, taking each alone is cheaper than comparing it whole.
constexpr int few_positions = 4;

/// Those of `among`, bits of chunk `i`, at which `needle` starts. Its first `known` bytes do.
STEPPE_RARE inline uint32_t starting_with(Chars chars, int64_t i, uint32_t among, Run needle,
                                          int known) {
  STEPPE_NO_UNROLL
  for (int k = known; k < needle.size && among != 0; k += 4) {
    among &=
        exec::matches(k == 0 ? chars.chunk(i) : chars.words_from<Chunk::count>(i * chunk_bytes + k),
                      exec::load_bytes(needle.bytes + k, needle.size - k), needle.size - k);
  }
  return among;
}

/// The lowest of `among` and, if they are many, the others at which the same `size` bytes start.
STEPPE_PORTABLE uint32_t alike(Chars chars, int64_t i, uint32_t among, int size) {
  uint32_t const lowest = among & -among;
  if (exec::count_ones(among) <= few_positions) return lowest;
  int64_t const first = i * chunk_bytes + exec::lowest_one(among);
  return lowest | starting_with(chars, i, among ^ lowest, chars.run({first, first + size}), 0);
}

/// Hits of one chunk that an edit treats in the same way. A rule's `kind(i, hits)` gives one that
/// has the lowest of `hits`.
struct Kind {
  uint32_t hits;
  int32_t length;    ///< the bytes that each takes
  int32_t size = 0;  ///< and gives
};

template <class Rule, class Visit>
STEPPE_PORTABLE void for_each_kind(Rule const& rule, int64_t i, uint32_t hits, Visit visit) {
  STEPPE_NO_UNROLL
  while (hits != 0) {
    Kind const kind = rule.kind(i, hits);
    visit(kind);
    hits &= ~kind.hits;
  }
}

template <class Rule>
STEPPE_PORTABLE int32_t length_at(Rule const& rule, int64_t hit) {
  return rule.kind(hit >> 5, 1U << (hit & 31)).length;
}

/// The bytes of a chunk that `hits` take, which have one `length` and do not overlap.
STEPPE_PORTABLE uint32_t taken_by(uint32_t hits, int length) {
  return hits * exec::low_bits(length);
}

}  // namespace steppe::strings
