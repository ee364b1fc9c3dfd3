// A pattern as a tree, with its flags already applied.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "regex/charset.hpp"
#include "steppe/regex.hpp"

namespace steppe::regex {

enum class Assertion : std::uint8_t {
  row_start,
  row_end,
  row_end_or_last_newline,
  line_start,
  line_end,
  word_boundary,
  no_word_boundary,
};

struct Term {
  enum class Kind : std::uint8_t { character, assertion, sequence, choice, group, repeat };
  static constexpr int unbounded = -1;

  Kind kind;
  int byte_offset;
  /// The number of a character's set, an Assertion, or the number of a group.
  int value = 0;
  int min_count = 0;
  int max_count = 0;
  bool is_greedy = true;
  std::vector<Term> parts{};
};

struct WrittenSet {
  CharSet members;
  int byte_offset;  ///< where it first appears
};

struct Syntax {
  Term root;
  std::vector<WrittenSet> sets;
  std::vector<std::string> group_names;
  /// A bit for each Assertion that appears.
  unsigned assertions = 0;

  [[nodiscard]] bool has(Assertion assertion) const {
    return (assertions >> static_cast<int>(assertion) & 1) != 0;
  }
};

/// Throws Refusal.
Syntax parse(std::string_view pattern, strings::RegexFlags flags);

}  // namespace steppe::regex
