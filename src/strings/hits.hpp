// Where a needle occurs, in time that is linear for every needle and text.
//
// Whole chunks are compared with a needle's first four bytes, and the few candidates with the rest.
// That would be quadratic for a long needle whose start keeps recurring in it, so those go to the
// Two-Way algorithm of Crochemore and Perrin, a lane to each stretch of text.
#pragma once

#include <array>

#include "strings/job.hpp"

namespace steppe::strings {

enum class From : uint8_t { left, right };

// Hits may overlap. For one needle, which is not empty, they may also run on into the next row.

Owned<Marks> hits_of(Job& job, std::string_view needle);

/// From one read of the text, as a rule.
std::array<Owned<Marks>, 2> hits_of(Job& job, std::string_view needle, std::string_view other);

/// The hits, and `character_starts`.
std::array<Owned<Marks>, 2> hits_and_leads(Job& job, std::string_view needle);

/// The size of the longest of `needles` in a row that is not null. For a column it waits.
int32_t longest_of(Job& job, Texts needles);

/// Each row's own needle, within the row. An empty one is before each character, and a null row has
/// none.
Owned<Marks> hits_by_row(Job& job, Texts needles, int32_t longest);

/// The hits that a search `from` one end of each row finds, if it goes on after each: at most
/// `limit`.
Owned<Marks> disjoint_hits(Job& job, std::string_view needle, From from, int32_t limit);

/// Keeps `limit` marks in each row.
Owned<Marks> limited(Job& job, Owned<Marks> marks, From from, int32_t limit);

/// Those of `part`, a row's bits of chunk `i`, that come before mark number `number` of the row,
/// counting from 0 and `from` one end.
STEPPE_PORTABLE uint32_t before_mark(Marks marks, int64_t i, Span row, uint32_t part, From from,
                                     int64_t number) {
  int64_t const first = i * chunk_bytes;
  number -= marks.count(from == From::left ? Span{row.begin, greater(first, row.begin)}
                                           : Span{lesser(first + chunk_bytes, row.end), row.end});
  uint32_t const mine = marks.word(i) & part;
  int const count = exec::count_ones(mine);
  if (number < 0 || number >= count) return number < 0 ? 0 : part;
  auto const skipped = static_cast<int>(number);
  return part &
         (from == From::left ? exec::low_bits(exec::nth_one(mine, skipped))
                             : ~exec::low_bits(exec::nth_one(mine, count - 1 - skipped) + 1));
}

}  // namespace steppe::strings
