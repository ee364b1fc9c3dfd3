// Powers of ten, which the compiler works out.
#pragma once

#include <array>

#include "exec/words.hpp"

namespace steppe::convert {

using exec::Uint128;

/// A natural number of up to `Capacity` limbs of 32 bits.
template <int Capacity>
class Natural {
 public:
  STEPPE_PORTABLE constexpr explicit Natural(uint64_t value) {
    for (; value != 0; value >>= 32) limbs_[size_++] = static_cast<uint32_t>(value);
  }

  STEPPE_PORTABLE constexpr void multiply_add(uint32_t factor, uint32_t addend) {
    uint64_t carry = addend;
    for (int i = 0; i < size_; ++i, carry >>= 32) {
      carry += uint64_t{limbs_[i]} * factor;
      limbs_[i] = static_cast<uint32_t>(carry);
    }
    if (carry != 0) limbs_[size_++] = static_cast<uint32_t>(carry);
  }

  /// An `exponent` below 1 changes nothing.
  STEPPE_PORTABLE constexpr void multiply_by_power(uint32_t base, int exponent) {
    while (exponent > 0) {
      uint32_t factor = 1;
      for (; exponent > 0 && factor <= ~0U / base; --exponent) factor *= base;
      multiply_add(factor, 0);
    }
  }

  /// Rounds down.
  constexpr void divide(uint32_t divisor) {
    uint64_t rest = 0;
    for (int i = size_; i-- > 0; rest %= divisor) {
      rest = rest << 32 | limbs_[i];
      limbs_[i] = static_cast<uint32_t>(rest / divisor);
    }
    if (limbs_[size_ - 1] == 0) --size_;
  }

  /// The 128 bits from the highest one down, for a number of five limbs or more.
  [[nodiscard]] constexpr Uint128 leading_bits() const {
    Uint128 bits = 0;
    for (int i = 1; i <= 4; ++i) bits = bits << 32 | limbs_[size_ - i];
    int const zeros = std::countl_zero(limbs_[size_ - 1]);
    return bits << zeros | uint64_t{limbs_[size_ - 5]} >> (32 - zeros);
  }

  /// -1, 0 or 1, as this is less than, equal to or greater than `other`.
  [[nodiscard]] STEPPE_PORTABLE int compare(Natural const& other) const {
    if (size_ != other.size_) return size_ < other.size_ ? -1 : 1;
    for (int i = size_; i-- > 0;) {
      if (limbs_[i] != other.limbs_[i]) return limbs_[i] < other.limbs_[i] ? -1 : 1;
    }
    return 0;
  }

 private:
  uint32_t limbs_[Capacity];
  int size_ = 0;
};

/// 10^n is a little over or just `high:low` * 2^(`log2_of_power(n)` - 127).
struct alignas(16) Mantissa {
  uint64_t high;
  uint64_t low;
};

/// The powers that it takes to read and print every float64.
constexpr int least_power = -342;
constexpr int most_power = 324;

namespace detail {

constexpr auto exact_powers() {
  std::array<uint64_t, 20> powers{1};
  for (std::size_t n = 1; n < powers.size(); ++n) powers[n] = 10 * powers[n - 1];
  return powers;
}

/// Powers of five have the same mantissas. They start from 2^1024, so that none runs out of bits.
constexpr auto mantissas() {
  std::array<Mantissa, most_power - least_power + 1> table{};
  for (int const direction : {1, -1}) {
    Natural<58> power(1);
    power.multiply_by_power(2, 1024);
    for (int n = 0; n >= least_power && n <= most_power; n += direction) {
      Uint128 const bits = power.leading_bits();
      table[n - least_power] = {static_cast<uint64_t>(bits >> 64), static_cast<uint64_t>(bits)};
      direction > 0 ? power.multiply_add(5, 0) : power.divide(5);
    }
  }
  return table;
}

}  // namespace detail

// A static of a portable function has a copy on each device.

/// For n from 0 to 19.
STEPPE_PORTABLE uint64_t power_of_ten(int n) {
  static constexpr auto table = detail::exact_powers();
  return table[n];
}

template <class = void>  // so that only its users wait for the compiler to make the table
STEPPE_PORTABLE Mantissa const& mantissa_of_power(int n) {
  static constexpr auto table = detail::mantissas();
  return table[n - least_power];
}

/// log2(10^n), rounded down.
STEPPE_PORTABLE int log2_of_power(int n) { return n * 1741647 >> 19; }

/// 1 for 0.
STEPPE_PORTABLE int digit_count(uint64_t value) {
  int const at_least = exec::bit_width(value | 1) * 1233 >> 12;
  return at_least + ((value | 1) >= power_of_ten(at_least) ? 1 : 0);
}

}  // namespace steppe::convert
