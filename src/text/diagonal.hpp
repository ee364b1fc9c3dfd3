// A band of up to 64 diagonals in one word that slides down a row with each column (Hyyrö, 2003).
//
// That is one step for each column, where strips (myers.hpp) overlap and take up to two. It needs
// the matches of two words at a time, for which only the CPU has room.
#pragma once

#include "text/myers.hpp"

namespace steppe::text {

/// The distance, or any number over the band's limit, which is below 64.
STEPPE_PORTABLE int32_t follow_diagonal(Band band, CodeReader longer, CodeReader shorter) {
  // At column c, bit 0 is row c - slack. Rows before the first hand on what they get.
  auto const slack = static_cast<int>(band.end_column(0));
  int32_t distance = band.rows - band.columns;
  uint64_t const last_diagonal = uint64_t{1} << (slack + distance);
  Steps<> steps = Steps<>::rising(slack);

  MatchTable<uint64_t, 1> tables[2];
  auto* upper = tables;
  auto* lower = tables + 1;
  auto const fill_lower = [&](int64_t row) {
    int64_t const padding = row < band.rows ? greater<int64_t>(-row, 0) : word_rows;
    add_rows<uint64_t>(*lower, 0, static_cast<int>(padding), longer);
  };
  int64_t row = band.top() - (band.top() > -slack ? word_rows : 0);
  fill_lower(row);
  for (int column = 0; column < band.columns && distance <= band.limit; row += word_rows) {
    std::swap(upper, lower);
    if (column > 0) lower->clear();
    fill_lower(row + word_rows);
    auto shift = static_cast<int>(column - slack - row);
    int const end = shift + lesser(word_rows - shift, band.columns - column);
    for (column += end - shift; shift < end; ++shift) {
      uint32_t const code = shorter.next();
      uint64_t const equal = (*upper)[code].words[0] >> shift | (*lower)[code].words[0]
                                                                    << 1 << (63 - shift);
      uint64_t const level = (((equal & steps.up) + steps.up) ^ steps.up) | equal | steps.down;
      uint64_t const not_up = (level | steps.up) & ~steps.down;
      steps = {(level & steps.up) | (not_up & ~(level >> 1)), level >> 1 & ~not_up};
      distance += (level & last_diagonal) == 0 ? 1 : 0;
    }
  }
  return distance;
}

}  // namespace steppe::text
