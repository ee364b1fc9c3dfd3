// What gather and filter may spend, and what happens when memory runs out.
#include <functional>

#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "steppe/select.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"
#include "support/resource.hpp"

namespace steppe::test {
namespace {

using std::int64_t;

/// An operator with its indices or mask, and the rows that it should give.
struct Selection {
  std::string name;
  std::function<Column(Column const&, Context const&)> apply;
  std::vector<int64_t> rows;
};

class SelectBudget : public DeviceTest {
 protected:
  /// Selections of about `share` of `row_count` rows.
  std::vector<Selection> selections(int64_t row_count, double share) {
    auto const bits = random.bits(row_count, share);
    auto const kept = kept_rows(bits);
    auto const rows = random.rows(std::ssize(kept), row_count);
    return {{"gather",
             [indices = column_of(context, rows)](Column const& source, Context const& on) {
               return gather(source, indices, {}, on);
             },
             rows},
            {"filter",
             [mask = column_of(context, bits)](Column const& source, Context const& on) {
               return filter(source, mask, {}, on);
             },
             kept}};
  }

  /// A struct of `count` columns that are `pair`'s two in turn.
  static Column repeated(Column const& pair, int count) {
    std::vector<Column> fields;
    fields.reserve(count);
    for (int i = 0; i < count; ++i) {
      fields.push_back(pair.data().children[i % 2].slice(0, pair.row_count()));
    }
    return struct_of(fields);
  }

  /// A plan may take more scratch than the promise while it is to be had, but must not need it.
  void expect_scratch_within_promise(Column const& source, double share) {
    for (Selection const& selection : selections(source.row_count(), share)) {
      resource->byte_limit = WatchedResource::never;
      int64_t const output_bytes = [&] {
        Column const result = selection.apply(source, watched);
        return resource->live_bytes.load();
      }();
      resource->byte_limit = 2 * output_bytes + (64 << 20);
      EXPECT_TRUE(holds_rows(selection.apply(source, watched), source, selection.rows))
          << selection.name;
    }
  }

  Random random{context, 3};
  std::shared_ptr<WatchedResource> const resource = std::make_shared<WatchedResource>(device);
  Context const watched{device, {.resource = resource}};
};
STEPPE_RUN_ON_DEVICES(SelectBudget);

TEST_P(SelectBudget, LaunchesAndWaitsAreTheSameForTwoAndAThousandColumns) {
  constexpr int64_t row_count = 24;
  std::vector<Type> types = every_layout();
  types.back() = list_type(struct_type({TypeId::int8, TypeId::string}));
  for (Type const& type : types) {
    Column const pair =
        random.column(struct_type({TypeId::int64, type}), row_count, {.usual_length = 3});
    for (Selection const& selection : selections(row_count, 0.6)) {
      auto const cost = [&](int column_count) {
        Column const source = repeated(pair, column_count);
        watched.reset_counters();
        selection.apply(source, watched);
        return std::pair(watched.counters().launches, watched.counters().waits);
      };
      EXPECT_EQ(cost(1024), cost(2)) << selection.name << " of " << type.to_string();
    }
  }
}

TEST_P(SelectBudget, LaunchesAndWaitsAreTheSameForTwoAndAThousandFieldsInAList) {
  Column const pair = random.column(struct_type({TypeId::int32, TypeId::string}), 20);
  for (Selection const& selection : selections(10, 0.6)) {
    auto const cost = [&](int field_count) {
      Column const source =
          lists_of(context, {0, 1, 3, 5, 8, 9, 11, 14, 15, 18, 20}, repeated(pair, field_count));
      watched.reset_counters();
      EXPECT_TRUE(holds_rows(selection.apply(source, watched), source, selection.rows));
      return std::pair(watched.counters().launches, watched.counters().waits);
    };
    EXPECT_EQ(cost(1024), cost(2)) << selection.name;
  }
}

TEST_P(SelectBudget, AllMemoryComesFromTheContextsResource) {
  Column const source = random.column(struct_type(every_layout()), 100);
  Context const& fallback = Context::default_for(device);
  for (Selection const& selection : selections(100, 0.5)) {
    fallback.reset_counters();
    context.reset_counters();
    Column const result = selection.apply(source, watched);
    EXPECT_GT(resource->live_bytes, 0);
    EXPECT_EQ(watched.counters().live_bytes, resource->live_bytes);
    EXPECT_EQ(fallback.counters().peak_bytes, fallback.counters().live_bytes);
    EXPECT_EQ(context.counters().peak_bytes, context.counters().live_bytes);
  }
  EXPECT_EQ(resource->live_bytes, 0);
}

TEST_P(SelectBudget, ARefusedAllocationRaisesOrFallsBackAndLeaksNothing) {
  std::vector<Type> types = every_layout();
  types.back() = struct_type(every_width());
  for (Type const& type : types) {
    Column const source = random.column(type, 150, {.usual_length = 4});
    for (Selection const& selection : selections(150, 0.8)) {
      SCOPED_TRACE(selection.name + " of " + type.to_string());
      // The last round refuses nothing, and so shows that the context is still usable.
      for (int64_t refused = 0, requests = 1; refused <= requests; ++refused) {
        resource->requests = 0;
        resource->refused_request = refused;
        try {
          EXPECT_TRUE(holds_rows(selection.apply(source, watched), source, selection.rows));
        } catch (MemoryError const& error) {
          EXPECT_THAT(error.what(), testing::StartsWith(selection.name));
          ASSERT_GT(resource->requests, refused);
        }
        ASSERT_EQ(resource->live_bytes, 0) << "after refusing request " << refused;
        requests = resource->requests;
      }
    }
  }
}

TEST_P(SelectBudget, MoreMemoryNeverMakesAGatherFail) {
  constexpr int64_t row_count = tuned(10'000'000, 400);
  constexpr int64_t picked = 400;
  Column const source =
      lists_of(context, std::vector<int32_t>(row_count + 1), column_of<int8_t>(context, {}));
  auto const rows = random.rows(picked, row_count);
  Column const indices = column_of(context, rows);
  // The result takes 4 bytes a row, and the ranges that are worth keeping 8 more.
  for (int64_t const bytes_a_row : {6, 9, 11, 16}) {
    resource->byte_limit = bytes_a_row * picked;
    EXPECT_THAT(download<int32_t>(gather(source, indices, {}, watched).data().offsets),
                testing::AllOf(testing::SizeIs(picked + 1), testing::Each(0)));
  }
}

TEST_P(SelectBudget, FilterIndicesRaisesWhenMemoryIsRefused) {
  Column const mask = column_of(context, random.bits(500, 0.5));
  resource->byte_limit = 1000;
  EXPECT_THAT([&] { filter_indices(mask, watched); }, Raises<MemoryError>("filter_indices"));
  EXPECT_EQ(resource->live_bytes, 0);
}

TEST_P(SelectBudget, LargeFlatTablesNeedNoMoreScratchThanTheirOutput) {
  Column const pair = random.column(struct_type({TypeId::int64, TypeId::int32}), 6'000'000);
  for (double const share : {0.01, 0.4}) expect_scratch_within_promise(repeated(pair, 6), share);
}

TEST_P(SelectBudget, LargeColumnsOfTinyRowsNeedNoIndexList) {
  // Eight bytes of scratch for each row or element would break the promise.
  expect_scratch_within_promise(random.column(TypeId::boolean, 10'000'000), 0.99);
  expect_scratch_within_promise(
      random.column(list_type(TypeId::boolean), 12'000, {.usual_length = 2'000}), 0.99);
}

}  // namespace
}  // namespace steppe::test
