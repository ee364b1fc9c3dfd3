// Austin Appleby's MurmurHash3: the x86_32 function, and the first word of the x64_128 one.
#pragma once

#include "exec/bits.hpp"
#include "exec/run_reader.hpp"
#include "segments/span.hpp"

namespace steppe::text {

template <class Word>
STEPPE_PORTABLE Word rotate_left(Word word, int bits) {
  return word << bits | word >> (8 * sizeof word - bits);
}

/// Takes its bytes up to four at a time.
class Murmur32 {
 public:
  STEPPE_PORTABLE explicit Murmur32(uint32_t seed) : state_(seed) {}

  /// The first `count` bytes of a word whose others are zero.
  STEPPE_PORTABLE void add(uint32_t word, int count) {
    auto const held = static_cast<int>(size_ % 4);
    size_ += count;
    tail_ |= word << 8 * held;
    if (held + count < 4) return;
    state_ = rotate_left(state_ ^ scrambled(tail_), 13) * 5 + 0xe6546b64;
    tail_ = exec::shifted_out(word, 8 * held);
  }

  STEPPE_PORTABLE void add(segments::Run run) {
    STEPPE_NO_UNROLL
    for (; run.size >= 4; run.size -= 4, run.bytes += 4) add(exec::load_bytes(run.bytes, 4), 4);
    if (run.size > 0) add(exec::load_bytes(run.bytes, run.size), run.size);
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t hash() const {
    uint32_t h = state_ ^ scrambled(tail_) ^ size_;
    h = (h ^ h >> 16) * 0x85ebca6b;
    h = (h ^ h >> 13) * 0xc2b2ae35;
    return h ^ h >> 16;
  }

 private:
  STEPPE_PORTABLE static uint32_t scrambled(uint32_t word) {
    return rotate_left(word * 0xcc9e2d51, 15) * 0x1b873593;
  }

  uint32_t state_;
  uint32_t tail_ = 0;
  uint32_t size_ = 0;
};

STEPPE_PORTABLE uint32_t murmur(segments::Run run, uint32_t seed) {
  Murmur32 state(seed);
  state.add(run);
  return state.hash();
}

/// For a run that is not empty.
STEPPE_PORTABLE uint64_t murmur(segments::Run run, uint64_t seed) {
  constexpr uint64_t c1 = 0x87c37b91114253d5;
  constexpr uint64_t c2 = 0x4cf5ad432745937f;
  uint64_t h1 = seed;
  uint64_t h2 = seed;
  exec::RunReader reader(run.bytes, run.size);
  STEPPE_NO_UNROLL
  for (int left = run.size; left > 0; left -= 16) {
    exec::Halves const block = reader.read(lesser(left, 16));
    h1 ^= rotate_left(block.low * c1, 31) * c2;
    if (left >= 16) h1 = (rotate_left(h1, 27) + h2) * 5 + 0x52dce729;
    h2 ^= rotate_left(block.high * c2, 33) * c1;
    if (left >= 16) h2 = (rotate_left(h2, 31) + h1) * 5 + 0x38495ab5;
  }
  auto const avalanche = [](uint64_t h) {
    h = (h ^ h >> 33) * 0xff51afd7ed558ccd;
    h = (h ^ h >> 33) * 0xc4ceb9fe1a85ec53;
    return h ^ h >> 33;
  };
  h2 ^= run.size;
  h1 = (h1 ^ run.size) + h2;
  return avalanche(h1) + avalanche(h1 + h2);
}

}  // namespace steppe::text
