// What group_by gives, under each plan and with wrong hints.
#include "steppe/group_by.hpp"

#include <cmath>

#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/groups.hpp"
#include "support/oracle.hpp"

namespace steppe::test {
namespace {

using std::int64_t;
using enum Aggregate;
using Texts = std::vector<std::string>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr Int128 e19 = 10'000'000'000'000'000'000U;
constexpr Int128 e38 = e19 * e19;

Type decimal(int precision, int scale, TypeId id = TypeId::decimal128) {
  return {id, {.precision = precision, .scale = scale}};
}

class GroupBy : public DeviceTest {
 protected:
  template <class T>
  Column of(std::vector<T> const& values) {
    return column_of(context, values);
  }

  /// The keys and then each of `functions` of `values`, in order. All plans must agree on them.
  Texts grouped(Column const& keys, Column const& values, std::vector<Aggregate> const& functions) {
    std::vector<Aggregation> aggregations;
    aggregations.reserve(functions.size());
    for (Aggregate const function : functions) aggregations.push_back({"v", function});
    Texts agreed;
    for (auto const plan : every_plan()) {
      for (auto const hint : {std::optional<int64_t>{}, {1}, {1'000'000'000}}) {
        Table const result =
            group_by(Table({{"k", keys}, {"v", values}}), {"k"}, aggregations,
                     {.ordered = true, .cardinality = hint, .plan = plan}, context);
        Texts texts;
        for (Column const& column : result.columns()) texts.push_back(readable(column));
        if (agreed.empty()) agreed = texts;
        EXPECT_EQ(texts, agreed);
      }
    }
    return agreed;
  }

  /// `function` of all the values.
  Column whole(Column const& values, Aggregate function, Overflow overflow = Overflow::raise) {
    Aggregation const aggregation{.column = "v", .function = function, .overflow = overflow};
    return group_by(Table({{"v", values}}), {}, {aggregation}, {.deterministic = true}, context)
        .columns()[0];
  }

  double exact(std::vector<double> const& values, Aggregate function = sum) {
    return std::get<double>(cells_of(whole(of(values), function))[0]);
  }

  void expect_grouping(Table const& table, Texts const& keys,
                       std::vector<Aggregation> const& aggregations,
                       GroupByOptions const& options = {}) {
    EXPECT_TRUE(is_grouping(group_by(table, keys, aggregations, options, context), table, keys,
                            aggregations, options));
  }

  /// Keys of 1 to 60 bytes that differ in their size or in one byte, and are mostly NUL or 0xFF.
  void expect_similar_strings(int64_t key_count) {
    Random random(context, 9);
    Texts keys;
    for (int64_t i = 0; i < key_count; ++i) {
      std::string& key = keys.emplace_back(1 + i % 60, i / 60 % 2 == 0 ? '\0' : '\xff');
      if (i >= 120) key[random.below(std::ssize(key))] = static_cast<char>(random.below(256));
    }
    std::vector<std::optional<std::string>> rows(10 * key_count);
    for (auto& row : rows) {
      if (random.below(20) != 0) row = keys[random.below(key_count)];
    }
    Table const table({{"k", strings_of(context, rows)}, {"v", of(first_rows(std::ssize(rows)))}});
    for (auto const hint : {std::optional<int64_t>{}, {key_count}}) {
      expect_grouping(table, {"k"}, {{"", count_all}, {"v", sum}},
                      {.cardinality = hint, .plan = GroupByPlan::global});
    }
  }

  void expect_spread(int64_t key_count, Spread spread, int64_t rows = large_rows) {
    SCOPED_TRACE(std::to_string(key_count) + " keys");
    LargeInput const input(context, rows, key_count, spread);
    auto const check = [&](Texts const& keys, GroupByOptions const& options) {
      Table const result =
          group_by(input.table(), keys, LargeInput::aggregations(), options, context);
      EXPECT_TRUE(input.matches(result, options.ordered))
          << "by " << keys.back() << ", plan "
          << (options.plan ? static_cast<int>(*options.plan) : -1);
    };
    for (auto const plan : every_plan()) {
      check({"key"}, {.plan = plan});
      // On the host the plans share most of their code, and these take most of the time.
      if (!plan || !device.is_host()) check({"key", "twin"}, {.plan = plan});
    }
    check({"key", "name"}, {.ordered = true});
    check({"key"}, {.deterministic = true, .cardinality = key_count > 1000 ? 10 : rows});
  }

  static constexpr int64_t large_rows = 3'000'000;
};

STEPPE_RUN_ON_DEVICES(GroupBy);

TEST_P(GroupBy, BothZerosAreOneKeyAndSoAreAllNaNs) {
  EXPECT_EQ(grouped(of<double>({0.0, -0.0, nan, -nan}), of<int>({1, 2, 4, 8}), {sum}),
            (Texts{"[0, nan]", "[3, 12]"}));
}

TEST_P(GroupBy, NullsAreOneKeyWhateverLiesBeneathThem) {
  Column const keys = with_validity(context, of(first_rows(45)), std::vector(45, false));
  EXPECT_EQ(grouped(keys, of(std::vector(45, 1)), {count}), (Texts{"[null]", "[45]"}));
}

TEST_P(GroupBy, NarrowIntegersAddUpInAWiderType) {
  EXPECT_EQ(grouped(of<int>({1, 1, 1}), of<int>({2'100'000'000, 2'100'000'000, 300}), {sum, mean}),
            (Texts{"[1]", "[4200000300]", "[1400000100]"}));
}

TEST_P(GroupBy, VarianceIsAccurateFarFromZero) {
  EXPECT_EQ(
      grouped(of<int>({1, 1, 1}), of<double>({4e9 + 1, 4e9 + 4, 4e9 + 7}), {variance, stddev}),
      (Texts{"[1]", "[9]", "[3]"}));
}

TEST_P(GroupBy, KeysOfUpTo32BitsKeepTheirValuesWhenPartitioned) {
  Column const values = of<int>({1, 2, 4, 8});
  EXPECT_EQ(grouped(of<int>({-1, INT32_MIN, 0, -1}), values, {sum}),
            (Texts{"[-1, -2147483648, 0]", "[9, 2, 4]"}));
  EXPECT_EQ(grouped(nullable_of<std::int16_t>(context, {-1, null, 0, null}), values, {sum}),
            (Texts{"[-1, null, 0]", "[1, 10, 4]"}));
}

TEST_P(GroupBy, NaNRanksAboveEveryNumber) {
  EXPECT_EQ(grouped(of<int>({1, 2}), of<double>({nan, -infinity}), {min, max}),
            (Texts{"[1, 2]", "[nan, -inf]", "[nan, -inf]"}));
  EXPECT_EQ(grouped(of<int>({1, 1, 2, 2}), of<double>({nan, 3, 3, nan}), {min, max}),
            (Texts{"[1, 2]", "[3, 3]", "[nan, nan]"}));
}

TEST_P(GroupBy, AGroupWithNoValuesGivesNull) {
  EXPECT_EQ(grouped(of<int>({1, 2}), nullable_of<int>(context, {null, 6}),
                    {sum, count, min, mean, variance}),
            (Texts{"[1, 2]", "[null, 6]", "[0, 1]", "[null, 6]", "[null, 6]", "[null, null]"}));
}

TEST_P(GroupBy, TheEndsOfATypesRangeAreNotMistakenForNoValue) {
  Column const keys = of<int>({1, 2, 3});
  auto const expect_kept = [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    Column const values = nullable_of<T>(context, {Limits::lowest(), Limits::max(), null});
    std::string const text = readable(values);
    EXPECT_EQ(grouped(keys, values, {min, max}), (Texts{"[1, 2, 3]", text, text}));
  };
  expect_kept(int64_t{});
  expect_kept(std::uint64_t{});
  expect_kept(std::uint8_t{});
  expect_kept(float{});
}

TEST_P(GroupBy, TakesMoreStateThanFitsOnChip) {
  std::vector<int64_t> keys = first_rows(300);
  for (int64_t& key : keys) key %= 100;
  std::vector<std::pair<std::string, Column>> columns{{"k", of(keys)}};
  std::vector<Aggregation> sums;
  for (int i = 0; i < 400; ++i) {
    columns.emplace_back(std::to_string(i), of(std::vector<int64_t>(300, 1)));
    sums.push_back({columns.back().first, sum});
  }
  std::string const threes = to_text(of(std::vector(100, 3)));
  for (auto const plan : every_plan()) {
    Table const result = group_by(Table(columns), {"k"}, sums, {.plan = plan}, context);
    ASSERT_EQ(result.columns().size(), 401);
    for (Column const& column : result.columns().subspan(1)) ASSERT_EQ(to_text(column), threes);
  }
}

TEST_P(GroupBy, EveryAggregationMatchesTheOracleUnderEveryPlan) {
  int seed = 0;
  for (auto const plan : every_plan()) {
    SCOPED_TRACE(++seed);
    Table const table = mixed_table(context, seed, 300, 8 * seed, seed == 2 ? 0 : 0.2);
    expect_grouping(table, {seed % 2 == 0 ? "k" : "name"}, every_aggregation(),
                    {.deterministic = seed > 3, .plan = plan});
  }
}

TEST_P(GroupBy, RandomOptionsMatchTheOracle) {
  std::vector<Texts> const key_sets{{},         {"k"},     {"wide"},      {"k", "keep"},
                                    {"odd"},    {"label"}, {"wide", "k"}, {"runs", "name"},
                                    {"nothing"}};
  auto const all = every_aggregation();
  Random random(context, 1);
  for (int seed = 0; seed < 45; ++seed) {
    SCOPED_TRACE(seed);
    int64_t const rows = seed < 9 ? seed % 2 : random.below(900);
    Table const table = mixed_table(context, seed, rows, 1 + random.below(400), seed % 4 * 0.25);
    std::vector<Aggregation> some;
    std::ranges::copy_if(all, std::back_inserter(some),
                         [&](auto&) { return random.below(30) == 0; });
    GroupByOptions options{.null_keys = random.below(3) == 0 ? NullKeys::drop : NullKeys::keep,
                           .ordered = random.below(2) == 0,
                           .deterministic = random.below(2) == 0,
                           .plan = every_plan()[random.below(5)],
                           .first_row = random.below(2) << 40};
    if (random.below(2) == 0) options.where = table[random.below(2) == 0 ? "keep" : "bytes"];
    if (random.below(2) == 0) options.cardinality = random.below(1 << random.below(20));
    expect_grouping(table, key_sets[seed % key_sets.size()], some, options);
  }
}

TEST_P(GroupBy, NoKeysGiveOneRowEvenFromNone) {
  Table const table = mixed_table(context, 1, 40, 5, 0);
  expect_grouping(table.slice(0, 0), {}, every_aggregation());
  expect_grouping(table, {}, every_aggregation(), {.where = of(std::vector(40, false))});
  expect_grouping(table.slice(0, 0), {"name"}, every_aggregation());
}

TEST_P(GroupBy, OrdersGroupsThatFirstAppearFarApart) {
  Random random(context, 2);
  std::vector<int64_t> keys(7000);
  for (int64_t& key : keys) key = random.below(20) == 0 ? random.below(500) : 0;
  expect_grouping(Table({{"k", of(keys)}}), {"k"}, {}, {.ordered = true});
}

TEST_P(GroupBy, FirstAndLastTakeEveryLayout) {
  Random random(context, 3);
  Column const keys = of<int>({5, 7, 5, 7, 9, 5});
  for (Type const& type : every_layout()) {
    Column const values = random.column(type, 6);
    Table const result = group_by(Table({{"k", keys}, {"v", values}}), {"k"},
                                  {{.column = "v", .function = first, .skip_nulls = false},
                                   {.column = "v", .function = last, .skip_nulls = false}},
                                  {.ordered = true}, context);
    EXPECT_TRUE(holds_rows(result["v_first"], values, std::vector<int64_t>{0, 1, 4}));
    EXPECT_TRUE(holds_rows(result["v_last"], values, std::vector<int64_t>{5, 3, 4}));
  }
}

TEST_P(GroupBy, CountsTheNullsOfEveryLayout) {
  Random random(context, 6);
  for (Type const& type : every_layout()) {
    Column const values = random.column(type, 40);
    int64_t due = 0;
    for (int64_t row = 0; row < 40; ++row) {
      // A union shows its type code first.
      std::string const text = to_text(values.slice(row, 1));
      due += text.compare(text.find_first_not_of("0123456789:", 1), 4, "null") == 0 ? 0 : 1;
    }
    EXPECT_EQ(cells_of(whole(values, count))[0], Cell{Int128{due}}) << type.to_string();
  }
}

TEST_P(GroupBy, RanksEveryKindOfTextAndTime) {
  Random random(context, 4);
  for (Type const& type : {Type(TypeId::large_string), Type(TypeId::string_view),
                           Type(TypeId::date32), Type(TypeId::timestamp, {.timezone = "UTC"})}) {
    Table const table({{"k", of(random.rows(60, 5))}, {"v", random.column(type, 60)}});
    expect_grouping(table, {"k"}, {{"v", min}, {"v", max}, {"v", arg_max}});
    EXPECT_EQ(whole(table["v"], min).type(), type);
  }
}

TEST_P(GroupBy, HalfFloatsKeepTheirBits) {
  // 1, the least subnormal, -2, the largest, -0, infinity and NaN.
  ColumnData data = of<std::uint16_t>({0x3c00, 1, 0xc000, 0x7bff, 0x8000, 0x7c00, 0x7e00}).data();
  data.type = TypeId::float16;
  Column const halves(data);
  EXPECT_EQ(grouped(of(first_rows(7)), halves, {max})[1], readable(halves));
  EXPECT_EQ(cells_of(whole(halves.slice(0, 5), sum))[0], Cell{65503 + 0x1p-24});
}

TEST_P(GroupBy, NamesAndTypesItsResults) {
  Table const table = mixed_table(context, 1, 5, 2);
  Table const result = group_by(table, {"name"},
                                {{"", count_all},
                                 {"u32", sum},
                                 {"f32", sum, "total"},
                                 {"d32", sum},
                                 {"d32", mean},
                                 {"label", max}},
                                {}, context);
  EXPECT_THAT(
      std::vector(result.fields().begin(), result.fields().end()),
      testing::ElementsAre(Field{"name", TypeId::string}, Field{"count_all", TypeId::int64},
                           Field{"u32_sum", TypeId::uint64}, Field{"total", TypeId::float64},
                           Field{"d32_sum", decimal(38, 2)}, Field{"d32_mean", decimal(38, 6)},
                           Field{"label_max", table["label"].type()}));
}

TEST_P(GroupBy, OverflowIsJudgedOnTheExactTotal) {
  EXPECT_EQ(readable(whole(of<int64_t>({INT64_MAX, INT64_MAX, -INT64_MAX}), sum)),
            "[9223372036854775807]");
  EXPECT_EQ(readable(whole(of<int64_t>({INT64_MIN, INT64_MIN}), mean)),
            "[-9.2233720368547758e+18]");
  for (auto const& [values, wrapped] : std::vector<std::pair<Column, std::string>>{
           {of<int64_t>({INT64_MIN, -1}), "[9223372036854775807]"},
           {of<std::uint64_t>({UINT64_MAX, 3}), "[2]"},
           {decimals_of(context, decimal(38, 0), {e38 - 1, 1}), "[0]"},
           {decimals_of(context, decimal(38, 0), {1 - e38, 1 - e38, 1 - e38, -9}), "[-6]"}}) {
    EXPECT_THAT([&] { whole(values, sum); }, Raises<OverflowError>("group_by", "'v_sum'"));
    EXPECT_EQ(readable(whole(values, sum, Overflow::null)), "[null]");
    EXPECT_EQ(readable(whole(values, sum, Overflow::wrap)), wrapped);
  }
  Column const large = decimals_of(context, decimal(38, 0), {e38 - 1, e38 - 1, 1 - e38});
  EXPECT_EQ(cells_of(whole(large, sum))[0], Cell{e38 - 1});
  EXPECT_THAT([&] { whole(large, mean); }, Raises<OverflowError>("'v_mean'"));
}

// With more groups than its cache has room for, a GPU keeps only one word of each sum there.
TEST_P(GroupBy, SumsOfManyGroupsAreExactWhateverTheirAddends) {
  Random random(context, 4);
  for (int64_t const key_count : {tuned(4'500, 90), tuned(9'000, 160), tuned(14'000, 300)}) {
    for (auto const& [bits, outlier] :
         std::vector<std::pair<int, Int128>>{{40, 0}, {63, 0}, {40, Int128{1} << 64}}) {
      std::vector<int64_t> keys(5 * key_count);
      std::vector<int64_t> integers;
      for (int64_t& key : keys) {
        key = random.below(key_count);
        integers.push_back((random.below(1 << 30) - (1 << 29)) << (bits - 29));
      }
      std::vector<Int128> decimals(integers.begin(), integers.end());
      decimals[1] += outlier;
      Table const table({{"k", of(keys)},
                         {"i", of(integers)},
                         {"d", decimals_of(context, decimal(38, 2), decimals)}});
      GroupByOptions const options{.cardinality = key_count, .plan = GroupByPlan::cached};
      expect_grouping(table, {"k"}, {{"d", sum}}, options);
      expect_grouping(table, {"k"}, {{"i", mean}, {"d", sum}, {"i", max}}, options);
    }
  }
}

TEST_P(GroupBy, AFewStringsThatDifferOnlyInSizeOrInOneByteStayApart) {
  Random random(context, 5);
  for (int size = 1; size <= 42; ++size) {
    std::vector<std::optional<std::string>> keys{null, "", std::string(size - 1, '\0')};
    keys.emplace_back(std::string(size, '\0'));
    for (int at = size - 1; at >= 0; at -= 7) keys.emplace_back(keys[3]).value()[at] = 'x';
    std::vector<std::optional<std::string>> rows(tuned(1500, 200));
    for (auto& row : rows) row = keys[random.below(std::ssize(keys))];
    Table const table({{"k", strings_of(context, rows)}, {"v", of(first_rows(std::ssize(rows)))}});
    GroupByOptions options{.plan = GroupByPlan::cached};
    if (size % 3 == 0) options.where = random.column(TypeId::boolean, std::ssize(rows));
    expect_grouping(table, {"k"}, {{"v", sum}}, options);
  }
}

TEST_P(GroupBy, DecimalMeansRoundHalfAwayFromZero) {
  Column const values =
      decimals_of(context, decimal(38, 38), {1, 2, -1, -2, 1, 1, 2, e38 - 1, e38 - 2});
  EXPECT_EQ(grouped(of<int>({1, 1, 2, 2, 3, 3, 3, 4, 4}), values, {mean})[1],
            "[2, -2, 1, " + std::string(38, '9') + "]");
}

TEST_P(GroupBy, DeterministicSumsAreRoundedOnce) {
  constexpr double largest = std::numeric_limits<double>::max();
  EXPECT_EQ(exact({1e300, 1e-300, -1e300}), 1e-300);
  EXPECT_EQ(exact({0x1p53, 1}), 0x1p53);
  EXPECT_EQ(exact({0x1p53, 1, 0x1p-1074}), 0x1p53 + 2);
  EXPECT_EQ(exact({-0x1p53, -3, 0x1p-200}), -0x1p53 - 2);
  EXPECT_EQ(exact({0x1p-1074, 0x1p-1074, 1, -1}), 0x1p-1073);
  EXPECT_EQ(exact({largest, largest, -largest}), largest);
  EXPECT_EQ(exact({largest, largest}), infinity);
  EXPECT_EQ(exact({largest, largest}, mean), largest);
  EXPECT_EQ(exact({0.0, -0.0}), 0);
  EXPECT_EQ(exact({1, -infinity}), -infinity);
  EXPECT_TRUE(std::isnan(exact({infinity, 1, -infinity})));

  Random random(context, 5);
  for (int round = 0; round < 10; ++round) {
    std::vector<double> values(200);
    Int128 total = 0;
    for (double& value : values) {
      Int128 const units =
          (random.below(int64_t{1} << 53) - (int64_t{1} << 52)) * (Int128{1} << random.below(60));
      total += units;
      value = std::ldexp(static_cast<double>(units), -70);
    }
    EXPECT_EQ(exact(values), std::ldexp(static_cast<double>(total), -70));
  }
}

TEST_P(GroupBy, BadArgumentsAreNamedBeforeAnyWork) {
  Table const table = mixed_table(context, 1, 5, 2);
  auto const call = [&](Texts const& keys, std::vector<Aggregation> const& aggregations,
                        GroupByOptions const& options = {}) {
    return [=, this] { group_by(table, keys, aggregations, options, context); };
  };
  context.reset_counters();
  EXPECT_THAT(call({"nope"}, {}), Raises<KeyError>("group_by: no column", "'nope'"));
  EXPECT_THAT(call({"k"}, {{"nope", count_all}}), Raises<KeyError>("'nope'"));
  EXPECT_THAT(call({"k"}, {}, {.where = "nope"}), Raises<KeyError>("'nope'"));
  EXPECT_THAT(call({}, {{"coded", sum}, {"name", mean}}),
              Raises<TypeError>("mean", "'name'", "string"));
  EXPECT_THAT(call({}, {{"i8", any}}), Raises<TypeError>("any", "'i8'"));
  EXPECT_THAT(call({}, {{"i8", sum, "", "k"}}), Raises<TypeError>("mask of 'i8_sum'", "int32"));
  EXPECT_THAT(call({}, {}, {.where = table["keep"].slice(0, 2)}), Raises<ValueError>("2 rows"));
  EXPECT_THAT(call({"k"}, {{"i8", sum, "k"}}), Raises<ValueError>("two columns", "'k'"));
  EXPECT_THAT(call({}, {{.column = "i8", .function = stddev, .ddof = -1}}),
              Raises<ValueError>("ddof"));
  EXPECT_THAT(call({"k"}, {}, {.cardinality = -1}), Raises<ValueError>("cardinality"));
  EXPECT_THAT(call({"k"}, {}, {.first_row = INT64_MAX}), Raises<ValueError>("first_row"));
  EXPECT_EQ(context.counters().launches, 0);
  EXPECT_EQ(parse_aggregate("arg_max"), arg_max);
  EXPECT_THAT([] { parse_aggregate("median"); }, Raises<ValueError>("'median'", "stddev"));
}

TEST_P(GroupBy, EveryPlanTakesEverySpreadOfKeys) {
  for (Spread const spread : {Spread::zipf, Spread::sorted, Spread::one_hot_key,
                              Spread::late_growth, Spread::all_distinct}) {
    expect_spread(1200, spread, 1200);
  }
}

TEST_P(GroupBy, SimilarStringsStayApartInTheGlobalTable) { expect_similar_strings(480); }
TEST_P(GroupBy, LargeSetsOfSimilarStringsStayApart) { expect_similar_strings(20'000); }

TEST_P(GroupBy, LargeVarianceIsAccurateWhenTheFirstValueIsAnOutlier) {
  constexpr double usual = 1234567.89;
  std::vector<double> values(2'000'001, usual);
  values[0] = 0;
  double const due = usual * usual / 2'000'001;
  EXPECT_NEAR(exact(values, variance), due, 1e-6 * due);

  Table const table({{"k", of(std::vector<int>(values.size(), 7))}, {"v", of(values)}});
  for (auto const plan : every_plan()) {
    Table const result = group_by(table, {"k"}, {{"v", variance}}, {.plan = plan}, context);
    EXPECT_NEAR(std::get<double>(cells_of(result["v_variance"])[0]), due, 1e-6 * due);
  }
}

TEST_P(GroupBy, LargeUniformKeysAtEveryCardinality) {
  for (int64_t const keys : {1, 7, 200, 3000, 40'000, 600'000})
    expect_spread(keys, Spread::uniform);
}

TEST_P(GroupBy, LargeKeysThatAreAllDistinct) { expect_spread(large_rows, Spread::all_distinct); }
TEST_P(GroupBy, LargeZipfKeys) { expect_spread(1'000'000, Spread::zipf); }
TEST_P(GroupBy, LargeOneHotKey) { expect_spread(1'000'000, Spread::one_hot_key); }
TEST_P(GroupBy, LargeCardinalityThatGrowsLate) { expect_spread(1'000'000, Spread::late_growth); }

TEST_P(GroupBy, LargeSortedKeys) {
  for (int64_t const keys : {50, 1'000'000}) expect_spread(keys, Spread::sorted);
}

TEST_P(GroupBy, LargeTablesOfEveryAggregation) {
  int seed = 0;
  for (auto const plan : every_plan()) {
    ++seed;
    expect_grouping(mixed_table(context, seed, 20'000, seed % 2 == 0 ? 2000 : 5), {"k"},
                    every_aggregation(), {.deterministic = seed > 2, .plan = plan});
  }
}

}  // namespace
}  // namespace steppe::test
