// Python's capsule protocols for Arrow and DLPack. Each function needs the GIL, and lets go of it
// while Steppe works.
#pragma once

#include "binding.hpp"

namespace steppe::python {

// These give nothing if `producer` does not speak the protocol.

std::optional<NamedColumn> import_arrow(nb::handle producer, Context const& context);
std::optional<Field> import_field(nb::handle producer);
std::optional<ChunkReader> open_arrow_stream(nb::handle producer);
std::optional<Column> import_dlpack(nb::handle producer, Booleans booleans, Context const& context);

nb::capsule export_schema(Field const& field);

/// The capsules of a schema, and of an ArrowArray or ArrowDeviceArray.
template <class Array>
nb::tuple export_array(NamedColumn const& data);

/// The capsule of an ArrowArrayStream or ArrowDeviceArrayStream.
template <class ArrayStream>
nb::capsule export_stream(NamedColumn const& data);

/// Two integers of DLPack: a version, or a device's type and id.
using IntegerPair = std::pair<std::int32_t, std::int32_t>;

IntegerPair dlpack_device(NamedColumn const& data);

/// `__dlpack__`, as the array API standard defines it.
nb::object export_dlpack(NamedColumn const& data, std::optional<std::int64_t> stream,
                         std::optional<IntegerPair> max_version,
                         std::optional<IntegerPair> dl_device, std::optional<bool> copy);

}  // namespace steppe::python
