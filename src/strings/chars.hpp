// A column of text as kernels see it: one stream of bytes, and rows that are spans of it.
//
// Positions count from the aligned address at or before the first byte, so that a chunk is two
// aligned loads. Work on bytes is shared out by chunks and knows nothing of rows.
#pragma once

#include "exec/chunk.hpp"
#include "segments/span.hpp"

namespace steppe::strings {

using exec::Chunk;
using exec::chunk_bytes;
using segments::Literal;
using segments::Run;
using segments::Span;

/// The bits of chunk `i` for the positions in `span`.
STEPPE_PORTABLE uint32_t bits_of(Span span, int64_t i) {
  auto const below = [&](int64_t position) {
    return exec::low_bits(static_cast<int>(clamped<int64_t>(position - i * chunk_bytes, 0, 32)));
  };
  return below(span.end) & ~below(span.begin);
}

struct Chars : Span {
  std::byte const* bytes;

  /// The bytes of chunk `i` that belong to the column.
  [[nodiscard]] STEPPE_PORTABLE uint32_t own(int64_t i) const {
    return is_inner(i) ? ~0U : bits_of(*this, i);
  }

  /// Bytes that do not belong to the column are zero.
  [[nodiscard]] STEPPE_PORTABLE Chunk chunk(int64_t i) const {
    if (!is_inner(i)) return near_edge<Chunk::count>(i * chunk_bytes);
    auto const* const lines = reinterpret_cast<exec::Line const*>(bytes) + 2 * i;
    exec::Line const low = exec::load(lines);
    exec::Line const high = exec::load(lines + 1);
    return {{exec::load(lines[-1].words + 3), low.words[0], low.words[1], low.words[2],
             low.words[3], high.words[0], high.words[1], high.words[2], high.words[3],
             exec::load(lines[2].words)}};
  }

  STEPPE_PORTABLE void prefetch(int64_t i) const { exec::prefetch(bytes + i * chunk_bytes); }

  /// `Count` words from `position`, which is any that is not far from the column.
  template <int Count>
  [[nodiscard]] STEPPE_PORTABLE exec::Surrounded<Count> words_from(int64_t position) const {
    if (position < begin + 8 || position + 4 * Count + 8 > end) return near_edge<Count>(position);
    auto const* const words = reinterpret_cast<uint32_t const*>(bytes + (position & ~3));
    exec::Surrounded<Count> found;
    uint32_t low = exec::load(words - 1);
    STEPPE_UNROLL
    for (int j = -1; j <= Count; ++j) {
      uint32_t const high = exec::load(words + j + 1);
      found[j] = exec::funnel_shift(low, high, 8 * static_cast<int>(position & 3));
      low = high;
    }
    return found;
  }

  /// Four bytes from a position inside the column.
  [[nodiscard]] STEPPE_PORTABLE uint32_t word_at(int64_t position) const {
    return exec::load_bytes(bytes + position, static_cast<int>(lesser<int64_t>(end - position, 4)));
  }

  STEPPE_PORTABLE uint8_t operator[](int64_t position) const {
    return exec::load(reinterpret_cast<uint8_t const*>(bytes) + position);
  }

  [[nodiscard]] STEPPE_PORTABLE Run run(Span span) const {
    return {bytes + span.begin, static_cast<int32_t>(span.size())};
  }

 private:
  /// Whether chunk `i` and the words around it all belong to the column.
  [[nodiscard]] STEPPE_PORTABLE bool is_inner(int64_t i) const {
    return i > 0 && i < (end - 4) >> 5;
  }

  template <int Count>
  [[nodiscard]] STEPPE_PORTABLE exec::Surrounded<Count> near_edge(int64_t position) const {
    exec::Surrounded<Count> found;
    STEPPE_UNROLL
    for (int j = -1; j <= Count; ++j) found[j] = guarded_word(bytes, *this, position + 4 * j);
    return found;
  }

  STEPPE_RARE static uint32_t guarded_word(std::byte const* bytes, Span owned, int64_t position) {
    int64_t const first = greater(position, owned.begin);
    int64_t const count = lesser(position + 4, owned.end) - first;
    if (count <= 0) return 0;
    return exec::load_bytes(bytes + first, static_cast<int>(count)) << 8 * (first - position);
  }
};

/// The rows of a column of text, or of lists.
struct Rows {
  void const* offsets;
  int64_t shift;  ///< from an offset to a position
  int64_t count;
  bool is_wide;

  /// For a row up to `count`.
  [[nodiscard]] STEPPE_PORTABLE int64_t start(int64_t row) const {
    return shift + (is_wide ? exec::load(static_cast<int64_t const*>(offsets) + row)
                            : exec::load(static_cast<uint32_t const*>(offsets) + row));
  }

  STEPPE_PORTABLE void prefetch(int64_t row) const {
    if (row < count)
      exec::prefetch(static_cast<std::byte const*>(offsets) + row * (is_wide ? 8 : 4));
  }

  STEPPE_PORTABLE Span operator[](int64_t row) const {
    auto const between = [&](auto const* mine) {
      return Span{static_cast<int64_t>(exec::load(mine)),
                  static_cast<int64_t>(exec::load(mine + 1))};
    };
    Span const span = is_wide ? between(static_cast<int64_t const*>(offsets) + row)
                              : between(static_cast<uint32_t const*>(offsets) + row);
    return {span.begin + shift, span.end + shift};
  }
};

/// Rows that can also be found from a position.
struct RowFinder : Rows {
  static constexpr int stride_log2 = tuned(11, 6);

  Span all;
  /// The row around every 2^`stride_log2`-th position.
  int64_t const* landmarks;

  /// A row that is not after the one around `position`.
  [[nodiscard]] STEPPE_PORTABLE int64_t landmark_before(int64_t position) const {
    return exec::load(landmarks + (position >> stride_log2));
  }

  /// For a position in `all`.
  [[nodiscard]] STEPPE_PORTABLE int64_t row_around(int64_t position) const {
    int64_t const* const near = landmarks + (position >> stride_log2);
    int64_t const first = exec::load(near);
    int64_t const candidates = exec::load(near + 1) - first + 1;
    if (is_wide || candidates >> 31 != 0) {
      return first +
             last_where(candidates, [&](int64_t i) { return start(first + i) <= position; });
    }
    int32_t const* const starts = static_cast<int32_t const*>(offsets) + first;
    auto const offset = static_cast<int32_t>(position - shift);
    return first + last_where(static_cast<uint32_t>(candidates),
                              [&](uint32_t i) { return exec::load(starts + i) <= offset; });
  }

  /// The same, for a place in a kernel that is not worth a copy of the search.
  [[nodiscard]] STEPPE_PORTABLE int64_t rare_row_around(int64_t position) const {
    return far_row_around(*this, position);
  }

  /// `visit(row, its span)` for each row with bytes in `span`, however many empty ones lie between.
  template <class Visit>
  STEPPE_PORTABLE void for_each_in(Span span, Visit visit) const {
    int64_t position = greater(span.begin, all.begin);
    int64_t const stop = lesser(span.end, all.end);
    if (position >= stop) return;
    int64_t row = row_around(position);
    Span mine = (*this)[row];
    while (true) {
      visit(row, mine);
      if (mine.end >= stop) return;
      mine = {mine.end, start(++row + 1)};
      if (mine.size() > 0) continue;
      row = rare_row_around(mine.begin);
      mine.end = start(row + 1);
    }
  }

  /// `visit(row, its span, its bits of the chunk)` for each row with bytes in chunk `i`.
  template <class Visit>
  STEPPE_PORTABLE void for_each_part(int64_t i, Visit visit) const {
    for_each_in({i * chunk_bytes, (i + 1) * chunk_bytes}, [&](int64_t row, Span span) {
      // A row of text has fewer than 2^31 bytes.
      auto const begin = static_cast<int>(span.begin - i * chunk_bytes);
      auto const left = static_cast<int>(span.end - 1 - greater(span.begin, i * chunk_bytes));
      visit(row, span, (~0U >> greater(31 - left, 0)) << greater(begin, 0));
    });
  }

 private:
  STEPPE_RARE static int64_t far_row_around(RowFinder rows, int64_t position) {
    return rows.row_around(position);
  }
};

}  // namespace steppe::strings
