// The library is built for any x86-64 with SSE4.2. The few loops that arithmetic bounds, and not
// memory, are built a second time with AVX2 and BMI.
#pragma once

#include "exec/portable.hpp"

namespace steppe::exec {

// Builds for debugging gain nothing from it, and so test the first form.
#if defined(__x86_64__) && defined(NDEBUG) && !defined(__CUDA_ARCH__)
namespace detail {
template <class Act>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] void with_avx2(Act const& act) {
  act();
}
}  // namespace detail

/// Runs `act()` with the best instructions that the processor has.
template <class Act>
STEPPE_PORTABLE void with_host_vectors(Act const& act) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    return detail::with_avx2(act);
  }
  act();
}
#else
template <class Act>
STEPPE_PORTABLE void with_host_vectors(Act const& act) {
  act();
}
#endif

}  // namespace steppe::exec
