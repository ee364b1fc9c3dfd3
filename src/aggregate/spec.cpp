#include "aggregate/spec.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "tdigest/engine.hpp"

namespace steppe {
namespace {

using namespace std::string_view_literals;

// States hold these names, so none may ever change.
constexpr std::array function_names{"count"sv,    "count_all"sv,     "count_distinct"sv,
                                    "sum"sv,      "mean"sv,          "min"sv,
                                    "max"sv,      "arg_min"sv,       "arg_max"sv,
                                    "variance"sv, "stddev"sv,        "first"sv,
                                    "last"sv,     "any"sv,           "all"sv,
                                    "tdigest"sv,  "merge_tdigest"sv, "percentile_approx"sv};
constexpr std::array arithmetic_names{"none"sv,       "int64"sv,      "uint64"sv,  "duration"sv,
                                      "decimal128"sv, "decimal256"sv, "float64"sv, "exact"sv};
constexpr std::array overflow_names{"raise"sv, "null"sv, "wrap"sv};

constexpr std::string_view tag_prefix = "steppe:";
constexpr std::string_view format_version = "1";

template <class Enum>
bool parse(std::span<std::string_view const> names, std::string_view name, Enum& value) {
  auto const found = std::ranges::find(names, name);
  if (found != names.end()) value = static_cast<Enum>(found - names.begin());
  return found != names.end();
}

template <class Value>
bool parse(std::string_view text, Value& value) {
  auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace

std::string_view to_string(Aggregate function) {
  return function_names.at(static_cast<std::size_t>(function));
}

Aggregate parse_aggregate(std::string_view name) {
  if (Aggregate function{}; parse(function_names, name, function)) return function;
  std::string message = "no aggregation is called '" + std::string(name) + "'; choose from ";
  for (std::string_view const known : function_names) {
    message.append(known).append(known == function_names.back() ? "" : ", ");
  }
  throw ValueError(message);
}

namespace aggregate {
namespace {

bool adds(Aggregate function) { return function == Aggregate::sum || function == Aggregate::mean; }

bool has_ddof(Aggregate function) {
  return function == Aggregate::variance || function == Aggregate::stddev;
}

Arithmetic arithmetic_of(Type const& type, bool is_deterministic) {
  if (is_floating(type)) return is_deterministic ? Arithmetic::exact : Arithmetic::float64;
  if (type.id() == TypeId::decimal256) return Arithmetic::decimal256;
  if (is_decimal(type)) return Arithmetic::decimal128;
  if (type.id() == TypeId::duration) return Arithmetic::duration;
  return type.is_signed_integer() || type.id() == TypeId::null ? Arithmetic::int64
                                                               : Arithmetic::uint64;
}

/// A parameter, and then any percentiles, each after a comma.
bool parse_numbers(std::string_view text, Spec& spec) {
  std::size_t comma = text.find(',');
  bool is_sound = parse(text.substr(0, comma), spec.parameter);
  while (is_sound && comma != std::string_view::npos) {
    text.remove_prefix(comma + 1);
    comma = text.find(',');
    is_sound = parse(text.substr(0, comma), spec.percentiles.emplace_back());
  }
  return is_sound;
}

void check_digest_options(exec::Call const& call, Spec const& spec) {
  digest::checked_scale(call, spec.parameter, spec.name);
  digest::check_percentiles(call, spec.percentiles, spec.name);
  if (spec.function == Aggregate::percentile_approx && spec.percentiles.empty()) {
    call.fail<ValueError>("'", spec.name, "' needs at least one percentile");
  }
}

bool is_consistent(Spec const& spec) {
  if (spec.function != Aggregate::percentile_approx && !spec.percentiles.empty()) return false;
  if (spec.arithmetic == Arithmetic::duration) {
    return spec.function == Aggregate::sum && spec.parameter >= 0 &&
           spec.parameter <= static_cast<int>(TimeUnit::nanosecond);
  }
  return adds(spec.function) == (spec.arithmetic != Arithmetic::none) &&
         (!has_ddof(spec.function) || spec.parameter >= 0);
}

}  // namespace

bool wraps_values(Type const& type) {
  return type.layout() == Layout::dictionary || type.layout() == Layout::run_end;
}

Type const& value_type(Type const& type) {
  return wraps_values(type) ? value_type(type.fields().back().type) : type;
}

bool is_decimal(Type const& type) {
  return type.id() >= TypeId::decimal32 && type.id() <= TypeId::decimal256;
}

bool is_text(Type const& type) {
  return type.id() >= TypeId::fixed_size_binary && type.id() <= TypeId::string_view;
}

bool accepts(Aggregate function, Type const& type) {
  TypeId const id = value_type(type).id();
  bool const is_number = id <= TypeId::decimal256;
  switch (function) {
    case Aggregate::sum:
      return is_number || id == TypeId::duration;
    case Aggregate::mean:
    case Aggregate::variance:
    case Aggregate::stddev:
      return is_number;
    case Aggregate::min:
    case Aggregate::max:
    case Aggregate::arg_min:
    case Aggregate::arg_max:
      return id <= TypeId::interval_months || is_text(value_type(type));
    case Aggregate::any:
    case Aggregate::all:
      return id <= TypeId::boolean;
    case Aggregate::tdigest:
      return id == TypeId::null || digest::is_number(value_type(type));
    case Aggregate::merge_tdigest:
      return digest::is_digest(value_type(type));
    case Aggregate::percentile_approx:
      return accepts(Aggregate::tdigest, type) || accepts(Aggregate::merge_tdigest, type);
    default:
      return true;
  }
}

Spec Spec::of(exec::Call const& call, Aggregation const& aggregation, Type const* operand,
              bool is_deterministic) {
  Spec spec{aggregation.name, aggregation.function};
  std::string_view const function = to_string(spec.function);
  if (spec.name.empty()) {
    spec.name = aggregation.column + (aggregation.column.empty() ? "" : "_");
    spec.name += function;
  }
  if (operand == nullptr) return spec;
  if (!accepts(spec.function, *operand)) {
    call.fail<TypeError>("cannot take the ", function, " of '", aggregation.column, "', which is ",
                         operand->to_string());
  }
  if (has_ddof(spec.function)) {
    spec.parameter = aggregation.ddof;
    if (spec.parameter < 0) {
      call.fail<ValueError>("the ddof of '", spec.name, "' is ", spec.parameter, ", below 0");
    }
  }
  if (makes_digests(spec.function)) {
    spec.parameter = aggregation.max_centroids;
    if (spec.function == Aggregate::percentile_approx) spec.percentiles = aggregation.percentiles;
    check_digest_options(call, spec);
  }
  if (adds(spec.function)) {
    Type const& type = value_type(*operand);
    spec.arithmetic = arithmetic_of(type, is_deterministic);
    spec.overflow = aggregation.overflow;
    if (is_decimal(type)) spec.parameter = type.parameters().scale;
    if (type.id() == TypeId::duration) spec.parameter = static_cast<int>(type.parameters().unit);
  }
  return spec;
}

std::string Spec::tag() const {
  std::ostringstream tag;
  tag << tag_prefix << format_version << ':' << to_string(function) << ':'
      << arithmetic_names.at(static_cast<std::size_t>(arithmetic)) << ':'
      << std::to_string(parameter);
  for (double const percentile : percentiles) {
    std::array<char, 32> text{};
    std::to_chars(text.data(), &text.back(), percentile);
    tag << ',' << text.data();
  }
  tag << ':' << overflow_names.at(static_cast<std::size_t>(overflow)) << ':' << name;
  return tag.str();
}

bool Spec::is_tag(std::string_view name) { return name.starts_with(tag_prefix); }

Spec Spec::from_tag(exec::Call const& call, std::string_view tag) {
  std::string_view rest = tag.substr(tag_prefix.size());
  // Empty once no colon is left, which no part may be.
  auto const next_part = [&] {
    std::size_t const colon = rest.find(':');
    if (colon == std::string_view::npos) return std::string_view{};
    return std::exchange(rest, rest.substr(colon + 1)).substr(0, colon);
  };
  std::string_view const version = next_part();
  if (int32_t number = 0; parse(version, number) && version != format_version) {
    call.fail<ValueError>("the state column '", tag, "' has format version ", version,
                          ", and this release reads version ", format_version);
  }
  Spec spec{};
  if (version != format_version || !parse(function_names, next_part(), spec.function) ||
      !parse(arithmetic_names, next_part(), spec.arithmetic) || !parse_numbers(next_part(), spec) ||
      !parse(overflow_names, next_part(), spec.overflow) || !is_consistent(spec)) {
    call.fail<ValueError>("'", tag, "' is not the name of a state column");
  }
  spec.name = rest;
  if (makes_digests(spec.function)) check_digest_options(call, spec);
  return spec;
}

}  // namespace aggregate
}  // namespace steppe
