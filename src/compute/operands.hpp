// The two arguments of an operator: their checks, their types, and the nulls of their result.
#pragma once

#include "exec/call.hpp"
#include "steppe/compute.hpp"

namespace steppe::compute {

using Int128 = __int128;
using Uint128 = unsigned __int128;

/// Of a decimal128.
constexpr int most_digits = 38;

STEPPE_PORTABLE constexpr Int128 power_of(Int128 base, int exponent) {
  Int128 power = 1;
  for (int i = 0; i < exponent; ++i) power *= base;
  return power;
}

/// The least magnitude that no decimal128 has.
constexpr Int128 beyond_decimals = power_of(10, most_digits);

STEPPE_PORTABLE Uint128 magnitude(Int128 value) { return value < 0 ? -Uint128(value) : value; }

inline bool is_float(Type const& type) {
  return type.id() >= TypeId::float16 && type.id() <= TypeId::float64;
}

/// Only those that this layer takes.
inline bool is_decimal(Type const& type) {
  return type.id() >= TypeId::decimal32 && type.id() <= TypeId::decimal128 &&
         type.parameters().scale >= 0 && type.parameters().scale <= most_digits;
}

inline bool is_number(Type const& type) {
  return type.is_integer() || is_float(type) || is_decimal(type);
}

inline int scale_of(Type const& type) { return is_decimal(type) ? type.parameters().scale : 0; }

/// A scalar that is stored as an integer.
Int128 integer_of(Scalar const& scalar);

/// `column` with the type of its values, ready for kernels.
Column decoded(exec::Call& call, Column column);

struct Argument {
  Value value;
  /// Of the values. The null type gives way to that of the other side.
  Type type;

  [[nodiscard]] Column const* column() const { return std::get_if<Column>(&value); }
  [[nodiscard]] Scalar const* scalar() const { return std::get_if<Scalar>(&value); }
};

class Operands {
 public:
  /// Does no work on the device, so that the types may be checked first.
  Operands(std::string_view name, Value const& left_value, Value const& right_value,
           Context const& context);

  /// Throws TypeError, with both types, unless `are_taken`.
  void expect_types(bool are_taken) const;

  /// Makes each column one of its argument's `type`. A null for all rows stays a scalar.
  void open();

  /// The same, and turns decimals into float64.
  void open_for_floats();

  /// Whether either side is null in every row. Its result is `nulls`.
  [[nodiscard]] bool is_all_null() const;
  [[nodiscard]] Column nulls(Type type) const;

  /// A column that is null where either side is, and has yet to get its values.
  [[nodiscard]] ColumnData result(Type type) const;

  exec::Call call;
  Argument left;
  Argument right;
  int64_t row_count;
};

}  // namespace steppe::compute
