// Gathered views share all the data of their source, so a state would keep its whole input alive.
#pragma once

#include "exec/call.hpp"
#include "steppe/column.hpp"

namespace steppe::aggregate {

/// The struct `rows`, in which the views among its fields, and those of its structs, own a copy of
/// their data if that is less than half of what they share. No column has a row offset. With any
/// such views, takes two launches and one wait.
Column detach_views(exec::Call& call, Column const& rows);

}  // namespace steppe::aggregate
