#include "regex/graph.hpp"

#include <array>
#include <utility>

#include "regex/limits.hpp"

namespace steppe::regex {
namespace {

using Op = Instruction::Op;

bool holds(Assertion assertion, Kind before, Kind after) {
  switch (assertion) {
    case Assertion::row_start:
      return before == edge_kind;
    case Assertion::row_end:
      return after == edge_kind;
    case Assertion::row_end_or_last_newline:
      return after == edge_kind || after == last_newline_kind;
    case Assertion::line_start:
      return before == edge_kind || before == newline_kind;
    case Assertion::line_end:
      return after != other_kind && after != word_kind;
    default:
      return ((before == word_kind) != (after == word_kind)) ==
             (assertion == Assertion::word_boundary);
  }
}

class GraphBuilder {
 public:
  GraphBuilder(Syntax const& syntax, Alphabet const& alphabet)
      : thompson_(make_thompson(syntax.root)),
        visited_(thompson_.instructions.size()),
        node_at_(thompson_.instructions.size()) {
    // The lists go by set and then by kind. The last set is that of all classes.
    any_ = static_cast<int>(alphabet.members.size());
    graph_.class_lists.resize((any_ + 1) * std::size_t{kind_count});
    auto const list = [&](int set, uint16_t member) {
      graph_.class_lists[set * kind_count + alphabet.kinds[member]].push_back(member);
    };
    for (int set = 0; set < any_; ++set) {
      for (auto const member : alphabet.members[set]) list(set, member);
    }
    for (std::size_t member = row_end_class; member < alphabet.kinds.size(); ++member) {
      list(any_, member);
    }

    using enum Assertion;
    add_idle(other_kind);
    if (syntax.has(word_boundary) || syntax.has(no_word_boundary)) add_idle(word_kind);
    if (syntax.has(line_start)) idle_of_[last_newline_kind] = add_idle(newline_kind);
    if (syntax.has(line_start) || syntax.has(row_start)) add_idle(edge_kind);
    for (Kind const kind : alphabet.kinds) graph_.idle_after.push_back(idle_of_[kind]);
    graph_.tags.emplace_back();
  }

  Graph build() && {
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      graph_.first_edge.push_back(graph_.edges.size());
      graph_.at_row_end.push_back(no_match);
      for (int after = 0; after < kind_count; ++after) {
        if (!graph_.class_lists[any_ * kind_count + after].empty()) expand(node, Kind(after));
      }
    }
    graph_.first_edge.push_back(graph_.edges.size());
    return std::move(graph_);
  }

 private:
  struct Node {
    int instruction;
    /// The idle node that stands for the kind of the character before.
    uint8_t idle;
  };

  uint8_t add_idle(Kind kind) {
    idle_of_[kind] = graph_.idle_count++;
    idle_kinds_.push_back(kind);
    nodes_.push_back({thompson_.start, idle_of_[kind]});
    return idle_of_[kind];
  }

  uint32_t node_after(int instruction, Kind consumed) {
    // A character's own edge does not look back, so one node serves all kinds.
    bool const looks_back = thompson_.instructions[instruction].op != Op::character;
    uint8_t const idle = looks_back ? idle_of_[consumed] : 0;
    uint32_t& node = node_at_[instruction][idle];
    if (node == 0) {
      node_budget_.spend(1, thompson_.instructions[instruction].byte_offset);
      node = static_cast<uint32_t>(nodes_.size());
      nodes_.push_back({instruction, idle});
    }
    return node;
  }

  /// Adds the node's edges for characters of one kind, in the order in which a backtracking matcher
  /// would try them. Nothing after a match would be tried.
  void expand(uint32_t source, Kind after) {
    Node const node = nodes_[source];
    int const byte_offset = thompson_.instructions[node.instruction].byte_offset;
    bool const is_idle = source < graph_.idle_count;
    auto const add = [&](Edge::Action action, int set, uint32_t target, uint32_t tags) {
      graph_.edges.push_back({source, target, tags, action, is_idle, node.idle});
      graph_.list_of_edge.push_back(set * kind_count + after);
      edge_budget_.spend(1, byte_offset);
      steps_.spend(std::ssize(graph_.classes_of(graph_.edges.size() - 1)), byte_offset);
    };

    ++visit_;
    pending_.assign(1, {node.instruction, 0});
    while (!pending_.empty()) {
      auto [at, tags] = pending_.back();
      pending_.pop_back();
      if (std::exchange(visited_[at], visit_) == visit_) continue;
      steps_.spend(1, byte_offset);
      auto const& [op, value, next, _] = thompson_.instructions[at];
      if (op == Op::match) {
        if (after == edge_kind) graph_.at_row_end[source] = tags;
        return add(Edge::match, any_, idle_of_[after], tags);
      }
      if (op == Op::character) {
        bool const accepts_some = !graph_.class_lists[value * kind_count + after].empty();
        if (accepts_some) add(Edge::consume, value, node_after(next, after), tags);
        continue;
      }
      if (op == Op::assertion && !holds(Assertion(value), idle_kinds_[node.idle], after)) continue;
      if (op == Op::fork) pending_.emplace_back(value, tags);
      if (op == Op::tag) {
        graph_.tags.push_back({static_cast<uint32_t>(value), tags});
        tags = static_cast<uint32_t>(graph_.tags.size()) - 1;
      }
      pending_.emplace_back(next, tags);
    }
    if (is_idle) add(Edge::pass, any_, idle_of_[after], 0);
  }

  Thompson thompson_;
  Graph graph_;
  int any_;
  std::array<uint8_t, kind_count> idle_of_{};
  std::vector<Kind> idle_kinds_;
  std::vector<Node> nodes_;

  std::vector<uint32_t> visited_;
  uint32_t visit_ = 0;
  std::vector<std::pair<int, uint32_t>> pending_;
  std::vector<std::array<uint32_t, kind_count>> node_at_;

  Budget node_budget_{max_nodes - kind_count, "states"};
  Budget edge_budget_{max_edges, "transitions"};
  Budget steps_{max_steps, "transitions"};
};

}  // namespace

Graph make_graph(Syntax const& syntax, Alphabet const& alphabet) {
  return GraphBuilder(syntax, alphabet).build();
}

}  // namespace steppe::regex
