// Builds the backward pass's DFA by the subset construction. tables.hpp has its layout.
#pragma once

#include <vector>

#include "regex/graph.hpp"

namespace steppe::regex {

struct DfaRows {
  std::vector<uint32_t> rows;
  std::vector<uint32_t> choices;
  uint32_t state_count = 0;
  uint32_t row_words = 0;
  bool is_small = false;
};

/// No states if it would be too large, as for `.{30}x`, which must remember where each x was.
DfaRows make_dfa(Graph const& graph);

}  // namespace steppe::regex
