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

#include "exec/warp.hpp"
#include "strings/mark.hpp"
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

  [[nodiscard]] STEPPE_PORTABLE uint32_t added_in(int64_t i) const {
    return added ? added.word(i) : 0;
  }

  /// `visit(bit, size)` for the pieces that start at the `chosen` bits of chunk `i`.
  template <class Visit>
  STEPPE_PORTABLE void for_each(int64_t i, uint32_t chosen, Visit visit) const {
    uint32_t const next = ends_in(i + 1);
    exec::WordPair const later{exec::funnel_shift(ends_in(i), next, 1), next >> 1};
    exec::for_each_one(chosen, [&](int bit) {
      uint32_t const near = exec::funnel_shift(later.low, later.high, bit);
      visit(bit, near != 0 ? exec::lowest_one(near) + 1 : far_size(*this, i * chunk_bytes + bit));
    });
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

/// Pieces of up to this many bytes are cut in a register.
constexpr int short_piece = 64;

/// Adds to `inner` the cuts of a short piece: a bit for each of its bytes that starts a token.
STEPPE_PORTABLE void add_cuts(Mask inner, int64_t position, uint64_t cuts) {
  uint32_t* const words = const_cast<uint32_t*>(inner.words) + (position >> 5);
  auto const shift = static_cast<int>(position & 31);
  auto const low = static_cast<uint32_t>(cuts) & ~1U;
  auto const high = static_cast<uint32_t>(cuts >> 32);
  uint32_t const parts[] = {low << shift, exec::shifted_in(low, high, shift),
                            exec::shifted_out(high, shift)};
  STEPPE_UNROLL
  for (int k = 0; k < 3; ++k) {
    if (parts[k] != 0) exec::atomic_or(words + k, parts[k]);
  }
}

/// Most pieces are tokens. The others are queued, so that every lane has one to cut. A `Cutter` is
/// called with the position and the size of each, which is at least 2.
template <class Cutter>
struct CutPieces {
  static constexpr exec::Shape shape{};
  static constexpr int tile_chunks = tuned(512, 7);
  struct Scratch {
    uint16_t queue[tile_chunks * chunk_bytes / 2];
    uint32_t count;
  };

  Pieces pieces;
  Lexicon lexicon;
  Cutter cutter;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * tile_chunks;
    int64_t const chunks = divide_up(pieces.chars.end, chunk_bytes) - first;
    team.single([&] { scratch.count = 0; });
    team.sync();
    in_step(team, static_cast<int>(lesser<int64_t>(chunks, tile_chunks)), [&](int k) {
      uint32_t const found = misses(first + k);
      if (found == 0) return;
      uint32_t place = exec::atomic_add<exec::InScratch>(&scratch.count, exec::count_ones(found));
      exec::for_each_one(found, [&](int bit) {
        scratch.queue[place++] = static_cast<uint16_t>(k * chunk_bytes + bit);
      });
    });
    team.sync();
    in_step(team, static_cast<int>(scratch.count), [&](int k) {
      int64_t const position = first * chunk_bytes + scratch.queue[k];
      cutter(position, pieces.size_at(position));
    });
  }

 private:
  /// As `for_each`, but a warp's lanes meet after each item, which atomics would keep them from.
  template <class Team, class Visit>
  STEPPE_PORTABLE static void in_step(Team team, int count, Visit visit) {
    team.for_each_warp(divide_up(count, 32), [&](auto warp, int group) {
      exec::for_each_of_32(warp, [&](int k) {
        if (32 * group + k < count) visit(32 * group + k);
      });
      warp.sync();
    });
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t misses(int64_t i) const {
    uint32_t const single_bytes = exec::funnel_shift(pieces.ends_in(i), pieces.ends_in(i + 1), 1);
    uint32_t const chosen =
        pieces.firsts.word(i) & pieces.chars.own(i) & ~single_bytes & ~pieces.added_in(i);
    uint32_t found = 0;
    pieces.for_each(i, chosen, [&](int bit, int size) {
      uint32_t const value = lexicon.find(pieces.chars, i * chunk_bytes + bit, size, Role::first);
      found |= static_cast<uint32_t>(value >= is_conditional) << bit;
    });
    return found;
  }
};

template <class Cutter>
void cut_pieces(exec::Call const& call, Pieces pieces, Lexicon lexicon, Cutter const& cutter) {
  using Kernel = CutPieces<Cutter>;
  exec::launch(
      call,
      {divide_up(pieces.chars.end, Kernel::tile_chunks * chunk_bytes), 16 * pieces.chars.size()},
      Kernel{pieces, lexicon, cutter});
}

struct Naming {
  Lexicon lexicon;
  int32_t unknown_id = 0;
  /// Whether the tokens that start at `inner` have the role `continuing`.
  bool has_continuations = false;
};

/// A list for each row, of the ids of the pieces as `inner` cuts them.
Column list_ids(Job& job, Pieces pieces, Mask inner, Naming naming);

}  // namespace steppe::text::model
