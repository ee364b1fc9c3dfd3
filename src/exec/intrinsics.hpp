// Single instructions that the host and the device spell differently.
#pragma once

#include <atomic>
#include <bit>
#include <cstring>

#include "exec/portable.hpp"

namespace steppe::exec {

STEPPE_PORTABLE int count_ones(uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

/// The position of the lowest set bit of a word that is not zero.
STEPPE_PORTABLE int lowest_one(uint32_t word) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(word)) - 1;
#else
  return std::countr_zero(word);
#endif
}

/// A word with its lowest `count` bits set: none if `count` is below 0, all if it is above 32.
STEPPE_PORTABLE uint32_t low_bits(int count) {
#ifdef __CUDA_ARCH__
  return __funnelshift_lc(~0U, 0U, greater(count, 0));
#else
  return static_cast<uint32_t>((uint64_t{1} << clamped(count, 0, 32)) - 1);
#endif
}

/// The 32 bits of `high:low` from bit `shift` mod 32 up.
STEPPE_PORTABLE uint32_t funnel_shift(uint32_t low, uint32_t high, int shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, shift);
#else
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> (shift & 31));
#endif
}

/// `value`, of which the compiler may assume nothing. Left to itself, nvcc gives each load of an
/// unrolled loop an address register of its own, where one and a constant offset would do.
STEPPE_PORTABLE int opaque(int value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

/// The same for a pointer into global memory, whose terms nvcc would add up again at each use.
template <class T>
STEPPE_PORTABLE T* opaque(T* pointer) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(pointer));
#endif
  return pointer;
}

/// Sixteen bytes that move in one instruction on the device.
struct alignas(16) Line {
  uint32_t words[4];
};

namespace detail {
#ifdef __CUDA_ARCH__
// The types that CUDA's loads and stores are overloaded for.
template <class T>
using Raw = std::conditional_t<
    sizeof(T) == 16, uint4,
    std::conditional_t<sizeof(T) == 8, unsigned long long,
                       std::conditional_t<sizeof(T) == 4, unsigned,
                                          std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>>>;
#endif

/// In a lane of the emulator, aborts unless `address` is in global memory and aligned to `size`.
#ifdef STEPPE_WITH_EMULATOR
void check_access(void const* address, int size);
#else
inline void check_access(void const* /*address*/, int /*size*/) {}
#endif
}  // namespace detail

/// Loads from global memory that nothing writes during this launch. The device needs the address
/// aligned to the size; the host does not.
template <class T>
STEPPE_PORTABLE T load(T const* address) {
  T value;
#ifdef __CUDA_ARCH__
  auto const raw = __ldg(reinterpret_cast<detail::Raw<T> const*>(address));
  memcpy(&value, &raw, sizeof value);
#else
  detail::check_access(address, sizeof value);
  std::memcpy(&value, static_cast<void const*>(address), sizeof value);
#endif
  return value;
}

/// As `load`, for data that is read once and should not push anything out of the cache.
template <class T>
STEPPE_PORTABLE T load_once(T const* address) {
#ifdef __CUDA_ARCH__
  auto const raw = __ldcs(reinterpret_cast<detail::Raw<T> const*>(address));
  T value;
  memcpy(&value, &raw, sizeof value);
  return value;
#else
  return load(address);
#endif
}

/// Loads what another team wrote during this launch, before it called `Team::arrives_last`.
template <class T>
STEPPE_PORTABLE T load_fresh(T const* address) {
#ifdef __CUDA_ARCH__
  auto const raw = __ldcg(reinterpret_cast<detail::Raw<T> const*>(address));
  T value;
  memcpy(&value, &raw, sizeof value);
  return value;
#else
  detail::check_access(address, sizeof(T));
  return *address;
#endif
}

/// Loads an aligned T of which the caller owns at least one byte, and must ignore the rest. That
/// never crosses a page, so it is safe at the ends of an imported buffer with no padding.
template <class T>
#if defined(__SANITIZE_ADDRESS__) && !defined(__CUDACC__)
[[gnu::no_sanitize_address]]
#endif
STEPPE_PORTABLE T load_around(T const* address, [[maybe_unused]] void const* owned_byte) {
#ifdef __CUDA_ARCH__
  return load(address);
#else
#ifdef __SANITIZE_ADDRESS__
  [](void const* byte)
      __attribute__((noinline)) { (void)*static_cast<char const volatile*>(byte); }(owned_byte);
#endif
  T value;
  detail::check_access(address, sizeof value);
  __builtin_memcpy(&value, address, sizeof value);
  return value;
#endif
}

/// Stores a result to global memory that this launch does not read again.
template <class T>
STEPPE_PORTABLE void store(T* address, T value) {
#ifdef __CUDA_ARCH__
  detail::Raw<T> raw;
  memcpy(&raw, &value, sizeof value);
  __stcs(reinterpret_cast<detail::Raw<T>*>(address), raw);
#else
  detail::check_access(address, sizeof value);
  *address = value;
#endif
}

/// Starts fetching global memory into the cache. The address need not be valid.
STEPPE_PORTABLE void prefetch(void const* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
  __builtin_prefetch(address);
#endif
}

/// Sets the bits of `*word` under `mask` to those of `bits`, while other teams set the others.
STEPPE_PORTABLE void atomic_write_bits(uint32_t* word, uint32_t bits, uint32_t mask) {
#ifdef __CUDA_ARCH__
  atomicAnd(word, ~mask);
  atomicOr(word, bits & mask);
#else
  std::atomic_ref const shared(*word);
  shared.fetch_and(~mask, std::memory_order_relaxed);
  shared.fetch_or(bits & mask, std::memory_order_relaxed);
#endif
}

/// Counts one of `expected` arrivals, and returns true for the last, which also resets the counter.
/// That one sees all that the others wrote before they arrived.
STEPPE_PORTABLE bool arrive(uint32_t* counter, uint32_t expected) {
#ifdef __CUDA_ARCH__
  uint32_t before;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(expected - 1)
               : "memory");
  return before == expected - 1;
#else
  std::atomic_ref const arrivals(*counter);
  if (arrivals.fetch_add(1, std::memory_order_acq_rel) != expected - 1) return false;
  arrivals.store(0, std::memory_order_relaxed);
  return true;
#endif
}

/// Writes a word of a Mailbox.
STEPPE_PORTABLE void post(int64_t* word, int64_t value) {
#ifdef __CUDA_ARCH__
  *static_cast<int64_t volatile*>(word) = value;
#else
  std::atomic_ref(*word).store(value, std::memory_order_release);
#endif
}

/// As `post`, for a word that the host reads after it has waited for others.
STEPPE_PORTABLE void post_ahead(int64_t* word, int64_t value) {
  post(word, value);
#ifdef __CUDA_ARCH__
  __threadfence_system();
#endif
}

}  // namespace steppe::exec
