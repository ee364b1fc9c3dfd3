// The functions that give a list for each row: of its matches, or of what lies between them.
//
// The pieces of a list follow one another in the text, so their bytes are the text less some, which
// the Rewrite engine copies, and their offsets are ranks.
#include "exec/launch.hpp"
#include "regex/search.hpp"
#include "strings/rewrite.hpp"

namespace steppe::strings {
namespace {

using regex::RowMatches;
using regex::Search;

struct EndsInEmptyMatch {
  RowMatches matches;

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    return matches.has_one_at_end(matches.rows[row]);
  }
};

struct RankAt {
  Marks marks;
  int64_t position;

  STEPPE_PORTABLE int64_t operator()(int64_t /*only*/) const { return marks.rank(position); }
};

struct Outside {
  Chars text;
  Mask inside;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const { return ~inside.word(i) & text.own(i); }
};

struct Offsets {
  void* integers;
  int width;

  STEPPE_PORTABLE void set(int64_t i, int64_t offset) const {
    store_integer(integers, width == 8 ? 8 : 4, i, offset);
  }
};

/// Each match has a piece: itself, or in a split what follows it. A split has one more in each row.
struct Pieces {
  regex::Matches matches;
  /// By row, if the pattern can match nothing.
  Marks ends_in_empty_match;
  bool is_split;
  int64_t origin;
  Offsets of_pieces;

  [[nodiscard]] STEPPE_PORTABLE int64_t pieces_before(int64_t row, int64_t position) const {
    return matches.begins.rank(position) + (is_split ? row : 0) +
           (ends_in_empty_match ? ends_in_empty_match.rank(row) : 0);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t bytes_before(int64_t position) const {
    int64_t const inside = matches.inside.rank(position);
    return is_split ? position - origin - inside : inside;
  }
};

/// The offsets of the lists, and of the pieces at the edges of rows.
struct PlaceRow : Pieces {
  Rows rows;
  Offsets of_lists;

  STEPPE_PORTABLE void operator()(int64_t row) const {
    int64_t const start = rows.start(row);
    int64_t const piece = pieces_before(row, start);
    of_lists.set(row, piece);
    if (is_split || row == rows.count) of_pieces.set(piece, bytes_before(start));
    if (ends_in_empty_match && row > 0 && ends_in_empty_match[row - 1]) {
      of_pieces.set(piece - 1, bytes_before(start));
    }
  }
};

/// The offsets of the pieces whose matches begin in a chunk.
struct PlaceChunk : Pieces {
  /// Empty unless a piece's number depends on its row.
  RowFinder rows;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    uint32_t const begins = matches.begins.word(i);
    if (begins == 0) return;
    int64_t const first = i * chunk_bytes;
    int64_t const first_byte = bytes_before(first);
    uint32_t const copied = is_split ? ~matches.inside.word(i) : matches.inside.word(i);
    auto const place = [&](int64_t row, Span /*span*/, uint32_t bits) {
      int64_t piece = pieces_before(row, first) + is_split +
                      exec::count_ones(begins & exec::below_lowest_one(bits));
      exec::for_each_one(begins & bits, [&](int bit) {
        of_pieces.set(piece++, first_byte + exec::count_ones(copied & exec::low_bits(bit)));
      });
    };
    if (rows.landmarks == nullptr) return place(0, {}, ~0U);
    rows.for_each_part(i, place);
  }
};

Column list_pieces(Job& job, regex::Program const& program, bool is_split, int32_t limit) {
  exec::Call const& call = job.call;
  // Pieces beneath a null would have to be UTF-8 too.
  job.drop_bytes_of_nulls();
  Search const search(job, program, Search::Wanted::matches, limit);
  RowMatches const& matches = search.matches();
  int64_t const rows = job.rows.count;

  Owned<Marks> at_ends;
  int64_t count = is_split ? rows : 0;
  if (program.may_match_empty) {
    Buffer const bits = segments::map_to_bits(call, rows, EndsInEmptyMatch{matches});
    at_ends = ranked(call, Bitmap::of(bits, 0), rows);
    count += segments::greatest(call, 1, RankAt{at_ends, rows});
  }
  Owned<Marks> const dropped = is_split
                                   ? Owned<Marks>{matches.inside, {}}
                                   : mark(call, job.chars.end, Outside{job.chars, matches.inside});
  RowFinder const finder = is_split || at_ends ? job.finder() : RowFinder{};
  Search::Totals const totals = search.totals();
  count += totals.matches;
  int64_t const size = is_split ? job.chars.size() - totals.bytes : totals.bytes;

  Type const text = job.text_type(size);
  Type const list = job.list_type(text, count);
  Buffer const of_pieces = call.allocate((count + 1) * text.offset_width());
  Buffer const of_lists = call.allocate((rows + 1) * list.offset_width());
  Buffer const bytes = remaining_bytes(job, Removal{job.chars, dropped, 1}, size);
  Pieces const pieces{matches,
                      at_ends,
                      is_split,
                      job.chars.begin,
                      {exec::writable(of_pieces), text.offset_width()}};
  segments::for_each_index(
      call, rows + 1, PlaceRow{pieces, job.rows, {exec::writable(of_lists), list.offset_width()}});
  segments::for_each_index(call, matches.reader.chunk_count(), PlaceChunk{pieces, finder});
  return job.lists(list, of_lists, text_column(text, call.device(), count, {}, of_pieces, bytes));
}

}  // namespace

Column find_all(Column const& input, Regex const& pattern, Options options,
                Context const& context) {
  Job job("find_all", input, context, options.widen);
  return job.for_each_row(
      [&] { return list_pieces(job, pattern.program(), false, beyond_any_row); });
}

Column split_record_re(Column const& input, Regex const& pattern, std::optional<int64_t> maxsplit,
                       Options options, Context const& context) {
  Job job("split_record_re", input, context, options.widen);
  int32_t const limit = job.checked_limit("maxsplit", maxsplit);
  return job.for_each_row([&] { return list_pieces(job, pattern.program(), true, limit); });
}

}  // namespace steppe::strings
