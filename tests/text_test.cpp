// Reaches every kernel of the text functions. tests/python has the finer points of their results.
#include "steppe/text.hpp"

#include <algorithm>
#include <numeric>

#include "exec/portable.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/text.hpp"

namespace steppe::test {
namespace {

using text::Text;
using text::Texts;
namespace library = steppe::text;

Texts ngrams(Texts const& items, int64_t n, Text const& separator) {
  Texts all;
  for (auto first = items.begin(); items.end() - first >= n; ++first) {
    all.push_back(text::join({first, first + n}, separator));
  }
  return all;
}

Texts characters(Text const& row) {
  Texts all;
  for (char32_t const c : row) all.push_back({c});
  return all;
}

Texts tokens(Text const& row) { return text::split(row, {}); }

/// For tokens between spaces.
template <class Replace>
Text replaced(Text const& row, Replace replace) {
  Texts pieces = text::split(row, U" ");
  for (Text& piece : pieces) piece = piece.empty() ? piece : replace(piece);
  return text::join(pieces, U" ");
}

bool is_vowel(Text const& word, std::size_t i) {
  if (word[i] == U'y') return i > 0 && !is_vowel(word, i - 1);
  return std::u32string_view(U"aeiou").find(word[i]) != Text::npos;
}

int32_t levenshtein(Text const& a, Text const& b) {
  std::vector<int32_t> cells(b.size() + 1);
  std::iota(cells.begin(), cells.end(), 0);
  for (char32_t const c : a) {
    int32_t diagonal = cells[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      int32_t const best =
          std::min(std::min(cells[j - 1], cells[j]) + 1, diagonal + (c != b[j - 1]));
      diagonal = std::exchange(cells[j], best);
    }
  }
  return cells.back();
}

class TextFunctions : public DeviceTest {
 protected:
  /// Short rows, a long one and empty ones, of about `bytes` each way.
  Texts draw(int64_t bytes = tuned(40'000, 700)) {
    Texts drawn{text::random_text(random, bytes, false), U"syzygy", U"  " + Text(300, U'y')};
    for (int64_t i = 0; i < bytes / 16; ++i) {
      drawn.push_back(text::random_text(random, random.below(33), i % 2 == 0));
    }
    drawn.resize(drawn.size() + 40);
    return drawn;
  }

  Column column(Texts const& texts) {
    std::vector<std::optional<std::string>> all;
    for (Text const& text : texts) all.emplace_back(text::utf8(text));
    return strings_of(context, all);
  }

  template <class T>
  Column column(std::vector<T> const& values) {
    return column_of(context, values);
  }

  template <class T>
  Column column(std::vector<std::vector<T>> const& lists) {
    std::vector<int32_t> offsets{0};
    std::vector<T> items;
    for (auto const& list : lists) {
      items.insert(items.end(), list.begin(), list.end());
      offsets.push_back(static_cast<int32_t>(items.size()));
    }
    return lists_of(context, offsets, column(items));
  }

  template <class Reference>
  void expect_rows(Column const& result, Reference reference) {
    std::vector<decltype(reference(Text()))> expected;
    for (Text const& row : rows) expected.push_back(reference(row));
    EXPECT_EQ(to_texts(result), to_texts(column(expected)));
  }

  Random random{context, 9};
  Texts rows = draw();
};
STEPPE_RUN_ON_DEVICES(TextFunctions);

TEST_P(TextFunctions, SplitIntoTokens) {
  Column const input = column(rows);
  expect_rows(library::tokenize(input, {}, {}, context), tokens);
  expect_rows(library::character_tokenize(input, {}, context), characters);
  expect_rows(library::normalize_spaces(input, {}, context),
              [](Text const& row) { return text::join(tokens(row), U" "); });
  expect_rows(
      library::count_tokens(input, std::vector<std::string>{"yy"}, {}, context),
      [](Text const& row) { return std::ranges::count_if(text::split(row, U"yy"), &Text::size); });
}

TEST_P(TextFunctions, ReplaceTokens) {
  rows.push_back(text::repeat(U"to be or not to be, that is ", tuned(2000, 20)));
  Column const input = column(rows);
  for (Text const mark : {U"", U"(short)"}) {
    expect_rows(library::filter_tokens(input, 3, text::utf8(mark), " ", {}, context),
                [&](Text const& row) {
                  return replaced(row, [&](Text const& t) { return t.size() < 3 ? mark : t; });
                });
  }
  expect_rows(library::replace_tokens(input, {"be", "to"}, {"become", ""}, " ", {}, context),
              [](Text const& row) {
                return replaced(row, [](Text const& t) {
                  return t == U"be" ? U"become" : t == U"to" ? Text() : t;
                });
              });
}

TEST_P(TextFunctions, JoinNgrams) {
  Column const input = column(rows);
  for (int const n : {1, 3}) {
    expect_rows(library::generate_character_ngrams(input, n, {}, context),
                [&](Text const& row) { return ngrams(characters(row), n, {}); });
  }
  for (Text const separator : {U"_", U" and "}) {
    expect_rows(library::ngrams_tokenize(input, 2, {}, text::utf8(separator), {}, context),
                [&](Text const& row) { return ngrams(tokens(row), 2, separator); });
  }
  std::erase(rows, Text());
  EXPECT_EQ(to_texts(library::generate_ngrams(input, 3, "_", {}, context)),
            to_texts(column(ngrams(rows, 3, U"_"))));
}

TEST_P(TextFunctions, DetokenizeInAnyOrder) {
  std::vector<int64_t> indices = random.rows(std::ssize(rows), 300);
  indices[0] = 299;
  std::vector<Texts> groups(300);
  for (std::size_t i = 0; i < rows.size(); ++i) groups[indices[i]].push_back(rows[i]);
  Texts expected;
  for (Texts const& group : groups) expected.push_back(text::join(group, U" "));
  EXPECT_EQ(to_texts(library::detokenize(column(rows), column(indices), " ", {}, context)),
            to_texts(column(expected)));
}

TEST_P(TextFunctions, TellVowelsFromConsonants) {
  Column const input = column(rows);
  expect_rows(library::is_letter(input, library::Letter::vowel, int64_t{-1}, context),
              [](Text const& row) { return !row.empty() && is_vowel(row, row.size() - 1); });
  expect_rows(library::porter_stemmer_measure(input, context), [](Text const& row) {
    int32_t changes = 0;
    for (std::size_t i = 1; i < row.size(); ++i)
      changes += is_vowel(row, i - 1) && !is_vowel(row, i);
    return changes;
  });
}

TEST_P(TextFunctions, EditDistancesEqualTheFullTable) {
  rows.clear();
  for (int const bytes : {0, 5, 60, 100, 400, 1000}) {
    rows.push_back(text::random_text(random, bytes, false));
  }
  Text const target = U'a' + rows.back().substr(9) + U'z';
  for (int32_t const limit : {20, 10'000}) {
    auto const distance = [&](Text const& a, Text const& b) {
      return std::min(levenshtein(a, b), limit + 1);
    };
    expect_rows(library::edit_distance(column(rows), text::utf8(target), limit, context),
                [&](Text const& row) { return distance(row, target); });
  }
  expect_rows(library::edit_distance_matrix(column(rows), {}, {}, context), [&](Text const& row) {
    std::vector<int32_t> distances;
    for (Text const& other : rows) distances.push_back(levenshtein(row, other));
    return distances;
  });
  EXPECT_EQ(
      to_text(library::edit_distance_matrix(strings_of(context, {"ab", null}), {}, {}, context)),
      "[[0, null], null]");
}

/// A window by itself is a row too short for a larger width, which takes another kernel.
TEST_P(TextFunctions, ASignatureIsTheLeastOfItsWindows) {
  rows = draw(tuned(5000, 200));
  auto const expect_least = [&]<class Word>(Column const& result, Word, auto windows, auto sign) {
    Texts all;
    for (Text const& row : rows) std::ranges::copy(windows(row), std::back_inserter(all));
    auto const alone = download<Word>(sign(column(all)).data().children[0].data().values);
    std::size_t const length = alone.size() / all.size();
    std::size_t next = 0;
    expect_rows(result, [&](Text const& row) {
      std::vector<Word> least(length, windows(row).empty() ? 0 : ~Word{0});
      for (std::size_t i = 0, count = windows(row).size() * length; i < count; ++i) {
        least[i % length] = std::min(least[i % length], alone[next++]);
      }
      return least;
    });
  };
  auto const shingles = [](Texts const& items, Text const& separator) {
    return ngrams(items, std::clamp<int64_t>(std::ssize(items), 1, 3), separator);
  };
  auto const of_characters = [&](Text const& row) { return shingles(characters(row), {}); };
  std::vector<int64_t> const drawn = random.rows(130, int64_t{1} << 62);
  std::vector<uint32_t> const narrow(drawn.begin(), drawn.end());
  std::vector<uint64_t> const wide(drawn.begin(), drawn.end());
  auto const sign = [&](Column const& input, int64_t width = 1 << 20) {
    return library::minhash(input, 1, narrow, narrow, width, {}, context);
  };
  auto const sign64 = [&](Column const& input, int64_t width = 1 << 20) {
    return library::minhash64(input, 1, wide, wide, width, {}, context);
  };
  Column const input = column(rows);
  expect_least(sign(input, 3), uint32_t{}, of_characters, sign);
  expect_least(sign64(input, 3), uint64_t{}, of_characters, sign64);
  expect_least(
      library::minhash_ngrams(library::tokenize(input), 3, 1, narrow, narrow, {}, context),
      uint32_t{}, [&](Text const& row) { return shingles(tokens(row), U" "); }, sign);
}

TEST_P(TextFunctions, SignaturesAndBandsAreOfVersion1) {
  Column const signatures = library::minhash(strings_of(context, {null, "steppe"}), 42,
                                             {1, 0x9e3779b1}, {0, 12345}, 4, {}, context);
  EXPECT_EQ(to_text(signatures), "[null, [204931270, 636345247]]");
  Table const bands = library::lsh_bands(signatures, 2, context);
  EXPECT_EQ(to_text(bands["row"]), "[1, 1]");
  EXPECT_THAT(download<uint64_t>(bands["hash"].data().values),
              testing::ElementsAre(9606947734928287131U, 11486765187474948275U));
}

}  // namespace
}  // namespace steppe::test
