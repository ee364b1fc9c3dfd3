// One row of a binary or string view column.
#pragma once

#include "exec/portable.hpp"

namespace steppe {

struct View {
  static constexpr int most_inline_bytes = 12;

  int32_t size;
  char prefix[4];  ///< a short value runs on through the two members below
  uint32_t buffer;
  int32_t offset;

  [[nodiscard]] STEPPE_PORTABLE bool is_inline() const { return size <= most_inline_bytes; }
};

}  // namespace steppe
