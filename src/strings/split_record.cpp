// split_record and rsplit_record. The pieces' bytes are the text with the separators removed, and
// their offsets the positions of the *cuts* in that: the separators, or the first bytes of words.
#include "exec/launch.hpp"
#include "strings/hits.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"
#include "strings/sets.hpp"
#include "strings/split.hpp"
#include "strings/words.hpp"

namespace steppe::strings {
namespace {

struct Pieces {
  RowFinder rows;
  Removal edit;
  Marks cuts;
  /// Whether each row that is not null starts a piece, besides the cuts.
  bool rows_start_pieces;
  Marks valid_rows;  ///< if some may be null

  /// The pieces that rows before `row` start.
  [[nodiscard]] STEPPE_PORTABLE int64_t started_before(int64_t row) const {
    return !rows_start_pieces ? 0 : valid_rows ? valid_rows.rank(row) : row;
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t before(int64_t row) const {
    return started_before(row) + cuts.rank(rows.start(row));
  }
};

struct PieceTotal : Pieces {
  STEPPE_PORTABLE int64_t operator()(int64_t /*only*/) const { return before(rows.count); }
};

struct PieceOffsets : Pieces {
  void* offsets;
  int width;
};

/// Also stores the offsets that no chunk does: the last one, and those of empty rows.
struct ListOffset : PieceOffsets {
  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    int64_t const first = before(row);
    int64_t const start = rows.start(row);
    if (row == rows.count ||
        (rows_start_pieces && rows.start(row + 1) == start && (!valid_rows || valid_rows[row]))) {
      store_integer(offsets, width, first, edit.position_between(start));
    }
    return first;
  }
};

/// A lane makes the offsets of its chunk, which leave through scratch so that stores coalesce.
struct StoreChunkOffsets : PieceOffsets {
  static constexpr exec::Shape shape{};
  static constexpr int tile_chunks = tuned(256, 5);
  static constexpr int most_staged = tuned(4096, 30);
  static constexpr uint16_t unused = 0xffff;
  struct Scratch {
    alignas(16) uint16_t staged[round_up(most_staged, 8)];
  };

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first_chunk = tile * tile_chunks;
    int64_t const begin = first_chunk * chunk_bytes;
    // No piece of this tile has a lower number, and few a much higher one.
    int64_t const first = cuts.rank(begin) + started_before(rows.landmark_before(begin));
    int64_t const base = edit.position(begin);
    team.for_each(sizeof scratch / 16, [&](int i) { memset(scratch.staged + 8 * i, 0xff, 16); });
    team.sync();
    int staged = 0;
    auto const chunks = static_cast<int>(
        lesser<int64_t>(divide_up(rows.all.end - begin, chunk_bytes), tile_chunks));
    team.for_each(chunks, [&](int k) {
      int64_t const i = first_chunk + k;
      uint32_t const mine = cuts.word(i);
      if (mine == 0 && is_deep_in_a_row(i)) return;
      Step const step = edit.step(i);
      auto const start = static_cast<int>(step.position - base);
      // Stores the offset of each of `bits`, from `piece` on.
      auto const store = [&](int64_t piece, uint32_t bits) {
        if (Team::lanes == 1 || piece + exec::count_ones(bits) > most_staged) {
          return store_directly(offsets, width, first + piece, step, bits);
        }
        uint16_t* to = scratch.staged + static_cast<int>(piece);
        if (bits != 0) staged = static_cast<int>(piece) + exec::count_ones(bits);
        STEPPE_NO_UNROLL
        for (; bits != 0; bits &= bits - 1) {
          *to++ = static_cast<uint16_t>(start +
                                        exec::count_ones(step.kept & exec::below_lowest_one(bits)));
        }
      };
      int64_t earlier = cuts.rank(i * chunk_bytes) - first;
      if (!rows_start_pieces) return store(earlier, mine);
      rows.for_each_part(i, [&](int64_t row, Span span, uint32_t part) {
        int64_t const piece = earlier + started_before(row);
        if (span.begin >= i * chunk_bytes) store(piece, part & -part);
        store(piece + 1, mine & part);
        earlier += exec::count_ones(mine & part);
      });
    });
    team.sync();
    team.for_each(team.reduce(staged, exec::Max{}), [&](int piece) {
      if (scratch.staged[piece] != unused)
        store_integer(offsets, width == 8 ? 8 : 4, first + piece, base + scratch.staged[piece]);
    });
  }

  /// Whether chunk `i` is known, with no search, to lie inside a row and after its first byte.
  [[nodiscard]] STEPPE_PORTABLE bool is_deep_in_a_row(int64_t i) const {
    if (i == 0) return false;
    Span const row = rows[rows.landmark_before(i * chunk_bytes)];
    return row.begin < i * chunk_bytes && row.end >= (i + 1) * chunk_bytes;
  }

  STEPPE_RARE static void store_directly(void* offsets, int width, int64_t piece, Step step,
                                         uint32_t bits) {
    exec::for_each_one(bits, [&](int bit) {
      store_integer(offsets, width, piece++,
                    step.position + exec::count_ones(step.kept & exec::low_bits(bit)));
    });
  }
};

/// The whitespace that goes, and the cuts, where the splits in a row are limited.
struct LimitedWords {
  RowFinder rows;
  Mask solid;
  Marks firsts;
  Marks lasts;
  From from;
  int32_t limit;

  STEPPE_PORTABLE Several<2> operator()(int64_t i) const {
    uint32_t split = 0;
    uint32_t cuts = 0;
    rows.for_each_part(i, [&](int64_t, Span row, uint32_t part) {
      uint32_t const mine =
          before_mark(from == From::left ? firsts : lasts, i, row, part, from, limit);
      split |= mine;
      if (from == From::left) {
        cuts |= firsts.word(i) & before_mark(firsts, i, row, part, from, int64_t{limit} + 1);
      } else {
        cuts |= firsts.word(i) & mine;
        if (row.begin >= i * chunk_bytes && firsts.count(row) > limit)
          cuts |= 1U << (row.begin & 31);
      }
    });
    return {{split & ~solid.word(i), cuts}};
  }
};

/// The whitespace, and the first bytes of words.
struct AllWords {
  RowFinder rows;
  Mask solid;

  STEPPE_PORTABLE Several<2> operator()(int64_t i) const {
    uint32_t firsts = solid.word(i);
    uint32_t const spaces = ~firsts & bits_of(rows.all, i);
    rows.for_each_part(
        i, [&](int64_t, Span row, uint32_t part) { firsts &= ~after_solid(solid, i, row, part); });
    return {{spaces, firsts}};
  }
};

/// `marks` are what is removed and the cuts. Null rows have no bytes.
Column list_pieces(Job& job, std::array<Owned<Marks>, 2> const& marks,
                   std::optional<std::string> const& separator = {}) {
  exec::Call const& call = job.call;
  Bitmap const validity = job.validity().bitmap();
  Owned<Marks> const valid =
      validity.bytes != nullptr ? ranked(call, validity, job.rows.count) : Owned<Marks>{};
  RowFinder const& rows = job.finder();
  Removal const edit{job.chars, marks[0], static_cast<int32_t>(separator.value_or(" ").size())};
  Pieces const pieces{rows, edit, marks[1], separator.has_value(), valid};

  int64_t const size = output_size(job, edit).value_or(job.chars.size());
  int64_t const count = segments::greatest(call, 1, PieceTotal{pieces});
  Buffer const bytes = remaining_bytes(job, edit, size);
  Type const text = job.text_type(size);
  Type const type = job.list_type(text, count);
  Buffer const offsets = call.allocate((count + 1) * text.offset_width());
  PieceOffsets const stored{pieces, exec::writable(offsets), text.offset_width()};
  Buffer const list_offsets =
      segments::map_to_integers(call, rows.count + 1, type.offset_width(), ListOffset{stored});
  exec::launch(call,
               {divide_up(job.chars.end, StoreChunkOffsets::tile_chunks * chunk_bytes),
                size + offsets.size()},
               StoreChunkOffsets{stored});
  return job.lists(type, list_offsets, text_column(text, call.device(), count, {}, offsets, bytes));
}

Column list_from(From from, Column const& input, SplitOptions const& options,
                 Context const& context) {
  Job job(from == From::left ? "split_record" : "rsplit_record", input, context, options.widen);
  int32_t const limit = check_split(job, options);
  return job.for_each_row([&] {
    exec::Call const& call = job.call;
    job.drop_bytes_of_nulls();
    if (options.separator) {
      Owned<Marks> const hits = disjoint_hits(job, *options.separator, from, limit);
      return list_pieces(job, {hits, hits}, options.separator);
    }
    Owned<Marks> solid =
        bytes_of(call, job.chars, set_of(call, options.whitespace), Chosen::others);
    if (limit == beyond_any_row) return list_words(job, std::move(solid));
    auto const marks = [&] {
      Words const words(job, std::move(solid));
      return mark(call, job.chars.end,
                  LimitedWords{job.finder(), words.solid, words.firsts, words.lasts, from, limit});
    }();
    return list_pieces(job, marks);
  });
}

}  // namespace

Column list_words(Job& job, Owned<Marks> solid) {
  auto const marks = mark(job.call, job.chars.end, AllWords{job.finder(), solid});
  solid = {};
  return list_pieces(job, marks);
}

Column split_record(Column const& input, SplitOptions const& options, Context const& context) {
  return list_from(From::left, input, options, context);
}

Column rsplit_record(Column const& input, SplitOptions const& options, Context const& context) {
  return list_from(From::right, input, options, context);
}

}  // namespace steppe::strings
