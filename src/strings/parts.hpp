// A result whose items are *parts*: the bytes that one row has in one chunk.
//
//     chunks   |a b c d|e f g h|       rows "ab", "cdefg", "" and "h"
//     parts     ab  cd  efg  ""  h  ""
//
// The Rewrite engine knows nothing of rows, so it can neither reorder a row's bytes nor add to an
// empty one. A part knows its row, and is still bounded work.
//
// Cost: four launches and a bit for each part, before those of `assemble`.
#pragma once

#include "strings/results.hpp"

namespace steppe::strings {

struct Part {
  int64_t row;
  Span span;  ///< of the whole row
  int64_t chunk;

  [[nodiscard]] STEPPE_PORTABLE uint32_t bits() const { return bits_of(span, chunk); }

  /// Each row has one, in the chunk of its end. It may have no bytes.
  [[nodiscard]] STEPPE_PORTABLE bool is_last() const { return chunk == span.end >> 5; }

  /// The part that is as far from the row's end as this one is from its start.
  [[nodiscard]] STEPPE_PORTABLE Part mirrored() const {
    return {row, span, (span.begin >> 5) + (span.end >> 5) - chunk};
  }
};

/// The input of a rule for `map_parts_to_text`.
struct Parts {
  Chars chars;
  Rows text_rows;
  Bitmap validity;
  Marks firsts;  ///< of each row's parts, and the end

  [[nodiscard]] int64_t count() const { return text_rows.count + (chars.end >> 5); }

  [[nodiscard]] STEPPE_PORTABLE Part part(int64_t i) const {
    int64_t const row = firsts.rank(i + 1) - 1;
    return {row, text_rows[row], i - row};
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t slot(int64_t i) const {
    return firsts[i] ? firsts.rank(i) : -1;
  }
};

/// It fixes the job's validity.
Owned<Parts> parts_of(Job& job);

template <class Rule>
Column map_parts_to_text(Job& job, Rule const& rule) {
  Assembled const made = assemble_text(job, rule.count(), job.rows.count, rule);
  return job.text(made.type, made.offsets, made.bytes);
}

}  // namespace steppe::strings
