// Reaches every kernel of the conversions, against the C and C++ libraries. tests/python has the
// syntax and the corners, against Python.
#include "steppe/convert.hpp"

#include <charconv>
#include <cinttypes>
#include <cstring>
#include <ctime>
#include <random>

#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "steppe/select.hpp"
#include "steppe/strings.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/resource.hpp"

namespace steppe::test {
namespace {

using namespace convert;
using Rows = std::vector<std::optional<std::string>>;
using In = Column const&;

/// A few tiles' worth.
constexpr int64_t row_count = tuned(5000, 300);

/// Longer than a team's stage.
constexpr int64_t long_row = tuned(40'000, 2500);

template <class... Values>
std::string printed(char const* format, Values... values) {
  char text[1200];
  return {text, static_cast<std::size_t>(std::snprintf(text, sizeof text, format, values...))};
}

class Convert : public DeviceTest {
 protected:
  /// Draws values of `type` and their text. Both must turn into each other, also in a slice, and
  /// beside a row that sends its neighbours the long way.
  template <class T, class Draw, class Spell, class Print, class Parse>
  void expect_both_ways(Type const& type, Draw draw, Spell spell, Print print, Parse parse) {
    std::vector<std::optional<T>> values(row_count);
    Rows rows(row_count);
    for (int64_t i = 0; i < row_count; ++i) {
      if (random() % 10 != 0) rows[i] = spell(*(values[i] = static_cast<T>(draw())));
    }
    ColumnData data = nullable_of(context, values).data();
    data.type = type;
    Column const numbers = Column(std::move(data)).slice(3, row_count - 3);
    Column const text = strings_of(context, rows).slice(3, row_count - 3);
    std::vector<std::string> expected = to_texts(numbers);
    EXPECT_EQ(to_texts(print(numbers)), to_texts(text));
    EXPECT_EQ(to_texts(parse(text, OnError::raise)), expected);

    rows[70] = std::string(long_row, '?');
    expected[67] = "null";
    Column const crowded = strings_of(context, rows).slice(3, row_count - 3);
    EXPECT_EQ(to_texts(parse(crowded, OnError::null)), expected);
    EXPECT_THAT([&] { parse(crowded, OnError::raise); }, Raises<ValueError>("row 67 is not"));
  }

  /// Of any size and either sign.
  int64_t any_integer() {
    auto const bits = static_cast<int64_t>(random());
    return bits >> random() % 64;
  }

  std::mt19937_64 random{8};
};
STEPPE_RUN_ON_DEVICES(Convert);

TEST_P(Convert, Integers) {
  auto const expect = [&]<class T>(T) {
    expect_both_ways<T>(
        type_of<T>(), [&] { return any_integer(); }, [](T n) { return std::to_string(n); },
        [&](In in) { return from_integers(in, {}, context); },
        [&](In in, OnError then) { return to_integers(in, type_of<T>(), then, context); });
  };
  expect(int8_t{});
  expect(uint16_t{});
  expect(int32_t{});
  expect(int64_t{});
  EXPECT_EQ(to_text(is_integer(strings_of(context, {"127", "128", null}), TypeId::int8, context)),
            "[true, false, null]");
}

TEST_P(Convert, Hex) {
  expect_both_ways<uint64_t>(
      TypeId::uint64, [&] { return any_integer(); },
      [](uint64_t n) {
        std::string const digits = printed("%" PRIX64, n);
        return digits.size() % 2 == 0 ? digits : "0" + digits;
      },
      [&](In in) { return integers_to_hex(in, {}, context); },
      [&](In in, OnError then) { return hex_to_integers(in, TypeId::uint64, then, context); });
}

TEST_P(Convert, Addresses) {
  expect_both_ways<uint32_t>(
      TypeId::uint32, [&] { return any_integer(); },
      [](uint32_t n) {
        return printed("%u.%u.%u.%u", n >> 24, n >> 16 & 255, n >> 8 & 255, n & 255);
      },
      [&](In in) { return integers_to_ipv4(in, {}, context); },
      [&](In in, OnError then) { return ipv4_to_integers(in, then, context); });
}

TEST_P(Convert, Booleans) {
  expect_both_ways<bool>(
      TypeId::boolean, [&] { return random() % 2; },
      [](bool value) { return value ? "affirmative" : "no"; },
      [&](In in) { return from_booleans(in, "affirmative", "no", {}, context); },
      [&](In in, OnError then) { return to_booleans(in, "affirmative", "no", then, context); });
}

TEST_P(Convert, Floats) {
  auto const expect = [&]<class T>(T) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    auto const draw = [&] {
      T value = 0;
      while (value == 0 || !std::isfinite(value)) {
        value = std::bit_cast<T>(static_cast<Bits>(random()));
      }
      return value;
    };
    auto const spell = [](T value) {
      char text[40]{};
      std::to_chars(text, std::end(text), value, std::chars_format::scientific);
      int const exponent = std::stoi(std::strchr(text, 'e') + 1);
      if (exponent < -4 || exponent >= 16) return std::string(text);
      std::string const fixed(
          text, std::to_chars(text, std::end(text), std::stod(text), std::chars_format::fixed).ptr);
      return fixed.find('.') == std::string::npos ? fixed + ".0" : fixed;
    };
    expect_both_ways<T>(
        type_of<T>(), draw, spell, [&](In in) { return from_floats(in, {}, context); },
        [&](In in, OnError then) { return to_floats(in, type_of<T>(), then, context); });
  };
  expect(float{});
  expect(double{});
}

TEST_P(Convert, FloatsWithMoreDigitsThanFitAWord) {
  // Each is halfway between two floats, or as near to that as its digits allow.
  Rows rows;
  std::vector<float> expected;
  for (int i = 0; i < 100; ++i) {
    auto const bits = static_cast<uint32_t>(random() % 0x7f00'0000);
    double const halfway =
        (double{std::bit_cast<float>(bits)} + std::bit_cast<float>(bits + 1)) / 2;
    std::string const text = printed("%.*e", i % 2 == 0 ? 900 : 22, halfway);
    rows.emplace_back(text);
    expected.push_back(std::strtof(text.c_str(), nullptr));
  }
  EXPECT_EQ(to_text(to_floats(strings_of(context, rows), TypeId::float32, OnError::raise, context)),
            to_text(column_of(context, expected)));
}

TEST_P(Convert, Decimals) {
  expect_both_ways<int64_t>(
      Type(TypeId::decimal64, {.precision = 18, .scale = 3}), [&] { return any_integer() / 10; },
      [](int64_t n) {
        return printed("%s%" PRId64 ".%03" PRId64, n < 0 ? "-" : "", std::abs(n / 1000),
                       std::abs(n % 1000));
      },
      [&](In in) { return from_fixed_point(in, {}, context); },
      [&](In in, OnError then) { return to_fixed_point(in, 18, 3, 64, then, context); });

  Column const wide = strings_of(context, {"-1234567890123456789012345678901234.56785", "1e-4"});
  EXPECT_EQ(to_text(from_fixed_point(to_fixed_point(wide, 38, 4, 128, {}, context), {}, context)),
            R"(["-1234567890123456789012345678901234.5679", "0.0001"])");
}

TEST_P(Convert, Timestamps) {
  Type const type(TypeId::timestamp, {.unit = TimeUnit::second});
  constexpr auto format = "%A, %d %b %Y, %I:%M:%S %p, day %j of week %W";
  expect_both_ways<int64_t>(
      type, [&] { return static_cast<int64_t>(random() % 280'000'000'000) - 30'000'000'000; },
      [&](std::time_t time) {
        char text[100];
        return std::string(text, std::strftime(text, sizeof text, format, std::gmtime(&time)));
      },
      [&](In in) { return from_timestamps(in, format, {}, context); },
      [&](In in, OnError then) { return to_timestamps(in, format, Unit::second, then, context); });
}

TEST_P(Convert, Durations) {
  expect_both_ways<int64_t>(
      Type(TypeId::duration, {.unit = TimeUnit::millisecond}), [&] { return any_integer() / 2; },
      [](int64_t n) {
        auto const [minutes, rest] = std::div(std::abs(n), int64_t{60'000});
        return printed("%s%02" PRId64 ":%06.3f", n < 0 ? "-" : "", minutes,
                       static_cast<double>(rest) / 1000);
      },
      [&](In in) { return from_durations(in, "%M:%S", {}, context); },
      [&](In in, OnError then) {
        return to_durations(in, "%M:%S", Unit::millisecond, then, context);
      });
}

TEST_P(Convert, Urls) {
  std::pair<char const*, char const*> const pieces[] = {
      {"a", "a"}, {"Z9-._~", "Z9-._~"}, {" ", "%20"}, {"%", "%25"}, {"草", "%E8%8D%89"}};
  Rows plain(row_count, "");
  Rows escaped(row_count, "");
  for (int64_t i = 0; i < 4 * row_count; ++i) {
    auto const [piece, escape] = pieces[random() % 5];
    auto const row = random() % 2 == 0 ? 7 : random() % row_count;
    plain[row] = plain[row].value_or("") + piece;
    escaped[row] = escaped[row].value_or("") + escape;
  }
  plain[5] = escaped[5] = null;
  EXPECT_EQ(to_texts(url_encode(strings_of(context, plain), {}, context)),
            to_texts(strings_of(context, escaped)));
  escaped[9] = "%E8%8D";
  plain[9] = null;
  EXPECT_EQ(to_texts(url_decode(strings_of(context, escaped), OnError::null, context)),
            to_texts(strings_of(context, plain)));
  EXPECT_THAT([&] { url_decode(strings_of(context, escaped), OnError::raise, context); },
              Raises<ValueError>("url_decode: row 9", "%E8%8D"));
}

TEST_P(Convert, Lists) {
  Column const inner = lists_of(context, {0, 2, 2, 3}, strings_of(context, {"a", null, "bc"}));
  EXPECT_EQ(
      to_text(format_list_column(lists_of(context, {0, 2, 2, 3}, inner), "-", {}, {}, context)),
      R"(["[[a,-],[]]", "[]", "[[bc]]"])");
}

TEST_P(Convert, ParsingTakesOneLaunchAndPrintingTwo) {
  Column const numbers = column_of(context, first_rows(row_count));
  context.reset_counters();
  Column const text = from_integers(numbers, {}, context);
  EXPECT_EQ(context.counters().launches, 2);
  EXPECT_EQ(context.counters().waits, 1);
  context.reset_counters();
  EXPECT_FALSE(to_floats(text, TypeId::float64, OnError::raise, context).may_have_nulls());
  EXPECT_EQ(context.counters().launches, 1);
  EXPECT_EQ(context.counters().waits, 1);
}

TEST_P(Convert, RowsThatAreLongerThanMostTakeNoSecondPass) {
  Rows rows(40 * row_count, "1");
  std::fill_n(rows.begin(), row_count, "1234567890.1234567");
  Column const text = strings_of(context, rows);
  is_float(text, context);  // the column remembers its extent
  context.reset_counters();
  is_float(text, context);
  EXPECT_EQ(context.counters().launches, 1);
}

TEST_P(Convert, RunningOutOfMemoryLeaksNothing) {
  auto const resource = std::make_shared<WatchedResource>(device);
  Context const watched(device, {.resource = resource});
  Column const text = strings_of(context, {"1.5", std::string(long_row, '0'), null});
  auto const run = [&] {
    return from_floats(to_floats(text, TypeId::float64, OnError::raise, watched), {}, watched);
  };
  EXPECT_EQ(to_text(run()), R"(["1.5", "0.0", null])");
  for (int64_t refused = resource->requests; refused-- > 0;) {
    resource->requests = 0;
    resource->refused_request = refused;
    EXPECT_THROW(run(), MemoryError) << refused;
    watched.synchronize();
    EXPECT_EQ(watched.counters().live_bytes, 0);
  }
}

TEST_P(Convert, LargeRowAmongNumbers) {
  Column const padded = strings::zfill(strings_of(context, {"-25"}), 100'000'000, {}, context);
  Column const others = strings_of(context, {"7", "x"});
  Column const text = concatenate(std::array{others, padded, others}, {}, context);
  EXPECT_EQ(to_text(to_integers(text, TypeId::int8, OnError::null, context)),
            "[7, null, -25, 7, null]");
  EXPECT_EQ(to_text(from_floats(to_floats(text, TypeId::float32, OnError::null, context))),
            R"(["7.0", null, "-25.0", "7.0", null])");
}

TEST_P(Convert, LargeResultWidens) {
  constexpr int64_t count = (1 << 25) + 100;
  Column const values({.type = TypeId::boolean,
                       .device = device,
                       .row_count = count,
                       .values = upload(context, std::vector<uint8_t>(count / 8 + 1, 0x55))});
  std::string const yes(64, 'y');
  std::string const no(64, 'n');
  EXPECT_THROW(from_booleans(values, yes, no, {.widen = false}, context), OverflowError);
  Column const text = from_booleans(values, yes, no, {}, context);
  EXPECT_EQ(text.type().id(), TypeId::large_string);
  EXPECT_EQ(to_text(to_booleans(text.slice(count - 300, 300), yes, no, OnError::raise, context)),
            to_text(values.slice(count - 300, 300)));
}

}  // namespace
}  // namespace steppe::test
