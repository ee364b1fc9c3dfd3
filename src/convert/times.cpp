// Timestamps, dates and durations.
#include "convert/durations.hpp"
#include "convert/parse_timestamp.hpp"
#include "convert/print_timestamp.hpp"
#include "exec/launch.hpp"

namespace steppe::convert {
namespace {

std::string in_format(Type const& type, std::string_view format) {
  return "a " + type.to_string() + " in the format \"" + std::string(format) + '"';
}

/// A column's time zone, and what "%z" and "%Z" print for it.
struct Zone {
  int offset = 0;
  std::string digits;
  std::string name;

  Zone(Job const& job, std::string const& zone) {
    if (zone.empty()) return;
    bool const is_utc = zone == "UTC" || zone == "Etc/UTC" || zone == "Z" || zone == "+00:00";
    std::string const text = is_utc ? "+00:00" : zone;
    auto const pair = [&](int at) {
      auto const is_digit = [](char c) { return c >= '0' && c <= '9'; };
      return is_digit(text[at]) && is_digit(text[at + 1]) ? std::stoi(text.substr(at, 2)) : 99;
    };
    if (text.size() != 6 || (text[0] != '+' && text[0] != '-') || text[3] != ':' || pair(1) > 23 ||
        pair(4) > 59) {
      job.call.fail<TypeError>("the time zone must be UTC or an offset such as +05:30, not ", zone,
                               ": cast the column to UTC or to local time");
    }
    offset = (text[0] == '-' ? -60 : 60) * (60 * pair(1) + pair(4));
    digits = text.substr(0, 3) + text.substr(4);
    name = is_utc ? "UTC" : "UTC" + text;
  }
};

}  // namespace

Column to_timestamps(Column const& input, std::string_view format, Unit unit, OnError on_error,
                     Context const& context) {
  Job job("to_timestamps", input, context);
  ParseTimestamp const step(job, format, unit);
  std::string const zone = step.format.has('z') ? "UTC" : "";
  Type const type = unit == Unit::day
                        ? Type(TypeId::date32)
                        : Type(TypeId::timestamp, {.unit = time_unit(unit), .timezone = zone});
  return parse(job, step, type, on_error, in_format(type, format));
}

Column is_timestamp(Column const& input, std::string_view format, Unit unit,
                    Context const& context) {
  Job job("is_timestamp", input, context);
  return can_parse(job, ParseTimestamp(job, format, unit));
}

Column from_timestamps(Column const& input, std::string_view format, PrintOptions options,
                       Context const& context) {
  PrintJob job("from_timestamps", input, options, context);
  TypeId const id = input.type().id();
  job.expect_input(id == TypeId::timestamp || id == TypeId::date32 || id == TypeId::date64,
                   "timestamps or dates");
  TimeUnit const unit = id == TypeId::date32   ? TimeUnit::second
                        : id == TypeId::date64 ? TimeUnit::millisecond
                                               : input.type().parameters().unit;
  Zone const zone(job, input.type().parameters().timezone);
  Format::Shorthands shorthands = timestamp_shorthands();
  shorthands.insert({{'z', zone.digits}, {'Z', zone.name}});
  Moments const moments{signed_values(input), Clock(unit), zone.offset};
  PrintTimestamp const step(moments, Format(job, format, timestamp_directives, shorthands));

  if (unit != TimeUnit::nanosecond) {
    int64_t const row =
        first_row_where(job.call, job.rows.count, IsOutOfRange(moments, job.validity().bitmap()));
    job.expect(row < 0, "row ", row, " is outside the years 1 to 9999");
  }
  return print(job, step);
}

Column to_durations(Column const& input, std::string_view format, Unit unit, OnError on_error,
                    Context const& context) {
  Job job("to_durations", input, context);
  Type const type(TypeId::duration, {.unit = time_unit(unit)});
  return parse(job, ParseDuration(job, format, unit), type, on_error, in_format(type, format));
}

Column is_duration(Column const& input, std::string_view format, Unit unit,
                   Context const& context) {
  Job job("is_duration", input, context);
  return can_parse(job, ParseDuration(job, format, unit));
}

Column from_durations(Column const& input, std::string_view format, PrintOptions options,
                      Context const& context) {
  PrintJob job("from_durations", input, options, context);
  job.expect_input(input.type().id() == TypeId::duration, "durations");
  return print(job, PrintDuration{signed_values(input), duration_format(job, format),
                                  Clock(input.type().parameters().unit)});
}

}  // namespace steppe::convert
