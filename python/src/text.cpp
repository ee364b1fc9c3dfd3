// The functions of steppe.text, apart from the model tokenisers.
#include "string_arguments.hpp"

namespace steppe::python {

void bind_text(nb::module_& module) { module.def_submodule("_text"); }

}  // namespace steppe::python
