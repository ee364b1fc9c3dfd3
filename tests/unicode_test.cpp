// tests/python compares the tables with Python's, through the string functions.
#include <gtest/gtest.h>

#include "support/text.hpp"
#include "unicode/database.hpp"

namespace steppe::unicode {
namespace {

/// The code points in `ranges`, which must ascend and not touch.
std::int64_t count(std::span<Range const> ranges) {
  std::int64_t total = 0;
  std::int64_t previous = -2;
  for (auto const [first, last] : ranges) {
    EXPECT_TRUE(first > previous + 1 && first <= last && last <= last_code_point);
    total += last - first + 1;
    previous = last;
  }
  return total;
}

std::int64_t count(std::optional<std::vector<Range>> const& found) {
  return found ? count(std::span(*found)) : -1;
}

// The totals are those that the files of the database state.
TEST(Unicode, SetsHaveTheSizesOfVersion15) {
  EXPECT_EQ(count(ranges_of(Property::decimal)), 680);
  EXPECT_EQ(count(ranges_of(Property::lower)), 2544);
  EXPECT_EQ(count(ranges_of(Property::case_ignorable)), 2707);
  EXPECT_EQ(count(ranges_of(Property::white_space)), 25);
  EXPECT_EQ(count(general_category("Lu")), 1831);
  EXPECT_EQ(count(general_category("Cn")), 825345);
  EXPECT_EQ(count(script("Greek")), 518);
}

TEST(Unicode, GroupsJoinTheirCategories) {
  EXPECT_EQ(count(general_category("L")), count(ranges_of(Property::alpha)));
  EXPECT_EQ(count(general_category("LC")), 1831 + 2233 + 31);
  EXPECT_EQ(count(general_category("Any")), last_code_point + 1);
}

TEST(Unicode, NamesMatchLoosely) {
  EXPECT_EQ(count(general_category("uppercase letter")), 1831);
  EXPECT_EQ(count(script("GREK")), 518);
  EXPECT_EQ(count(script("old-Italic")), 39);
  EXPECT_FALSE(script("Lu") || script("") || general_category("Greek"));
}

TEST(Unicode, WordsHoldMarksAndJoinersButNoFractions) {
  for (char32_t const c : std::u32string_view(U"a_\u094d\u200d٣Ⅷ\u24b6-½ ")) {
    EXPECT_EQ(test::text::has(c, Property::word), c != U'-' && c != U'½' && c != U' ');
  }
}

TEST(Unicode, FoldingIsToOneCodePoint) {
  std::map<char32_t, char32_t> folded;
  for (auto const& [from, to] : mappings_to(Case::folded)) {
    EXPECT_EQ(to[1], 0U);
    folded[from] = to[0];
  }
  EXPECT_EQ(folded.at(U'\u212a'), U'k');
  EXPECT_EQ(folded.at(U'ς'), U'σ');
  EXPECT_EQ(folded.at(U'ẞ'), U'ß');
  EXPECT_FALSE(folded.contains(U'ß') || folded.contains(U'İ'));
}

TEST(Unicode, DecompositionsAreCanonicalAndFull) {
  auto const all = canonical_decompositions();
  EXPECT_EQ(all.size(), 2061U + 11172U);
  EXPECT_EQ(all.at(U'\u1ec7'), U"e\u0323\u0302");
  EXPECT_EQ(all.at(U'\u212b'), U"A\u030a");
  EXPECT_EQ(all.at(U'\ud7a3'), U"\u1112\u1175\u11c2");
  EXPECT_FALSE(all.contains(U'ﬁ'));
}

}  // namespace
}  // namespace steppe::unicode
