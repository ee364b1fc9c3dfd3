// Reaches every kernel of the string functions. tests/python has the finer points of their results.
#include "steppe/strings.hpp"

#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "steppe/select.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/string_calls.hpp"

namespace steppe::test {
namespace {

using std::int64_t;
using text::random_text;
using text::Text;
using text::Texts;

/// A few tiles' worth.
constexpr int64_t stretch = tuned(70'000, 900);

class Strings : public DeviceTest {
 protected:
  void add_short_rows(Texts& rows, bool is_ascii) {
    for (int64_t i = 0; i < stretch / 16; ++i) {
      rows.push_back(random_text(random, random.below(33), is_ascii));
    }
  }

  void expect_every_call(TextInput const& input) {
    for (StringCall const& call : string_calls()) {
      EXPECT_TRUE(holds_expected_rows(call.run(input, context), call, input));
    }
  }

  Random random{context, 5};
};
STEPPE_RUN_ON_DEVICES(Strings);

TEST_P(Strings, ShortLongEmptyAndNullRows) {
  Texts rows;
  add_short_rows(rows, false);
  rows.push_back(random_text(random, stretch, false));
  rows.resize(rows.size() + stretch / 2);
  Text const ignorable(stretch / 4, U'\u0301');
  rows.push_back(U"aΣ" + ignorable + U"Σ" + ignorable);
  rows.push_back(Text(stretch / 2, U' ') + Text(stretch / 2 + 1, U'a') + U' ');
  expect_every_call({context, rows, 0.1});
}

TEST_P(Strings, AsciiWithoutNulls) {
  Texts rows{random_text(random, stretch, true)};
  add_short_rows(rows, true);
  rows.push_back(text::repeat(U"Ab ", stretch / 3));
  expect_every_call({context, rows, 0});
}

TEST_P(Strings, NoText) {
  for (Texts const& rows : {Texts(), Texts(3)}) expect_every_call({context, rows, 0.5});
}

TEST_P(Strings, JoinsAllRows) {
  Texts rows{random_text(random, stretch, false)};
  add_short_rows(rows, false);
  for (double const null_share : {0.0, 0.3}) {
    TextInput const input(context, rows, null_share);
    for (bool const skips : {false, true}) {
      Texts kept;
      for (auto const& row : input.rows) {
        if (row || !skips) kept.push_back(row ? row->text : U"?");
      }
      auto const null_as = skips ? std::optional<std::string>() : "?";
      EXPECT_TRUE(to_text(strings::join_strings(input.text, "é", null_as, {}, context)) ==
                  "[\"" + text::utf8(text::join(kept, U"é")) + "\"]");
    }
  }
}

TEST_P(Strings, ViewsDictionariesAndLargeOffsetsGiveTheSameRows) {
  for (Type const& type :
       {Type(TypeId::large_string), Type(TypeId::string_view),
        Type(TypeId::dictionary, {.fields{{"values", TypeId::string}}, .index = TypeId::int16})}) {
    Column const column = random.column(type, stretch / 8, {.usual_length = 30});
    Column const swapped = strings::swapcase(column, {}, context);
    EXPECT_NE(to_texts(swapped), to_texts(column));
    EXPECT_EQ(to_texts(strings::swapcase(swapped, {}, context)), to_texts(column));
    EXPECT_EQ(to_texts(strings::reverse(strings::reverse(column, context), context)),
              to_texts(column));
  }
}

TEST_P(Strings, InvalidRowsHarmNoOthers) {
  Texts texts;
  add_short_rows(texts, false);
  TextInput input(context, texts, 0);
  std::vector<std::string> const scraps{"\x80", "\xf0\x9f", "a\xc3", "\xff ", "\xa3\xe2\x82"};
  std::vector<std::optional<std::string>> rows;
  std::vector<int64_t> valid;
  for (int64_t i = 0; i < std::ssize(texts); ++i) {
    if (i % 3 == 1) valid.push_back(i);
    rows.emplace_back(i % 3 == 1 ? text::utf8(texts[i]) : scraps[random.below(5)]);
  }
  rows[2] = std::string(stretch, '\x80');
  input.text = strings_of(context, rows);
  std::erase_if(input.rows, [i = 0](auto const&) mutable { return i++ % 3 != 1; });

  Column const indices = column_of(context, valid);
  for (StringCall const& call : string_calls()) {
    Column const result = gather(call.run(input, context), indices, {}, context);
    EXPECT_TRUE(holds_expected_rows(result, call, input));
  }
}

TEST_P(Strings, RepairsEachStretchOfBadBytes) {
  std::string bad;
  std::string repaired;
  for (int64_t i = 0; i < stretch / 13; ++i) {
    bad += "é\xf0\x9f\x98 \x80\xed\xa0\x80x\xc3";
    repaired += "é\ufffd \ufffd\ufffd\ufffd\ufffdx\ufffd";
  }
  Column const column = strings_of(context, {bad, "\xa9", null, repaired});
  EXPECT_EQ(to_text(strings::is_valid_utf8(column, context)), "[false, false, null, true]");
  EXPECT_TRUE(to_text(strings::repair_utf8(column, {}, context)) ==
              to_text(strings_of(context, {repaired, "\ufffd", null, repaired})));
}

TEST_P(Strings, ArgumentsMustBeUtf8) {
  Column const column = strings_of(context, {"a"});
  std::string const bad = "a\xc3";
  EXPECT_THAT([&] { strings::find(column, bad); }, Raises<ValueError>("find", "UTF-8"));
  EXPECT_THROW(strings::replace(column, "a", bad), ValueError);
  EXPECT_THROW(strings::replace_multiple(column, {bad}, {"a"}), ValueError);
  EXPECT_THROW(strings::split(column, {bad}), ValueError);
  EXPECT_THROW(strings::strip(column, strings::Side::both, bad), ValueError);
  EXPECT_THROW(strings::join_strings(column, "", bad), ValueError);
  EXPECT_THROW(strings::translate(column, {{U'a', char32_t{0x110000}}}), ValueError);
}

/// At 1 MiB each, they are a little over 2 GiB.
constexpr int64_t wide_rows = 2100;

std::string const& kibibyte() {
  static std::string const made = "é" + std::string(1020, 'x') + "ab";
  return made;
}

TEST_P(Strings, LargeResultsWidenPastTwoGibibytesIfTheyMay) {
  Column const column = strings_of(context, {wide_rows, kibibyte()});
  std::string const filler(1028, 'y');
  std::function<Column(Column const&, bool)> const growths[] = {
      [&](Column const& in, bool widen) {
        return strings::repeat_strings(in, 1024, {widen}, context);
      },
      [&](Column const& in, bool widen) {
        return strings::replace(in, "x", filler, {}, {widen}, context);
      }};
  for (auto const& grow : growths) {
    EXPECT_THAT([&] { grow(column, false); }, Raises<OverflowError>("widen"));
    Column const one = grow(column.slice(0, 1), true);
    Column const all = grow(column, true);
    EXPECT_EQ(one.type().id(), TypeId::string);
    ASSERT_EQ(all.type().id(), TypeId::large_string);
    Column const picks = column_of<int64_t>(context, {0, 2047, 2048, wide_rows - 1});
    EXPECT_TRUE(to_texts(gather(all, picks, {}, context)) == std::vector(4, to_texts(one)[0]));

    // Positions beyond 32 bits are read as well as written.
    Column const found = strings::rfind(all, "ab", 0, {}, context);
    EXPECT_EQ(to_texts(found), std::vector(wide_rows, to_texts(strings::rfind(one, "ab"))[0]));
    EXPECT_EQ(to_texts(strings::slice_strings(all, -3, {}, 1, context)),
              std::vector(wide_rows, to_texts(strings::slice_strings(one, -3))[0]));
  }
}

TEST_P(Strings, LargeValuesOfTwoGibibytesAreMadeButNotTaken) {
  Column const row = strings_of(context, {kibibyte()});
  std::string const filler(3 << 20, 'y');
  EXPECT_THAT([&] { strings::replace(row, "x", filler, {}, {.widen = false}, context); },
              Raises<OverflowError>("replace"));
  Column const empty_rows = strings_of(context, {1000, ""});
  EXPECT_THAT([&] { strings::join_strings(empty_rows, filler, {}, {.widen = false}, context); },
              Raises<OverflowError>("join_strings"));
  EXPECT_LT(context.counters().peak_bytes, 100 << 20);

  Column const huge = strings::repeat_strings(row, 2 << 20, {}, context);
  EXPECT_THAT(download<int64_t>(huge.data().offsets), testing::ElementsAre(0, int64_t{1} << 31));
  auto const end = download<char>(huge.data().values.slice((int64_t{1} << 31) - 1024, 1024));
  EXPECT_EQ(std::string(end.begin(), end.end()), kibibyte());
  EXPECT_THROW(strings::count_bytes(huge, context), OverflowError);
  EXPECT_THROW(strings::count_characters(huge, context), OverflowError);
  EXPECT_THROW(strings::rfind(huge, "b", 0, {}, context), OverflowError);
}

}  // namespace
}  // namespace steppe::test
