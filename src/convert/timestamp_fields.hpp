// The directives of a format for timestamps, and the fields that they stand for.
#pragma once

#include "convert/calendar.hpp"
#include "convert/format.hpp"

namespace steppe::convert {

/// The fields of a row, as bits of one word: registers cannot be indexed.
struct Fields {
  /// The lowest bit of each.
  enum Place : uint8_t {
    year = 0,
    month = 14,
    day = 18,
    hour = 23,
    afternoon = 28,
    minute = 32,
    second = 38,
    year_day = 44,
    week = 53,
    weekday = 59,
    fraction = 62,  // these two are kept apart
    zone = 63,
  };

  uint64_t bits;

  [[nodiscard]] STEPPE_PORTABLE uint32_t between(Place place, int next) const {
    return static_cast<uint32_t>(bits >> place) & ((1U << (next - place)) - 1);
  }
};

/// The last two can only be printed.
inline constexpr Directive timestamp_directives[] = {
    {'Y', Directive::number, 4, 4, 1, 9999, Fields::year},
    {'y', Directive::number, 2, 2, 0, 99, Fields::year},
    {'m', Directive::number, 1, 2, 1, 12, Fields::month},
    {'b', Directive::name, 0, 0, 1, 12, Fields::month},
    {'B', Directive::name, 0, 0, 1, 12, Fields::month},
    {'d', Directive::number, 1, 2, 1, 31, Fields::day},
    {'j', Directive::number, 1, 3, 1, 366, Fields::year_day},
    {'U', Directive::number, 1, 2, 0, 53, Fields::week},
    {'W', Directive::number, 1, 2, 0, 53, Fields::week},
    {'w', Directive::number, 1, 1, 0, 6, Fields::weekday},
    {'u', Directive::number, 1, 1, 1, 7, Fields::weekday},
    {'a', Directive::name, 0, 0, 0, 6, Fields::weekday},
    {'A', Directive::name, 0, 0, 0, 6, Fields::weekday},
    {'H', Directive::number, 1, 2, 0, 23, Fields::hour},
    {'I', Directive::number, 1, 2, 1, 12, Fields::hour},
    {'p', Directive::name, 0, 0, 0, 1, Fields::afternoon},
    {'M', Directive::number, 1, 2, 0, 59, Fields::minute},
    {'S', Directive::number, 1, 2, 0, 59, Fields::second},
    {'f', Directive::fraction, 1, 0, 0, 0, Fields::fraction},
    {'z', Directive::zone, 0, 0, 0, 0, Fields::zone},
    {'G', Directive::number, 4, 4},
    {'V', Directive::number, 2, 2},
};

inline Format::Shorthands timestamp_shorthands() {
  return {{'F', "%Y-%m-%d"}, {'T', "%H:%M:%S"}, {'R', "%H:%M"}};
}

}  // namespace steppe::convert
