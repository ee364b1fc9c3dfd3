// A slice shares all the buffers of its parent. These leave behind what a move need not carry.
#pragma once

#include "exec/call.hpp"
#include "steppe/column.hpp"

namespace steppe::interop {

/// A compact copy of `column` if much of its buffers lies outside its rows, and else the column
/// itself. Dictionaries and view data stay as they are.
Column trim_buffers(exec::Call& call, Column const& column);

/// `column` with its view data cut to the ranges that its views point into or, if those are mostly
/// gaps, with a copy of only its values. The views and their validity must be on the host, and the
/// data on the device of `holder`. Takes at most one launch, and no wait.
Column trim_view_data(exec::Call const& host, exec::Call& holder, Column const& column);

}  // namespace steppe::interop
