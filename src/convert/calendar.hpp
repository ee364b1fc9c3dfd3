// The Gregorian calendar for the years 1 to 9999, and its English names.
#pragma once

#include <algorithm>

#include "convert/text.hpp"

namespace steppe::convert {

// Days count from 1 March of the year 0, so that none is negative and a leap day ends its year.

constexpr int seconds_a_day = 86'400;

STEPPE_PORTABLE constexpr uint32_t day_number(uint32_t year, uint32_t month, uint32_t day) {
  auto const is_early = static_cast<uint32_t>(month <= 2);
  uint32_t const years = year - is_early;
  uint32_t const months = month - 3 + 12 * is_early;
  return 1461 * years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 1;
}

constexpr uint32_t first_day = day_number(1, 1, 1);
constexpr uint32_t unix_day = day_number(1970, 1, 1);
constexpr uint32_t end_day = day_number(10'000, 1, 1);

/// Sunday is 0.
STEPPE_PORTABLE uint32_t weekday_of(uint32_t day) { return (day + 3) % 7; }

struct Date {
  uint32_t year;
  uint32_t month;
  uint32_t day;

  /// The inverse of `day_number`.
  STEPPE_PORTABLE static Date of(uint32_t number) {
    uint32_t const centuries = (4 * number + 3) / 146'097;
    uint32_t const quarter_days = (4 * number + 3 - centuries * 146'097) | 3;
    uint32_t const in_year = quarter_days % 1461 / 4;
    uint32_t const months = (5 * in_year + 2) / 153;
    uint32_t const is_early = (months + 6) / 16;
    return {100 * centuries + quarter_days / 1461 + is_early, months + 3 - 12 * is_early,
            in_year - (153 * months + 2) / 5 + 1};
  }
};

STEPPE_PORTABLE uint32_t days_in(uint32_t year, uint32_t month) {
  bool const is_leap = (year & (year % 25 == 0 ? 15 : 3)) == 0;
  uint32_t const over_28 = is_leap ? 0x3bbeedc : 0x3bbeecc;  // two bits for each month
  return 28 + (over_28 >> 2 * month & 3);
}

/// Its head is the abbreviation.
struct alignas(16) Name {
  uint64_t tail = 0;
  uint32_t head = 0;
  uint16_t head_size = 0;
  uint16_t tail_size = 0;

  template <int Size>
  constexpr Name(char const (&text)[Size])
      : tail(packed(text + lesser(Size - 1, 3), Size - 4)),
        head(static_cast<uint32_t>(packed(text, lesser(Size - 1, 3)))),
        head_size(lesser(Size - 1, 3)),
        tail_size(greater(Size - 4, 0)) {}
};

namespace detail {

struct Names {
  Name all[21] = {"Sunday",  "Monday",    "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
                  "January", "February",  "March",   "April",     "May",      "June",   "July",
                  "August",  "September", "October", "November",  "December", "AM",     "PM"};
  /// The first multiplier that gives each head a slot of its own, and each slot's name.
  uint32_t multiplier = 1;
  uint8_t in_slot[64]{};

  constexpr Names() {
    for (int placed = 0; placed < 21;) {
      in_slot[slot(all[placed].head)] = static_cast<uint8_t>(placed);
      bool const collides = std::any_of(all, all + placed, [&](Name const& it) {
        return slot(it.head) == slot(all[placed].head);
      });
      multiplier += collides ? 0x9e37'79b9 : 0;
      placed = collides ? 0 : placed + 1;
    }
  }

  [[nodiscard]] STEPPE_PORTABLE constexpr uint32_t slot(uint32_t head) const {
    return (head & 0x1f1f1f) * multiplier >> 26;
  }
};

STEPPE_PORTABLE Names const& names() {
  static constexpr Names table;
  return table;
}

/// Where the value 0 of "%a", "%b" or "%p" would be, in either case of the code.
STEPPE_PORTABLE int first_name(char code) {
  int const small = code | 0x20;
  return small == 'a' ? 0 : small == 'b' ? 6 : 19;
}

}  // namespace detail

STEPPE_PORTABLE Name name_of(char code, int value) {
  return detail::names().all[detail::first_name(code) + value];
}

/// The value whose name starts `bytes`, in any case. If none does, any number.
STEPPE_PORTABLE int likely_value(char code, uint32_t bytes) {
  detail::Names const& names = detail::names();
  return names.in_slot[names.slot(code == 'p' ? bytes & 0xffff : bytes)] - detail::first_name(code);
}

}  // namespace steppe::convert
