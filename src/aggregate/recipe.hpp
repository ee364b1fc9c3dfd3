// Each aggregation, as the updates that it asks of a Pass and the outputs that it makes of them.
//
// A recipe reads either rows or a state, and gives either a result or a state. The mean of
// integers, for example:
//
//     rows   -> count, add_integer                  \   /  result: total / count
//                                                    words
//     state  -> add_integer of `count` and `total`  /   \  state: {count, total}
#pragma once

#include "aggregate/finish.hpp"
#include "aggregate/spec.hpp"

namespace steppe::aggregate {

struct Source {
  Spec spec;
  /// The rows that it takes in.
  Conditions filter{};
  /// The struct column of a state. Without one, the input is rows.
  std::optional<Column> state{};
  /// The aggregated column, or the `value` field of a state; absent if there is none.
  std::optional<Column> column{};
  /// `column`, decoded as far as its function needs.
  std::optional<Column> values{};
  bool skip_nulls = true;
  std::optional<int64_t> first_row{};
};

struct Description {
  /// The result, or the fields of the state.
  std::vector<Output> outputs{};
  /// Instead, for the state of count_distinct: see `Members::columns`.
  std::vector<Column> members{};
};

/// Whether `function` reads the values of its column, and not just which of them are null.
bool reads_values(Aggregate function);

/// The field of a state column, if it has one of that name.
std::optional<Column> field_of(Column const& state, std::string_view name);

/// The outputs refer to `source`. Throws ValueError if a state lacks a field or has a wrong one.
Description describe(Pass& pass, Source const& source, bool gives_state);

}  // namespace steppe::aggregate
