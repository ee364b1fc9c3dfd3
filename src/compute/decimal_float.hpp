// The float64 nearest to a decimal.
#pragma once

#include <cmath>

#include "aggregate/wide.hpp"
#include "compute/operands.hpp"
#include "exec/bits.hpp"

namespace steppe::compute {

class DecimalToDouble {
 public:
  explicit DecimalToDouble(int scale)
      : scale_(scale),
        fives_(power_of(5, scale)),
        tens_(static_cast<double>(power_of(10, scale))) {}

  STEPPE_PORTABLE double operator()(Int128 unscaled) const {
    // A quotient of two exact doubles is rounded once.
    Uint128 const size = magnitude(unscaled);
    if (size == 0 || (size >> 53 == 0 && scale_ <= 22))
      return static_cast<double>(static_cast<int64_t>(unscaled)) / tens_;
    double const found = by_long_division(size, fives_, scale_);
    return unscaled < 0 ? -found : found;
  }

 private:
  STEPPE_RARE static double by_long_division(Uint128 size, Uint128 fives, int scale) {
    auto const high = static_cast<uint64_t>(size >> 64);
    int shift = high != 0 ? 63 - aggregate::highest_one(high)
                          : 127 - aggregate::highest_one(static_cast<uint64_t>(size));
    Uint128 whole = (size << shift) / fives;
    Uint128 rest = (size << shift) - whole * fives;
    if (whole >> 64 == 0) {
      whole = whole << 32 | (rest << 32) / fives;
      rest = (rest << 32) % fives;
      shift += 32;
    }
    // The lowest bit, far below the 53 that stay, stands for the rest and breaks a false tie.
    return ldexp(static_cast<double>(whole | (rest != 0 ? 1 : 0)), -shift - scale);
  }

  int scale_;
  Uint128 fives_;
  double tens_;
};

}  // namespace steppe::compute
