// Columns from Arrow's arrays and streams.
//
// Arrow carries no buffer sizes. All follow from the row count but that of a string column's bytes,
// which is its last offset, and that may be on a device. So every chunk is first wrapped with that
// size left open, and then one read settles it for them all.
#include <cstring>
#include <functional>
#include <limits>
#include <system_error>

#include "interop/arrow_structs.hpp"
#include "interop/foreign.hpp"
#include "interop/tree.hpp"
#include "steppe/interop.hpp"

namespace steppe {
namespace interop {

/// An ArrowDeviceArray that Steppe has taken over.
struct Chunk {
  explicit Chunk(ArrowArray* source) : array(std::make_shared<Owned<ArrowArray>>(source)) {}

  explicit Chunk(ArrowDeviceArray* source) : Chunk(&source->array) {
    code = {source->device_type, static_cast<int32_t>(source->device_id)};
    sync_event = static_cast<void**>(source->sync_event);
  }

  std::shared_ptr<Owned<ArrowArray>> array;
  DeviceCode code = DeviceCode::of({});
  void** sync_event = nullptr;
};

/// A stream of either kind that Steppe has taken over.
struct OpenStream {
  Field field;
  Device device;  ///< if it has no chunks
  std::function<std::optional<Chunk>()> next;
};

namespace {

constexpr int64_t open_size = std::numeric_limits<int64_t>::max();

class Importer {
 public:
  Importer(Context const& context, Device device) : call_("from_arrow", context, device) {}

  Column join(Type const& type, std::span<Chunk const> chunks) {
    std::vector<Column> pieces;
    for (Chunk const& chunk : chunks) {
      await(chunk);
      pieces.push_back(wrap(type, chunk.array.get(), Borrowed(call_, chunk.array)));
    }
    if (pieces.empty()) return empty(type);
    settle_sizes(pieces);
    return joined(call_, std::move(pieces));
  }

 private:
  template <class... Parts>
  void expect(bool holds, Type const& type, Parts const&... parts) const {
    if (!holds) call_.fail<ValueError>("an array of ", type.to_string(), " ", parts...);
  }

  void await(Chunk const& chunk) const {
    call_.expect_device("a chunk", chunk.code.device());
    if (chunk.sync_event == nullptr) return;
    if (!call_.device().is_host()) return call_.driver().await(call_.stream(), *chunk.sync_event);
    // A GPU is still writing this pinned memory.
    Context const& gpu = Context::default_for(default_device());
    exec::driver(gpu.device()).await(gpu.stream(), *chunk.sync_event);
    gpu.synchronize();
  }

  /// The parts of a column with no rows, without its children. Producers often omit the one offset
  /// that Arrow asks of it.
  ColumnData no_rows(Type const& type) {
    ColumnData data{.type = type, .device = call_.device()};
    if (type.layout() == Layout::bytes || type.layout() == Layout::list) {
      constexpr int64_t zero = 0;
      if (!zero_offset_) zero_offset_ = call_.upload(std::span(&zero, 1));
      data.offsets = zero_offset_;
    }
    return data;
  }

  Column empty(Type const& type) {
    ColumnData data = no_rows(type);
    for (Field const& field : type.fields()) data.children.push_back(empty(field.type));
    return Column(std::move(data));
  }

  Column wrap(Type const& type, ArrowArray const* array, Borrowed const& memory) {
    expect(array != nullptr && array->release != nullptr, type, "is missing or has been released");
    ColumnData data = array->length == 0 ? no_rows(type) : wrap_buffers(type, *array, memory);

    auto const fields = type.fields();
    bool const is_dictionary = type.id() == TypeId::dictionary;
    ArrowArray* const* const children = is_dictionary ? &array->dictionary : array->children;
    expect(is_dictionary || array->n_children == std::ssize(fields), type, "needs ", fields.size(),
           " children, not ", array->n_children);
    expect(children != nullptr || fields.empty(), type, "lacks its children");
    for (std::size_t i = 0; i < fields.size(); ++i) {
      data.children.push_back(wrap(fields[i].type, children[i], memory));
    }
    return Column(std::move(data));
  }

  [[nodiscard]] ColumnData wrap_buffers(Type const& type, ArrowArray const& array,
                                        Borrowed const& memory) const {
    expect(array.length >= 0 && array.length <= Column::max_rows && array.offset >= 0 &&
               array.offset <= Column::max_rows,
           type, "cannot have ", array.length, " rows at offset ", array.offset);
    ColumnData data{.type = type,
                    .device = call_.device(),
                    .row_count = array.length,
                    .row_offset = array.offset,
                    .null_count = array.null_count};
    Layout const layout = type.layout();
    // Some producers give it a validity buffer, which has nothing to say.
    if (layout == Layout::null) return data;

    auto const order = buffer_order(layout);
    int64_t const needed = std::ssize(order) + (layout == Layout::views ? 1 : 0);
    expect(array.buffers != nullptr || needed == 0, type, "lacks its buffers");
    // Arrow C++ gives an extension type a slot for validity, even if its storage has none.
    int const skipped = !type.has_validity() && array.n_buffers == needed + 1 &&
                                array.buffers != nullptr && array.buffers[0] == nullptr
                            ? 1
                            : 0;
    expect(
        layout == Layout::views ? array.n_buffers >= needed : array.n_buffers == needed + skipped,
        type, "needs ", needed, " buffers, not ", array.n_buffers);

    int64_t const rows = array.offset + array.length;
    bool const marks_end = layout == Layout::bytes || layout == Layout::list;
    for (std::size_t i = 0; i < order.size(); ++i) {
      void const* const address = array.buffers[skipped + i];
      if (order[i] == &ColumnData::validity) {
        if (array.null_count != 0) data.validity = memory.buffer(address, divide_up(rows, 8), 1);
      } else if (order[i] == &ColumnData::offsets) {
        data.offsets = memory.buffer(address, rows + (marks_end ? 1 : 0), type.offset_width());
      } else if (layout == Layout::bits) {
        data.values = memory.buffer(address, divide_up(rows, 8), 1);
      } else if (layout == Layout::bytes) {
        data.values = memory.buffer(address, open_size, 1);
      } else {
        data.values = memory.buffer(address, rows, type.byte_width());
      }
    }
    if (layout == Layout::views) {
      data.view_data = wrap_view_data(
          type, std::span(array.buffers, array.n_buffers).subspan(order.size()), memory);
    }
    return data;
  }

  /// The last of `addresses` holds the sizes of the others. As in Arrow C++, it is in host memory.
  [[nodiscard]] std::vector<Buffer> wrap_view_data(Type const& type,
                                                   std::span<void const* const> addresses,
                                                   Borrowed const& memory) const {
    auto const* const sizes = static_cast<std::byte const*>(addresses.back());
    std::vector<Buffer> buffers;
    for (void const* const address : addresses.first(addresses.size() - 1)) {
      expect(sizes != nullptr, type, "lacks the sizes of its data buffers");
      int64_t size = 0;
      std::memcpy(&size, sizes + buffers.size() * sizeof size, sizeof size);
      expect(address != nullptr || size == 0, type, "lacks a data buffer");
      buffers.push_back(memory.buffer(address, size, 1));
    }
    return buffers;
  }

  void settle_sizes(std::span<Column> pieces) {
    Extents const extents = read_extents(call_, pieces);
    if (extents.empty()) return;
    for (Column& piece : pieces) {
      piece = edited(piece, [&](Column const& node, ColumnData& parts) {
        if (parts.type.layout() != Layout::bytes || !parts.values) return;
        parts.values = parts.values.slice(0, extents.at(&node.data()).end);
      });
    }
  }

  exec::Call call_;
  Buffer zero_offset_;
};

NamedColumn import_chunks(Field field, std::span<Chunk const> chunks, Device device,
                          Context const& context) {
  Column column = Importer(context, device).join(field.type, chunks);
  return {std::move(column), std::move(field)};
}

NamedColumn import_array(ArrowSchema* schema, Chunk const& chunk, Context const& context) {
  Field field = from_arrow(schema);
  return import_chunks(std::move(field), {&chunk, 1}, chunk.code.device(), context);
}

template <class Array, class ArrayStream>
OpenStream open(ArrayStream* source, int32_t device_type) {
  auto const stream = std::make_shared<Owned<ArrayStream>>(source);
  if (stream->release == nullptr) throw ValueError("from_arrow: the stream has been released");
  auto const check = [stream](int status) {
    if (status == 0) return;
    char const* const reason = stream->get_last_error(stream.get());
    throw Error("from_arrow: the stream failed: " +
                (reason != nullptr ? reason : std::generic_category().message(status)));
  };

  ArrowSchema schema{};
  check(stream->get_schema(stream.get(), &schema));
  return {from_arrow(&schema), DeviceCode{device_type, 0}.device(), [=]() -> std::optional<Chunk> {
            Array array{};
            check(stream->get_next(stream.get(), &array));
            Chunk chunk(&array);
            if (chunk.array->release == nullptr) return std::nullopt;
            return chunk;
          }};
}

OpenStream open(ArrowArrayStream* stream) { return open<ArrowArray>(stream, ARROW_DEVICE_CPU); }

OpenStream open(ArrowDeviceArrayStream* stream) {
  return open<ArrowDeviceArray>(stream, stream->device_type);
}

NamedColumn import_chunks(OpenStream const& stream, std::span<Chunk const> chunks,
                          Context const& context) {
  Device const device = chunks.empty() ? stream.device : chunks.front().code.device();
  return import_chunks(stream.field, chunks, device, context);
}

NamedColumn import_stream(OpenStream const& stream, Context const& context) {
  std::vector<Chunk> chunks;
  while (auto chunk = stream.next()) chunks.push_back(std::move(*chunk));
  return import_chunks(stream, chunks, context);
}

}  // namespace
}  // namespace interop

NamedColumn from_arrow(ArrowSchema* schema, ArrowArray* array, Context const& context) {
  return interop::import_array(schema, interop::Chunk(array), context);
}

NamedColumn from_arrow(ArrowSchema* schema, ArrowDeviceArray* array, Context const& context) {
  return interop::import_array(schema, interop::Chunk(array), context);
}

NamedColumn from_arrow(ArrowArrayStream* stream, Context const& context) {
  return interop::import_stream(interop::open(stream), context);
}

NamedColumn from_arrow(ArrowDeviceArrayStream* stream, Context const& context) {
  return interop::import_stream(interop::open(stream), context);
}

struct ChunkReader::State {
  interop::OpenStream stream;
  Context context;
  bool has_started = false;
};

ChunkReader::ChunkReader(ArrowArrayStream* stream, Context context)
    : state_(std::make_shared<State>(State{interop::open(stream), std::move(context)})) {}

ChunkReader::ChunkReader(ArrowDeviceArrayStream* stream, Context context)
    : state_(std::make_shared<State>(State{interop::open(stream), std::move(context)})) {}

std::optional<NamedColumn> ChunkReader::next() {
  auto& [stream, context, has_started] = *state_;
  if (!stream.next) return std::nullopt;
  bool const is_first = !std::exchange(has_started, true);
  if (auto const chunk = stream.next())
    return interop::import_chunks(stream, {&*chunk, 1}, context);
  stream.next = nullptr;
  if (!is_first) return std::nullopt;
  return interop::import_chunks(stream, {}, context);
}

}  // namespace steppe
