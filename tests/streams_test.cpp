// Results are ordered across streams, and memory outlives the work that uses it.
#include <thread>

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

class Streams : public DeviceTest {
 protected:
  static constexpr int64_t row_count = 300;

  /// The rows backwards. Unchecked, so that the call has the least reason to wait.
  [[nodiscard]] Column reversed(Column const& column, Context const& on) const {
    return gather(column, column_of(on, backwards), {.bounds = Bounds::unchecked}, on);
  }

  /// The same column each time, in new memory of `on`.
  static Column sample(Type const& type, Context const& on) {
    return Random(on, 4).column(type, row_count, {.usual_length = 4});
  }

  std::vector<int64_t> const forwards = first_rows(row_count);
  std::vector<int64_t> const backwards{forwards.rbegin(), forwards.rend()};
  Context const first{device, on_new_stream(device)};
  Context const second{device, on_new_stream(device)};
};
STEPPE_RUN_ON_DEVICES(Streams);

TEST_P(Streams, AResultIsReadyForAnotherStream) {
  std::vector<bool> all_but_last(row_count, true);
  all_but_last.back() = false;
  Column const mask = column_of(context, all_but_last);
  for (Type const& type : every_layout()) {
    Column const source = sample(type, context);
    EXPECT_TRUE(holds_rows(reversed(reversed(source, first), second), source, forwards));
    EXPECT_TRUE(holds_rows(filter(reversed(source, first), mask, {}, second), source,
                           std::span(backwards).first(row_count - 1)));
  }
}

TEST_P(Streams, IndicesAndMasksAreReadyForAnotherStream) {
  Column const source = sample(TypeId::int32, context);
  Column const indices = reversed(column_of(context, forwards), first);
  EXPECT_TRUE(holds_rows(gather(source, indices, {}, second), source, backwards));

  auto const bits = Random(context, 5).bits(row_count, 0.5);
  Column const mask_backwards = column_of(context, std::vector<bool>(bits.rbegin(), bits.rend()));
  EXPECT_TRUE(holds_rows(filter(source, reversed(mask_backwards, first), {}, second), source,
                         kept_rows(bits)));
  EXPECT_TRUE(holds_rows(filter_indices(reversed(mask_backwards, first), second),
                         column_of(context, forwards), kept_rows(bits)));
}

TEST_P(Streams, InputsMayBeDroppedWhileAnotherStreamReadsThem) {
  auto const bits = Random(context, 6).bits(row_count, 0.5);
  for (Type const& type : every_layout()) {
    Column const gathered = reversed(sample(type, first), second);
    first.synchronize();
    Column const filtered = filter(sample(type, first), column_of(first, bits), {}, second);
    first.synchronize();
    Column const source = sample(type, first);
    EXPECT_TRUE(holds_rows(gathered, source, backwards));
    EXPECT_TRUE(holds_rows(filtered, source, kept_rows(bits)));
  }
}

TEST_P(Streams, AdoptedMemoryIsReleasedOnlyAfterTheWorkThatReadsIt) {
  for (Context const& reader : {first, second}) {
    Context const foreign(device, on_new_stream(device));
    auto memory = std::make_shared<Buffer>(upload(foreign, forwards));
    std::weak_ptr<Buffer> const watcher = memory;
    ColumnData data{.type = TypeId::int64, .device = device, .row_count = row_count};
    data.values = first.adopt(memory->data(), memory->size(), memory);
    memory.reset();
    EXPECT_FALSE(watcher.expired());

    Column const result = reversed(Column(std::move(data)), reader);
    EXPECT_TRUE(watcher.expired());
    // The owner hands the memory to something else at once.
    Buffer const successor = upload(foreign, backwards);
    EXPECT_TRUE(holds_rows(result, column_of(context, forwards), backwards));
  }
}

TEST_P(Streams, AResultKeepsItsStreamAndResourceAlive) {
  std::weak_ptr<MemoryResource> resource;
  std::weak_ptr<void> stream;
  std::optional<Column> result;
  {
    ContextOptions options = on_new_stream(device);
    stream = options.stream_owner = std::make_shared<std::shared_ptr<void>>(options.stream_owner);
    resource = options.resource = std::make_shared<WatchedResource>(device);
    result = reversed(sample(TypeId::string, context), Context(device, options));
  }
  EXPECT_FALSE(resource.expired());
  EXPECT_FALSE(stream.expired());
  EXPECT_TRUE(holds_rows(*result, sample(TypeId::string, context), backwards));
  result.reset();
  EXPECT_TRUE(resource.expired());
}

TEST_P(Streams, ThreadsMayShareInputsAndContexts) {
  Column const source = sample(struct_type({TypeId::int32, TypeId::string}), context);
  std::vector<std::jthread> threads;
  for (Context const& on : {first, first, second, context}) {
    threads.emplace_back([&, on, seed = threads.size()] {
      Random random(on, seed);
      for (int round = 0; round < 10; ++round) {
        auto const bits = random.bits(row_count, 0.5);
        EXPECT_TRUE(
            holds_rows(filter(source, column_of(on, bits), {}, on), source, kept_rows(bits)));
        EXPECT_TRUE(holds_rows(reversed(source, on), source, backwards));
      }
    });
  }
}

TEST_P(Streams, TrimmingLeavesLiveResultsAlone) {
  Column const source = sample(TypeId::string, context);
  Column const result = reversed(reversed(source, first), first);
  first.trim();
  EXPECT_TRUE(holds_rows(result, source, forwards));
}

TEST_P(Streams, CountersFollowLiveAndPeakBytes) {
  Buffer const kept = upload(first, std::vector<char>(1024));
  upload(first, std::vector<char>(4096));
  EXPECT_EQ(first.counters().copies, 2);
  EXPECT_EQ(first.counters().live_bytes, 1024);
  EXPECT_EQ(first.counters().peak_bytes, 1024 + 4096);
  first.reset_counters();
  EXPECT_EQ(first.counters().waits, 0);
  EXPECT_EQ(first.counters().peak_bytes, 1024);
}

TEST(Devices, NamesRoundTripAndTheHostComesLast) {
  for (Device const device : devices()) EXPECT_EQ(Device::parse(device.to_string()), device);
  EXPECT_TRUE(devices().back().is_host());
}

TEST(Devices, BadNamesAndMissingDevicesRaise) {
  for (char const* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999", "cpu:0"}) {
    EXPECT_THAT([&] { Device::parse(name); }, Raises<ValueError>("not a device")) << name;
  }
  EXPECT_THAT([] { Context(Device{Backend::cuda, 999}); }, Raises<DeviceError>("cuda:999"));
}

}  // namespace
}  // namespace steppe::test
