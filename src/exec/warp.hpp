// A warp's phases for exactly 32 items, without the loop and in a GPU's single instructions.
#pragma once

#include "exec/portable.hpp"

namespace steppe::exec {

/// `warp.for_each(32, visit)`
template <class Warp, class Visit>
STEPPE_PORTABLE void for_each_of_32([[maybe_unused]] Warp warp, Visit visit) {
#ifdef __CUDA_ARCH__
  if constexpr (Warp::lanes == 32) return visit(static_cast<int>(threadIdx.x % 32));
#endif
  warp.for_each(32, visit);
}

/// `warp.sum(mine)`
template <class Warp>
STEPPE_PORTABLE uint32_t sum_of_32([[maybe_unused]] Warp warp, uint32_t mine) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (Warp::lanes == 32) return __reduce_add_sync(~0U, mine);
#endif
  return warp.sum(mine);
}

}  // namespace steppe::exec
