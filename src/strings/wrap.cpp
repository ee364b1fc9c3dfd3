// wrap. Of each run of whitespace between two words one byte stays, a *gap*. The words that start
// lines are a chain, and the gap before each of those becomes a newline.
#include "exec/launch.hpp"
#include "strings/lines.hpp"
#include "strings/rewrite.hpp"
#include "strings/sets.hpp"

namespace steppe::strings {
namespace {

struct SolidAndLeads : Classified {
  uint32_t space_flags;

  STEPPE_PORTABLE Several<2> operator()(int64_t i, Tables const& table) const {
    Chunk const text = chars.chunk(i);
    return {
        {~exec::flagged(map(text, table), space_flags) & chars.own(i), unicode::leads_of(text)}};
  }
};

/// The bytes that go; the characters that stay, but for the first of each row; and the first bytes
/// of words, and the end of the column.
struct Collapse {
  Rows rows;
  Span all;
  Marks solid;
  Mask leads;
  Mask row_starts;
  int32_t width;
  RowFinder finder;  ///< for wide lines

  STEPPE_PORTABLE void prefetch(int64_t i) const {
    solid.prefetch(i);
    leads.prefetch(i);
    row_starts.prefetch(i);
  }

  STEPPE_PORTABLE Several<3> operator()(int64_t i) const {
    uint32_t const mine = solid.word(i);
    uint32_t const starts = row_starts.word(i);
    uint32_t const words = mine & (starts | ~exec::funnel_shift(solid.word(i - 1), mine, 31));
    // An addition carries from a row's start through its whitespace, to its first word.
    uint32_t const seeds = starts | (is_leading(i) ? 1 : 0);
    uint32_t const carried = (~mine + (seeds & ~mine)) ^ ~mine;
    uint32_t const opening = carried | seeds;
    uint32_t const next = solid.word(i + 1) & ~row_starts.word(i + 1);
    uint32_t const gaps = exec::funnel_shift(mine & ~starts, next, 1) & ~mine & ~opening;
    uint32_t const own = i > 0 && i < all.end >> 5 ? ~0U : bits_of(all, i);
    uint32_t const chained = width > most_narrow_width ? long_rows(finder, i, width) : ~0U;
    return {{~(mine | gaps) & own, ((mine & leads.word(i) & ~opening) | gaps) & chained,
             (words | (starts & ~own)) & chained}};
  }

  /// A lane follows many lines' worth of text, which for wide lines would be a great many rows.
  STEPPE_RARE static uint32_t long_rows(RowFinder rows, int64_t i, int32_t width) {
    uint32_t bits = 0;
    rows.for_each_part(
        i, [&](int64_t, Span row, uint32_t part) { bits |= row.size() > width ? part : 0; });
    return bits;
  }

  /// Whether only whitespace lies between chunk `i` and the start of a row before it.
  [[nodiscard]] STEPPE_PORTABLE bool is_leading(int64_t i) const {
    uint32_t const solids = solid.word(i - 1);
    uint32_t const starts = row_starts.word(i - 1);
    if ((solids | starts) != 0) return (starts & ~solids) > solids;
    int64_t const first = i * chunk_bytes;
    if (i == 0 || first >= all.end) return false;
    // It matters only to a word, so a long run of whitespace is searched once.
    return (solid.word(i) | (solid.word(i + 1) & 1)) != 0 && is_blank_before(rows, solid, first);
  }

  STEPPE_RARE static bool is_blank_before(Rows rows, Marks solid, int64_t position) {
    int64_t const row =
        last_where(rows.count, [&](int64_t i) { return rows.start(i) <= position; });
    return solid.count({rows.start(row), position}) == 0;
  }
};

struct WithBreaks {
  Chars chars;
  Mask solid;
  Mask line_starts;

  STEPPE_PORTABLE Chunk operator()(int64_t i) const {
    Chunk text = chars.chunk(i);
    uint32_t const spaces = ~solid.word(i);
    uint32_t const breaks = line_starts.from(i * chunk_bytes + 1);
    STEPPE_UNROLL
    for (int j = 0; j < Chunk::count; ++j) {
      uint32_t const gap = exec::in_each_byte(' ') - exec::spread_ones(breaks, j) * (' ' - '\n');
      text[j] ^= (text[j] ^ gap) & exec::spread_bits(spaces, j);
    }
    return text;
  }
};

}  // namespace

Column wrap(Column const& input, int64_t width, Options options, Context const& context) {
  Job job("wrap", input, context, options.widen);
  job.expect(width >= 1, "width must be at least 1, not ", width);
  return job.for_each_row([&] {
    exec::Call const& call = job.call;
    int64_t const size = job.chars.end;
    int32_t const columns = as_position(std::min(width, size + 1));
    CharSet const spaces = set_of(call, options.whitespace);
    RowFinder const finder = columns > most_narrow_width ? job.finder() : RowFinder{};
    auto classes = mark(call, size, SolidAndLeads{{job.chars, spaces.map}, spaces.flags});
    auto collapsed =
        mark(call, size,
             Collapse{job.rows, job.chars, classes[0], classes[1], job.starts(), columns, finder});
    classes[1] = {};
    Owned<Mask> const line_starts =
        break_lines(job, std::move(collapsed[1]), std::move(collapsed[2]), columns);
    return rewrite(job, Removal{job.chars, collapsed[0], 1},
                   WithBreaks{job.chars, classes[0], line_starts});
  });
}

}  // namespace steppe::strings
