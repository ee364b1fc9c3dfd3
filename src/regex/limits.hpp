// How large a pattern may be. Each stage of the compiler counts its work as it goes, so a pattern
// past a limit is refused before it has taken much time or memory.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace steppe::regex {

constexpr int max_pattern_bytes = 1 << 20;
constexpr int max_nesting = 250;
constexpr int max_repeat = 1000;
/// Characters, classes, groups and operators, with repeats written out.
constexpr int max_terms = 200'000;
/// Distinct characters and classes, and also the parts into which they cut Unicode.
constexpr int max_sets = 30'000;
/// Ranges of code points, over all classes as they are written.
constexpr int max_ranges = 400'000;
constexpr int max_nodes = 1 << 17;
constexpr int max_edges = 500'000;
/// Steps of any stage whose work can grow faster than the pattern.
constexpr int max_steps = 3'000'000;

/// What is wrong with a pattern, and at which byte. It becomes a ValueError.
struct Refusal : std::runtime_error {
  Refusal(std::string const& reason, int at) : std::runtime_error(reason), byte_offset(at) {}

  int byte_offset;
};

class Budget {
 public:
  Budget(int64_t limit, char const* what) : left_(limit), what_(what) {}

  void spend(int64_t amount, int byte_offset) {
    left_ -= amount;
    if (left_ < 0) throw Refusal{std::string("too many ") + what_, byte_offset};
  }

 private:
  int64_t left_;
  char const* what_;
};

}  // namespace steppe::regex
