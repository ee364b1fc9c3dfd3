#include "strings/lines.hpp"

#include "exec/launch.hpp"
#include "strings/jumps.hpp"

namespace steppe::strings {
namespace {

/// Jumps from the first word of a line to that of the next.
struct WideLines {
  Marks characters;
  RowFinder rows;
  int32_t width;

  [[nodiscard]] STEPPE_PORTABLE Hop hop(Jumps<WideLines> const& words, int64_t line) const {
    return {1U << (line & 31), next(words, line)};
  }

  /// As `characters.nth`. They are dense, so a few leaps get nearer than a search of as many steps.
  [[nodiscard]] STEPPE_PORTABLE int64_t skip(Span span, int skipped) const {
    int64_t const wanted = characters.rank(span.begin) + skipped;
    STEPPE_NO_UNROLL
    for (int leaps = 0; leaps < 12 && skipped > tuned(15, 2) && span.size() > 0; ++leaps) {
      span.begin = lesser(span.begin + skipped, span.end);
      skipped = static_cast<int>(wanted - characters.rank(span.begin));
    }
    return characters.nth(span, skipped);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t next(Jumps<WideLines> const& words, int64_t line) const {
    int64_t const row_end = rows.start(rows.row_around(line) + 1);
    int64_t const overflow = skip({line + 1, row_end}, width - 1);
    if (overflow < row_end) {
      // If the first character that does not fit is a gap, the word after it is next.
      int64_t const fitting = words.nodes.last({line + 1, lesser(overflow + 2, row_end)});
      if (fitting > line) return fitting;
    }
    return words.nodes.first({overflow, words.size});
  }

  /// A line that starts later also ends no sooner.
  [[nodiscard]] STEPPE_PORTABLE int64_t furthest(Jumps<WideLines> const& words,
                                                 int64_t boundary) const {
    int64_t const word = words.nodes.last({0, boundary});
    return word < 0 ? boundary : next(words, word);
  }
};

/// Goes word by word. Only the start of the next word tells whether one fits, so that is where it
/// sets the word's bit. A state is the words of the line before the last one to start.
struct NarrowLines {
  /// The first three count characters, modulo 2^32, from the start of the segment.
  struct Cursor {
    uint32_t passed;
    uint32_t line;
    uint32_t word;
    int32_t words_before;
    uint32_t openers;  ///< not zero once it has passed the first word of a row
  };

  Marks characters;
  Marks words;
  uint32_t width;

  [[nodiscard]] STEPPE_PORTABLE int32_t entry_count(int64_t boundary) const {
    int64_t const last = greater<int64_t>(words.last({0, boundary}), 0);
    int64_t const earliest =
        greater<int64_t>(characters.nth_last({0, last}, static_cast<int>(width)), 0);
    return greater(static_cast<int32_t>(words.count({earliest, last})), 1) + 1;
  }

  [[nodiscard]] STEPPE_PORTABLE Cursor enter(int64_t boundary, int32_t state) const {
    auto const start_of = [&](int skipped) {
      int64_t const word = words.nth_last({0, boundary}, skipped);
      return ~static_cast<uint32_t>(characters.count({word + 1, boundary}));
    };
    uint32_t const word = start_of(0);
    return {0, state == 0 ? word : start_of(state), word, state, 0};
  }

  STEPPE_PORTABLE static int32_t exit_of(Cursor cursor) { return cursor.words_before; }
  STEPPE_PORTABLE static bool has_reset(Cursor cursor) { return cursor.openers != 0; }

  /// Two chains go on alike once they start a line at the same word.
  STEPPE_PORTABLE static bool have_met(exec::Line mine, exec::Line guessed) {
    uint32_t shared = 0;
    STEPPE_UNROLL
    for (int j = 0; j < 4; ++j) shared |= mine.words[j] & guessed.words[j];
    return shared != 0;
  }

  struct Block {
    exec::Line counted;
    exec::Line starts;
  };

  [[nodiscard]] STEPPE_PORTABLE Block load(int64_t i) const {
    return {exec::load(block_of(characters, i)), exec::load(block_of(words, i))};
  }

  STEPPE_PORTABLE exec::Line cross(Cursor& cursor, Block const& block) const {
    exec::Line const& counted = block.counted;
    exec::Line const& starts = block.starts;
    exec::Line breaks{};
    STEPPE_UNROLL
    for (int j = 0; j < 4; ++j) {
      cursor.openers |= starts.words[j] & ~counted.words[j];
      STEPPE_NO_UNROLL
      for (uint32_t rest = starts.words[j]; rest != 0; rest &= rest - 1) {
        uint32_t const through = rest ^ (rest - 1);
        uint32_t const word = cursor.passed + exec::count_ones(counted.words[j] & through) - 1;
        // The first word of a row has no gap before it, and its first character is not counted.
        bool const opens = (rest & through & ~counted.words[j]) != 0;
        bool const overflows = word - cursor.line > (opens ? width - 1 : width + 1);
        if (overflows) breaks.words[j] |= rest & through;
        cursor.line = opens ? word : overflows ? cursor.word : cursor.line;
        cursor.words_before = opens ? 0 : overflows ? 1 : cursor.words_before + 1;
        cursor.word = word;
      }
      cursor.passed += exec::count_ones(counted.words[j]);
    }
    return breaks;
  }
};

/// Moves each bit back from a word to the one before it.
struct OneWordBack {
  Marks words;
  Mask late;
  int64_t size;
  uint32_t* moved;

  STEPPE_PORTABLE void prefetch(int64_t i) const {
    words.prefetch(i);
    late.prefetch(i);
  }

  STEPPE_PORTABLE void operator()(int64_t i) const { moved[i] = word(i); }

  [[nodiscard]] STEPPE_PORTABLE uint32_t word(int64_t i) const {
    uint32_t const mine = exec::reverse_bits(words.word(i));
    uint32_t const next = words.word(i + 1);
    uint32_t const own_late = late.word(i);
    uint32_t const next_late = late.word(i + 1);
    if (mine == 0) return 0;
    uint32_t const carried =
        (next != 0 ? (next_late & next & -next) != 0 : is_far_word_late(*this, i)) ? 1 : 0;
    // Turned round, an addition carries each bit on to the next word.
    return exec::reverse_bits((~mine + (exec::reverse_bits(own_late) << 1 | carried)) & mine);
  }

  STEPPE_RARE static bool is_far_word_late(OneWordBack const& it, int64_t i) {
    int64_t const word = it.words.first({(i + 1) * chunk_bytes, it.size});
    return word < it.size && it.late[word];
  }
};

}  // namespace

Owned<Mask> break_lines(Job& job, Owned<Marks> characters, Owned<Marks> words, int32_t width) {
  int64_t const end = job.chars.end;
  ChainShape shape{end, int64_t{width} + 8, width / 2 + 2};
  if (width > most_narrow_width) {
    // Each step is a chain of loads, and with 16 of them the exits take an eighth of the text.
    shape.steps_in_segment = tuned(16, 2);
    return follow_chain(job.call, shape,
                        Jumps<WideLines>{words, end, {characters, job.finder(), width}});
  }
  shape.size = end + 1;
  shape.steps_in_segment = tuned(128, 2);
  Owned<Mask> const late = follow_chain(
      job.call, shape, Blocks<NarrowLines>{{characters, words, static_cast<uint32_t>(width)}});
  // The characters are done with, and their memory takes the result.
  segments::for_each_index(
      job.call, Mask::word_count(end),
      OneWordBack{words, late, end + 1, const_cast<uint32_t*>(characters.words)});
  return mask_of(std::move(characters));
}

}  // namespace steppe::strings
