// One row as a parser sees it. Positions count from its first byte, and run up to its `size`:
//
//     uint64_t eight(at)           the bytes from there; any past the end are unspecified
//     uint32_t operator[](at)      one byte, or 0 at the end
//     int digits_end(at)           where the run of digits that starts there ends
//     int zeros_end(at)            the same for zeros
//     uint64_t number(end, count)  what the 0 to 20 digits before `end` spell, modulo 2^64
//     uint64_t number(end, count, decimals)    the same, with a point before the last `decimals`
//
// Each takes bounded time, so a parser that only looks into a few digits of a run takes no longer
// on a row of 100 MB than on one of a thousand bytes.
#pragma once

#include "convert/powers.hpp"
#include "strings/marks.hpp"

namespace steppe::convert {

using exec::in_each_byte;

/// The top bit of each byte is set if it lies from `first` to `last`, which are ASCII.
STEPPE_PORTABLE uint32_t in_range(uint32_t word, char first, char last) {
  uint32_t const ascii = word & in_each_byte(0x7f);
  return (ascii + in_each_byte(0x80 - first)) & ~(ascii + in_each_byte(0x7f - last)) & ~word;
}

/// The same as `~in_range(word, '0', '9')`, in fewer steps.
STEPPE_PORTABLE uint32_t non_digit_flags(uint32_t word) {
  return (((word ^ in_each_byte('0')) & in_each_byte(0x7f)) + in_each_byte(0x80 - 10)) | word;
}

STEPPE_PORTABLE uint32_t hex_flags(uint32_t word) {
  return ~non_digit_flags(word) | in_range(word | in_each_byte(0x20), 'a', 'f');
}

/// Each hexadecimal digit becomes its value, and any other byte some value below 16.
STEPPE_PORTABLE uint32_t hex_values(uint32_t word) {
  return ((word & in_each_byte(15)) + 9 * (word >> 6 & in_each_byte(1))) & in_each_byte(15);
}

/// The inverse, in upper case.
STEPPE_PORTABLE uint32_t hex_digits(uint32_t values) {
  return values + in_each_byte('0') + 7 * ((values + in_each_byte(6)) >> 4 & in_each_byte(1));
}

/// Up to eight bytes as `eight` gives them.
STEPPE_PORTABLE constexpr uint64_t packed(char const* text, int size) {
  uint64_t bytes = 0;
  for (int i = lesser(size, 8); i-- > 0;) bytes = bytes << 8 | static_cast<uint8_t>(text[i]);
  return bytes;
}

/// The first `count` of `bytes`: 0 to 8.
STEPPE_PORTABLE uint64_t first_bytes(uint64_t bytes, int count) {
  return bytes & ~(~uint64_t{0} << 4 * count << 4 * count);
}

/// Turns capitals into small letters, and nothing else into a letter.
constexpr uint64_t lowering_bits = 0x2020202020202020;

/// A row in scratch, with a bit for each byte that is not a digit, and one for its end.
class ShortText {
 public:
  static constexpr bool is_short = true;
  static constexpr int most_bytes = tuned(63, 48);

  STEPPE_PORTABLE ShortText(void const* stage, uint32_t const* non_digits, int begin, int end)
      : size(end - begin),
        stage_(stage),
        begin_(begin),
        stops_(exec::bits_in_scratch(non_digits, begin) | uint64_t{1} << size) {}

  [[nodiscard]] STEPPE_PORTABLE uint64_t eight(int at) const {
    return exec::eight_in_scratch(stage_, begin_ + at);
  }

  /// Unspecified at the end.
  [[nodiscard]] STEPPE_PORTABLE uint32_t byte(int at) const {
    return (static_cast<uint8_t const*>(stage_) + begin_)[at];
  }

  STEPPE_PORTABLE uint32_t operator[](int at) const {
    uint32_t const found = byte(at);
    return at < size ? found : 0;
  }

  [[nodiscard]] STEPPE_PORTABLE int digits_end(int at) const {
    return at + exec::lowest_of_64(stops_ >> at);
  }

  [[nodiscard]] STEPPE_PORTABLE int zeros_end(int at) const {
    STEPPE_NO_UNROLL
    while ((*this)[at] == '0') ++at;
    return at;
  }

  [[nodiscard]] STEPPE_PORTABLE uint64_t number(int end, int count) const {
    return exec::number_in_scratch<false>(stage_, begin_ + end, count, 0);
  }

  [[nodiscard]] STEPPE_PORTABLE uint64_t number(int end, int count, int decimals) const {
    return exec::number_in_scratch<true>(stage_, begin_ + end, count, decimals);
  }

  int size;

 private:
  void const* stage_;
  int begin_;
  uint64_t stops_;
};

/// Where the runs of a whole column end.
struct RunEnds {
  strings::Marks non_digits;
  strings::Marks non_zeros;
};

/// A row of any length, where it lies.
struct LongText {
  static constexpr bool is_short = false;

  std::byte const* stream;
  RunEnds const* ends;
  int64_t begin;
  int size;

  [[nodiscard]] STEPPE_RARE uint64_t eight(int at) const {
    auto const four = [&](int skipped) -> uint64_t {
      int const left = size - at - skipped;
      return left > 0 ? exec::load_bytes(stream + begin + at + skipped, left) : 0;
    };
    return four(0) | four(4) << 32;
  }

  STEPPE_PORTABLE uint32_t operator[](int at) const { return eight(at) & 255; }
  [[nodiscard]] STEPPE_PORTABLE int digits_end(int at) const { return next(ends->non_digits, at); }
  [[nodiscard]] STEPPE_PORTABLE int zeros_end(int at) const { return next(ends->non_zeros, at); }

  [[nodiscard]] STEPPE_RARE uint64_t number(int end, int count, int decimals = 20) const {
    auto const* const after = reinterpret_cast<uint8_t const*>(stream) + begin + end;
    uint64_t value = 0;
    for (int left = count; left > 0; --left) {
      value = 10 * value + (exec::load(after - left - (left > decimals ? 1 : 0)) & 15);
    }
    return value;
  }

  [[nodiscard]] STEPPE_RARE int next(strings::Marks const& marks, int at) const {
    return static_cast<int>(marks.first({begin + at, begin + size}) - begin);
  }
};

/// The number that the first `count` bytes of `word` spell: 1 to 4 digits.
STEPPE_PORTABLE uint32_t value_of_four(uint32_t word, int count) {
  return exec::decimal_value((word & in_each_byte(15)) << (32 - 8 * count));
}

/// The number that the digits from `at` to `end` spell. False if there are none, or over 64 bits.
template <class Text>
STEPPE_PORTABLE bool read_natural(Text const& text, int at, int end, uint64_t& value) {
  if (at == end) return false;
  if (end - at >= 20) {
    at = text.zeros_end(at);
    if (end - at > 20 || (end - at == 20 && text[at] != '1')) return false;
  }
  value = text.number(end, end - at);
  // Twenty digits that start with a 1 and wrap around come out as nineteen.
  return end - at < 20 || value >= 10'000'000'000'000'000'000U;
}

/// Steps over a "+" or a "-" at `at`, and returns whether it was a minus.
template <class Text>
STEPPE_PORTABLE bool read_sign(Text const& text, int& at) {
  uint32_t const sign = text[at];
  at += static_cast<int>(((sign - '+') & ~2U) == 0);  // they are two apart
  return sign == '-';
}

template <class Unsigned>
STEPPE_PORTABLE Unsigned negated_if(bool is_negative, Unsigned value) {
  Unsigned const flip = 0 - static_cast<Unsigned>(is_negative);  // a branch would be a toss-up
  return (value ^ flip) - flip;
}

}  // namespace steppe::convert
