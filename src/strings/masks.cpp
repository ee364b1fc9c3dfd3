#include "strings/masks.hpp"

#include <algorithm>

#include "exec/clear.hpp"

#include "exec/launch.hpp"
#include "segments/each.hpp"
#include "strings/mark.hpp"
#include "unicode/utf8.hpp"

namespace steppe::strings {
namespace {

/// On each side of a mask's words, which keeps them aligned as memory is fetched.
constexpr int padding_words = 16;

int64_t padded_bytes(int64_t size) {
  return 4 * round_up(Mask::word_count(size) + 2 * padding_words, 4);
}

int64_t tile_count(int64_t size) { return divide_up(Mask::word_count(size), Marks::tile_words); }

struct FinishMarks {
  static constexpr exec::Shape shape{.lanes = tuned(1024, 64), .resident_teams = 1};
  struct Scratch {};

  Marks all[4];
  int64_t word_count;
  int32_t tiles;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& /*scratch*/) const {
    auto* const words = const_cast<uint32_t*>(all[number].words);
    team.for_each(padding_words, [&](int i) { words[-1 - i] = words[word_count + i] = 0; });
    // Nobody waits for the total and the largest, so they go behind the starts.
    auto* const starts = const_cast<int64_t*>(all[number].of_tile);
    segments::Series{starts, starts + tiles + 1, nullptr, tiles}.finish(team, 1);
  }
};

struct SetRowStart {
  Rows rows;
  Mask starts;

  STEPPE_PORTABLE void operator()(int64_t row) const {
    int64_t const start = rows.start(row);
    if (row == rows.count || rows.start(row + 1) != start) set_bit(starts, start);
  }
};

struct Leads {
  Chars chars;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    return unicode::leads_of(chars.chunk(i)) & chars.own(i);
  }
};

struct SameWords {
  Mask mask;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const { return mask.word(i); }
};

struct SameBits {
  Bitmap bits;
  int64_t size;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    int64_t const count = lesser<int64_t>(size - 32 * i, 32);
    return count > 0 ? bits.word(32 * i, static_cast<int>(count)) : 0;
  }
};

struct Mirrored {
  Mask mask;
  int64_t size;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    return exec::reverse_bits(mask.from(size - 32 * (i + 1)));
  }
};

struct Total {
  Marks marks;
  int64_t size;

  STEPPE_PORTABLE int64_t operator()(int64_t /*only*/) const { return marks.rank(size); }
};

struct FindLandmark {
  Rows rows;
  int64_t* landmarks;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    landmarks[i] = last_where(
        rows.count, [&](int64_t row) { return rows.start(row) <= i << RowFinder::stride_log2; });
  }
};

}  // namespace

Owned<Mask> cleared_mask(exec::Call const& call, int64_t size) {
  Buffer const storage = call.allocate(padded_bytes(size));
  exec::clear(call, storage);
  return {{storage.data<uint32_t>() + padding_words}, storage};
}

Owned<Mask> row_starts(exec::Call const& call, Chars chars, Rows rows) {
  Owned<Mask> starts = cleared_mask(call, chars.end);
  segments::for_each_index(call, rows.count + 1, SetRowStart{rows, starts});
  return starts;
}

Owned<Marks> character_starts(exec::Call const& call, Chars chars) {
  return mark(call, chars.end, Leads{chars});
}

Owned<Marks> ranked(exec::Call const& call, Mask mask, int64_t size) {
  return mark(call, size, SameWords{mask});
}

Owned<Marks> ranked(exec::Call const& call, Bitmap bits, int64_t size) {
  return mark(call, size, SameBits{bits, size});
}

int64_t count_marks(exec::Call const& call, Marks marks, int64_t size) {
  return segments::greatest(call, 1, Total{marks, size});
}

Owned<Marks> mirrored(exec::Call const& call, Mask mask, int64_t size) {
  return mark(call, size, Mirrored{mask, size});
}

Owned<RowFinder> row_finder(exec::Call const& call, Rows rows, Span all) {
  int64_t const count = (all.end >> RowFinder::stride_log2) + 2;
  Buffer const storage = call.allocate(8 * count);
  segments::for_each_index(call, count, FindLandmark{rows, exec::writable<int64_t>(storage)}, 256);
  return {{rows, all, storage.data<int64_t>()}, storage};
}

Owned<Marks> allocate_marks(exec::Call const& call, int64_t size) {
  int64_t const word_bytes = padded_bytes(size);
  int64_t const tile_bytes = 8 * (tile_count(size) + 3);
  Buffer const storage = call.allocate(word_bytes + tile_bytes + Mask::word_count(size));
  return {{{storage.data<uint32_t>() + padding_words},
           reinterpret_cast<uint16_t const*>(storage.data() + word_bytes + tile_bytes),
           reinterpret_cast<int64_t const*>(storage.data() + word_bytes)},
          storage};
}

void finish_marks(exec::Call const& call, std::span<Marks const> marks, int64_t size) {
  FinishMarks kernel{{}, Mask::word_count(size), static_cast<int32_t>(tile_count(size))};
  std::ranges::copy(marks, kernel.all);
  exec::launch(call, {std::ssize(marks), 0}, kernel);
}

}  // namespace steppe::strings
