// Writes the text of one row into a canvas in scratch, up to eight bytes at a time.
#pragma once

#include "convert/text.hpp"

namespace steppe::convert {

/// Two numbers below 100, in the halves of a word, as two digits each.
STEPPE_PORTABLE uint32_t digit_pairs(uint32_t pairs) {
  uint32_t const tens = pairs * 103 >> 10 & 0x000f000f;
  return (pairs << 8) - tens * ((10 << 8) - 1) + in_each_byte('0');
}

/// A number below 10,000 as four digits.
STEPPE_PORTABLE uint32_t four_digits(uint32_t value) {
  uint32_t const hundreds = value * 5243 >> 19;
  return digit_pairs((value << 16) - hundreds * ((100 << 16) - 1));
}

/// Lanes OR their bytes into a zeroed canvas, since neighbouring rows share words. One thread
/// stores whole words, and what it writes past its row the next one covers.
template <class Team>
class Pen {
 public:
  static constexpr int no_point = -1;

  STEPPE_PORTABLE Pen(void* canvas, int at) : canvas_(static_cast<std::byte*>(canvas)), at_(at) {}

  /// The first `count` of `bytes`, a word of 32 or 64 bits whose others are zero.
  template <class Word>
  STEPPE_PORTABLE void put(Word bytes, int count) {
    static_assert(sizeof bytes >= 4);
    if constexpr (Team::lanes == 1) {
      memcpy(canvas_ + at_, &bytes, sizeof bytes);
    } else {
      auto* const words = reinterpret_cast<uint32_t*>(canvas_ + (at_ & ~3));
      auto const low = static_cast<uint32_t>(bytes);
      auto const high = static_cast<uint32_t>(uint64_t{bytes} >> 32);
      int const shift = 8 * (at_ & 3);
      exec::or_in_scratch(words, low << shift);
      exec::or_in_scratch(words + 1, exec::shifted_in(low, high, shift));
      if (sizeof bytes > 4) exec::or_in_scratch(words + 2, exec::shifted_out(high, shift));
    }
    at_ += count;
  }

  STEPPE_PORTABLE void put_minus_if(int is_negative) {
    if (Team::lanes == 1 || is_negative != 0) put(uint32_t{'-'}, is_negative);
  }

  /// `value` as 1 to 24 digits, with leading zeros. A "." goes before digit number `point`, if
  /// there is such a digit.
  STEPPE_PORTABLE void put_digits(uint64_t value, int count, int point = no_point) {
    constexpr uint32_t group = 100'000'000;
    if (count > 8) {
      uint64_t const upper = value / group;
      auto middle = static_cast<uint32_t>(upper);
      if (count > 16) {
        auto const top = static_cast<uint32_t>(upper / group);
        put_group(top, count - 16, point);
        middle -= top * group;
      }
      put_group(middle, lesser(count - 8, 8), point);
      value -= upper * group;
    }
    put_group(static_cast<uint32_t>(value), lesser(count, 8), point);
  }

 private:
  STEPPE_PORTABLE void put_group(uint32_t value, int count, int& point) {
    uint32_t const upper = value / 10'000;
    uint64_t digits = four_digits(upper) | uint64_t{four_digits(value - upper * 10'000)} << 32;
    digits >>= 64 - 8 * count;
    int const before = point;
    if (before >= 0) point -= count;
    if (before >= 0 && before < count) {
      put(first_bytes(digits, before) | uint64_t{'.'} << 8 * before, before + 1);
      digits >>= 8 * before;
      count -= before;
    }
    put(digits, count);
  }

  std::byte* canvas_;
  int at_;
};

}  // namespace steppe::convert
