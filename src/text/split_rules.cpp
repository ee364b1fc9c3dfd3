// The split patterns as arithmetic on masks. With L for \p{L} and N for \p{N}, they are
//
//     gpt2     '(?:[sdmt]|ll|ve|re)| ?L+| ?N+| ?[^\sLN]+|\s+(?!\S)|\s+
//     cl100k   '(?i:[sdmt]|ll|ve|re)|[^\r\nLN]?L+|N{1,3}|
//     ?[^\sLN]+[\r\n]*|\s+$|\s*[\r\n]|\s+(?!\S)|\s
//
// and llama3 is cl100k without `\s+$`. Whether a piece starts at a character follows from the kinds
// of the few around it, but for two of cl100k's choices, which ask the Rank engine about whole
// runs.
#include "text/split_rules.hpp"

#include "exec/launch.hpp"
#include "strings/mark.hpp"
#include "strings/sets.hpp"

namespace steppe::text::model {
namespace {

using namespace strings;

/// Three bits. Any other character is a *symbol*, as is the apostrophe.
enum SplitKind : uint8_t {
  letter_kind = 1,
  number_kind = 2,
  apostrophe_kind = 3,
  white_kind = 4,
  space_kind = white_kind | 1,
  newline_kind = white_kind | 2,
};

CharMap split_kinds(exec::Call const& call) {
  static auto& map = *new Lasting<Owned<CharMap>>;
  return map.get(call, [](exec::Call const& own) {
    CharValues values;
    values.flag(ranges_of(unicode::Property::alpha), letter_kind);
    values.flag(unicode::general_category("N").value_or(std::vector<unicode::Range>()),
                number_kind);
    values.flag(ranges_of(unicode::Property::white_space), white_kind);
    values.set('\'', apostrophe_kind);
    values.set(' ', space_kind);
    values.set('\n', newline_kind);
    values.set('\r', newline_kind);
    return values.upload(own);
  });
}

/// The three bits of each byte's kind, and the first bytes of the characters.
struct KindBits : Classified {
  STEPPE_PORTABLE Several<4> operator()(int64_t i, Tables const& table) const {
    Chunk const text = chars.chunk(i);
    Chunk const kinds = map(text, table);
    return {{exec::flagged(kinds, 1), exec::flagged(kinds, 2), exec::flagged(kinds, 4),
             unicode::leads_of(text)}};
  }
};

struct KindMasks {
  Chars chars;
  Mask bits[3];
  Marks leads;
  Mask bounds;
};

/// Masks of a chunk, with 16 positions on each side.
struct Vicinity {
  static constexpr int margin = 16;

  uint64_t bounds;
  uint64_t leads;
  uint64_t white;
  uint64_t space;
  uint64_t newline;
  uint64_t letter;
  uint64_t number;
  uint64_t symbol;
  uint64_t apostrophe;

  STEPPE_PORTABLE Vicinity(KindMasks const& masks, int64_t i)
      : bounds(around(masks.bounds, i)),
        leads(around(masks.leads, i) | bounds),
        white(around(masks.bits[2], i)) {
    uint64_t const one = around(masks.bits[0], i);
    uint64_t const two = around(masks.bits[1], i);
    space = white & one;
    newline = white & two;
    letter = ~white & one & ~two;
    number = ~white & two & ~one;
    symbol = ~white & ~(one ^ two);
    apostrophe = one & two;
  }

  STEPPE_PORTABLE static uint32_t own(uint64_t bits) {
    return static_cast<uint32_t>(bits >> margin);
  }

  /// The bytes that follow one of `bits`.
  [[nodiscard]] STEPPE_PORTABLE uint64_t after(uint64_t bits) const { return bits << 1 & ~bounds; }

  [[nodiscard]] STEPPE_PORTABLE uint64_t run_starts(uint64_t bits) const {
    return bits & ~after(bits);
  }

  /// The first bytes of the characters among `bits` that something other than whitespace follows.
  [[nodiscard]] STEPPE_PORTABLE uint64_t before_solid(uint64_t bits) const {
    bits &= (~white & ~bounds) >> 1;
    STEPPE_UNROLL
    for (int k = 0; k < 2; ++k) bits = (bits & leads) | (bits & ~leads) >> 1;
    return bits;
  }

  /// Every byte of the characters that start at `bits`.
  [[nodiscard]] STEPPE_PORTABLE uint64_t whole(uint64_t bits) const {
    STEPPE_UNROLL
    for (int k = 0; k < 3; ++k) bits |= bits << 1 & ~leads;
    return bits;
  }

  /// Makes a piece of each contraction whose apostrophe is among `starts`.
  [[nodiscard]] STEPPE_PORTABLE uint32_t with_contractions(uint64_t starts, Chars chars, int64_t i,
                                                           bool ignores_case) const {
    uint64_t const reaching = uint64_t{0x7ffffffff} << (margin - 3);
    STEPPE_NO_UNROLL
    for (uint64_t rest = starts & apostrophe & reaching; rest != 0; rest &= rest - 1) {
      int const bit = exec::lowest_or_64(rest);
      int const size =
          suffix_size(chars.word_at(i * chunk_bytes + bit - margin) >> 8, ignores_case);
      if (size == 0 || (bounds >> (bit + 1) & exec::low_bits(size)) != 0) continue;
      starts = (starts & ~(uint64_t{2} << bit)) | uint64_t{2} << (bit + size);
    }
    return own(starts | bounds);
  }

 private:
  STEPPE_PORTABLE static uint64_t around(Mask mask, int64_t i) {
    return mask.word(i - 1) >> margin | uint64_t{mask.word(i)} << margin |
           uint64_t{mask.word(i + 1)} << (margin + 32);
  }

  STEPPE_PORTABLE static int suffix_size(uint32_t bytes, bool ignores_case) {
    constexpr uint32_t long_s = 0xbfc5;  // which folds to "s"
    if (ignores_case && (bytes & 0xffff) == long_s) return 2;
    if (ignores_case) bytes |= 0x2020;
    uint32_t const first = bytes & 255;
    uint32_t const second = bytes >> 8 & 255;
    if (first == 's' || first == 'd' || first == 'm' || first == 't') return 1;
    bool const has_two =
        first == 'l' ? second == 'l' : (first == 'v' || first == 'r') && second == 'e';
    return has_two ? 2 : 0;
  }
};

struct Gpt2Starts : KindMasks {
  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    Vicinity const is(*this, i);
    uint64_t const runs =
        is.run_starts(is.letter) | is.run_starts(is.number) | is.run_starts(is.symbol);
    uint64_t const starts =
        (runs & ~is.after(is.space)) | is.run_starts(is.white) | is.before_solid(is.white);
    return is.with_contractions(starts, chars, i, false);
  }
};

/// Where runs of numbers, of newlines, and of other whitespace start and end.
struct RunEdges : KindMasks {
  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    Vicinity const is(*this, i);
    auto const edges = [](uint64_t bits) { return bits ^ bits << 1; };
    return Vicinity::own(edges(is.number) | edges(is.newline) | edges(is.white) | is.bounds);
  }
};

struct Cl100kStarts : KindMasks {
  Marks runs;
  bool joins_final_whitespace;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    Vicinity const is(*this, i);
    uint64_t const blank = is.white & ~is.newline;
    uint64_t const symbols = is.run_starts(is.symbol) & ~is.after(is.space);
    uint64_t const letters = is.run_starts(is.letter) & ~is.after(is.whole(symbols) | blank);
    uint64_t const whitespace = is.run_starts(is.white) & ~(is.newline & is.after(is.symbol));
    uint32_t const indents =
        exec::ones_where(Vicinity::own(blank & is.after(is.newline)),
                         [&](int bit) { return indent_starts_piece(i * chunk_bytes + bit); });
    return is.with_contractions(symbols | letters | whitespace | is.before_solid(blank), chars, i,
                                true) |
           indents | every_third(i, Vicinity::own(is.number), Vicinity::own(is.leads));
  }

 private:
  /// It does if symbols took the newlines before it, or no later newline takes it along.
  [[nodiscard]] STEPPE_PORTABLE bool indent_starts_piece(int64_t position) const {
    int64_t const newlines = runs.last({chars.begin, position});
    int64_t const before = newlines - 1;
    if (!bounds[newlines] && !bits[2][before] && bits[0][before] == bits[1][before]) return true;
    int64_t const end = runs.first({position + 1, chars.end});
    return bounds[end] ? !joins_final_whitespace : !bits[2][end];
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t every_third(int64_t i, uint32_t numbers,
                                                     uint32_t own_leads) const {
    if (numbers == 0) return 0;
    int64_t const first = i * chunk_bytes;
    uint32_t const edges = runs.word(i);
    int count = 0;
    if ((numbers & ~edges & 1) != 0) {
      count = static_cast<int>(leads.count({runs.last({chars.begin, first}), first}));
    }
    return exec::ones_where(numbers & own_leads, [&](int bit) {
      if ((edges >> bit & 1) != 0) count = 0;
      return count++ % 3 == 0;
    });
  }
};

}  // namespace

Owned<Mask> split_pieces(Job const& job, Mask bounds, SplitRule rule) {
  exec::Call const& call = job.call;
  int64_t const size = job.chars.end;
  auto const kinds = mark(call, size, KindBits{{job.chars, split_kinds(call)}});
  KindMasks const masks{job.chars, {kinds[0], kinds[1], kinds[2]}, kinds[3], bounds};
  if (rule == SplitRule::gpt2) return mask_of(mark(call, size, Gpt2Starts{masks}));
  Owned<Marks> const runs = mark(call, size, RunEdges{masks});
  return mask_of(mark(call, size, Cl100kStarts{masks, runs, rule == SplitRule::cl100k}));
}

}  // namespace steppe::text::model
