// A stretch of output that a team's lanes fill in any order, and that leaves in whole lines.
//
// A lane ORs bytes that it holds into a zeroed *canvas* in scratch. Of a piece in global memory it
// takes only the bytes before the first line boundary, and notes where the rest comes from:
//
//     lines      |. . . . . . . .|. . . . . . . .|. . . . . . . .|
//     pieces      a a a a a b b b b b b b b b b b b b b c c d d d
//     canvas                b b b                       c c d d d
//     notes       a               b
//
// Then each lane makes one line, of one note and the canvas. So a piece costs the same whatever its
// length, and a line the same however many pieces meet in it. One thread writes straight through.
#pragma once

#include <type_traits>

#include "exec/chunk.hpp"
#include "exec/line.hpp"
#include "segments/span.hpp"

namespace steppe::segments {

/// The most bytes of a window.
constexpr int window_bytes = tuned(16384, 256);

/// Thirty-two gaps of this size still leave positions in 32 bits.
constexpr int most_room = 32 << 20;

/// Pieces that are runs of bytes anywhere in global memory. Other sources have the same members.
struct Runs {
  using Origin = std::byte const*;

  /// The origin of a piece, for positions that are counted from `skipped` bytes into it.
  STEPPE_PORTABLE static Origin skip(Origin origin, int64_t skipped) { return origin + skipped; }

  /// Starts loading bytes [first, end) of the line at position `at`.
  STEPPE_PORTABLE static exec::FetchedLine fetch(Origin origin, int at, int first, int end) {
    return exec::fetch_line_part(origin + at, first, end);
  }
};

/// For a window that only takes bytes that lanes hold.
struct NoPieces {
  using Origin = char;
};

template <class Source>
struct WindowScratch {
  static constexpr bool has_notes = !std::is_same_v<Source, NoPieces>;
  /// A spare line at each end takes the bytes of a word that straddles the window's edge.
  static constexpr int lines = round_up(window_bytes / exec::line_bytes + 3, 8);

  exec::Line canvas[lines];
  /// Where the piece that covers a line's first byte ends, or 0 if the line has no note.
  alignas(16) uint16_t ends[has_notes ? lines : 8];
  typename Source::Origin origins[has_notes ? lines : 1];
  /// Masks of the first 0 to 16 bytes of a line.
  exec::Line prefixes[has_notes ? 17 : 1];
  /// For each set of a word's bytes, the permutation that packs them.
  uint16_t packings[16];
};

template <class Team, class Source>
class Window {
  using Scratch = WindowScratch<Source>;
  using Origin = typename Source::Origin;
  static constexpr int line_bytes = exec::line_bytes;
  static constexpr bool is_direct = Team::lanes == 1;

 public:
  /// For bytes `span` of `output`, which is aligned. The team must sync before it puts anything.
  STEPPE_PORTABLE Window(Team team, Scratch& scratch, Source const& source, std::byte* output,
                         Span span)
      : scratch_(scratch),
        source_(source),
        output_(output),
        zero_((span.begin & -line_bytes) - line_bytes),
        first_(static_cast<int>(span.begin - zero_)),
        end_(static_cast<int>(span.end - zero_)) {
    if constexpr (!is_direct) clear(team);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t begin() const { return zero_ + first_; }

  [[nodiscard]] STEPPE_PORTABLE bool overlaps(Span span) const {
    return span.end > begin() && span.begin < zero_ + end_;
  }

  /// A position as sources see it.
  [[nodiscard]] STEPPE_PORTABLE int place_of(int64_t position) const {
    return static_cast<int>(position - zero_);
  }

  /// Puts `size` bytes from `origin` at `position`, as far as they fall in the window.
  STEPPE_PORTABLE void put(int64_t position, int64_t size, Origin origin) const {
    position -= zero_;
    if (size <= 0 || position >= end_ || position + size <= first_) return;
    int const begin = position < first_ ? first_ : static_cast<int>(position);
    int const end = position + size > end_ ? end_ : static_cast<int>(position + size);
    origin = source_.skip(origin, -position);
    if constexpr (is_direct) {
      copy(origin, begin, end);
    } else {
      int line = begin >> 4;
      if ((begin & 15) != 0) put_head(origin, line++, begin, end);
      // As in a Fenwick tree, any line finds one of these by clearing its lowest bits.
      STEPPE_NO_UNROLL
      for (; line * line_bytes < end; line += line & -line) {
        scratch_.origins[line] = origin;
        scratch_.ends[line] = static_cast<uint16_t>(end);
      }
    }
  }

  STEPPE_PORTABLE void put(int64_t position, Run run) const { put(position, run.size, run.bytes); }

  STEPPE_PORTABLE void put(int64_t position, Literal literal) const {
    if (literal.size > 4) return put(position, literal.size, literal.bytes);
    put_word(position, literal.head, literal.size);
  }

  /// Puts the first `size` bytes of a word whose others are zero.
  STEPPE_PORTABLE void put_word(int64_t position, uint32_t word, int size) const {
    if (static_cast<uint64_t>(position - zero_) >= static_cast<uint64_t>(end_)) return;
    auto const at = static_cast<int>(position - zero_);
    if constexpr (is_direct) {
      for (int i = greater(first_ - at, 0); i < lesser(size, end_ - at); ++i) {
        output_[zero_ + at + i] = static_cast<std::byte>(word >> 8 * i);
      }
    } else {
      paint(at, word << 8 * (at & 3));
      if (size > 1) paint(at + 4, exec::shifted_out(word, 8 * at));
    }
  }

  /// Puts the `kept` bytes of `chunk` one after another, but leaves `room(bit)` bytes before the
  /// place of each bit of `gaps`. That is less than `most_room`. Some of the chunk's output must
  /// fall in the window, and unless `IsClipped` all of it.
  template <bool IsClipped, class Room>
  STEPPE_PORTABLE void put_kept(int64_t position, exec::Chunk const& chunk, uint32_t kept,
                                uint32_t gaps, Room room) const {
    auto at = static_cast<int>(position - zero_);
    if constexpr (is_direct) {
      exec::for_each_one(gaps, [&](int bit) {
        at = copy_kept(at, chunk, kept & exec::low_bits(bit)) + room(bit);
        kept &= ~exec::low_bits(bit);
      });
      copy_kept(at, chunk, kept);
    } else {
      uint32_t pending = 0;
      auto const flush = [&] {
        // What falls outside goes to a spare line.
        paint(IsClipped ? static_cast<int>(lesser<uint32_t>(at, window_bytes + 32)) : at, pending);
      };
      auto const append = [&](uint32_t word, uint32_t chosen) {
        uint32_t const packed = exec::permute_bytes(word, scratch_.packings[chosen]);
        int const filled = at & 3;
        int const count = exec::count_ones(chosen);
        pending |= packed << 8 * filled;
        if (filled + count >= 4) {
          flush();
          pending = exec::shifted_out(packed, 8 * filled);
        }
        at += count;
      };
      STEPPE_UNROLL
      for (int j = 0; j < exec::Chunk::count; ++j) {
        uint32_t rest = kept >> 4 * j & 15;
        exec::for_each_one(gaps >> 4 * j & 15, [&](int bit) {
          append(chunk[j], rest & exec::low_bits(bit));
          rest &= ~exec::low_bits(bit);
          flush();
          pending = 0;
          at += room(4 * j + bit);
        });
        append(chunk[j], rest);
      }
      flush();
    }
  }

  /// Stores the window, once the lanes have put every byte of it. Without `has_pieces`, none has
  /// put any but words and kept bytes.
  STEPPE_PORTABLE void finish(Team team, bool has_pieces = true) const {
    if constexpr (!is_direct) {
      team.sync();
      int const lines = first_ < end_ ? (end_ - 1) >> 4 : 0;
      std::byte* const zero = exec::opaque(output_ + zero_);
      if constexpr (Scratch::has_notes) {
        if (has_pieces) {
          return team.template for_each<2>(
              lines, [&](int i) { return fetch_noted(i + 1); },
              [&](int i, auto const& noted) {
                exec::Line bytes = painted(i + 1);
                exec::Line const fetched = noted.fetched.line();
                exec::Line const mask = scratch_.prefixes[noted.size];
                STEPPE_UNROLL
                for (int k = 0; k < 4; ++k) bytes.words[k] |= fetched.words[k] & mask.words[k];
                store(zero, i + 1, bytes);
              });
        }
      }
      team.for_each(lines, [&](int i) { store(zero, i + 1, painted(i + 1)); });
    }
  }

 private:
  template <class Fetched>
  struct Note {
    Fetched fetched;
    int size;
  };

  STEPPE_PORTABLE void clear(Team team) const {
    // It does not depend on the span, whose loads are still in flight.
    team.for_each(Scratch::lines, [&](int line) { scratch_.canvas[line] = {}; });
    team.for_each(sizeof scratch_.ends / line_bytes,
                  [&](int i) { memset(scratch_.ends + 8 * i, 0, line_bytes); });
    team.for_each(sizeof scratch_.prefixes / 4, [&](int i) {
      scratch_.prefixes[i >> 2].words[i & 3] = exec::low_bits(8 * (i >> 2) - 32 * (i & 3));
    });
    team.for_each(16, [&](int chosen) {
      uint32_t selector = 0x4444;
      STEPPE_UNROLL
      for (int k = 3; k >= 0; --k) selector = chosen >> k & 1 ? selector << 4 | k : selector;
      scratch_.packings[chosen] = static_cast<uint16_t>(selector);
    });
  }

  /// Where the canvas has the word around byte `at`: lanes 32 bytes apart use different banks.
  STEPPE_PORTABLE static int swizzled(int at) { return (at & ~3) ^ (at >> 5 & 28); }

  [[nodiscard]] STEPPE_PORTABLE uint32_t* canvas(int swizzled_at) const {
    return reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(scratch_.canvas) + swizzled_at);
  }

  STEPPE_PORTABLE void paint(int at, uint32_t bits) const {
    exec::or_in_scratch(canvas(swizzled(at)), bits);
  }

  [[nodiscard]] STEPPE_PORTABLE exec::Line painted(int line) const {
    int const first = exec::opaque(swizzled(line * line_bytes));
    return {{*canvas(first), *canvas(first ^ 4), *canvas(first ^ 8), *canvas(first ^ 12)}};
  }

  STEPPE_PORTABLE void put_head(Origin origin, int line, int begin, int end) const {
    int const at = line * line_bytes;
    int const size = lesser(end - at, +line_bytes);
    exec::Line const bytes = source_.fetch(origin, at, begin & 15, size).line();
    exec::Line const before = scratch_.prefixes[begin & 15];
    exec::Line const through = scratch_.prefixes[size];
    int const first = exec::opaque(swizzled(at));
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      exec::or_in_scratch(canvas(first ^ 4 * i),
                          bytes.words[i] & through.words[i] & ~before.words[i]);
    }
  }

  [[nodiscard]] STEPPE_PORTABLE auto fetch_noted(int line) const {
    int note = line;
    int end = scratch_.ends[note];
    STEPPE_NO_UNROLL
    while (end == 0 && note != 0) end = scratch_.ends[note &= note - 1];
    Note<decltype(source_.fetch({}, 0, 0, 0))> noted{
        {}, clamped(end - line * line_bytes, 0, +line_bytes)};
    if (noted.size > 0)
      noted.fetched = source_.fetch(scratch_.origins[note], line * line_bytes, 0, noted.size);
    return noted;
  }

  STEPPE_PORTABLE void store(std::byte* zero, int line, exec::Line bytes) const {
    int const at = line * line_bytes;
    if (at >= first_ && at + line_bytes <= end_)
      return exec::store(reinterpret_cast<exec::Line*>(zero) + line, bytes);
    exec::store_line_part(zero + at, bytes, greater(first_ - at, 0),
                          lesser(end_ - at, +line_bytes));
  }

  STEPPE_PORTABLE void copy(Origin origin, int begin, int end) const {
    if constexpr (std::is_same_v<Source, Runs>) {
      memcpy(output_ + (zero_ + begin), origin + begin, end - begin);
    } else {
      for (int at = begin; at < end; at += line_bytes) {
        int const size = lesser(end - at, +line_bytes);
        exec::Line const bytes = source_.fetch(origin, at, 0, size).line();
        memcpy(output_ + (zero_ + at), &bytes, size);
      }
    }
  }

  STEPPE_PORTABLE int copy_kept(int at, exec::Chunk const& chunk, uint32_t kept) const {
    auto const* const bytes = reinterpret_cast<std::byte const*>(chunk.words + 1);
    std::byte* const output = output_;
    int64_t to = zero_ + at;
    int const after = at + exec::count_ones(kept);
    if (at < first_ || after > end_) {
      exec::for_each_one(kept, [&](int bit) {
        if (to >= zero_ + first_ && to < zero_ + end_) output[to] = bytes[bit];
        ++to;
      });
    } else if (kept == ~0U) {
      memcpy(output + to, bytes, exec::chunk_bytes);
    } else {
      exec::for_each_one(kept, [&](int bit) { output[to++] = bytes[bit]; });
    }
    return after;
  }

  Scratch& scratch_;
  Source const& source_;
  std::byte* output_;
  int64_t zero_;  ///< the position in the output from which the window counts
  int first_;
  int end_;
};

}  // namespace steppe::segments
