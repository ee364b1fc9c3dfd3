#include "regex/dfa.hpp"

#include <algorithm>
#include <span>
#include <string_view>
#include <unordered_set>

namespace steppe::regex {
namespace {

/// A list of 20,000 words fits these.
constexpr std::size_t max_states = tuned(1 << 17, 100);
constexpr std::size_t max_words = 1 << 22;
constexpr int64_t max_work = 20'000'000;

/// Edges, ascending, and so by node and then by preference.
using Edges = std::vector<uint32_t>;

class Builder {
 public:
  explicit Builder(Graph const& graph)
      : graph_(graph),
        class_count_(static_cast<uint32_t>(graph.idle_after.size())),
        always_live_(class_count_),
        leading_to_(graph.node_count()) {
    for (uint32_t edge = 0; edge < graph.edges.size(); ++edge) {
      if (graph.edges[edge].action == Edge::consume) {
        leading_to_[graph.edges[edge].target].push_back(edge);
      } else {
        for (auto const accepted : graph.classes_of(edge)) always_live_[accepted].push_back(edge);
      }
    }
  }

  DfaRows build() && {
    state_of(always_live_[row_end_class]);
    std::vector<uint32_t> by_default(class_count_);
    for (uint32_t c = first_character_class; c < class_count_; ++c) {
      by_default[c] = state_of(always_live_[c]);
    }

    std::vector<Edges> live(class_count_);
    for (uint32_t state = 0; state < state_count(); ++state) {
      for (uint32_t const choice : choices_of(state)) {
        for (uint32_t const edge : leading_to_[graph_.edges[choice].source]) {
          for (auto const accepted : graph_.classes_of(edge)) live[accepted].push_back(edge);
        }
      }
      for (uint32_t c = 0; c < class_count_; ++c) {
        if (live[c].empty()) {
          before_.push_back(by_default[c]);
          continue;
        }
        live[c].insert(live[c].end(), always_live_[c].begin(), always_live_[c].end());
        before_.push_back(state_of(live[c]));
        live[c].clear();
      }
      if (state_count() > max_states || state_count() * class_count_ > max_words ||
          work_ > max_work) {
        return {};
      }
    }
    return lay_out();
  }

 private:
  [[nodiscard]] std::size_t state_count() const { return first_choice_.size() - 1; }

  [[nodiscard]] std::span<uint32_t const> choices_of(uint32_t state) const {
    return {choices_.data() + first_choice_[state], choices_.data() + first_choice_[state + 1]};
  }

  uint32_t state_of(Edges const& live) {
    work_ += std::ssize(live);
    auto const first = choices_.insert(choices_.end(), live.begin(), live.end());
    std::sort(first, choices_.end());
    auto const share_source = [&](uint32_t a, uint32_t b) {
      return graph_.edges[a].source == graph_.edges[b].source;
    };
    choices_.erase(std::unique(first, choices_.end(), share_source), choices_.end());
    first_choice_.push_back(choices_.size());
    auto const [known, is_new] = states_.insert(state_count() - 1);
    if (!is_new) {
      first_choice_.pop_back();
      choices_.resize(first_choice_.back());
    }
    return *known;
  }

  /// Idle nodes come first, and always have an edge.
  [[nodiscard]] bool can_start(uint32_t state, uint32_t idle) const {
    return graph_.edges[choices_of(state)[idle]].action != Edge::pass;
  }

  DfaRows lay_out() {
    DfaRows dfa;
    dfa.state_count = state_count();
    dfa.row_words = class_count_ + 2;
    // Rows of odd length spread a column over all banks of a GPU's scratch.
    uint32_t const small_row_words = (dfa.row_words + graph_.node_count()) | 1;
    dfa.is_small = state_count() * small_row_words <= Dfa::max_small_words;
    if (dfa.is_small) dfa.row_words = small_row_words;
    dfa.rows.resize(state_count() * dfa.row_words);

    for (uint32_t state = 0; state < state_count(); ++state) {
      uint32_t* const row = &dfa.rows[state * dfa.row_words];
      row[continuation_class] = state * dfa.row_words;
      for (uint32_t c = first_character_class; c < class_count_; ++c) {
        uint32_t const before = before_[state * class_count_ + c];
        row[c] = before * dfa.row_words |
                 (can_start(state, graph_.idle_after[c]) ? Dfa::high_flag : 0) |
                 (can_start(before, graph_.idle_after[row_end_class]) ? Dfa::low_flag : 0);
      }
      row[class_count_] = first_choice_[state];
      row[class_count_ + 1] = choices_of(state).size();
      if (dfa.is_small) tabulate_walk(state, row + class_count_ + 2);
    }
    dfa.choices = std::move(choices_);
    return dfa;
  }

  void tabulate_walk(uint32_t state, uint32_t* of_node) const {
    std::vector<Edge> chosen(graph_.node_count());
    for (uint32_t const edge : choices_of(state))
      chosen[graph_.edges[edge].source] = graph_.edges[edge];
    for (uint32_t node = 0; node < graph_.node_count(); ++node) {
      Move const move = advance(node, [&](uint32_t from) { return chosen[from]; });
      of_node[node] = move.node | (move.node >= graph_.idle_count ? Dfa::high_flag : 0) |
                      (move.begins_match ? Dfa::low_flag : 0);
    }
  }

  /// Hashes and compares states by their choices.
  struct ByChoices {
    Builder const* builder;

    [[nodiscard]] std::string_view bytes(uint32_t state) const {
      auto const choices = builder->choices_of(state);
      return {reinterpret_cast<char const*>(choices.data()), choices.size_bytes()};
    }
    std::size_t operator()(uint32_t state) const {
      return std::hash<std::string_view>{}(bytes(state));
    }
    bool operator()(uint32_t a, uint32_t b) const { return bytes(a) == bytes(b); }
  };

  Graph const& graph_;
  uint32_t class_count_;
  std::vector<Edges> always_live_;
  std::vector<Edges> leading_to_;

  Edges choices_;
  std::vector<uint32_t> first_choice_{0};
  std::unordered_set<uint32_t, ByChoices, ByChoices> states_{0, ByChoices{this}, ByChoices{this}};
  /// By state and class.
  std::vector<uint32_t> before_;
  int64_t work_ = 0;
};

}  // namespace

DfaRows make_dfa(Graph const& graph) { return Builder(graph).build(); }

}  // namespace steppe::regex
