// Byte-pair encoding as a search for the longest token that fits.
//
// A run of tokens is the encoding of its bytes exactly if each two neighbours *stay apart*: their
// bytes alone encode to those two. So at each position the search tries tokens from the longest
// down, takes one that stays apart from the last, and steps back at a dead end.
//
//     merges   b c, a b        text   a b c       "ab" fits, but "c" would not stay apart from it;
//                                                 so "a", and then "bc"
//
// Every prefix has just one encoding, so no position is reached twice and the time is linear. The
// only state is the mask of cuts. This holds for merges in any order, also one that lists a merge
// before those that make its parts.
#pragma once

#include "text/pieces.hpp"

namespace steppe::text::model {

/// While a token's own bytes are merged, a run of ever longer tokens stands at each of its ends.
struct alignas(8) Phase {
  uint32_t token;
  /// The worst rank of the merges while it stands there, and `absent` for the last.
  uint32_t peak;
};

/// A token that its own bytes encode to.
struct alignas(16) Symbol {
  int32_t size;
  uint32_t shorter;  ///< the longest that is a prefix of it
  uint32_t left_phases;
  uint32_t right_phases;
};

struct MergeSearch {
  Trie trie;
  HashTable ranks;  ///< of each pair of tokens that merge
  Symbol const* symbols;
  Phase const* phases;

  [[nodiscard]] STEPPE_PORTABLE Symbol symbol(uint32_t token) const {
    return exec::load(symbols + token);
  }

  /// Until a merge crosses the seam, each side merges as it would alone, and the side whose phase
  /// has the lower peak ends that phase first. The pair at the seam merges if it ranks before that.
  [[nodiscard]] STEPPE_PORTABLE bool stay_apart(uint32_t left_phases, uint32_t right_phases) const {
    STEPPE_NO_UNROLL
    while (true) {
      Phase const left = exec::load(phases + left_phases);
      Phase const right = exec::load(phases + right_phases);
      uint32_t const rank = ranks.find(left.token, right.token);
      if (rank < left.peak && rank <= right.peak) return false;
      if ((left.peak & right.peak) == absent) return true;
      left_phases += static_cast<uint32_t>(left.peak <= right.peak);
      right_phases += static_cast<uint32_t>(left.peak > right.peak);
    }
  }

  /// The token of exactly these bytes.
  [[nodiscard]] STEPPE_PORTABLE Symbol between(std::byte const* text, int begin, int end) const {
    return symbol(trie.longest(text + begin, end - begin).value);
  }

  /// Turns `cuts` from the encoding of the first `at` bytes of `text` into that of `size` bytes, or
  /// of fewer if `is_enough(their number, their last token)`. `Cuts` has `put(offset, size)` for
  /// the next token, and `before(offset)` for the start of the one that ends there.
  template <class Cuts, class Enough>
  STEPPE_PORTABLE void extend(std::byte const* text, int at, int size, Cuts& cuts,
                              Enough is_enough) const {
    auto const ending_at = [&](int end) {
      return end == 0 ? absent : between(text, cuts.before(end), end).right_phases;
    };
    // Below here the longer tokens have yet to be tried on the whole of the text.
    int floor = at;
    uint32_t previous = ending_at(at);
    int room = size - at;
    STEPPE_NO_UNROLL
    while (true) {
      Symbol next{0, trie.longest(text + at, room).value, 0, 0};
      bool fits = false;
      STEPPE_NO_UNROLL
      while (!fits && next.shorter != absent) {
        next = symbol(next.shorter);
        fits = previous == absent || stay_apart(previous, next.left_phases);
      }
      if (fits) {
        cuts.put(at, next.size);
        at += next.size;
        if (at == size || is_enough(at, next)) return;
        previous = next.right_phases;
        room = size - at;
      } else {
        int const start = cuts.before(at);
        room = (start < floor ? size : at - 1) - start;
        at = start;
        floor = lesser(floor, at);
        previous = ending_at(at);
      }
    }
  }
};

struct Merging {
  MergeSearch search;
  Lexicon lexicon;
  /// The split rule's pieces, if some tokens count only as the whole of one.
  Mask whole_pieces;
};

/// Where the tokens inside `fragments` start. The bit of a fragment's first byte may be set too.
Owned<Mask> merge_fragments(exec::Call const& call, Pieces const& fragments, Merging merging);

}  // namespace steppe::text::model
