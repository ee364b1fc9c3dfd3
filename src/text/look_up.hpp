// Looks pieces up in a Lexicon, with a lane for each whatever their sizes.
#pragma once

#include "exec/host_vectors.hpp"
#include "exec/launch.hpp"
#include "exec/warp.hpp"
#include "text/pieces.hpp"

namespace steppe::text::model {

/// A warp takes a *stretch* of text, and lists its pieces so that every lane has one to look up.
constexpr int stretch_bytes = 32 * chunk_bytes;
constexpr int tile_stretches = tuned(8, 3);

/// A piece in such a list.
struct ListedPiece {
  static constexpr int large = 16;

  uint16_t bits;

  STEPPE_PORTABLE static ListedPiece of(int offset, int size_up_to_large, uint32_t role) {
    return {static_cast<uint16_t>(offset + (size_up_to_large - 1 + role * large) * stretch_bytes)};
  }

  [[nodiscard]] STEPPE_PORTABLE int offset() const { return bits % stretch_bytes; }
  [[nodiscard]] STEPPE_PORTABLE int size() const { return bits / stretch_bytes % large + 1; }
  [[nodiscard]] STEPPE_PORTABLE uint32_t role() const { return bits / stretch_bytes / large; }
};

/// As `for_each`, but the lanes meet after each item, which atomics would keep them from.
template <class Warp, class Visit>
STEPPE_PORTABLE void in_step(Warp warp, int count, Visit visit) {
  STEPPE_NO_UNROLL
  for (int first = 0; first < count; first += Warp::lanes) {
    warp.for_each(lesser(count - first, +Warp::lanes), [&](int k) { visit(first + k); });
    warp.sync();
  }
}

/// A base for the kernels that look pieces up.
struct PieceLookUp {
  static constexpr exec::Shape shape{};

  Pieces pieces;
  Lexicon lexicon;
  Mask continuing{};  ///< the pieces that have that role, if any do

  [[nodiscard]] exec::Grid grid() const {
    return {divide_up(pieces.chars.end, tile_stretches * stretch_bytes), 16 * pieces.chars.size()};
  }

  /// `visit(warp, its number in the tile, its first position)` for each stretch.
  template <class Team, class Visit>
  STEPPE_PORTABLE void for_each_stretch(Team team, int64_t tile, Visit visit) const {
    team.for_each_warp(tile_stretches, [&](auto warp, int number) {
      int64_t const origin = (tile * tile_stretches + number) * stretch_bytes;
      if (origin < pieces.chars.end) exec::with_host_vectors([&] { visit(warp, number, origin); });
    });
  }

  [[nodiscard]] STEPPE_PORTABLE int size_of(ListedPiece piece, int64_t origin) const {
    return piece.size() < ListedPiece::large ? piece.size()
                                             : pieces.size_at(origin + piece.offset());
  }

  /// Fills `list` with the pieces of a stretch, and calls `use(place in it, value)` for each.
  /// With `OnlyCuttable` it leaves out single bytes and added tokens.
  template <bool OnlyCuttable, class Warp, class Use>
  STEPPE_PORTABLE void look_up(Warp warp, int64_t origin, ListedPiece* list, Use use) const {
    int const count = fill<OnlyCuttable>(warp, origin, list);
    warp.sync();
    AlignedText const text = text_from(pieces.chars, origin);
    Lexicon const table = lexicon;
    auto const first_edge = [&](int k) {
      return table.edge(list[k].role(), text, list[k].offset(), list[k].size());
    };
    auto const finish = [&](int k, HashTable::Probe edge) {
      use(k, table.find(edge, text, list[k].offset(), size_of(list[k], origin)));
    };
    if constexpr (Warp::lanes > 1) {
      in_step(warp, count, [&](int k) { finish(k, first_edge(k)); });
    } else {
      // One thread has no other warps to run while it waits for memory, so it asks ahead.
      constexpr int ahead = 32;
      HashTable::Probe edges[ahead];
      for (int k = 0; k < count + ahead; ++k) {
        HashTable::Probe& edge = edges[k % unsigned{ahead}];
        if (k >= ahead) finish(k - ahead, edge);
        if (k >= count) continue;
        edge = first_edge(k);
        exec::prefetch(table.edges.slots + edge.place);
      }
    }
  }

 private:
  template <bool OnlyCuttable, class Warp>
  STEPPE_PORTABLE int fill(Warp warp, int64_t origin, ListedPiece* list) const {
    int64_t const first = origin / chunk_bytes;
    auto const chosen = [&](int64_t i) {
      uint32_t const own = pieces.chars.own(i);
      if (own == 0) return own;
      uint32_t const firsts = pieces.firsts.word(i) & own;
      if (!OnlyCuttable) return firsts;
      return firsts & ~exec::funnel_shift(pieces.ends_in(i), pieces.ends_in(i + 1), 1) &
             ~(pieces.added ? pieces.added.word(i) : 0);
    };
    int mine = 0;
    if constexpr (Warp::lanes > 1) {
      exec::for_each_of_32(warp, [&](int k) { mine = exec::count_ones(chosen(first + k)); });
    }
    int place = warp.sum_before(mine);
    exec::for_each_of_32(warp, [&](int k) {
      int64_t const i = first + k;
      uint32_t const starts = chosen(i);
      if (starts == 0) return;
      uint32_t const next = pieces.ends_in(i + 1);
      exec::WordPair const ends{exec::funnel_shift(pieces.ends_in(i), next, 1), next >> 1};
      uint32_t const later = !OnlyCuttable && continuing ? continuing.word(i) : 0;
      uint32_t const added = !OnlyCuttable && pieces.added ? pieces.added.word(i) : 0;
      exec::for_each_one(starts, [&](int bit) {
        uint32_t const near = exec::funnel_shift(ends.low, ends.high, bit);
        list[place++] = ListedPiece::of(k * chunk_bytes + bit,
                                        exec::lowest_one(near | 1U << (ListedPiece::large - 1)) + 1,
                                        (later >> bit & 1) + 2 * (added >> bit & 1));
      });
    });
    return warp.reduce(place, exec::Max{});
  }
};

}  // namespace steppe::text::model
