// The DLPack protocol of the array API standard.
#include "steppe/abi/dlpack.hpp"

#include <algorithm>

#include "protocols.hpp"

namespace steppe::python {
namespace {

/// A consumer renames a capsule to say that the tensor is now its own to delete.
struct CapsuleNames {
  char const* fresh;
  char const* used;
};

template <class Managed>
constexpr CapsuleNames capsule_names{"dltensor", "used_dltensor"};
template <>
constexpr CapsuleNames capsule_names<DLManagedTensorVersioned>{"dltensor_versioned",
                                                               "used_dltensor_versioned"};

/// The tensor in `capsule`, or null if it is of another kind or has been taken.
template <class Managed>
Managed* tensor_in(PyObject* capsule) {
  char const* const name = capsule_names<Managed>.fresh;
  if (PyCapsule_IsValid(capsule, name) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, name));
}

template <class Managed>
std::optional<Column> take_tensor(nb::handle capsule, Booleans booleans, Context const& context) {
  auto* const tensor = tensor_in<Managed>(capsule.ptr());
  if (tensor == nullptr) return std::nullopt;
  PyCapsule_SetName(capsule.ptr(), capsule_names<Managed>.used);
  nb::gil_scoped_release const no_gil;
  return from_dlpack(tensor, booleans, context);
}

template <class Managed>
nb::object capsule_of(Managed* (*make)(Column const&, TensorOptions, Context const&),
                      Column const& column, Device device, TensorOptions options) {
  Managed* const tensor = [&] {
    nb::gil_scoped_release const no_gil;
    return make(to_device(column, device), options, {});
  }();
  PyObject* const capsule = PyCapsule_New(tensor, capsule_names<Managed>.fresh, [](PyObject* self) {
    nb::error_scope const pending_error;
    if (auto* const unused = tensor_in<Managed>(self)) unused->deleter(unused);
  });
  if (capsule != nullptr) return nb::steal(capsule);
  tensor->deleter(tensor);
  throw std::bad_alloc();
}

Device device_of(IntegerPair code) { return DeviceCode{code.first, code.second}.device(); }

/// The stream that a producer on `device` must make wait for its data.
nb::object consumer_stream(Device device, Context const& context) {
  if (device.is_host()) return nb::none();
  Stream const stream = [&] {
    nb::gil_scoped_release const no_gil;
    return (context.device() == device ? context : Context::default_for(device)).stream();
  }();
  // DLPack forbids 0, CUDA's other name for the legacy stream.
  return nb::int_(static_cast<std::uintptr_t>(std::max(stream, TensorOptions::legacy_stream)));
}

nb::object request_capsule(nb::handle producer, nb::handle stream) {
  try {
    return producer.attr("__dlpack__")("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 0));
  } catch (nb::python_error const& error) {
    // This is how a producer from before DLPack 1.0 answers.
    if (!error.matches(PyExc_TypeError)) throw;
    return producer.attr("__dlpack__")("stream"_a = stream);
  }
}

}  // namespace

std::optional<Column> import_dlpack(nb::handle producer, Booleans booleans,
                                    Context const& context) {
  if (!nb::hasattr(producer, "__dlpack__")) return std::nullopt;
  Device const device = device_of(nb::cast<IntegerPair>(producer.attr("__dlpack_device__")()));
  nb::object const capsule = request_capsule(producer, consumer_stream(device, context));
  auto column = take_tensor<DLManagedTensorVersioned>(capsule, booleans, context);
  if (!column) column = take_tensor<DLManagedTensor>(capsule, booleans, context);
  if (!column) throw ValueError("from_dlpack: __dlpack__ returned no unused tensor");
  return column;
}

IntegerPair dlpack_device(NamedColumn const& data) {
  auto const [type, id] = DeviceCode::of(data.rows().device());
  return {type, id};
}

nb::object export_dlpack(NamedColumn const& data, std::optional<std::int64_t> stream,
                         std::optional<IntegerPair> max_version,
                         std::optional<IntegerPair> dl_device, std::optional<bool> copy) {
  Column const& column = data.rows();
  Device const device = dl_device ? device_of(*dl_device) : column.device();
  Type const& type = column.type();
  TypeId const cell = (type.id() == TypeId::fixed_size_list ? type.fields()[0].type : type).id();
  if (copy == false && (device != column.device() || cell == TypeId::boolean)) {
    throw nb::buffer_error("to_dlpack: booleans, and data on another device, need a copy");
  }
  if (stream && *stream < -1) throw ValueError("to_dlpack: a stream is -1 or more");

  TensorOptions options{.copy = copy.value_or(false)};
  if (stream) options.stream = *stream == -1 ? std::nullopt : std::optional(Stream(*stream));
  return max_version && max_version->first >= 1
             ? capsule_of(to_dlpack, column, device, options)
             : capsule_of(to_unversioned_dlpack, column, device, options);
}

}  // namespace steppe::python
