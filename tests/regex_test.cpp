// Reaches every kernel of the regex engines. tests/python has the dialect, against other engines.
#include "steppe/regex.hpp"

#include <thread>

#include "regex/program.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/matcher.hpp"
#include "support/oracle.hpp"
#include "unicode/utf8.hpp"

namespace steppe::test {
namespace {

using std::int64_t;
using strings::Regex;

/// A few tiles' worth of characters.
constexpr int64_t stretch = tuned(150'000, 1100);

enum class Engine : std::uint8_t { small_dfa, large_dfa, dfa_of_blocks, sets };

Engine engine_of(Regex const& pattern) {
  regex::Dfa const& dfa = pattern.program().tables.dfa;
  if (dfa.state_count == 0) return Engine::sets;
  if (dfa.is_small) return Engine::small_dfa;
  return dfa.block_bits == 0 ? Engine::large_dfa : Engine::dfa_of_blocks;
}

/// `pattern`, after a branch that never matches and makes its DFA outgrow some tables, or all.
Regex forced(std::string const& pattern, Engine engine) {
  if (engine == Engine::small_dfa) return pattern;
  if (engine == Engine::large_dfa) return tuned("#{130}|", "#{20}|") + pattern;
  if (engine == Engine::sets) return tuned("#.{18}%|", "#.{7}%|") + pattern;
  std::string word;
  for (char32_t i = 0; i < tuned(1030U, 40U); ++i) word += unicode::encode(U'一' + i);
  return word + "|" + pattern;
}

std::string repeated(std::string const& text, int64_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

class RegexSearch : public DeviceTest {
 protected:
  /// Short, empty and null rows, and a long one, of about `size` pieces in all.
  MaybeTexts mixed_rows(std::vector<std::string> const& pieces, int64_t size) {
    MaybeTexts rows;
    for (int64_t i = 0; i < size / 16; ++i) {
      rows.emplace_back(drawn_text(random, pieces, random.below(4) * random.below(11)));
      if (random.below(10) == 0) rows.back().reset();
    }
    rows[rows.size() / 2] = drawn_text(random, pieces, size / 2);
    return rows;
  }

  void expect_on_every_engine(std::string const& pattern, MaybeTexts const& rows) {
    for (Engine const engine : {Engine::small_dfa, Engine::large_dfa, Engine::sets}) {
      ASSERT_EQ(engine_of(forced(pattern, engine)), engine) << pattern;
      EXPECT_TRUE(agrees_with_backtracking(context, rows, forced(pattern, engine)));
    }
  }

  Random random{context, 6};
};
STEPPE_RUN_ON_DEVICES(RegexSearch);

TEST_P(RegexSearch, EveryEngineFindsGroupsInRowsOfAnyLength) {
  auto const rows = mixed_rows({"a", "b", "é", " ", "😀", "\n", "٣"}, stretch / 4);
  expect_on_every_engine(R"((\w)+?(b)?\b)", rows);
  expect_on_every_engine("(?m)^(é*)|(b)", rows);
}

TEST_P(RegexSearch, RowsOfTheDfaShareBlocks) {
  Regex const pattern = forced(R"((\w)+?(b)?\b|^é)", Engine::dfa_of_blocks);
  ASSERT_EQ(engine_of(pattern), Engine::dfa_of_blocks);
  auto const rows = mixed_rows({"a", "b", "é", " ", "丁", "丂"}, tuned(3000, 300));
  EXPECT_TRUE(agrees_with_backtracking(context, rows, pattern));
}

TEST_P(RegexSearch, SetsOfStatesCutOnlyLongRows) {
  Regex const pattern = forced(R"((\w)+?(b)?\b|^ *)", Engine::sets);
  MaybeTexts rows(tuned(2000, 60));
  for (auto& row : rows) row = drawn_text(random, {"a", "b", "é", " "}, random.below(40));
  EXPECT_TRUE(agrees_with_backtracking(context, rows, pattern));

  auto const launches = [&] {
    Column const text = strings_of(context, rows);
    Context const fresh(device);
    strings::count_re(text, pattern, fresh);
    return fresh.counters().launches;
  };
  int64_t const for_short_rows = launches();
  rows[1] = repeated("ab ", tuned(5000, 200));
  // The CPU cuts them only if it has many threads.
  EXPECT_LE(for_short_rows + (device.is_host() ? 0 : 4), launches());
}

TEST_P(RegexSearch, StatesThatNeverResynchronise) {
  int64_t const size = stretch / 2;
  expect_on_every_engine("(aa)*b", {repeated("a", size + 1) + "b" + repeated("a", 300) + "b"});
  expect_on_every_engine("(a)a", {"b", repeated("a", size + 1)});
  expect_on_every_engine("'([^']*)'", {drawn_text(random, {"'", "é", "abc", "defgh "}, size / 3)});
}

TEST_P(RegexSearch, StatesThatLastForALineNeedNoMaps) {
  Regex const link = "<(.*?)>";
  auto const launches = [&](std::string const& line) {
    MaybeTexts const rows{repeated(line + "\n", 4)};
    EXPECT_TRUE(agrees_with_backtracking(context, rows, link));
    Column const text = strings_of(context, rows);
    Context const fresh(device);
    strings::count_re(text, link, fresh);
    return fresh.counters().launches;
  };
  // Each pass may take two rounds of two launches.
  EXPECT_LE(launches("a<" + repeated("é", tuned(1500, 100)) + ">"), launches("a<b>") + 8);
}

TEST_P(RegexSearch, MatchesRunThroughAnyNumberOfChunks) {
  std::string row;
  while (std::ssize(row) < 2 * stretch) {
    row += repeated(" ", random.below(70)) + "<" + repeated("é", random.below(130));
  }
  EXPECT_TRUE(agrees_with_backtracking(context, {row}, "<(é*)"));
}

TEST_P(RegexSearch, TheFirstMatchSettlesALongRow) {
  std::string const rest = repeated("xé", tuned(2000, 60));
  MaybeTexts rows{null, "", rest, rest + "ab\n"};
  for (int i = 0; i < 40; ++i) {
    rows.emplace_back(drawn_text(random, {"a", "b", "é", " ", "\n", "😀"}, 12) + rest);
  }
  for (char const* const pattern :
       {"(a+)(b?)", R"(\b(\w+?)é|(b))", "^(a|b)", "(?m)^(b)|a$", "(a) *$", "(😀)(.?)", "(b*)"}) {
    EXPECT_TRUE(agrees_with_backtracking(context, rows, Regex(pattern, {.dollar_newline = true})))
        << pattern;
  }
  if (!device.is_host()) return;
  Column const text = strings_of(context, MaybeTexts(20, "a b" + repeated(rest, 20)));
  Context const fresh(device);
  strings::contains_re(text, "[ab]", fresh);
  strings::matches_re(text, "[bc]", fresh);
  strings::extract(text, "([ab])", fresh);
  // The two passes would need several masks of an eighth each.
  EXPECT_LT(fresh.counters().peak_bytes, text.data().values.size() / 8);
}

TEST_P(RegexSearch, StatesThatNeverMerge) {
  std::string const row = drawn_text(random, {"a", "é"}, stretch / 2);
  EXPECT_TRUE(agrees_with_backtracking(context, {"a", row, row}, "(.{2}).{1,11}"));
}

TEST_P(RegexSearch, TheEndOfARowDecidesItsStart) {
  std::string const run = repeated("b", stretch / 3);
  expect_on_every_engine("(.*)a|b", {run, run + "a", "b"});
}

TEST_P(RegexSearch, RandomPatterns) {
  for (int i = 0; i < 12; ++i) {
    Regex const pattern(drawn_pattern(random, 4), {.dollar_newline = i % 2 == 0});
    auto const rows = mixed_rows({"a", "a", "b", "é", " ", "\n"}, tuned(3000, 200));
    EXPECT_TRUE(agrees_with_backtracking(context, rows, pattern));
  }
}

TEST_P(RegexSearch, NoText) {
  expect_on_every_engine("(a*)", {});
  expect_on_every_engine("(a*)", {"", "", ""});
}

TEST_P(RegexSearch, MoreClassesThanAByteHolds) {
  std::string pattern;
  std::vector<std::string> words;
  for (char middle = '\x80'; middle < '\x85'; ++middle) {
    for (char last = '\x80'; last < '\xc0'; ++last) {
      words.push_back({'\xe5', middle, last});
      pattern += words.back() + (last % 2 == 0 ? "x|" : "y|");
    }
  }
  words.insert(words.end(), 100, "x");
  EXPECT_TRUE(agrees_with_backtracking(context, mixed_rows(words, 200), pattern + "z"));
}

TEST_P(RegexSearch, InvalidRowsLeaveTheOthersAlone) {
  MaybeTexts rows;
  for (int i = 0; i < 40; ++i) {
    rows.emplace_back(
        drawn_text(random, {"\x80", "\xc3", "\xf0\x9f", "\xff", "a"}, random.below(40)));
    rows.emplace_back("éa b");
  }
  for (Engine const engine : {Engine::small_dfa, Engine::large_dfa, Engine::sets}) {
    auto const replaced = to_texts(strings::replace_with_backrefs(
        strings_of(context, rows), forced(R"(\b(\w)(\w*)|$)", engine), R"(\2\1!)", {}, context));
    for (std::size_t i = 1; i < rows.size(); i += 2) EXPECT_EQ(replaced[i], "\"aé! b!\"");
  }
}

TEST_P(RegexSearch, SplitsIntoColumns) {
  Column const text = strings_of(context, {"a1b22c", null, ""});
  EXPECT_EQ(to_text(strings::split_re(text, R"(\d+)", {}, {}, context).rows()),
            R"([{"a", "b", "c"}, {null, null, null}, {"", null, null}])");
}

TEST_P(RegexSearch, TablesSearchADictionarysValuesOnce) {
  int64_t const size = tuned(100'000, 1000);
  Column const values = strings_of(context, {"a" + repeated("-", size) + "b", "un-us-ed"});
  ColumnData data = column_of<int32_t>(context, std::vector<int32_t>(200)).data();
  data.type =
      Type(TypeId::dictionary, {.fields{{"values", TypeId::string}}, .index = TypeId::int32});
  data.children = {values};
  Column const text(data);
  Context const fresh(device);
  EXPECT_EQ(to_texts(strings::extract(text, "-(b)", fresh).rows()),
            std::vector<std::string>(200, R"({"b"})"));
  EXPECT_EQ(to_texts(strings::split_re(text, "-+", {}, {}, fresh).rows()),
            std::vector<std::string>(200, R"({"a", "b"})"));
  EXPECT_LT(fresh.counters().peak_bytes, 20 * size);
}

TEST_P(RegexSearch, LargeResultsMayHaveARowOfTwoGibibytes) {
  constexpr int64_t places = 2049;
  std::string const filler = "<" + std::string(1 << 20, '-') + ">";
  Column const text = strings_of(context, {repeated("x", places - 1), ""});
  Column const result = strings::replace_re(text, "y*", filler, {}, {}, context);
  int64_t const first_row = places * std::ssize(filler) + places - 1;
  ASSERT_EQ(result.data().values.size(), first_row + std::ssize(filler));

  std::string const expected = ">x" + filler + filler;
  ColumnData tail = strings_of(context, {expected}).data();
  tail.values =
      result.data().values.slice(first_row - std::ssize(filler) - 2, std::ssize(expected));
  EXPECT_TRUE(to_texts(Column(tail))[0] == '"' + expected + '"');
}

TEST_P(RegexSearch, ScratchIsLessThanTheText) {
  int64_t const size = tuned(4'000'000, 20'000);
  Column const text = strings_of(context, {repeated("a", size) + "b"});
  for (Engine const engine : {Engine::small_dfa, Engine::large_dfa}) {
    Context const fresh(device);
    auto const first =
        strings::replace_with_backrefs(text, forced("(aa)*b", engine), "\\1", {}, fresh);
    EXPECT_EQ(to_text(first), R"(["aa"])");
    // Shrunk segments have room for a map of a few states only.
    EXPECT_LT(fresh.counters().peak_bytes, tuned(1, 3) * size);
  }
}

TEST_P(RegexSearch, LaunchesAndWaitsDoNotGrowWithGroups) {
  Column const text = strings_of(context, {"ab cd", "efgh"});
  auto const cost = [&](Regex const& pattern) {
    Context const fresh(device);
    strings::extract(text, pattern, fresh);
    return std::pair(fresh.counters().launches, fresh.counters().waits);
  };
  cost("(a)");  // the column remembers its extent
  EXPECT_EQ(cost("(a)b"), cost("((((a))))((b))()()"));
}

#ifndef STEPPE_SHRINK_TILES
TEST(RegexProgram, LongListsOfWordsHaveADfa) {
  Random random(Context(Device{}), 7);
  auto const list = [&](char32_t first_letter, int letters, int length) {
    std::vector<std::string> alphabet;
    for (int i = 0; i < letters; ++i) alphabet.push_back(unicode::encode(first_letter + i));
    std::vector<std::string> words(5000);
    for (std::string& word : words) word = drawn_text(random, alphabet, length);
    return Regex::any_of(words);
  };
  EXPECT_EQ(engine_of(list('!', 94, 24)), Engine::dfa_of_blocks);
  EXPECT_EQ(engine_of(list(U'一', 3000, 4)), Engine::dfa_of_blocks);
}
#endif

TEST(RegexProgram, IsSharedByThreadsAndCached) {
  Regex const pattern = "[ab]+";
  std::vector<std::jthread> threads(4);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      Column const text = strings_of(Context(Device{}), {"ab c b"});
      EXPECT_EQ(to_text(strings::count_re(text, pattern)), "[2]");
      EXPECT_EQ(&Regex("[ab]+").program(), &pattern.program());
    });
  }
}

}  // namespace
}  // namespace steppe::test
