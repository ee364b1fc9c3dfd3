// Tokens are the words (strings/words.hpp) that are left when the delimiters count as whitespace.
#pragma once

#include "steppe/text.hpp"
#include "strings/job.hpp"

namespace steppe::text {

using namespace strings;

void check_delimiters(Job const& job, Delimiters const& delimiters);

/// The bytes that belong to tokens.
Owned<Marks> token_bytes(Job& job, Delimiters const& delimiters, Whitespace whitespace);

/// The first byte of each character and of each row, and the end of the last. So not even invalid
/// text has a character in two rows.
Owned<Marks> character_bounds(Job& job);

/// The offsets of lists that have an item for each of their row's `marks`.
Buffer offsets_by_rank(Job const& job, Marks marks, Type const& list_type);

/// `seeds`, and the runs of `through` that follow one. With `carry`, there is a seed before bit 0.
STEPPE_PORTABLE uint32_t smear(uint32_t seeds, uint32_t through, bool carry) {
  return seeds | (through & ~(through + ((seeds << 1 | uint32_t{carry}) & through)));
}

}  // namespace steppe::text
