// The two questions that kernels ask of a set of tokens.
//
// "Which token is this?" is asked of nearly every word, so a Lexicon answers with one probe of 16
// bytes for each 8 of the word. "Which is the longest token that starts here?" is asked only of the
// words that are no token, and a Trie answers with one load for each byte.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "exec/aligned_text.hpp"
#include "strings/chars.hpp"
#include "text/resident.hpp"

namespace steppe::text::model {

using exec::AlignedText;
using strings::Chars;

constexpr uint32_t absent = ~0U;

/// Throws a ValueError that names `owner` if the tokens are too many or too long.
void check_sizes(std::string_view owner, std::span<std::string const> tokens);

/// Its high bits are the best.
STEPPE_PORTABLE uint32_t mixed(uint64_t a, uint64_t b) {
  return static_cast<uint32_t>((a * 0x9e3779b97f4a7c15 + b * 0xc2b2ae3d27d4eb4f) >> 32);
}

/// For a `position` that is a multiple of 8.
STEPPE_PORTABLE AlignedText text_from(Chars chars, int64_t position) {
  return {chars.bytes + position, chars.end - position};
}

/// From a key and a tag of 31 bits to a value, by linear probing.
struct HashTable {
  struct alignas(16) Slot {
    uint64_t key = 0;
    uint32_t tag = 0;
    uint32_t value = absent;
  };

  /// In the tag of a slot that some key had to pass. Most searches that fail end at their first.
  static constexpr uint32_t is_passed = 1U << 31;

  Slot const* slots;
  int32_t shift;

  struct Probe {
    uint64_t key;
    uint32_t tag;
    uint32_t place;
  };

  [[nodiscard]] STEPPE_PORTABLE Probe probe(uint64_t key, uint32_t tag) const {
    return {key, tag, mixed(key, tag) >> shift};
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t find(Probe probe) const {
    STEPPE_NO_UNROLL
    for (;; ++probe.place) {
      Slot const slot = exec::load(slots + probe.place);
      if (((slot.key ^ probe.key) | ((slot.tag ^ probe.tag) & ~is_passed)) == 0) return slot.value;
      if ((slot.tag & is_passed) == 0) return absent;
    }
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t find(uint64_t key, uint32_t tag) const {
    return find(probe(key, tag));
  }
};

class OwnedHashTable {
 public:
  /// Makes room for `count` keys. It must come first.
  void reserve(std::size_t count);

  /// The value of a key, which is `absent` if it is new and must then be set. Early keys are found
  /// soonest.
  uint32_t& at(uint64_t key, uint32_t tag);

  [[nodiscard]] HashTable on_host() const { return {slots_.items.data(), shift_}; }
  [[nodiscard]] HashTable on(exec::Call& call) const { return {slots_.on(call), shift_}; }

 private:
  Resident<HashTable::Slot> slots_;
  int32_t shift_ = 0;
};

/// Tokens of different roles may have the same bytes.
enum class Role : uint8_t { first, continuing, added };

/// A value of a Lexicon is an id. With this bit, the token counts only as the whole of a piece.
constexpr uint32_t is_conditional = 1U << 30;

/// A trie whose edges are 8 bytes long and lie in a HashTable. The tag of an edge has the node that
/// it leaves, and its size, which is 9 if the token goes on.
struct Lexicon {
  static constexpr int edge_bytes = 8;

  HashTable edges;

  /// For the edge from `node` of a token that has `size` bytes left.
  STEPPE_PORTABLE static uint32_t tag(uint32_t node, int size) {
    return node * 16 + lesser(size, edge_bytes + 1);
  }

  /// The roots are the roles.
  [[nodiscard]] STEPPE_PORTABLE HashTable::Probe edge(uint32_t node, AlignedText text,
                                                      uint32_t offset, int size) const {
    return edges.probe(text.at(offset, lesser(size, +edge_bytes)), tag(node, size));
  }

  /// The value of the `size` bytes at `offset`, whose first edge is `next`.
  [[nodiscard]] STEPPE_PORTABLE uint32_t find(HashTable::Probe next, AlignedText text,
                                              uint32_t offset, int size) const {
    STEPPE_NO_UNROLL
    while (true) {
      uint32_t const found = edges.find(next);
      if (size <= edge_bytes || found == absent) return found;
      offset += edge_bytes;
      size -= edge_bytes;
      next = edge(found, text, offset, size);
    }
  }
};

/// A token that is not empty.
struct Entry {
  std::string_view text;
  Role role;
  uint32_t value;
};

class OwnedLexicon {
 public:
  /// Of equal entries the last counts.
  void build(std::span<Entry const> entries);

  [[nodiscard]] Lexicon on(exec::Call& call) const { return {edges_.on(call)}; }

 private:
  OwnedHashTable edges_;
};

/// A double array: the children of a node lie at its own *base* plus their bytes. No two nodes
/// share a base, so the byte that a node notes is proof of its parent.
struct Trie {
  struct alignas(8) Node {
    /// The base, which is 0 for a leaf, above a byte that is 256 in a free node.
    uint32_t link = 256;
    uint32_t value = absent;
  };

  struct Match {
    uint32_t value = absent;
    int32_t size = 0;
  };

  static constexpr int byte_bits = 9;

  Node const* nodes;
  uint32_t first_root;
  uint32_t continuing_root;

  /// The longest token that starts the `size` bytes at `text`.
  [[nodiscard]] STEPPE_PORTABLE Match longest(std::byte const* text, int size,
                                              bool is_continuing = false) const {
    Match best;
    uint32_t base = is_continuing ? continuing_root : first_root;
    STEPPE_NO_UNROLL
    for (int taken = 0; taken < size;) {
      uint32_t const byte = exec::load(reinterpret_cast<uint8_t const*>(text) + taken++);
      Node const node = exec::load(nodes + (base + byte));
      if (node.link % (1 << byte_bits) != byte) break;
      if (node.value != absent) best = {node.value, taken};
      base = node.link >> byte_bits;
    }
    return best;
  }
};

class OwnedTrie {
 public:
  /// Added tokens are left out.
  void build(std::string_view owner, std::vector<Entry> entries);

  [[nodiscard]] Trie on_host() const { return {nodes_.items.data(), roots_[0], roots_[1]}; }
  [[nodiscard]] Trie on(exec::Call& call) const { return {nodes_.on(call), roots_[0], roots_[1]}; }

 private:
  Resident<Trie::Node> nodes_;
  uint32_t roots_[2]{};
};

}  // namespace steppe::text::model
