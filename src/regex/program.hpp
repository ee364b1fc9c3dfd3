// The compiler from end to end: syntax, alphabet, graph, DFA, and all their tables in one block of
// memory, so that one copy takes them to a device.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "regex/scout.hpp"
#include "regex/tables.hpp"
#include "steppe/regex.hpp"

namespace steppe::regex {

struct Program {
  /// Throws ValueError.
  Program(std::string_view pattern, strings::RegexFlags flags);
  Program(Program const&) = delete;
  Program& operator=(Program const&) = delete;

  /// The tables in a copy of `image`.
  [[nodiscard]] Tables tables_in(void const* copy) const;

  std::string pattern;
  strings::RegexFlags flags;
  std::vector<std::string> group_names;
  /// What the pattern matches, if that is one text, not empty.
  std::optional<std::string> literal;
  bool may_match_empty = false;

  std::vector<exec::Line> image;
  Tables tables{};
  /// By Question.
  std::array<std::optional<Scout>, 3> scouts;
};

}  // namespace steppe::regex
