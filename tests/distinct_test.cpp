#include "steppe/distinct.hpp"

#include <cmath>
#include <set>

#include "keys/reader.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace steppe::test {
namespace {

STEPPE_DEVICE_SUITE(Distinct);

/// Within three standard errors, or one collision.
auto About(int64_t count) {
  int64_t const error = count == 0 ? 0 : 1 + count / 40;
  return testing::AllOf(testing::Ge(count - error), testing::Le(count + error));
}

/// `count` values that are `step` apart, each twice.
Column progression(Context const& context, int64_t count, uint64_t step) {
  std::vector<uint64_t> values(2 * count);
  for (int64_t i = 0; i < 2 * count; ++i) values[i] = i % count * step;
  return column_of(context, values);
}

TEST_P(Distinct, IsCloseFromZeroUp) {
  for (int64_t const count : {0, 1, 2, 10, 300, 5000, 45'000}) {
    EXPECT_THAT(approx_count_distinct(progression(context, count, 1), context), About(count));
  }
}

TEST_P(Distinct, LargeCountsAreCloseWhicheverBitsVary) {
  for (uint64_t const step :
       {1ULL, 1000ULL, 1ULL << 20, 1ULL << 32, (1ULL << 32) + 1, 1ULL << 42}) {
    EXPECT_THAT(approx_count_distinct(progression(context, 1'000'000, step), context),
                About(1'000'000))
        << step;
  }
}

TEST_P(Distinct, AColumnIgnoresNullsAndATableCountsThem) {
  for (Type const& type : every_layout()) {
    SCOPED_TRACE(type.to_string());
    Column const column = Random(context, 3).column(type, 45, {.usual_length = 1});
    auto const texts = to_texts(column);
    std::set const distinct(texts.begin(), texts.end());
    int64_t const with_null = approx_count_distinct(Table({{"a", column}}), context);
    EXPECT_THAT(with_null, About(std::ssize(distinct)));
    EXPECT_EQ(approx_count_distinct(column, context), with_null - distinct.count("null"));
  }
}

TEST_P(Distinct, ATableCountsCombinations) {
  Table const table({{"a", column_of<double>(context, {0.0, -0.0, NAN, -NAN, NAN})},
                     {"b", strings_of(context, {"x", "x", "x", "x", null})}});
  EXPECT_EQ(approx_count_distinct(table, context), 3);
  EXPECT_EQ(approx_count_distinct(table.slice(0, 0), context), 0);
}

TEST_P(Distinct, LongValuesCountToTheirEnds) {
  std::vector<std::optional<std::string>> rows;
  for (int i = 0; i < 120; ++i) {
    rows.emplace_back(std::string(keys::most_text_bytes, 'a') + std::to_string(100 + i % 40));
  }
  EXPECT_THAT(approx_count_distinct(strings_of(context, rows), context), About(40));
}

TEST_P(Distinct, StringsThatDifferOnlyInTheTopBytesOfWordsCountApart) {
  constexpr int count = 26 * 26 * 26;
  std::vector<std::optional<std::string>> rows;
  for (int i = 0; i < count; ++i) {
    std::string row(16, 'x');
    row[7] = static_cast<char>('A' + i % 26);
    row[11] = static_cast<char>('A' + i / 26 % 26);
    row[15] = static_cast<char>('A' + i / (26 * 26));
    rows.emplace_back(std::move(row));
  }
  int64_t const estimate = approx_count_distinct(strings_of(context, rows), context);
  EXPECT_NEAR(static_cast<double>(estimate), count, 0.03 * count);
}

TEST_P(Distinct, EveryBackEndGivesTheSameAnswer) {
  Context const host{Device{}};
  for (Type const type : {TypeId::int32, TypeId::string}) {
    EXPECT_EQ(approx_count_distinct(Random(context, 5).column(type, 6000), context),
              approx_count_distinct(Random(host, 5).column(type, 6000), host));
  }
}

TEST_P(Distinct, TakesTwoLaunchesOneWaitAndLittleMemory) {
  Column const column = progression(context, 3000, 1);
  context.reset_counters();
  EXPECT_THAT(approx_count_distinct(column, context), About(3000));
  auto const counters = context.counters();
  EXPECT_LE(counters.launches, 2);
  EXPECT_EQ(counters.waits, 1);
  EXPECT_LT(counters.peak_bytes - counters.live_bytes, 65 << 10);
}

}  // namespace
}  // namespace steppe::test
