// Reads a short run of bytes on one lane, sixteen at a time, with zeros past its end.
//
// A GPU loads aligned lines and shifts them. The CPU loads from any address, and going through
// aligned lines would make it several times slower.
#pragma once

#include <array>

#include "exec/line.hpp"

namespace steppe::exec {

/// Sixteen bytes as two numbers.
struct Halves {
  uint64_t low;
  uint64_t high;

  STEPPE_PORTABLE static Halves of(Line line) {
    return {uint64_t{line.words[1]} << 32 | line.words[0],
            uint64_t{line.words[3]} << 32 | line.words[2]};
  }
};

class RunReader {
 public:
#if defined(__CUDA_ARCH__) || defined(STEPPE_WITH_EMULATOR)
  /// `size` is at least 1.
  STEPPE_PORTABLE RunReader(std::byte const* bytes, int size) : lines_(bytes, size) {}

  /// Sixteen bytes, all of which are in the run.
  STEPPE_PORTABLE Halves read() { return Halves::of(lines_.read()); }

  /// The same where only the first `left` may be, or none if that is not positive.
  STEPPE_PORTABLE Halves read(int left) { return Halves::of(splice(lines_.read(), {}, left)); }

 private:
  LineReader lines_;
#else
  STEPPE_PORTABLE RunReader(std::byte const* bytes, int /*size*/) : next_(bytes) {}

  STEPPE_PORTABLE Halves read() { return halves_at((next_ += line_bytes) - line_bytes); }

  STEPPE_PORTABLE Halves read(int left) {
    static constexpr uint64_t ones_then_zeros[] = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
    constexpr int least_page_bytes = 4096;
    if (left <= 0) return {};
    left = lesser(left, line_bytes);
    if (reinterpret_cast<std::uintptr_t>(next_) % least_page_bytes >
        least_page_bytes - line_bytes) {
      return Halves::of(
          splice(load_line_part((next_ += line_bytes) - line_bytes, 0, left), {}, left));
    }
    // What follows the run is on the same page, so it can be read and masked.
    Halves const all = read();
    Halves const kept =
        halves_at(reinterpret_cast<std::byte const*>(ones_then_zeros) + line_bytes - left);
    return {all.low & kept.low, all.high & kept.high};
  }

 private:
  STEPPE_PORTABLE static Halves halves_at(std::byte const* bytes) {
    using Unaligned = std::array<std::byte, sizeof(uint64_t)>;
    auto const* const words = reinterpret_cast<Unaligned const*>(bytes);
    return {std::bit_cast<uint64_t>(load_around(words, bytes)),
            std::bit_cast<uint64_t>(load_around(words + 1, bytes))};
  }

  std::byte const* next_;
#endif
};

}  // namespace steppe::exec
