// Builds the backward pass's DFA by the subset construction. tables.hpp has its layout.
#pragma once

#include <vector>

#include "regex/graph.hpp"

namespace steppe::regex {

struct DfaRows : DfaShape {
  std::vector<uint32_t> rows;
  std::vector<uint32_t> choices;
  std::vector<uint32_t> move_tags;
};

/// No states if it would be too large, as for `.{30}x`, which must remember where each x was.
DfaRows make_dfa(Graph const& graph);

}  // namespace steppe::regex
