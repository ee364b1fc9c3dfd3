// The Copy engine: fills a stretch of output from a list of pieces of a source.
//
//     source   a b c d e f g h
//     pieces   begin 0 3 3 5 | 6     from 4, anything, 0, nowhere
//     output   e f g a b _           _ is the fill
//
// Work follows the output and not the pieces: a lane makes one aligned line, word or integer of it,
// from however many pieces meet there. So a piece of 100 MB, a thousand pieces of one byte and any
// mix of the two all cost the same for each byte, and every store is whole and coalesced.
//
// The caller keeps the pieces in scratch, and cuts its output into windows small enough for one
// team and for 32-bit positions.
#pragma once

#include "column/bitmap.hpp"
#include "exec/line.hpp"

namespace steppe::segments {

/// Where a piece with no source starts: below zero, whatever position is added to it.
constexpr int64_t nowhere = -(int64_t{1} << 58);

/// Pieces that cover a window of the output. Positions count elements from the window's start.
struct Pieces {
  /// Ascending from 0, with `size` after the last. A piece may be empty.
  int32_t const* begin;
  /// Position x of piece p is source element `origin[p] + x`, or has no source if that is negative.
  int64_t const* origin;
  int count;
  int size;

  /// The piece that holds position `x`. `earlier` is any piece that starts at or before it.
  template <class Team>
  [[nodiscard]] STEPPE_PORTABLE int find(Team /*team*/, int x, int earlier) const {
    if constexpr (Team::lanes == 1) {
      while (begin[earlier + 1] <= x) ++earlier;
      return earlier;
    } else {
      return last_where(count, [&](int piece) { return begin[piece] <= x; });
    }
  }

  /// The piece that holds the position after the last one of `piece`.
  template <class Team>
  [[nodiscard]] STEPPE_PORTABLE int after(Team team, int piece) const {
    return begin[piece + 2] > begin[piece + 1] ? piece + 1 : find(team, begin[piece + 1], piece);
  }
};

/// Elements of `1 << width_log2` bytes.
struct Bytes {
  std::byte const* from;
  int width_log2;
  uint8_t fill;
};

namespace detail {

/// One thread has no stores to coalesce, and memcpy already moves a piece at full speed.
STEPPE_PORTABLE void copy_piece_by_piece(Pieces pieces, Bytes source, std::byte* to) {
  constexpr int pieces_ahead = 8;
  int const width = 1 << source.width_log2;
  for (int piece = 0; piece < pieces.count; ++piece) {
    int64_t const first = pieces.begin[piece];
    int64_t const bytes = (pieces.begin[piece + 1] - first) * width;
    int64_t const element = pieces.origin[piece] + first;
    int const later = lesser(piece + pieces_ahead, pieces.count - 1);
    int64_t const later_element = greater<int64_t>(pieces.origin[later] + pieces.begin[later], 0);
    exec::prefetch(source.from + later_element * width);
    if (bytes == 0) continue;
    if (element < 0) {
      memset(to + first * width, source.fill, bytes);
    } else {
      memcpy(to + first * width, source.from + element * width, bytes);
    }
  }
}

template <class Team>
STEPPE_PORTABLE void copy_line_by_line(Team team, Pieces pieces, Bytes source, std::byte* to) {
  using exec::line_bytes;
  int const shift = source.width_log2;
  int const skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  int const byte_count = pieces.size << shift;

  // What `piece` gives to the line at byte `at` of the window: its bytes [first, end).
  struct Part {
    exec::FetchedLine fetched;
    int piece;
    int end;
  };
  auto const fetch_part = [&](int piece, int at, int first) {
    int const end = lesser((pieces.begin[piece + 1] << shift) - at, +line_bytes);
    int64_t const origin = pieces.origin[piece];
    if (origin < nowhere / 2) return Part{{exec::splat(source.fill), {}, 0}, piece, end};
    auto const* const address = source.from + (origin * (1 << shift) + at);
    return Part{exec::fetch_line_part(address, first, end), piece, end};
  };

  team.template for_each<2>(
      divide_up(skew + byte_count, +line_bytes),
      [&](int line) {
        int const at = line * line_bytes - skew;
        return fetch_part(pieces.find(team, greater(at, 0) >> shift, 0), at, greater(-at, 0));
      },
      [&](int line, Part part) {
        int const at = line * line_bytes - skew;
        int const end = lesser(byte_count - at, +line_bytes);
        exec::Line bytes = part.fetched.line();
        while (part.end < end) {
          int const filled = part.end;
          part = fetch_part(pieces.after(team, part.piece), at, filled);
          bytes = exec::splice(bytes, part.fetched.line(), filled);
        }
        exec::store_line_part(to + at, bytes, greater(-at, 0), end);
      });
}

}  // namespace detail

/// Copies the window, whose first element goes to `to`.
template <class Team>
STEPPE_PORTABLE void copy_bytes(Team team, Pieces pieces, Bytes source, std::byte* to) {
  if constexpr (Team::lanes == 1) {
    detail::copy_piece_by_piece(pieces, source, to);
  } else {
    detail::copy_line_by_line(team, pieces, source, to);
  }
}

/// Copies a window of bits. Those with no source are zero.
template <class Team>
STEPPE_PORTABLE void copy_bits(Team team, Pieces pieces, Bitmap from, BitmapPart to) {
  int piece = 0;
  team.for_each(to.word_count(), [&](int word) {
    int const at = word * 32 - to.first();
    int const end = lesser(at + 32, pieces.size);
    int x = greater(at, 0);
    uint32_t bits = 0;
    for (piece = pieces.find(team, x, piece);; piece = pieces.after(team, piece)) {
      int const next = lesser(pieces.begin[piece + 1], end);
      int64_t const element = pieces.origin[piece] + x;
      if (element >= 0) bits |= from.word(element, next - x) << (x - at);
      if (next == end) break;
      x = next;
    }
    to.write(word, bits);
  });
}

/// `use(x, piece, fetch(element))` for each position x of the window. `element` is its source,
/// and negative if it has none.
template <class Team, class Fetch, class Use>
STEPPE_PORTABLE void for_each_element(Team team, Pieces pieces, Fetch fetch, Use use) {
  struct Fetched {
    decltype(fetch(int64_t{})) value;
    int piece;
  };
  int piece = 0;
  team.template for_each<4>(
      pieces.size,
      [&](int x) {
        piece = pieces.find(team, x, piece);
        return Fetched{fetch(pieces.origin[piece] + x), piece};
      },
      [&](int x, Fetched fetched) { use(x, fetched.piece, fetched.value); });
}

}  // namespace steppe::segments
