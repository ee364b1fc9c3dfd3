// Counting distinct values approximately, in one read and 64 KiB, by HyperLogLog.
//
// The standard error is 0.8% at any count, and less below some tens of thousands. The answer is the
// same on every device. Values of any type are equal as the keys of `group_by` are: all NaNs are
// one value, so are both zeros, and dictionaries compare by value.
#pragma once

#include <cstdint>

#include "steppe/column.hpp"
#include "steppe/context.hpp"
#include "steppe/table.hpp"

namespace steppe {

/// About the number of distinct values that are not null.
///
///     approx_count_distinct([a, b, null, a]) == 2
std::int64_t approx_count_distinct(Column const& column, Context const& context = {});

/// About the number of distinct rows, which is that of the groups that its columns make as keys.
/// Here a null is a value like any other.
std::int64_t approx_count_distinct(Table const& table, Context const& context = {});

}  // namespace steppe
