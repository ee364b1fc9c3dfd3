// Chains whose steps are long or uneven, followed from node to node: see chain.hpp.
#pragma once

#include "strings/alike.hpp"
#include "strings/chain.hpp"

namespace steppe::strings {

/// A node and any that follow it in the same word of the mask, and the node after those.
struct Hop {
  uint32_t bits;
  int64_t next;
};

/// A tracer. A state is the nodes that the chain skips at a segment's start. A rule has
/// `hop(node)`, and `furthest(boundary)`: a position after any node that a step from before the
/// boundary skips.
template <class Rule>
struct Jumps {
  /// Chains from neighbouring entries stay close, so their loads coalesce.
  static constexpr bool groups_entries = true;

  Marks nodes;
  int64_t size;
  Rule rule;

  [[nodiscard]] STEPPE_PORTABLE Guessed guess(Span span, Mask chain) const {
    int64_t node = entry(span, 0);
    STEPPE_NO_UNROLL
    for (uint32_t bits = 0; node < span.end;) {
      Hop const hop = rule.hop(*this, node);
      bits |= hop.bits;
      if (hop.next >> 5 != node >> 5 || hop.next >= span.end) {
        word_around(chain, node) = bits;
        bits = 0;
      }
      node = hop.next;
    }
    int64_t const furthest = lesser(rule.furthest(*this, span.begin), size);
    return {skipped({span.end, node}), 1 + skipped({span.begin, furthest})};
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t exit_from(Span span, Mask chain, int32_t state) const {
    int64_t node = entry(span, state);
    STEPPE_NO_UNROLL
    while (node < span.end && !chain[node]) node = rule.hop(*this, node).next;
    return node < span.end ? meets_guess : skipped({span.end, node});
  }

  STEPPE_PORTABLE void mend(Span span, Mask chain, int32_t state) const {
    int64_t behind = entry(span, 0);
    int64_t ahead = entry(span, state);
    // A node of just one of the two chains has the wrong bit.
    STEPPE_NO_UNROLL
    while (behind != ahead && behind < span.end) {
      Hop const hop = rule.hop(*this, behind);
      word_around(chain, behind) ^= hop.bits;
      behind = lesser(hop.next, ahead);
      ahead = greater(hop.next, ahead);
    }
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE int64_t entry(Span span, int32_t state) const {
    return nodes.nth({span.begin, size}, state);
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t skipped(Span span) const {
    return static_cast<int32_t>(nodes.count(span));
  }

  STEPPE_PORTABLE static uint32_t& word_around(Mask chain, int64_t node) {
    return const_cast<uint32_t*>(chain.words)[node >> 5];
  }
};

template <class Lengths>
struct SkipOverlaps {
  Lengths lengths;
  int64_t longest;

  [[nodiscard]] STEPPE_PORTABLE Hop hop(Jumps<SkipOverlaps> const& jumps, int64_t hit) const {
    int64_t const i = hit >> 5;
    uint32_t rest = jumps.nodes.word(i) & ~exec::low_bits(hit & 31);
    uint32_t chosen = 0;
    Kind kind{};
    STEPPE_NO_UNROLL
    while (rest != 0) {
      uint32_t const lowest = rest & -rest;
      if ((kind.hits & lowest) == 0) kind = lengths.kind(i, rest);
      chosen |= lowest;
      rest &= ~(lowest | taken_by(lowest, kind.length));
    }
    int64_t const end = i * chunk_bytes + exec::highest_one(chosen) + greater(kind.length, 1);
    return {chosen, jumps.nodes.first({end, jumps.size})};
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t furthest(Jumps<SkipOverlaps> const& jumps,
                                                 int64_t boundary) const {
    int64_t reached = boundary;
    Span before{greater<int64_t>(boundary - longest + 1, 0), boundary};
    // From the nearest, for as long as an earlier hit could reach further.
    while ((before.end = jumps.nodes.last(before)) >= before.begin &&
           before.end + longest > reached) {
      reached = greater(reached, before.end + length_at(lengths, before.end));
    }
    return reached;
  }
};

template <class Lengths>
struct LongestHit {
  Lengths lengths;
  Mask hits;

  STEPPE_PORTABLE int64_t operator()(int64_t i) const {
    int most = 0;
    for_each_kind(lengths, i, hits.word(i), [&](Kind kind) { most = greater(most, kind.length); });
    return most;
  }
};

/// Chooses among hits from left to right, so that none overlaps. `lengths` has `kind` (alike.hpp),
/// whose length is at most its `longest`.
template <class Lengths>
Owned<Mask> without_overlaps(exec::Call const& call, Marks hits, int64_t size,
                             Lengths const& lengths) {
  int64_t longest = lengths.longest;
  // Segments grow with the longest step, so a long target counts only if it occurs.
  if (longest > tuned(256, 20)) {
    longest = greater<int64_t>(
        segments::greatest(call, divide_up(size, chunk_bytes), LongestHit<Lengths>{lengths, hits}),
        1);
  }
  return follow_chain(call, {size, longest, longest},
                      Jumps<SkipOverlaps<Lengths>>{hits, size, {lengths, longest}});
}

}  // namespace steppe::strings
