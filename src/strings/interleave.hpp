// Joins values that lie side by side, with a short separator and no nulls.
//
// The output is then the input with holes in it, and every position has a closed form. A value only
// marks its separator's holes, and each line of output spreads one run of the input around them.
// For values of a few bytes that takes a GPU a third of the time of copying each as a piece.
#pragma once

#include "strings/job.hpp"

namespace steppe::strings {

struct Interleaving {
  std::byte const* bytes;  ///< of the first value
  Rows values;             ///< from position 0
  Marks firsts;            ///< the values with no separator before them
  Literal separator;       ///< of at most 4 bytes

  /// The bytes of the separators of the values before `value`.
  [[nodiscard]] STEPPE_PORTABLE int64_t holes_before(int64_t value) const {
    return (value - firsts.rank(value)) * separator.size;
  }

  /// Where the output of a value starts, separator and all.
  STEPPE_PORTABLE int64_t operator()(int64_t value) const {
    return values.start(value) + holes_before(value);
  }
};

/// The output, which has `size` bytes. Not for the CPU, whose copies need no help.
Buffer interleave(exec::Call const& call, Interleaving const& job, int64_t size);

}  // namespace steppe::strings
