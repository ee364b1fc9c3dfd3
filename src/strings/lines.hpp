// Fills lines greedily with words.
#pragma once

#include "strings/job.hpp"

namespace steppe::strings {

/// Trying every entry word by word costs in proportion to the width, and jumping does not.
constexpr int most_narrow_width = tuned(128, 12);

/// The words that start lines; the first word of a row may or may not be among them. `words` has
/// the first byte of each and the end of the column. `characters` has those of the words and one
/// between each two, but not the first of a row.
Owned<Mask> break_lines(Job& job, Owned<Marks> characters, Owned<Marks> words, int32_t width);

}  // namespace steppe::strings
