// A libFuzzer target for the pattern compiler: docs/regex.md says how to run it. The first byte
// holds the flags and the rest is the pattern, which must be refused with a ValueError or give
// tables that a kernel can follow blindly.
#include <algorithm>
#include <cstdlib>

#include "regex/program.hpp"
#include "steppe/error.hpp"

namespace {

using namespace steppe::regex;

void require(bool condition) {
  if (!condition) std::abort();
}

void check_graph(Program const& program) {
  Tables const& tables = program.tables;
  for (uint32_t node = 0; node < tables.node_count; ++node) {
    for (uint32_t e = tables.first_edge[node]; e < tables.first_edge[node + 1]; ++e) {
      Edge const edge = tables.edges[e];
      require(edge.source == node && edge.leaves_idle == (node < tables.idle_count));
      require(edge.target < tables.node_count && edge.restart < tables.idle_count);
      require((edge.action == Edge::consume) == (edge.target >= tables.idle_count));
      require(edge.tags == 0 || tables.tags[edge.tags].slot / 2 <= program.group_names.size());
    }
  }
}

void check_dfa(Tables const& tables) {
  Dfa const& dfa = tables.dfa;
  for (uint32_t state = 0; state < dfa.state_count; ++state) {
    uint32_t const* const row = dfa.rows + state * dfa.row_words;
    for (uint32_t c = 0; c < tables.class_count; ++c) {
      uint32_t const* const word =
          dfa.block_bits == 0 ? row + c
                              : dfa.rows + row[c >> dfa.block_bits] + c % (1 << dfa.block_bits);
      uint32_t const before = *word & Dfa::no_flags;
      require(before % dfa.row_words == 0 && before / dfa.row_words < dfa.state_count);
    }
    for (uint32_t node = 0; dfa.is_small && node < tables.node_count; ++node) {
      require((row[dfa.columns + 2 + node] & Dfa::no_flags) < tables.node_count);
    }
    for (uint32_t idle = 0; idle < tables.idle_count; ++idle) {
      require(tables.edges[dfa.choices[row[dfa.columns] + idle]].source == idle);
    }
  }
}

void check_scout(Scout const& scout, uint32_t class_count) {
  auto const is_state = [&](uint32_t state) {
    return state % class_count == 0 && state + class_count <= scout.rows.size();
  };
  require(is_state(scout.start) && is_state(scout.idle) &&
          std::ranges::all_of(scout.rows, is_state));
  for (std::size_t state = 0; state < scout.rows.size(); state += class_count) {
    require(scout.rows[state + row_end_class] <= scout.yes);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(char const* bytes, std::size_t size) {
  if (size == 0) return 0;
  auto const flag = [&](int bit) { return (bytes[0] >> bit & 1) != 0; };
  try {
    Program const program({bytes + 1, size - 1}, {flag(0), flag(1), flag(2), flag(3), flag(4)});
    check_graph(program);
    check_dfa(program.tables);
    for (auto const& scout : program.scouts) {
      if (scout) check_scout(*scout, program.tables.class_count);
    }
  } catch (steppe::ValueError const& refusal) {
    require(std::string_view(refusal.what()).find(" at position ") != std::string_view::npos);
  }
  return 0;
}
