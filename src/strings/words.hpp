// Words: runs of *solid* bytes, those of characters that are not whitespace, within one row.
#pragma once

#include "strings/job.hpp"

namespace steppe::strings {

// These take `part`, the bits of chunk `i` that belong to `row`.

/// The bytes that follow a solid one.
STEPPE_PORTABLE uint32_t after_solid(Mask solid, int64_t i, Span row, uint32_t part) {
  uint32_t const earlier = row.begin < i * chunk_bytes ? solid.word(i - 1) : 0;
  return exec::funnel_shift(earlier, solid.word(i) & part, 31) & part;
}

/// The bytes that a solid one follows.
STEPPE_PORTABLE uint32_t before_solid(Mask solid, int64_t i, Span row, uint32_t part) {
  uint32_t const later = row.end > (i + 1) * chunk_bytes ? solid.word(i + 1) : 0;
  return exec::funnel_shift(solid.word(i) & part, later, 1) & part;
}

struct Words {
  Owned<Marks> solid;
  Owned<Marks> firsts;  ///< the first byte of each word
  Owned<Marks> lasts;

  Words(Job& job, Whitespace whitespace);
  Words(Job& job, Owned<Marks> solid_bytes);
};

/// A list of the words of each row. Null rows must have no bytes.
Column list_words(Job& job, Owned<Marks> solid);

}  // namespace steppe::strings
