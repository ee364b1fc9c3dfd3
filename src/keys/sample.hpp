// What a few thousand scattered rows say about a key, in one small launch and one wait.
#pragma once

#include <functional>
#include <optional>

#include "keys/keys.hpp"

namespace steppe::keys {

struct Sample {
  /// Of all rows: those that take part.
  double live_share = 1;
  /// Of those: the ones whose key is common enough to have been drawn over three times.
  double hot_share = 0;
  /// Of those: the ones whose key is that of the row before.
  double repeat_share = 0;
  /// Nothing if the keys are too many, or their tail too long, for a sample to tell.
  std::optional<int64_t> distinct{};
};

/// Samples the rows that are set in `where`. It may `recover` the keys. `meanwhile` may be called,
/// once, to enqueue work that does not depend on the sample while that is taken.
Sample sample_keys(exec::Call& call, Keys& keys, Bitmap where,
                   std::function<void()> const& meanwhile);

}  // namespace steppe::keys
