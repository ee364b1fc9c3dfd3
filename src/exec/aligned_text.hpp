// Reads up to eight bytes at any offset, in the loads that each back end allows.
#pragma once

#include "exec/intrinsics.hpp"

namespace steppe::exec {

class AlignedText {
 public:
  /// `bytes` is aligned to 8, and the text ends `size` bytes after it.
  STEPPE_PORTABLE AlignedText(std::byte const* bytes, int64_t size)
      : bytes_(bytes), last_word_(static_cast<uint32_t>(lesser<int64_t>(size - 1, ~0U)) & ~7U) {}

  /// 1 to 8 bytes of the text, and zeros above them.
  [[nodiscard]] STEPPE_PORTABLE uint64_t at(uint32_t offset, int count) const {
    uint64_t const mask = ~uint64_t{0} >> (64 - 8 * count);
    auto const word = [&](uint32_t from) {
      return load_around(reinterpret_cast<uint64_t const*>(bytes_ + from), bytes_ + offset);
    };
#if !defined(__CUDA_ARCH__) && !defined(STEPPE_WITH_EMULATOR)
    if (offset < last_word_) [[likely]]
      return word(offset) & mask;
#endif
    uint32_t const low = offset & ~7U;
    uint32_t const shift = offset % 8 * 8;
    return (word(low) >> shift | word(lesser(low + 8, last_word_)) << 1 << (63 - shift)) & mask;
  }

 private:
  std::byte const* bytes_;
  uint32_t last_word_;
};

}  // namespace steppe::exec
