// The C++ examples of docs/. tests/python/test_examples.py checks that they are the same text.
#include <gmock/gmock.h>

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

TEST(Docs, ComputeExample) {
  Context const context(default_device());
  ColumnData days = test::column_of<std::int32_t>(context, {19753, 19754}).data();
  days.type = TypeId::date32;
  Table const table({{"price", test::column_of<double>(context, {10, 2})},
                     {"discount", test::column_of<double>(context, {0.5, 0})},
                     {"day", Column(days)}});

  Column const paid = compute::multiply(table["price"], compute::subtract(1, table["discount"]));
  compute::Scalar const february(TypeId::date32, 19754);
  Column const is_wanted = compute::compare(table["day"], compute::Comparison::less, february);

  EXPECT_EQ(test::download<double>(filter(paid, is_wanted).data().values), std::vector{5.0});
}

TEST(Docs, StreamingExample) {
  Context const host(Device{});
  ArrowArrayStream stream;
  to_arrow(Table({{"lang", test::column_of<std::int8_t>(host, {7, 7})},
                  {"score", test::column_of<std::int64_t>(host, {4, 3})}}),
           &stream);

  ChunkReader reader(&stream);
  Aggregator aggregator({"lang"}, {{"score", Aggregate::max}});
  while (auto const chunk = reader.next()) aggregator.add(to_device(chunk->table()));

  EXPECT_EQ(test::to_text(aggregator.result()["score_max"]), "[4]");
}

TEST(Docs, GroupByExamples) {
  Context const context(default_device());
  Table const table(
      {{"lang", test::column_of<std::int8_t>(context, {7, 8, 7, 9, 7})},
       {"score", test::nullable_of<std::int64_t>(context, {4, 3, test::null, 5, 2})},
       {"is_spam", test::column_of<bool>(context, {false, false, true, true, true})}});

  std::vector<Aggregation> const wanted{
      {"score", Aggregate::mean},
      {.column = "", .function = Aggregate::count_all, .name = "spam", .where = "is_spam"}};
  Table const result = group_by(table, {"lang"}, wanted, {.ordered = true});

  Aggregator aggregator({"lang"}, wanted, {.ordered = true});
  for (Table const& batch : {table.slice(0, 2), table.slice(2, 3)}) aggregator.add(batch);
  Table const streamed = aggregator.result();

  EXPECT_EQ(test::to_text(result["spam"]), "[2, 0, 1]");
  EXPECT_EQ(test::to_text(streamed.rows()), test::to_text(result.rows()));
}

TEST(Docs, TDigestExample) {
  Context const context(default_device());
  Table const table({{"host", test::column_of<std::int8_t>(context, {7, 8, 7, 7})},
                     {"ms", test::column_of<std::int32_t>(context, {12, 30, 95, 11})}});

  Column const digest = tdigest(table["ms"]);
  Column const quartiles = percentile_approx(digest, {0.25, 0.5, 0.75});
  Table const medians =
      group_by(table, {"host"},
               {{.column = "ms", .function = Aggregate::percentile_approx, .percentiles = {0.5}}});

  auto const answers = [](Column const& lists) {
    return test::download<double>(lists.data().children[0].data().values);
  };
  EXPECT_THAT(answers(quartiles), testing::ElementsAre(11, 12, 30));
  EXPECT_THAT(answers(medians.columns()[1]), testing::UnorderedElementsAre(12, 30));
}

TEST(Docs, StringsExample) {
  Context const context(default_device());
  Column const lines = test::strings_of(context, {"  größe=a=b", "name"});

  Column const trimmed = strings::strip(lines, strings::Side::left);
  Table const fields = strings::split(trimmed, {.separator = "=", .maxsplit = 1});
  Column const keys = strings::to_upper(fields["0"], {.widen = false}, context);

  EXPECT_EQ(test::to_text(keys), R"(["GRÖSSE", "NAME"])");
  EXPECT_EQ(test::to_text(fields["1"]), R"(["a=b", null])");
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
