// Tables for an automaton's inner loop, where each instruction of addressing counts.
#pragma once

#include "exec/atomics.hpp"
#include "exec/chunk.hpp"

/// As STEPPE_UNROLL, for a loop of up to 32 steps that the CPU too should have written out.
#ifdef __CUDA_ARCH__
#define STEPPE_UNROLL_EVERYWHERE STEPPE_UNROLL
#elif defined(__CUDACC__)
#pragma nv_diag_suppress 1675  // nvcc does not know the pragma, and hands it on
#define STEPPE_UNROLL_EVERYWHERE _Pragma("GCC unroll 32")
#elif defined(NDEBUG)
#define STEPPE_UNROLL_EVERYWHERE _Pragma("GCC unroll 32")
#else
#define STEPPE_UNROLL_EVERYWHERE
#endif

/// As STEPPE_PORTABLE, for a step that must keep its values in registers on the CPU too.
#if defined(NDEBUG) && !defined(__CUDA_ARCH__)
#define STEPPE_FLATTENED __attribute__((flatten)) STEPPE_PORTABLE
#else
#define STEPPE_FLATTENED STEPPE_PORTABLE
#endif

namespace steppe::exec {

/// `table[byte k of word]`
template <class Scope>
STEPPE_PORTABLE uint32_t look_up_byte(uint8_t const* table, uint32_t word, int k) {
#ifdef __CUDA_ARCH__
  if constexpr (is_scratch<Scope>) {
    auto const base = static_cast<uint32_t>(__cvta_generic_to_shared(table));
    return *static_cast<uint8_t const*>(__cvta_shared_to_generic(__dp4a(word, 1U << 8 * k, base)));
  }
  return load(table + __byte_perm(word, 0, 0x4440 + k));
#else
  uint32_t found = table[word >> 8 * k & 255];
  // Left to itself, GCC gathers such bytes into vectors, through memory and at twice the cost.
  asm("" : "+r"(found));
  return found;
#endif
}

/// Bit i of `high` is the top bit of `words[i]`, and that of `low` the next.
STEPPE_PORTABLE WordPair top_two_bits(uint32_t const (&words)[32]) {
#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
  auto const* const fours = reinterpret_cast<__m128i const*>(words);
  auto const tops = [&](int i) { return _mm_srai_epi32(_mm_loadu_si128(fours + i), 24); };
  WordPair bits{};
  for (int i = 0; i < 8; i += 4) {
    __m128i const bytes = _mm_packs_epi16(_mm_packs_epi32(tops(i), tops(i + 1)),
                                          _mm_packs_epi32(tops(i + 2), tops(i + 3)));
    bits.high |= static_cast<uint32_t>(_mm_movemask_epi8(bytes)) << 4 * i;
    bits.low |= static_cast<uint32_t>(_mm_movemask_epi8(_mm_slli_epi16(bytes, 1))) << 4 * i;
  }
  return bits;
#else
  constexpr uint32_t odd = 0xaaaaaaaa;
  uint32_t pairs[2]{};
  STEPPE_UNROLL
  for (int i = 31; i >= 0; --i) pairs[i % 2] = funnel_shift(words[i], pairs[i % 2], 30);
  return {.low = (pairs[1] << 1 & odd) | (pairs[0] & ~odd),
          .high = (pairs[1] & odd) | (pairs[0] >> 1 & ~odd)};
#endif
}

/// The place of the first of `count` bytes that is `wanted`, or `count`.
STEPPE_PORTABLE int64_t find_byte(std::byte const* bytes, int64_t count, int wanted) {
#ifdef __CUDA_ARCH__
  int64_t place = 0;
  while (place < count && static_cast<int>(bytes[place]) != wanted) ++place;
  return place;
#else
  auto const* const found = static_cast<std::byte const*>(std::memchr(bytes, wanted, count));
  return found != nullptr ? found - bytes : count;
#endif
}

/// Stores a word of global memory that others may `peek`.
STEPPE_PORTABLE void poke(uint64_t* word, uint64_t value) {
#ifdef __CUDA_ARCH__
  *word = value;
#else
  std::atomic_ref(*word).store(value, std::memory_order_relaxed);
#endif
}

/// Words that are named by a byte offset, to which `bias()` words have been added. In a GPU's
/// scratch that sum is the address itself, so a table whose entries include the bias needs no base.
template <class Scope>
struct BiasedWords {
  uint32_t const* words;

  [[nodiscard]] STEPPE_PORTABLE uint32_t bias() const {
#ifdef __CUDA_ARCH__
    if constexpr (is_scratch<Scope>)
      return static_cast<uint32_t>(__cvta_generic_to_shared(words)) / 4;
#endif
    // Tests on the host should also notice a bias that is lost.
    return is_scratch<Scope> ? tuned(0, 1000) : 0;
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t at(uint32_t byte_offset) const {
#ifdef __CUDA_ARCH__
    if constexpr (is_scratch<Scope>)
      return *static_cast<uint32_t const*>(__cvta_shared_to_generic(byte_offset));
#endif
    auto const* const word = reinterpret_cast<uint32_t const*>(
        reinterpret_cast<std::byte const*>(words) + (byte_offset - 4 * bias()));
    return is_scratch<Scope> ? *word : load(word);
  }
};

}  // namespace steppe::exec
