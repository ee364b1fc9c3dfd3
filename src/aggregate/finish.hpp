// Turns the words of each group into Arrow columns, in one launch for them all.
#pragma once

#include "aggregate/pass.hpp"

namespace steppe::aggregate {

/// What to make of the words of an update.
enum class Form : uint8_t {
  word,        ///< the first word as it is
  integer,     ///< a total of integers, if it fits 64 bits
  extreme,     ///< the number behind a minimum or a maximum
  row,         ///< the row behind a minimum, a maximum or a best row, plus `Output::number`
  found,       ///< whether any other form would be valid
  float_mean,  ///< a sum of floats over the count
  rounded,     ///< a total as the nearest double; for a mean, over the count
  decimal,     ///< a total, if it fits; for a mean, with `number` more places and over the count
  digits,      ///< a total as large_binary
  exponent,    ///< that of a total
  // From moments, whose operand counts units of 10^-`Output::scale`:
  mean,
  squared_deviations,
  variance,  ///< `number` is the ddof
  stddev,
};

/// For an update that is not needed.
constexpr int no_update = -1;

struct Output {
  /// Of the field, in a state.
  std::string_view field{};
  Type type{};
  Form form = Form::word;
  int update = no_update;
  /// An update whose word is zero for just those groups that give null. For a mean, their count.
  int witness = no_update;
  /// An update whose first word is the sum of the infinities and NaNs that `update` leaves out.
  int nonfinite = no_update;
  bool is_mean = false;
  int64_t number = 0;
  int32_t scale = 0;
  /// Only if a value may not fit.
  std::optional<Overflow> overflow{};
  /// If present, the form is `row` and the result is those rows of this column.
  std::optional<Column> picks_from{};
  /// The aggregation's name, for errors.
  std::string_view owner{};
};

/// A column for each output. Words that nothing else reads are overwritten or handed out as they
/// are. Waits only to learn of an overflow, or for the size of gathered strings or lists.
std::vector<Column> finish(exec::Call& call, Folded const& folded, std::span<Output const> outputs);

}  // namespace steppe::aggregate
