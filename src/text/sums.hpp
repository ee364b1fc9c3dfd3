// Where each of many items starts, if they lie end to end.
#pragma once

#include "segments/assemble.hpp"
#include "strings/marks.hpp"

namespace steppe::text {

/// A base for rules whose items have only a size.
struct Sized {
  struct Item {
    int64_t size;
  };
};

struct Sums {
  strings::Owned<strings::Rows> starts;  ///< unset if the total is 0 and `skips_zero`
  int64_t total;
};

/// For a rule as in segments/assemble.hpp. Two launches and a wait.
template <class Rule>
Sums sums_of(exec::Call const& call, int64_t count, Rule const& rule, bool skips_zero = false) {
  segments::Measured const measured = segments::measure(call, count, rule);
  if (skips_zero && measured.total == 0) return {};
  bool const is_wide = measured.total > std::numeric_limits<int32_t>::max();
  Buffer const storage = segments::offsets_of(call, measured, rule, is_wide ? 8 : 4);
  return {{{storage.data(), 0, count, is_wide}, storage}, measured.total};
}

/// A column of numbers that a kernel has made.
inline Column numbers_column(exec::Call const& call, TypeId type, int64_t count, Buffer values,
                             Buffer validity = {}) {
  return Column::unchecked({.type = type,
                            .device = call.device(),
                            .row_count = count,
                            .null_count = validity ? ColumnData::unknown : 0,
                            .validity = std::move(validity),
                            .values = std::move(values)});
}

}  // namespace steppe::text
