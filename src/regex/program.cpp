#include "regex/program.hpp"

#include <algorithm>
#include <numeric>

#include "regex/dfa.hpp"
#include "regex/limits.hpp"
#include "steppe/error.hpp"
#include "unicode/utf8.hpp"

namespace steppe::regex {
namespace {

/// Each pointer of a Tables.
template <class Visit>
void for_each_table(Tables& tables, Visit visit) {
  [&](auto&... table) { (visit(table), ...); }(
      tables.column_of_byte, tables.leaf_of_block, tables.leaves, tables.idle_after, tables.edges,
      tables.first_edge, tables.tags, tables.at_row_end, tables.dfa.rows, tables.dfa.choices,
      tables.dfa.move_tags, tables.accepting, tables.first_accepting);
}

/// The same tables at another address.
Tables moved(Tables tables, void const* from, void const* to) {
  auto const distance = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
  for_each_table(tables, [&]<class T>(T const*& table) {
    table = reinterpret_cast<T const*>(reinterpret_cast<uintptr_t>(table) + distance);
  });
  return tables;
}

/// Appends the one text that `term` matches, if it is that simple.
bool spell(Syntax const& syntax, Term const& term, std::string& text) {
  using enum Term::Kind;
  if (term.kind == character) {
    CharSet const& set = syntax.sets[term.value].members;
    if (set.size() != 1 || set[0].first != set[0].last || !unicode::is_scalar_value(set[0].first))
      return false;
    text += unicode::encode(set[0].first);
    return true;
  }
  return (term.kind == sequence || (term.kind == choice && term.parts.size() == 1)) &&
         std::ranges::all_of(term.parts,
                             [&](Term const& part) { return spell(syntax, part, text); });
}

/// The edges that accept each class, and where each class's start.
std::pair<std::vector<uint32_t>, std::vector<uint32_t>> edges_by_class(Graph const& graph) {
  std::vector<uint32_t> first(graph.idle_after.size() + 1);
  for (std::size_t edge = 0; edge < graph.edges.size(); ++edge) {
    for (auto const accepted : graph.classes_of(edge)) ++first[accepted];
  }
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<uint32_t> edges(first.back());
  for (auto edge = graph.edges.size(); edge-- > 0;) {
    for (auto const accepted : graph.classes_of(edge)) edges[--first[accepted]] = edge;
  }
  return {std::move(edges), std::move(first)};
}

void lay_out(Alphabet const& alphabet, Graph const& graph, Program& program) {
  // While the image grows, a table's pointer is its offset.
  auto& image = program.image;
  auto const add = [&]<class T>(std::vector<T> const& table) {
    auto const line = image.size();
    image.resize(line + divide_up(table.size() * sizeof(T), sizeof(exec::Line)));
    std::ranges::copy(std::as_bytes(std::span(table)),
                      reinterpret_cast<std::byte*>(image.data() + line));
    return reinterpret_cast<T const*>(line * sizeof(exec::Line));
  };
  DfaRows const dfa = make_dfa(graph);
  Tables tables{.column_of_byte = add(alphabet.column_of_byte),
                .leaf_of_block = add(alphabet.leaf_of_block),
                .leaves = add(alphabet.leaves),
                .idle_after = add(graph.idle_after),
                .class_count = static_cast<uint32_t>(alphabet.kinds.size()),
                .last_newline_class = alphabet.last_newline_class,
                .edges = add(graph.edges),
                .first_edge = add(graph.first_edge),
                .tags = add(graph.tags),
                .at_row_end = add(graph.at_row_end),
                .node_count = graph.node_count(),
                .idle_count = graph.idle_count,
                .idle_at_row_start = graph.idle_after[row_end_class],
                .dfa = {dfa, add(dfa.rows), add(dfa.choices), add(dfa.move_tags)},
                .accepting = nullptr,
                .first_accepting = nullptr};
  if (dfa.state_count == 0) {
    auto const [accepting, first] = edges_by_class(graph);
    tables.accepting = add(accepting);
    tables.first_accepting = add(first);
  }
  program.tables = moved(tables, nullptr, image.data());
}

/// Says where in characters, and shows the pattern from there on.
std::string describe(Refusal const& refusal, std::string_view pattern) {
  auto const starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  auto const position =
      std::ranges::count_if(pattern.substr(0, refusal.byte_offset), starts_character);
  std::string message =
      std::string("regex: ") + refusal.what() + " at position " + std::to_string(position);
  constexpr std::size_t shown_bytes = 20;
  auto const rest = pattern.substr(refusal.byte_offset);
  auto const is_printable = [](char byte) { return byte >= ' ' && byte <= '~'; };
  auto const head = rest.substr(0, shown_bytes);
  std::string const shown(head.begin(), std::ranges::find_if_not(head, is_printable));
  return shown.empty() ? message
                       : message + ": " + shown + (shown.size() < rest.size() ? "..." : "");
}

}  // namespace

Program::Program(std::string_view pattern, strings::RegexFlags flags) : flags(flags) {
  try {
    Syntax const syntax = parse(pattern, flags);
    Alphabet const alphabet = make_alphabet(syntax, flags.ascii);
    Graph const graph = make_graph(syntax, alphabet);
    lay_out(alphabet, graph, *this);
    this->pattern = pattern;
    group_names = syntax.group_names;
    if (std::string text; spell(syntax, syntax.root, text) && !text.empty()) literal = text;
    may_match_empty = std::ranges::any_of(
        graph.edges, [](Edge edge) { return edge.action == Edge::match && edge.leaves_idle; });
    using enum Question;
    for (Question const question : {any_match, match_at_row_start, extent_of_first_match}) {
      if (question == extent_of_first_match && group_names.empty()) continue;
      scouts[static_cast<int>(question)] = make_scout(graph, alphabet, question);
    }
  } catch (Refusal const& refusal) {
    throw ValueError(describe(refusal, pattern));
  }
}

Tables Program::tables_in(void const* copy) const { return moved(tables, image.data(), copy); }

}  // namespace steppe::regex
