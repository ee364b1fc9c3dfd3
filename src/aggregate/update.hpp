// The few ways to fold a row into its group, of which every aggregation is made.
//
// A group's state is a run of 64-bit words that start as zero. Each Update owns some of them.
#pragma once

#include "column/numbers.hpp"
#include "keys/text.hpp"

namespace steppe::aggregate {

/// An order on rows, for `best_row`. It reads the input by row number.
struct Ranking {
  /// By `numbers`, in the order of `ordered`, unless `is_text`.
  Operand numbers{};
  keys::TextColumn text{};
  bool is_text = false;
  bool prefers_greater = false;
  /// Among equals the least of these wins; if this is null, or they too are equal, the earliest
  /// row.
  int64_t const* ties = nullptr;
};

enum class Fold : uint8_t {
  /// One word: the rows. Ignores the operand.
  count,
  /// `word_count` words, least first: the sum in two's complement, wrapping at that width.
  add_integer,
  /// One word, a double: the sum.
  add_float,
  /// `word_count` words. The first is a double, the sum of the infinities and NaNs. The others are
  /// the exact sum of the finite values over 2^`exponent`, as in `add_integer`. Each value must be
  /// a multiple of 2^`exponent`.
  add_exact,
  /// One word: the greatest `ordered(value)`. A word of 0 does not tell a group with no rows from
  /// one of the least value, except for floats.
  maximum,
  /// One word: the greatest `~ordered(value)`.
  minimum,
  /// Four words, for any number, as doubles: see `Moments`.
  moments,
  /// The same four words, from rows that are themselves summaries. The operand is `row_number`.
  merge_moments,
  /// One word: the row that `ranking` prefers, plus one. The operand is `row_number`.
  best_row,
};

/// The words of `Fold::moments`. The mean is pivot + sum / count, and the sum of squared deviations
/// from it is squares - sum * sum / count. An infinity or a NaN among the values makes that NaN.
struct Moments {
  enum Word : uint8_t {
    count,    ///< an integer
    pivot,    ///< the complement of the bits of a double: near the group's values
    sum,      ///< a double: of value - pivot
    squares,  ///< a double: of (value - pivot)^2
  };
};

/// The input of `Fold::merge_moments`, by row number. A row with a count of 0 adds nothing.
struct Summaries {
  int64_t const* counts = nullptr;
  double const* means = nullptr;
  double const* squared_deviations = nullptr;
};

struct Update {
  Fold fold = Fold::count;
  Operand operand{};
  /// The rows to fold in: validity and the aggregation's own filter together. Default: all.
  Bitmap present{};
  int32_t word_count = 1;
  int32_t exponent = 0;
  Ranking ranking{};
  Summaries summaries{};
};

/// A word that sorts as the number does. A signed integer becomes its int64 plus 2^63. A float
/// becomes the bits of its double, all flipped if it is negative and else the sign alone; so -0.0
/// is below +0.0. Every NaN becomes that of the positive quiet NaN, above infinity.
STEPPE_PORTABLE uint64_t ordered(Operand operand, uint64_t bits) {
  constexpr uint64_t sign = uint64_t{1} << 63;
  if (operand.number == Number::signed_integer) return as_integer(operand, bits) ^ sign;
  if (operand.number != Number::floating) return bits;
  bits = exec::to_bits(as_double(operand, bits));
  if ((bits & ~sign) > uint64_t{0x7ff} << 52) return uint64_t{0xfff8} << 48;
  return (bits & sign) != 0 ? ~bits : bits | sign;
}

}  // namespace steppe::aggregate
