// Concatenation, for the layers above.
#pragma once

#include "exec/call.hpp"
#include "select/dictionary.hpp"
#include "steppe/column.hpp"

namespace steppe::select {

/// `steppe::concatenate` as part of another call. There is at least one piece.
Column concatenate(exec::Call& call, std::span<Column const> pieces, bool may_widen,
                   OrderConflict on_conflict = OrderConflict::raise);

/// An equal column of the same type, whose buffers hold only what its rows refer to. It has no row
/// offset at any depth, except in dictionaries: those and the data of views are shared.
Column compact(exec::Call& call, Column const& column);

}  // namespace steppe::select
