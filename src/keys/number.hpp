// Reduces values of any type to numbers that are equal exactly where the values are.
#pragma once

#include "keys/reader.hpp"

namespace steppe::keys {

/// An int64 for each row: the first row that has an equal key.
///
///     number_rows([b, a, b, null, a, null]) == [0, 1, 0, 3, 1, 3]
///
/// Cost: a table of the distinct keys, up to five launches, and two waits.
Buffer number_rows(exec::Call& call, std::span<Column const> columns, int64_t row_count);

}  // namespace steppe::keys
