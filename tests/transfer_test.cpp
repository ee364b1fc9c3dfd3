// Moves between the host and a device, and streams that are read a chunk at a time.
#include <numeric>
#include <thread>

#include "exec/staging.hpp"
#include "steppe/interop.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/resource.hpp"

namespace steppe {
namespace {

using exec::Staging;

STEPPE_DEVICE_SUITE(Transfer);

Context const& host() { return Context::default_for({}); }

std::vector<uint8_t> pattern(int64_t size, int seed) {
  std::vector<uint8_t> bytes(251);
  std::iota(bytes.begin(), bytes.end(), seed);
  while (std::ssize(bytes) < size) {
    bytes.resize(2 * bytes.size());
    std::copy_n(bytes.data(), bytes.size() / 2, bytes.data() + bytes.size() / 2);
  }
  bytes.resize(size);
  return bytes;
}

Table table_of(int column_count, int64_t rows) {
  std::vector<std::pair<std::string, Column>> columns;
  for (int i = 0; i < column_count; ++i)
    columns.emplace_back(std::to_string(i), test::column_of(host(), pattern(rows, i)));
  return Table(columns);
}

bool has_patterns(Table const& table) {
  int seed = 0;
  return std::ranges::all_of(table.columns(), [&](Column const& column) {
    return test::download<uint8_t>(column.data().values, host()) ==
           pattern(table.row_count(), seed++);
  });
}

TEST_P(Transfer, BuffersOfAnySizeCrossTheBlocksOfTheRing) {
  int64_t const block = Staging::block_bytes;
  for (int64_t const rows :
       {int64_t{1}, block / 3, block, block + 1, block * (Staging::block_count + 1) + 5}) {
    Table const moved = to_device(table_of(4, rows), device, context);
    EXPECT_TRUE(has_patterns(to_host(moved, context))) << rows;
  }
}

TEST_P(Transfer, CopiesFollowTheBytesAndNotTheColumns) {
  if (device.is_host()) GTEST_SKIP();
  Table const moved = to_device(table_of(60, 9), device, context);
  EXPECT_EQ(context.counters().copies, 1);
  context.reset_counters();
  EXPECT_TRUE(has_patterns(to_host(moved, context)));
  EXPECT_EQ(context.counters().copies, 2);  // one tells the device what to pack
  EXPECT_EQ(context.counters().waits, 1);
}

TEST_P(Transfer, ThreadsDoNotShareARing) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      EXPECT_TRUE(
          has_patterns(to_host(to_device(table_of(3, Staging::block_bytes), device, context))));
    });
  }
}

TEST_P(Transfer, ChunksAreJoinedAlsoWhereTheyFitOnlyOnce) {
  Column const whole = table_of(1, 30'000).columns()[0];
  std::vector const chunks{whole.slice(0, 10'001), whole.slice(0, 0), whole.slice(10'001, 19'999)};
  for (int64_t const room : {1 << 20, 45'000}) {
    auto const resource = std::make_shared<test::WatchedResource>(device);
    resource->byte_limit = room;
    Context const tight(device, {.resource = resource});
    Column const joined = to_device(chunks, device, tight);
    EXPECT_EQ(joined.device(), device);
    EXPECT_TRUE(has_patterns(Table({{"0", to_host(joined)}})));
  }
  EXPECT_THAT([&] { to_device(std::span<Column const>(), device); },
              test::Raises<ValueError>("no chunks"));
}

TEST_P(Transfer, ADownloadNeedsNoRoomOnTheDevice) {
  auto const resource = std::make_shared<test::WatchedResource>(device);
  resource->byte_limit = 0;
  Table const moved = to_device(table_of(60, 9), device, context);
  Context const full(device, {.resource = resource});
  EXPECT_TRUE(has_patterns(to_host(moved, full)));
  Column const text = test::strings_of(context, {std::string(200'000, 'a'), "b"});
  EXPECT_EQ(test::to_text(to_host(text.slice(1, 1), full)), test::to_text(text.slice(1, 1)));
}

TEST_P(Transfer, ByteCountFollowsASlice) {
  Column const text = test::strings_of(context, {std::string(5000, 'a'), "b", "c"});
  EXPECT_NEAR(byte_count(text), 5000, 64);
  EXPECT_LT(byte_count(text.slice(1, 2)), 64);
}

TEST_P(Transfer, AReaderEndsAndStaysEnded) {
  ArrowDeviceArrayStream stream;
  to_arrow(test::column_of<int32_t>(context, {4, 5}), &stream, context);
  ChunkReader reader(&stream, context);
  EXPECT_EQ(test::to_text(reader.next().value().rows()), "[4, 5]");
  EXPECT_FALSE(reader.next());
  EXPECT_FALSE(reader.next());
}

}  // namespace
}  // namespace steppe
