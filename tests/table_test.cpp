#include "steppe/table.hpp"

#include "steppe/error.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"

namespace steppe::test {
namespace {

using Named = std::vector<std::pair<std::string, Column>>;

STEPPE_DEVICE_SUITE(Tables);

TEST_P(Tables, FindAColumnOnlyByAnUnambiguousName) {
  Column const numbers = column_of<int8_t>(context, {1, 2});
  Table const table(
      Named{{"n", numbers}, {"word", strings_of(context, {"a", null})}, {"n", numbers}});
  EXPECT_EQ(to_text(table["word"]), R"(["a", null])");
  EXPECT_THAT([&] { return table["verb"]; }, Raises<KeyError>("no column is called 'verb'"));
  EXPECT_THAT([&] { return table["n"]; }, Raises<KeyError>("2 columns are called 'n'"));
}

TEST_P(Tables, RefuseColumnsOfDifferentLengthsOrDevices) {
  Column const two = column_of<int8_t>(context, {1, 2});
  EXPECT_THAT([&] { return Table(Named{{"a", two}, {"b", two.slice(0, 1)}}); },
              Raises<ValueError>("'b' has 1 rows but 'a' has 2"));
  if (device.is_host()) return;
  Column const on_host = column_of<int8_t>(Context(Device{}), {1, 2});
  EXPECT_THAT([&] { return Table(Named{{"a", two}, {"b", on_host}}); },
              Raises<ValueError>("'b' is on cpu"));
}

TEST_P(Tables, PushAStructsSliceDownToItsFields) {
  Column const rows = with_validity(context, struct_of({column_of<int8_t>(context, {1, 2, 3, 4})}),
                                    {false, true, true, true});
  Table const table(rows.slice(1, 2));
  EXPECT_EQ(to_text(table["f0"]), "[2, 3]");
  EXPECT_EQ(table.rows().data().row_offset, 0);
  EXPECT_FALSE(table.rows().data().validity);

  EXPECT_THAT([&] { return Table(rows); }, Raises<ValueError>("null rows"));
  EXPECT_THAT([&] { return Table(table["f0"]); }, Raises<TypeError>("a struct, not int8"));
}

TEST_P(Tables, KeepTheirMetadataAndRowCountWithNoColumns) {
  Metadata const metadata{{"origin", "sensor"}};
  Table const table(Column({.type = struct_type({}), .device = device, .row_count = 9}), metadata);
  EXPECT_EQ(table.slice(2, 5).row_count(), 5);
  EXPECT_EQ(table.slice(2, 5).metadata(), metadata);
  EXPECT_EQ(Table(Named{}).row_count(), 0);
}

}  // namespace
}  // namespace steppe::test
