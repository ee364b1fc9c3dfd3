// A forward DFA that reads a row only until a question about its first match is settled.
//
// The two passes read all of the text, which suits a GPU. A CPU thread does better to stop early,
// and `[A-Z]\w+` is found in the first line of a long row. A *scout's* state is the nodes that the
// row so far leads to, so it knows when one has matched, or none is left.
#pragma once

#include <optional>
#include <vector>

#include "regex/graph.hpp"

namespace steppe::regex {

enum class Question : uint8_t { any_match, match_at_row_start, extent_of_first_match };

/// A state is the offset of its row, which has the next state for each class. The first two rows
/// are those of the answers no and yes.
struct ScoutStates {
  static constexpr uint32_t no = 0;

  uint32_t yes = 0;
  uint32_t start = 0;
  /// Outside any match. Bytes that do not *wake* it can be skipped.
  uint32_t idle = 0;
  /// If there is just one such byte, or else negative.
  int only_waker = -1;
  bool wakes[256]{};
};

struct Scout : ScoutStates {
  std::vector<uint32_t> rows;
  /// Whether a match that starts inside the row counts, and there can be one.
  bool searches = false;
};

/// Nothing if it would be large.
std::optional<Scout> make_scout(Graph const& graph, Alphabet const& alphabet, Question question);

}  // namespace steppe::regex
