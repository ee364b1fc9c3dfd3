#include "preview.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <ctime>

namespace steppe::python {
namespace {

using std::int64_t;

constexpr int64_t shown_rows = 5;
constexpr std::size_t shown_columns = 20;
constexpr std::size_t line_bytes = 80;
constexpr std::size_t value_bytes = 32;

template <class T>
T read(Buffer const& buffer, int64_t i) {
  T value;
  std::memcpy(&value, buffer.data() + i * int64_t{sizeof value}, sizeof value);
  return value;
}

int64_t read_integer(Buffer const& buffer, int64_t i, int width, bool is_signed = true) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, buffer.data() + i * width, width);
  int const spare = is_signed ? 64 - 8 * width : 0;
  return static_cast<int64_t>(bits << spare) >> spare;
}

bool read_bit(Buffer const& buffer, int64_t i) {
  return (read<std::uint8_t>(buffer, i / 8) >> (i % 8) & 1) != 0;
}

/// Cuts `text` between two characters if it is longer than `bytes`.
std::string shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (text[bytes] & 0xc0) == 0x80) --bytes;
  return std::string(text.substr(0, bytes)) + "...";
}

/// `item(i)` for i in [0, count), with commas, until a line is full.
template <class Item>
std::string joined(int64_t count, Item item) {
  std::string text;
  for (int64_t i = 0; i < count && text.size() <= line_bytes; ++i) {
    text += (i == 0 ? "" : ", ") + item(i);
  }
  return text;
}

template <class T>
std::string number_text(T value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

float half_value(std::uint16_t bits) {
  int const exponent = bits >> 10 & 31;
  auto const fraction = static_cast<float>(bits & 1023);
  float const size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                     : exponent == 0 ? std::ldexp(fraction, -24)
                                     : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

/// To 15 digits, which is enough for a glance.
std::string decimal_text(ColumnData const& data, int64_t at) {
  int const words = data.type.byte_width() / 4;
  long double value = read<std::int32_t>(data.values, at * words + words - 1);
  for (int word = words - 2; word >= 0; --word) {
    value = std::ldexp(value, 32) + read<std::uint32_t>(data.values, at * words + word);
  }
  return number_text(static_cast<double>(value / std::pow(10.0L, data.type.parameters().scale)));
}

/// To the second, and in UTC.
std::string time_text(Type const& type, int64_t ticks) {
  constexpr std::array<int64_t, 4> ticks_a_second{1, 1'000, 1'000'000, 1'000'000'000};
  bool const is_date = type.id() <= TypeId::date64;
  int64_t const unit = type.id() == TypeId::date64
                           ? 1'000
                           : ticks_a_second.at(static_cast<std::size_t>(type.parameters().unit));
  std::time_t const seconds =
      type.id() == TypeId::date32 ? ticks * 86'400 : ticks / unit - (ticks % unit < 0 ? 1 : 0);
  std::tm fields{};
  if (gmtime_r(&seconds, &fields) == nullptr) return number_text(ticks);
  char const* const format = is_date                              ? "%F"
                             : type.id() != TypeId::timestamp     ? "%T"
                             : type.parameters().timezone.empty() ? "%F %T"
                                                                  : "%F %TZ";
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

std::string bytes_text(Type const& type, Buffer const& buffer, int64_t first, int64_t size) {
  std::string_view const bytes(buffer.slice(first, size).data<char>(), size);
  bool const is_string = type.id() >= TypeId::string && type.id() <= TypeId::string_view;
  std::string text;
  for (unsigned char const byte : shortened(bytes, value_bytes)) {
    constexpr std::string_view digits = "0123456789abcdef";
    if (byte == '\n') {
      text += "\\n";
    } else if (byte < ' ' || (byte > '~' && !is_string)) {
      text += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    } else {
      text += static_cast<char>(byte);
    }
  }
  return (is_string ? "'" : "b'") + text + "'";
}

std::string fixed_text(ColumnData const& data, int64_t at) {
  TypeId const id = data.type.id();
  int const width = data.type.byte_width();
  if (id == TypeId::uint64) return number_text(read<std::uint64_t>(data.values, at));
  if (id == TypeId::float16) return number_text(half_value(read<std::uint16_t>(data.values, at)));
  if (id == TypeId::float32) return number_text(read<float>(data.values, at));
  if (id == TypeId::float64) return number_text(read<double>(data.values, at));
  if (id >= TypeId::decimal32 && id <= TypeId::decimal256) return decimal_text(data, at);
  if (id > TypeId::interval_months) return bytes_text(data.type, data.values, at * width, width);
  bool const is_signed = !data.type.is_integer() || data.type.is_signed_integer();
  int64_t const value = read_integer(data.values, at, width, is_signed);
  return id >= TypeId::date32 && id <= TypeId::timestamp ? time_text(data.type, value)
                                                         : number_text(value);
}

std::string value_text(Column const& column, int64_t row) {
  ColumnData const& data = column.data();
  Type const& type = data.type;
  int64_t const at = data.row_offset + row;
  if (data.validity && !read_bit(data.validity, at)) return "null";

  auto const offset = [&](int64_t i) { return read_integer(data.offsets, i, type.offset_width()); };
  auto const list_text = [&](int64_t first, int64_t count) {
    return "[" + joined(count, [&](int64_t i) { return value_text(data.children[0], first + i); }) +
           "]";
  };
  switch (type.layout()) {
    case Layout::null:
      break;
    case Layout::bits:
      return read_bit(data.values, at) ? "true" : "false";
    case Layout::fixed:
      return fixed_text(data, at);
    case Layout::bytes:
      return bytes_text(type, data.values, offset(at), offset(at + 1) - offset(at));
    case Layout::views: {
      auto const [size, prefix, buffer, first] = read<std::array<std::int32_t, 4>>(data.values, at);
      return size <= 12 ? bytes_text(type, data.values, at * 16 + 4, size)
                        : bytes_text(type, data.view_data.at(buffer), first, size);
    }
    case Layout::list:
      return list_text(offset(at), offset(at + 1) - offset(at));
    case Layout::list_view:
      return list_text(offset(at), read_integer(data.values, at, type.byte_width()));
    case Layout::fixed_list:
      return list_text(at * type.parameters().size, type.parameters().size);
    case Layout::struct_: {
      auto const field_text = [&](int64_t i) {
        return type.fields()[i].name + ": " + value_text(data.children[i], at);
      };
      return "{" + joined(std::ssize(data.children), field_text) + "}";
    }
    case Layout::sparse_union:
    case Layout::dense_union: {
      auto const& codes = type.parameters().type_codes;
      auto const child = std::ranges::find(codes, read<std::int8_t>(data.values, at));
      return value_text(data.children.at(child - codes.begin()), data.offsets ? offset(at) : at);
    }
    case Layout::run_end: {
      ColumnData const& ends = data.children[0].data();
      int64_t run = 0;
      while (read_integer(ends.values, ends.row_offset + run, ends.type.byte_width()) <= at) ++run;
      return value_text(data.children[1], run);
    }
    case Layout::dictionary: {
      bool const is_signed = Type(type.parameters().index).is_signed_integer();
      return value_text(data.children[0],
                        read_integer(data.values, at, type.byte_width(), is_signed));
    }
  }
  return "null";
}

std::string counted(int64_t count, std::string const& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

/// A line with the name, the type and the first values.
std::string line_of(std::string const& name, Column const& column) {
  nb::gil_scoped_release const no_gil;
  Column const head = to_host(column.slice(0, std::min(shown_rows, column.row_count())));
  std::string values = joined(head.row_count(), [&](int64_t row) { return value_text(head, row); });
  if (head.row_count() < column.row_count()) values += ", ...";
  return "\n  " + (name.empty() ? "" : name + ": ") +
         shortened(column.type().to_string(), line_bytes) + " [" + shortened(values, line_bytes) +
         "]";
}

nb::str decoded(std::string const& text) {
  PyObject* const result = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (result == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(result);
}

}  // namespace

nb::str preview(Table const& table) {
  auto const columns = table.columns();
  std::string text = "steppe.Table of " + counted(table.row_count(), "row") + " and " +
                     counted(std::ssize(columns), "column") + " on " + table.device().to_string();
  for (std::size_t i = 0; i < std::min(shown_columns, columns.size()); ++i) {
    text += line_of(table.fields()[i].name, columns[i]);
  }
  return decoded(columns.size() > shown_columns ? text + "\n  ..." : text);
}

nb::str preview(NamedColumn const& column) {
  Column const& rows = column.rows();
  return decoded("steppe.Column of " + counted(rows.row_count(), "row") + " on " +
                 rows.device().to_string() + line_of(column.field().name, rows));
}

}  // namespace steppe::python
