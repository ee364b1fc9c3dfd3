#include "steppe/column.hpp"

#include <algorithm>
#include <functional>

#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace steppe::test {
namespace {

STEPPE_DEVICE_SUITE(Columns);

TEST_P(Columns, RefusePartsThatDoNotFit) {
  Column const numbers = nullable_of<int32_t>(context, {1, null, 3});
  Column const words = strings_of(context, {"a", "b", "c"});
  Column const pairs = struct_of({numbers, words});
  struct Case {
    Column column;
    std::function<void(ColumnData&)> spoil;
    std::string complaint;
  };
  std::vector<Case> const cases{
      {numbers, [](auto& it) { it.row_count = -1; }, "cannot have -1 rows"},
      {numbers, [](auto& it) { it.row_offset = INT64_MAX; }, "rows at offset"},
      {numbers, [](auto& it) { it.row_offset = 1; }, "needs 4 x 4 bytes in its values buffer"},
      {numbers, [](auto& it) { it.row_count = 9; }, "validity buffer, which has 1"},
      {numbers, [](auto& it) { it.null_count = 4; }, "4 nulls in 3 rows"},
      {numbers, [](auto& it) { it.offsets = it.values; }, "has no offsets buffer"},
      {numbers, [](auto& it) { it.view_data = {it.values}; }, "has no view data"},
      {numbers.slice(0, 2), [](auto& it) { it.values = it.values.slice(1, 8); }, "aligned to 4"},
      {numbers,
       [](auto& it) {
         it.device.index = 7;
         it.device.backend = Backend::cuda;
       },
       "is on cuda:7"},
      {words, [](auto& it) { it.offsets = it.offsets.slice(0, 12); }, "needs 4 x 4 bytes"},
      {pairs, [](auto& it) { it.null_count = 1; }, "no validity buffer"},
      {pairs, [](auto& it) { it.children.pop_back(); }, "needs 2 children, not 1"},
      {pairs, [](auto& it) { it.children[1] = it.children[0]; }, "child of type int32 as field 1"},
      {pairs, [](auto& it) { it.children[1] = it.children[1].slice(0, 2); }, "which has 2"},
  };
  for (Case const& bad : cases) {
    ColumnData data = bad.column.data();
    bad.spoil(data);
    EXPECT_THAT([&] { return Column(data); }, Raises<ValueError>(bad.complaint));
  }
}

TEST_P(Columns, SliceWithoutCopying) {
  Random random(context, 1);
  for (Type const& type : every_layout()) {
    Column const column = random.column(type, 20);
    Column const slice = column.slice(3, 9).slice(2, 3);
    EXPECT_TRUE(holds_rows(slice, column, std::vector<int64_t>{5, 6, 7}));
    EXPECT_EQ(slice.data().values.data(), column.data().values.data());
  }
}

TEST_P(Columns, RefuseASliceBeyondTheirRows) {
  Column const column = column_of<int8_t>(context, {1, 2, 3});
  EXPECT_EQ(column.slice(3, 0).row_count(), 0);
  EXPECT_THAT([&] { return column.slice(2, 2); }, Raises<IndexError>("2 rows from row 2"));
  EXPECT_THROW((void)column.slice(-1, 1), IndexError);
  EXPECT_THROW((void)column.slice(1, -1), IndexError);
  EXPECT_THROW((void)column.slice(INT64_MAX, INT64_MAX), IndexError);
}

TEST_P(Columns, CountAllTheirNullsInOneLaunchAndRemember) {
  Random random(context, 2);
  constexpr int64_t row_count = tuned(600'000, 1000);
  auto const is_valid = random.bits(row_count, 0.7);
  Column const column = with_validity(context, column_of(context, is_valid), is_valid);
  std::vector<Column> slices{column};
  std::vector<int64_t> expected{std::ranges::count(is_valid, false)};
  for (int64_t length = 0; length < 140; ++length) {
    int64_t const first = random.below(row_count - length);
    slices.push_back(column.slice(first, length));
    expected.push_back(
        std::count(is_valid.begin() + first, is_valid.begin() + first + length, false));
  }

  context.reset_counters();
  EXPECT_EQ(null_counts(slices, context), expected);
  EXPECT_EQ(null_counts(slices, context), expected);
  EXPECT_EQ(column.known_null_count(), expected[0]);
  EXPECT_EQ(context.counters().launches, 1);
  EXPECT_EQ(context.counters().waits, 1);
}

TEST_P(Columns, KnowTheNullsThatNeedNoCounting) {
  Column const nulls({.type = TypeId::null, .device = device, .row_count = 5});
  EXPECT_EQ(nulls.slice(1, 3).known_null_count(), 3);
  EXPECT_EQ(column_of<int8_t>(context, {1, 2}).slice(1, 1).known_null_count(), 0);

  Column const all_null = nullable_of<int8_t>(context, {null, null, null});
  EXPECT_EQ(all_null.slice(0, 2).known_null_count(), ColumnData::unknown);
  EXPECT_EQ(all_null.null_count(context), 3);
  EXPECT_EQ(all_null.slice(0, 2).known_null_count(), 2);
}

}  // namespace
}  // namespace steppe::test
