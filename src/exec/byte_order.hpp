// memcmp, for kernels.
#pragma once

#include "exec/bits.hpp"

namespace steppe::exec {

/// Negative if `a` sorts before `b`, and 0 if their `count` bytes are the same.
STEPPE_PORTABLE int order_of_bytes(std::byte const* a, std::byte const* b, int count) {
#if defined(__CUDA_ARCH__) || defined(STEPPE_WITH_EMULATOR)
  STEPPE_NO_UNROLL
  for (; count > 0; count -= 4, a += 4, b += 4) {
    uint32_t const mine = load_bytes(a, count);
    uint32_t const other = load_bytes(b, count);
    if (mine != other) return reverse_bytes(mine) < reverse_bytes(other) ? -1 : 1;
  }
  return 0;
#else
  if (count <= 0) return 0;
  return *a != *b ? static_cast<int>(*a) - static_cast<int>(*b) : memcmp(a, b, count);
#endif
}

}  // namespace steppe::exec
