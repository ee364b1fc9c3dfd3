// wrap. Of each run of whitespace between two words one byte stays, a *gap*. The words that start
// lines are a chain, and the gap before each of those becomes a newline.
#include "exec/launch.hpp"
#include "strings/chain.hpp"
#include "strings/rewrite.hpp"
#include "strings/sets.hpp"
#include "strings/words.hpp"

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

/// The bytes that go; the characters that stay; and the words of rows that may need a break.
struct Collapse {
  RowFinder rows;
  Marks solid;
  Mask leads;
  int32_t width;

  STEPPE_PORTABLE Several<3> operator()(int64_t i) const {
    uint32_t const mine = solid.word(i);
    uint32_t gaps = 0;
    uint32_t words = 0;
    rows.for_each_part(i, [&](int64_t, Span row, uint32_t part) {
      bool const has_begun = solid.last({row.begin, i * chunk_bytes}) >= row.begin;
      uint32_t const leading = has_begun ? 0 : exec::below_lowest_one(mine & part);
      gaps |= before_solid(solid, i, row, part) & ~mine & ~leading;
      if (row.size() > width) words |= mine & part & ~after_solid(solid, i, row, part);
    });
    return {{~(mine | gaps) & bits_of(rows.all, i), (mine & leads.word(i)) | gaps, words}};
  }
};

struct Lines {
  RowFinder rows;
  Marks characters;
  Marks words;
  int32_t width;

  struct Walker {
    Lines const& lines;
    int64_t row = -1;
    int64_t row_end = 0;

    /// The word that starts the line after the one that `word` starts.
    STEPPE_PORTABLE int64_t next(int64_t word) {
      if (word >= row_end) enter_row_of(word);
      int64_t overflow = lines.characters.nth({word, row_end}, lines.width);
      if (overflow < row_end) {
        // If the first character that does not fit is a gap, the word after it is next.
        int64_t const fitting = lines.words.last({word + 1, lesser(overflow + 2, row_end)});
        if (fitting > word) return fitting;
      }
      return lines.words.first({overflow, lines.rows.all.end});
    }

    STEPPE_PORTABLE void enter_row_of(int64_t word) {
      if (row >= 0) row_end = lines.rows.start(++row + 1);
      if (word < row_end) return;
      row = lines.rows.row_around(word);
      row_end = lines.rows.start(row + 1);
    }
  };

  [[nodiscard]] STEPPE_PORTABLE Walker walker() const { return {*this}; }

  [[nodiscard]] STEPPE_PORTABLE int64_t furthest(int64_t boundary) const {
    int64_t const word = words.last({0, boundary});
    return word < 0 ? boundary : walker().next(word);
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
      uint32_t const gap =
          exec::in_each_byte(' ') ^ (exec::spread_bits(breaks, j) & exec::in_each_byte(' ' ^ '\n'));
      text[j] ^= (text[j] ^ gap) & exec::spread_bits(spaces, j);
    }
    return text;
  }
};

}  // namespace

Column wrap(Column const& input, int64_t width, Options options, Context const& context) {
  Job job("wrap", input, context);
  job.expect(width >= 1, "width must be at least 1, not ", width);
  return job.for_each_row([&] {
    exec::Call const& call = job.call;
    int64_t const size = job.chars.end;
    int32_t const columns = as_position(std::min(width, size + 1));
    CharSet const spaces = set_of(call, options.whitespace);
    RowFinder const& rows = job.finder();
    auto classes = mark(call, size, SolidAndLeads{{job.chars, spaces.map}, spaces.flags});
    auto collapsed = mark(call, size, Collapse{rows, classes[0], classes[1], columns});
    classes[1] = {};
    Owned<Mask> const line_starts =
        follow_chain(call, collapsed[2], {size, int64_t{columns} + 8, columns / 2 + 2},
                     Lines{rows, collapsed[1], collapsed[2], columns});
    collapsed[1] = collapsed[2] = {};
    return rewrite(job, Removal{job.chars, collapsed[0], 1},
                   WithBreaks{job.chars, classes[0], line_starts});
  });
}

}  // namespace steppe::strings
