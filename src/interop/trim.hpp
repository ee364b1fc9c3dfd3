// A slice shares all the buffers of its parent. These leave behind what a move need not carry.
#pragma once

#include "exec/call.hpp"
#include "steppe/column.hpp"

namespace steppe::interop {

/// A compact copy of `column` if much of its buffers lies outside its rows, and else the column
/// itself. Dictionaries and view data stay as they are.
Column trim_buffers(exec::Call& call, Column const& column);

/// `column` with each buffer of view data cut to the range that its views point into. The views
/// and their validity must be on the host, and so must `call`; the data may be anywhere.
Column trim_view_data(exec::Call const& call, Column const& column);

}  // namespace steppe::interop
