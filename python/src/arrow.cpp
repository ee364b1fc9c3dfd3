// The Arrow PyCapsule interface.
#include "protocols.hpp"

namespace steppe::python {
namespace {

template <class Struct>
constexpr char const* capsule_name = nullptr;
template <>
constexpr char const* capsule_name<ArrowSchema> = "arrow_schema";
template <>
constexpr char const* capsule_name<ArrowArray> = "arrow_array";
template <>
constexpr char const* capsule_name<ArrowArrayStream> = "arrow_array_stream";
template <>
constexpr char const* capsule_name<ArrowDeviceArray> = "arrow_device_array";
template <>
constexpr char const* capsule_name<ArrowDeviceArrayStream> = "arrow_device_array_stream";

template <class Struct>
Struct* contents(nb::handle capsule) {
  void* const pointer = PyCapsule_GetPointer(capsule.ptr(), capsule_name<Struct>);
  if (pointer == nullptr) throw nb::python_error();
  return static_cast<Struct*>(pointer);
}

template <class Struct>
void release(Struct* exported) {
  if (exported->release != nullptr) exported->release(exported);
}

void release(ArrowDeviceArray* exported) { release(&exported->array); }

/// A capsule of an empty struct, which releases whatever no consumer has taken from it.
template <class Struct>
nb::capsule empty_capsule() {
  return nb::capsule(new Struct{}, capsule_name<Struct>, [](void* pointer) noexcept {
    nb::error_scope const pending_error;
    std::unique_ptr<Struct> const exported(static_cast<Struct*>(pointer));
    release(exported.get());
  });
}

template <class Array>
NamedColumn import_array(nb::object const& capsules, Context const& context) {
  nb::object const schema_capsule = capsules[0];
  nb::object const array_capsule = capsules[1];
  auto* const schema = contents<ArrowSchema>(schema_capsule);
  auto* const array = contents<Array>(array_capsule);
  nb::gil_scoped_release const no_gil;
  return from_arrow(schema, array, context);
}

template <class ArrayStream>
NamedColumn import_stream(nb::object const& capsule, Context const& context) {
  auto* const stream = contents<ArrayStream>(capsule);
  nb::gil_scoped_release const no_gil;
  return from_arrow(stream, context);
}

template <class ArrayStream>
ChunkReader open_stream(nb::object const& capsule) {
  auto* const stream = contents<ArrayStream>(capsule);
  nb::gil_scoped_release const no_gil;
  return ChunkReader(stream);
}

}  // namespace

std::optional<Field> import_field(nb::handle producer) {
  if (!nb::hasattr(producer, "__arrow_c_schema__")) return std::nullopt;
  nb::object const capsule = producer.attr("__arrow_c_schema__")();
  return from_arrow(contents<ArrowSchema>(capsule));
}

std::optional<ChunkReader> open_arrow_stream(nb::handle producer) {
  if (nb::hasattr(producer, "__arrow_c_device_array__")) return std::nullopt;
  if (nb::hasattr(producer, "__arrow_c_device_stream__"))
    return open_stream<ArrowDeviceArrayStream>(producer.attr("__arrow_c_device_stream__")());
  if (nb::hasattr(producer, "__arrow_c_array__") || !nb::hasattr(producer, "__arrow_c_stream__"))
    return std::nullopt;
  return open_stream<ArrowArrayStream>(producer.attr("__arrow_c_stream__")());
}

std::optional<NamedColumn> import_arrow(nb::handle producer, Context const& context) {
  // The device methods come first, as the others may copy to the host.
  using Import = NamedColumn (*)(nb::object const&, Context const&);
  constexpr std::pair<char const*, Import> methods[] = {
      {"__arrow_c_device_array__", import_array<ArrowDeviceArray>},
      {"__arrow_c_device_stream__", import_stream<ArrowDeviceArrayStream>},
      {"__arrow_c_array__", import_array<ArrowArray>},
      {"__arrow_c_stream__", import_stream<ArrowArrayStream>},
  };
  for (auto const& [name, import] : methods) {
    if (nb::hasattr(producer, name)) return import(producer.attr(name)(), context);
  }
  return std::nullopt;
}

nb::capsule export_schema(Field const& field) {
  nb::capsule capsule = empty_capsule<ArrowSchema>();
  to_arrow(field, contents<ArrowSchema>(capsule));
  return capsule;
}

template <class Array>
nb::tuple export_array(NamedColumn const& data) {
  nb::tuple capsules = nb::make_tuple(empty_capsule<ArrowSchema>(), empty_capsule<Array>());
  auto* const schema = contents<ArrowSchema>(capsules[0]);
  auto* const array = contents<Array>(capsules[1]);
  {
    nb::gil_scoped_release const no_gil;
    to_arrow(data, schema, array);
  }
  return capsules;
}

template <class ArrayStream>
nb::capsule export_stream(NamedColumn const& data) {
  nb::capsule capsule = empty_capsule<ArrayStream>();
  auto* const stream = contents<ArrayStream>(capsule);
  {
    nb::gil_scoped_release const no_gil;
    to_arrow(data, stream);
  }
  return capsule;
}

template nb::tuple export_array<ArrowArray>(NamedColumn const&);
template nb::tuple export_array<ArrowDeviceArray>(NamedColumn const&);
template nb::capsule export_stream<ArrowArrayStream>(NamedColumn const&);
template nb::capsule export_stream<ArrowDeviceArrayStream>(NamedColumn const&);

}  // namespace steppe::python
