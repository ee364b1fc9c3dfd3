// The C++ examples of docs/. tests/python/test_examples.py checks that they are the same text.
#include <array>

#include "steppe/steppe.hpp"
#include "support/columns.hpp"
#include "support/oracle.hpp"

namespace steppe {
namespace {

TEST(Docs, ApiExample) {
  std::vector<std::int64_t> const rain{763, 13, 722};
  Context const host(Device{});
  Column const column({.type = TypeId::int64,
                       .row_count = 3,
                       .values = host.copy_from_host(std::as_bytes(std::span(rain)))});
  Table const table = to_device(Table({{"rain", column}}));

  // No row has these numbers, so each gives a null.
  Table const missed = gather(table, table["rain"], {.bounds = Bounds::null});
  std::array const pieces{table.slice(1, 2), missed};
  Table const result = to_host(concatenate(pieces));  // 13, 722, null, null, null

  EXPECT_EQ(test::to_text(result["rain"]), "[13, 722, null, null, null]");
}

TEST(Docs, InteropExample) {
  Context const context(default_device());
  Table const table({{"rain", test::column_of<std::int64_t>(context, {763, 13})}});

  ArrowSchema schema;
  ArrowDeviceArray array;
  to_arrow(table, &schema, &array);  // as any other producer would fill them
  Table const shared = from_arrow(&schema, &array).table();

  DLManagedTensorVersioned* const tensor = to_dlpack(shared["rain"], {.stream = context.stream()});
  Column const rain = from_dlpack(tensor, Booleans::bits, context);

  EXPECT_EQ(test::to_text(rain), "[763, 13]");
  EXPECT_EQ(rain.data().values.data(), table["rain"].data().values.data());
}

}  // namespace
}  // namespace steppe
