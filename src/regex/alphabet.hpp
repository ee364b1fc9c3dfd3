// Cuts Unicode into the classes of characters that a pattern does not tell apart. `\w+@` has three,
// so its automata are as small as an ASCII pattern's.
#pragma once

#include <vector>

#include "regex/syntax.hpp"
#include "regex/tables.hpp"

namespace steppe::regex {

using Classes = std::vector<uint16_t>;

struct Alphabet {
  /// For each set of the pattern.
  std::vector<Classes> members;
  /// For each class. Kinds that the pattern has no assertion for count as `other_kind`.
  std::vector<Kind> kinds;

  // As in Tables.
  std::vector<uint8_t> column_of_byte;
  std::vector<uint16_t> leaf_of_block;
  std::vector<uint16_t> leaves;
  uint32_t last_newline_class = 0;
};

/// Throws Refusal.
Alphabet make_alphabet(Syntax const& syntax, bool ascii);

}  // namespace steppe::regex
