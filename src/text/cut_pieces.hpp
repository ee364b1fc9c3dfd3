// Finds the pieces that are no token, and has a model cut them.
//
// Most of those occur again and again, so a call notes the cuts of each short one in a memo.
#pragma once

#include <bit>

#include "exec/clear.hpp"
#include "text/look_up.hpp"

namespace steppe::text::model {

/// The cuts of a piece of up to this many bytes fit a register: a bit for each token's first byte.
constexpr int short_piece = 64;

/// A slot has the first 8 bytes of a piece, and then 6 more below its cuts and a bit for its end.
/// The first piece to claim a slot keeps it, so no reader can see halves of two.
struct CutMemo {
  static constexpr int longest = 14;
  static constexpr int cuts_shift = 48;
  /// The slots that a piece may take, which share a cache line.
  static constexpr int ways = 4;

  uint64_t* words;
  int32_t shift;

  struct Place {
    uint64_t* slots;
    exec::Pair key;
  };

  [[nodiscard]] STEPPE_PORTABLE Place place_of(AlignedText text, int offset, int size) const {
    uint64_t const head = text.at(offset, lesser(size, 8));
    uint64_t const tail = size > 8 ? text.at(offset + 8, size - 8) : 0;
    return {words + 2 * ways * (mixed(head, tail) >> shift),
            {head, tail | uint64_t{1} << (cuts_shift + size)}};
  }

  /// What `cut()` returns, or returned for the same bytes.
  template <class Cut>
  [[nodiscard]] STEPPE_PORTABLE uint64_t cuts_of(AlignedText text, int offset, int size,
                                                 Cut cut) const {
    Place const place = size <= longest ? place_of(text, offset, size) : Place{};
    uint64_t* vacant = nullptr;
    uint64_t cuts = 0;
    bool is_known = false;
    // A head of 0 is that of a vacant slot.
    STEPPE_NO_UNROLL
    for (int way = 0; way < ways && place.key.first != 0 && !is_known && vacant == nullptr; ++way) {
      exec::Pair const seen = exec::peek_pair(place.slots + 2 * way);
      cuts = seen.second >> cuts_shift & exec::low_bits(size);
      is_known =
          seen.first == place.key.first && seen.second == (place.key.second | cuts << cuts_shift);
      if (seen.first == 0) vacant = place.slots + 2 * way;
    }
    if (is_known) return cuts;
    cuts = cut();
    if (vacant != nullptr && exec::atomic_cas(vacant, 0, place.key.first) == 0) {
      exec::atomic_cas(vacant + 1, 0, place.key.second | cuts << cuts_shift);
    }
    return cuts;
  }
};

/// A `Cutter` gets the position and the size of a piece. It may take the piece over with
/// `handles`, as it must if that is long. Otherwise `cuts` must depend on its bytes alone.
template <class Cutter>
struct CutPieces : PieceLookUp {
  struct Scratch {
    ListedPiece lists[tile_stretches][stretch_bytes / 2];
    ListedPiece misses[tile_stretches][stretch_bytes / 2];
    uint32_t miss_counts[tile_stretches];
  };

  Cutter cutter;
  CutMemo memo;
  Mask inner;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    for_each_stretch(team, tile, [&](auto warp, int number, int64_t origin) {
      AlignedText const text = text_from(pieces.chars, origin);
      uint32_t* const miss_count = scratch.miss_counts + number;
      warp.single([&] { *miss_count = 0; });
      look_up<true>(warp, origin, scratch.lists[number], [&](int k, uint32_t value) {
        if (value < is_conditional) return;
        ListedPiece const piece = scratch.lists[number][k];
        scratch.misses[number][exec::atomic_add<exec::InScratch>(miss_count, 1)] = piece;
        if (warp.lanes == 1 && piece.size() <= CutMemo::longest) {
          exec::prefetch(memo.place_of(text, piece.offset(), piece.size()).slots);
        }
      });
      in_step(warp, static_cast<int>(*miss_count), [&](int k) {
        ListedPiece const piece = scratch.misses[number][k];
        int64_t const position = origin + piece.offset();
        int const size = size_of(piece, origin);
        if (cutter.handles(position, size)) return;
        add_cuts(position, memo.cuts_of(text, piece.offset(), size,
                                        [&] { return cutter.cuts(position, size); }));
      });
    });
  }

 private:
  STEPPE_PORTABLE void add_cuts(int64_t position, uint64_t cuts) const {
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
};

/// Sets the bits of `inner`, a cleared mask, at which a piece's later tokens start.
template <class Cutter>
void cut_pieces(exec::Call const& call, PieceLookUp const& look_up, Mask inner,
                Cutter const& cutter) {
  // At most an eighth of the text, and a part of a GPU's cache.
  constexpr int64_t line_bytes = CutMemo::ways * sizeof(exec::Pair);
  auto const lines =
      std::bit_floor(clamped<uint64_t>(look_up.pieces.chars.size() / 8 / line_bytes, 2, 1 << 17));
  Buffer const words = call.allocate(static_cast<int64_t>(lines) * line_bytes);
  exec::clear(call, words);
  CutMemo const memo{exec::writable<uint64_t>(words), 32 - std::countr_zero(lines)};
  exec::launch(call, look_up.grid(), CutPieces<Cutter>{look_up, cutter, memo, inner});
}

}  // namespace steppe::text::model
