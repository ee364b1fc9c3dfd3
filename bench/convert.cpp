// Conversions. The cases under "convert" are those that libcudf was timed on. Those under
// "sweep.convert" are the other functions, harder values, and a row of 100 MB among numbers.
#include "steppe/convert.hpp"

#include <bit>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <ctime>

#include "steppe/interop.hpp"
#include "steppe/select.hpp"
#include "steppe/strings.hpp"
#include "text.hpp"

namespace bench {
namespace {

using namespace steppe::convert;
using inputs::Random;
using steppe::Context;
using steppe::Type;
using In = Column const&;
using C = Context const&;

constexpr int64_t row_count = 20 * million;
constexpr int64_t checked_rows = 2000;

struct Function {
  char const* name = nullptr;
  std::function<Column(In, C)> run;
};

/// Values of one type, and the functions that take them to text and back.
struct Conversion {
  std::string shape;
  std::function<Column()> make;
  /// Whether `text` is right for a row of a column on the host.
  std::function<bool(In, int64_t row, std::string const& text)> spells;
  Function print;
  Function parse;
  Function test{};
};

template <class T, class Draw>
std::function<Column()> drawn(Type const& type, int seed, Draw draw) {
  return [=] {
    return Column({.type = type,
                   .row_count = row_count,
                   .values = buffer_of(inputs::column<T>(row_count, seed, draw))});
  };
}

template <class T>
T value_at(In column, int64_t row) {
  return column.data().values.data<T>()[column.data().row_offset + row];
}

bool bit_at(In column, int64_t row) {
  row += column.data().row_offset;
  return (column.data().values.data<std::uint8_t>()[row / 8] >> row % 8 & 1) != 0;
}

std::string text_at(In column, int64_t row) {
  int32_t const* const ends = column.data().offsets.data<int32_t>() + column.data().row_offset;
  return {column.data().values.data<char>() + ends[row],
          static_cast<std::size_t>(ends[row + 1] - ends[row])};
}

template <class... Values>
std::string printed(char const* format, Values... values) {
  char text[64];
  return {text, static_cast<std::size_t>(std::snprintf(text, sizeof text, format, values...))};
}

/// For `spells`, from a function that gives the text of a value.
template <class T, class Spell>
auto spelt(Spell spell) {
  return [=](In values, int64_t row, std::string const& text) {
    return text == spell(value_at<T>(values, row));
  };
}

template <class T, class Draw>
Conversion integers(std::string shape, TypeId type, Draw draw) {
  return {std::move(shape),
          drawn<T>(type, 15, draw),
          spelt<T>([](int64_t value) { return std::to_string(value); }),
          {"from_integers", [](In in, C c) { return from_integers(in, {}, c); }},
          {"to_integers", [=](In in, C c) { return to_integers(in, type, {}, c); }},
          {"is_integer", [=](In in, C c) { return is_integer(in, type, c); }}};
}

template <class T, class Draw>
Conversion floats(std::string shape, Draw draw) {
  TypeId const type = sizeof(T) == 4 ? TypeId::float32 : TypeId::float64;
  auto const reads_back = [](In values, int64_t row, std::string const& text) {
    T value = -1;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value == value_at<T>(values, row);
  };
  return {std::move(shape),
          drawn<T>(type, 16, draw),
          reads_back,
          {"from_floats", [](In in, C c) { return from_floats(in, {}, c); }},
          {"to_floats", [=](In in, C c) { return to_floats(in, type, {}, c); }},
          {"is_float", [](In in, C c) { return is_float(in, c); }}};
}

/// Amounts of money, of up to twelve digits.
template <class T>
Conversion decimals(TypeId id) {
  constexpr int bits = 8 * sizeof(T);
  return {"decimal" + std::to_string(bits),
          drawn<T>(Type(id, {.precision = 12, .scale = 2}), 17,
                   [](Random& random) { return random.below(million * million); }),
          spelt<T>([](int64_t n) { return printed("%" PRId64 ".%02" PRId64, n / 100, n % 100); }),
          {"from_fixed_point", [](In in, C c) { return from_fixed_point(in, {}, c); }},
          {"to_fixed_point", [](In in, C c) { return to_fixed_point(in, 12, 2, bits, {}, c); }},
          {"is_fixed_point", [](In in, C c) { return is_fixed_point(in, 12, 2, c); }}};
}

/// Dates, or timestamps in seconds, up to 2038.
template <class T>
Conversion timestamps(std::string shape, char const* format) {
  constexpr bool is_date = sizeof(T) == 4;
  constexpr int64_t seconds = is_date ? 86'400 : 1;
  constexpr Unit unit = is_date ? Unit::day : Unit::second;
  auto const spell = [=](int64_t value) {
    std::time_t const time = value * seconds;
    char text[64];
    return std::string(text, std::strftime(text, sizeof text, format, std::gmtime(&time)));
  };
  return {std::move(shape),
          drawn<T>(is_date ? Type(TypeId::date32)
                           : Type(TypeId::timestamp, {.unit = steppe::TimeUnit::second}),
                   18, [](Random& random) { return random.below((int64_t{1} << 31) / seconds); }),
          spelt<T>(spell),
          {"from_timestamps", [=](In in, C c) { return from_timestamps(in, format, {}, c); }},
          {"to_timestamps", [=](In in, C c) { return to_timestamps(in, format, unit, {}, c); }},
          {"is_timestamp", [=](In in, C c) { return is_timestamp(in, format, unit, c); }}};
}

Conversion durations() {
  constexpr Unit unit = Unit::millisecond;
  return {"milliseconds",
          drawn<int64_t>(Type(TypeId::duration, {.unit = steppe::TimeUnit::millisecond}), 19,
                         [](Random& random) { return random.below(1000 * million); }),
          spelt<int64_t>([](int ms) {
            return printed("%02d:%02d:%02d.%03d", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60,
                           ms % 1000);
          }),
          {"from_durations", [](In in, C c) { return from_durations(in, "%T", {}, c); }},
          {"to_durations", [](In in, C c) { return to_durations(in, "%T", unit, {}, c); }},
          {"is_duration", [](In in, C c) { return is_duration(in, "%T", unit, c); }}};
}

Conversion hex() {
  return {"64_bits",
          drawn<int64_t>(TypeId::int64, 20, [](Random& random) { return random.next(); }),
          spelt<std::uint64_t>([](std::uint64_t value) {
            return printed("%0*" PRIX64, static_cast<int>(std::bit_width(value) + 7) / 8 * 2,
                           value);
          }),
          {"integers_to_hex", [](In in, C c) { return integers_to_hex(in, {}, c); }},
          {"hex_to_integers", [](In in, C c) { return hex_to_integers(in, TypeId::int64, {}, c); }},
          {"is_hex", [](In in, C c) { return is_hex(in, TypeId::int64, c); }}};
}

Conversion addresses() {
  return {"random",
          drawn<std::uint32_t>(TypeId::uint32, 21, [](Random& random) { return random.next(); }),
          spelt<std::uint32_t>([](std::uint32_t n) {
            return printed("%u.%u.%u.%u", n >> 24, n >> 16 & 255, n >> 8 & 255, n & 255);
          }),
          {"integers_to_ipv4", [](In in, C c) { return integers_to_ipv4(in, {}, c); }},
          {"ipv4_to_integers", [](In in, C c) { return ipv4_to_integers(in, {}, c); }},
          {"is_ipv4", [](In in, C c) { return is_ipv4(in, c); }}};
}

Conversion booleans() {
  auto const make = [] {
    return mask_of(
        inputs::column<std::int8_t>(row_count, 22, [](Random& random) { return random.below(2); }));
  };
  return {"random",
          make,
          [](In values, int64_t row, std::string const& text) {
            return text == (bit_at(values, row) ? "true" : "false");
          },
          {"from_booleans", [](In in, C c) { return from_booleans(in, "true", "false", {}, c); }},
          {"to_booleans", [](In in, C c) { return to_booleans(in, "true", "false", {}, c); }}};
}

/// Whether row `row` of a result is right, beside the same row of the values.
using IsRight = std::function<bool(In values, In result, int64_t row)>;

bool is_same(In values, In result, int64_t row) { return same_row(values, row, result, row); }

/// Checks stretches of rows at the start, around the middle and at the end.
Prepared prepared(Function const& function, In input, In values, IsRight const& is_right, C c) {
  auto const check = [=](Table const& result) {
    int64_t const last = values.row_count() - checked_rows;
    if (result.row_count() != values.row_count()) throw std::runtime_error("wrong row count");
    for (int64_t const first : {int64_t{0}, last / 2, last}) {
      Column const some = steppe::to_host(values.slice(first, checked_rows));
      Column const actual = steppe::to_host(result["result"].slice(first, checked_rows));
      for (int64_t i = 0; i < checked_rows; ++i) {
        if (is_right(some, actual, i)) continue;
        throw std::runtime_error("wrong result in row " + std::to_string(first + i));
      }
    }
  };
  return {[=] { return as_table(function.run(input, c)); }, check,
          [=](Table const& result) { return bytes_of(input) + bytes_of(result["result"]); }};
}

void add(std::vector<Case>& cases, std::string const& prefix, Conversion const& it) {
  auto const add_one = [&](Function const& function, bool takes_text, IsRight const& is_right) {
    if (function.name == nullptr) return;
    cases.push_back({prefix + function.name, it.shape, [=](C c) {
                       Column const values = place(it.make(), c);
                       Column const input = takes_text ? it.print.run(values, c) : values;
                       return prepared(function, input, values, is_right, c);
                     }});
  };
  add_one(it.print, false, [spells = it.spells](In values, In text, int64_t row) {
    return spells(values, row, text_at(text, row));
  });
  add_one(it.parse, true, is_same);
  add_one(it.test, true, [](In, In answers, int64_t row) { return bit_at(answers, row); });
}

/// The middle row gets 100 MB of leading zeros.
void add_long_row(std::vector<Case>& cases, Conversion const& it) {
  auto const prepare = [=](C c) {
    constexpr int64_t middle = row_count / 2;
    Column const values = place(it.make(), c);
    Column const text = it.print.run(values, c);
    std::array const parts{text.slice(0, middle),
                           steppe::strings::zfill(text.slice(middle, 1), 100 * million, {}, c),
                           text.slice(middle + 1, row_count - middle - 1)};
    return prepared(it.parse, steppe::concatenate(parts, {}, c), values, is_same, c);
  };
  cases.push_back({std::string("sweep.convert.") + it.parse.name, "one_100MB_row", prepare});
}

void add_rewriting(std::vector<Case>& cases) {
  std::vector<Shape> shapes = libcudf_shapes();
  shapes.insert(shapes.end(), sweep_shapes().begin(), sweep_shapes().end());
  for (TextFunction const &function : std::initializer_list<TextFunction>{
           {"url_encode",
            [](Inputs const& in, Script, C c) { return as_table(url_encode(in[0], {}, c)); }},
           {"url_decode",
            [](Inputs const& in, Script, C c) { return as_table(url_decode(in[0], {}, c)); },
            [](In text, Script, C c) { return Inputs{url_encode(text, {}, c)}; }},
           {"format_list_column",
            [](Inputs const& in, Script, C c) {
              return as_table(format_list_column(in[0], "null", {}, {}, c));
            },
            [](In text, Script, C c) {
              return Inputs{steppe::strings::split_record(text, {" "}, c)};
            }}}) {
    add_text_cases(cases, "sweep.convert.", function, shapes);
  }
}

}  // namespace

void add_convert_cases(std::vector<Case>& cases) {
  std::array timed_on_libcudf{
      integers<int64_t>("20000000_rows", TypeId::int64,
                        [](Random& random) { return random.below(int64_t{1} << 40); }),
      floats<double>("20000000_rows", [](Random& random) {
        return static_cast<double>(random.below(10'000 * million)) / 1e9;
      })};
  for (Conversion& it : timed_on_libcudf) {
    it.test = {};
    add(cases, "convert.", it);
  }
  for (Conversion const& it : {
           integers<int32_t>("4_digits", TypeId::int32, [](Random& r) { return r.below(10'000); }),
           integers<int64_t>(
               "every_size", TypeId::int64,
               [](Random& r) { return static_cast<int64_t>(r.next()) >> r.below(64); }),
           floats<double>("17_digits", [](Random& r) { return r.unit(); }),
           floats<double>(
               "random_bits",
               [](Random& r) { return std::bit_cast<double>(r.below(int64_t{0x7ff} << 52)); }),
           floats<float>("float32", [](Random& r) { return r.unit(); }),
           decimals<int64_t>(TypeId::decimal64),
           decimals<__int128>(TypeId::decimal128),
           timestamps<int32_t>("dates", "%F"),
           timestamps<int64_t>("seconds", "%FT%T"),
           timestamps<int64_t>("names", "%a, %d %b %Y %T"),
           durations(),
           hex(),
           addresses(),
           booleans(),
       }) {
    add(cases, "sweep.convert.", it);
  }
  for (Conversion const& it : timed_on_libcudf) add_long_row(cases, it);
  add_rewriting(cases);
}

}  // namespace bench
