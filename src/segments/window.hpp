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

  /// Puts `size` bytes from `origin` at `position`, as far as they fall in the window.
  STEPPE_PORTABLE void put(int64_t position, int64_t size, Origin origin) const {
    position -= zero_;
    auto const begin = static_cast<int>(clamped<int64_t>(position, first_, end_));
    auto const end = static_cast<int>(clamped<int64_t>(position + size, first_, end_));
    if (begin >= end) return;
    origin = source_.skip(origin, -position);
    if constexpr (is_direct) {
      copy(origin, begin, end);
    } else {
      int line = begin / line_bytes;
      if (begin % line_bytes != 0) put_head(origin, line++, begin, end);
      // As in a Fenwick tree, any line finds one of these by clearing its lowest bits.
      STEPPE_NO_UNROLL
      for (; line * line_bytes < end; line += line & -line) {
        scratch_.origins[line] = origin;
        scratch_.ends[line] = static_cast<uint16_t>(end);
      }
    }
  }

  STEPPE_PORTABLE void put(int64_t position, Run run) const { put(position, run.size, run.bytes); }

  /// The same, and cheaper for a run that has at most 4 bytes.
  STEPPE_PORTABLE void put_short(int64_t position, Run run) const {
    if (run.size > 4) return put(position, run);
    if (run.size > 0) put_word(position, exec::load_bytes(run.bytes, run.size), run.size);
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
      if ((at & 3) + size > 4) paint(at + 4, exec::shifted_out(word, 8 * at));
    }
  }

  /// Puts the `kept` bytes of `chunk` one after another, but leaves `room(bit)` bytes before the
  /// place of each bit of `gaps`. With a `Position` of int, all must fall in the window.
  template <class Position, class Room>
  STEPPE_PORTABLE void put_kept(int64_t position, exec::Chunk const& chunk, uint32_t kept,
                                uint32_t gaps, Room room) const {
    auto at = static_cast<Position>(position - zero_);
    if constexpr (is_direct) {
      exec::for_each_one(gaps, [&](int bit) {
        at = copy_kept(at, chunk, kept & exec::low_bits(bit)) + room(bit);
        kept &= ~exec::low_bits(bit);
      });
      copy_kept(at, chunk, kept);
    } else {
      uint32_t pending = 0;
      auto const flush = [&] {
        bool const is_inside = sizeof at == 4 || static_cast<uint64_t>(at) < end_ + 4U;
        if (is_inside) paint(static_cast<int>(at), pending);
      };
      auto const append = [&](uint32_t word, uint32_t chosen) {
        uint32_t const packed = exec::permute_bytes(word, scratch_.packings[chosen]);
        auto const filled = static_cast<int>(at) & 3;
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
          at += static_cast<Position>(room(4 * j + bit));
        });
        append(chunk[j], rest);
      }
      flush();
    }
  }

  /// Stores the window, once the lanes have put every byte of it.
  STEPPE_PORTABLE void finish(Team team) const {
    if constexpr (!is_direct) {
      team.sync();
      int const lines = first_ < end_ ? (end_ - 1) / line_bytes : 0;
      if constexpr (Scratch::has_notes) {
        team.template for_each<2>(
            lines, [&](int i) { return fetch_noted(i + 1); },
            [&](int i, auto const& noted) {
              store(i + 1, exec::splice(noted.fetched.line(), painted(i + 1), noted.size));
            });
      } else {
        team.for_each(lines, [&](int i) { store(i + 1, painted(i + 1)); });
      }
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
    team.for_each(16, [&](int chosen) {
      uint32_t selector = 0x4444;
      STEPPE_UNROLL
      for (int k = 3; k >= 0; --k) selector = chosen >> k & 1 ? selector << 4 | k : selector;
      scratch_.packings[chosen] = static_cast<uint16_t>(selector);
    });
  }

  /// The canvas's word around byte `at`, swizzled so that lanes 32 bytes apart use different banks.
  [[nodiscard]] STEPPE_PORTABLE uint32_t* word_around(int at) const {
    return reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(scratch_.canvas) +
                                       ((at & ~3) ^ (at >> 5 & 28)));
  }

  STEPPE_PORTABLE void paint(int at, uint32_t bits) const {
    exec::or_in_scratch(word_around(at), bits);
  }

  [[nodiscard]] STEPPE_PORTABLE exec::Line painted(int line) const {
    exec::Line bytes;
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) bytes.words[i] = *word_around(line * line_bytes + 4 * i);
    return bytes;
  }

  STEPPE_PORTABLE void put_head(Origin origin, int line, int begin, int end) const {
    int const at = line * line_bytes;
    int const size = lesser(end - at, +line_bytes);
    exec::Line const bytes = source_.fetch(origin, at, begin - at, size).line();
    exec::Line const mine = exec::splice({}, exec::splice(bytes, {}, size), begin - at);
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (mine.words[i] != 0) paint(at + 4 * i, mine.words[i]);
    }
  }

  [[nodiscard]] STEPPE_PORTABLE auto fetch_noted(int line) const {
    int note = line;
    int end = scratch_.ends[note];
    STEPPE_NO_UNROLL
    while (end == 0 && note != 0) end = scratch_.ends[note &= note - 1];
    Note<decltype(source_.fetch({}, 0, 0, 0))> noted{{},
                                                     lesser(end - line * line_bytes, +line_bytes)};
    if (noted.size > 0) {
      noted.fetched = source_.fetch(scratch_.origins[note], line * line_bytes, 0, noted.size);
    }
    return noted;
  }

  STEPPE_PORTABLE void store(int line, exec::Line bytes) const {
    int const at = line * line_bytes;
    exec::store_line_part(output_ + (zero_ + at), bytes, greater(first_ - at, 0),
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

  template <class Position>
  STEPPE_PORTABLE Position copy_kept(Position at, exec::Chunk const& chunk, uint32_t kept) const {
    auto const* const bytes = reinterpret_cast<std::byte const*>(chunk.words + 1);
    std::byte* const output = output_;
    int64_t to = zero_ + at;
    Position const after = at + exec::count_ones(kept);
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
