#include "strings/hits.hpp"

#include "exec/launch.hpp"
#include "strings/jumps.hpp"
#include "strings/mark.hpp"
#include "strings/two_way.hpp"
#include "unicode/utf8.hpp"

namespace steppe::strings {
namespace {

/// Comparing a needle of this size at every position is no slower than Two-Way.
constexpr int short_needle = tuned(32, 6);

/// Whether a text can make comparing in full take more than a few times its own size.
bool is_repetitive(std::string_view needle) {
  if (needle.size() <= short_needle) return false;
  std::size_t at = 0;
  for (int i = 0; i < tuned(8, 1) && at != std::string_view::npos; ++i) {
    at = needle.find(needle.substr(0, 4), at + 1);
  }
  return at != std::string_view::npos;
}

bool can_overlap(std::string_view needle) {
  std::vector<std::size_t> borders(needle.size() + 1);
  for (std::size_t i = 1, border = 0; i < needle.size(); borders[++i] = border) {
    while (border > 0 && needle[i] != needle[border]) border = borders[border];
    if (needle[i] == needle[border]) ++border;
  }
  return borders.back() > 0;
}

struct Needle : Literal {
  /// The places in chunk `i` where it lies wholly in `span`.
  [[nodiscard]] STEPPE_PORTABLE uint32_t in(Chars chars, Span span, int64_t i,
                                            Chunk const& text) const {
    uint32_t const heads =
        exec::matches(text, head, size) & bits_of({span.begin, span.end - size + 1}, i);
    if (size <= 4) return heads;
    if (exec::count_ones(heads) > few_positions && size <= short_needle)
      return starting_with(chars, i, heads, *this, 4);
    return exec::ones_where(heads, [&](int bit) {
      return exec::same_bytes(chars.bytes + (i * chunk_bytes + bit + 4), bytes + 4, size - 4);
    });
  }
};

struct Hits {
  Chars chars;
  Needle needle;
  Mask row_starts{};  ///< if given, no hit runs on into the next row

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    uint32_t const hits = needle.in(chars, chars, i, chars.chunk(i));
    if (!row_starts) return hits;
    uint32_t const mine = row_starts.word(i);
    uint32_t const next = row_starts.word(i + 1);
    int const size = needle.size;
    uint32_t crossing = 0;
    STEPPE_UNROLL
    for (int k = 1; k < 4; ++k) crossing |= k < size ? exec::funnel_shift(mine, next, k) : 0;
    if (size <= 4) return hits & ~crossing;
    return exec::ones_where(hits & ~crossing, [&](int bit) {
      int64_t const hit = i * chunk_bytes + bit;
      int64_t k = 4;
      while (k < size && (row_starts.from(hit + k) & exec::low_bits(size - k)) == 0) k += 32;
      return k >= size;
    });
  }
};

/// With no second needle, the second mask is the starts of characters.
struct TwoHits {
  Chars chars;
  Needle needle;
  Needle other;

  STEPPE_PORTABLE Several<2> operator()(int64_t i) const {
    Chunk const text = chars.chunk(i);
    return {{needle.in(chars, chars, i, text),
             other.size > 0 ? other.in(chars, chars, i, text) : unicode::leads_of(text)}};
  }
};

struct SearchLong {
  Chars chars;
  RowFinder rows;
  Texts needles;
  Bitmap validity;
  int64_t stretch;
  Mask hits;

  STEPPE_PORTABLE void operator()(int64_t number) const {
    int64_t const first = number * stretch;
    rows.for_each_in({first, first + stretch}, [&](int64_t row, Span span) {
      Run const needle = needles[row];
      if (needle.size <= short_needle || !validity[row]) return;
      // A search reads the whole needle, so it takes at least as much text.
      int64_t const stretches = divide_up(int64_t{needle.size}, stretch);
      if ((number - span.begin / stretch) % stretches != 0) return;
      Span const starts{greater(first, span.begin),
                        lesser(first + stretches * stretch, span.end - needle.size + 1)};
      if (starts.size() <= 0) return;
      int64_t word = 0;
      uint32_t bits = 0;
      auto const flush = [&] {
        if (bits != 0) exec::atomic_or(const_cast<uint32_t*>(hits.words) + word, bits);
        bits = 0;
      };
      TwoWay(needle).search(chars.bytes, starts, [&](int64_t hit) {
        if (hit >> 5 != word) flush();
        word = hit >> 5;
        bits |= 1U << (hit & 31);
      });
      flush();
    });
  }
};

struct HitsByRow {
  Chars chars;
  RowFinder rows;
  Texts needles;
  Bitmap validity;
  Mask long_hits;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    Chunk const text = chars.chunk(i);
    uint32_t hits = long_hits ? long_hits.word(i) : 0;
    rows.for_each_part(i, [&](int64_t row, Span span, uint32_t part) {
      if (!validity[row]) return;
      Run const run = needles[row];
      if (run.size == 0) {
        hits |= unicode::leads_of(text) & part;
      } else if (run.size <= short_needle) {
        hits |= Needle{{run, exec::load_bytes(run.bytes, run.size)}}.in(chars, span, i, text);
      }
    });
    return hits;
  }
};

Owned<Mask> long_hits(Job& job, Texts needles) {
  int64_t const stretch = greater<int64_t>(tuned(256, 20), 2 * int64_t{needles.size});
  Owned<Mask> hits = cleared_mask(job.call, job.chars.end);
  segments::for_each_index(
      job.call, divide_up(job.chars.end, stretch),
      SearchLong{job.chars, job.finder(), needles,
                 needles.is_column() ? job.validity().bitmap() : Bitmap{}, stretch, hits},
      8 * stretch);
  return hits;
}

Owned<Marks> repetitive_hits(Job& job, std::string_view needle) {
  return ranked(job.call, long_hits(job, job.texts(std::string(needle))), job.chars.end);
}

struct NeedleSize {
  Texts needles;
  Bitmap validity;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    return validity[row] ? needles[row].size : 0;
  }
};

struct SameLength {
  int32_t longest;

  [[nodiscard]] STEPPE_PORTABLE Kind kind(int64_t /*i*/, uint32_t hits) const {
    return {hits, longest};
  }
};

/// Chooses among the hits of a needle of up to 32 bytes. A state, like a cursor, is the bytes that
/// the last one chosen still covers.
struct ShortOverlaps {
  Mask hits;
  int32_t size;

  [[nodiscard]] STEPPE_PORTABLE int32_t entry_count(int64_t boundary) const {
    uint32_t const near = hits.word((boundary >> 5) - 1);
    return near == 0 ? 1 : 1 + greater(exec::highest_one(near) + size - chunk_bytes, 0);
  }

  STEPPE_PORTABLE static int32_t enter(int64_t /*boundary*/, int32_t state) { return state; }
  STEPPE_PORTABLE static int32_t exit_of(int32_t covered) { return covered; }
  STEPPE_PORTABLE static bool has_reset(int32_t /*covered*/) { return false; }

  STEPPE_PORTABLE static bool have_met(exec::Line mine, exec::Line guessed) {
    return mine.words[3] == guessed.words[3];
  }

  [[nodiscard]] STEPPE_PORTABLE exec::Line load(int64_t i) const {
    return exec::load(block_of(hits, i));
  }

  STEPPE_PORTABLE exec::Line cross(int32_t& covered, exec::Line chosen) const {
    uint32_t const others = exec::low_bits(size) - 1;
    STEPPE_UNROLL
    for (uint32_t& word : chosen.words) {
      word &= ~exec::low_bits(covered);
      STEPPE_NO_UNROLL
      for (uint32_t rest = word; rest != 0; rest &= (rest - 1) & word)
        word &= ~((rest & -rest) * others);
      covered = word == 0 ? 0 : greater(exec::highest_one(word) + size - chunk_bytes, 0);
    }
    return chosen;
  }
};

struct Limited {
  RowFinder rows;
  Marks marks;
  From from;
  int32_t limit;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    uint32_t const all = marks.word(i);
    if (all == 0) return 0;
    uint32_t kept = 0;
    rows.for_each_part(i, [&](int64_t, Span row, uint32_t part) {
      kept |= before_mark(marks, i, row, part, from, limit);
    });
    return all & kept;
  }
};

}  // namespace

Owned<Marks> hits_of(Job& job, std::string_view needle) {
  if (is_repetitive(needle)) return repetitive_hits(job, needle);
  return mark(job.call, job.chars.end, Hits{job.chars, {job.literal(needle)}});
}

std::array<Owned<Marks>, 2> hits_of(Job& job, std::string_view needle, std::string_view other) {
  if (is_repetitive(needle) || is_repetitive(other))
    return {hits_of(job, needle), hits_of(job, other)};
  return mark(job.call, job.chars.end,
              TwoHits{job.chars, {job.literal(needle)}, {job.literal(other)}});
}

std::array<Owned<Marks>, 2> hits_and_leads(Job& job, std::string_view needle) {
  if (is_repetitive(needle)) return {hits_of(job, needle), character_starts(job.call, job.chars)};
  return mark(job.call, job.chars.end, TwoHits{job.chars, {job.literal(needle)}, {}});
}

int32_t longest_of(Job& job, Texts needles) {
  if (!needles.is_column()) return needles.size;
  return static_cast<int32_t>(
      segments::greatest(job.call, job.rows.count, NeedleSize{needles, job.validity().bitmap()}));
}

Owned<Marks> hits_by_row(Job& job, Texts needles, int32_t longest) {
  Owned<Mask> const found = longest > short_needle ? long_hits(job, needles) : Owned<Mask>{};
  return mark(job.call, job.chars.end,
              HitsByRow{job.chars, job.finder(), needles, job.validity().bitmap(), found});
}

Owned<Marks> disjoint_hits(Job& job, std::string_view needle, From from, int32_t limit) {
  exec::Call const& call = job.call;
  int64_t const size = job.chars.end;
  Owned<Marks> hits = needle.empty() ? character_starts(call, job.chars)
                      : is_repetitive(needle)
                          ? repetitive_hits(job, needle)
                          : mark(call, size,
                                 Hits{job.chars,
                                      {job.literal(needle)},
                                      needle.size() > 1 ? job.starts() : Owned<Mask>{}});
  if (can_overlap(needle)) {
    if (from == From::right) hits = mirrored(call, hits, size);
    auto const length = static_cast<int32_t>(needle.size());
    Owned<Mask> const chosen =
        length <= short_needle
            ? follow_chain(call, {size, length, length}, Blocks<ShortOverlaps>{{hits, length}})
            : without_overlaps(call, hits, size, SameLength{length});
    hits = {};
    hits = from == From::right ? mirrored(call, chosen, size) : ranked(call, chosen, size);
  }
  return limited(job, std::move(hits), from, limit);
}

Owned<Marks> limited(Job& job, Owned<Marks> marks, From from, int32_t limit) {
  if (limit == beyond_any_row) return marks;
  return mark(job.call, job.chars.end, Limited{job.finder(), marks, from, limit});
}

}  // namespace steppe::strings
