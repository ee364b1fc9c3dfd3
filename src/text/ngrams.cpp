// The n-grams of characters, tokens and rows.
//
// Once a row's tokens are joined by the separator, their n-grams are substrings, as those of
// characters are. So one kernel copies both, at a cost for each n-gram that does not grow with n.
#include "exec/launch.hpp"
#include "steppe/select.hpp"
#include "strings/hits.hpp"
#include "strings/mark.hpp"
#include "strings/results.hpp"
#include "text/splice.hpp"
#include "text/sums.hpp"
#include "text/windows.hpp"

namespace steppe::text {
namespace {

struct WindowEnds {
  RowFinder rows;
  Bitmap validity;
  Marks units;
  int32_t n;
  int32_t gap;

  STEPPE_PORTABLE Several<2> operator()(int64_t i) const {
    uint32_t starts = 0;
    uint32_t lasts = 0;
    rows.for_each_part(i, [&](int64_t row, Span span, uint32_t part) {
      if (!validity[row]) return;
      uint32_t const inner = part & bits_of({span.begin, span.end - 1 - gap}, i);
      uint32_t const ends = (inner != 0 ? units.from(i * chunk_bytes + 1 + gap) & inner : 0) |
                            bits_of({span.end - 1, span.end}, i);
      starts |= units.word(i) & part & ~before_mark(units, i, span, part, From::right, n - 1);
      lasts |= ends & ~before_mark(units, i, span, part, From::left, n - 1);
    });
    return {{starts, lasts}};
  }
};

/// The sum of the positions of the set bits.
STEPPE_PORTABLE int sum_of_ones(uint32_t word) {
  using exec::count_ones;
  return count_ones(word & 0xaaaaaaaa) + 2 * count_ones(word & 0xcccccccc) +
         4 * count_ones(word & 0xf0f0f0f0) + 8 * count_ones(word & 0xff00ff00) +
         16 * count_ones(word & 0xffff0000);
}

/// An item is the windows that start in one chunk.
struct ChunkWindows : Sized {
  Chars chars;
  Marks starts;
  Marks lasts;

  /// The last bytes of the next few windows, as the bits from `distance` past the chunk's start.
  struct Ahead {
    uint32_t distance;
    uint32_t bits;
  };

  /// For a chunk that starts a window.
  [[nodiscard]] STEPPE_PORTABLE Ahead first_lasts(int64_t begin) const {
    return look_ahead(begin, begin, static_cast<int>(starts.rank(begin) - lasts.rank(begin)));
  }

  [[nodiscard]] STEPPE_PORTABLE Ahead next_lasts(int64_t begin, Ahead used) const {
    return look_ahead(begin, begin + used.distance + 32, 0);
  }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    int left = exec::count_ones(starts.word(i));
    if (left == 0) return {};
    int64_t size = left - sum_of_ones(starts.word(i));
    for (Ahead ahead = first_lasts(i * chunk_bytes);; ahead = next_lasts(i * chunk_bytes, ahead)) {
      int const count = lesser(exec::count_ones(ahead.bits), left);
      if (count == left) ahead.bits &= exec::low_bits(exec::nth_one(ahead.bits, count - 1) + 1);
      size += int64_t{count} * ahead.distance + sum_of_ones(ahead.bits);
      left -= count;
      if (left == 0) return {size};
    }
  }

  /// `visit(bytes)` for each window of chunk `i`.
  template <class Visit>
  STEPPE_PORTABLE void for_each(int64_t i, Visit visit) const {
    if (starts.word(i) == 0) return;
    std::byte const* const bytes = exec::opaque(chars.bytes + i * chunk_bytes);
    Ahead ahead = first_lasts(i * chunk_bytes);
    exec::for_each_one(starts.word(i), [&](int start) {
      if (ahead.bits == 0) ahead = next_lasts(i * chunk_bytes, ahead);
      uint32_t const end = ahead.distance + exec::lowest_one(ahead.bits) + 1;
      ahead.bits &= ahead.bits - 1;
      visit(Run{bytes + start, static_cast<int32_t>(end - start)});
    });
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE Ahead look_ahead(int64_t begin, int64_t from, int skipped) const {
    int64_t const next = lasts.nth({from, chars.end}, skipped);
    return {static_cast<uint32_t>(next - begin), lasts.from(next)};
  }
};

struct OutputStart {
  Rows starts;

  STEPPE_PORTABLE int64_t operator()(int64_t chunk) const { return starts.start(chunk); }
};

/// A lane copies the windows of a chunk. Their offsets leave through scratch, so that they
/// coalesce.
struct CopyWindows {
  static constexpr exec::Shape shape{.resident_teams = 5};
  /// The bytes that a chunk counts for in a tile, beyond its own.
  static constexpr int chunk_weight = 16;
  /// That start in one tile.
  static constexpr int most_windows = tuned(6144, 96);

  /// Lanes whose chunks are full of windows use different banks.
  STEPPE_PORTABLE static constexpr int padded(int number) { return number + 2 * (number >> 5); }

  struct Scratch {
    segments::WindowScratch<segments::Runs> window;
    uint16_t offsets[(most_windows + chunk_bytes) / 32 * 34];
  };

  ChunkWindows windows;
  Rows output_starts;
  segments::Cut const* cuts;
  std::byte* output;
  void* offsets;
  int width;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    auto const tile = segments::Tile::between(cuts, number);
    segments::Runs const source{};
    segments::Window<Team, segments::Runs> const window(team, scratch.window, source, output,
                                                        tile.bytes);
    int64_t const first = windows.starts.rank(tile.units.begin * chunk_bytes);
    team.sync();
    // The first chunk may have windows that start before the tile, and the last some after it.
    int earlier = 0;
    int own = 0;
    team.for_each(static_cast<int>(tile.units.size()), [&](int k) {
      int64_t const i = tile.units.begin + k;
      windows.chars.prefetch(i);
      int64_t position = output_starts.start(i);
      auto index = static_cast<int>(windows.starts.rank(i * chunk_bytes) - first);
      windows.for_each(i, [&](Run run) {
        if (position < tile.bytes.begin) {
          ++earlier;
        } else if (position < tile.bytes.end) {
          scratch.offsets[padded(index)] = static_cast<uint16_t>(position - tile.bytes.begin);
          ++own;
        }
        if (Team::lanes > 1 && run.size <= 4) {
          window.put_word(position, exec::load_bytes(run.bytes, run.size), run.size);
        } else {
          window.put(position, run);
        }
        position += run.size;
        ++index;
      });
    });
    window.finish(team);
    int const counts = team.sum(earlier << 16 | own);
    team.for_each(counts & 0xffff, [&](int k) {
      int const index = (counts >> 16) + k;
      store_offset(first + index, tile.bytes.begin + scratch.offsets[padded(index)]);
    });
    if (number > 0) return;
    team.single([&] {
      store_offset(windows.starts.rank(windows.chars.end),
                   output_starts.start(output_starts.count));
    });
  }

  STEPPE_PORTABLE void store_offset(int64_t i, int64_t offset) const {
    store_integer(offsets, width == 8 ? 8 : 4, i, offset);
  }
};

Column list_windows(Job& job, Owned<Marks> units, int32_t n, int32_t gap) {
  exec::Call const& call = job.call;
  Windows const ends = windows_of(job, job.finder(), units, n, gap);
  units = {};
  ChunkWindows const windows{{}, job.chars, ends.starts, ends.lasts};
  int64_t const chunks = job.chars.end / chunk_bytes + 1;
  int64_t const count = count_marks(call, ends.starts, job.chars.end);
  Sums const sums = sums_of(call, chunks, windows);
  Type const text = job.text_type(sums.total);
  Type const type = job.list_type(text, count);
  Buffer const bytes = call.allocate(sums.total);
  Buffer const offsets = call.allocate((count + 1) * text.offset_width());
  // A window has at least n bytes.
  auto const share =
      lesser<int64_t>(int64_t{n} * CopyWindows::most_windows, segments::window_bytes);
  segments::Tiling const tiling(call, OutputStart{sums.starts}, chunks, sums.total,
                                CopyWindows::chunk_weight, static_cast<int>(share));
  exec::launch(call, {tiling.tile_count, job.chars.size() + bytes.size() + offsets.size()},
               CopyWindows{windows, sums.starts, tiling.cuts.data<segments::Cut>(),
                           exec::writable(bytes), exec::writable(offsets), text.offset_width()});
  return job.lists(type, offsets_by_rank(job, ends.starts, type),
                   text_column(text, call.device(), count, {}, offsets, bytes));
}

/// Marks, in the joined text, the tokens that follow a separator.
struct SetLaterTokens {
  Splice edit;
  int64_t shift;  ///< from where the edit puts a separator to the position after it
  Mask firsts;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    Step const step = edit.step(i);
    int64_t start = step.position + shift;
    int64_t word = 0;
    uint32_t bits = 0;
    auto const flush = [&] {
      if (bits != 0) exec::atomic_or(const_cast<uint32_t*>(firsts.words) + word, bits);
      bits = 0;
    };
    STEPPE_NO_UNROLL
    for (uint32_t rest = step.hits; rest != 0; rest &= rest - 1, start += edit.replacement.size) {
      int64_t const position = start + exec::count_ones(step.kept & exec::below_lowest_one(rest));
      if (position >> 5 != word) flush();
      word = position >> 5;
      bits |= 1U << (position & 31);
    }
    flush();
  }
};

/// Makes the joined tokens the job's input, and returns their first bytes.
Owned<Mask> open_joined(Job& job, Owned<Marks> solid, std::string_view separator) {
  int64_t const chunks = divide_up(job.chars.end, chunk_bytes);
  Joined const joined = join_tokens(job, std::move(solid), separator);
  job.open(joined.text);
  Owned<Mask> firsts = job.starts();
  segments::for_each_index(
      job.call, chunks,
      SetLaterTokens{joined.edit, job.chars.begin + std::ssize(separator), firsts});
  return firsts;
}

struct HasText : ValidRows {
  STEPPE_PORTABLE bool operator()(int64_t row) const {
    return !is_null(row) && rows[row].size() > 0;
  }
};

/// An item is one row of an n-gram, with the separator before it.
struct JoinNeighbours {
  struct Item {
    int64_t size;
    Run row;
  };

  Texts texts;
  exec::Divisor n;
  Literal separator;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    auto const at = n.divide(i);
    Run const row = texts[at.quotient + at.remainder];
    return {int64_t{row.size} + (at.remainder == 0 ? 0 : separator.size), row};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item const& item, int64_t position, Window const& window) const {
    if (item.size > item.row.size) window.put(position, separator);
    window.put(position + item.size - item.row.size, item.row);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t slot(int64_t i) const {
    auto const at = n.divide(i);
    return at.remainder == 0 ? at.quotient : -1;
  }
};

}  // namespace

int32_t checked_window(Job const& job, std::string_view name, int64_t n) {
  job.expect(n >= 1, name, " must be at least 1, not ", n);
  return as_position(n);
}

Windows windows_of(Job& job, RowFinder const& rows, Marks units, int32_t n, int32_t gap) {
  auto const ends =
      mark(job.call, rows.all.end, WindowEnds{rows, job.validity().bitmap(), units, n, gap});
  return {ends[0], ends[1]};
}

Column generate_ngrams(Column const& input, int64_t n, std::string_view separator, Options options,
                       Context const& context) {
  Job job("generate_ngrams", input, context, options.widen);
  checked_window(job, "n", n);
  job.check_utf8("separator", separator);
  job.open(input);
  Buffer const has_text = segments::map_to_bits(job.call, job.rows.count, HasText{ValidRows(job)});
  Column const rows = filter(
      job.input, numbers_column(job.call, TypeId::boolean, job.rows.count, has_text), {}, context);
  int64_t const count = greater<int64_t>(rows.row_count() - n + 1, 0);
  // No item is empty.
  if (count > segments::too_many_bytes / n)
    segments::check_size(job.call, segments::too_many_bytes);
  Assembled const made =
      assemble_text(job, count * n, count,
                    JoinNeighbours{texts_of(rows), exec::Divisor(n), job.literal(separator)});
  return text_column(made.type, job.call.device(), count, {}, made.offsets, made.bytes);
}

Column generate_character_ngrams(Column const& input, int64_t n, Options options,
                                 Context const& context) {
  Job job("generate_character_ngrams", input, context, options.widen);
  int32_t const size = checked_window(job, "n", n);
  return job.for_each_row(
      [&] { return list_windows(job, character_starts(job.call, job.chars), size, 0); });
}

Column ngrams_tokenize(Column const& input, int64_t n, Delimiters const& delimiters,
                       std::string_view separator, Options options, Context const& context) {
  Job job("ngrams_tokenize", input, context, options.widen);
  int32_t const size = checked_window(job, "n", n);
  check_delimiters(job, delimiters);
  job.check_utf8("separator", separator);
  job.check_replacement_size(std::ssize(separator));
  return job.for_each_row([&] {
    Owned<Mask> firsts =
        open_joined(job, token_bytes(job, delimiters, options.whitespace), separator);
    Owned<Marks> units = ranked(job.call, firsts, job.chars.end);
    firsts = {};
    return list_windows(job, std::move(units), size, static_cast<int32_t>(separator.size()));
  });
}

}  // namespace steppe::text
