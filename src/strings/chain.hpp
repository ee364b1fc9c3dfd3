// Follows a chain in which each node fixes the next: hits that must not overlap, or line breaks.
//
//     nodes   0 1 2 3 4 5 6      each skips one, as "aa" does in a run of a's
//     chain   0   2   4   6
//
// A lane first follows its segment from the segment's first node, as a guess. Then other lanes
// follow it from each node at which the true chain could enter, until they meet the guess or leave.
// Composing those exits gives the true entries, and each guess is mended up to where it meets the
// truth. On prose they meet within a few steps; on periodic text never, which costs one step for
// each node.
//
// A rule has `walker()`, whose `next(node)` is asked for ascending nodes, and `furthest(boundary)`:
// a position at or after any node that a step from before the boundary skips.
#pragma once

#include "segments/compose.hpp"
#include "segments/each.hpp"
#include "strings/masks.hpp"

namespace steppe::strings {

struct ChainShape {
  int64_t size;        ///< positions; the chain ends there
  int64_t step_bytes;  ///< about those of a long step
  int64_t reach;       ///< a step skips fewer nodes than this
};

namespace detail {

template <class Rule>
struct Segments {
  Rule rule;
  Marks nodes;
  Mask chain;
  int64_t size;
  int64_t segment_bytes;
  int64_t count;
  /// For each state and segment. A state is the nodes that the chain skips at a segment's start.
  int32_t* exits;
  int32_t* entry_counts;

  STEPPE_PORTABLE Span operator[](int64_t segment) const {
    return {segment * segment_bytes, lesser((segment + 1) * segment_bytes, size)};
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t& word_around(int64_t node) const {
    return const_cast<uint32_t*>(chain.words)[node >> 5];
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t exit_state(Span span, int64_t node) const {
    return static_cast<int32_t>(nodes.count({span.end, node}));
  }
};

template <class Rule>
struct Guess : Segments<Rule> {
  STEPPE_PORTABLE void operator()(int64_t segment) const {
    Span const span = (*this)[segment];
    auto walker = this->rule.walker();
    int64_t node = this->nodes.first({span.begin, this->size});
    STEPPE_NO_UNROLL
    for (uint32_t bits = 0; node < span.end;) {
      int64_t const next = walker.next(node);
      bits |= 1U << (node & 31);
      if (next >> 5 != node >> 5 || next >= span.end) {
        this->word_around(node) = bits;
        bits = 0;
      }
      node = next;
    }
    this->exits[segment] = this->exit_state(span, node);
    int64_t const furthest = segment == 0 ? 0 : lesser(this->rule.furthest(span.begin), this->size);
    this->entry_counts[segment] =
        1 + static_cast<int32_t>(this->nodes.count({span.begin, furthest}));
  }
};

template <class Rule>
struct TryEntry : Segments<Rule> {
  exec::Divisor segment_count;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    auto const at = segment_count.divide(this->count + i);
    int32_t& exit = this->exits[this->count + i];
    if (at.quotient >= this->entry_counts[at.remainder]) {
      exit = 0;
      return;
    }
    Span const span = (*this)[at.remainder];
    auto walker = this->rule.walker();
    int64_t node = this->nodes.nth({span.begin, this->size}, static_cast<int>(at.quotient));
    STEPPE_NO_UNROLL
    while (node < span.end && !this->chain[node]) node = walker.next(node);
    exit = node < span.end ? this->exits[at.remainder] : this->exit_state(span, node);
  }
};

template <class Rule>
struct Mend : Segments<Rule> {
  int32_t const* entries;

  STEPPE_PORTABLE void operator()(int64_t segment) const {
    if (entries[segment] == 0) return;
    Span const span = (*this)[segment];
    int64_t behind = this->nodes.first({span.begin, this->size});
    int64_t ahead = this->nodes.nth({span.begin, this->size}, entries[segment]);
    // A node of just one of the two chains has the wrong bit.
    auto walker = this->rule.walker();
    STEPPE_NO_UNROLL
    while (behind != ahead && behind < span.end) {
      this->word_around(behind) ^= 1U << (behind & 31);
      int64_t const next = walker.next(behind);
      behind = lesser(next, ahead);
      ahead = greater(next, ahead);
    }
  }
};

}  // namespace detail

/// The nodes of the chain that starts at the first of `nodes`.
template <class Rule>
Owned<Mask> follow_chain(exec::Call const& call, Marks nodes, ChainShape shape, Rule const& rule) {
  int64_t const segment_bytes =
      round_up(greater<int64_t>(tuned(64, 2) * shape.step_bytes, tuned(1024, 1)), 32);
  int64_t const count = divide_up(shape.size, segment_bytes);
  int64_t const states = count > 1 ? shape.reach : 1;
  Owned<Mask> chain = cleared_mask(call, shape.size);
  Buffer const table = call.allocate(4 * count * (states + 1));
  auto* const exits = exec::writable<int32_t>(table);
  detail::Segments<Rule> const all{rule,          nodes, chain, shape.size,
                                   segment_bytes, count, exits, exits + count * states};
  segments::for_each_index(call, count, detail::Guess<Rule>{all}, segment_bytes);
  if (states == 1) return chain;
  segments::for_each_index(call, count * (states - 1),
                           detail::TryEntry<Rule>{all, exec::Divisor(count)}, 256);
  Buffer const entries = segments::compose(call, exits, count, states);
  segments::for_each_index(call, count, detail::Mend<Rule>{all, entries.data<int32_t>()}, 256);
  return chain;
}

/// Chooses among hits from left to right, so that none overlaps. `length(hit)` is at most
/// `longest`.
template <class Length>
struct SkipOverlaps {
  Marks hits;
  int64_t size;
  Length lengths;

  [[nodiscard]] STEPPE_PORTABLE SkipOverlaps const& walker() const { return *this; }

  [[nodiscard]] STEPPE_PORTABLE int64_t next(int64_t hit) const {
    return hits.first({hit + greater(lengths.length(hit), 1), size});
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t furthest(int64_t boundary) const {
    return boundary + lengths.longest - 1;
  }
};

template <class Length>
Owned<Mask> without_overlaps(exec::Call const& call, Marks hits, int64_t size,
                             Length const& lengths) {
  return follow_chain(call, hits, {size, lengths.longest, lengths.longest},
                      SkipOverlaps<Length>{hits, size, lengths});
}

}  // namespace steppe::strings
