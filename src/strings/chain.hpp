// Follows a chain in which each node fixes the next: hits that must not overlap, or line breaks.
//
//     nodes   0 1 2 3 4 5 6      each skips one, as "aa" does in a run of a's
//     chain   0   2   4   6
//
// A lane first follows its segment from state 0, as a guess. Then other lanes follow it from each
// state in which the true chain could enter, until they meet the guess or leave. Composing those
// exits gives the true entries, and each guess is mended up to where it meets the truth. On prose
// they meet within a few steps; on periodic text never, which costs a walk of the segment
// for each entry.
//
// A *tracer* does the following within a segment:
//
//     Guessed guess(Span, Mask chain)                 sets its bits in the cleared mask
//     int32_t exit_from(Span, Mask chain, state)      or `meets_guess`
//     void mend(Span, Mask chain, state)
#pragma once

#include "segments/compose.hpp"
#include "segments/each.hpp"
#include "strings/masks.hpp"

namespace steppe::strings {

struct ChainShape {
  int64_t size;         ///< positions; the chain ends there
  int64_t step_bytes;   ///< about those of a long step
  int64_t state_count;  ///< every exit is below this
  int64_t steps_in_segment = tuned(64, 2);
};

struct Guessed {
  int32_t exit;
  int32_t entry_count;  ///< a true entry from this up has the same exit
};

constexpr int32_t meets_guess = -1;

/// Segments start at multiples of this.
constexpr int segment_alignment = tuned(512, 256);

namespace detail {

template <class Tracer>
struct Segments {
  Tracer tracer;
  Mask chain;
  int64_t size;
  int64_t segment_bytes;
  int64_t count;
  /// Only invalid text can give a greater exit, and then only its own row goes wrong.
  int32_t last_state;
  int32_t* exits;  ///< for each state and segment
  int32_t* entry_counts;

  STEPPE_PORTABLE Span operator[](int64_t segment) const {
    return {segment * segment_bytes, lesser((segment + 1) * segment_bytes, size)};
  }
};

template <class Tracer>
struct Guess : Segments<Tracer> {
  STEPPE_PORTABLE void operator()(int64_t segment) const {
    Guessed const guessed = this->tracer.guess((*this)[segment], this->chain);
    this->exits[segment] = lesser(guessed.exit, this->last_state);
    this->entry_counts[segment] = segment == 0 ? 1 : guessed.entry_count;
  }
};

template <class Tracer>
struct TryEntry : Segments<Tracer> {
  exec::Divisor segment_count;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    auto const at = segment_count.divide(this->count + i);
    auto const state = static_cast<int32_t>(at.quotient);
    int32_t const exit = state < this->entry_counts[at.remainder]
                             ? this->tracer.exit_from((*this)[at.remainder], this->chain, state)
                             : meets_guess;
    this->exits[this->count + i] =
        exit == meets_guess ? this->exits[at.remainder] : lesser(exit, this->last_state);
  }
};

template <class Tracer>
struct Mend : Segments<Tracer> {
  int32_t const* entries;

  STEPPE_PORTABLE void operator()(int64_t segment) const {
    if (entries[segment] != 0) this->tracer.mend((*this)[segment], this->chain, entries[segment]);
  }
};

}  // namespace detail

template <class Tracer>
Owned<Mask> follow_chain(exec::Call const& call, ChainShape shape, Tracer const& tracer) {
  int64_t wanted = greater<int64_t>(shape.steps_in_segment * shape.step_bytes, tuned(1024, 1));
  // Lanes run for long, so each multiprocessor should get as many teams as the next.
  int64_t const round = int64_t{call.driver().processor_count()} * exec::Shape{}.lanes;
  if (shape.size > wanted * round)
    wanted = divide_up(shape.size, round_up(divide_up(shape.size, wanted), round));
  int64_t const segment_bytes = round_up(wanted, segment_alignment);
  int64_t const count = divide_up(shape.size, segment_bytes);
  int64_t const states = count > 1 ? shape.state_count : 1;
  Owned<Mask> chain = cleared_mask(call, shape.size);
  Buffer const table = call.allocate(4 * count * (states + 1));
  auto* const exits = exec::writable<int32_t>(table);
  detail::Segments<Tracer> const all{tracer,     chain,
                                     shape.size, segment_bytes,
                                     count,      static_cast<int32_t>(states - 1),
                                     exits,      exits + count * states};
  segments::for_each_index(call, count, detail::Guess<Tracer>{all}, segment_bytes);
  if (states == 1) return chain;
  segments::for_each_index(call, count * (states - 1),
                           detail::TryEntry<Tracer>{all, exec::Divisor(count)}, 256);
  Buffer const entries = segments::compose(call, exits, count, states);
  segments::for_each_index(call, count, detail::Mend<Tracer>{all, entries.data<int32_t>()}, 256);
  return chain;
}

/// Block `i` of a mask: 128 positions.
STEPPE_PORTABLE exec::Line* block_of(Mask mask, int64_t i) {
  return reinterpret_cast<exec::Line*>(const_cast<uint32_t*>(mask.words)) + i;
}

/// A tracer for short steps, which goes through every block. An automaton has:
///
///     Cursor enter(int64_t boundary, state)
///     Block load(int64_t i)
///     Line cross(Cursor&, Block)                      the chain's bits
///     bool have_met(Line mine, Line guessed)
///     bool has_reset(Cursor)                          whether it has forgotten its entry
///     int32_t exit_of(Cursor), entry_count(int64_t boundary)
template <class Automaton>
struct Blocks {
  Automaton automaton;

  [[nodiscard]] STEPPE_PORTABLE Guessed guess(Span span, Mask chain) const {
    int32_t const entry_count = automaton.entry_count(span.begin);
    auto cursor = automaton.enter(span.begin, 0);
    // Lanes are far apart and no cache holds a line for each, so they move 64 bytes at a time.
    constexpr int at_once = segment_alignment / 128;
    STEPPE_NO_UNROLL
    for (int64_t i = span.begin >> 7; i << 7 < span.end; i += at_once) {
      decltype(automaton.load(i)) blocks[at_once];
      exec::Line found[at_once];
      STEPPE_UNROLL
      for (int k = 0; k < at_once; ++k) blocks[k] = automaton.load(i + k);
      STEPPE_UNROLL
      for (int k = 0; k < at_once; ++k) found[k] = automaton.cross(cursor, blocks[k]);
      STEPPE_UNROLL
      for (int k = 0; k < at_once; ++k) *block_of(chain, i + k) = found[k];
    }
    return {automaton.exit_of(cursor), automaton.has_reset(cursor) ? 1 : entry_count};
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t exit_from(Span span, Mask chain, int32_t state) const {
    auto cursor = automaton.enter(span.begin, state);
    for (int64_t i = span.begin >> 7; i << 7 < span.end; ++i) {
      exec::Line const guessed = exec::load(block_of(chain, i));
      exec::Line const mine = automaton.cross(cursor, automaton.load(i));
      if (automaton.has_reset(cursor) || automaton.have_met(mine, guessed)) return meets_guess;
    }
    return automaton.exit_of(cursor);
  }

  STEPPE_PORTABLE void mend(Span span, Mask chain, int32_t state) const {
    auto cursor = automaton.enter(span.begin, state);
    for (int64_t i = span.begin >> 7; i << 7 < span.end; ++i) {
      exec::Line const guessed = *block_of(chain, i);
      exec::Line const mine = automaton.cross(cursor, automaton.load(i));
      *block_of(chain, i) = mine;
      if (automaton.has_reset(cursor) || automaton.have_met(mine, guessed)) return;
    }
  }
};

/// A tracer that jumps from node to node. A state is the nodes that the chain skips at a segment's
/// start. A rule has `next(node)`, and `furthest(boundary)`: a position after any node that a step
/// from before the boundary skips.
template <class Rule>
struct Jumps {
  Marks nodes;
  int64_t size;
  Rule rule;

  [[nodiscard]] STEPPE_PORTABLE Guessed guess(Span span, Mask chain) const {
    int64_t node = entry(span, 0);
    STEPPE_NO_UNROLL
    for (uint32_t bits = 0; node < span.end;) {
      int64_t const next = rule.next(*this, node);
      bits |= 1U << (node & 31);
      if (next >> 5 != node >> 5 || next >= span.end) {
        word_around(chain, node) = bits;
        bits = 0;
      }
      node = next;
    }
    int64_t const furthest = lesser(rule.furthest(*this, span.begin), size);
    return {skipped({span.end, node}), 1 + skipped({span.begin, furthest})};
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t exit_from(Span span, Mask chain, int32_t state) const {
    int64_t node = entry(span, state);
    STEPPE_NO_UNROLL
    while (node < span.end && !chain[node]) node = rule.next(*this, node);
    return node < span.end ? meets_guess : skipped({span.end, node});
  }

  STEPPE_PORTABLE void mend(Span span, Mask chain, int32_t state) const {
    int64_t behind = entry(span, 0);
    int64_t ahead = entry(span, state);
    // A node of just one of the two chains has the wrong bit.
    STEPPE_NO_UNROLL
    while (behind != ahead && behind < span.end) {
      word_around(chain, behind) ^= 1U << (behind & 31);
      int64_t const next = rule.next(*this, behind);
      behind = lesser(next, ahead);
      ahead = greater(next, ahead);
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

  [[nodiscard]] STEPPE_PORTABLE int64_t next(Jumps<SkipOverlaps> const& jumps, int64_t hit) const {
    return jumps.nodes.first({hit + greater(lengths.length(hit), 1), jumps.size});
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t furthest(Jumps<SkipOverlaps> const& jumps,
                                                 int64_t boundary) const {
    int64_t reached = boundary;
    Span before{greater<int64_t>(boundary - longest + 1, 0), boundary};
    // From the nearest, for as long as an earlier hit could reach further.
    while ((before.end = jumps.nodes.last(before)) >= before.begin &&
           before.end + longest > reached) {
      reached = greater(reached, before.end + lengths.length(before.end));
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
    exec::for_each_one(hits.word(i), [&](int bit) {
      most = greater(most, lengths.length(i * chunk_bytes + bit));
    });
    return most;
  }
};

/// Chooses among hits from left to right, so that none overlaps. `lengths` has `length(hit)`, which
/// is at most its `longest`.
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
