#include "regex/scout.hpp"

#include <algorithm>
#include <map>

namespace steppe::regex {
namespace {

/// About a millisecond, which every long pattern spends in vain.
constexpr int64_t max_scout_work = tuned(200'000, 5000);

/// The nodes that a row leads to, in order of preference, and whether it has had a match.
using Front = std::pair<std::vector<uint32_t>, bool>;

class ScoutBuilder {
 public:
  ScoutBuilder(Graph const& graph, Question question)
      : graph_(graph),
        class_count_(static_cast<uint32_t>(graph.idle_after.size())),
        stops_at_match_(question != Question::extent_of_first_match) {
    uint32_t const first = graph.idle_after[row_end_class];
    scout_.searches = question != Question::match_at_row_start &&
                      std::ranges::any_of(graph.edges, [&](Edge edge) {
                        bool const is_anchored = first != 0 && edge.source == first;
                        return edge.leaves_idle && edge.action != Edge::pass && !is_anchored;
                      });
    state_of({{}, false});
    scout_.yes = state_of({{}, true});
    scout_.start = state_of({{first}, false});
    scout_.idle = state_of({{0}, false});
  }

  std::optional<Scout> build(Alphabet const& alphabet) && {
    while (scout_.rows.size() < fronts_.size() * class_count_) {
      if (!add_row(*fronts_[scout_.rows.size() / class_count_])) return {};
    }
    for (int byte = 0; byte < 256; ++byte) {
      uint32_t const column = alphabet.column_of_byte[byte];
      scout_.wakes[byte] =
          column == undecided_column || scout_.rows[scout_.idle + column / 4] != scout_.idle;
    }
    if (std::ranges::count(scout_.wakes, true) == 1) {
      scout_.only_waker = static_cast<int>(std::ranges::find(scout_.wakes, true) - scout_.wakes);
    }
    return std::move(scout_);
  }

 private:
  uint32_t state_of(Front front) {
    auto const [known, is_new] =
        states_.try_emplace(std::move(front), states_.size() * class_count_);
    if (is_new) fronts_.push_back(&known->first);
    return known->second;
  }

  /// Returns whether the work is still within its limit.
  bool add_row(Front const& front) {
    std::vector<Front> next(class_count_);
    // A class costs a search among the states.
    work_ += 8 * int64_t{class_count_};
    for (uint32_t const node : front.first) {
      for (uint32_t e = graph_.first_edge[node]; e < graph_.first_edge[node + 1]; ++e) {
        for (auto const accepted : graph_.classes_of(e)) follow(graph_.edges[e], next[accepted]);
        if (work_ > max_scout_work) return false;
      }
    }
    next[row_end_class].first.clear();
    scout_.rows.push_back(state_of(front));
    for (uint32_t c = row_end_class; c < class_count_; ++c) {
      auto& [nodes, has_matched] = next[c];
      has_matched |= front.second;
      if (stops_at_match_ && has_matched) nodes.clear();
      // Their order then says nothing, and would only make more states.
      if (stops_at_match_) std::ranges::sort(nodes);
      scout_.rows.push_back(state_of(std::move(next[c])));
    }
    return work_ <= max_scout_work;
  }

  /// A match wins over all the edges that come after it.
  void follow(Edge edge, Front& next) {
    auto& [nodes, has_matched] = next;
    work_ += 1 + std::ssize(nodes);
    has_matched |= edge.action == Edge::match;
    if (has_matched || (edge.action == Edge::pass && !scout_.searches)) return;
    if (std::ranges::find(nodes, edge.target) == nodes.end()) nodes.push_back(edge.target);
  }

  Graph const& graph_;
  uint32_t class_count_;
  bool stops_at_match_;

  Scout scout_;
  std::map<Front, uint32_t> states_;
  std::vector<Front const*> fronts_;
  int64_t work_ = 0;
};

}  // namespace

std::optional<Scout> make_scout(Graph const& graph, Alphabet const& alphabet, Question question) {
  return ScoutBuilder(graph, question).build(alphabet);
}

}  // namespace steppe::regex
