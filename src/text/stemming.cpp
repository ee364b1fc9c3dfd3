// is_letter and porter_stemmer_measure.
//
// A y that does not start its row is the opposite of the letter before it, so a run of them takes
// turns. Every other byte is an *anchor*, whose kind is its own, and the kind of any byte follows
// from the last anchor and the parity of the distance to it.
#include "exec/launch.hpp"
#include "strings/characters.hpp"
#include "strings/mark.hpp"
#include "strings/results.hpp"
#include "text/tokens.hpp"

namespace steppe::text {
namespace {

struct FindAnchors {
  struct Tables {
    uint8_t flags[256];
  };

  Chars chars;
  Mask row_starts;

  template <class Team>
  STEPPE_PORTABLE void stage(Team team, Tables& tables) const {
    team.for_each(256, [&](int c) {
      bool const is_vowel = c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u';
      tables.flags[c] = is_vowel ? 0x80 : c == 'y' ? 0x40 : 0;
    });
  }

  /// The anchors, and the vowels among them.
  STEPPE_PORTABLE Several<2> operator()(int64_t i, Tables const& tables) const {
    Chunk const flags = exec::through_table(chars.chunk(i), tables.flags);
    return {{~exec::top_bits([&](int j) { return flags[j] << 1; }) | row_starts.word(i),
             exec::top_bits([&](int j) { return flags[j]; })}};
  }
};

struct Vowels {
  Marks anchors;
  Mask anchored_vowels;

  STEPPE_PORTABLE bool operator[](int64_t position) const {
    int64_t const anchor = anchors.last({0, position + 1});
    return anchored_vowels[anchor] != ((position - anchor) % 2 != 0);
  }
};

Owned<Vowels> vowels_of(Job& job) {
  auto const marks = mark(job.call, job.chars.end, FindAnchors{job.chars, job.starts()});
  job.keep(marks[1].storage);
  return {{marks[0], marks[1]}, marks[0].storage};
}

/// The consonants that follow a vowel, whatever their row.
struct Changes {
  Vowels vowels;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    constexpr uint32_t odd = 0xaaaaaaaa;
    bool const after_vowel = i > 0 && vowels[i * chunk_bytes - 1];
    uint32_t const anchors = vowels.anchors.word(i);
    // With the odd positions flipped, a run of y's repeats the bit before it.
    uint32_t const mine =
        odd ^ smear((vowels.anchored_vowels.word(i) ^ odd) & anchors, ~anchors, !after_vowel);
    return ~mine & (mine << 1 | uint32_t{after_vowel});
  }
};

struct Measure {
  Rows rows;
  Marks changes;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    Span const span = rows[row];
    return changes.count({lesser(span.begin + 1, span.end), span.end});
  }
};

struct IsLetter {
  Rows rows;
  Characters characters;
  Vowels vowels;
  Numbers indices;
  bool wants_vowel;

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    Span const span = rows[row];
    int32_t const index = as_position(indices[row]);
    if (index < 0 && (-index > span.size() || characters.count(span, -index) < -index))
      return false;
    int64_t const position = characters.position(span, index);
    return position < span.end && vowels[position] == wants_vowel;
  }
};

}  // namespace

Column is_letter(Column const& input, Letter kind, Integer const& index, Context const& context) {
  Job job("is_letter", input, context);
  job.check("index", index);
  return job.for_each_row([&] {
    return map_to_booleans(
        job, IsLetter{job.rows, Characters::of(job, Characters::is_far(index)), vowels_of(job),
                      job.numbers(index), kind == Letter::vowel});
  });
}

Column porter_stemmer_measure(Column const& input, Context const& context) {
  Job job("porter_stemmer_measure", input, context);
  return job.for_each_row([&] {
    return map_to_integers(
        job, Measure{job.rows, mark(job.call, job.chars.end, Changes{vowels_of(job)})});
  });
}

}  // namespace steppe::text
