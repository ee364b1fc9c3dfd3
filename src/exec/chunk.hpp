// Thirty-two bytes that one lane turns into a mask, with a bit for each byte.
//
// The work is done on whole words: in a GPU's registers, and by the host compiler's vectors.
#pragma once

#include "exec/bits.hpp"

#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
#include <emmintrin.h>
#endif

namespace steppe::exec {

constexpr int chunk_bytes = 32;

STEPPE_PORTABLE constexpr uint32_t in_each_byte(uint32_t byte) { return byte * 0x01010101U; }

/// The top bit of each byte of `word(0)` to `word(Count - 1)`, for a `Count` of 4 or 8.
template <int Count = 8, class Word>
STEPPE_PORTABLE uint32_t top_bits(Word word) {
#if defined(__CUDA_ARCH__)
  uint32_t eights[4]{};
  STEPPE_UNROLL
  for (int j = 0; j < Count; ++j) {
    eights[j / 2] = __dp4a(word(j) & in_each_byte(0x80), 0x08040201U << j % 2 * 4, eights[j / 2]);
  }
  return ((eights[0] + (eights[1] << 8) + (eights[2] << 16)) >> 7) + (eights[3] << 17);
#elif defined(__SSE2__)
  alignas(16) uint32_t words[8]{};
  for (int j = 0; j < Count; ++j) words[j] = word(j);
  auto const* const halves = reinterpret_cast<__m128i const*>(words);
  return _mm_movemask_epi8(halves[0]) | static_cast<uint32_t>(_mm_movemask_epi8(halves[1])) << 16;
#else
  uint32_t mask = 0;
  for (int j = 0; j < Count; ++j) {
    mask |= (word(j) & in_each_byte(0x80)) * 0x00204081U >> 28 << 4 * j;
  }
  return mask;
#endif
}

/// The inverse, for word `j`: 1 in each byte whose bit of `mask` is set.
STEPPE_PORTABLE uint32_t spread_ones(uint32_t mask, int j) {
  return (mask >> 4 * j & 15) * 0x00204081U & in_each_byte(1);
}

/// The same with 0xff.
STEPPE_PORTABLE uint32_t spread_bits(uint32_t mask, int j) { return spread_ones(mask, j) * 255; }

/// `Count` words, with the word before them at -1 and the word after them at `Count`.
template <int Count>
struct Surrounded {
  static constexpr int count = Count;
  uint32_t words[Count + 2];

  STEPPE_PORTABLE uint32_t& operator[](int j) { return words[j + 1]; }
  STEPPE_PORTABLE uint32_t operator[](int j) const { return words[j + 1]; }

  /// The four bytes from byte `skipped`, below 4, of word `j`.
  [[nodiscard]] STEPPE_PORTABLE uint32_t from(int j, int skipped) const {
#ifdef __CUDA_ARCH__
    return funnel_shift(words[j + 1], words[j + 2], 8 * skipped);
#else
    uint32_t word;
    memcpy(&word, reinterpret_cast<char const*>(words + j + 1) + skipped, 4);
    return word;
#endif
  }
};

using Chunk = Surrounded<chunk_bytes / 4>;

/// The bytes that have any of `flags`, which are below 128.
STEPPE_PORTABLE uint32_t flagged(Chunk const& chunk, uint32_t flags) {
  return top_bits([&](int j) { return (chunk[j] & in_each_byte(flags)) + in_each_byte(0x7f); });
}

/// The bytes at which the first `size` bytes of `pattern` start: 1 to 4 of them.
STEPPE_PORTABLE uint32_t matches(Chunk const& chunk, uint32_t pattern, int size) {
  uint32_t differences[8]{};
  STEPPE_UNROLL
  for (int k = 0; k < 4; ++k) {
    if (k > 0 && k >= size) break;
    uint32_t const wanted = in_each_byte(pattern >> 8 * k & 255);
    STEPPE_UNROLL
    for (int j = 0; j < 8; ++j) differences[j] |= chunk.from(j, k) ^ wanted;
  }
  return top_bits([&](int j) {
    return ~(((differences[j] & in_each_byte(0x7f)) + in_each_byte(0x7f)) | differences[j]);
  });
}

/// Each byte, and the one before them, through a table of 256 in scratch. The rest is zero.
STEPPE_PORTABLE Chunk through_table(Chunk const& chunk, uint8_t const* table) {
  Chunk mapped{};
  mapped[-1] = uint32_t{table[chunk[-1] >> 24]} << 24;
  STEPPE_UNROLL
  for (int j = 0; j < 8; ++j) {
    STEPPE_UNROLL
    for (int k = 0; k < 4; ++k) {
#ifdef __CUDA_ARCH__
      mapped[j] += table[permute_bytes(chunk[j], 0x4440 + k)] * (1U << 8 * k);
#else
      mapped[j] |= uint32_t{table[chunk[j] >> 8 * k & 255]} << 8 * k;
#endif
    }
  }
  return mapped;
}

}  // namespace steppe::exec
