// The steps for durations. Each field holds what the larger ones in the format leave.
#pragma once

#include "convert/calendar.hpp"
#include "convert/format.hpp"
#include "convert/parse.hpp"
#include "convert/print.hpp"

namespace steppe::convert {

/// A field's place is its length in seconds, and `most` is 0 for the largest.
inline Format duration_format(Job const& job, std::string_view text) {
  static constexpr Directive fields[] = {{'D', Directive::number, 1, 1, 0, 0, seconds_a_day},
                                         {'H', Directive::number, 1, 2, 0, 0, 3600},
                                         {'M', Directive::number, 1, 2, 0, 0, 60},
                                         {'S', Directive::number, 1, 2, 0, 0, 1}};
  Format format(job, text, fields, {{'T', "%H:%M:%S"}, {'R', "%H:%M"}});
  job.expect(text[0] != '-', "the format cannot start with a minus, which is the value's sign");
  for (Piece& piece : format.pieces()) {
    for (Directive const& larger : fields) {
      if (piece.kind == Directive::number && format.has(larger.code) &&
          larger.place > piece.place) {
        piece.most = larger.place / piece.place - 1;
      }
    }
  }
  return format;
}

struct ParseDuration {
  Format format;
  Clock clock;

  ParseDuration(Job const& job, std::string_view text, Unit unit)
      : format(duration_format(job, text)), clock(time_unit(unit)) {
    job.expect(unit != Unit::day, "a duration cannot count days");
    format.check_readable(job);
    // Only their widths tell apart fields that touch. The largest takes what the others leave, and
    // a field's `least` is the digits of those that follow it.
    std::span const pieces = format.pieces();
    for (std::size_t i = pieces.size(); i-- > 1;) {
      Piece& first = pieces[i - 1];
      Piece& second = pieces[i];
      if (first.literal_size > 0) continue;
      job.expect(first.most < 100 && second.most < 100 && (first.code != 'S' || clock.digits == 0),
                 "the format cannot be read without text between %", first.code, " and %",
                 second.code);
      first.least = second.least + 2;
      for (Piece* const it : {&first, &second}) it->fewest_digits = it->most > 0 ? 2 : 1;
    }
  }

  template <class Text>
  STEPPE_PORTABLE Parsed<uint64_t> operator()(Text const& text) const {
    bool const is_negative = text[0] == '-';
    int at = is_negative ? 1 : 0;
    Uint128 seconds = 0;
    uint32_t ticks = 0;
    bool is_good = true;
    STEPPE_NO_UNROLL
    for (int i = 0; i < format.size; ++i) {
      Piece const& piece = format[i];
      if (piece.kind == Directive::number) {
        int end = text.digits_end(at);
        end = piece.fewest_digits == 2 ? (end - at < 2 ? at : at + 2)
                                       : greater(end - piece.least, at);
        uint64_t value = 0;
        is_good &= read_natural(text, at, end, value) &&
                   (piece.most == 0 || value <= static_cast<uint64_t>(piece.most));
        seconds += Uint128{value} * static_cast<uint32_t>(piece.place);
        at = end;
        if (piece.code == 'S' && text[at] == '.') {
          int const decimals = text.digits_end(at + 1) - at - 1;
          ticks = clock.ticks_in(text, at + 1, decimals);
          at += decimals > 0 ? 1 + decimals : 0;
        }
      }
      is_good &= piece.read_literal(text, at);
    }
    Uint128 const total = seconds * clock.per_second + ticks;
    return good_if(is_good && at == text.size && total < (uint64_t{1} << 63) + is_negative,
                   negated_if(is_negative, static_cast<uint64_t>(total)));
  }
};

struct PrintDuration : Values {
  struct Item {
    int size;
    int is_negative;
    uint32_t ticks;
    uint64_t days;
    uint32_t time;
  };

  Format format;
  Clock clock;

  [[nodiscard]] int most_bytes() const {
    int size = 1;
    for (int i = 0; i < format.size; ++i) {
      Piece const& piece = format[i];
      size += piece.literal_size +
              (piece.kind == Directive::none ? 0
               : piece.most == 0             ? 20
                                             : 5) +
              fraction_size(piece);
    }
    return size;
  }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    int64_t const value = exec::load(static_cast<int64_t const*>(values.data) + row);
    auto const magnitude = negated_if<uint64_t>(value < 0, value);
    uint64_t const seconds = clock.seconds_in(magnitude);
    Item item{value < 0, value < 0, static_cast<uint32_t>(magnitude - seconds * clock.per_second),
              seconds / seconds_a_day, static_cast<uint32_t>(seconds % seconds_a_day)};
    STEPPE_NO_UNROLL
    for (int i = 0; i < format.size; ++i) {
      Piece const& piece = format[i];
      item.size += piece.literal_size + fraction_size(piece);
      if (piece.kind == Directive::number) item.size += digits_of(piece, field(piece, item));
    }
    return item;
  }

  template <class Pen>
  STEPPE_PORTABLE void write(Item const& item, Pen& pen) const {
    pen.put_minus_if(item.is_negative);
    STEPPE_NO_UNROLL
    for (int i = 0; i < format.size; ++i) {
      Piece const& piece = format[i];
      if (piece.kind == Directive::number) {
        uint64_t const value = field(piece, item);
        pen.put_digits(value, digits_of(piece, value));
        if (fraction_size(piece) > 0) pen.put_digits(item.ticks, clock.digits, 0);
      }
      pen.put(piece.literal, piece.literal_size);
    }
  }

  [[nodiscard]] STEPPE_PORTABLE int fraction_size(Piece const& piece) const {
    return piece.code == 'S' && clock.digits > 0 ? 1 + clock.digits : 0;
  }

  STEPPE_PORTABLE static int digits_of(Piece const& piece, uint64_t value) {
    return piece.most > 0 && piece.most < 100 ? 2 : greater<int>(digit_count(value), piece.digits);
  }

  STEPPE_PORTABLE static uint64_t field(Piece const& piece, Item const& item) {
    if (piece.code == 'D') return item.days;
    uint32_t const in_day = piece.code == 'H'   ? item.time / 3600
                            : piece.code == 'M' ? item.time / 60
                                                : item.time;
    uint32_t const a_day = piece.code == 'H' ? 24 : piece.code == 'M' ? 1440 : seconds_a_day;
    if (piece.most == 0) return item.days * a_day + in_day;
    return piece.most == 59 ? in_day % 60 : piece.most == 3599 ? in_day % 3600 : in_day;
  }
};

}  // namespace steppe::convert
