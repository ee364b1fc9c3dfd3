// A slice shares all the buffers of its parent. These leave behind what a move need not carry.
#pragma once

#include "exec/call.hpp"
#include "steppe/column.hpp"

namespace steppe::interop {

/// An estimate of what is left of `column` after both of the others.
int64_t used_bytes(exec::Call& call, Column const& column);

/// `column` with buffers cut or compacted to its rows, if much of them lies outside those. View
/// data and the rows of dictionaries stay as they are.
Column trim_buffers(exec::Call& call, Column const& column);

/// `column` with its view data cut to the ranges that its views point into or, if those are mostly
/// gaps, with a copy of only its values. The views and their validity must be on the host, and the
/// data on the device of `holder`. Takes at most one launch, and no wait.
Column trim_view_data(exec::Call const& host, exec::Call& holder, Column const& column);

}  // namespace steppe::interop
