#include "text/merge_tables.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace steppe::text::model {
namespace {

/// Merges a token's bytes by the definition, one best pair after another.
class PlainMerger {
 public:
  PlainMerger(std::string_view owner, std::vector<std::string> const& tokens,
              std::optional<MergeList> const& merges, OwnedHashTable& ranks)
      : texts(tokens.begin(), tokens.end()), ranks_(ranks) {
    numbers_.reserve(tokens.size());
    for (uint32_t id = 0; id < tokens.size(); ++id) numbers_[tokens[id]] = id;
    numbers_.erase("");
    for (int byte = 0; byte < 256; ++byte) {
      all_bytes_.at(byte) = static_cast<char>(byte);
      std::string_view const text(&all_bytes_.at(byte), 1);
      if (numbers_.try_emplace(text, texts.size()).second) texts.push_back(text);
      of_byte_.at(byte) = numbers_.at(text);
    }
    std::vector<Rule> const rules = merges ? listed(owner, *merges) : ranked();
    ranks.reserve(rules.size());
    results_.resize(merges ? merges->size() : texts.size());
    for (Rule const& rule : rules) {
      ranks.at(rule.left, rule.right) = rule.rank;
      results_[rule.rank] = rule.result;
    }
  }

  /// Whether the bytes of `token` end as that token. Either way it gives the phases of their ends.
  bool trace(uint32_t token, std::vector<Phase>& left, std::vector<Phase>& right) const {
    HashTable const ranks = ranks_.on_host();
    std::vector<uint32_t> parts;
    std::vector<uint32_t> pair_ranks;
    for (unsigned char const byte : texts[token]) {
      if (!parts.empty()) pair_ranks.push_back(ranks.find(parts.back(), of_byte_.at(byte)));
      parts.push_back(of_byte_.at(byte));
    }
    if (parts.empty()) return false;
    left = {{parts.front(), 0}};
    right = {{parts.back(), 0}};
    while (!pair_ranks.empty()) {
      auto const best = std::ranges::min_element(pair_ranks);
      if (*best == absent) return false;
      auto const at = best - pair_ranks.begin();
      left.back().peak = std::max(left.back().peak, *best);
      right.back().peak = std::max(right.back().peak, *best);
      parts[at] = results_[*best];
      parts.erase(parts.begin() + at + 1);
      pair_ranks.erase(best);
      if (at == 0) {
        left.push_back({parts[at], 0});
      } else {
        pair_ranks[at - 1] = ranks.find(parts[at - 1], parts[at]);
      }
      if (at + 1 == std::ssize(parts)) {
        right.push_back({parts[at], 0});
      } else {
        pair_ranks[at] = ranks.find(parts[at], parts[at + 1]);
      }
    }
    left.back().peak = right.back().peak = absent;
    return parts[0] == token;
  }

  [[nodiscard]] uint32_t number_of(std::string_view text) const {
    auto const found = numbers_.find(text);
    return found == numbers_.end() ? absent : found->second;
  }

  /// The tokens, and then the bytes that are none.
  std::vector<std::string_view> texts;

 private:
  struct Rule {
    uint32_t left;
    uint32_t right;
    uint32_t result;
    uint32_t rank;
  };

  [[nodiscard]] std::vector<Rule> listed(std::string_view owner, MergeList const& merges) const {
    std::vector<Rule> rules;
    for (auto const& [left, right] : merges) {
      Rule const& rule =
          rules.emplace_back(Rule{number_of(left), number_of(right), number_of(left + right),
                                  static_cast<uint32_t>(rules.size())});
      if (std::max({rule.left, rule.right, rule.result}) != absent) continue;
      throw ValueError(std::string(owner) + ": merge " + std::to_string(rules.size()) +
                       " takes or makes a token that is not in the vocabulary");
    }
    return rules;
  }

  [[nodiscard]] std::vector<Rule> ranked() const {
    std::vector<Rule> rules;
    for (uint32_t id = 0; id < texts.size(); ++id) {
      for (std::size_t size = 1; size < texts[id].size(); ++size) {
        uint32_t const left = number_of(texts[id].substr(0, size));
        uint32_t const right = left == absent ? absent : number_of(texts[id].substr(size));
        if (right != absent) rules.push_back({left, right, id, id});
      }
    }
    return rules;
  }

  OwnedHashTable const& ranks_;
  std::array<char, 256> all_bytes_{};
  std::array<uint32_t, 256> of_byte_{};
  std::unordered_map<std::string_view, uint32_t> numbers_;
  std::vector<uint32_t> results_;  ///< of each rank
};

}  // namespace

MergeTables::MergeTables(std::string_view owner, std::vector<std::string> const& tokens,
                         std::optional<MergeList> const& merges, bool ignores_merges,
                         std::vector<Entry> others) {
  check_sizes(owner, tokens);
  PlainMerger const merger(owner, tokens, merges, ranks);
  std::vector<Entry> reachable;
  std::vector<Entry> named = std::move(others);
  std::vector<Phase> left;
  std::vector<Phase> right;
  auto const keep = [&](std::vector<Phase> const& some) {
    phases.items.insert(phases.items.end(), some.begin(), some.end());
    return static_cast<uint32_t>(phases.items.size() - some.size());
  };
  symbols.items.resize(merger.texts.size());
  auto& joined = junctions.items.emplace_back().words;
  for (uint32_t id = 0; id < merger.texts.size(); ++id) {
    std::string_view const text = merger.texts[id];
    bool const is_reachable = merger.trace(id, left, right);
    if (is_reachable) {
      symbols.items[id] = {static_cast<int32_t>(text.size()), absent, keep(left), keep(right)};
      reachable.push_back({text, Role::first, id});
    } else if (!ignores_merges || merger.number_of(text) != id) {
      continue;
    }
    has_conditional_tokens |= !is_reachable;
    if (id < tokens.size())
      named.push_back({text, Role::first, is_reachable ? id : id | is_conditional});
    for (std::size_t i = 1; i < text.size(); ++i) {
      auto const second = static_cast<uint8_t>(text[i]);
      joined[Junctions::word_of(static_cast<uint8_t>(text[i - 1]), second)] |= 1U << second % 32;
    }
  }
  lexicon.build(named);
  trie.build(owner, reachable);
  for (auto const& [text, role, id] : reachable) {
    auto const* const bytes = reinterpret_cast<std::byte const*>(text.data());
    symbols.items[id].shorter =
        trie.on_host().longest(bytes, static_cast<int>(text.size()) - 1).value;
  }
}

}  // namespace steppe::text::model
