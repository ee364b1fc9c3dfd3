// What WordPiece and BPE share: from pieces of text to tokens, and from tokens to ids.
//
//     text      t h e _ u n f i t ,
//     firsts    1 0 0 0 1 0 0 0 0 1      a split rule gives the pieces,
//     inner     0 0 0 0 0 0 1 0 0 0      and a model cuts those that are no token
//
// A token is named by its bytes, so masks are all that one pass leaves for the next: no id is kept
// anywhere but in the result. The last pass looks each token up, and its rank is its place.
//
// Cost: two reads of the text, two probes for each token, and a wait for their number.
#pragma once

#include "strings/multiple.hpp"
#include "text/lexicon.hpp"

namespace steppe::text::model {

using namespace strings;

/// Where no piece may go on: the start of each row, the end of the last, and both ends of each
/// added token.
Owned<Mask> piece_bounds(Job& job, Occurrences const& added);

struct Pieces {
  Chars chars;
  Marks firsts;
  /// A piece ends at the next of `firsts` or of these, which include the end of the text.
  Marks stops;
  Mask added;  ///< the bytes of added tokens, if there are any

  [[nodiscard]] STEPPE_PORTABLE uint32_t ends_in(int64_t i) const {
    return firsts.word(i) | stops.word(i);
  }

  [[nodiscard]] STEPPE_PORTABLE int size_at(int64_t position) const {
    uint32_t const near = firsts.from(position + 1) | stops.from(position + 1);
    return near != 0 ? exec::lowest_one(near) + 1 : far_size(*this, position);
  }

 private:
  STEPPE_RARE static int far_size(Pieces const& pieces, int64_t position) {
    int64_t const stop = pieces.stops.first({position + 1, pieces.chars.end});
    return static_cast<int>(pieces.firsts.first({position + 1, stop}) - position);
  }
};

struct Naming {
  Lexicon lexicon;
  int32_t unknown_id = 0;
  /// Whether the tokens that start at `inner` have the role `continuing`.
  bool has_continuations = false;
};

/// A list for each row, of the ids of the pieces as `inner` cuts them.
Column list_ids(Job& job, Pieces pieces, Mask inner, Naming naming);

}  // namespace steppe::text::model
