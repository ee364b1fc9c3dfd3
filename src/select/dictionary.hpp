// Merging dictionaries, so that each value appears once.
#pragma once

#include <vector>

#include "exec/call.hpp"
#include "steppe/column.hpp"

namespace steppe::select {

/// What happens where ordered dictionaries cannot be put in one order.
enum class OrderConflict : uint8_t {
  raise,   ///< throws ValueError
  ignore,  ///< merges them as if they had none
};

/// Several dictionaries, end to end.
struct JoinedDictionaries {
  Column values;
  /// The first row of each.
  std::vector<int64_t> starts;
  bool is_ordered;
};

struct MergedDictionary {
  Column values;
  /// For each of the joined rows, the row of `values` that equals it.
  std::vector<int64_t> new_rows;
};

/// Whether `merge_dictionaries` can compare values of this type.
inline bool is_mergeable(Type const& values) {
  return values.fields().empty() && values.id() != TypeId::struct_;
}

/// Removes the duplicates from each of `joined`, comparing bytes on the host, in one wait and one
/// `gather` for them all. Values come in order of first appearance, as far as ordered dictionaries
/// allow: each of those keeps its order.
std::vector<MergedDictionary> merge_dictionaries(exec::Call& call,
                                                 std::span<JoinedDictionaries const> joined,
                                                 OrderConflict on_conflict);

}  // namespace steppe::select
