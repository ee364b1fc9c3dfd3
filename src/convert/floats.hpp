// Between decimal and binary floating point, exactly.
//
// Reading follows Eisel and Lemire ("Number Parsing at a Gigabyte per Second"), and printing
// Giulietti ("The Schubfach way to render doubles"). Both multiply by one table of powers.
//
// The libraries fast_float and Dragonbox do not run on a GPU. nvcc refuses fast_float 3.9 and
// Dragonbox 1.1 in a kernel, as host functions. It accepts fast_float 8.1, but leaves its tables on
// the host and compiles each look-up to a trap.
#pragma once

#include "convert/numeral.hpp"

namespace steppe::convert {

/// A float that is not negative is `significand` * 2^`exponent`.
struct Binary {
  uint64_t significand;
  int exponent;
};

/// float32 or float64. One kernel serves both.
struct FloatFormat {
  int fraction_bits;
  int least_exponent;
  uint64_t infinity;
  uint64_t sign;
  uint64_t few_digits;    ///< it holds any number below this, and its own shortest are seldom below
  uint32_t exact_powers;  ///< of ten, from 10^0, that both it and 64 bits hold

  static FloatFormat of_width(int bytes) {
    if (bytes == 4) return {23, -149, 0x7f80'0000, 0x8000'0000, 1'000'000, 11};
    return {52, -1074, uint64_t{0x7ff} << 52, uint64_t{1} << 63, 1'000'000'000'000'000, 20};
  }

  [[nodiscard]] STEPPE_PORTABLE Binary unpack(uint64_t bits) const {
    int const steps = greater(static_cast<int>(bits >> fraction_bits) - 1, 0);
    return {bits - (static_cast<uint64_t>(steps) << fraction_bits), least_exponent + steps};
  }
};

/// The bits of a float. If it is not sure, the nearest is this one or the next.
struct Rounded {
  uint64_t bits;
  bool is_sure = true;
};

/// The float nearest to `digits` * 10^`power`. If `is_cut`, there are 19 digits, and more follow.
STEPPE_PORTABLE Rounded nearest(FloatFormat const& format, uint64_t digits, int64_t power,
                                bool is_cut) {
  if (digits < format.few_digits && static_cast<uint64_t>(-power) < format.exact_powers) {
    // Both are exact, so dividing rounds once. A quotient of floats may pass through a double.
    double const value = static_cast<double>(static_cast<int64_t>(digits)) /
                         static_cast<double>(power_of_ten(static_cast<int>(-power)));
    return {format.fraction_bits == 52 ? std::bit_cast<uint64_t>(value)
                                       : std::bit_cast<uint32_t>(static_cast<float>(value))};
  }
  if (digits == 0 || power < least_power) return {0};
  if (power > most_power) return {format.infinity};
  auto const n = static_cast<int>(power);
  int const zeros = 64 - exec::bit_width(digits);
  digits <<= zeros;
  uint64_t const high = mantissa_of_power(n).high;

  // In units of 2^`unit`, the value is less than 2 above `scaled`, or less than 18 if it is cut.
  uint64_t const scaled = exec::multiply_high(digits, high);
  int const unit = log2_of_power(n) + 1 - zeros;
  int const dropped = greater(62 + static_cast<int>(scaled >> 63) - format.fraction_bits,
                              format.least_exponent - unit);
  if (dropped > 64) return {0};
  uint64_t const halves = scaled >> (dropped - 1);
  auto const steps = static_cast<uint64_t>(unit + dropped - format.least_exponent);
  uint64_t const below = (steps << format.fraction_bits) + (halves >> 1);
  if (below >= format.infinity) return {format.infinity};
  uint64_t const halfway = (halves | 1) << (dropped - 1);
  if (halfway - scaled >= (is_cut ? 18 : 2)) return {below + (halves & 1)};
  if (is_cut) return {below, false};

  // The same with 64 more bits.
  Uint128 const finer =
      Uint128{digits} * high + exec::multiply_high(digits, mantissa_of_power(n).low);
  Uint128 const middle = Uint128{halfway} << 64;
  if (finer > middle) return {below + 1};
  if (middle - finer >= 2) return {below};
  // With a power of five below 2^54, only a tie comes this close.
  bool const is_tie = n >= -23 && n <= 23;
  return {is_tie ? below + (below & 1) : below, is_tie};
}

/// Chooses between the float `below` and the next, by comparing whole numbers.
template <class Text>
STEPPE_RARE uint64_t nearer(FloatFormat const& format, Numeral<Text> numeral, uint64_t below) {
  // No point halfway between two floats has more digits than 768, which take 80 limbs.
  using Number = Natural<84>;
  Number value(0);
  numeral.drop_leading_zeros();
  for (int left = lesser(numeral.size(), 768); left > 0; left -= 9) {
    int const count = lesser(left, 9);
    value.multiply_add(static_cast<uint32_t>(power_of_ten(count)),
                       static_cast<uint32_t>(numeral.take(count)));
  }
  auto const fives = static_cast<int>(numeral.exponent + numeral.size());
  Binary const binary = format.unpack(below);
  Number halfway(2 * binary.significand + 1);
  int const twos = fives - (binary.exponent - 1);
  (fives > 0 ? value : halfway).multiply_by_power(5, fives > 0 ? fives : -fives);
  (twos > 0 ? value : halfway).multiply_by_power(2, twos > 0 ? twos : -twos);
  int const order = value.compare(halfway);
  if (order != 0) return order > 0 ? below + 1 : below;
  return numeral.is_zero() ? below + (below & 1) : below + 1;
}

/// `digits` * 10^`exponent`
struct Decimal {
  uint64_t digits;
  int exponent;

  /// A multiple of 10^n, times the inverse of 5^n and rotated by n, is its quotient. Any other
  /// number comes out too large to be one.
  template <int Count>
  STEPPE_PORTABLE void drop_zeros() {
    constexpr auto raised = [](uint64_t base) {
      uint64_t power = 1;
      for (int i = 0; i < Count; ++i) power *= base;
      return power;
    };
    constexpr uint64_t inverse = raised(0xcccc'cccc'cccc'cccd);
    constexpr uint64_t most = ~uint64_t{0} / raised(10);
    uint64_t const product = digits * inverse;
    uint64_t const quotient = product >> Count | product << (64 - Count);
    exponent += quotient <= most ? Count : 0;
    digits = quotient <= most ? quotient : digits;
  }
};

/// Of the decimals with the fewest digits that round to a finite float above zero, the nearest.
STEPPE_PORTABLE Decimal shortest(FloatFormat const& format, uint64_t bits) {
  auto const [significand, exponent] = format.unpack(bits);
  bool const is_lopsided =
      significand == uint64_t{1} << format.fraction_bits && exponent > format.least_exponent;
  // In units of 10^k, what rounds to the float spans at least 1 and less than 10.
  int const k = (exponent * 1262611 - (is_lopsided ? 524031 : 0)) >> 22;
  int const shift = exponent + log2_of_power(-k) + 1;
  Mantissa const mantissa = mantissa_of_power(-k);
  // From quarters of the float's last place to quarters of those units: odd unless it is exact.
  auto const scaled = [&](uint64_t quarters) {
    quarters <<= shift;
    Uint128 const product =
        Uint128{quarters} * mantissa.high + exec::multiply_high(quarters, mantissa.low + 1);
    return static_cast<uint64_t>(product >> 64) | (static_cast<uint64_t>(product) > 1 ? 1 : 0);
  };
  uint64_t const value = scaled(4 * significand);
  uint64_t const least = scaled(4 * significand - (is_lopsided ? 1 : 2)) + (significand & 1);
  uint64_t const most = scaled(4 * significand + 2) - (significand & 1);

  // So at most one multiple of ten lies in the span. Failing that, a neighbour of the value does.
  uint64_t const tens = most / 40;
  uint64_t const closest = (value + 1 + (value >> 2 & 1)) >> 2;
  if (40 * tens < least) return {4 * closest < least ? closest + 1 : closest, k};
  Decimal decimal{tens, k + 1};
  decimal.drop_zeros<8>();
  decimal.drop_zeros<4>();
  decimal.drop_zeros<2>();
  decimal.drop_zeros<1>();
  return decimal;
}

}  // namespace steppe::convert
