// What only C++ can reach: malformed structs, events and streams. The Python tests check the
// contents against pyarrow.
#include <functional>

#include "steppe/abi/dlpack.hpp"
#include "steppe/steppe.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace steppe::test {
namespace {

using std::int32_t;
using std::int64_t;

struct Exported {
  explicit Exported(NamedColumn const& data, Context const& context = {}) {
    to_arrow(data, &schema, &array, context);
  }

  Column imported(Context const& context = {}) {
    return from_arrow(&schema, &array, context).rows();
  }

  ArrowSchema schema{};
  ArrowDeviceArray array{};
};

STEPPE_DEVICE_SUITE(Interop);

TEST_P(Interop, EveryLayoutSurvivesExportAndMoves) {
  Random random(context, 1);
  for (Type const& type : every_layout()) {
    SCOPED_TRACE(type.to_string());
    Column const column = random.column(type, 90);
    EXPECT_TRUE(holds_rows(Exported(column, context).imported(context), column, first_rows(90)));
    Column const moved = to_device(to_host(column.slice(0, 9), context), device, context);
    EXPECT_TRUE(holds_rows(moved, column, first_rows(9)));
  }
}

TEST_P(Interop, ExportCountsNullsInOneWait) {
  Column const field = nullable_of<int32_t>(context, {null, 1, null, 2});
  Column const rows = struct_of({field.slice(0, 3), field.slice(1, 3)});
  context.reset_counters();
  Exported exported(rows, context);
  EXPECT_LE(context.counters().waits, 1);
  EXPECT_EQ(exported.array.array.children[0]->null_count, 2);
  EXPECT_EQ(exported.array.array.children[1]->null_count, 1);
  EXPECT_EQ(exported.array.sync_event == nullptr, device.is_host());
  EXPECT_EQ(to_text(exported.imported(context)), to_text(rows));
}

TEST_P(Interop, ChildOutlivesItsParent) {
  Exported parent(struct_of({strings_of(context, {"a", null})}), context);
  Exported child = parent;
  child.schema = *parent.schema.children[0];
  child.array.array = *parent.array.array.children[0];
  parent.schema.children[0]->release = nullptr;
  parent.array.array.children[0]->release = nullptr;
  parent.schema.release(&parent.schema);
  parent.array.array.release(&parent.array.array);
  EXPECT_EQ(to_text(child.imported(context)), R"(["a", null])");
}

TEST_P(Interop, ImportWaitsForTheProducersStream) {
  Context const producer(device, on_new_stream(device));
  Column const values = column_of<int64_t>(producer, {2, 0, 1});
  Exported exported(gather(values, values, {.bounds = Bounds::unchecked}, producer), producer);
  EXPECT_EQ(download<int64_t>(exported.imported(context).data().values, context),
            (std::vector<int64_t>{1, 2, 0}));
}

TEST_P(Interop, TensorIsReadyOnItsStreamAndKeptUntilThatIsDone) {
  Context const on_legacy(device, {.stream = TensorOptions::legacy_stream});
  for (Context const& consumer : {on_legacy, Context(device, on_new_stream(device))}) {
    Column const values = column_of<int64_t>(context, {2, 0, 1});
    GatherOptions const no_wait{.bounds = Bounds::unchecked};
    auto* const tensor =
        to_dlpack(gather(values, values, no_wait, context), {.stream = consumer.stream()}, context);

    // As torch does, the consumer enqueues its work and calls the deleter without a wait.
    Column const view({.type = TypeId::int64,
                       .device = device,
                       .row_count = 3,
                       .values = consumer.adopt(tensor->dl_tensor.data, 24, nullptr)});
    Column const result = gather(view, view, no_wait, consumer);
    tensor->deleter(tensor);
    column_of<int64_t>(context, {0, 0, 0});
    EXPECT_EQ(to_text(result), "[2, 0, 1]");
  }
}

TEST_P(Interop, TensorIsKeptForWorkThatFollowsAnotherReader) {
  Context const consumer(device, {.stream = TensorOptions::legacy_stream});
  std::optional values = column_of<int64_t>(context, {2, 0, 1});
  auto* const tensor = to_dlpack(*values, {.stream = consumer.stream()}, context);
  Column const view({.type = TypeId::int64,
                     .device = device,
                     .row_count = 3,
                     .values = consumer.adopt(tensor->dl_tensor.data, 24, nullptr)});
  consumer.synchronize();
  gather(*values, *values, {}, Context(device, on_new_stream(device)));

  Column const result = gather(view, view, {.bounds = Bounds::unchecked}, consumer);
  tensor->deleter(tensor);
  values.reset();
  column_of<int64_t>(context, {0, 0, 0});
  EXPECT_EQ(to_text(result), "[1, 2, 0]");
}

TEST_P(Interop, StridedTensorIsPacked) {
  auto* const tensor = to_dlpack(column_of<int32_t>(context, {0, 1, 2, 3, 4}), {context.stream()});
  tensor->dl_tensor.shape[0] = 3;
  tensor->dl_tensor.strides[0] = -2;
  tensor->dl_tensor.byte_offset = 16;
  EXPECT_EQ(to_text(from_dlpack(tensor, Booleans::bits, context)), "[4, 2, 0]");
}

TEST_P(Interop, TensorOfALaterVersionIsReleasedAndRefused) {
  auto* const tensor = to_dlpack(column_of<int32_t>(context, {1}));
  tensor->version.major = 2;
  EXPECT_THAT([&] { from_dlpack(tensor); }, Raises<ValueError>("DLPack 2"));
}

TEST_P(Interop, EmptyArrayNeedsNoBuffers) {
  Exported exported(strings_of(context, {}), context);
  std::fill_n(exported.array.array.buffers, 3, nullptr);
  exported.array.array.offset = 5;
  EXPECT_EQ(to_text(exported.imported(context)), "[]");
}

TEST_P(Interop, MalformedArrayIsReleasedAndRefused) {
  Buffer const backwards = upload<int32_t>(context, {2, 1, 0});
  auto const* const unaligned = backwards.data() + 1;
  std::vector<std::pair<std::function<void(ArrowArray&)>, std::string>> cases{
      {[](ArrowArray& list) { list.length = -1; }, "cannot have -1 rows"},
      {[](ArrowArray& list) { list.offset = INT64_MAX; }, "at offset"},
      {[](ArrowArray& list) { list.null_count = 1; }, "no validity buffer"},
      {[](ArrowArray& list) { list.n_buffers = 1; }, "needs 2 buffers, not 1"},
      {[](ArrowArray& list) { list.buffers = nullptr; }, "lacks its buffers"},
      {[](ArrowArray& list) { list.buffers[1] = nullptr; }, "offsets buffer"},
      {[&](ArrowArray& list) { list.buffers[1] = backwards.data(); }, "from 2 to 0"},
      {[](ArrowArray& list) { list.n_children = 0; }, "needs 1 children, not 0"},
      {[](ArrowArray& list) { list.children[0] = nullptr; }, "is missing"},
      {[](ArrowArray& list) { list.children[0]->length = 2; }, "to 3, but it has 2 elements"},
      {[](ArrowArray& list) { list.children[0]->buffers[2] = nullptr; }, "but it has 0 elements"},
  };
  if (!device.is_host()) {
    cases.emplace_back([&](ArrowArray& list) { list.buffers[1] = unaligned; }, "not aligned");
  }
  for (auto const& [damage, message] : cases) {
    Exported exported(lists_of(context, {0, 1, 3}, strings_of(context, {"a", "b", "c"})), context);
    damage(exported.array.array);
    EXPECT_THAT([&] { exported.imported(context); }, Raises<ValueError>(message));
  }
}

TEST_P(Interop, UnknownDeviceIsReleasedAndRefused) {
  Exported exported(column_of<int32_t>(context, {1}), context);
  exported.array.device_type = ARROW_DEVICE_METAL;
  EXPECT_THAT([&] { exported.imported(); }, Raises<ValueError>("of type 8"));
}

TEST(ArrowSchemaImport, BadFormatIsRefused) {
  for (char const* format : {"", "x", "ii", "d:5", "d:5,2,100", "d:99,2", "w:", "w:-1", "w:1,2",
                             "w:9999999999", "tsu", "tsx:", "tt", "+l", "+us:0", "+us:200"}) {
    ArrowSchema schema;
    to_arrow(Field{"n", TypeId::int8}, &schema);
    schema.format = format;
    EXPECT_THROW(from_arrow(&schema), TypeError) << format;
    EXPECT_EQ(schema.release, nullptr);
  }
}

TEST(ArrowSchemaImport, CycleIsRefused) {
  ArrowSchema schema;
  to_arrow(Field{"n", list_type(list_type(TypeId::int8))}, &schema);
  schema.children[0]->children[0] = schema.children[0];
  EXPECT_THAT([&] { from_arrow(&schema); }, Raises<TypeError>("deeper than 64"));
}

}  // namespace
}  // namespace steppe::test
