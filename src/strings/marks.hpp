// The Rank engine: masks with a bit for each position, and the questions that a row asks of them.
//
//     text    a , b | , c , d        count({3, 7}) == 2, first({3, 7}) == 3, last({0, 3}) == 1
//     marks   0 1 0   1 0 1 0
//
// A directory holds the marks before every 64th position. So a count is two lookups, and the n-th
// mark a look at the nearest words or else a binary search: no question takes longer on a longer
// row, but for that logarithm.
//
// Cost: 5/32 of a byte for each position.
#pragma once

#include "exec/call.hpp"
#include "strings/chars.hpp"

namespace steppe::strings {

/// Word i is the mask of chunk i. There are zero words just before and after those.
struct Mask {
  uint32_t const* words = nullptr;

  /// The words for `size` positions and one more. It is even.
  static int64_t word_count(int64_t size) { return 2 * (size / 64 + 1); }

  STEPPE_PORTABLE explicit operator bool() const { return words != nullptr; }
  [[nodiscard]] STEPPE_PORTABLE uint32_t word(int64_t i) const { return exec::load(words + i); }

  STEPPE_PORTABLE bool operator[](int64_t position) const {
    return (word(position >> 5) >> (position & 31) & 1) != 0;
  }

  /// The 32 bits from `position` on.
  [[nodiscard]] STEPPE_PORTABLE uint32_t from(int64_t position) const {
    return exec::funnel_shift(word(position >> 5), word((position >> 5) + 1),
                              static_cast<int>(position & 31));
  }
};

struct Marks : Mask {
  static constexpr int tile_words = tuned(2048, 8);

  uint16_t const* in_tile = nullptr;  ///< for each pair of words
  int64_t const* of_tile = nullptr;

  /// The marks before `position`.
  [[nodiscard]] STEPPE_PORTABLE int64_t rank(int64_t position) const {
    uint64_t const pair = exec::load(reinterpret_cast<uint64_t const*>(words) + (position >> 6));
    auto const bits = static_cast<int>(position & 63);
    return before_pair(position >> 6) +
           (exec::count_ones(static_cast<uint32_t>(pair) & exec::low_bits(bits)) +
            exec::count_ones(static_cast<uint32_t>(pair >> 32) & exec::low_bits(bits - 32)));
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t count(Span span) const {
    return rank(span.end) - rank(span.begin);
  }

  // The next four take any span, also one that ends before it begins.

  /// The first mark in `span`, or its end.
  [[nodiscard]] STEPPE_PORTABLE int64_t first(Span span) const { return forward<false>(span, 0); }

  /// The mark in `span` that has `skipped` others before it, or its end.
  [[nodiscard]] STEPPE_PORTABLE int64_t nth(Span span, int skipped) const {
    return forward<true>(span, skipped);
  }

  /// The last mark in `span`, or the position before its beginning.
  [[nodiscard]] STEPPE_PORTABLE int64_t last(Span span) const { return backward<false>(span, 0); }

  [[nodiscard]] STEPPE_PORTABLE int64_t nth_last(Span span, int skipped) const {
    return backward<true>(span, skipped);
  }

 private:
  static constexpr int near_words = tuned(4, 2);

  [[nodiscard]] STEPPE_PORTABLE int64_t before_pair(uint64_t pair) const {
    return exec::load(of_tile + pair / (tile_words / 2)) + exec::load(in_tile + pair);
  }

  template <bool Skips>
  [[nodiscard]] STEPPE_PORTABLE int64_t forward(Span span, int skipped) const {
    if (span.begin >= span.end) return span.end;
    uint32_t const* const near = words + (span.begin >> 5);
    auto const more =
        static_cast<int>(lesser<int64_t>(((span.end - 1) >> 5) - (span.begin >> 5), near_words));
    uint32_t bits = exec::load(near) & ~0U << (span.begin & 31);
    int i = 0;
    STEPPE_NO_UNROLL
    while (Skips ? exec::count_ones(bits) <= skipped : bits == 0) {
      if (Skips) skipped -= exec::count_ones(bits);
      if (i == more) {
        if (i < near_words) return span.end;
        return far_nth(*this, {(span.begin & ~31) + 32 * (near_words + 1), span.end}, skipped);
      }
      bits = exec::load(near + ++i);
    }
    int const bit = Skips ? exec::nth_one(bits, skipped) : exec::lowest_one(bits);
    return lesser((span.begin & ~31) + (32 * i + bit), span.end);
  }

  template <bool Skips>
  [[nodiscard]] STEPPE_PORTABLE int64_t backward(Span span, int skipped) const {
    if (span.begin >= span.end) return span.begin - 1;
    int64_t const top = span.end - 1;
    uint32_t const* const near = words + (top >> 5);
    auto const more = static_cast<int>(lesser<int64_t>((top >> 5) - (span.begin >> 5), near_words));
    uint32_t bits = exec::load(near) & ~0U >> (~top & 31);
    int i = 0;
    STEPPE_NO_UNROLL
    while (Skips ? exec::count_ones(bits) <= skipped : bits == 0) {
      if (Skips) skipped -= exec::count_ones(bits);
      if (i == more) {
        if (i < near_words) return span.begin - 1;
        return far_nth_last(*this, {span.begin, (top & ~31) - 32 * near_words}, skipped);
      }
      bits = exec::load(near - ++i);
    }
    int const bit =
        Skips ? exec::nth_one(bits, exec::count_ones(bits) - 1 - skipped) : exec::highest_one(bits);
    return greater((top & ~31) + (bit - 32 * i), span.begin - 1);
  }

  STEPPE_RARE static int64_t far_nth(Marks marks, Span span, int skipped) {
    if (span.begin >= span.end) return span.end;
    int64_t const wanted = marks.rank(span.begin) + skipped;
    return wanted < marks.rank(span.end) ? marks.select(span, wanted) : span.end;
  }

  STEPPE_RARE static int64_t far_nth_last(Marks marks, Span span, int skipped) {
    if (span.begin >= span.end) return span.begin - 1;
    int64_t const wanted = marks.rank(span.end) - 1 - skipped;
    return wanted >= marks.rank(span.begin) ? marks.select(span, wanted) : span.begin - 1;
  }

  /// The position of the mark of rank `wanted`, which lies in `span`.
  [[nodiscard]] STEPPE_PORTABLE int64_t select(Span span, int64_t wanted) const {
    int64_t pair = span.begin >> 6;
    pair += last_where(((span.end - 1) >> 6) - pair + 1,
                       [&](int64_t i) { return before_pair(pair + i) <= wanted; });
    auto const skipped = static_cast<int>(wanted - before_pair(pair));
    int const in_low = exec::count_ones(word(2 * pair));
    int const half = skipped >= in_low;
    return 64 * pair + 32 * half + exec::nth_one(word(2 * pair + half), skipped - half * in_low);
  }
};

/// A view for kernels, with the memory that it points into. A kernel takes just the view.
template <class View>
struct Owned : View {
  Buffer storage;
};

}  // namespace steppe::strings
