// The element-wise operators that a filter or an aggregation needs.
//
// Dictionary and run-end columns count by value. Numbers are integers, floats, and decimals of up
// to 128 bits with a scale from 0 to 38. Other types throw TypeError; columns of different lengths
// or devices, or no column at all, throw ValueError.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "steppe/column.hpp"
#include "steppe/context.hpp"

namespace steppe::compute {

/// One value for all rows.
struct Scalar {
  Scalar(std::nullopt_t /*null*/) {}
  Scalar(bool value) : Scalar(TypeId::boolean, value ? 1 : 0) {}
  template <std::integral T>
  Scalar(T value)
      : Scalar(std::signed_integral<T> ? TypeId::int64 : TypeId::uint64,
               static_cast<std::int64_t>(value)) {}
  Scalar(double value);
  Scalar(std::string_view text) : type(TypeId::string), bytes(text) {}
  Scalar(std::string const& text) : Scalar(std::string_view(text)) {}
  Scalar(char const* text) : Scalar(std::string_view(text)) {}

  /// A type that is stored as an integer, such as the days of a date32 or an unscaled decimal.
  Scalar(Type stored_as, std::int64_t value);

  Type type;
  std::string bytes;  ///< as Arrow stores one value; a boolean takes a byte
};

using Value = std::variant<Column, Scalar>;

enum class Comparison : std::uint8_t { equal, not_equal, less, less_equal, greater, greater_equal };

/// Null where either side is. It takes two numbers, two booleans, text or binary (by bytes), dates
/// and timestamps, times, or durations. The result is exact, except that a float turns the other
/// side into a float64. NaN differs from everything.
///
///     compare([1, null, 3], Comparison::less, 2.5) == [true, null, false]
Column compare(Value const& left, Comparison comparison, Value const& right,
               Context const& context = {});

/// As in SQL, a null is unknown: `false and null` is false, and `true or null` is true.
Column logical_and(Value const& left, Value const& right, Context const& context = {});
Column logical_or(Value const& left, Value const& right, Context const& context = {});
Column logical_not(Column const& input, Context const& context = {});

/// For any type. A null in a dictionary, a run or the member of a union counts; NaN does not.
Column is_null(Column const& input, Context const& context = {});
Column is_valid(Column const& input, Context const& context = {});

/// Null where either side is. An integer or a decimal that does not fit its type throws
/// OverflowError, which names the first such row. docs/compute.md gives the result types.
///
///     multiply([1.50, null], 3) == [4.50, null]
Column add(Value const& left, Value const& right, Context const& context = {});
Column subtract(Value const& left, Value const& right, Context const& context = {});
Column multiply(Value const& left, Value const& right, Context const& context = {});

/// Integers give float64, and decimals four more places. A divisor of zero throws ValueError.
Column divide(Value const& left, Value const& right, Context const& context = {});

/// What a cast does to digits for which its type has no place.
enum class Rounding : std::uint8_t {
  raise,     ///< throws ValueError, naming the first such row
  nearest,   ///< with halves away from zero
  truncate,  ///< towards zero
};

/// Numbers or booleans as another such type, other than float16. A value out of range, or NaN,
/// throws OverflowError unless `type` is a float. A cast to a float, or from a float to a decimal,
/// rounds whatever `rounding` says.
///
///     cast([2.5, -2.5], TypeId::int8, Rounding::nearest) == [3, -3]
Column cast(Column const& input, Type const& type, Rounding rounding = Rounding::raise,
            Context const& context = {});

// These three take any kind of list, and maps.

/// int64 for large lists, and else int32. A null list gives null.
Column list_lengths(Column const& input, Context const& context = {});

/// The items of all lists that are not null, in order.
///
///     list_flatten([[a, b], null, [c]]) == [a, b, c]
Column list_flatten(Column const& input, Context const& context = {});

/// The int64 row that each item of `list_flatten` comes from: [0, 0, 2] for those lists.
Column list_parents(Column const& input, Context const& context = {});

}  // namespace steppe::compute
