// What arithmetic and casts make of one row. See evaluate.hpp.
#pragma once

#include "compute/decimal_float.hpp"
#include "compute/evaluate.hpp"

namespace steppe::compute {

enum class Operation : uint8_t { add, subtract, multiply, divide };

/// Floats. A float32 result is the same as if it had been worked out in float32.
struct RealRule {
  using Domain = double;
  using Result = double;

  Operation operation;

  template <class Use>
  STEPPE_PORTABLE void choose(Use use) const {
    using Made = Outcome<double>;
    switch (operation) {
      case Operation::add:
        return use([](double a, double b) { return Made{a + b}; });
      case Operation::subtract:
        return use([](double a, double b) { return Made{a - b}; });
      case Operation::multiply:
        return use([](double a, double b) { return Made{a * b}; });
      case Operation::divide:
        return use([](double a, double b) {
          return Made{a / b, b == 0 ? Fault::zero_divisor : Fault::none};
        });
    }
  }
};

/// Integers and unscaled decimals, but not their quotients.
template <class T>
struct ExactRule {
  using Domain = T;
  using Result = T;

  Operation operation;
  Range range;

  template <class Use>
  STEPPE_PORTABLE void choose(Use use) const {
    if (operation == Operation::add) return use([&](T a, T b) { return sum(a, b, b); });
    if (operation == Operation::subtract)
      return use([&](T a, T b) { return sum(a, minus(b), ~b); });
    use([&](T a, T b) { return product(a, b); });
  }

 private:
  using Unsigned = std::conditional_t<sizeof(T) == 8, uint64_t, Uint128>;

  STEPPE_PORTABLE static T minus(T value) { return static_cast<T>(-Unsigned(value)); }

  /// `sign` has that of the true addend, which may be too large for T.
  [[nodiscard]] STEPPE_PORTABLE Outcome<T> sum(T a, T b, T sign) const {
    auto const total = static_cast<T>(Unsigned(a) + Unsigned(b));
    if constexpr (sizeof(T) == 8) {
      return range.check(total, ((a ^ total) & (sign ^ total)) < 0);
    } else {
      // A total that wraps is out of any range, and so was a side that Scaling had to stop.
      return range.check(total, greater(magnitude(a), magnitude(b)) >= Uint128(+beyond_decimals));
    }
  }

  [[nodiscard]] STEPPE_PORTABLE Outcome<T> product(T a, T b) const {
    if (!fits_int64(a) || !fits_int64(b)) return large_product(a, b, range);
    Int128 const whole = Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
    return range.check(static_cast<T>(whole), whole != static_cast<T>(whole));
  }

  STEPPE_RARE static Outcome<T> large_product(Int128 a, Int128 b, Range range) {
    Uint128 const large = greater(magnitude(a), magnitude(b));
    Uint128 const small = lesser(magnitude(a), magnitude(b));
    Uint128 const low = small * static_cast<uint64_t>(large);
    Uint128 const high = small * (large >> 64) + (low >> 64);
    return range.check(static_cast<T>(with_sign(large * small, (a < 0) != (b < 0))),
                       small >> 64 != 0 || high >> 63 != 0);
  }
};

/// `whole` and a fraction, which may be none or at least a half.
STEPPE_PORTABLE Outcome<Int128> rounded(Uint128 whole, bool is_negative, bool has_fraction,
                                        bool has_half, Rounding rounding, Range range) {
  if (whole >= Uint128(+beyond_decimals)) return {0, Fault::overflow};
  whole += rounding == Rounding::nearest && has_half ? 1 : 0;
  Outcome<Int128> outcome = range.check(with_sign(whole, is_negative));
  if (outcome.fault == Fault::none && rounding == Rounding::raise && has_fraction)
    outcome.fault = Fault::fraction;
  return outcome;
}

/// a × 10^`digits` / b.
struct QuotientRule {
  using Domain = Int128;
  using Result = Int128;

  int digits;
  Rounding rounding;
  Range range;
  /// As many of the digits as two sides of 64 bits can take at once.
  int first_digits = lesser(digits, 19);
  uint64_t first_factor = static_cast<uint64_t>(power_of(10, first_digits));

  template <class Use>
  STEPPE_PORTABLE void choose(Use use) const {
    use([&](Int128 a, Int128 b) { return quotient(*this, a, b); });
  }

 private:
  STEPPE_RARE static Outcome<Int128> quotient(QuotientRule const& rule, Int128 a, Int128 b) {
    if (b == 0) return {0, Fault::zero_divisor};
    Uint128 const divisor = magnitude(b);
    bool const is_small = magnitude(a) >> 64 == 0;
    Uint128 rest = magnitude(a) * (is_small ? rule.first_factor : 1);
    Uint128 whole = (rest | divisor) >> 64 == 0
                        ? static_cast<uint64_t>(rest) / static_cast<uint64_t>(divisor)
                        : rest / divisor;
    rest -= whole * divisor;
    for (int digit = is_small ? rule.first_digits : 0; digit < rule.digits; ++digit) {
      if (whole >= Uint128(beyond_decimals / 10)) return {0, Fault::overflow};
      // Ten times the rest may not fit, so it is added up modulo the divisor.
      Uint128 const once = rest;
      whole *= 10;
      for (int i = 1; i < 10; ++i) {
        rest += once;
        whole += rest >= divisor ? 1 : 0;
        rest -= rest >= divisor ? divisor : 0;
      }
    }
    return rounded(whole, (a < 0) != (b < 0), rest != 0, rest >= divisor - rest, rule.rounding,
                   rule.range);
  }
};

/// The left side × 10^`scale`, which is its significand × 5^`scale` and a shift.
struct FromFloatRule {
  using Domain = double;
  using Result = Int128;

  int scale;
  Rounding rounding;
  Range range;
  Uint128 fives = power_of(5, scale);

  template <class Use>
  STEPPE_PORTABLE void choose(Use use) const {
    use([&](double a, double /*unused*/) {
      double const size = a < 0 ? -a : a;
      if (scale != 0 || !(size < 0x1p63)) return exactly(*this, exec::to_bits(a));
      auto const whole = static_cast<int64_t>(size);
      double const fraction = size - static_cast<double>(whole);
      return rounded(whole, a < 0, fraction != 0, fraction >= 0.5, rounding, range);
    });
  }

 private:
  STEPPE_RARE static Outcome<Int128> exactly(FromFloatRule const& rule, uint64_t bits) {
    constexpr uint64_t one = uint64_t{1} << 52;
    auto const field = static_cast<int>(bits >> 52 & 0x7ff);
    uint64_t const significand = (bits & (one - 1)) | one;
    // The product has up to 142 bits: 16 of `low`, and then `high`.
    Uint128 const low = (rule.fives & 0xffff) * significand;
    Uint128 const high = (rule.fives >> 16) * significand + (low >> 16);
    int const dropped = 1075 - field - rule.scale;
    if (dropped < -100 || (dropped < 16 && high >> (111 + dropped) != 0))
      return {0, Fault::overflow};
    auto const from_bit = [&](int bit) {
      if (bit >= 16) return bit < 144 ? high >> (bit - 16) : 0;
      return high << (16 - bit) | (bit >= 0 ? (low & 0xffff) >> bit : (low & 0xffff) << -bit);
    };
    // Only decimals have a fraction here, and those take the nearest.
    return rounded(from_bit(dropped), bits >> 63 != 0, false,
                   dropped > 0 && (from_bit(dropped - 1) & 1) != 0, Rounding::nearest, rule.range);
  }
};

struct FromDecimalRule {
  using Domain = Int128;
  using Result = double;

  DecimalToDouble convert;

  template <class Use>
  STEPPE_PORTABLE void choose(Use use) const {
    use([&](Int128 a, Int128 /*unused*/) { return Outcome<double>{convert(a)}; });
  }
};

/// Integers of 64 bits, which would be rounded twice on a way through float64.
struct ToFloatRule {
  using Domain = int64_t;
  using Result = float;

  bool is_unsigned;

  template <class Use>
  STEPPE_PORTABLE void choose(Use use) const {
    use([&](int64_t a, int64_t /*unused*/) {
      return Outcome<float>{is_unsigned ? static_cast<float>(static_cast<uint64_t>(a))
                                        : static_cast<float>(a)};
    });
  }
};

}  // namespace steppe::compute
