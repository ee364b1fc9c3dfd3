// Devices, contexts, and the streams and memory resources of other libraries.
#include "binding.hpp"

namespace steppe::python {
namespace {

/// A reference that any thread may drop, with or without the GIL.
std::shared_ptr<PyObject> shared(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            nb::gil_scoped_acquire const gil;
            Py_DECREF(held);
          }};
}

std::uintptr_t address_of(nb::handle number, std::string_view what) {
  std::uintptr_t address = 0;
  if (nb::try_cast(number, address)) return address;
  throw TypeError(std::string(what) + ", not " + nb::repr(number).c_str());
}

class PythonResource final : public MemoryResource {
 public:
  explicit PythonResource(nb::handle object) : object_(shared(object)) {
    if (!nb::hasattr(object, "allocate") || !nb::hasattr(object, "deallocate")) {
      throw TypeError("Context: a memory resource needs the methods allocate and deallocate");
    }
  }

  void* allocate(std::int64_t bytes, Stream stream) override {
    nb::gil_scoped_acquire const gil;
    try {
      nb::object const address = object().attr("allocate")(bytes, number_of(stream));
      if (address.is_none()) return nullptr;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<void*>(address_of(address, "allocate must return an int or None"));
    } catch (nb::python_error const& error) {
      if (!error.matches(PyExc_MemoryError)) throw;
      return nullptr;
    }
  }

  void deallocate(void* memory, std::int64_t bytes, Stream stream) noexcept override {
    if (!nb::is_alive()) return;
    nb::gil_scoped_acquire const gil;
    // A column may be dropped while an exception unwinds the Python stack.
    nb::error_scope const pending_error;
    try {
      object().attr("deallocate")(reinterpret_cast<std::uintptr_t>(memory), bytes,
                                  number_of(stream));
    } catch (nb::python_error& error) {
      error.discard_as_unraisable(object());
    }
  }

  void trim() override {
    nb::gil_scoped_acquire const gil;
    if (nb::hasattr(object(), "trim")) object().attr("trim")();
  }

 private:
  static std::uintptr_t number_of(Stream stream) { return static_cast<std::uintptr_t>(stream); }
  [[nodiscard]] nb::handle object() const { return object_.get(); }

  std::shared_ptr<PyObject> object_;
};

Stream stream_of(nb::handle stream) {
  nb::object number = nb::borrow(stream);
  if (nb::hasattr(stream, "__cuda_stream__")) {
    number = stream.attr("__cuda_stream__")()[1];
  } else if (nb::hasattr(stream, "cuda_stream")) {  // torch
    number = stream.attr("cuda_stream");
  } else if (nb::hasattr(stream, "ptr")) {  // CuPy
    number = stream.attr("ptr");
  }
  return Stream{address_of(number, "Context: a stream is an int, or has __cuda_stream__")};
}

void construct(Context* self, Word device, nb::handle stream, nb::handle resource) {
  ContextOptions options;
  if (!stream.is_none()) {
    options.stream = stream_of(stream);
    options.stream_owner = shared(stream);
  }
  if (!resource.is_none()) options.resource = std::make_shared<PythonResource>(resource);
  nb::gil_scoped_release const no_gil;
  new (self) Context(device ? Device::parse(*device) : default_device(), std::move(options));
}

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  for (Device const device : devices()) names.push_back(device.to_string());
  return names;
}

void bind_counters(nb::module_& module) {
  nb::class_<Counters>(module, "Counters", "What a context has done since it was made or reset.")
      .def_ro("launches", &Counters::launches, "Kernels launched.")
      .def_ro("waits", &Counters::waits, "Times the host waited for the device.")
      .def_ro("copies", &Counters::copies, "Transfers between host and device.")
      .def_ro("live_bytes", &Counters::live_bytes, "Bytes held by results that are still alive.")
      .def_ro("peak_bytes", &Counters::peak_bytes, "The most held at once, scratch included.")
      .def("__repr__", [](Counters const& self) {
        return nb::str("Counters(launches={}, waits={}, copies={}, live_bytes={}, peak_bytes={})")
            .format(self.launches, self.waits, self.copies, self.live_bytes, self.peak_bytes);
      });
}

}  // namespace

void bind_context(nb::module_& module) {
  module.def("devices", device_names, WithoutGil(),
             "The devices that can be used here, GPUs first, such as ['cuda:0', 'cpu'].");
  bind_counters(module);

  nb::class_<Context>(module, "Context", R"(The stream and the memory resource that calls use.

`device` defaults to the first of `devices()`. `stream` is a cudaStream_t as an int, a torch or
CuPy stream, or any object with `__cuda_stream__`. `memory_resource` is a `steppe.MemoryResource`.
Both are kept alive for as long as a result needs them.)")
      .def("__init__", construct, "device"_a = nb::none(), nb::kw_only(),
           "stream"_a.none() = nb::none(), "memory_resource"_a.none() = nb::none())
      .def_static(
          "default_for",
          [](Word device) {
            return Context::default_for(device ? Device::parse(*device) : default_device());
          },
          "device"_a = nb::none(), WithoutGil(),
          "The context that calls on `device` use when they are given none.")
      .def_prop_ro(
          "device", [](Context const& self) { return self.device().to_string(); },
          "Where its calls run.")
      .def_prop_ro(
          "stream", [](Context const& self) { return static_cast<std::uintptr_t>(self.stream()); },
          "The cudaStream_t, as an int.")
      .def_prop_ro("counters", &Context::counters, "A snapshot of its launches, waits and bytes.")
      .def("reset_counters", &Context::reset_counters, "Starts the counters again.")
      .def("synchronize", &Context::synchronize, WithoutGil(),
           "Blocks until the stream's work has ended.")
      .def("trim", &Context::trim, WithoutGil(),
           "Waits for the stream, then returns the resource's unused memory to the system.")
      .def("__repr__", [](Context const& self) {
        return "steppe.Context('" + self.device().to_string() + "')";
      });
}

}  // namespace steppe::python
