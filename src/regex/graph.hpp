// Takes the empty moves and the assertions out of Thompson's automaton. tables.hpp says what is
// left.
#pragma once

#include <vector>

#include "regex/alphabet.hpp"
#include "regex/thompson.hpp"

namespace steppe::regex {

struct Graph {
  /// The classes that edge e accepts are `class_lists[list_of_edge[e]]`.
  std::vector<Classes> class_lists;
  std::vector<uint32_t> list_of_edge;

  // As in Tables.
  std::vector<Edge> edges;
  std::vector<uint32_t> first_edge;
  std::vector<Tag> tags;
  std::vector<uint32_t> at_row_end;
  std::vector<uint8_t> idle_after;
  uint32_t idle_count = 0;

  [[nodiscard]] uint32_t node_count() const { return static_cast<uint32_t>(at_row_end.size()); }
  [[nodiscard]] Classes const& classes_of(std::size_t edge) const {
    return class_lists[list_of_edge[edge]];
  }
};

/// Throws Refusal.
Graph make_graph(Syntax const& syntax, Alphabet const& alphabet);

}  // namespace steppe::regex
