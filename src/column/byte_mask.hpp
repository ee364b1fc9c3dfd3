// Masks that spend a byte on each row, in which any byte but zero is true.
#pragma once

#include "exec/call.hpp"
#include "exec/line.hpp"

namespace steppe {

/// The low `count` bits, from 1 to 32, each set if its byte is not zero. The others are clear.
STEPPE_PORTABLE uint32_t nonzero_bytes(std::byte const* bytes, int count) {
  uint32_t bits = 0;
  STEPPE_UNROLL
  for (int half = 0; half < 32; half += 16) {
    if (half >= count) break;
    auto const line = exec::load_line_part(bytes + half, 0, lesser(count - half, 16));
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      // The top bit of each byte that is not zero; the product brings those four together.
      uint32_t const word = line.words[i];
      uint32_t const tops = (((word & 0x7f7f7f7fU) + 0x7f7f7f7fU) | word) & 0x80808080U;
      bits |= tops * 0x00204081U >> 28 << (half + 4 * i);
    }
  }
  return bits & exec::low_bits(count);
}

/// The same for any number of bytes, as a bitmap. Takes one launch and no wait.
Buffer pack_bytes(exec::Call const& call, std::byte const* bytes, int64_t count);

}  // namespace steppe
