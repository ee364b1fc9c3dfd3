// One group-by, with its names resolved and its arguments checked.
#pragma once

#include "aggregate/recipe.hpp"

namespace steppe::aggregate {

struct Query {
  int64_t row_count;
  MergeOptions options;
  std::vector<Field> key_fields{};
  std::vector<Column> keys{};
  std::vector<Source> sources{};
  Conditions where{};
  NullKeys null_keys = NullKeys::keep;
};

/// The keys, and then a column for each source: its result or its state. One with no name has
/// no result.
Table run(exec::Call& call, Query query, bool gives_state);

}  // namespace steppe::aggregate
