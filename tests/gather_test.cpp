#include <algorithm>
#include <limits>

#include "steppe/error.hpp"
#include "steppe/select.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace steppe::test {
namespace {

using std::int32_t;
using std::int64_t;
using Rows = std::vector<int64_t>;

/// Calls `visit` with a zero of each integer type.
template <class Visit>
void for_each_index_type(Visit visit) {
  std::apply(
      [&](auto... zeros) { (visit(zeros), ...); },
      std::tuple<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>{});
}

class Gather : public DeviceTest {
 protected:
  /// Indices with a null for each `null_row`.
  [[nodiscard]] Column indices_of(Rows const& rows) const {
    std::vector<bool> is_valid;
    for (int64_t const row : rows) is_valid.push_back(row != null_row);
    Column const indices = column_of(context, rows);
    return std::ranges::count(rows, null_row) == 0 ? indices
                                                   : with_validity(context, indices, is_valid);
  }

  [[nodiscard]] testing::AssertionResult gathers(Column const& source, Rows const& rows) const {
    return holds_rows(gather(source, indices_of(rows), {}, context), source, rows);
  }

  [[nodiscard]] std::string gathered(Column const& source, Column const& indices,
                                     GatherOptions options = {}) const {
    return to_text(gather(source, indices, options, context));
  }

  Rows with_some_nulls(Rows rows) {
    for (int64_t& row : rows) row = random.below(7) == 0 ? null_row : row;
    return rows;
  }

  /// One list of `length` nulls, which take no memory.
  [[nodiscard]] Column long_list(int32_t length) const {
    return lists_of(context, {0, length}, Column({.device = device, .row_count = length}));
  }

  Random random{context, 1};
  Column const tens = column_of<int32_t>(context, {10, 20, 30});
};
STEPPE_RUN_ON_DEVICES(Gather);

TEST_P(Gather, ReadsASlicedStructFromItsOffset) {
  Column const source =
      struct_of({column_of<int32_t>(context, {1, 2, 3}), strings_of(context, {"a", "bé", null})});
  EXPECT_EQ(gathered(source.slice(1, 2), indices_of({1, 0})), R"([{3, null}, {2, "bé"}])");
}

TEST_P(Gather, MakesNullsInASourceThatHasNoValidity) {
  Column const source = struct_of({column_of<int32_t>(context, {4, 5})});
  EXPECT_EQ(gathered(source, indices_of({1, 2, null_row}), {.bounds = Bounds::null}),
            "[{5}, null, null]");
}

TEST_P(Gather, KeepsTheTypeOfEmptyListsAndResults) {
  Column const source = lists_of(context, {0, 1, 1}, strings_of(context, {"k"}));
  EXPECT_EQ(gathered(source, indices_of({1})), "[[]]");
  EXPECT_TRUE(gathers(source, {1}));
  EXPECT_TRUE(gathers(source, {}));
}

TEST_P(Gather, KeepsANullStructApartFromAStructOfNulls) {
  Column const fields = struct_of({nullable_of<int32_t>(context, {null, 1})});
  EXPECT_EQ(gathered(with_validity(context, fields, {true, false}), indices_of({1, 0})),
            "[null, {null}]");
}

TEST_P(Gather, KeepsTheRowCountOfATableWithoutColumns) {
  Table const table(Column({.type = struct_type({}), .device = device, .row_count = 3}));
  EXPECT_EQ(gather(table, indices_of({2, 2, 0, 1}), {}, context).row_count(), 4);
  EXPECT_THAT([&] { gather(table, indices_of({3}), {}, context); }, Raises<IndexError>("gather"));
}

TEST_P(Gather, GivesNullsFromAnEmptySource) {
  for (Type const& type : every_layout()) {
    Column const source = random.column(type, 0, {.is_sliced = false});
    Rows const nulls(3, null_row);
    EXPECT_TRUE(gathers(source, nulls));
    EXPECT_TRUE(holds_rows(gather(source, indices_of({0, 1, 2}), {.bounds = Bounds::null}, context),
                           source, nulls));
  }
}

TEST_P(Gather, SharesDictionariesAndViewData) {
  Type const encoded(TypeId::dictionary, {.fields = {{"values", TypeId::string}}});
  Column const source = random.column(struct_type({encoded, TypeId::string_view}), 50);
  Column const result = gather(source, indices_of({4, 2}), {}, context);
  auto const shared_buffers = [](Column const& column) {
    auto const& fields = column.data().children;
    return std::pair(fields[0].data().children[0].data().values.data(),
                     fields[1].data().view_data.at(0).data());
  };
  EXPECT_EQ(shared_buffers(result), shared_buffers(source));
}

TEST_P(Gather, TakesSlicedIndicesOfEveryIntegerType) {
  for_each_index_type([&]<class Index>(Index) {
    Column const indices = nullable_of<Index>(context, {77, 2, null, 0, 2}).slice(1, 4);
    EXPECT_EQ(gathered(tens, indices), "[30, null, 10, 30]") << indices.type().to_string();
  });
}

TEST_P(Gather, ReadsTheTopBitOfAnUnsignedIndexAsAValue) {
  Column const source = column_of(context, first_rows(40001));
  EXPECT_EQ(gathered(source, column_of<uint8_t>(context, {200})), "[200]");
  EXPECT_EQ(gathered(source, column_of<uint16_t>(context, {40000})), "[40000]");
}

TEST_P(Gather, ChecksBoundsAtTheIndexsOwnWidth) {
  for_each_index_type([&]<class Index>(Index) {
    using Limits = std::numeric_limits<Index>;
    // The last two would be in range if they lost their upper half.
    std::vector<Index> bad{3, Limits::max(), static_cast<Index>(-1),
                           static_cast<Index>(Index{1} << (4 * sizeof(Index))),
                           static_cast<Index>(Index{1} << (8 * sizeof(Index) - 1))};
    for (Index const index : bad) {
      Column const indices = column_of<Index>(context, {1, index});
      EXPECT_THAT([&] { gather(tens, indices, {}, context); },
                  Raises<IndexError>("gather", std::to_string(index)));
      EXPECT_EQ(gathered(tens, indices, {.bounds = Bounds::null}), "[20, null]") << +index;
    }
  });
}

TEST_P(Gather, NamesTheFirstBadIndex) {
  for (Type const& type : {Type(TypeId::int32), Type(TypeId::string), Type(TypeId::null)}) {
    Column const source = random.column(type, 10);
    Rows rows = random.rows(20000, 10);
    for (std::size_t i = 4321; i < rows.size(); i += 7) rows[i] = 55;
    rows[4321] = 987654;
    EXPECT_THAT([&] { gather(source, indices_of(rows), {}, context); },
                Raises<IndexError>("gather", "987654", "4321"));
    EXPECT_TRUE(gathers(source, {9, 0}));
  }
}

TEST_P(Gather, WrapsNegativeIndicesOnceWhenAsked) {
  Column const indices = column_of<int8_t>(context, {-1, -3, 1, -4});
  EXPECT_EQ(gathered(tens, indices, {.bounds = Bounds::null, .negative = Negative::wrap}),
            "[30, 10, 20, null]");
  EXPECT_THAT([&] { gather(tens, indices, {.negative = Negative::wrap}, context); },
              Raises<IndexError>("-4"));
}

TEST_P(Gather, NeverWrapsAnUnsignedIndex) {
  Column const indices = column_of<uint64_t>(context, {std::numeric_limits<uint64_t>::max()});
  EXPECT_EQ(gathered(tens, indices, {.bounds = Bounds::null, .negative = Negative::wrap}),
            "[null]");
}

TEST_P(Gather, StaysInBoundsWhenUnchecked) {
  Column const indices = column_of<int64_t>(context, {3, int64_t{1} << 40, -9, 20, 1});
  for (Type const& type : every_layout()) {
    Column const source = random.column(type, 20);
    Column const result = gather(source, indices, {.bounds = Bounds::unchecked}, context);
    EXPECT_NO_THROW(to_text(result));
    EXPECT_TRUE(holds_rows(result.slice(0, 1), source, Rows{3}));
    EXPECT_TRUE(holds_rows(result.slice(4, 1), source, Rows{1}));
  }
}

TEST_P(Gather, RefusesIndicesThatAreNotIntegers) {
  EXPECT_THAT([&] { gather(tens, column_of<double>(context, {1.0}), {}, context); },
              Raises<TypeError>("gather", "indices"));
}

TEST_P(Gather, RefusesMixedDevices) {
  for (Device const other : devices()) {
    if (other == device) continue;
    Context const elsewhere(other);
    auto const names_both = Raises<ValueError>("gather", device.to_string(), other.to_string());
    EXPECT_THAT([&] { gather(tens, column_of<int32_t>(elsewhere, {0})); }, names_both);
    EXPECT_THAT([&] { gather(tens, indices_of({0}), {}, elsewhere); }, names_both);
  }
  EXPECT_TRUE(gathers(tens, {0}));
}

TEST_P(Gather, WidensListOffsetsOnlyPastTheirLimit) {
  constexpr int32_t most = std::numeric_limits<int32_t>::max();
  Column const source = lists_of(context, {0, 1, most}, long_list(most).data().children[0]);
  EXPECT_EQ(gather(source, indices_of({1, 0}), {}, context).type(), source.type());

  Column const wide = gather(source, indices_of({1, 0, 0}), {}, context);
  ASSERT_EQ(wide.type(), source.type().widened());
  EXPECT_THAT(download<int64_t>(wide.data().offsets.slice(0, 32)),
              testing::ElementsAre(0, most - 1, most, most + int64_t{1}));
  EXPECT_EQ(wide.data().children[0].row_count(), most + int64_t{1});
}

TEST_P(Gather, WidensTheFieldOfAParentToo) {
  Table const table({{"long", long_list(1 << 30)}, {"short", long_list(2)}});
  Table const result = gather(table, indices_of({0, 0, 0}), {}, context);
  EXPECT_EQ(result.fields()[0].type.id(), TypeId::large_list);
  EXPECT_EQ(result["long"].type().id(), TypeId::large_list);
  EXPECT_TRUE(holds_rows(result["short"], table["short"], Rows{0, 0, 0}));
}

TEST_P(Gather, RaisesWhereItMayNotWiden) {
  EXPECT_THAT([&] { gather(long_list(1 << 30), indices_of({0, 0}), {.widen = false}, context); },
              Raises<OverflowError>("gather"));
  Column const text = strings_of(context, {std::string(512 << 10, 'x')});
  EXPECT_THAT([&] { gather(text, indices_of(Rows(4100)), {.widen = false}, context); },
              Raises<OverflowError>("gather"));
}

TEST_P(Gather, LargeStringsWidenPastTwoGibibytes) {
  constexpr int64_t length = 512 << 10;
  std::string text(length, ' ');
  for (char& letter : text) letter = static_cast<char>('a' + random.below(26));
  Column const result = gather(strings_of(context, {text}), indices_of(Rows(4100)), {}, context);

  ASSERT_EQ(result.type().id(), TypeId::large_string);
  auto const offsets = download<int64_t>(result.data().offsets);
  for (int64_t row = 0; row <= 4100; ++row) ASSERT_EQ(offsets.at(row), row * length);
  for (int64_t const row : {0, 4095, 4096, 4099}) {
    auto const bytes = download<char>(result.data().values.slice(row * length, length));
    EXPECT_TRUE(std::ranges::equal(bytes, text)) << "row " << row;
  }
}

TEST_P(Gather, CopiesEveryLayoutAtEverySeam) {
  Column const source = random.column(struct_type(every_layout()), 150, {.usual_length = 3});
  for (int64_t const size : seam_sizes()) {
    Rows const rows = random.rows(size, source.row_count());
    EXPECT_TRUE(gathers(source, size % 2 == 0 ? rows : with_some_nulls(rows)));
  }
}

TEST_P(Gather, CopiesEachTypeOnItsOwn) {
  for (auto const& types : {every_width(), every_layout()}) {
    for (Type const& type : types) {
      for (double const null_share : {0.0, 0.3, 1.0}) {
        Column const source = random.column(type, 300, {.null_share = null_share});
        EXPECT_TRUE(gathers(source, random.rows(333, 300)));
        EXPECT_TRUE(gathers(source, with_some_nulls(random.rows(70, 300))));
      }
    }
  }
}

TEST_P(Gather, CopiesRowsOfAnyLength) {
  Type const type = struct_type({TypeId::string, list_type(TypeId::int16),
                                 list_type(TypeId::boolean), list_type(TypeId::string)});
  for (Recipe const recipe :
       {Recipe{.usual_length = 0}, Recipe{.usual_length = 1},
        Recipe{.usual_length = 0, .long_rows = 4, .long_length = 3000},
        Recipe{.long_rows = 4, .long_length = 3000}, Recipe{.usual_length = 70}}) {
    Column const source = random.column(type, 200, recipe);
    EXPECT_TRUE(gathers(source, with_some_nulls(random.rows(300, 200))));
    EXPECT_TRUE(gathers(source, first_rows(200)));
    EXPECT_TRUE(gathers(source, Rows(40, random.below(200))));
  }
}

TEST_P(Gather, CopiesAThousandColumns) {
  Column const source = random.column(random.wide_struct(1024), 40);
  EXPECT_TRUE(gathers(source, {17}));
  EXPECT_TRUE(gathers(source, with_some_nulls(random.rows(70, 40))));
}

TEST_P(Gather, LargeSourcesOfEveryWidthInAnyOrder) {
  constexpr int64_t row_count = 1'200'000;
  Column const source = random.column(struct_type(every_width()), row_count);
  Rows rows = random.rows(2 * row_count + 1, row_count);
  EXPECT_TRUE(gathers(source, with_some_nulls(rows)));
  rows.resize(row_count / 3);
  std::ranges::sort(rows);
  EXPECT_TRUE(gathers(source, rows));
}

TEST_P(Gather, LargeNarrowTablesBeyondTheCache) {
  constexpr int64_t row_count = 9'000'000;
  Type const type = struct_type({TypeId::int64, TypeId::int32, TypeId::int8, TypeId::boolean});
  for (double const null_share : {0.0, 0.1}) {
    Column const source = random.column(type, row_count, {.null_share = null_share});
    Rows const rows = random.rows(row_count / 2, row_count);
    EXPECT_TRUE(gathers(null_share == 0 ? source.data().children[0] : source, rows));
  }
}

TEST_P(Gather, LargeRowsOfAnyLength) {
  Type const type = struct_type({TypeId::string, list_type(TypeId::int32)});
  for (auto const& [row_count, recipe] :
       {std::pair{1'500'000, Recipe{}},
        {200'000, Recipe{.long_rows = 8, .long_length = 3'000'000}},
        {400'000, Recipe{.usual_length = 0, .long_rows = 200, .long_length = 20'000}},
        {50'000, Recipe{.usual_length = 300}},
        {1'000, Recipe{.usual_length = 20'000}}}) {
    Column const source = random.column(type, row_count, recipe);
    EXPECT_TRUE(gathers(source, with_some_nulls(random.rows(row_count, row_count))));
  }
}

TEST_P(Gather, LargeColumnsOfEveryLayout) {
  Column const source = random.column(struct_type(every_layout()), 100'000, {.usual_length = 5});
  EXPECT_TRUE(gathers(source, with_some_nulls(random.rows(150'000, 100'000))));
}

}  // namespace
}  // namespace steppe::test
