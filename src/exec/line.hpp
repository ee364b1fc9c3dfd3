// Moving bytes sixteen at a time between addresses that are not aligned alike.
//
// A GPU loads and stores a Line only at a multiple of 16. So a copy works from its destination:
// each aligned line there is cut from the two aligned source lines that it straddles.
#pragma once

#include "exec/intrinsics.hpp"

namespace steppe::exec {

constexpr int line_bytes = sizeof(Line);

/// A line with `byte` in every place.
STEPPE_PORTABLE Line splat(uint8_t byte) {
  uint32_t const word = byte * 0x01010101U;
  return {{word, word, word, word}};
}

/// Sixteen bytes that have been loaded and not yet shifted into place.
struct FetchedLine {
  Line low;
  Line high;
  int skew;

  [[nodiscard]] STEPPE_PORTABLE Line line() const {
    Line shifted;
#if !defined(__CUDA_ARCH__) && !defined(STEPPE_WITH_EMULATOR)
    memcpy(&shifted, reinterpret_cast<std::byte const*>(this) + skew, sizeof shifted);
#else
    // Registers cannot be indexed, so the shift goes by two words, by one, and then by bits.
    uint32_t w[8];
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      w[i] = low.words[i];
      w[i + 4] = high.words[i];
    }
    STEPPE_UNROLL
    for (int i = 0; i < 6; ++i) w[i] = (skew & 8) != 0 ? w[i + 2] : w[i];
    STEPPE_UNROLL
    for (int i = 0; i < 5; ++i) w[i] = (skew & 4) != 0 ? w[i + 1] : w[i];
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) shifted.words[i] = funnel_shift(w[i], w[i + 1], skew * 8);
#endif
    return shifted;
  }
};

/// Starts loading the 16 bytes at any `address`. Only bytes [first, end) of them need to exist, at
/// least one; the others come out unspecified.
STEPPE_PORTABLE FetchedLine fetch_line_part(std::byte const* address, int first, int end) {
  auto const bits = reinterpret_cast<std::uintptr_t>(address);
  FetchedLine fetched{};
  fetched.skew = static_cast<int>(bits % line_bytes);
  auto const* const lines = opaque(reinterpret_cast<Line const*>(bits - fetched.skew));
  if (fetched.skew + first < line_bytes) fetched.low = load_around(lines, address + first);
  if (fetched.skew + end > line_bytes) fetched.high = load_around(lines + 1, address + end - 1);
  return fetched;
}

STEPPE_PORTABLE Line load_line_part(std::byte const* address, int first, int end) {
  return fetch_line_part(address, first, end).line();
}

/// Reads a run of bytes sixteen at a time, loading each aligned line of it once.
class LineReader {
 public:
  /// `size` is at least 1.
  STEPPE_PORTABLE LineReader(std::byte const* bytes, int size)
      : fetched_(fetch_line_part(bytes, 0, 1)),
        next_(reinterpret_cast<Line const*>(bytes - fetched_.skew) + 1),
        unloaded_(size + fetched_.skew - line_bytes) {}

  /// Bytes past the end of the run come out unspecified.
  STEPPE_PORTABLE Line read() {
    if (unloaded_ > 0) fetched_.high = load_around(next_, next_);
    Line const line = fetched_.line();
    fetched_.low = fetched_.high;
    unloaded_ -= line_bytes;
    ++next_;
    return line;
  }

 private:
  FetchedLine fetched_;
  Line const* next_;
  int unloaded_;
};

/// The first `count` bytes of `head`, then the rest of `tail`.
STEPPE_PORTABLE Line splice(Line head, Line tail, int count) {
  STEPPE_UNROLL
  for (int i = 0; i < 4; ++i) {
    uint32_t const kept = low_bits(count * 8 - i * 32);
    head.words[i] = (head.words[i] & kept) | (tail.words[i] & ~kept);
  }
  return head;
}

/// Stores bytes [first, end) of `line` in the line at the aligned `address`, and no others.
STEPPE_PORTABLE void store_line_part(std::byte* address, Line line, int first, int end) {
  if (end - first == line_bytes) return store(reinterpret_cast<Line*>(address), line);
  STEPPE_NO_UNROLL
  for (int i = first; i < end; ++i) {
    uint32_t const low = (i & 4) != 0 ? line.words[1] : line.words[0];
    uint32_t const high = (i & 4) != 0 ? line.words[3] : line.words[2];
    address[i] = static_cast<std::byte>(((i & 8) != 0 ? high : low) >> (i % 4 * 8));
  }
}

}  // namespace steppe::exec
