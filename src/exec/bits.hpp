// Bit and byte instructions for the string engines.
#pragma once

#include "exec/intrinsics.hpp"

/// As STEPPE_PORTABLE, for a path too rare to be worth a copy at each use.
#ifdef __CUDACC__
#define STEPPE_RARE __host__ __device__ __noinline__
#else
#define STEPPE_RARE __attribute__((noinline))
#endif

namespace steppe::exec {

/// The position of the highest set bit of a word that is not zero.
STEPPE_PORTABLE int highest_one(uint32_t word) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(word));
#else
  return 31 - std::countl_zero(word);
#endif
}

/// The position of the set bit that has `skipped` others below it, which must exist.
template <int Bits = 32>
STEPPE_PORTABLE int nth_one(uint32_t word, int skipped) {
  int position = 0;
  STEPPE_UNROLL
  for (int width = Bits / 2; width > 0; width /= 2) {
    if (count_ones(word << (32 - position - width)) <= skipped) position += width;
  }
  return position;
}

/// The position of the lowest set bit, or 64 if there is none.
STEPPE_PORTABLE int lowest_or_64(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __clzll(static_cast<long long>(__brevll(bits)));
#else
  return std::countr_zero(bits);
#endif
}

struct WordPair {
  uint32_t low;
  uint32_t high;
};

/// The same for 64 bits, or 64 if there is no such bit.
STEPPE_PORTABLE int nth_one(WordPair bits, int skipped) {
  int const in_low = count_ones(bits.low);
  bool const is_low = skipped < in_low;
  uint32_t word = is_low ? bits.low : bits.high;
  if (skipped > 2) {
    if (!is_low) skipped -= in_low;
    return skipped < count_ones(word) ? (is_low ? 0 : 32) + nth_one(word, skipped) : 64;
  }
  if (skipped > 0 && (is_low || skipped > in_low)) word &= word - 1;
  if (skipped > 1 && (is_low || in_low == 0)) word &= word - 1;
  return word != 0 ? (is_low ? 0 : 32) + lowest_one(word) : 64;
}

/// The bits below the lowest set one; all, if there is none.
STEPPE_PORTABLE uint32_t below_lowest_one(uint32_t word) { return (word - 1) & ~word; }

/// `visit(position)` for each set bit, from the lowest.
template <class Visit>
STEPPE_PORTABLE void for_each_one(uint32_t word, Visit visit) {
  STEPPE_NO_UNROLL
  for (; word != 0; word &= word - 1) visit(lowest_one(word));
}

/// The set bits for which `holds(position)`.
template <class Predicate>
STEPPE_PORTABLE uint32_t ones_where(uint32_t word, Predicate holds) {
  for_each_one(word, [&](int bit) { word ^= holds(bit) ? 0 : 1U << bit; });
  return word;
}

/// The bits that `word << (shift mod 32)` loses.
STEPPE_PORTABLE uint32_t shifted_out(uint32_t word, int shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(word, 0, shift);
#else
  return static_cast<uint32_t>(uint64_t{word} << (shift & 31) >> 32);
#endif
}

/// The top 32 bits of `high:low << shift`, for a shift up to 32.
STEPPE_PORTABLE uint32_t shifted_in(uint32_t low, uint32_t high, int shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_lc(low, high, shift);
#else
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) << shift >> 32);
#endif
}

/// Byte i of the result is the byte of `word` that nibble i of `selector` names, or 0 for a 4.
STEPPE_PORTABLE uint32_t permute_bytes(uint32_t word, uint32_t selector) {
#ifdef __CUDA_ARCH__
  uint32_t permuted;
  asm("prmt.b32 %0, %1, 0, %2;" : "=r"(permuted) : "r"(word), "r"(selector));
  return permuted;
#else
  uint32_t permuted = 0;
  for (int i = 0; i < 4; ++i) {
    permuted |= static_cast<uint32_t>(uint64_t{word} >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  }
  return permuted;
#endif
}

STEPPE_PORTABLE uint32_t reverse_bytes(uint32_t word) {
#ifdef __CUDA_ARCH__
  return permute_bytes(word, 0x0123);
#else
  return __builtin_bswap32(word);
#endif
}

STEPPE_PORTABLE uint32_t reverse_bits(uint32_t word) {
#ifdef __CUDA_ARCH__
  return __brev(word);
#else
  word = (word >> 1 & 0x55555555) | (word & 0x55555555) << 1;
  word = (word >> 2 & 0x33333333) | (word & 0x33333333) << 2;
  return reverse_bytes((word >> 4 & 0x0f0f0f0f) | (word & 0x0f0f0f0f) << 4);
#endif
}

/// The first `count` bytes at any address, at least 1, or 4 if there are more. The others are zero.
STEPPE_PORTABLE uint32_t load_bytes(std::byte const* address, int count) {
  auto const skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % 4);
  auto const* const words = reinterpret_cast<uint32_t const*>(address - skew);
  count = lesser(count, 4);
  uint32_t const high = skew + count > 4 ? load_around(words + 1, words + 1) : 0;
  return funnel_shift(load_around(words, address), high, 8 * skew) & low_bits(8 * count);
}

STEPPE_PORTABLE bool same_bytes(std::byte const* a, std::byte const* b, int count) {
#ifdef __CUDA_ARCH__
  STEPPE_NO_UNROLL
  for (; count > 0; count -= 4, a += 4, b += 4) {
    if (load_bytes(a, count) != load_bytes(b, count)) return false;
  }
  return true;
#else
  return count <= 0 || (*a == *b && memcmp(a, b, count) == 0);
#endif
}

/// Sets bits in a word of scratch, while other lanes set others.
STEPPE_PORTABLE void or_in_scratch(uint32_t* word, uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(word, bits);
#else
  *word |= bits;
#endif
}

/// Lowers a word of global memory to `value`.
STEPPE_PORTABLE void atomic_min(uint32_t* word, uint32_t value) {
#ifdef __CUDA_ARCH__
  if (value < __ldcg(word)) atomicMin(word, value);
#else
  std::atomic_ref const shared(*word);
  uint32_t seen = shared.load(std::memory_order_relaxed);
  while (value < seen && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
#endif
}

/// As `opaque`. Left to itself, nvcc works an index out again for each address that it goes into.
STEPPE_PORTABLE int64_t opaque_index(int64_t index) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+l"(index));
#endif
  return index;
}

/// Divides by a number that is known only at run time, with a multiplication where 32 bits do.
class Divisor {
 public:
  explicit Divisor(int64_t divisor)
      : divisor_(divisor), inverse_(static_cast<uint32_t>(~0U / divisor)) {}

  struct Result {
    int64_t quotient;
    int64_t remainder;
  };

  [[nodiscard]] STEPPE_PORTABLE Result divide(int64_t number) const {
    if ((number | divisor_) >> 32 != 0) return divide_large(number, divisor_);
    auto const divisor = static_cast<uint32_t>(divisor_);
    auto const low =
        static_cast<uint32_t>(uint64_t{inverse_} * static_cast<uint32_t>(number) >> 32);
    uint32_t const rest = static_cast<uint32_t>(number) - low * divisor;
    return {low + (rest >= divisor ? 1 : 0), opaque_index(rest >= divisor ? rest - divisor : rest)};
  }

 private:
  STEPPE_RARE static Result divide_large(int64_t number, int64_t divisor) {
    return {number / divisor, number % divisor};
  }

  int64_t divisor_;
  uint32_t inverse_;
};

}  // namespace steppe::exec
