// Finds what pieces have in common by where their memory lies, since the chunks of one imported
// column share a dictionary without sharing a Column.
#pragma once

#include <map>
#include <vector>

#include "select/extents.hpp"

namespace steppe::select {

/// Numbers columns, or lists of buffers, from 0 in order of first appearance.
class Identities {
 public:
  template <class Thing>
  std::size_t number(Thing const& thing) {
    identity_.clear();
    add(thing);
    return numbers_.try_emplace(identity_, numbers_.size()).first->second;
  }

 private:
  void add(Buffer const& buffer);
  void add(std::vector<Buffer> const& buffers);
  void add(Column const& column);

  std::vector<int64_t> identity_;
  std::map<std::vector<int64_t>, std::size_t> numbers_;
};

/// The different columns that pieces have as their only child, laid end to end. There is at least
/// one, and an empty one is left out if there is another.
struct DistinctChildren {
  explicit DistinctChildren(std::span<Rows const> pieces);

  std::vector<Rows> children;
  std::vector<int64_t> starts;           ///< for each of `children`
  std::vector<int64_t> start_for_piece;  ///< of its child
  int64_t row_count = 0;
};

}  // namespace steppe::select
