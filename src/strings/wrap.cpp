// wrap. Of each run of whitespace between two words one byte stays, a *gap*. The words that start
// lines are a chain, and the gap before each of those becomes a newline.
#include "exec/launch.hpp"
#include "strings/chain.hpp"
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
/// of words.
struct Collapse {
  RowFinder rows;
  Marks solid;
  Mask leads;
  Mask row_starts;
  int32_t width;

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
    uint32_t const own = i > 0 && i < rows.all.end >> 5 ? ~0U : bits_of(rows.all, i);
    uint32_t const chained = width > tuned(128, 10) ? long_rows(rows, i, width) : ~0U;
    return {{~(mine | gaps) & own, ((mine & leads.word(i) & ~opening) | gaps) & chained,
             words & chained}};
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
    if (i == 0 || first >= rows.all.end) return false;
    return solid.count({rows.start(rows.rare_row_around(first)), first}) == 0;
  }
};

/// A line may hold `width` characters, so the next starts at the last word within one more.
struct Lines {
  Marks characters;
  Marks words;
  RowFinder rows;
  int32_t width;

  /// Reads the masks once, word by word, and turns to `far_next` only for a long step.
  class Walker {
   public:
    STEPPE_PORTABLE explicit Walker(Lines const& lines) : lines_(lines) {}

    STEPPE_PORTABLE int64_t next(int64_t line) {
      if (line != expected_) seat(line);
      int room = lines_.width - used_;
      int64_t fitting = -1;
      STEPPE_NO_UNROLL
      for (int passed = 0;; ++passed) {
        int const count = exec::count_ones(characters_);
        uint32_t const openers = words_ & ~characters_;  // the first words of rows
        if (count > room || openers != 0) {
          uint32_t before = exec::below_lowest_one(openers);
          int const rest = exec::count_ones(characters_ & before);
          if (rest < room) return take(exec::lowest_one(openers));
          if (rest > room)
            before = room < 0 ? 0 : exec::low_bits(exec::nth_one(characters_, room) + 1);
          if ((words_ & before) != 0) return take(exec::highest_one(words_ & before));
          if (fitting >= 0) return expected_ = fitting;
          if (words_ != 0) return take(exec::lowest_one(words_));
        }
        if (words_ != 0) {
          int const last = exec::highest_one(words_);
          fitting = first_ + last;
          used_ = exec::count_ones(characters_ >> last >> 1);
          words_ = 0;
        } else {
          used_ += count;
        }
        room -= count;
        if (passed == near_words || first_ + chunk_bytes >= lines_.rows.all.end) {
          expected_ = -1;
          return far_next(lines_, line);
        }
        advance();
      }
    }

   private:
    static constexpr int near_words = tuned(8, 2);

    STEPPE_PORTABLE void advance() {
      first_ += chunk_bytes;
      if ((first_ & chunk_bytes) == 0) load();
      select();
    }

    STEPPE_PORTABLE void load() {
      both_characters_ = lines_.characters.pair_around(first_);
      both_words_ = lines_.words.pair_around(first_);
    }

    STEPPE_PORTABLE void select() {
      bool const is_high = (first_ & chunk_bytes) != 0;
      characters_ = is_high ? both_characters_.high : both_characters_.low;
      words_ = is_high ? both_words_.high : both_words_.low;
    }

    STEPPE_PORTABLE void seat(int64_t line) {
      first_ = line & -chunk_bytes;
      load();
      select();
      take(static_cast<int>(line & 31));
    }

    STEPPE_PORTABLE int64_t take(int bit) {
      characters_ &= ~1U << bit;
      words_ &= ~1U << bit;
      used_ = 0;
      return expected_ = first_ + bit;
    }

    Lines const& lines_;
    int64_t expected_ = -1;  ///< the line whose successor the rest is ready for
    int64_t first_ = 0;      ///< of the current chunk
    int used_ = 0;           ///< that line's characters before the chunk, less one
    uint32_t characters_ = 0;
    uint32_t words_ = 0;
    exec::WordPair both_characters_{};
    exec::WordPair both_words_{};
  };

  STEPPE_RARE static int64_t far_next(Lines const& lines, int64_t line) {
    int64_t const row_end = lines.rows.start(lines.rows.row_around(line) + 1);
    int64_t const overflow = lines.characters.nth({line + 1, row_end}, lines.width - 1);
    if (overflow < row_end) {
      // If the first character that does not fit is a gap, the word after it is next.
      int64_t const fitting = lines.words.last({line + 1, lesser(overflow + 2, row_end)});
      if (fitting > line) return fitting;
    }
    return lines.words.first({overflow, lines.rows.all.end});
  }

  [[nodiscard]] STEPPE_PORTABLE Walker walker() const { return Walker(*this); }

  /// A line that starts later also ends no sooner.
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
    auto collapsed =
        mark(call, size, Collapse{rows, classes[0], classes[1], job.starts(), columns});
    classes[1] = {};
    Owned<Mask> const line_starts =
        follow_chain(call, collapsed[2], {size, int64_t{columns} + 8, columns / 2 + 2},
                     Lines{collapsed[1], collapsed[2], rows, columns});
    collapsed[1] = collapsed[2] = {};
    return rewrite(job, Removal{job.chars, collapsed[0], 1},
                   WithBreaks{job.chars, classes[0], line_starts});
  });
}

}  // namespace steppe::strings
