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
using Bits = std::vector<bool>;
using Rows = std::vector<int64_t>;

constexpr std::array selectivities{0.0, 0.002, 0.02, 0.1, 0.5, 0.9, 0.995, 1.0};

class Filter : public DeviceTest {
 protected:
  /// A mask that starts at a random bit.
  Column mask_of(Bits const& bits) {
    Bits padded(random.below(40), true);
    auto const skipped = std::ssize(padded);
    padded.insert(padded.end(), bits.begin(), bits.end());
    return column_of(context, padded).slice(skipped, std::ssize(bits));
  }

  testing::AssertionResult filters(Column const& source, Bits const& bits) {
    return holds_rows(filter(source, mask_of(bits), {}, context), source, kept_rows(bits));
  }

  /// At each selectivity, with kept rows both scattered and in clusters.
  void expect_every_mask_works(Column const& source, int64_t cluster_rows) {
    for (double const share : selectivities) {
      for (int64_t const run_length : {int64_t{1}, cluster_rows}) {
        EXPECT_TRUE(filters(source, random.bits(source.row_count(), share, run_length)))
            << "keeping " << share << " in runs of " << run_length;
      }
    }
  }

  /// 0, 1, 2 and so on, but for one null.
  [[nodiscard]] Column counting(int64_t row_count, int64_t row_of_null) const {
    Bits is_valid(row_count, true);
    is_valid[row_of_null] = false;
    return with_validity(context, column_of(context, first_rows(row_count)), is_valid);
  }

  Random random{context, 2};
  Column const tens = column_of<int32_t>(context, {10, 20, 30});
};
STEPPE_RUN_ON_DEVICES(Filter);

TEST_P(Filter, DropsOrEmitsANullWhateverLiesBeneathIt) {
  for (bool const beneath : {true, false}) {
    Column const mask = with_validity(context, column_of<bool>(context, {true, beneath, true}),
                                      {true, false, true});
    EXPECT_EQ(to_text(filter(tens, mask, {}, context)), "[10, 30]");
    EXPECT_EQ(to_text(filter(tens, mask, {.null_mask = NullMask::emit}, context)),
              "[10, null, 30]");
    EXPECT_EQ(to_text(filter_indices(mask, context)), "[0, 2]");
  }
}

TEST_P(Filter, ShiftsValidityAcrossWords) {
  for (int64_t const row_count : {33, 65, 130, 257, 1025, 8193}) {
    Bits bits(row_count, true);
    bits[5] = false;
    Column const result = filter(counting(row_count, 0), mask_of(bits), {}, context);
    ASSERT_EQ(result.row_count(), row_count - 1);
    EXPECT_EQ(result.null_count(context), 1);
    EXPECT_EQ(to_text(result.slice(row_count - 2, 1)), '[' + std::to_string(row_count - 1) + ']');
  }
}

TEST_P(Filter, ReadsValidityFromTheSlicesOffset) {
  Bits bits(13, false);
  bits.resize(19, true);
  EXPECT_EQ(to_text(filter(counting(40, 35).slice(21, 19), mask_of(bits), {}, context)),
            "[34, null, 36, 37, 38, 39]");
}

TEST_P(Filter, TakesAnyNonZeroByteAsTrue) {
  for (int64_t const size : seam_sizes()) {
    int64_t const skipped = size % 17;
    Bits const bits = random.bits(size, 0.5);
    std::vector<uint8_t> bytes(skipped, 1);
    for (bool const bit : bits) bytes.push_back(bit ? 1 << random.below(8) : 0);
    Column const mask = size % 2 == 0
                            ? column_of(context, bytes)
                            : column_of(context, std::vector<int8_t>(bytes.begin(), bytes.end()));
    Column const source = random.column(TypeId::int16, size);
    EXPECT_TRUE(holds_rows(filter(source, mask.slice(skipped, size), {}, context), source,
                           kept_rows(bits)));
  }
}

TEST_P(Filter, HandlesNullsInTheMaskForEveryLayout) {
  constexpr int64_t row_count = 300;
  Bits const bits = random.bits(row_count, 0.5);
  Bits const is_valid = random.bits(row_count, 0.8);
  Rows kept;
  Rows emitted;
  for (int64_t row = 0; row < row_count; ++row) {
    if (is_valid[row] && bits[row]) kept.push_back(row);
    if (!is_valid[row] || bits[row]) emitted.push_back(is_valid[row] ? row : null_row);
  }
  for (Column const& values : {column_of(context, bits),
                               column_of(context, std::vector<int8_t>(bits.begin(), bits.end()))}) {
    Column const mask = with_validity(context, values, is_valid);
    for (Type const& type : every_layout()) {
      Column const source = random.column(type, row_count, {.null_share = 0, .usual_length = 4});
      EXPECT_TRUE(holds_rows(filter(source, mask, {}, context), source, kept));
      EXPECT_TRUE(holds_rows(filter(source, mask, {.null_mask = NullMask::emit}, context), source,
                             emitted));
    }
  }
}

TEST_P(Filter, ReturnsTheInputForAnAllTrueMask) {
  Column const result = filter(tens, mask_of({true, true, true}), {}, context);
  EXPECT_EQ(result.data().values.data(), tens.data().values.data());
}

TEST_P(Filter, KeepsTheRowCountOfATableWithoutColumns) {
  Table const table(Column({.type = struct_type({}), .device = device, .row_count = 3}));
  EXPECT_EQ(filter(table, mask_of({true, false, true}), {}, context).row_count(), 2);
}

TEST_P(Filter, RefusesAMaskOfAnotherLength) {
  for (int const length : {0, 2, 4}) {
    EXPECT_THAT([&] { filter(tens, mask_of(Bits(length)), {}, context); },
                Raises<ValueError>("filter", "mask", "3", std::to_string(length)));
  }
  EXPECT_TRUE(filters(tens, {false, true, false}));
}

TEST_P(Filter, RefusesAMaskOfAnotherType) {
  EXPECT_THAT([&] { filter(tens, tens, {}, context); }, Raises<TypeError>("filter", "int32"));
  EXPECT_THAT([&] { filter_indices(tens, context); }, Raises<TypeError>("filter_indices", "int32"));
}

TEST_P(Filter, RefusesMixedDevices) {
  for (Device const other : devices()) {
    if (other == device) continue;
    Context const elsewhere(other);
    auto const names_both = Raises<ValueError>("filter", device.to_string(), other.to_string());
    EXPECT_THAT([&] { filter(tens, column_of(elsewhere, Bits(3))); }, names_both);
    EXPECT_THAT([&] { filter(tens, mask_of(Bits(3)), {}, elsewhere); }, names_both);
    EXPECT_THAT([&] { filter_indices(mask_of(Bits(3)), elsewhere); }, names_both);
  }
  EXPECT_TRUE(filters(tens, {false, true, false}));
}

TEST_P(Filter, CopiesEveryLayoutAtEverySeam) {
  for (int64_t const size : seam_sizes()) {
    Column const source = random.column(struct_type(every_layout()), size, {.usual_length = 3});
    EXPECT_TRUE(filters(source, random.bits(size, 0.6)));
  }
}

TEST_P(Filter, KeepsOrDropsASingleRowAtEverySeam) {
  Type const type = struct_type({TypeId::int32, TypeId::boolean, TypeId::string});
  Column const source = random.column(type, seam_sizes().back() + 1);
  for (int64_t const row : seam_sizes()) {
    Bits bits(source.row_count(), row % 3 == 0);
    bits[row].flip();
    EXPECT_TRUE(filters(source, bits)) << "row " << row;
  }
}

TEST_P(Filter, CopiesEachTypeOnItsOwn) {
  for (auto const& types : {every_width(), every_layout()}) {
    for (Type const& type : types) {
      for (double const null_share : {0.0, 0.3, 1.0}) {
        Column const source = random.column(type, 300, {.null_share = null_share});
        EXPECT_TRUE(filters(source, random.bits(300, 0.7)));
      }
    }
  }
}

TEST_P(Filter, CopiesEveryWidthAtEverySelectivity) {
  expect_every_mask_works(random.column(struct_type(every_width()), 2000), 90);
}

TEST_P(Filter, CopiesRowsOfAnyLengthAtEverySelectivity) {
  Type const type = struct_type({TypeId::string, list_type(TypeId::int16),
                                 list_type(TypeId::boolean), list_type(TypeId::string)});
  for (Recipe const recipe : {Recipe{.usual_length = 0, .long_rows = 4, .long_length = 2000},
                              Recipe{.long_rows = 4, .long_length = 2000}}) {
    expect_every_mask_works(random.column(type, 600, recipe), 50);
  }
}

TEST_P(Filter, CopiesAThousandColumns) {
  EXPECT_TRUE(filters(random.column(random.wide_struct(1024), 70), random.bits(70, 0.5)));
}

TEST_P(Filter, IndicesAreThePositionsOfSetBits) {
  for (int64_t const size : seam_sizes()) {
    Column const positions = column_of(context, first_rows(size));
    for (double const share : {0.0, 0.03, 0.5, 1.0}) {
      Bits const bits = random.bits(size, share);
      EXPECT_TRUE(holds_rows(filter_indices(mask_of(bits), context), positions, kept_rows(bits)));
    }
  }
}

TEST_P(Filter, LargeColumnsOfEveryWidthAtEverySelectivity) {
  expect_every_mask_works(random.column(struct_type(every_width()), 400'003), 9'000);
}

TEST_P(Filter, LargeMasksOfManyTiles) {
  constexpr int64_t row_count = 20'000'001;
  Column const source = random.column(TypeId::int32, row_count, {.null_share = 0.01});
  Column const positions = column_of(context, first_rows(row_count));
  for (double const share : {0.0001, 0.4}) {
    Bits const bits = random.bits(row_count, share, 3);
    EXPECT_TRUE(filters(source, bits));
    EXPECT_TRUE(holds_rows(filter_indices(mask_of(bits), context), positions, kept_rows(bits)));
  }
}

TEST_P(Filter, LargeRowsOfAnyLengthAtEverySelectivity) {
  Type const type = struct_type({TypeId::string, list_type(TypeId::int32)});
  expect_every_mask_works(random.column(type, 300'000), 9'000);
  expect_every_mask_works(random.column(type, 50'000, {.long_rows = 6, .long_length = 1'000'000}),
                          3'000);
  expect_every_mask_works(random.column(type, 3'000, {.usual_length = 1'000}), 100);
}

TEST_P(Filter, LargeColumnsOfEveryLayout) {
  Column const source = random.column(struct_type(every_layout()), 150'000, {.usual_length = 5});
  for (double const share : {0.01, 0.7}) EXPECT_TRUE(filters(source, random.bits(150'000, share)));
}

}  // namespace
}  // namespace steppe::test
