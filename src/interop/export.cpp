// Columns as Arrow's arrays and streams.
#include <cerrno>

#include "column/access.hpp"
#include "interop/arrow_structs.hpp"
#include "interop/foreign.hpp"
#include "interop/tree.hpp"
#include "steppe/interop.hpp"

namespace steppe {
namespace interop {
namespace {

/// What all the nodes of one exported array share.
struct Loan {
  Column column;
  exec::Event event;
  void* event_handle;
  ReleaseFence fence;
};

/// What one exported ArrowArray points to.
struct ArrayParts {
  std::shared_ptr<Loan> loan;
  Children<ArrowArray> children;
  std::vector<void const*> buffers{};
  std::vector<int64_t> view_data_sizes{};
};

void export_node(Column const& column, std::shared_ptr<Loan> const& loan, ArrowArray* array) {
  ColumnData const& data = column.data();
  auto parts = std::make_unique<ArrayParts>(loan, Children<ArrowArray>(data.children.size()));
  for (std::size_t i = 0; i < data.children.size(); ++i) {
    export_node(data.children[i], loan, parts->children[i]);
  }
  for (auto const member : buffer_order(data.type.layout())) {
    parts->buffers.push_back((data.*member).data());
  }
  if (data.type.layout() == Layout::views) {
    for (Buffer const& buffer : data.view_data) {
      parts->buffers.push_back(buffer.data());
      parts->view_data_sizes.push_back(buffer.size());
    }
    parts->buffers.push_back(parts->view_data_sizes.data());
  }

  *array = {};
  array->length = data.row_count;
  // pyarrow takes the buffers of an empty array to be empty, and then rejects any other offset.
  array->offset = data.row_count == 0 ? 0 : data.row_offset;
  array->null_count = column.known_null_count();
  array->n_buffers = std::ssize(parts->buffers);
  array->buffers = parts->buffers.data();
  parts->children.attach_to(*array, data.type);
  array->release = release_parts<ArrayParts>;
  array->private_data = parts.release();
}

/// Makes every null count known, because libcudf takes an unknown one for zero.
void count_nulls(Column const& column, Context const& context) {
  std::vector<Column> unknown;
  for_each_node(column, [&](Column const& node) {
    if (node.known_null_count() == ColumnData::unknown) unknown.push_back(node);
  });
  null_counts(unknown, context);
}

ArrowDeviceArray export_array(Column const& column, Context const& context) {
  exec::Call call("to_arrow", context, column.device());
  read_column(call, column);
  count_nulls(column, context);
  exec::Event const event = call.driver().record(call.stream());
  std::shared_ptr<Loan> const loan(new Loan{column, event, event.get(), ReleaseFence(call)});

  auto const [device_type, device_id] = DeviceCode::of(column.device());
  ArrowDeviceArray array{};
  array.device_type = device_type;
  array.device_id = column.device().is_host() ? -1 : device_id;
  array.sync_event = event ? static_cast<void*>(&loan->event_handle) : nullptr;
  export_node(column, loan, &array.array);
  return array;
}

/// A schema and its array, until the consumer takes them.
class Batch {
 public:
  Batch(NamedColumn const& data, Context const& context)
      : whole_(export_array(data.rows(), context)), array_(&whole_.array), field_(data.field()) {}

  [[nodiscard]] Field const& field() const { return field_; }

  // A second call gives a released array, which is how a stream ends.

  void take(ArrowArray* array) { *array = array_.take(); }

  void take(ArrowDeviceArray* array) {
    *array = whole_;
    take(&array->array);
  }

 private:
  ArrowDeviceArray whole_;
  Owned<ArrowArray> array_;
  Field field_;
};

template <class Array>
void export_batch(NamedColumn const& data, ArrowSchema* schema, Array* array,
                  Context const& context) {
  Batch batch(data, context);
  to_arrow(batch.field(), schema);
  batch.take(array);
}

template <class Array, class ArrayStream>
void export_stream(NamedColumn const& data, ArrayStream* stream, Context const& context) {
  stream->private_data = new Batch(data, context);
  stream->get_schema = [](ArrayStream* self, ArrowSchema* schema) {
    try {
      to_arrow(static_cast<Batch*>(self->private_data)->field(), schema);
      return 0;
    } catch (std::exception const&) {
      return ENOMEM;
    }
  };
  stream->get_next = [](ArrayStream* self, Array* array) {
    static_cast<Batch*>(self->private_data)->take(array);
    return 0;
  };
  stream->get_last_error = [](ArrayStream*) -> char const* { return nullptr; };
  stream->release = release_parts<Batch>;
}

}  // namespace
}  // namespace interop

void to_arrow(NamedColumn const& data, ArrowSchema* schema, ArrowArray* array,
              Context const& context) {
  interop::export_batch(data.with_rows(to_host(data.rows(), context)), schema, array, {});
}

void to_arrow(NamedColumn const& data, ArrowArrayStream* stream, Context const& context) {
  interop::export_stream<ArrowArray>(data.with_rows(to_host(data.rows(), context)), stream, {});
}

void to_arrow(NamedColumn const& data, ArrowSchema* schema, ArrowDeviceArray* array,
              Context const& context) {
  interop::export_batch(data, schema, array, context);
}

void to_arrow(NamedColumn const& data, ArrowDeviceArrayStream* stream, Context const& context) {
  interop::export_stream<ArrowDeviceArray>(data, stream, context);
  stream->device_type = DeviceCode::of(data.rows().device()).type;
}

}  // namespace steppe
