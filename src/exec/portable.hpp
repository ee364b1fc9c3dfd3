// The words that let one function body compile for the host and for the device.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define STEPPE_PORTABLE __host__ __device__ __forceinline__
#else
#define STEPPE_PORTABLE inline
#endif

#ifdef __CUDA_ARCH__
#define STEPPE_UNROLL _Pragma("unroll")
#define STEPPE_NO_UNROLL _Pragma("unroll 1")
#else
#define STEPPE_UNROLL
#define STEPPE_NO_UNROLL
#endif

namespace steppe {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

/// A tile shape or threshold. Test builds take the `shrunk` value, so that inputs of a few hundred
/// rows cross every seam and reach every plan.
template <class T>
consteval T tuned([[maybe_unused]] T for_speed, [[maybe_unused]] T shrunk) {
#ifdef STEPPE_SHRINK_TILES
  return shrunk;
#else
  return for_speed;
#endif
}

// These take values, unlike std::min and its kin, so that kernels may pass them constants.

template <class T>
STEPPE_PORTABLE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
STEPPE_PORTABLE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
STEPPE_PORTABLE constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

template <class T, class Divisor>
STEPPE_PORTABLE constexpr T divide_up(T value, Divisor divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T, class Multiple>
STEPPE_PORTABLE constexpr T round_up(T value, Multiple multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The last i in [0, count) for which `holds(i)`. It holds for 0, and never again once it fails.
template <class Index, class Predicate>
STEPPE_PORTABLE Index last_where(Index count, Predicate holds) {
  Index found = 0;
  while (count > 1) {
    Index const half = count / 2;
    if (holds(found + half)) found += half;
    count -= half;
  }
  return found;
}

}  // namespace steppe
