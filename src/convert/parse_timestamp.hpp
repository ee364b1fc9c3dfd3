// The step that reads timestamps and dates.
#pragma once

#include "convert/parse.hpp"
#include "convert/timestamp_fields.hpp"

namespace steppe::convert {

/// Reads "Z", or an offset such as "+0530", "+05:30" or "-00:25:21", as seconds ahead of UTC.
template <class Text>
STEPPE_PORTABLE bool read_zone(Text const& text, int& at, int& offset) {
  uint32_t const sign = text[at];
  if (sign != '+' && sign != '-' && sign != 'Z') return false;
  ++at;
  if (sign == 'Z') return true;
  bool has_colons = false;
  int parts = 0;
  STEPPE_NO_UNROLL
  for (int seconds = 3600; seconds > 0; seconds /= 60, ++parts) {
    if (parts == 1) has_colons = text[at] == ':';
    if (has_colons && text[at] != ':') break;
    int const start = at + has_colons;
    if (text.digits_end(start) - start < 2) break;
    auto const value = static_cast<int>(value_of_four(static_cast<uint32_t>(text.eight(start)), 2));
    if (value >= (parts == 0 ? 24 : 60)) return false;
    offset += (sign == '-' ? -value : value) * seconds;
    at = start + 2;
  }
  return parts >= 2;
}

/// 0 if there is no such day.
STEPPE_PORTABLE uint32_t checked_day(uint32_t year, uint32_t month, uint32_t day) {
  bool const exists = year > 0 && month - 1 < 12 && day - 1 < days_in(year, month);
  return exists ? day_number(year, month, day) : 0;
}

/// Most formats start with all of their date and time in numbers, and most rows give each number
/// its full width. Such a row is checked against a pattern eight bytes at a time, and its fields
/// are read where they must be, in a fifth of the steps that it takes to follow the pieces.
///
///     "%d/%m/%Y %H:%M.%f"   ->   "00/00/0000 00:00."
class FixedStart {
 public:
  explicit FixedStart(std::span<Piece const> pieces) {
    constexpr std::string_view codes = "YmdHMS";
    std::ranges::fill(starts_, -1);
    auto const is_rest = [](Piece const& it) { return it.kind > Directive::name; };
    auto const rest = std::ranges::find_if(pieces, is_rest);
    std::string pattern;
    std::string slack;  // added to a byte's difference from the pattern, it must not reach 128
    for (Piece const& piece : std::span(pieces.begin(), rest)) {
      if (piece.kind != Directive::none) {
        if (codes.find(piece.code) == std::string_view::npos) return;
        starts_[codes.find(piece.code)] = static_cast<int>(pattern.size());
      }
      pattern.append(piece.digits, '0')
          .append(reinterpret_cast<char const*>(&piece.literal), piece.literal_size);
      slack.append(piece.digits, 127 - 9).append(piece.literal_size, 127);
    }
    bool const has_later_fields = std::any_of(
        rest, pieces.end(), [&](Piece const& it) { return it.code != 0 && !is_rest(it); });
    if (has_later_fields || pattern.size() > sizeof pattern_ ||
        std::ranges::min(std::span(starts_).first(3)) < 0)
      return;
    piece_count = static_cast<int>(rest - pieces.begin());
    size = static_cast<int>(pattern.size());
    pattern.copy(reinterpret_cast<char*>(pattern_), size);
    slack.copy(reinterpret_cast<char*>(slack_), size);
    std::memset(tops_, 128, size);
  }

  /// Whether the row starts so. If it does, `day` is 0 for a date or a time that does not exist.
  STEPPE_PORTABLE bool read(ShortText const& text, uint32_t& day, int& time) const {
    auto const faults = [&](int i) {
      uint64_t const difference = text.eight(8 * i) ^ pattern_[i];
      return ((difference + slack_[i]) | difference) & tops_[i];
    };
    if (text.size < size || (faults(0) | faults(1) | (size > 16 ? faults(2) : 0)) != 0)
      return false;
    auto const two = [&](int at) { return 10 * text.byte(at) + text.byte(at + 1) - 11 * '0'; };
    day =
        checked_day(100 * two(starts_[0]) + two(starts_[0] + 2), two(starts_[1]), two(starts_[2]));
    auto const add = [&](int at, uint32_t limit, uint32_t seconds) {
      if (at < 0) return;
      time += static_cast<int>(two(at) * seconds);
      day = two(at) < limit ? day : 0;
    };
    add(starts_[3], 24, 3600);
    add(starts_[4], 60, 60);
    add(starts_[5], 60, 1);
    return true;
  }

  int size = std::numeric_limits<int>::max();  ///< if the format has no such start
  int piece_count = 0;

 private:
  int starts_[6];
  uint64_t pattern_[3]{};
  uint64_t slack_[3]{};
  uint64_t tops_[3]{};
};

class ParseTimestamp {
 public:
  ParseTimestamp(Job const& job, std::string_view text, Unit unit)
      : format(job, text,
               std::span(timestamp_directives).first(std::size(timestamp_directives) - 2),
               timestamp_shorthands()),
        start_(format.pieces()),
        clock_(time_unit(unit)),
        gives_days_(unit == Unit::day) {
    format.check_readable(job);
    std::map<int32_t, uint64_t> absent{{Fields::year, 1900}, {Fields::month, 1}, {Fields::day, 1}};
    for (Piece& piece : format.pieces()) {
      if (piece.kind != Directive::none) absent.erase(piece.place);
      if (piece.code == 'f' && piece.digits == 0) piece.digits = std::max(clock_.digits, 6U);
    }
    for (auto const& [place, value] : absent) defaults_.bits |= value << place;
    bool const has_weekday = std::ranges::any_of(
        format.pieces(), [](Piece const& piece) { return piece.place == Fields::weekday; });
    counts_weeks_ = has_weekday && (format.has('U') || format.has('W')) && !format.has('j');
  }

  template <class Text>
  STEPPE_PORTABLE Parsed<uint64_t> operator()(Text const& text) const {
    uint32_t day = 0;
    int time = 0;
    bool is_fixed = false;
    if constexpr (Text::is_short) is_fixed = start_.read(text, day, time);
    Fields fields = defaults_;
    uint32_t ticks = 0;
    int offset = 0;
    int at = is_fixed ? start_.size : 0;
    bool is_good = true;
    // No lane leaves early, so that a warp fetches each piece once.
    STEPPE_NO_UNROLL
    for (int i = is_fixed ? start_.piece_count : 0; i < format.size; ++i) {
      Piece const& piece = format[i];
      int value = 0;
      if (piece.kind == Directive::number) {
        int const count = lesser<int>(text.digits_end(at) - at, piece.digits);
        value = value_of_four(static_cast<uint32_t>(text.eight(at)), greater(count, 1));
        is_good &= count >= piece.fewest_digits && value >= piece.least && value <= piece.most;
        at += count;
      } else if (piece.kind == Directive::fraction) {
        int const count = lesser<int>(text.digits_end(at) - at, piece.digits);
        ticks = clock_.ticks_in(text, at, count);
        is_good &= count > 0;
        at += count;
      } else if (piece.kind == Directive::name) {
        is_good &= read_name(text, piece, at, value);
      } else if (piece.kind == Directive::zone) {
        is_good &= read_zone(text, at, offset);
      }
      fields.bits |= static_cast<uint64_t>(value) << piece.place;
      is_good &= piece.read_literal(text, at);
    }
    if (!is_fixed) {
      day = day_of(fields);
      time = time_of(fields);
    }
    if (!is_good || at != text.size || day < first_day || day >= end_day) return {};
    int const days = static_cast<int>(day - unix_day);
    time -= offset;
    if (gives_days_) return good_if<uint64_t>(true, days + (time >= seconds_a_day) - (time < 0));
    __int128 const total =
        static_cast<__int128>(int64_t{days} * seconds_a_day + time) * clock_.per_second + ticks;
    return good_if(total == static_cast<int64_t>(total), static_cast<uint64_t>(total));
  }

  Format format;

 private:
  template <class Text>
  STEPPE_PORTABLE static bool read_name(Text const& text, Piece const& piece, int& at, int& value) {
    auto const is_at = [](uint64_t bytes, uint64_t wanted, int size) {
      return first_bytes((bytes ^ wanted) & ~lowering_bits, size) == 0;
    };
    uint64_t const head = text.eight(at);
    value = clamped(likely_value(piece.code, static_cast<uint32_t>(head)), piece.least, piece.most);
    Name const name = name_of(piece.code, value);
    int const tail_size = piece.code < 'a' ? name.tail_size : 0;
    if (name.head_size + tail_size > text.size - at) return false;
    uint64_t const tail = text.eight(at + name.head_size);
    at += name.head_size + tail_size;
    return is_at(head, name.head, name.head_size) && is_at(tail, name.tail, tail_size);
  }

  /// 0 if there is no such day.
  [[nodiscard]] STEPPE_PORTABLE uint32_t day_of(Fields fields) const {
    uint32_t year = fields.between(Fields::year, Fields::month);
    if (format.has('y')) year += year >= 69 ? 1900 : 2000;
    if (format.has('j')) {
      uint32_t const day = fields.between(Fields::year_day, Fields::week);
      return day <= 337 + days_in(year, 2) ? day_number(year, 1, day) : 0;
    }
    if (counts_weeks_) {
      // Week 1 starts on the year's first Sunday or Monday, and week 0 has its first day.
      uint32_t const shift = format.has('W') ? 6 : 0;
      uint32_t const new_year = day_number(year, 1, 1);
      uint32_t const into_week = (weekday_of(new_year) + shift) % 7;
      uint32_t const week = fields.between(Fields::week, Fields::weekday);
      return new_year - into_week + 7 * (week - (week > 0 && into_week == 0 ? 1 : 0)) +
             (fields.between(Fields::weekday, Fields::fraction) + shift) % 7;
    }
    return checked_day(year, fields.between(Fields::month, Fields::day),
                       fields.between(Fields::day, Fields::hour));
  }

  [[nodiscard]] STEPPE_PORTABLE int time_of(Fields fields) const {
    uint32_t hour = fields.between(Fields::hour, Fields::afternoon);
    if (format.has('I')) hour = hour % 12 + 12 * fields.between(Fields::afternoon, Fields::minute);
    return static_cast<int>(3600 * hour + 60 * fields.between(Fields::minute, Fields::second) +
                            fields.between(Fields::second, Fields::year_day));
  }

  FixedStart start_;
  Clock clock_;
  bool gives_days_;
  bool counts_weeks_;
  Fields defaults_{};
};

}  // namespace steppe::convert
