#include "text/lexicon.hpp"

#include <algorithm>
#include <bit>

namespace steppe::text::model {
namespace {

/// Lays a trie's nodes out depth first, so that the tail of a token is close together.
class TrieLayout {
 public:
  explicit TrieLayout(std::vector<Trie::Node>& nodes) : nodes_(nodes) { grow(0); }

  /// Places all that lies below a root, for sorted entries. Returns its base.
  uint32_t place_all(std::span<Entry const> entries) {
    if (entries.empty()) return 0;
    uint32_t const root = place_children(entries, 0);
    while (!pending_.empty()) {
      Subtree const next = pending_.back();
      pending_.pop_back();
      uint32_t const base = place_children(next.entries, next.depth);
      nodes_[next.node].link |= base << Trie::byte_bits;
    }
    return root;
  }

 private:
  /// Entries that share their first `depth` bytes, and have more.
  struct Subtree {
    std::span<Entry const> entries;
    std::size_t depth;
    uint32_t node;
  };

  uint32_t place_children(std::span<Entry const> entries, std::size_t depth) {
    auto const byte_of = [&](Entry const& entry) {
      return static_cast<uint8_t>(entry.text[depth]);
    };
    bytes_.clear();
    for (Entry const& entry : entries) {
      if (bytes_.empty() || bytes_.back() != byte_of(entry)) bytes_.push_back(byte_of(entry));
    }
    uint32_t const base = claim_base();
    for (uint8_t const byte : bytes_) {
      Trie::Node& child = nodes_[base + byte];
      child.link = byte;
      auto const end = std::ranges::upper_bound(entries, byte, {}, byte_of);
      auto longer = entries.begin();
      for (; longer != end && longer->text.size() == depth + 1; ++longer)
        child.value = longer->value;
      if (longer != end) pending_.push_back({{longer, end}, depth + 1, base + byte});
      entries = {end, entries.end()};
    }
    return base;
  }

  /// A base at which `bytes_` are free. Only the last few hundred nodes are searched.
  uint32_t claim_base() {
    constexpr uint32_t reach = 600;
    cursor_ = std::max(cursor_,
                       static_cast<uint32_t>(std::max<std::size_t>(nodes_.size(), reach)) - reach);
    for (uint32_t base = std::max<uint32_t>(cursor_, bytes_[0] + 1) - bytes_[0];; ++base) {
      grow(base);
      auto const is_free = [&](uint8_t byte) {
        return nodes_[base + byte].link == Trie::Node{}.link;
      };
      if (is_base_[base] || !std::ranges::all_of(bytes_, is_free)) continue;
      is_base_[base] = true;
      if (bytes_.size() == 1) cursor_ = base + bytes_[0];
      return base;
    }
  }

  void grow(uint32_t base) {
    if (nodes_.size() >= base + 256) return;
    nodes_.resize(base + 256);
    is_base_.resize(base + 256);
  }

  std::vector<Trie::Node>& nodes_;
  std::vector<bool> is_base_;
  std::vector<Subtree> pending_;
  std::vector<uint8_t> bytes_;
  uint32_t cursor_ = 0;
};

}  // namespace

void check_sizes(std::string_view owner, std::span<std::string const> tokens) {
  std::size_t bytes = 0;
  for (std::string const& token : tokens) {
    if (token.size() > 4096) throw ValueError(std::string(owner) + ": a token has over 4096 bytes");
    bytes += std::max<std::size_t>(token.size(), 1);
  }
  if (bytes > 16 << 20) throw ValueError(std::string(owner) + ": the tokens have over 16 MiB");
}

void OwnedHashTable::reserve(std::size_t count) {
  slots_.items.resize(std::bit_ceil(count * 5 / 2 + 2));
  shift_ = 32 - std::countr_zero(slots_.items.size());
}

uint32_t& OwnedHashTable::at(uint64_t key, uint32_t tag) {
  auto& slots = slots_.items;
  for (uint32_t place = on_host().probe(key, tag).place;; ++place) {
    // The table grows at its end, so that a search need not wrap around.
    HashTable::Slot& slot = place < slots.size() ? slots[place] : slots.emplace_back();
    if (slot.value == absent) slot = {key, tag};
    if (slot.key == key && (slot.tag & ~HashTable::is_passed) == tag) return slot.value;
    slot.tag |= HashTable::is_passed;
  }
}

void OwnedLexicon::build(std::span<Entry const> entries) {
  std::size_t edge_count = 0;
  for (Entry const& entry : entries)
    edge_count += divide_up(entry.text.size(), Lexicon::edge_bytes);
  edges_.reserve(edge_count);
  auto last_node = static_cast<uint32_t>(Role::added);
  for (auto [text, role, value] : entries) {
    auto const edge = [&](uint32_t node, std::string_view bytes) -> uint32_t& {
      uint64_t key = 0;
      bytes.copy(reinterpret_cast<char*>(&key), sizeof key);
      return edges_.at(key, Lexicon::tag(node, static_cast<int>(bytes.size())));
    };
    auto node = static_cast<uint32_t>(role);
    for (; text.size() > Lexicon::edge_bytes; text.remove_prefix(Lexicon::edge_bytes)) {
      uint32_t& child = edge(node, text);
      if (child == absent) child = ++last_node;
      node = child;
    }
    edge(node, text) = value;
  }
}

void OwnedTrie::build(std::string_view owner, std::vector<Entry> entries) {
  std::ranges::stable_sort(entries, {},
                           [](Entry const& it) { return std::pair(it.role, it.text); });
  TrieLayout layout(nodes_.items);
  for (Role const role : {Role::first, Role::continuing}) {
    roots_[static_cast<int>(role)] =
        layout.place_all(std::ranges::equal_range(entries, role, {}, &Entry::role));
  }
  if (nodes_.items.size() >> (32 - Trie::byte_bits) != 0) {
    throw ValueError(std::string(owner) + ": the tokens have too many distinct prefixes");
  }
}

}  // namespace steppe::text::model
