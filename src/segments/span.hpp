// Stretches of positions, and runs of bytes.
#pragma once

#include <cstddef>

#include "exec/portable.hpp"

namespace steppe::segments {

struct Span {
  int64_t begin;
  int64_t end;

  [[nodiscard]] STEPPE_PORTABLE int64_t size() const { return end - begin; }
};

/// Fewer than 2^31 bytes on the device.
struct Run {
  std::byte const* bytes = nullptr;
  int32_t size = 0;
};

/// A run that many items share, with its first bytes at hand. Four or fewer need no `bytes`.
struct Literal : Run {
  uint32_t head = 0;
};

}  // namespace steppe::segments
