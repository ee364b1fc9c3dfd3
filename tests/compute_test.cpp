// Reaches every element-wise kernel, over several tiles. tests/python/test_compute.py has the
// exact oracles for all pairs of types.
#include "steppe/compute.hpp"

#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/groups.hpp"

namespace steppe::compute {
namespace {

using test::Cell;
using test::column_of;
using test::null;
using test::Raises;
using test::readable;

STEPPE_DEVICE_SUITE(Compute);

/// Two whole tiles, whole batches and single rows.
constexpr int64_t row_count = tuned(2 * 8192 + 300, 777);

Type decimal(int precision, int scale) {
  return Type(TypeId::decimal128, {.precision = precision, .scale = scale});
}

template <class Expected>
void expect_rows(Column const& column, Expected expected) {
  std::vector<Cell> const cells = test::cells_of(column);
  ASSERT_EQ(cells.size(), row_count);
  for (int64_t row = 0; row < row_count; ++row)
    ASSERT_TRUE(cells[row] == Cell(expected(row))) << row;
}

TEST_P(Compute, EachDomainGivesEveryRow) {
  using test::Int128;
  Column const rows = column_of(context, test::first_rows(row_count));
  Column const cents = cast(rows, decimal(20, 2), Rounding::raise, context);
  Column const quarters = divide(rows, 4, context);
  expect_rows(subtract(7, rows, context), [](int64_t i) { return Int128{7 - i}; });
  expect_rows(multiply(cents, cents, context), [](int64_t i) { return Int128{i * i * 10'000}; });
  expect_rows(divide(cents, 8, context), [](int64_t i) { return Int128{i * 125'000}; });
  expect_rows(cast(rows, TypeId::float32, Rounding::raise, context),
              [](int64_t i) { return 1.0 * i; });
  expect_rows(cast(quarters, decimal(9, 2), Rounding::raise, context),
              [](int64_t i) { return Int128{i * 25}; });
  expect_rows(cast(quarters, TypeId::int16, Rounding::truncate, context),
              [](int64_t i) { return Int128{i / 4}; });
  auto const is_late = [](int64_t i) { return Int128{i > 500}; };
  expect_rows(compare(rows, Comparison::greater, 500, context), is_late);
  expect_rows(compare(500, Comparison::less, cents, context), is_late);
  expect_rows(logical_not(compare(quarters, Comparison::less_equal, 125, context), context),
              is_late);
}

TEST_P(Compute, TheFirstBadRowIsNamed) {
  Column const rows = column_of(context, test::first_rows(row_count));
  EXPECT_THAT([&] { cast(rows, TypeId::uint8, Rounding::raise, context); },
              Raises<OverflowError>("cast: row 256 ", "uint8"));
  EXPECT_THAT([&] { divide(1, subtract(rows, row_count - 1, context), context); },
              Raises<ValueError>("row " + std::to_string(row_count - 1) + " divides by zero"));
  EXPECT_THAT([] { Scalar(TypeId::date32, int64_t{1} << 31); }, Raises<OverflowError>("date32"));
}

TEST_P(Compute, OnlyWhatCanFailWaits) {
  Column const rows = column_of<int32_t>(context, {1, 2});
  auto const cost_of = [&](auto work) {
    context.reset_counters();
    work();
    return std::pair(context.counters().launches, context.counters().waits);
  };
  using Cost = std::pair<int64_t, int64_t>;
  EXPECT_EQ(cost_of([&] { add(rows, rows, context); }), Cost(1, 1));
  EXPECT_EQ(cost_of([&] { add(rows, 0.5, context); }), Cost(1, 0));
  EXPECT_EQ(cost_of([&] { add(rows, Scalar(decimal(2, 1), 5), context); }), Cost(1, 0));
  EXPECT_EQ(cost_of([&] { compare(rows, Comparison::equal, rows, context); }), Cost(1, 0));
}

TEST_P(Compute, TextDiffersAnywhere) {
  std::string const same(3000, 'a');
  Column const left = test::strings_of(context, {"", same + "b" + same, same, null, same});
  Column const right = test::strings_of(context, {"a", same + "c", same, "", same + "a"});
  EXPECT_EQ(readable(compare(left, Comparison::less, right, context)), "[1, 1, 0, null, 1]");
  EXPECT_EQ(readable(compare(same, Comparison::equal, left, context)), "[0, 0, 1, null, 1]");
}

TEST_P(Compute, NullListsHaveNoItems) {
  Column const lists = test::with_validity(
      context, test::lists_of(context, {0, 2, 3, 3, 4}, column_of<int8_t>(context, {5, 6, 7, 8})),
      {true, false, true, true});
  EXPECT_EQ(readable(is_null(lists, context)), "[0, 1, 0, 0]");
  EXPECT_EQ(readable(list_lengths(lists, context)), "[2, null, 0, 1]");
  EXPECT_EQ(readable(list_flatten(lists, context)), "[5, 6, 8]");
  EXPECT_EQ(readable(list_parents(lists, context)), "[0, 0, 3]");
}

}  // namespace
}  // namespace steppe::compute
