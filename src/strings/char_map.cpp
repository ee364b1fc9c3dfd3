#include "strings/char_map.hpp"

#include <array>

namespace steppe::strings {

class CharValues::Trie {
 public:
  explicit Trie(Steps const& steps) : steps_(steps), words_(128) {
    for (char32_t code = 0; code < 128; ++code) {
      words_[code / 4] |= (step_around(code)->second & 255) << 8 * (code % 4);
    }
    for (uint32_t lead = 0xc0; lead < 0xf8; ++lead) {
      int const size = 2 + (lead >= 0xe0) + (lead >= 0xf0);
      int const open_bits = 6 * (size - 1);
      uint32_t const entry = entry_for((lead & 0x7f >> size) << open_bits, open_bits, size);
      words_[64 + lead - 0xc0] = entry;
    }
  }

  [[nodiscard]] std::span<uint32_t const> words() const { return words_; }

 private:
  using Node = std::array<uint32_t, 64>;

  [[nodiscard]] Steps::const_iterator step_around(char32_t code) const {
    return std::prev(steps_.upper_bound(code));
  }

  /// For the characters of `size` bytes that differ from `first` in its lowest `open_bits`.
  uint32_t entry_for(char32_t first, int open_bits, int size) {
    auto const step = step_around(first);
    auto const next = std::next(step);
    if (next == steps_.end() || next->first - first >= 1U << open_bits) {
      return step->second & exec::low_bits(8 * size);
    }
    Node node;
    for (uint32_t i = 0; i < 64; ++i) {
      node[i] = entry_for(first + (i << (open_bits - 6)), open_bits - 6, size);
    }
    auto const [found, is_new] = starts_.try_emplace(node, words_.size());
    if (is_new) words_.insert(words_.end(), node.begin(), node.end());
    return found->second | 1U << 31;
  }

  Steps const& steps_;
  std::vector<uint32_t> words_;
  std::map<Node, uint32_t> starts_;
};

CharValues::Steps::iterator CharValues::step_at(char32_t code) {
  auto const after = steps_.upper_bound(code);
  return steps_.try_emplace(after, code, std::prev(after)->second);
}

void CharValues::set(char32_t code, uint32_t value) {
  step_at(code + 1);
  step_at(code)->second = value;
}

void CharValues::flag(std::span<unicode::Range const> ranges, uint32_t flags) {
  for (auto const [first, last] : ranges) {
    auto const end = step_at(last + 1);
    for (auto step = step_at(first); step != end; ++step) step->second |= exec::in_each_byte(flags);
  }
}

Owned<CharMap> CharValues::upload(exec::Call const& call) const {
  Buffer const storage = call.upload(Trie(steps_).words());
  return {{storage.data<uint32_t>()}, storage};
}

}  // namespace steppe::strings
