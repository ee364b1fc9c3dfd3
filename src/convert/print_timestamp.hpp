// The step that prints timestamps and dates.
#pragma once

#include "convert/print.hpp"
#include "convert/timestamp_fields.hpp"

namespace steppe::convert {

/// A column of timestamps or dates, as local time.
struct Moments : Values {
  struct Moment {
    int64_t second;  ///< from day 0
    uint32_t ticks;
  };

  Clock clock;
  int offset;

  STEPPE_PORTABLE Moment operator[](int64_t row) const {
    uint64_t const value = values.width == 4 ? values[row] * seconds_a_day : values[row];
    // To round a negative number down, divide its complement.
    uint64_t const flip = 0 - (value >> 63);
    uint64_t const second = clock.seconds_in(value ^ flip) ^ flip;
    return {static_cast<int64_t>(second + (int64_t{unix_day} * seconds_a_day + offset)),
            static_cast<uint32_t>(value - second * clock.per_second)};
  }
};

/// Whether a row lies outside the years that print. Not for nanoseconds, which never do.
class IsOutOfRange : public Values {
 public:
  IsOutOfRange(Moments const& moments, Bitmap validity)
      : Values(moments),
        validity_(validity),
        first_(start_of(first_day, moments)),
        end_(start_of(end_day, moments)) {}

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    int64_t const value = values[row];
    return (value < first_ || value >= end_) && validity_[row];
  }

 private:
  static int64_t start_of(int64_t day, Moments const& moments) {
    if (moments.values.width == 4) return day - unix_day;
    return ((day - unix_day) * seconds_a_day - moments.offset) * moments.clock.per_second;
  }

  Bitmap validity_;
  int64_t first_;
  int64_t end_;
};

class PrintTimestamp : public Moments {
 public:
  struct Item {
    int size;
    uint32_t day;
    uint32_t time;
    uint32_t ticks;
  };

  PrintTimestamp(Moments moments, Format format) : Moments(moments) {
    for (Piece const& piece : format.pieces()) {
      if (auto const from = common_digits.find(piece.code); from != std::string_view::npos) {
        for (int i = 0; i < piece.digits; ++i) append(0, static_cast<int>(from) + i);
      } else if (piece.kind != Directive::none) {
        uint8_t const digits = piece.code == 'f' && piece.digits == 0 ? 6 : piece.digits;
        strokes_[stroke_count_++] = {piece.code, piece.kind, digits};
        fixed_size_ +=
            piece.kind == Directive::name ? name_of(piece.code, piece.least).head_size : digits;
        full_weekdays_ += piece.code == 'A' ? 1 : 0;
        full_months_ += piece.code == 'B' ? 1 : 0;
      }
      for (int i = 0; i < piece.literal_size; ++i) append(piece.literal >> 8 * i & 255, -1);
    }
  }

  [[nodiscard]] int most_bytes() const { return fixed_size_ + 6 * (full_weekdays_ + full_months_); }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    Moment const moment = (*this)[row];
    // A day is 675 times 128 seconds, and 32 bits hold all the years' 128s.
    uint32_t const day = static_cast<uint32_t>(moment.second >> 7) / 675;
    Item item{fixed_size_, day, static_cast<uint32_t>(moment.second) - day * seconds_a_day,
              moment.ticks};
    if (full_weekdays_ > 0) item.size += full_weekdays_ * name_of('A', weekday_of(day)).tail_size;
    if (full_months_ > 0) item.size += full_months_ * name_of('B', Date::of(day).month).tail_size;
    return item;
  }

  template <class Pen>
  STEPPE_PORTABLE void write(Item const& item, Pen& pen) const {
    Date const date = Date::of(item.day);
    uint32_t const hour = item.time / 3600;
    uint32_t const minutes = item.time / 60;
    exec::Line const digits{{four_digits(date.year), digit_pairs(date.month | date.day << 16),
                             digit_pairs(hour | (minutes - 60 * hour) << 16),
                             digit_pairs(item.time - 60 * minutes)}};
    STEPPE_NO_UNROLL
    for (int i = 0; i < stroke_count_; ++i) {
      Stroke const& stroke = strokes_[i];
      if (stroke.kind == Directive::fraction) {
        auto const ticks = static_cast<uint32_t>(item.ticks * power_of_ten(9 - clock.digits));
        pen.put_digits(ticks / static_cast<uint32_t>(power_of_ten(9 - stroke.digits)),
                       stroke.digits);
      } else if (stroke.kind != Directive::none) {
        put_field(stroke, rare_field(stroke.code, item.day, hour, date), pen);
      }
      pen.put(stroke.common(digits) | stroke.literals, stroke.size);
    }
  }

 private:
  /// These digits are worked out for every row, and most formats need no others.
  static constexpr std::string_view common_digits = "YYYYmmddHHMMSS";

  /// Perhaps some other field, and then up to eight common digits and literal bytes in any order.
  struct Stroke {
    char code = 0;
    Directive::Kind kind = Directive::none;
    uint8_t digits = 0;
    int size = 0;
    uint64_t literals = 0;
    exec::BytePicker common{};
  };

  /// One byte: a literal, or else a common digit.
  void append(uint64_t literal, int digit) {
    if (stroke_count_ == 0 || strokes_[stroke_count_ - 1].size == 8) ++stroke_count_;
    Stroke& stroke = strokes_[stroke_count_ - 1];
    if (digit >= 0) stroke.common.pick(stroke.size, digit);
    stroke.literals |= literal << 8 * stroke.size++;
    ++fixed_size_;
  }

  template <class Pen>
  STEPPE_PORTABLE static void put_field(Stroke const& stroke, uint32_t value, Pen& pen) {
    if (stroke.kind == Directive::number) {
      return pen.put(four_digits(value) >> (32 - 8 * stroke.digits), stroke.digits);
    }
    Name const name = name_of(stroke.code, value);
    pen.put(name.head, name.head_size);
    if (stroke.code < 'a') pen.put(name.tail, name.tail_size);
  }

  /// Apart, or else the compiler works them all out ahead of the loop.
  STEPPE_RARE static uint32_t rare_field(char code, uint32_t day, uint32_t hour, Date date) {
    uint32_t const year = date.year;
    uint32_t const weekday = weekday_of(day);
    uint32_t const since_monday = (weekday + 6) % 7;
    uint32_t const thursday = day - since_monday + 3;  // its year is the ISO week's
    auto const days_into = [](uint32_t of_year, uint32_t number) {
      return number - day_number(of_year, 1, 1);
    };
    // clang-format off
    switch (code) {
      case 'y': return year % 100;
      case 'b': case 'B': return date.month;
      case 'j': return days_into(year, day) + 1;
      case 'U': return (days_into(year, day) + 7 - weekday) / 7;
      case 'W': return (days_into(year, day) + 7 - since_monday) / 7;
      case 'G': return Date::of(thursday).year;
      case 'V': return days_into(Date::of(thursday).year, thursday) / 7 + 1;
      case 'u': return since_monday + 1;
      case 'I': return (hour + 11) % 12 + 1;
      case 'p': return hour / 12;
      default: return weekday;
    }
    // clang-format on
  }

  Stroke strokes_[Format::most_pieces];  ///< no piece starts two
  int stroke_count_ = 0;
  int fixed_size_ = 0;
  int full_weekdays_ = 0;
  int full_months_ = 0;
};

}  // namespace steppe::convert
