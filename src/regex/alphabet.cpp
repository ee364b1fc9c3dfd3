#include "regex/alphabet.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "regex/limits.hpp"

namespace steppe::regex {
namespace {

using unicode::last_code_point;

/// The code points as intervals, each of which lies wholly inside or outside every set.
class Partition {
 public:
  explicit Partition(std::vector<WrittenSet const*> const& sets) {
    starts_ = {0, last_code_point + 1};
    for (auto const* const set : sets) {
      for (auto const range : set->members)
        starts_.insert(starts_.end(), {range.first, range.last + 1});
    }
    std::ranges::stable_sort(starts_);
    starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());
    classes_.resize(starts_.size() - 1);

    // Each set moves its part of every class to a new one.
    Budget steps(max_steps, "overlapping classes");
    std::vector<uint32_t> moved_to(1);
    for (auto const* const set : sets) {
      auto const first_new = static_cast<uint32_t>(moved_to.size());
      for_each_interval(set->members, [&](std::size_t interval) {
        steps.spend(1, set->byte_offset);
        uint32_t& old = classes_[interval];
        if (moved_to[old] < first_new) {
          moved_to[old] = static_cast<uint32_t>(moved_to.size());
          moved_to.push_back(0);
        }
        old = moved_to[old];
      });
    }

    // In this order ASCII gets the low numbers, which fit `column_of_byte`.
    std::vector<uint32_t> numbers(moved_to.size());
    for (uint32_t& of_interval : classes_) {
      if (numbers[of_interval] == 0) numbers[of_interval] = class_count_++;
      of_interval = numbers[of_interval];
    }
    if (class_count_ > max_sets)
      throw Refusal{"too many overlapping classes", sets.back()->byte_offset};
  }

  [[nodiscard]] uint32_t class_count() const { return class_count_; }
  [[nodiscard]] uint32_t class_of(char32_t code) const { return classes_[interval_of(code)]; }

  /// The code points from `code` to the end of its interval.
  [[nodiscard]] char32_t run_from(char32_t code) const {
    return starts_[interval_of(code) + 1] - code;
  }

  [[nodiscard]] Classes classes_of(CharSet const& set) {
    is_seen_.resize(class_count_);
    Classes found;
    for_each_interval(set, [&](std::size_t interval) {
      if (!std::exchange(is_seen_[classes_[interval]], 1)) found.push_back(classes_[interval]);
    });
    for (auto const seen : found) is_seen_[seen] = 0;
    return found;
  }

 private:
  [[nodiscard]] std::size_t interval_of(char32_t code) const {
    return std::ranges::upper_bound(starts_, code) - starts_.begin() - 1;
  }

  template <class Visit>
  void for_each_interval(CharSet const& set, Visit visit) const {
    for (auto const range : set) {
      for (auto i = interval_of(range.first); starts_[i] <= range.last; ++i) visit(i);
    }
  }

  std::vector<char32_t> starts_;
  std::vector<uint32_t> classes_;
  std::vector<uint8_t> is_seen_;
  uint32_t class_count_ = first_character_class;
};

/// The class of every character that starts with `byte`, or 0 if they differ.
uint32_t class_by_first_byte(Partition const& partition, char32_t byte) {
  if (byte < 0x80) return partition.class_of(byte);
  int const length = byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
  char32_t const least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  int const free_bits = 6 * (length - 1);
  char32_t const high_bits = (byte & 0x7f >> length) << free_bits;
  char32_t const first = std::clamp(high_bits, least, last_code_point);
  char32_t const last = std::min<char32_t>(high_bits + (1 << free_bits) - 1, last_code_point);
  return first + partition.run_from(first) > last ? partition.class_of(first) : 0;
}

void add_leaves(Partition const& partition, Alphabet& alphabet) {
  constexpr char32_t leaf_size = 1 << leaf_bits;
  std::map<uint32_t, uint16_t> uniform_leaves;
  auto& leaf_of_block = alphabet.leaf_of_block;
  auto& leaves = alphabet.leaves;
  for (char32_t first = 0; first <= last_code_point; first = leaf_of_block.size() * leaf_size) {
    char32_t const uniform_blocks = partition.run_from(first) / leaf_size;
    auto const fresh = static_cast<uint16_t>(leaves.size() / leaf_size);
    auto const leaf =
        uniform_blocks == 0
            ? fresh
            : uniform_leaves.try_emplace(partition.class_of(first), fresh).first->second;
    leaf_of_block.insert(leaf_of_block.end(), std::max<char32_t>(uniform_blocks, 1), leaf);
    for (char32_t code = first; leaf == fresh && code < first + leaf_size;) {
      char32_t const run = std::min<char32_t>(partition.run_from(code), first + leaf_size - code);
      leaves.insert(leaves.end(), run, partition.class_of(code));
      code += run;
    }
  }
}

}  // namespace

Alphabet make_alphabet(Syntax const& syntax, bool ascii) {
  using enum Assertion;
  bool const sees_words = syntax.has(word_boundary) || syntax.has(no_word_boundary);
  bool const sees_last_newline = syntax.has(row_end_or_last_newline);
  bool const sees_newlines = syntax.has(line_start) || syntax.has(line_end) || sees_last_newline;
  WrittenSet const words{sees_words ? perl_class('w', ascii) : CharSet{}, 0};
  WrittenSet const newline{sees_newlines ? CharSet{{'\n', '\n'}} : CharSet{}, 0};
  std::vector sets{&words, &newline};
  for (auto const& set : syntax.sets) sets.push_back(&set);
  Partition partition(sets);

  Alphabet alphabet;
  for (auto const& set : syntax.sets) alphabet.members.push_back(partition.classes_of(set.members));
  alphabet.kinds.assign(partition.class_count(), other_kind);
  alphabet.kinds[row_end_class] = edge_kind;
  for (auto const word : partition.classes_of(words.members)) alphabet.kinds[word] = word_kind;
  if (sees_newlines) alphabet.kinds[partition.class_of('\n')] = newline_kind;

  alphabet.column_of_byte.assign(256, continuation_class);
  for (char32_t byte = 0; byte < 256; ++byte) {
    if ((byte & 0xc0) == 0x80) continue;
    uint32_t const found = class_by_first_byte(partition, byte);
    alphabet.column_of_byte[byte] = found == 0 || found >= 64 ? undecided_column : 4 * found;
  }
  if (sees_last_newline) {
    alphabet.column_of_byte['\n'] = undecided_column;
    alphabet.last_newline_class = partition.class_count();
    alphabet.kinds.push_back(last_newline_kind);
    for (Classes& members : alphabet.members) {
      if (std::ranges::count(members, partition.class_of('\n')) != 0) {
        members.push_back(alphabet.last_newline_class);
      }
    }
  }
  if (std::ranges::count(alphabet.column_of_byte, undecided_column) != 0) {
    add_leaves(partition, alphabet);
  }
  return alphabet;
}

}  // namespace steppe::regex
