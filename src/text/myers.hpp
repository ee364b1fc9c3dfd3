// Levenshtein distance by Myers' bit vectors (1999), in the form for several words of Hyyrö (2003).
//
// The table of distances has a row for each character of the longer text and a column for each of
// the shorter. Neighbouring cells differ by at most 1, so a column of a *strip* of 64 rows is two
// words, and a dozen instructions give the next. A strip leaves two bits for each column to the one
// below it, and the bits under the last strip add up to the distance.
//
// - The first strip is padded at its top, with rows that hand on what they get. So every strip ends
//   at bit 63.
// - Only a diagonal *band* of the table can hold a path within the limit. Cells outside it count as
//   one more than their neighbour towards it, which is never too little and takes no work.
#pragma once

#include "exec/lookup.hpp"
#include "text/matches.hpp"

namespace steppe::text {

constexpr int word_rows = 64;

/// The cells of a column that are one more than the cell above them, and those that are one less.
template <class Word = uint64_t>
struct Steps {
  Word up;
  Word down;

  /// The first column of a strip.
  STEPPE_PORTABLE static Steps rising(int padding) {
    return {padding < 8 * int{sizeof(Word)} ? static_cast<Word>(~uint64_t{0} << padding) : Word{},
            0};
  }
};

/// The step from one column to the next in one row. Each is 0 or 1.
template <class Word = uint64_t>
struct Across {
  Word not_up;
  Word down;
};

/// Moves `column` on by a character that equals those of the rows `equal`. `across` is the step in
/// the row above, and becomes that in the last row.
template <class Word>
STEPPE_PORTABLE void advance(Steps<Word>& column, Word equal, Across<Word>& across) {
  constexpr int last = 8 * sizeof(Word) - 1;
  Word const free = equal | across.down;
  Word const carried = (free & column.up) + column.up;
  Word const level = (carried ^ column.up) | free;
  // The first term equals `level | up`, but need not wait for `level`.
  Word const not_up = (carried | (free | column.up)) & ~column.down;
  Word const down = level & column.up;
  Word const not_up_above = 2 * not_up + across.not_up;
  Word const down_above = 2 * down + across.down;
  Word const flat = equal | column.down;
  column.up = down_above | (not_up_above & ~flat);
  column.down = flat & ~not_up_above;
  across.not_up = not_up >> last;
  across.down = down >> last;
}

/// The same for steps that queue in 32 bits: the old leave at the bottom and the new enter on top.
template <int Words, class Bits>
STEPPE_PORTABLE void advance(Steps<>* column, uint64_t const* equal, Bits& not_up, Bits& down) {
  Across<> across{not_up & 1, down & 1};
  STEPPE_UNROLL_EVERYWHERE
  for (int w = 0; w < Words; ++w) advance(column[w], equal[w], across);
  not_up = not_up >> 1 | static_cast<Bits>(across.not_up) << 31;
  down = down >> 1 | static_cast<Bits>(across.down) << 31;
}

/// The steps along 32 columns of a row. Zero stands for the first row, which only rises.
struct alignas(8) RowSteps {
  uint32_t not_up;
  uint32_t down;

  /// How much less they add up to than in the first row.
  [[nodiscard]] STEPPE_PORTABLE int savings(uint32_t columns = ~0U) const {
    return exec::count_ones(not_up & columns) + exec::count_ones(down & columns);
  }
};

struct Band {
  int32_t rows;
  int32_t columns;  ///< no more than the rows
  int32_t limit;    ///< from their difference up to the rows

  /// The rows [first, end) have their cells of the band in [first_column(first), end_column(end)).
  [[nodiscard]] STEPPE_PORTABLE int64_t first_column(int64_t row) const {
    return row - (rows - columns) - slack();
  }
  [[nodiscard]] STEPPE_PORTABLE int64_t end_column(int64_t row) const { return row + slack(); }

  /// The first row, counting the padding.
  [[nodiscard]] STEPPE_PORTABLE int top() const { return -(-rows & (word_rows - 1)); }

 private:
  [[nodiscard]] STEPPE_PORTABLE int slack() const { return (limit - (rows - columns)) >> 1; }
};

/// Goes down some columns of the table, a strip at a time.
template <class Team>
struct Sweep {
  /// The CPU takes several words at a time.
  static constexpr int most_words = Team::lanes == 1 ? tuned(8, 4) : 1;

  Band band;
  int32_t row;  ///< the next, for which `longer` has the character
  int32_t end_row;
  int32_t first_column;  ///< a multiple of 32
  int32_t end_column;
  CodeReader longer;
  CodeReader shorter;  ///< at `column`
  /// Under the last strip: those of column c are at `c / 32 & ring_mask`.
  RowSteps* bottom;
  int32_t ring_mask;
  /// For each word of the next strips, its column at the left edge and then at the right. Null if
  /// the sweep has all columns.
  Steps<>* sides = nullptr;
  int32_t column = first_column;

  /// The first column of the next strip.
  [[nodiscard]] STEPPE_PORTABLE int next_column() const { return clip(band.first_column(row)); }

  STEPPE_PORTABLE void cross_strip() {
    if constexpr (most_words > 1) {
      // A tall strip would be mostly outside a narrow band.
      int64_t const words = band.limit < 2 * word_rows ? 1 : (int64_t{end_row} - row) / word_rows;
      if (words % most_words == 0 && band.columns > 2 * word_rows) return cross<most_words>();
      if (words % 2 == 0) return cross<2>();
    }
    cross<1>();
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE int clip(int64_t x) const {
    return static_cast<int>(clamped<int64_t>(x, first_column, end_column));
  }

  template <int Words>
  STEPPE_PORTABLE void cross() {
    constexpr bool is_skewed = Words > 2;
    int const from = is_skewed ? next_column() & -32 : next_column();
    int const to = clip(band.end_column(row + Words * word_rows));
    bool const is_continued = band.first_column(row) < first_column && first_column > 0;
    Matches<Team, uint64_t, Words> matches;
    Steps<> steps[Words];
    for (int w = 0; w < Words; ++w, row += word_rows) {
      int const padding = greater(-row, 0);
      add_rows<uint64_t>(matches, w, padding, longer);
      steps[w] = is_continued ? sides[w] : Steps<>::rising(padding);
    }
    shorter.skip(from - column);
    column = from;
    if constexpr (is_skewed) {
      go_skewed(matches, steps, clip(round_up(int64_t{to}, 32)));
    } else {
      go_straight(matches, steps, to);
    }
    for (int w = 0; sides != nullptr && w < Words; ++w) *sides++ = steps[w];
  }

  template <class Matches, int Words>
  STEPPE_PORTABLE void go_straight(Matches& matches, Steps<> (&steps)[Words], int to) const {
    CodeReader text = shorter;
    STEPPE_NO_UNROLL
    for (int at = column; at < to;) {
      int const count = lesser(32 - (at & 31), to - at);
      RowSteps& stored = bottom[at >> 5 & ring_mask];
      uint32_t not_up = exec::funnel_shift(stored.not_up, stored.not_up, at);
      uint32_t down = exec::funnel_shift(stored.down, stored.down, at);
      STEPPE_NO_UNROLL
      for (int k = count; k > 0; --k)
        advance<Words>(steps, matches[text.next()].words, not_up, down);
      at += count;
      stored = {exec::funnel_shift(not_up, not_up, -at), exec::funnel_shift(down, down, -at)};
    }
  }

  /// Each word is a block of 32 columns behind the one above it, so they are independent and make a
  /// vector. Before a word's first block and after its last, what it works out is dropped.
  template <class Matches, int Words>
  STEPPE_PORTABLE void go_skewed(Matches& matches, Steps<> (&steps)[Words], int to) const {
    CodeReader text = shorter;
    int const blocks = divide_up(to - column, 32);
    auto const columns_in = [&](int block) { return lesser(to - column - 32 * block, 32); };
    auto const stored = [&](int block) { return bottom + ((column / 32 + block) & ring_mask); };
    uint64_t equal[Words][32][Words]{};
    uint64_t ups[Words]{};
    uint64_t downs[Words]{};
    uint64_t across[2][Words]{};
    for (int turn = 0; blocks > 0 && turn < blocks + Words - 1; ++turn) {
      for (auto& bits : across) {
        for (int w = Words - 1; w > 0; --w) bits[w] = bits[w - 1];
      }
      if (turn < blocks) {
        across[0][0] = stored(turn)->not_up;
        across[1][0] = stored(turn)->down;
        for (int k = 0; k < columns_in(turn); ++k) {
          auto const& rows = matches[text.next()];
          for (int w = 0; w < Words; ++w) equal[(turn + w) % Words][k][w] = rows.words[w];
        }
      }
      if (turn < Words) {
        ups[turn] = steps[turn].up;
        downs[turn] = steps[turn].down;
      }
      for (auto const& rows : equal[turn % Words]) {
        for (int w = 0; w < Words; ++w) {
          Steps<> word{ups[w], downs[w]};
          advance<1>(&word, rows + w, across[0][w], across[1][w]);
          ups[w] = word.up;
          downs[w] = word.down;
        }
      }
      if (int const w = turn - (blocks - 1); w >= 0) steps[w] = {ups[w], downs[w]};
      if (int const block = turn - (Words - 1); block >= 0) {
        uint32_t const real = exec::low_bits(columns_in(block));
        *stored(block) = {static_cast<uint32_t>(across[0][Words - 1]) & real,
                          static_cast<uint32_t>(across[1][Words - 1]) & real};
      }
    }
  }
};

}  // namespace steppe::text
