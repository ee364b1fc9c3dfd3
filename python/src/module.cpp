// The extension module steppe._core.
#include "binding.hpp"

namespace steppe::python {
namespace {

void raise_builtin(std::exception_ptr const& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (Error const& error) {
    PyObject* const type = dynamic_cast<ValueError const*>(&error)      ? PyExc_ValueError
                           : dynamic_cast<TypeError const*>(&error)     ? PyExc_TypeError
                           : dynamic_cast<IndexError const*>(&error)    ? PyExc_IndexError
                           : dynamic_cast<KeyError const*>(&error)      ? PyExc_KeyError
                           : dynamic_cast<OverflowError const*>(&error) ? PyExc_OverflowError
                           : dynamic_cast<MemoryError const*>(&error)   ? PyExc_MemoryError
                                                                        : PyExc_RuntimeError;
    PyErr_Format(type, "%s", error.what());
  }
}

}  // namespace
}  // namespace steppe::python

NB_MODULE(_core, module) {
  using namespace steppe::python;
  // Objects that are alive at exit are the program's business, not a fault to report.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_builtin);
  module.attr("__version__") = STEPPE_VERSION;
  bind_context(module);
  bind_data(module);
  bind_select(module);
  bind_strings(module);
  bind_regex(module);
  bind_text(module);
  bind_tokenizers(module);
  bind_convert(module);
  bind_group_by(module);
  bind_tdigest(module);
  bind_compute(module);
}
