// Partial, merge and final steps, the format of their state, and the streaming aggregator.
#include "steppe/error.hpp"
#include "steppe/group_by.hpp"
#include "steppe/interop.hpp"
#include "steppe/select.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/groups.hpp"
#include "support/oracle.hpp"

namespace steppe::test {
namespace {

using std::int64_t;
using enum Aggregate;
using Named = std::vector<std::pair<std::string, Column>>;

class GroupBySteps : public DeviceTest {
 protected:
  /// The state of each piece of `table` between two of `cuts`.
  std::vector<Table> partials(Table const& table, std::vector<int64_t> const& cuts,
                              std::vector<std::string> const& keys,
                              std::vector<Aggregation> const& aggregations,
                              GroupByOptions options) {
    std::vector<Table> states;
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      if (options.first_row) options.first_row = cuts[i - 1];
      Table const piece = table.slice(cuts[i - 1], cuts[i] - cuts[i - 1]);
      states.push_back(group_by_partial(piece, keys, aggregations, options, context));
    }
    return states;
  }

  Table joined(std::vector<Table> const& tables) { return concatenate(tables, {}, context); }

  /// The result of a state with no keys and this one column.
  std::string final_of(std::string const& tag, Named const& fields) {
    return readable(group_by_final(Table({{tag, Table(fields).rows()}}), {}, context).columns()[0]);
  }
};

STEPPE_RUN_ON_DEVICES(GroupBySteps);

TEST_P(GroupBySteps, AnySplitMergedInAnyOrderGivesTheOnePassAnswer) {
  Table const table = mixed_table(context, 1, 200, 12);
  auto const all = every_aggregation();
  for (bool const has_keys : {true, false}) {
    std::vector<std::string> const keys(has_keys ? 1 : 0, "name");
    auto const states =
        partials(table, {0, 1, 1, 90, 200}, keys, all, {.deterministic = has_keys, .first_row = 0});
    Table const merged = group_by_merge(joined({states[3], states[1], states[0]}), {}, context);
    EXPECT_TRUE(
        is_grouping(group_by_final(joined({states[2], merged}), {}, context), table, keys, all));
  }
}

TEST_P(GroupBySteps, WithoutRowNumbersTheOrderOfStatesStandsForThatOfRows) {
  Table const table = mixed_table(context, 2, 200, 30);
  std::vector<Aggregation> const ends{{"name", first},
                                      {"name", last, "", "keep"},
                                      {.column = "i8", .function = last, .skip_nulls = false},
                                      {"i8", count_distinct}};
  GroupByOptions const options{.where = "bytes", .ordered = true};
  auto const states = partials(table, {0, 70, 140, 200}, {"k"}, ends, options);
  for (auto const plan : every_plan()) {
    MergeOptions const in_order{.ordered = true, .plan = plan};
    Table const merged = group_by_merge(joined({states[0], states[1]}), in_order, context);
    EXPECT_TRUE(is_grouping(group_by_final(joined({merged, states[2]}), in_order, context), table,
                            {"k"}, ends, options));
  }
}

TEST_P(GroupBySteps, StatesSurviveAShuffleByKey) {
  Table const table = mixed_table(context, 3, 200, 25, 0);
  std::vector<Aggregation> const some{
      {"i64", mean}, {"f32", count_distinct}, {"name", arg_min}, {"i8", last}};
  Table const state = joined(partials(table, {0, 50, 120, 200}, {"k"}, some, {.first_row = 0}));
  auto const keys = cells_of(state["k"]);
  std::vector<Table> results;
  for (int const reducer : {0, 1, 2}) {
    std::vector<int64_t> rows;
    for (int64_t row = state.row_count(); row-- > 0;) {
      if (std::get<Int128>(keys[row]) % 3 == reducer) rows.push_back(row);
    }
    results.push_back(
        group_by_final(gather(state, column_of(context, rows), {}, context), {}, context));
  }
  EXPECT_TRUE(is_grouping(joined(results), table, {"k"}, some));
}

TEST_P(GroupBySteps, DeterministicSumsHaveTheSameBitsForAnySplitAndDevice) {
  Random random(context, 4);
  std::vector<double> values(400);
  for (int i = 0; i < 400; ++i) {
    values[i] =
        std::ldexp(static_cast<double>(random.below(1 << 30) - (1 << 29)), i % 100 * (i / 50 - 4));
  }
  Table const table(
      {{"k", column_of(context, random.rows(400, 7))}, {"v", column_of(context, values)}});
  std::vector<Aggregation> const sums{{"v", sum}, {"v", mean}};
  GroupByOptions const options{.ordered = true, .deterministic = true};
  Table const on_host = to_host(table);
  std::string const due = to_text(group_by(on_host, {"k"}, sums, options).rows());

  auto states = partials(table, {0, 130, 301}, {"k"}, sums, options);
  Table const from_host = group_by_partial(on_host.slice(301, 99), {"k"}, sums, options);
  states.push_back(to_device(from_host, device, context));
  Table state = joined(states);
  EXPECT_EQ(to_text(group_by_final(state, {.ordered = true}, context).rows()), due);

  // Merging again and again loses nothing, and the totals do not grow.
  auto const total_bytes = [&] {
    return state.columns()[1].data().children[0].data().values.size();
  };
  state = group_by_merge(state, {.ordered = true}, context);
  int64_t const bytes = total_bytes();
  for (int i = 0; i < 4; ++i) state = group_by_merge(state, {.ordered = true}, context);
  EXPECT_LE(total_bytes(), bytes + 7 * 8);
  EXPECT_EQ(to_text(group_by_final(state, {.ordered = true}, context).rows()), due);
}

TEST_P(GroupBySteps, OnlyTheFinalTotalCanOverflow) {
  Table const table({{"v", column_of<int64_t>(context, {INT64_MAX, INT64_MAX, -INT64_MAX, -5})}});
  auto const states = partials(table, {0, 2, 4}, {}, {{"v", sum}}, {});
  EXPECT_EQ(readable(group_by_final(joined(states), {}, context)["v_sum"]),
            "[9223372036854775802]");
  EXPECT_THAT([&] { group_by_final(states[0], {}, context); }, Raises<OverflowError>("'v_sum'"));
}

TEST_P(GroupBySteps, KeysAloneHaveAState) {
  Table const table = mixed_table(context, 5, 50, 9);
  Table const state = joined(partials(table, {0, 20, 50}, {"k"}, {}, {}));
  EXPECT_TRUE(is_grouping(group_by_final(state, {}, context), table, {"k"}, {}));
}

// Written out from docs/formats.md: states that were stored must stay readable.
TEST_P(GroupBySteps, ReadsVersionOne) {
  using namespace std::string_literals;
  auto const integers = [&](int64_t a, int64_t b) { return column_of<int64_t>(context, {a, b}); };
  auto const reals = [&](double a, double b) { return column_of<double>(context, {a, b}); };
  Column const totals = strings_of(context, {"\x00\x01"s, "\xfe"s});  // 256 and -2
  Column const words = strings_of(context, {"b", "a"});
  EXPECT_EQ(final_of("steppe:1:count:none:0:raise:a:b", {{"count", integers(2, 3)}}), "[5]");
  EXPECT_EQ(final_of("steppe:1:count_distinct:none:0:raise:x", {{"value", integers(4, 4)}}), "[1]");
  EXPECT_EQ(final_of("steppe:1:sum:int64:0:raise:x", {{"total", totals}}), "[254]");
  EXPECT_EQ(final_of("steppe:1:sum:float64:0:raise:x", {{"total", reals(1, 0.5)}}), "[1.5]");
  EXPECT_EQ(final_of("steppe:1:mean:decimal128:2:raise:x",
                     {{"count", integers(1, 2)}, {"total", totals}}),
            "[846667]");
  EXPECT_EQ(
      final_of("steppe:1:sum:exact:0:raise:x", {{"total", totals},
                                                {"exponent", column_of<int>(context, {-9, 1})},
                                                {"nonfinite", reals(0, 0)}}),
      "[-3.5]");
  EXPECT_EQ(final_of("steppe:1:min:none:0:raise:x", {{"value", words}}), "[a]");
  EXPECT_EQ(final_of("steppe:1:arg_max:none:0:raise:x",
                     {{"value", reals(1, 1)}, {"row", integers(8, 6)}}),
            "[6]");
  EXPECT_EQ(final_of("steppe:1:variance:none:0:raise:x", {{"count", integers(2, 2)},
                                                          {"mean", reals(1, 5)},
                                                          {"squared_deviations", reals(2, 2)}}),
            "[5]");
  EXPECT_EQ(final_of("steppe:1:first:none:0:raise:x", {{"value", words}, {"row", integers(8, 6)}}),
            "[a]");
  EXPECT_EQ(final_of("steppe:1:last:none:0:raise:x",
                     {{"value", words}, {"found", column_of<bool>(context, {true, false})}}),
            "[b]");
}

TEST_P(GroupBySteps, AVarianceCountsBeyond32Bits) {
  int64_t const count = (int64_t{1} << 32) + 3;
  EXPECT_EQ(final_of("steppe:1:variance:none:1:raise:x",
                     {{"count", column_of<int64_t>(context, {count})},
                      {"mean", column_of<double>(context, {5})},
                      {"squared_deviations", column_of<double>(context, {2.0 * (count - 1)})}}),
            "[2]");
}

TEST_P(GroupBySteps, TotalsAreBoundedByWholeBytes) {
  auto const of_integers = [&](std::string const& total) {
    return final_of("steppe:1:sum:int64:0:null:x", {{"total", strings_of(context, {total})}});
  };
  EXPECT_EQ(of_integers(std::string(15, '\xff') + '\0'), "[null]");  // 2^120 - 1
  EXPECT_EQ(of_integers(std::string(15, '\0') + '\xff'), "[null]");  // -2^120
  EXPECT_THROW(of_integers(std::string(15, '\0') + '\1'), ValueError);

  auto const of_floats = [&](std::string const& total) {
    return final_of("steppe:1:sum:exact:0:raise:x",
                    {{"total", strings_of(context, {total})},
                     {"exponent", column_of<int>(context, {-1075})},
                     {"nonfinite", column_of<double>(context, {0})}});
  };
  EXPECT_NO_THROW(of_floats(std::string(1, '\0') + '\1'));
  EXPECT_THROW(of_floats("\2"), ValueError);
}

TEST_P(GroupBySteps, WritesVersionOne) {
  Table const state = group_by_partial(
      mixed_table(context, 6, 5, 2), {"k"},
      {{.column = "d32", .function = mean, .overflow = Overflow::null}, {"f32", stddev, "s"}}, {},
      context);
  EXPECT_EQ(state.rows().type().to_string(),
            "struct<k: int32, "
            "steppe:1:mean:decimal128:2:null:d32_mean: struct<count: int64, total: large_binary>, "
            "steppe:1:stddev:none:1:raise:s: "
            "struct<count: int64, mean: float64, squared_deviations: float64>>");
}

TEST_P(GroupBySteps, RejectsWhatIsNotAState) {
  Column const ones = column_of<int64_t>(context, {1});
  auto const call = [&](std::string const& tag, Named const& fields) {
    return [=, this] { final_of(tag, fields); };
  };
  EXPECT_THAT(call("x", {{"count", ones}}),
              Raises<ValueError>("group_by_final", "no state column"));
  EXPECT_THAT(call("steppe:2:count", {{"count", ones}}), Raises<ValueError>("version 2"));
  for (char const* tag :
       {"steppe:", "steppe:1:median:none:0:raise:x", "steppe:1:sum:none:0:raise:x",
        "steppe:1:sum:duration:9:raise:x", "steppe:1:count:none:0:raise"}) {
    EXPECT_THAT(call(tag, {{"count", ones}}), Raises<ValueError>(tag, "not the name"));
  }
  EXPECT_THAT(call("steppe:1:sum:int64:0:raise:x", {{"total", ones}}),
              Raises<ValueError>("'x'", "'total'", "large_binary"));
  EXPECT_THAT(call("steppe:1:any:none:0:raise:x", {{"value", ones}}),
              Raises<ValueError>("'value'"));
  EXPECT_THAT(call("steppe:1:sum:int64:0:raise:x",
                   {{"total", strings_of(context, {std::string(40, 'a')})}}),
              Raises<ValueError>("'x'", "no input can have"));
  Table const flat({{"steppe:1:count:none:0:raise:x", ones}});
  EXPECT_THAT([&] { group_by_merge(flat, {}, context); }, Raises<ValueError>("must be a struct"));
  EXPECT_THAT([&] { group_by_partial(flat, {flat.fields()[0].name}, {}, {}, context); },
              Raises<ValueError>("named like a state column"));
}

TEST_P(GroupBySteps, AnAggregatorGivesTheOnePassAnswerAtAnyTime) {
  Table const table = mixed_table(context, 7, 400, 40);
  std::vector<Aggregation> const some{{"f64", sum},      {"i8", count_distinct},
                                      {"name", arg_max}, {"label", last, "", "keep"},
                                      {"d128", mean},    {"f32", variance}};
  GroupByOptions const options{.where = "bytes", .ordered = true, .deterministic = true};
  Aggregator early({"k"}, some, options, context);
  for (int64_t row = 0; row < 300; row += 25) early.add(table.slice(row, 25));
  EXPECT_TRUE(is_grouping(early.result(), table.slice(0, 300), {"k"}, some, options));

  GroupByOptions from_300 = options;
  from_300.first_row = 300;
  Aggregator late({"k"}, some, from_300, context);
  late.add(table.slice(300, 100));
  early.merge(late.state());
  EXPECT_TRUE(is_grouping(early.result(), table, {"k"}, some, options));
}

TEST_P(GroupBySteps, AnAggregatorRefusesWhatDoesNotFitAndCarriesOn) {
  Table const batch({{"v", column_of<int>(context, {1, 2})}});
  EXPECT_THAT([&] { Aggregator({}, {}, {.where = batch["v"]}); }, Raises<ValueError>("name"));
  Aggregator totals({}, {{"v", sum}}, {}, context);
  EXPECT_THAT([&] { return totals.result(); }, Raises<ValueError>("nothing has been added"));
  totals.add(batch);
  EXPECT_THROW(totals.add(Table({{"v", column_of<double>(context, {1})}})), TypeError);
  EXPECT_THROW(totals.merge(batch), ValueError);
  totals.add(batch);
  EXPECT_EQ(readable(totals.result()["v_sum"]), "[6]");
}

TEST_P(GroupBySteps, AnAggregatorTakesOrderedDictionariesThatConflict) {
  auto const batch = [&](std::string const& low, std::string const& high) {
    ColumnData keys = column_of<int8_t>(context, {0, 1}).data();
    keys.type = {TypeId::dictionary,
                 {.fields = {{"", TypeId::string}}, .index = TypeId::int8, .ordered = true}};
    keys.children = {strings_of(context, {low, high})};
    return Table({{"k", Column(keys)}, {"v", column_of<int>(context, {1, 10})}});
  };
  Aggregator totals({"k"}, {{"v", sum}, {"v", count_distinct}}, {.ordered = true}, context);
  totals.add(batch("a", "b"));
  totals.add(batch("b", "a"));
  EXPECT_EQ(readable(totals.result()["v_sum"]), "[11, 11]");

  totals.add(batch("a", "b"));
  Table const result = group_by_final(totals.state(), {.ordered = true}, context);
  EXPECT_EQ(readable(result["k"]), "[a, b]");
  EXPECT_EQ(readable(result["v_sum"]), "[12, 21]");
  EXPECT_EQ(readable(result["v_count_distinct"]), "[2, 2]");
}

TEST_P(GroupBySteps, AnAggregatorThatResumesMustKnowWhereItsRowsBelong) {
  Table const table({{"v", column_of<int>(context, {5, 6, 7, 1})}});
  auto const resumed = [&](Aggregate function, GroupByOptions const& options) {
    Aggregator before({}, {{"v", function}}, {}, context);
    before.add(table.slice(0, 3));
    Aggregator after({}, {{"v", function}}, options, context);
    after.merge(before.state());
    after.add(table.slice(3, 1));
    return readable(after.result().columns()[0]);
  };
  for (Aggregate const function : {first, last, arg_min, arg_max}) {
    EXPECT_THAT([&] { resumed(function, {}); }, Raises<ValueError>("first_row"));
  }
  EXPECT_EQ(resumed(last, {.first_row = 3}), "[1]");
  EXPECT_EQ(resumed(arg_min, {.first_row = 3}), "[3]");
  EXPECT_EQ(resumed(sum, {}), "[19]");
}

TEST_P(GroupBySteps, AStateDoesNotKeepTheDataOfItsInputsViews) {
  Random random(context, 8);
  std::string due;
  Table const state = [&] {
    Table const table({{"k", column_of(context, random.rows(300, 150))},
                       {"v", random.column(TypeId::string_view, 300, {.usual_length = 30})}});
    ColumnData views = table["v"].data();
    auto data = download<char>(views.view_data[0]);
    data.resize(1 << 20);
    views.view_data = {upload(context, data)};
    due = to_text(group_by(table, {"k"}, {{"v", first}}, {.ordered = true}, context).rows());
    return group_by_partial(Table({{"k", table["k"]}, {"v", Column(views)}}), {"k"}, {{"v", first}},
                            {.ordered = true}, context);
  }();
  EXPECT_LT(context.counters().live_bytes, 1 << 16);
  EXPECT_EQ(to_text(group_by_final(state, {.ordered = true}, context).rows()), due);
}

TEST_P(GroupBySteps, LargeStreamsNeedMemoryForTheirGroupsAndNotTheirRows) {
  LargeInput const input(context, 3'000'000, 20'000, Spread::uniform);
  int64_t const input_bytes = context.counters().live_bytes;
  Aggregator totals({"key"}, LargeInput::aggregations(), {.ordered = true}, context);
  int64_t most_bytes = 0;
  for (int64_t row = 0; row < 3'000'000; row += 10'000) {
    totals.add(input.table().slice(row, 10'000));
    most_bytes = std::max(most_bytes, context.counters().live_bytes - input_bytes);
  }
  EXPECT_LT(most_bytes, 20'000 * 600);
  EXPECT_TRUE(input.matches(totals.result(), true));
}

TEST_P(GroupBySteps, LargeStreamsOfNewKeysMergeEverLessOften) {
  LargeInput const input(context, 1'000'000, 1'000'000, Spread::all_distinct);
  Aggregator totals({"key"}, LargeInput::aggregations(), {.cardinality = 5000}, context);
  std::vector<int64_t> launches;
  for (int64_t row = 0; row < 1'000'000; row += 5000) {
    context.reset_counters();
    totals.add(input.table().slice(row, 5000));
    launches.push_back(context.counters().launches);
  }
  EXPECT_LE(std::ranges::count_if(launches, [&](int64_t n) { return n > launches[0] + 2; }), 8);
  EXPECT_TRUE(input.matches(totals.result(), false));
}

}  // namespace
}  // namespace steppe::test
