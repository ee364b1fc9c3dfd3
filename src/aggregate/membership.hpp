// Tells each row which of the groups it belongs to.
#pragma once

#include "aggregate/engine.hpp"

namespace steppe::aggregate {

/// A uint32 for each row: the position of its key in `groups`, which came from `keys` and `where`,
/// or all ones if it takes no part. Three launches.
///
///     keys [b, a, b], groups [a, b]   ->   [1, 0, 1]
Buffer groups_of_rows(exec::Call const& call, keys::Keys const& keys, Bitmap where,
                      Groups const& groups);

}  // namespace steppe::aggregate
