// The syntax that floats and decimals share: a sign, digits around a point, and an exponent.
#pragma once

#include "convert/text.hpp"

namespace steppe::convert {

/// The digits that have yet to be taken, which as one integer count units of 10^`exponent`.
///
///     "-12.50e3"   ->   is_negative, digits 1250, exponent 1
template <class Text>
class Numeral {
 public:
  STEPPE_PORTABLE explicit Numeral(Text const& text) : text_(text) {
    is_negative = read_sign(text, whole_);
    point_ = text.digits_end(whole_);
    fraction_ = point_ + (text[point_] == '.' ? 1 : 0);
    end_ = text.digits_end(fraction_);
    exponent = fraction_ - end_;
    is_valid = size() > 0 && (end_ == text.size || read_exponent());
  }

  [[nodiscard]] STEPPE_PORTABLE int size() const { return point_ - whole_ + (end_ - fraction_); }

  STEPPE_PORTABLE void drop_leading_zeros() {
    if (whole_ < point_) whole_ = text_.zeros_end(whole_);
    if (whole_ == point_) fraction_ = text_.zeros_end(fraction_);
  }

  /// The value of the first `count` digits: at most 19, and at most `size`.
  STEPPE_PORTABLE uint64_t take(int count) {
    int const before = lesser(count, point_ - whole_);
    int const after = count - before;
    whole_ += before;
    fraction_ += after;
    return text_.number(after > 0 ? fraction_ : whole_, count, after > 0 ? after : count);
  }

  /// The same for all the digits, which stay. None may have been taken or dropped.
  [[nodiscard]] STEPPE_PORTABLE uint64_t value() const {
    return text_.number(end_, size(), fraction_ > point_ ? end_ - fraction_ : size());
  }

  /// The first digit, which must exist.
  [[nodiscard]] STEPPE_PORTABLE uint32_t front() const {
    return text_[whole_ < point_ ? whole_ : fraction_] - '0';
  }

  /// Whether the digits are all zeros. If they are, none is left.
  STEPPE_PORTABLE bool is_zero() {
    if (size() > 0) drop_leading_zeros();
    return size() == 0;
  }

  bool is_valid;
  bool is_negative;
  int64_t exponent;

 private:
  STEPPE_PORTABLE bool read_exponent() {
    if ((text_[end_] | 0x20) != 'e') return false;
    int at = end_ + 1;
    bool const is_below_zero = read_sign(text_, at);
    if (at == text_.size || text_.digits_end(at) != text_.size) return false;
    // No row has enough digits to make up for more than this.
    constexpr int longest = 11;
    if (text_.size - at > longest) at = text_.zeros_end(at);
    int const count = lesser(text_.size - at, +longest);
    auto const size = static_cast<int64_t>(text_.number(at + count, count));
    exponent += is_below_zero ? -size : size;
    return true;
  }

  Text const& text_;
  int whole_ = 0;
  int point_;
  int fraction_;
  int end_;
};

}  // namespace steppe::convert
