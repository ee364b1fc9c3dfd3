#include "interop/format.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include "exec/portable.hpp"
#include "steppe/error.hpp"

namespace steppe::interop {
namespace {

/// What follows the prefix of a format.
enum class Suffix : uint8_t { none, unit, unit_and_zone, size, digits, type_codes };

struct Spelling {
  TypeId id;
  std::string_view prefix;
  Suffix suffix = Suffix::none;
};

// clang-format off
constexpr auto spellings = std::to_array<Spelling>({
    {TypeId::null, "n"}, {TypeId::boolean, "b"},
    {TypeId::int8, "c"}, {TypeId::int16, "s"}, {TypeId::int32, "i"}, {TypeId::int64, "l"},
    {TypeId::uint8, "C"}, {TypeId::uint16, "S"}, {TypeId::uint32, "I"}, {TypeId::uint64, "L"},
    {TypeId::float16, "e"}, {TypeId::float32, "f"}, {TypeId::float64, "g"},
    {TypeId::decimal32, "d:", Suffix::digits}, {TypeId::decimal64, "d:", Suffix::digits},
    {TypeId::decimal128, "d:", Suffix::digits}, {TypeId::decimal256, "d:", Suffix::digits},
    {TypeId::date32, "tdD"}, {TypeId::date64, "tdm"},
    {TypeId::time32, "tt", Suffix::unit}, {TypeId::time64, "tt", Suffix::unit},
    {TypeId::timestamp, "ts", Suffix::unit_and_zone}, {TypeId::duration, "tD", Suffix::unit},
    {TypeId::interval_months, "tiM"}, {TypeId::interval_day_time, "tiD"},
    {TypeId::interval_month_day_nano, "tin"},
    {TypeId::fixed_size_binary, "w:", Suffix::size},
    {TypeId::binary, "z"}, {TypeId::large_binary, "Z"}, {TypeId::binary_view, "vz"},
    {TypeId::string, "u"}, {TypeId::large_string, "U"}, {TypeId::string_view, "vu"},
    {TypeId::list, "+l"}, {TypeId::large_list, "+L"},
    {TypeId::list_view, "+vl"}, {TypeId::large_list_view, "+vL"},
    {TypeId::fixed_size_list, "+w:", Suffix::size}, {TypeId::map, "+m"}, {TypeId::struct_, "+s"},
    {TypeId::sparse_union, "+us:", Suffix::type_codes},
    {TypeId::dense_union, "+ud:", Suffix::type_codes},
    {TypeId::run_end_encoded, "+r"},
});
// clang-format on

/// In the order of TimeUnit.
constexpr std::string_view unit_letters = "smun";

/// A decimal's format leaves this width out.
constexpr int usual_decimal_bits = 128;

int decimal_bits(TypeId id) {
  return 32 << (static_cast<int>(id) - static_cast<int>(TypeId::decimal32));
}

/// Reads "1,2,3".
template <class T>
std::optional<std::vector<T>> parse_numbers(std::string_view text) {
  std::vector<T> numbers;
  char const* const end = text.data() + text.size();
  for (char const* next = text.data(); next != end;) {
    if (!numbers.empty() && *next++ != ',') return std::nullopt;
    auto const [stop, error] = std::from_chars(next, end, numbers.emplace_back());
    if (error != std::errc{}) return std::nullopt;
    next = stop;
  }
  return numbers;
}

bool parse_unit(std::string_view text, TypeParameters& parameters) {
  if (text.size() != 1 || unit_letters.find(text) == std::string_view::npos) return false;
  parameters.unit = static_cast<TimeUnit>(unit_letters.find(text));
  return true;
}

/// Whether `text` may follow the prefix of this spelling.
bool parse_suffix(Spelling const& spelling, std::string_view text, TypeParameters& parameters) {
  switch (spelling.suffix) {
    case Suffix::none:
      return text.empty();
    case Suffix::unit:
      return parse_unit(text, parameters) &&
             (spelling.id != TypeId::time32 || parameters.unit <= TimeUnit::millisecond);
    case Suffix::unit_and_zone:
      if (text.find(':') != 1) return false;
      parameters.timezone = text.substr(2);
      return parse_unit(text.substr(0, 1), parameters);
    case Suffix::size: {
      auto const numbers = parse_numbers<int32_t>(text);
      if (!numbers || numbers->size() != 1) return false;
      parameters.size = numbers->front();
      return true;
    }
    case Suffix::digits: {
      auto numbers = parse_numbers<int32_t>(text).value_or(std::vector<int32_t>{});
      if (numbers.size() == 2) numbers.push_back(usual_decimal_bits);
      if (numbers.size() != 3) return false;
      parameters.precision = numbers[0];
      parameters.scale = numbers[1];
      return numbers[2] == decimal_bits(spelling.id);
    }
    case Suffix::type_codes: {
      auto const codes = parse_numbers<int8_t>(text);
      if (codes) parameters.type_codes = *codes;
      return codes.has_value();
    }
  }
  return false;
}

std::string suffix_of(Spelling const& spelling, TypeParameters const& parameters) {
  std::string unit(unit_letters.substr(static_cast<std::size_t>(parameters.unit), 1));
  std::string text;
  switch (spelling.suffix) {
    case Suffix::none:
      break;
    case Suffix::unit:
      return unit;
    case Suffix::unit_and_zone:
      return unit + ":" + parameters.timezone;
    case Suffix::size:
      return std::to_string(parameters.size);
    case Suffix::digits:
      text = std::to_string(parameters.precision) + "," + std::to_string(parameters.scale);
      if (int const bits = decimal_bits(spelling.id); bits != usual_decimal_bits) {
        text += "," + std::to_string(bits);
      }
      break;
    case Suffix::type_codes:
      for (int8_t const code : parameters.type_codes) {
        text += (text.empty() ? "" : ",") + std::to_string(code);
      }
  }
  return text;
}

}  // namespace

std::string format_of(Type const& type) {
  TypeId const id = type.id() == TypeId::dictionary ? type.parameters().index : type.id();
  Spelling const& spelling = *std::ranges::find(spellings, id, &Spelling::id);
  return std::string(spelling.prefix) + suffix_of(spelling, type.parameters());
}

TypeId parse_format(std::string_view format, TypeParameters& parameters) {
  for (Spelling const& spelling : spellings) {
    if (format.starts_with(spelling.prefix) &&
        parse_suffix(spelling, format.substr(spelling.prefix.size()), parameters)) {
      return spelling.id;
    }
  }
  throw TypeError("from_arrow: '" + std::string(format) + "' is not an Arrow format");
}

std::string pack_metadata(Metadata const& metadata) {
  std::string packed;
  auto const put_length = [&](std::size_t size) {
    if (!std::in_range<int32_t>(size)) throw OverflowError("to_arrow: metadata exceeds 2 GiB");
    auto const length = static_cast<int32_t>(size);
    packed.append(reinterpret_cast<char const*>(&length), sizeof length);
  };
  put_length(metadata.size());
  for (auto const& [key, value] : metadata) {
    put_length(key.size());
    packed += key;
    put_length(value.size());
    packed += value;
  }
  return packed;
}

Metadata unpack_metadata(char const* packed) {
  if (packed == nullptr) return {};
  auto const take_length = [&] {
    int32_t length = 0;
    std::memcpy(&length, std::exchange(packed, packed + sizeof length), sizeof length);
    if (length < 0) throw ValueError("from_arrow: metadata has a negative length");
    return length;
  };
  auto const take_text = [&] {
    int32_t const length = take_length();
    return std::string(std::exchange(packed, packed + length), length);
  };
  Metadata metadata;
  for (int32_t count = take_length(); count > 0; --count) {
    std::string key = take_text();
    metadata.emplace_back(std::move(key), take_text());
  }
  return metadata;
}

}  // namespace steppe::interop
