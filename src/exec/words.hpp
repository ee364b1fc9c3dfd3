// Instructions for turning numbers into digits and back, and for staging those in scratch.
#pragma once

#include "exec/chunk.hpp"

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

// The emulator runs what a GPU does.
#if defined(__SSE4_1__) && !defined(__CUDA_ARCH__) && !defined(STEPPE_WITH_EMULATOR)
#define STEPPE_DIGITS_IN_VECTORS
#include <smmintrin.h>
#endif

namespace steppe::exec {

using Uint128 = unsigned __int128;

/// The bits that a word needs: 0 for 0.
STEPPE_PORTABLE int bit_width(uint64_t word) {
#ifdef __CUDA_ARCH__
  return 64 - __clzll(static_cast<long long>(word));
#else
  return 64 - std::countl_zero(word);
#endif
}

/// The position of the lowest set bit of 64 that are not all zero.
STEPPE_PORTABLE int lowest_of_64(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll((bits - 1) & ~bits);
#else
  return __builtin_ctzll(bits);
#endif
}

/// The upper half of a product.
STEPPE_PORTABLE uint64_t multiply_high(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<uint64_t>(Uint128{a} * b >> 64);
#endif
}

/// 1000, 100, 10 and 1 times the bytes of a word, from the lowest. Each is at most 9.
STEPPE_PORTABLE uint32_t decimal_value(uint32_t digits) {
#ifdef __CUDA_ARCH__
  return __dp2a_hi(10U | 1U << 16, digits, __dp2a_lo(1000U | 100U << 16, digits, 0U));
#else
  return (digits * (10 << 8 | 1) >> 8 & 0x00ff00ff) * (100 << 16 | 1) >> 16;
#endif
}

/// Starts copying a line that `load_around` may load into scratch. It takes no register, so a lane
/// can have any number in flight. That lane may read them after `finish_copies`.
STEPPE_PORTABLE void start_copy(Line* to, Line const* from, [[maybe_unused]] void const* owned) {
#ifdef __CUDA_ARCH__
  __pipeline_memcpy_async(to, from, sizeof(Line));
#else
  *to = load_around(from, owned);
#endif
}

STEPPE_PORTABLE void finish_copies() {
#ifdef __CUDA_ARCH__
  __pipeline_commit();
  __pipeline_wait_prior(0);
  asm volatile("" ::: "memory");
#endif
}

/// The eight bytes from byte `at` of an aligned array in scratch, which goes on for four more.
STEPPE_PORTABLE uint64_t eight_in_scratch(void const* array, int at) {
  auto const* const bytes = static_cast<std::byte const*>(array);
#if defined(__CUDA_ARCH__) || defined(STEPPE_WITH_EMULATOR)
  auto const* const words = reinterpret_cast<uint32_t const*>(bytes + (at & ~3));
  return funnel_shift(words[0], words[1], 8 * at) |
         uint64_t{funnel_shift(words[1], words[2], 8 * at)} << 32;
#else
  uint64_t eight;
  memcpy(&eight, bytes + at, sizeof eight);
  return eight;
#endif
}

/// The 64 bits from bit `at` of an array in scratch, which goes on for 32 more.
STEPPE_PORTABLE uint64_t bits_in_scratch(uint32_t const* array, uint32_t at) {
  uint32_t const* const words = array + at / 32;
  auto const shift = static_cast<int>(at);
  return funnel_shift(words[0], words[1], shift) | uint64_t{funnel_shift(words[1], words[2], shift)}
                                                       << 32;
}

/// The bytes before its array that `number_in_scratch` may read.
constexpr int number_reach = 48;

/// The number, modulo 2^64, that 0 to 20 digits spell. They end before byte `end` of an aligned
/// array in scratch. If `HasGap`, one byte before the last `after_gap` of them is passed over.
template <bool HasGap>
STEPPE_PORTABLE uint64_t number_in_scratch(void const* array, int end, int count, int after_gap) {
  constexpr uint64_t e8 = 100'000'000;
  auto const* const bytes = static_cast<std::byte const*>(array);
#ifdef STEPPE_DIGITS_IN_VECTORS
  // The values of the fours among the sixteen digits that have `later` others after them.
  auto const fours = [&](char later) {
    __m128i const places = _mm_add_epi8(
        _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), _mm_set1_epi8(later));
    auto const last = [&](int n) { return _mm_cmpgt_epi8(_mm_set1_epi8(n), places); };
    auto const before = [&](int gap) {
      return _mm_loadu_si128(reinterpret_cast<__m128i const*>(bytes + end - later - 16 - gap));
    };
    __m128i const text =
        HasGap ? _mm_blendv_epi8(before(1), before(0), last(after_gap)) : before(0);
    __m128i const pairs =
        _mm_maddubs_epi16(text & last(count) & _mm_set1_epi8(15), _mm_set1_epi16(1 << 8 | 10));
    return _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
  };
  __m128i const eights =
      _mm_madd_epi16(_mm_packus_epi32(fours(16), fours(0)), _mm_set1_epi32(1 << 16 | 10'000));
  return static_cast<uint32_t>(_mm_extract_epi32(eights, 1)) * (e8 * e8) +
         static_cast<uint32_t>(_mm_extract_epi32(eights, 2)) * e8 +
         static_cast<uint32_t>(_mm_extract_epi32(eights, 3));
#else
  auto const* const words = reinterpret_cast<uint32_t const*>(bytes + (end & ~3));
  // Words count back from the end.
  auto const word = [&](int j) { return funnel_shift(words[-1 - j], words[-j], 8 * end); };
  auto const four = [&](int j) {
    auto const all_but_last = [&](int n) { return low_bits(32 * (j + 1) - 8 * n); };
    uint32_t text = word(j);
    if (HasGap) text ^= (text ^ funnel_shift(word(j + 1), text, 24)) & all_but_last(after_gap);
    return decimal_value(text & ~all_but_last(count) & in_each_byte(15));
  };
  uint64_t number = four(1) * 10'000 + four(0);
  if (count <= 8) return number;
  number += (four(3) * 10'000 + four(2)) * e8;
  return count <= 16 ? number : number + four(4) * (e8 * e8);
#endif
}

/// Makes eight bytes, each of which is one of sixteen others or else zero.
class BytePicker {
 public:
  BytePicker() {
    for (auto& half : selectors_) half[0] = half[1] = half[2] = half[3] = 0x4444;
  }

  /// Once at most for each `to`.
  void pick(int to, int from) {
    picks_ ^= uint64_t{0x80U ^ from} << 8 * to;
    selectors_[to / 4][from / 4] ^= (4 ^ from % 4) << 4 * (to % 4);
  }

  STEPPE_PORTABLE uint64_t operator()(Line const& from) const {
#ifdef STEPPE_DIGITS_IN_VECTORS
    auto const [a, b, c, d] = from.words;
    return _mm_cvtsi128_si64(
        _mm_shuffle_epi8(_mm_setr_epi32(a, b, c, d), _mm_cvtsi64_si128(picks_)));
#else
    uint32_t halves[2]{};
    STEPPE_UNROLL
    for (int k = 0; k < 8; ++k)
      halves[k / 4] |= permute_bytes(from.words[k % 4], selectors_[k / 4][k % 4]);
    return halves[0] | uint64_t{halves[1]} << 32;
#endif
  }

 private:
  // The same, for a CPU's one instruction and for `permute_bytes` of each word.
  uint64_t picks_ = 0x8080'8080'8080'8080;
  uint16_t selectors_[2][4];
};

#undef STEPPE_DIGITS_IN_VECTORS

}  // namespace steppe::exec
