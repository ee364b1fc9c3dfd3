// What the string functions may spend, and what happens when memory runs out.
#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/resource.hpp"
#include "support/string_calls.hpp"

namespace steppe::test {
namespace {

using std::int64_t;

class StringsBudget : public DeviceTest {
 protected:
  TextInput input(int64_t row_count, int64_t row_bytes) {
    text::Texts rows(row_count);
    for (auto& row : rows) row = text::random_text(random, row_bytes, false);
    return {context, rows, 0};
  }

  /// The launches and waits of a second call, since a column remembers what the first one read.
  std::pair<int64_t, int64_t> steps(std::function<void()> const& call) {
    call();
    context.reset_counters();
    call();
    return {context.counters().launches, context.counters().waits};
  }

  Random random{context, 6};
};
STEPPE_RUN_ON_DEVICES(StringsBudget);

TEST_P(StringsBudget, LaunchesAndWaitsDoNotGrowWithTheLengthOfRows) {
  constexpr int64_t bytes = tuned(256'000, 3200);
  TextInput const shorter = input(bytes / 32, 32);
  TextInput const longer = input(2, bytes / 2);
  for (StringCall const& call : string_calls()) {
    auto const [launches, waits] = steps([&] { call.run(shorter, context); });
    EXPECT_THAT(steps([&] { call.run(longer, context); }),
                testing::Pair(testing::Le(launches), testing::Le(waits)))
        << call.name;
  }
}

TEST_P(StringsBudget, LaunchesAndWaitsDoNotGrowWithTheNumberOfColumns) {
  TextInput const in = input(20, 300);
  auto const joining = [&](int count) {
    std::vector<Column> columns;
    columns.reserve(count);
    // Each is a new column, of which nothing is known yet.
    for (int i = 0; i < count; ++i) columns.push_back(in.text.slice(i % 9, 10));
    context.reset_counters();
    strings::concatenate(columns, "-", {}, context);
    return std::pair(context.counters().launches, context.counters().waits);
  };
  EXPECT_EQ(joining(60), joining(3));
  for (auto const split : {strings::split, strings::rsplit}) {
    EXPECT_EQ(steps([&] { EXPECT_EQ(split(in.text, {"a", 29}, context).columns().size(), 30); }),
              steps([&] { split(in.text, {"a", 2}, context); }));
  }
}

TEST_P(StringsBudget, LargeInputsNeedLessThanHalfTheirSizeInScratch) {
  constexpr int64_t bytes = 2 << 20;
  for (int64_t const row_bytes : {int64_t{8}, int64_t{32}, bytes / 2}) {
    TextInput const in = input(bytes / row_bytes, row_bytes);
    for (StringCall const& call : string_calls()) {
      std::string_view const name = call.name;
      auto const size = [&](std::string_view argument, Column const& column) {
        ColumnData const& data = column.data();
        return name.find(argument) == name.npos ? 0 : data.offsets.size() + data.values.size();
      };
      int64_t const input_bytes = size("in.text", in.text) + size("in.needles", in.needles) +
                                  size("in.patterns", in.patterns) + size("in.lists", in.lists) +
                                  size("in.lists", in.lists.data().children[0]) +
                                  size("in.numbers", in.numbers);
      context.reset_counters();
      Column const result = call.run(in, context);
      EXPECT_LT(context.counters().peak_bytes - context.counters().live_bytes, input_bytes / 2)
          << name << " on rows of " << row_bytes;
    }
  }
}

TEST_P(StringsBudget, RefusedMemoryLeaksNothing) {
  TextInput const in = input(3, 20);
  auto const resource = std::make_shared<WatchedResource>(device);
  Context const watched(device, {.resource = resource});
  for (StringCall const& call : string_calls()) {
    resource->requests = 0;
    resource->refused_request = WatchedResource::never;
    call.run(in, watched);
    int64_t const request_count = resource->requests.exchange(0);
    resource->refused_request = request_count - 1;
    try {
      // A call may have a way that needs less.
      EXPECT_TRUE(holds_expected_rows(call.run(in, watched), call, in));
    } catch (MemoryError const&) {
      EXPECT_TRUE(holds_expected_rows(call.run(in, watched), call, in));
    }
    watched.synchronize();
    EXPECT_EQ(watched.counters().live_bytes, 0) << call.name;
  }
}

}  // namespace
}  // namespace steppe::test
