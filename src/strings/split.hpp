// What the ways to split have in common.
#pragma once

#include "strings/job.hpp"

namespace steppe::strings {

/// Each column of a table takes the host a few hundred bytes.
constexpr int64_t most_split_columns = int64_t{1} << 22;

/// Returns the limit on the splits in a row.
int32_t check_split(Job const& job, SplitOptions const& options);

}  // namespace steppe::strings
