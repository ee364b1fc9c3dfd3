// The reprs of tables and columns. They download only the few rows that they show.
#pragma once

#include "binding.hpp"

namespace steppe::python {

nb::str preview(Table const& table);
nb::str preview(NamedColumn const& column);

}  // namespace steppe::python
