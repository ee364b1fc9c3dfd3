// Windows of n *units* within a row: characters or tokens, each marked at its first position.
//
//     text     a b _ c _ d e | f      n = 2, with a gap of 1 between units
//     starts   1 0 0 1 0 0 0   0
//     lasts    0 0 0 1 0 0 1   0      ->   "ab_c", "c_de"
//
// The k-th start and the k-th last position make a window, so rows play no further part.
#pragma once

#include "text/tokens.hpp"

namespace steppe::text {

struct Windows {
  Owned<Marks> starts;
  Owned<Marks> lasts;
};

/// Returns `n` for kernels.
int32_t checked_window(Job const& job, std::string_view name, int64_t n);

/// A null row has no window.
Windows windows_of(Job& job, RowFinder const& rows, Marks units, int32_t n, int32_t gap = 0);

}  // namespace steppe::text
