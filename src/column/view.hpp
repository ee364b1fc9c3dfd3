// One row of a binary or string view column.
#pragma once

#include "exec/portable.hpp"

namespace steppe {

struct View {
  int32_t size;
  char prefix[4];  ///< a short value runs on through the two members below
  uint32_t buffer;
  int32_t offset;

  [[nodiscard]] STEPPE_PORTABLE bool is_inline() const { return size <= 12; }
};

}  // namespace steppe
