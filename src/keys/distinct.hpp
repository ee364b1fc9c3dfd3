// Estimates the number of distinct keys from one read of them all, by HyperLogLog.
#pragma once

#include "keys/keys.hpp"

namespace steppe::keys {

/// Among the rows that are set in `where`. A null is a key. It may `recover` the keys.
int64_t estimate_distinct(exec::Call& call, Keys& keys, Bitmap where);

/// The same from an eighth of the rows, of which `live_share` are set in `where`. It assumes that
/// the keys are about equally common and lie in no order, and is too low where they are not.
int64_t extrapolate_distinct(exec::Call& call, Keys& keys, Bitmap where, double live_share);

}  // namespace steppe::keys
