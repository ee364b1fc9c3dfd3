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
//     bool groups_entries                             whether neighbouring lanes try one segment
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
  exec::Divisor divisor;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    auto const at = divisor.divide(i);
    int64_t const segment = Tracer::groups_entries ? at.quotient : at.remainder;
    auto const state =
        static_cast<int32_t>(Tracer::groups_entries ? at.remainder : at.quotient) + 1;
    int32_t const exit = state < this->entry_counts[segment]
                             ? this->tracer.exit_from((*this)[segment], this->chain, state)
                             : meets_guess;
    this->exits[state * this->count + segment] =
        exit == meets_guess ? this->exits[segment] : lesser(exit, this->last_state);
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
  exec::Divisor const divisor(Tracer::groups_entries ? states - 1 : count);
  segments::for_each_index(call, count * (states - 1), detail::TryEntry<Tracer>{all, divisor}, 256);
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
  static constexpr bool groups_entries = false;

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

}  // namespace steppe::strings
