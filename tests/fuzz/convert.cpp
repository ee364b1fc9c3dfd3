// A libFuzzer target for the parsers: docs/convert.md says how to run it. The first byte chooses a
// parser and the second its type. The rest is a row, after a line with a format if one is needed.
//
// A row must read alike from the stage and the long way, agree with the C++ library where that has
// a parser, and survive being printed and read again.
#include "steppe/convert.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "steppe/error.hpp"

namespace {

using namespace steppe;
using namespace steppe::convert;
using In = Column const&;
using Value = std::optional<std::string>;

constexpr OnError null = OnError::null;

void require(bool condition) {
  if (!condition) std::abort();
}

/// Steppe's pool would hide the ends of buffers from ASan.
struct Heap final : MemoryResource {
  void* allocate(std::int64_t bytes, Stream /*stream*/) override { return std::malloc(bytes); }
  void deallocate(void* memory, std::int64_t /*bytes*/, Stream /*stream*/) noexcept override {
    std::free(memory);
  }
};

Context const& heap() {
  static Context const context(Device{}, {.resource = std::make_shared<Heap>()});
  return context;
}

/// The row twice, around a null. For a quarter of rows, as that is slow, the null is too long for
/// the second to be staged.
Column twice(std::string const& row) {
  int const hidden = std::hash<std::string>{}(row) % 4 == 0 ? 31'000 : 3;
  auto const size = static_cast<std::int32_t>(row.size());
  auto const copy = [](auto const& items) {
    return heap().copy_from_host(std::as_bytes(std::span(items)));
  };
  return Column({.type = TypeId::string,
                 .row_count = 3,
                 .validity = copy(std::array<std::uint8_t, 1>{0b101}),
                 .offsets = copy(std::array{0, size, size + hidden, 2 * size + hidden}),
                 .values = copy(row + std::string(hidden, '1') + row)});
}

/// The bytes of a row.
Value value_at(In column, int row) {
  ColumnData const& data = column.data();
  auto const bit = [&](Buffer const& bits) { return bits.data<std::uint8_t>()[0] >> row & 1; };
  if (data.validity && bit(data.validity) == 0) return {};
  if (data.type.layout() == Layout::bits)
    return std::string(1, static_cast<char>(bit(data.values)));
  int const width = data.type.byte_width();
  if (!data.offsets) return std::string(data.values.data<char>() + row * width, width);
  auto const* const ends = data.offsets.data<std::int32_t>() + row;
  return std::string(data.values.data<char>() + ends[0], ends[1] - ends[0]);
}

/// The value of `row`. Leave out `print` where it loses something.
Value read(std::string const& row, std::function<Column(In)> const& parse,
           std::function<Column(In)> const& print = {}) {
  Column const parsed = parse(twice(row));
  Value const value = value_at(parsed, 0);
  require(value == value_at(parsed, 2));
  if (print && value) require(value == value_at(parse(print(parsed)), 0));
  return value;
}

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<char const*>(&value), sizeof value};
}

template <class T>
void check_integer(std::string const& row, TypeId type) {
  Value const value = read(
      row, [&](In in) { return to_integers(in, type, null, heap()); },
      [](In in) { return from_integers(in, {}, heap()); });
  bool const has_plus = row.starts_with('+') && !row.starts_with("+-");
  T expected = 0;
  auto const [end, error] = std::from_chars(&row[has_plus], &row[row.size()], expected);
  bool const is_good = error == std::errc{} && end == &row[row.size()];
  require(value == (is_good ? Value(bytes_of(expected)) : std::nullopt));
}

template <class T>
void check_float(std::string const& row, TypeId type, T (*oracle)(char const*, char**)) {
  char* end = nullptr;
  T const expected = oracle(row.c_str(), &end);
  bool const is_good = !row.empty() && end == &row[row.size()] &&
                       row.find_first_of("xX( \t\n\v\f\r") == std::string::npos;
  auto const parse = [&](In in) { return to_floats(in, type, null, heap()); };
  auto const print = [](In in) { return from_floats(in, {}, heap()); };
  // A NaN prints with no sign.
  Value const value = std::isnan(expected) ? read(row, parse) : read(row, parse, print);
  require(value == (is_good ? Value(bytes_of(expected)) : std::nullopt));
}

void check_time(std::string const& text, bool is_duration, Unit unit) {
  std::string const format = text.substr(0, text.find('\n'));
  auto const parse = [&](In in) {
    Column const parsed =
        (is_duration ? to_durations : to_timestamps)(in, format, unit, null, heap());
    (is_duration ? from_durations : from_timestamps)(parsed, format, {}, heap());
    return parsed;
  };
  try {
    read(text.substr(std::min(format.size() + 1, text.size())), parse);
  } catch (ValueError const&) {  // NOLINT(bugprone-empty-catch)
    // A bad format, or a time that its zone moves out of the years that print.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* bytes, std::size_t size) {
  if (size < 2) return 0;
  int const choice = bytes[1];
  std::string const row(bytes + 2, bytes + size);
  switch (bytes[0] % 10) {
    case 0:
      choice % 2 == 0 ? check_integer<std::int64_t>(row, TypeId::int64)
                      : check_integer<std::int16_t>(row, TypeId::int16);
      break;
    case 1:
      check_float(row, TypeId::float32, std::strtof);
      break;
    case 2:
      check_float(row, TypeId::float64, std::strtod);
      break;
    case 3:
      read(
          row,
          [&](In in) {
            return to_fixed_point(in, 38 - choice / 8, choice % 77 - 38, 128, null, heap());
          },
          [](In in) { return from_fixed_point(in, {}, heap()); });
      break;
    case 4:
      read(
          row, [](In in) { return hex_to_integers(in, TypeId::int64, null, heap()); },
          [](In in) { return integers_to_hex(in, {}, heap()); });
      break;
    case 5:
      read(
          row, [](In in) { return ipv4_to_integers(in, null, heap()); },
          [](In in) { return integers_to_ipv4(in, {}, heap()); });
      break;
    case 6:
      require(read(row, [](In in) {
                return to_booleans(in, "true", "false", null, heap());
              }).has_value() == (row == "true" || row == "false"));
      break;
    case 7:
      read(
          row, [](In in) { return url_decode(in, null, heap()); },
          [](In in) { return url_encode(in, {}, heap()); });
      break;
    default:
      check_time(row, bytes[0] % 10 == 8, static_cast<Unit>(choice % 5));
  }
  return 0;
}
