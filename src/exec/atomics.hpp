// Updating accumulators that other lanes update too.
//
// Each function names the memory it is for. A GPU has other instructions for scratch than for
// global memory, and the CPU needs no atomics at all in scratch, which is one thread's own.
// Updates of global memory whose result is unused are spelt in PTX, as nvcc would have each one
// send a reply.
#pragma once

#include <type_traits>
#include <utility>

#include "exec/intrinsics.hpp"

namespace steppe::exec {

struct InScratch {};
struct InGlobal {};

template <class Scope>
constexpr bool is_scratch = std::is_same_v<Scope, InScratch>;

/// A value that `*word`, of 32 or 64 bits, has held. In global memory it may be an old one.
template <class Scope = InGlobal, class T>
STEPPE_PORTABLE T peek(T const* word) {
#ifdef __CUDA_ARCH__
  if constexpr (is_scratch<Scope>) return *static_cast<T const volatile*>(word);
  return __ldca(reinterpret_cast<detail::Raw<T> const*>(word));
#else
  if constexpr (is_scratch<Scope>) return *word;
  return std::atomic_ref(*const_cast<T*>(word)).load(std::memory_order_relaxed);
#endif
}

/// Four words of scratch at once, each as by `peek`.
STEPPE_PORTABLE Line peek_line(Line const* line) {
#ifdef __CUDA_ARCH__
  Line seen;
  asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(seen.words[0]), "=r"(seen.words[1]), "=r"(seen.words[2]), "=r"(seen.words[3])
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(line))));
  return seen;
#else
  return *line;
#endif
}

/// Two neighbouring words of global memory, aligned to 16 bytes, in one request.
struct Pair {
  uint64_t first;
  uint64_t second;
};

STEPPE_PORTABLE Pair peek_pair(uint64_t const* words) {
#ifdef __CUDA_ARCH__
  auto const pair = __ldca(reinterpret_cast<ulonglong2 const*>(words));
  return {pair.x, pair.y};
#else
  return {peek(words), peek(words + 1)};
#endif
}

/// Stores two words that others may be peeking at. They may see either without the other.
STEPPE_PORTABLE void poke_pair(uint64_t* words, Pair pair) {
#ifdef __CUDA_ARCH__
  __stcg(reinterpret_cast<ulonglong2*>(words), {pair.first, pair.second});
#else
  std::atomic_ref(words[0]).store(pair.first, std::memory_order_relaxed);
  std::atomic_ref(words[1]).store(pair.second, std::memory_order_relaxed);
#endif
}

/// Stores `desired` if `*word` is `expected`, and returns what it held.
template <class Scope = InGlobal, class T>
STEPPE_PORTABLE T atomic_cas(T* word, std::type_identity_t<T> expected,
                             std::type_identity_t<T> desired) {
#ifdef __CUDA_ARCH__
  using Raw = detail::Raw<T>;
  return atomicCAS(reinterpret_cast<Raw*>(word), Raw(expected), Raw(desired));
#else
  if constexpr (is_scratch<Scope>) return *word == expected ? std::exchange(*word, desired) : *word;
  std::atomic_ref(*word).compare_exchange_strong(expected, desired, std::memory_order_relaxed);
  return expected;
#endif
}

/// Returns what `*word` held. In a GPU's scratch only 32 bits are fast.
template <class Scope = InGlobal, class T>
STEPPE_PORTABLE T atomic_add(T* word, std::type_identity_t<T> amount) {
#ifdef __CUDA_ARCH__
  using Raw = detail::Raw<T>;
  return atomicAdd(reinterpret_cast<Raw*>(word), Raw(amount));
#else
  if constexpr (is_scratch<Scope>) return std::exchange(*word, *word + amount);
  return std::atomic_ref(*word).fetch_add(amount, std::memory_order_relaxed);
#endif
}

/// For unsigned words. It looks first, since most values are not the greatest yet.
template <class Scope = InGlobal, class T>
STEPPE_PORTABLE void atomic_max(T* word, std::type_identity_t<T> value, T seen) {
  if (value <= seen) return;
#ifdef __CUDA_ARCH__
  using Raw = detail::Raw<T>;
  if constexpr (!is_scratch<Scope> && sizeof(T) == 8) {
    asm volatile("red.global.max.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
    return;
  }
  atomicMax(reinterpret_cast<Raw*>(word), Raw(value));
#else
  for (T held; value > seen && (held = atomic_cas<Scope>(word, seen, value)) != seen;) seen = held;
#endif
}

template <class Scope = InGlobal, class T>
STEPPE_PORTABLE void atomic_max(T* word, std::type_identity_t<T> value) {
  atomic_max<Scope>(word, value, peek<Scope>(word));
}

STEPPE_PORTABLE void atomic_or(uint32_t* word, uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(word, bits);
#else
  std::atomic_ref(*word).fetch_or(bits, std::memory_order_relaxed);
#endif
}

/// Stores a word of scratch so that a lane that peeks it also sees this lane's earlier `publish`es.
template <class T>
STEPPE_PORTABLE void publish(T* word, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  asm volatile("fence.acq_rel.cta;" ::: "memory");
  atomicExch(reinterpret_cast<detail::Raw<T>*>(word), detail::Raw<T>(value));
#else
  *word = value;
#endif
}

/// Adds to a count, which in scratch must stay below 2^32.
template <class Scope>
STEPPE_PORTABLE void add_count(uint64_t* word, uint64_t amount) {
#ifdef __CUDA_ARCH__
  if constexpr (is_scratch<Scope>) {
    atomicAdd(reinterpret_cast<uint32_t*>(word), static_cast<uint32_t>(amount));
  } else {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(word), "l"(amount) : "memory");
  }
#else
  atomic_add<Scope>(word, amount);
#endif
}

/// Adds, and returns whether that carried out of the word.
template <class Scope>
STEPPE_PORTABLE bool add_carrying(uint64_t* word, uint64_t amount) {
#ifdef __CUDA_ARCH__
  if constexpr (is_scratch<Scope>) {
    auto* const halves = reinterpret_cast<uint32_t*>(word);
    auto const low = static_cast<uint32_t>(amount);
    bool const carry = atomicAdd(halves, low) + low < low;
    uint32_t const high = static_cast<uint32_t>(amount >> 32) + carry;
    return high == 0 ? carry : atomicAdd(halves + 1, high) + high < high;
  }
#endif
  return atomic_add<Scope>(word, amount) + amount < amount;
}

STEPPE_PORTABLE double to_double(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

STEPPE_PORTABLE uint64_t to_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

#ifdef __CUDA_ARCH__
namespace detail {

/// Among the lanes that are here together, sums `amount` over those that share a `word`, in a tree.
/// Returns true for the one lane of each that holds the sum.
__device__ __forceinline__ bool sum_among_peers(uint64_t const* word, double& amount) {
  uint32_t const here = __activemask();
  if (__popc(here) <= 2) return true;
  uint32_t const peers =
      __match_any_sync(here, static_cast<uint32_t>(__cvta_generic_to_shared(word)));
  int const lane = static_cast<int>(threadIdx.x % 32);
  int const rank = __popc(peers & low_bits(lane));
  uint32_t above = peers & ~low_bits(lane + 1);
  for (int step = 1; __any_sync(here, above != 0); step *= 2) {
    double const theirs = __shfl_sync(here, amount, __ffs(static_cast<int>(above)) - 1);
    if (above != 0) amount += theirs;
    above &= __ballot_sync(here, (rank & step) == 0);
  }
  return rank == 0;
}

}  // namespace detail
#endif

/// Adds to a word that holds the bits of a double.
template <class Scope>
STEPPE_PORTABLE void add_double(uint64_t* word, double amount) {
#ifdef __CUDA_ARCH__
  if constexpr (is_scratch<Scope>) {
    // Scratch has no such instruction, and of the lanes that race for a word only one wins a round.
    // So those that lose the first pool their amounts.
    uint64_t const seen = peek<Scope>(word);
    if (atomic_cas<Scope>(word, seen, to_bits(to_double(seen) + amount)) == seen) return;
    if (detail::sum_among_peers(word, amount)) atomicAdd(reinterpret_cast<double*>(word), amount);
  } else {
    asm volatile("red.global.add.f64 [%0], %1;" ::"l"(word), "d"(amount) : "memory");
  }
#else
  if constexpr (is_scratch<Scope>) {
    *word = to_bits(to_double(*word) + amount);
  } else {
    uint64_t seen = peek(word);
    for (uint64_t held;
         (held = atomic_cas(word, seen, to_bits(to_double(seen) + amount))) != seen;) {
      seen = held;
    }
  }
#endif
}

}  // namespace steppe::exec
