#include "regex/dfa.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <string_view>
#include <unordered_set>

namespace steppe::regex {
namespace {

/// A list of words has about a state for each node, and the longest list fits these.
constexpr std::size_t max_states = tuned(160'000, 100);
constexpr std::size_t max_words = 1 << 23;
constexpr int64_t max_work = 20'000'000;
/// Past this, rows share blocks, at the price of a second look-up for each character.
constexpr std::size_t max_plain_words = tuned(1 << 20, 1500);

/// Edges, ascending, and so by node and then by preference.
using Edges = std::vector<uint32_t>;

/// Each state has a *base*, an earlier state with some of its live nodes, as a failure link is in
/// the automaton of Aho and Corasick. Its row is that of the base, but for the classes that lead to
/// its other nodes. So rows are kept as blocks, and copy only those that they change.
class Builder {
 public:
  explicit Builder(Graph const& graph)
      : graph_(graph),
        class_count_(static_cast<uint32_t>(graph.idle_after.size())),
        block_bits_((static_cast<int>(std::bit_width(class_count_)) + 1) / 2),
        block_size_(1U << block_bits_),
        row_blocks_(divide_up(class_count_, block_size_)),
        leading_to_(graph.node_count()),
        live_(class_count_) {}

  DfaRows build() && {
    for (uint32_t edge = 0; edge < graph_.edges.size(); ++edge) {
      if (graph_.edges[edge].action == Edge::consume) {
        leading_to_[graph_.edges[edge].target].push_back(edge);
      } else {
        for (auto const accepted : graph_.classes_of(edge)) live_[accepted].push_back(edge);
      }
    }
    for (uint32_t block = 0; block < row_blocks_; ++block) rows_.push_back(block * block_size_);
    blocks_.resize(std::size_t{row_blocks_} * block_size_);
    for (uint32_t c = row_end_class; c < class_count_; ++c) blocks_[c] = state_of(c, no_state);

    for (uint32_t state = 0; state < state_count(); ++state) {
      if (!add_row(state)) return {};
    }
    return lay_out();
  }

 private:
  /// The base with no live node. Its row comes first.
  static constexpr uint32_t no_state = ~0U;

  [[nodiscard]] std::size_t state_count() const { return first_choice_.size() - 1; }

  [[nodiscard]] std::span<uint32_t const> choices_of(uint32_t state) const {
    if (state == no_state) return {};
    return {choices_.data() + first_choice_[state], choices_.data() + first_choice_[state + 1]};
  }

  [[nodiscard]] uint32_t source_of(uint32_t edge) const { return graph_.edges[edge].source; }

  /// Where the block starts that has class `c` of a state's row.
  uint32_t& block_of(uint32_t state, uint32_t c) {
    return rows_[(state + 1) * row_blocks_ + (c >> block_bits_)];
  }

  uint32_t& before(uint32_t state, uint32_t c) {
    return blocks_[block_of(state, c) + (c & (block_size_ - 1))];
  }

  /// Returns whether the DFA is still within its limits.
  bool add_row(uint32_t state) {
    uint32_t const base = bases_[state];
    for (uint32_t c = 0; c < class_count_; c += block_size_) rows_.push_back(block_of(base, c));
    std::size_t const first_own = blocks_.size();
    find_new_edges(state, base);
    for (uint32_t const c : changed_) {
      uint32_t const inherited = before(base, c);
      uint32_t const target = state_of(c, inherited);
      if (state_count() > max_states || work_ > max_work) return false;
      if (target == inherited) continue;
      if (uint32_t& block = block_of(state, c); block < first_own) {
        blocks_.resize(blocks_.size() + block_size_);
        std::copy_n(&blocks_[block], block_size_, blocks_.end() - block_size_);
        block = blocks_.size() - block_size_;
      }
      before(state, c) = target;
    }
    return rows_.size() + blocks_.size() <= max_words;
  }

  /// Fills `live_` with the edges to the nodes that `base` lacks, and lists their classes.
  void find_new_edges(uint32_t state, uint32_t base) {
    changed_.clear();
    auto shared = choices_of(base);
    for (uint32_t const choice : choices_of(state)) {
      if (!shared.empty() && source_of(shared[0]) == source_of(choice)) {
        shared = shared.subspan(1);
        continue;
      }
      for (uint32_t const edge : leading_to_[source_of(choice)]) {
        for (auto const accepted : graph_.classes_of(edge)) {
          if (live_[accepted].empty()) changed_.push_back(accepted);
          live_[accepted].push_back(edge);
        }
      }
    }
  }

  /// The state of the edges of `base` and of `live_[c]`, which it empties.
  uint32_t state_of(uint32_t c, uint32_t base) {
    Edges& live = live_[c];
    std::ranges::copy(choices_of(base), std::back_inserter(live));
    work_ += std::ssize(live);
    std::ranges::sort(live);
    std::ranges::unique_copy(live, std::back_inserter(choices_), {},
                             [&](uint32_t edge) { return source_of(edge); });
    live.clear();
    first_choice_.push_back(choices_.size());
    auto const [known, is_new] = states_.insert(state_count() - 1);
    if (is_new) {
      bases_.push_back(base);
    } else {
      first_choice_.pop_back();
      choices_.resize(first_choice_.back());
    }
    return *known;
  }

  DfaRows lay_out() {
    DfaRows dfa;
    dfa.state_count = state_count();
    bool const is_plain = state_count() * class_count_ <= max_plain_words;
    dfa.block_bits = is_plain ? 0 : block_bits_;
    dfa.columns = is_plain ? class_count_ : row_blocks_;
    // Rows of odd length spread a column over all banks of a GPU's scratch.
    uint32_t const small_row_words = (class_count_ + 2 + graph_.node_count()) | 1;
    dfa.is_small = state_count() * small_row_words <= Dfa::max_small_words &&
                   graph_.tags.size() <= 1 << Dfa::tag_bits;
    dfa.row_words = dfa.is_small ? small_row_words : dfa.columns + 2;
    dfa.rows.resize(state_count() * dfa.row_words);
    if (dfa.is_small) dfa.move_tags.resize(dfa.rows.size());

    // For each state, a bit for each idle node from which a match can start. Those nodes come
    // first, and always have an edge.
    std::vector<uint8_t> starts(state_count());
    for (uint32_t state = 0; state < state_count(); ++state) {
      for (uint32_t idle = 0; idle < graph_.idle_count; ++idle) {
        if (graph_.edges[choices_of(state)[idle]].action != Edge::pass) starts[state] |= 1 << idle;
      }
    }
    auto const transition = [&](uint32_t state, uint32_t c) -> uint32_t {
      if (c < first_character_class || c >= class_count_) return state * dfa.row_words;
      uint32_t const target = before(state, c);
      return target * dfa.row_words |
             ((starts[state] >> graph_.idle_after[c] & 1) != 0 ? Dfa::high_flag : 0) |
             ((starts[target] >> graph_.idle_after[row_end_class] & 1) != 0 ? Dfa::low_flag : 0);
    };

    // States share a block only if they agree on its flags too.
    std::vector<uint32_t> places(is_plain ? 0 : blocks_.size() / block_size_ << graph_.idle_count);
    auto const place_block = [&](uint32_t state, uint32_t first) {
      uint32_t& place =
          places[(block_of(state, first) >> block_bits_ << graph_.idle_count) + starts[state]];
      if (place != 0) return place;
      place = dfa.rows.size();
      for (uint32_t c = first; c < first + block_size_; ++c)
        dfa.rows.push_back(transition(state, c));
      return place;
    };

    for (uint32_t state = 0; state < state_count(); ++state) {
      uint32_t const row = state * dfa.row_words;
      for (uint32_t i = 0; i < dfa.columns; ++i) {
        uint32_t const word = is_plain ? transition(state, i) : place_block(state, i * block_size_);
        dfa.rows[row + i] = word;
      }
      dfa.rows[row + dfa.columns] = first_choice_[state];
      dfa.rows[row + dfa.columns + 1] = choices_of(state).size();
      if (dfa.is_small) tabulate_walk(state, row + dfa.columns + 2, dfa);
      if (dfa.rows.size() > max_words) return {};
    }
    dfa.choices = std::move(choices_);
    return dfa;
  }

  void tabulate_walk(uint32_t state, uint32_t first_move, DfaRows& dfa) const {
    std::vector<Edge> chosen(graph_.node_count());
    for (uint32_t const edge : choices_of(state))
      chosen[graph_.edges[edge].source] = graph_.edges[edge];
    for (uint32_t node = 0; node < graph_.node_count(); ++node) {
      Move const move = advance(node, [&](uint32_t from) { return chosen[from]; });
      uint32_t const tags = move.tags_of_ended_match << Dfa::tag_bits | move.tags;
      dfa.move_tags[first_move + node] = tags != 0 ? tags | Dfa::high_flag : 0;
      dfa.rows[first_move + node] = move.node |
                                    (move.node >= graph_.idle_count ? Dfa::high_flag : 0) |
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
  int block_bits_;
  uint32_t block_size_;
  uint32_t row_blocks_;
  std::vector<Edges> leading_to_;

  Edges choices_;
  std::vector<uint32_t> first_choice_{0};
  std::unordered_set<uint32_t, ByChoices, ByChoices> states_{0, ByChoices{this}, ByChoices{this}};
  std::vector<uint32_t> bases_;
  /// Places in `blocks_`, which holds states.
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> blocks_;

  /// By class.
  std::vector<Edges> live_;
  Classes changed_;
  int64_t work_ = 0;
};

}  // namespace

DfaRows make_dfa(Graph const& graph) { return Builder(graph).build(); }

}  // namespace steppe::regex
