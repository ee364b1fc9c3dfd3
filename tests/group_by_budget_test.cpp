// What group_by may spend, and what happens when memory runs out.
#include "exec/driver.hpp"
#include "keys/number.hpp"
#include "steppe/error.hpp"
#include "steppe/group_by.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/groups.hpp"
#include "support/oracle.hpp"
#include "support/resource.hpp"

namespace steppe::test {
namespace {

using std::int64_t;
using enum Aggregate;

class GroupByBudget : public DeviceTest {
 protected:
  /// What the call spends, apart from the bytes of its result.
  Counters cost(Table const& table, std::vector<std::string> const& keys,
                std::vector<Aggregation> const& aggregations, GroupByOptions const& options = {}) {
    context.reset_counters();
    Table const result = group_by(table, keys, aggregations, options, context);
    Counters counters = context.counters();
    counters.peak_bytes -= counters.live_bytes;
    return counters;
  }
};

STEPPE_RUN_ON_DEVICES(GroupByBudget);

TEST_P(GroupByBudget, PlainAggregationsAddAtMostOneLaunchAndOneWait) {
  Table const table = mixed_table(context, 1, 200, 5, 0);
  auto const extra = [&](std::vector<Aggregation> const& aggregations) {
    GroupByOptions const options{.cardinality = 5, .plan = GroupByPlan::cached};
    Counters const bare = cost(table, {"k"}, {}, options);
    Counters const full = cost(table, {"k"}, aggregations, options);
    return std::pair(full.launches - bare.launches, full.waits - bare.waits);
  };
  EXPECT_THAT(extra({{"", count_all}, {"f64", sum}, {"i8", sum}}), testing::Pair(0, 0));
  EXPECT_THAT(extra({{"f64", max}, {"i64", mean}, {"d32", sum}, {"f32", stddev}, {"keep", all}}),
              testing::Pair(1, 0));
  EXPECT_THAT(extra({{"i64", sum}, {"d128", sum}}), testing::Pair(1, 1));
}

TEST_P(GroupByBudget, LaunchesAndWaitsDoNotGrowWithTheAggregations) {
  auto const cost_of = [&](int copies) {
    std::vector<std::pair<std::string, Column>> columns;
    std::vector<Aggregation> aggregations;
    for (int copy = 0; copy < copies; ++copy) {
      std::string const suffix = std::to_string(copy);
      Table const table = mixed_table(context, 1, 60, 5);
      for (Field const& field : table.fields())
        columns.emplace_back(field.name + suffix, table[field.name]);
      for (Aggregation aggregation : every_aggregation()) {
        if (aggregation.function == count_distinct || aggregation.column.empty()) continue;
        aggregation.column += suffix;
        if (aggregation.where) aggregation.where = table["bytes"];
        aggregations.push_back(aggregation);
      }
    }
    Counters const counters =
        cost(Table(columns), {"k0"}, aggregations,
             {.ordered = true, .deterministic = true, .plan = GroupByPlan::global});
    return std::pair(counters.launches, counters.waits);
  };
  EXPECT_EQ(cost_of(3), cost_of(1));
}

TEST_P(GroupByBudget, ARefusedAllocationRaisesOrFallsBackAndLeaksNothing) {
  auto const resource = std::make_shared<WatchedResource>(device);
  Context const watched(device, {.resource = resource});
  Table const table = mixed_table(context, 2, 8, 3);
  auto const compute = [&](Context const& on) {
    Table const state = group_by_partial(
        table, {"k"}, {{"f64", sum, "", "keep"}, {"coded", min}, {"i8", count_distinct}},
        {.ordered = true, .deterministic = true, .plan = GroupByPlan::partitioned_cached}, on);
    return to_text(group_by_final(state, {.ordered = true, .cardinality = 4}, on).rows());
  };
  std::string const due = compute(context);
  // The last round refuses nothing, and so shows that the context is still usable.
  for (int64_t refused = 0, requests = 1; refused <= requests; ++refused) {
    resource->requests = 0;
    resource->refused_request = refused;
    try {
      EXPECT_EQ(compute(watched), due);
    } catch (MemoryError const& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("group_by"));
      ASSERT_GT(resource->requests, refused);
    }
    ASSERT_EQ(resource->live_bytes, 0) << "after refusing request " << refused;
    requests = resource->requests;
  }
}

TEST_P(GroupByBudget, LargeCachesAreDoneWithoutWhenMemoryIsShort) {
  if (!device.is_host()) GTEST_SKIP() << "only a CPU thread has a cache outside its scratch";
  auto const resource = std::make_shared<WatchedResource>(device);
  Context const watched(device, {.resource = resource});
  LargeInput const input(context, 200'000, 20'000, Spread::uniform);
  auto const compute = [&] {
    return group_by(input.table(), {"key"}, LargeInput::aggregations(),
                    {.cardinality = 20'000, .plan = GroupByPlan::cached}, watched);
  };
  EXPECT_TRUE(input.matches(compute(), false));
  // The table comes first and then the caches. The second attempt asks for a table and no caches.
  int64_t const requests = resource->requests.exchange(0);
  resource->refused_request = 1;
  EXPECT_TRUE(input.matches(compute(), false));
  EXPECT_EQ(resource->requests, requests + 1);
}

TEST_P(GroupByBudget, LargeInputsWithFewKeysNeedLittleScratch) {
  LargeInput const input(context, 6'000'000, 100, Spread::uniform);
  for (char const* key : {"key", "name"}) {
    EXPECT_LT(cost(input.table(), {key}, LargeInput::aggregations(), {.ordered = true}).peak_bytes,
              16 << 20);
  }
}

TEST_P(GroupByBudget, LargeInputsWithManyKeysNeedUnderThreeTimesTheColumnsRead) {
  constexpr int64_t rows = 6'000'000;
  for (Spread const spread : {Spread::uniform, Spread::all_distinct}) {
    LargeInput const input(context, rows, rows, spread);
    for (auto const plan : {std::optional<GroupByPlan>{},
                            {GroupByPlan::partitioned_cached},
                            {GroupByPlan::partitioned_global}}) {
      EXPECT_LT(cost(input.table(), {"key"}, {{"weight", sum}}, {.plan = plan}).peak_bytes,
                3 * 16 * rows);
    }
  }
}

/// `rows` values that go round `distinct` of them.
template <class T>
Column cycling(Context const& context, int64_t rows, int64_t distinct) {
  std::vector<T> values(rows);
  for (int64_t row = 0; row < rows; ++row) values[row] = static_cast<T>(row * 7919 % distinct);
  return column_of(context, values);
}

TEST_P(GroupByBudget, LargeInputsWithNarrowKeysNeedUnderThreeTimesTheColumnsRead) {
  constexpr int64_t rows = 8'000'000;
  for (int64_t const groups : {rows / 8, rows / 4}) {
    Table const table({{"k", cycling<std::int32_t>(context, rows, groups)},
                       {"v", cycling<float>(context, rows, 100)}});
    for (auto const plan : {std::optional<GroupByPlan>{}, {GroupByPlan::partitioned_cached}}) {
      EXPECT_LT(cost(table, {"k"}, {{"", count_all}}, {.plan = plan}).peak_bytes, 3 * 4 * rows);
      EXPECT_LT(cost(table, {"k"}, {{"v", sum}}, {.plan = plan}).peak_bytes, 3 * 8 * rows);
    }
  }
}

// Row numbers, masks and wide states all cost more than the columns that they come from.
TEST_P(GroupByBudget, LargeStatesExceedThreeTimesTheColumnsOnlyByFollowingTheGroups) {
  constexpr int64_t rows = 6'000'000;
  int64_t const caches = device.is_host() ? exec::driver(device).processor_count() << 23 : 0;
  for (int64_t const groups : {int64_t{60'000}, rows / 10, rows}) {
    Table const table({{"k", cycling<std::int32_t>(context, rows, groups)},
                       {"v", cycling<std::int8_t>(context, rows, 100)}});
    for (auto const& [function, words] : {std::pair(first, 1), {max, 1}, {variance, 4}}) {
      int64_t const by_groups = (16 << 20) + caches + groups * (48 + 28 * words);
      EXPECT_LT(cost(table, {"k"}, {{"v", function}}).peak_bytes, std::max(3 * 5 * rows, by_groups))
          << groups << " groups, " << to_string(function);
    }
  }
}

TEST_P(GroupByBudget, AHintThatIsFarTooHighLeavesNoLargeResult) {
  constexpr int64_t rows = tuned(200'000, 4000);
  Table const table({{"k", cycling<int64_t>(context, rows, 3)}});
  for (auto const plan : every_plan()) {
    int64_t const before = context.counters().live_bytes;
    Table const result = group_by(table, {"k"}, {{"k", max}, {"", count_all}},
                                  {.cardinality = rows, .plan = plan}, context);
    EXPECT_LT(context.counters().live_bytes - before, rows);
    EXPECT_TRUE(is_grouping(result, table, {"k"}, {{"k", max}, {"", count_all}}));
  }
}

TEST_P(GroupByBudget, KeysChosenToShareASlotCostOneMorePass) {
  std::vector<std::uint64_t> crowd(600);
  for (std::size_t i = 0; i < crowd.size(); ++i) crowd[i] = keys::unmix(i + 2) ^ keys::first_seed;
  Table const table({{"k", column_of(context, crowd)}});
  GroupByOptions const options{.cardinality = 600, .plan = GroupByPlan::global};
  Counters const counters = cost(table, {"k"}, {{"", count_all}}, options);
  EXPECT_EQ(counters.waits, 3);
  EXPECT_LT(counters.peak_bytes, 1 << 20);
  EXPECT_TRUE(is_grouping(group_by(table, {"k"}, {{"", count_all}}, options, context), table, {"k"},
                          {{"", count_all}}));
}

}  // namespace
}  // namespace steppe::test
