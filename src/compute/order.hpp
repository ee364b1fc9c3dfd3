// A comparison as the orders of its sides that make it true.
#pragma once

#include "compute/operands.hpp"

namespace steppe::compute {

/// With the sides swapped where need be, "greater" is never wanted, except by negating "equal".
struct Wanted {
  bool less;
  bool equal;
  bool is_negated;

  template <class T>
  STEPPE_PORTABLE bool operator()(T a, T b) const {
    return ((less & (a < b)) | (equal & (a == b))) != is_negated;
  }
};

/// For text and binary. The sides are not open, and neither is all null.
Column compare_text(Operands const& operands, Wanted wanted);

}  // namespace steppe::compute
