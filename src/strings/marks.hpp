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

  STEPPE_PORTABLE void prefetch(int64_t i) const { exec::prefetch(words + i); }

  /// The aligned 64 bits that hold `position`.
  [[nodiscard]] STEPPE_PORTABLE exec::WordPair pair_around(int64_t position) const {
    return exec::load(reinterpret_cast<exec::WordPair const*>(words) + (position >> 6));
  }

  /// The 64 bits from `position`, or backwards from the one before it.
  template <bool IsForward>
  [[nodiscard]] STEPPE_PORTABLE exec::WordPair nearest(int64_t position) const {
    uint32_t const* const near = words + (position >> 5) - (IsForward ? 0 : 2);
    uint32_t const middle = exec::load(near + 1);
    uint32_t const low = exec::funnel_shift(exec::load(near), middle, static_cast<int>(position));
    uint32_t const high =
        exec::funnel_shift(middle, exec::load(near + 2), static_cast<int>(position));
    if constexpr (IsForward) return {low, high};
    return {exec::reverse_bits(high), exec::reverse_bits(low)};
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
    exec::WordPair const pair = pair_around(position);
    auto const bits = static_cast<int>(position & 63);
    return before_pair(position >> 6) + (exec::count_ones(pair.low & exec::low_bits(bits)) +
                                         exec::count_ones(pair.high & exec::low_bits(bits - 32)));
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t count(Span span) const {
    return rank(span.end) - rank(span.begin);
  }

  // The next four take any span, also one that ends before it begins.

  /// The first mark in `span`, or its end.
  [[nodiscard]] STEPPE_PORTABLE int64_t first(Span span) const {
    return span.begin + distance<true>(span, 0);
  }

  /// The mark in `span` that has `skipped` others before it, or its end.
  [[nodiscard]] STEPPE_PORTABLE int64_t nth(Span span, int skipped) const {
    return span.begin + distance<true>(span, skipped);
  }

  /// The last mark in `span`, or the position before its beginning.
  [[nodiscard]] STEPPE_PORTABLE int64_t last(Span span) const {
    return span.end - 1 - distance<false>(span, 0);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t nth_last(Span span, int skipped) const {
    return span.end - 1 - distance<false>(span, skipped);
  }

 private:
  /// The directory is searched within this many positions first, and then within that many times as
  /// many.
  static constexpr int64_t gallop = tuned(128, 4);

  [[nodiscard]] STEPPE_PORTABLE int64_t before_pair(uint64_t pair) const {
    return exec::load(of_tile + pair / (tile_words / 2)) + exec::load(in_tile + pair);
  }

  /// How far the mark is from the end of `span` at which the search starts, or else its size.
  template <bool IsForward>
  [[nodiscard]] STEPPE_PORTABLE int64_t distance(Span span, int skipped) const {
    int64_t const size = span.size();
    if (size <= 0) return size;
    int const near = exec::nth_one(nearest<IsForward>(IsForward ? span.begin : span.end), skipped);
    if (near >= size) return size;
    return near < 64 ? near : far_distance(*this, span, skipped, IsForward);
  }

  STEPPE_RARE static int64_t far_distance(Marks marks, Span span, int skipped, bool is_forward) {
    int64_t const start = marks.rank(is_forward ? span.begin : span.end);
    for (int64_t reach = 4 * gallop;; reach *= gallop) {
      reach = lesser(reach, span.size());
      Span const near =
          is_forward ? Span{span.begin, span.begin + reach} : Span{span.end - reach, span.end};
      int64_t const there = marks.rank(is_forward ? near.end : near.begin);
      if ((is_forward ? there - start : start - there) > skipped) {
        int64_t const found =
            marks.select(near, is_forward ? start + skipped : start - 1 - skipped);
        return is_forward ? found - span.begin : span.end - 1 - found;
      }
      if (reach == span.size()) return reach;
    }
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
