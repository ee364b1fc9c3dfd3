// BERT's normaliser, as a step of a tokeniser.
#pragma once

#include "steppe/tokenizers.hpp"
#include "strings/char_map.hpp"
#include "strings/multiple.hpp"

namespace steppe::text::model {

using namespace strings;

/// The characters that BERT makes words of their own: punctuation, ASCII's symbols, and perhaps the
/// CJK ideographs.
std::vector<unicode::Range> isolated_characters(bool with_chinese);

/// Those of `tokens`, together with any `earlier` ones. The leftmost win, and then the longest.
Occurrences find_added(Job& job, std::vector<std::string> tokens, Occurrences earlier = {});

/// Reopens the job on its text, normalised but with no space added or changed. Added tokens stay as
/// they are, and `added` follows them to their new places.
void normalize_input(Job& job, Normalization steps, Occurrences& added);

}  // namespace steppe::text::model
