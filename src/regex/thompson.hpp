// A pattern as Thompson's automaton: instructions that a backtracking matcher could run.
#pragma once

#include <vector>

#include "regex/syntax.hpp"

namespace steppe::regex {

struct Instruction {
  enum class Op : std::uint8_t { match, character, assertion, tag, fork };

  Op op;
  /// A set, an Assertion, a slot, or the instruction that a fork tries second.
  int value;
  int next;
  int byte_offset;
};

struct Thompson {
  std::vector<Instruction> instructions;
  int start;
};

/// Throws Refusal.
Thompson make_thompson(Term const& root);

}  // namespace steppe::regex
