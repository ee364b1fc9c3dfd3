// What only run-end columns and dense unions promise when their rows are selected.
#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "steppe/select.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace steppe::test {
namespace {

STEPPE_DEVICE_SUITE(Encoded);

Type runs_type(TypeId ends, Type const& values) {
  return {TypeId::run_end_encoded, {.fields = {{"run_ends", ends, false}, {"values", values}}}};
}

Type union_type(Type const& first, Type const& second) {
  return {TypeId::dense_union, {.fields = {{"a", first}, {"b", second}}, .type_codes = {9, 4}}};
}

/// [1, 1, 2, 2, 2]
Column two_runs(Context const& context) {
  return Column(
      {.type = runs_type(TypeId::int16, TypeId::int8),
       .device = context.device(),
       .row_count = 5,
       .children = {column_of<int16_t>(context, {2, 5}), column_of<int8_t>(context, {1, 2})}});
}

std::string child_text(Column const& column, std::size_t child) {
  return to_text(column.data().children.at(child));
}

TEST_P(Encoded, NeighboursFromOneRunStayOneRun) {
  Column const picked = gather(
      two_runs(context), nullable_of<int32_t>(context, {4, 3, null, null, 0, 1, 2}), {}, context);
  EXPECT_EQ(child_text(picked, 0), "[2, 4, 6, 7]");
  EXPECT_EQ(child_text(picked, 1), "[2, null, 1, 2]");
}

TEST_P(Encoded, RunEndsWidenWhenTheyMust) {
  Column const indices = column_of(context, std::vector<int8_t>(32768, 3));
  Column const picked = gather(two_runs(context), indices, {}, context);
  EXPECT_EQ(picked.type(), runs_type(TypeId::int32, TypeId::int8));
  EXPECT_EQ(child_text(picked, 0), "[32768]");
  EXPECT_THAT([&] { gather(two_runs(context), indices, {.widen = false}, context); },
              Raises<OverflowError>("gather", "run ends reach 32768"));
}

Column one_run(Context const& context, int32_t row_count, Column const& value) {
  return Column({.type = runs_type(TypeId::int32, value.type()),
                 .device = context.device(),
                 .row_count = row_count,
                 .children = {column_of<int32_t>(context, {row_count}), value}});
}

TEST_P(Encoded, FilterDropsEmptiedRunsOfASlice) {
  Column const slice = two_runs(context).slice(1, 3);
  Column const kept = filter(slice, column_of<bool>(context, {false, true, true}), {}, context);
  EXPECT_EQ(child_text(kept, 0), "[2]");
  EXPECT_EQ(child_text(kept, 1), "[2]");
}

TEST_P(Encoded, FilterNeedsNoListOfRowsAndGatherOneForAllColumns) {
  constexpr int32_t row_count = 8192;
  Column const table =
      struct_of(std::vector(8, one_run(context, row_count, column_of<int8_t>(context, {7}))));
  std::vector<bool> bits(row_count, true);
  bits[0] = false;
  Column const mask = column_of(context, bits);
  Column const indices = filter_indices(mask, context);
  auto const expect_peak = [&](int64_t most_bytes, auto select) {
    Context const counted(device);
    Column const result = select(counted);
    EXPECT_EQ(child_text(result.data().children[7], 0), "[8191]");
    EXPECT_LT(counted.counters().peak_bytes, most_bytes);
    EXPECT_LT(counted.counters().live_bytes, row_count);
  };
  expect_peak(row_count, [&](Context const& on) { return filter(table, mask, {}, on); });
  expect_peak(10 * row_count, [&](Context const& on) { return gather(table, indices, {}, on); });
}

TEST_P(Encoded, AFilterThatRepeatsAValueWidens) {
  constexpr int32_t length = (1 << 30) + 1;
  Column const list =
      lists_of(context, {0, length}, Column({.device = device, .row_count = length}));
  Column const kept =
      filter(one_run(context, 3, list), nullable_of<bool>(context, {true, null, true}),
             {NullMask::emit}, context);
  EXPECT_EQ(child_text(kept, 0), "[1, 2, 3]");
  EXPECT_THAT(download<int64_t>(kept.data().children[1].data().offsets),
              testing::ElementsAre(0, length, length, int64_t{2} * length));
}

TEST_P(Encoded, UnionOffsetsAscendInEachChildAndNullsGoToTheFirst) {
  Column const mixed(
      {.type = union_type(TypeId::int8, TypeId::string),
       .device = device,
       .row_count = 3,
       .offsets = upload<int32_t>(context, {0, 0, 1}),
       .values = upload<int8_t>(context, {4, 9, 4}),
       .children = {column_of<int8_t>(context, {7}), strings_of(context, {"x", "y"})}});
  Column const picked =
      gather(mixed, nullable_of<int32_t>(context, {2, null, 0, 1, 2}), {}, context);
  EXPECT_THAT(download<int8_t>(picked.data().values), testing::ElementsAre(4, 9, 4, 9, 4));
  EXPECT_THAT(download<int32_t>(picked.data().offsets), testing::ElementsAre(0, 0, 1, 1, 2));
  EXPECT_EQ(child_text(picked, 0), "[null, 7]");
  EXPECT_EQ(child_text(picked, 1), R"(["y", "x", "y"])");
}

TEST_P(Encoded, AUnionWithNoFieldsCannotGiveANull) {
  Column const empty({.type = {TypeId::dense_union, {}}, .device = device});
  EXPECT_EQ(gather(empty, column_of<int8_t>(context, {}), {}, context).row_count(), 0);
  EXPECT_THAT([&] { gather(empty, nullable_of<int8_t>(context, {null}), {}, context); },
              Raises<ValueError>("no fields"));
}

TEST_P(Encoded, NestInEachOtherAndShareTheirLaunches) {
  Random random(context, 1);
  Type const runs = runs_type(TypeId::int64, union_type(TypeId::boolean, TypeId::string));
  Column const both = random.column(struct_type({runs, union_type(runs, list_type(runs))}), 90);
  auto const cost = [&](std::size_t column_count, int64_t row_count) {
    Column const table = struct_of(std::vector(column_count, both));
    std::vector<int64_t> rows = random.rows(row_count, 91);
    for (int64_t& row : rows) --row;
    Column const indices = column_of(context, rows);
    context.reset_counters();
    Column const picked = gather(table, indices, {.bounds = Bounds::null}, context);
    Counters const counters = context.counters();
    EXPECT_TRUE(holds_rows(picked, table, rows));
    return std::pair(counters.launches, counters.waits);
  };
  EXPECT_EQ(cost(1, tuned(5000, 200)), cost(6, tuned(5000, 200)));
}

}  // namespace
}  // namespace steppe::test
