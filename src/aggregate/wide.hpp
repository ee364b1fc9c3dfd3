// Arithmetic on integers of several 64-bit words, least first.
#pragma once

#include <bit>
#include <cmath>

#include "exec/portable.hpp"

namespace steppe::aggregate {

/// The position of the highest set bit of a word that is not zero.
STEPPE_PORTABLE int highest_one(uint64_t word) {
  return last_where(64, [&](int bit) { return word >> bit != 0; });
}

/// All ones for a word that is negative as an int64, and else zero.
STEPPE_PORTABLE uint64_t sign_fill(uint64_t word) { return 0 - (word >> 63); }

/// Negates an integer, or leaves it as it is, a word at a time from the least.
class Negation {
 public:
  STEPPE_PORTABLE explicit Negation(bool negates) : negates_(negates), carry_(negates) {}

  STEPPE_PORTABLE uint64_t operator()(uint64_t word) {
    uint64_t const result = negates_ ? ~word + static_cast<uint64_t>(carry_) : word;
    carry_ = carry_ && word == 0;
    return result;
  }

 private:
  bool negates_;
  bool carry_;
};

/// The double nearest to 2^`exponent` times the signed integer whose words are `word(i)`, with ties
/// to even. The product must be a multiple of the least subnormal, so that it is rounded only once.
template <class Word>
STEPPE_PORTABLE double nearest_double(int word_count, Word word, int exponent) {
  bool const is_negative = sign_fill(word(word_count - 1)) != 0;
  Negation magnitude(is_negative);
  // The highest word that is not zero, the one below it, and whether there is any bit below those.
  uint64_t high = 0;
  uint64_t low = 0;
  bool has_more = false;
  int position = 0;
  uint64_t previous = 0;
  uint64_t earlier = 0;
  for (int i = 0; i < word_count; ++i) {
    uint64_t const current = magnitude(word(i));
    if (current != 0) {
      high = current;
      low = previous;
      has_more = earlier != 0;
      position = i;
    }
    earlier |= previous;
    previous = current;
  }
  if (position > 0) {
    int const top = highest_one(high);
    // One bit, far below the 53 that stay, stands for all that are cut off and breaks a false tie.
    has_more = has_more || low << (63 - top) != 0;
    high = high << (63 - top) | low >> top >> 1 | static_cast<uint64_t>(has_more);
    exponent += 64 * position + top - 63;
  }
  auto const rounded = static_cast<double>(high);
  double const scaled = exponent == 0 ? rounded : ldexp(rounded, exponent);
  return is_negative ? -scaled : scaled;
}

/// An unsigned integer with room for any total of decimals, even with four more places.
struct Magnitude {
  static constexpr int word_count = 6;
  using Pair = unsigned __int128;

  uint64_t words[word_count]{};

  STEPPE_PORTABLE void multiply_add(uint64_t factor, uint64_t addend) {
    STEPPE_UNROLL
    for (uint64_t& word : words) {
      Pair const product = Pair{word} * factor + addend;
      word = static_cast<uint64_t>(product);
      addend = static_cast<uint64_t>(product >> 64);
    }
  }

  /// Returns the remainder.
  STEPPE_PORTABLE uint64_t divide(uint64_t divisor) {
    uint64_t remainder = 0;
    STEPPE_UNROLL
    for (int i = word_count - 1; i >= 0; --i) {
      uint64_t const word = words[i];
      if (remainder != 0) {
        words[i] = static_cast<uint64_t>((Pair{remainder} << 64 | word) / divisor);
      } else if (word != 0) {
        words[i] = word / divisor;
      }
      remainder = word - words[i] * divisor;
    }
    return remainder;
  }

  STEPPE_PORTABLE bool operator<(Magnitude const& other) const {
    bool is_less = false;
    STEPPE_UNROLL
    for (int i = 0; i < word_count; ++i) {
      if (words[i] != other.words[i]) is_less = words[i] < other.words[i];
    }
    return is_less;
  }

  /// A decimal of n words holds this number's 19 digits n times.
  static constexpr uint64_t digits_of_word = 10'000'000'000'000'000'000U;

  /// The least magnitude that does not fit a decimal of `decimal_words`.
  STEPPE_PORTABLE static Magnitude limit_of(int decimal_words) {
    Magnitude limit{{1}};
    for (int i = 0; i < decimal_words; ++i) limit.multiply_add(digits_of_word, 0);
    return limit;
  }

  /// Keeps the lowest digits, as many as fit a decimal of `decimal_words`.
  STEPPE_PORTABLE void wrap(int decimal_words) {
    uint64_t digits[4];
    STEPPE_NO_UNROLL
    for (int i = 0; i < decimal_words; ++i) digits[i] = divide(digits_of_word);
    *this = {};
    for (int i = decimal_words; i-- > 0;) multiply_add(digits_of_word, digits[i]);
  }
};

}  // namespace steppe::aggregate
