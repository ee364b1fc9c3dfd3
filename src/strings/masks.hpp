// The masks and indexes that many functions start from.
#pragma once

#include <span>

#include "column/bitmap.hpp"
#include "exec/atomics.hpp"
#include "strings/marks.hpp"

namespace steppe::strings {

inline Owned<Mask> mask_of(Owned<Marks> marks) { return {marks, std::move(marks.storage)}; }

/// For kernels that set bits themselves. `size` counts positions, here and below.
Owned<Mask> cleared_mask(exec::Call const& call, int64_t size);

/// Sets a bit of a cleared mask, while other lanes set others.
STEPPE_PORTABLE void set_bit(Mask mask, int64_t position) {
  exec::atomic_or(const_cast<uint32_t*>(mask.words) + (position >> 5), 1U << (position & 31));
}

/// The first byte of each row that has one, and the end of the last.
Owned<Mask> row_starts(exec::Call const& call, Chars chars, Rows rows);

/// The first byte of each character.
Owned<Marks> character_starts(exec::Call const& call, Chars chars);

/// The same bits, with a directory.
Owned<Marks> ranked(exec::Call const& call, Mask mask, int64_t size);
Owned<Marks> ranked(exec::Call const& call, Bitmap bits, int64_t size);

/// Waits for the number of marks.
int64_t count_marks(exec::Call const& call, Marks marks, int64_t size);

/// Position x becomes `size - 1 - x`.
Owned<Marks> mirrored(exec::Call const& call, Mask mask, int64_t size);

/// `all` is what the rows span. One launch.
Owned<RowFinder> row_finder(exec::Call const& call, Rows rows, Span all);

// The two ends of `mark`.

Owned<Marks> allocate_marks(exec::Call const& call, int64_t size);

/// Turns the count of each tile into the count before it, for up to four Marks.
void finish_marks(exec::Call const& call, std::span<Marks const> marks, int64_t size);

}  // namespace steppe::strings
