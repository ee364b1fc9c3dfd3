// Estimates the number of distinct keys from one read of them all, by HyperLogLog.
#pragma once

#include "keys/keys.hpp"

namespace steppe::keys {

/// Among the rows that are set in `where`. A null is a key. It may `recover` the keys.
int64_t estimate_distinct(exec::Call& call, Keys& keys, Bitmap where);

}  // namespace steppe::keys
