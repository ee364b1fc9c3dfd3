// Columns to and from DLPack tensors of one dimension, and fixed-size lists to those of two.
#include "steppe/abi/dlpack.hpp"

#include <algorithm>
#include <array>

#include "column/byte_mask.hpp"
#include "interop/foreign.hpp"
#include "interop/repack.hpp"
#include "steppe/interop.hpp"

namespace steppe {
namespace interop {
namespace {

constexpr DLPackVersion version{1, 0};

struct Element {
  TypeId id;
  uint8_t code;
  uint8_t bits;
};

// clang-format off
constexpr auto elements = std::to_array<Element>({
    {TypeId::boolean, kDLBool, 8},
    {TypeId::int8, kDLInt, 8}, {TypeId::int16, kDLInt, 16},
    {TypeId::int32, kDLInt, 32}, {TypeId::int64, kDLInt, 64},
    {TypeId::uint8, kDLUInt, 8}, {TypeId::uint16, kDLUInt, 16},
    {TypeId::uint32, kDLUInt, 32}, {TypeId::uint64, kDLUInt, 64},
    {TypeId::float16, kDLFloat, 16}, {TypeId::float32, kDLFloat, 32},
    {TypeId::float64, kDLFloat, 64},
});
// clang-format on

template <class Managed>
std::shared_ptr<Managed> take_over(Managed* tensor) {
  return {tensor, [](Managed* done) {
            if (done->deleter != nullptr) done->deleter(done);
          }};
}

TypeId type_of(exec::Call const& call, DLDataType dtype) {
  for (Element const& element : elements) {
    if (element.code == dtype.code && element.bits == dtype.bits && dtype.lanes == 1) {
      return element.id;
    }
  }
  call.fail<TypeError>("Arrow has no type for DLPack's code ", int{dtype.code}, " with ",
                       dtype.lanes * dtype.bits, " bits");
}

Column import_tensor(DLTensor const& tensor, std::shared_ptr<void const> owner, Booleans booleans,
                     Context const& context) {
  Device const device = DeviceCode{tensor.device.device_type, tensor.device.device_id}.device();
  exec::Call const call("from_dlpack", context, device);
  if (tensor.ndim != 1) call.fail<ValueError>("a column has 1 dimension, not ", tensor.ndim);
  TypeId id = type_of(call, tensor.dtype);
  if (id == TypeId::boolean && booleans == Booleans::bytes) id = TypeId::uint8;

  int64_t const count = tensor.shape[0];
  if (count == 0) return Column({.type = id, .device = device});
  int64_t const stride = tensor.strides == nullptr || count == 1 ? 1 : tensor.strides[0];
  if (tensor.data == nullptr) call.fail<ValueError>("the tensor has no data");
  if (count < 0 || count > Column::max_rows || stride > Column::max_rows / count ||
      stride < -Column::max_rows / count) {
    call.fail<ValueError>("a column cannot hold ", count, " values with a stride of ", stride);
  }

  // With a negative stride, the first value is the last in memory.
  int const width = tensor.dtype.bits / 8;
  int64_t const reach = (count - 1) * stride;
  int64_t const bytes_before = greater<int64_t>(-reach, 0) * width;
  auto const* const start = static_cast<std::byte const*>(tensor.data) + tensor.byte_offset;
  Buffer values = Borrowed(call, std::move(owner))
                      .buffer(start - bytes_before, greater(reach, -reach) + 1, width);

  Strided const from{{values.data() + bytes_before, static_cast<int8_t>(width)}, count, stride};
  if (stride != 1) values = pack_values(call, from);
  if (id == TypeId::boolean) values = pack_bytes(call, values.data(), count);
  return Column({.type = id, .device = device, .row_count = count, .values = std::move(values)});
}

bool is_matrix(Column const& column) { return column.type().id() == TypeId::fixed_size_list; }

/// The column of a tensor's elements, row after row.
Column cells_of(Column const& column) {
  if (!is_matrix(column)) return column;
  int64_t const width = column.type().parameters().size;
  ColumnData const& data = column.data();
  return data.children[0].slice(data.row_offset * width, data.row_count * width);
}

bool is_copied(Column const& column, TensorOptions const& options) {
  return options.copy || cells_of(column).type().id() == TypeId::boolean;
}

/// The values of `column` as a tensor lays them out.
Buffer tensor_values(exec::Call& call, Column const& column, TensorOptions const& options) {
  ColumnData const& data = column.data();
  call.read(data.values);
  if (data.type.id() == TypeId::boolean) {
    return unpack_bits(call, Bitmap::of(data.values, data.row_offset), data.row_count);
  }
  if (options.copy) return pack_values(call, {Integers::values_of(column), data.row_count});
  int const width = data.type.byte_width();
  return data.values.slice(data.row_offset * width, data.row_count * width);
}

/// An exported tensor and what it points to.
template <class Managed>
struct TensorLoan {
  Managed managed{};
  std::array<int64_t, 2> shape{};
  std::array<int64_t, 2> strides{1, 1};
  /// The consumer may enqueue work until it lets go, so it counts as a call in progress till then.
  Context consumer;
  std::optional<exec::Call> reading;
  Buffer values;
  std::optional<ReleaseFence> fence;
};

template <class Managed>
Managed* export_tensor(Column const& column, TensorOptions const& options, Context const& context) {
  exec::Call call("to_dlpack", context, column.device());
  Column const cells = cells_of(column);
  auto const element = std::ranges::find(elements, cells.type().id(), &Element::id);
  if (element == elements.end()) {
    call.fail<TypeError>("a tensor holds numbers or booleans, not ", column.type().to_string());
  }
  for (Column const& level : {column, cells}) {
    if (int64_t const nulls = level.null_count(context); nulls != 0) {
      call.fail<ValueError>("a tensor cannot hold nulls, and the column has ", nulls);
    }
  }

  auto loan = std::make_unique<TensorLoan<Managed>>();
  loan->shape[0] = column.row_count();
  if (is_matrix(column)) loan->shape[1] = loan->strides[0] = column.type().parameters().size;
  loan->values = tensor_values(call, cells, options);
  if (options.stream && *options.stream <= TensorOptions::legacy_stream) {
    loan->consumer = Context(column.device(), {.stream = options.stream});
    loan->reading.emplace("to_dlpack", loan->consumer, column.device()).read(loan->values);
  } else {
    if (options.stream) {
      call.driver().await(*options.stream, call.driver().record(call.stream()).get());
    }
    loan->fence.emplace(call);
  }

  auto const [device_type, device_id] = DeviceCode::of(column.device());
  loan->managed.dl_tensor = {
      .data = cells.row_count() == 0 ? nullptr : exec::writable(loan->values),
      .device = {device_type, device_id},
      .ndim = is_matrix(column) ? 2 : 1,
      .dtype = {element->code, element->bits, 1},
      .shape = loan->shape.data(),
      .strides = loan->strides.data(),
      .byte_offset = 0};
  loan->managed.deleter = [](Managed* done) {
    delete static_cast<TensorLoan<Managed>*>(done->manager_ctx);
  };
  loan->managed.manager_ctx = loan.get();
  return &loan.release()->managed;
}

}  // namespace
}  // namespace interop

Column from_dlpack(DLManagedTensorVersioned* tensor, Booleans booleans, Context const& context) {
  auto const owner = interop::take_over(tensor);
  if (tensor->version.major != interop::version.major) {
    throw ValueError("from_dlpack: the tensor is of DLPack " +
                     std::to_string(tensor->version.major) + ", and Steppe reads DLPack 1");
  }
  return interop::import_tensor(tensor->dl_tensor, owner, booleans, context);
}

Column from_dlpack(DLManagedTensor* tensor, Booleans booleans, Context const& context) {
  return interop::import_tensor(tensor->dl_tensor, interop::take_over(tensor), booleans, context);
}

DLManagedTensorVersioned* to_dlpack(Column const& column, TensorOptions options,
                                    Context const& context) {
  auto* const tensor = interop::export_tensor<DLManagedTensorVersioned>(column, options, context);
  tensor->version = interop::version;
  tensor->flags = interop::is_copied(column, options) ? DLPACK_FLAG_BITMASK_IS_COPIED
                                                      : DLPACK_FLAG_BITMASK_READ_ONLY;
  return tensor;
}

DLManagedTensor* to_unversioned_dlpack(Column const& column, TensorOptions options,
                                       Context const& context) {
  return interop::export_tensor<DLManagedTensor>(column, options, context);
}

}  // namespace steppe
