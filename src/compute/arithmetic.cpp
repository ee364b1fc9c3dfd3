// add, subtract, multiply, divide and cast: the types of their results, and the rule for each.
#include "compute/rules.hpp"
#include "exec/launch.hpp"

namespace steppe::compute {
namespace {

/// The places that a quotient of decimals has beyond its dividend's, as a mean has.
constexpr int quotient_places = 4;

/// Integers or decimals with a result that has `type`.
Column exact(Operands const& operands, Operation operation, Type const& type, bool cannot_fail,
             Scaling left = {}, Scaling right = {}) {
  Range const range = Range::of(type);
  if (type.byte_width() <= 8 && fits_int64(range.most) &&
      Side<int64_t>::is_narrow(operands.left, left) &&
      Side<int64_t>::is_narrow(operands.right, right)) {
    return evaluate(operands, type, ExactRule<int64_t>{operation, range}, cannot_fail, left, right);
  }
  return evaluate(operands, type, ExactRule<Int128>{operation, range}, cannot_fail, left, right);
}

/// A scalar counts as int64, or as uint64 where it is beside one or has to.
Type integer_type(Argument const& side, Argument const& other) {
  if (side.scalar() == nullptr || side.scalar()->bytes.empty()) return side.type;
  Int128 const value = integer_of(*side.scalar());
  bool const is_unsigned = !fits_int64(value) || (value >= 0 && other.type.id() == TypeId::uint64);
  return is_unsigned ? TypeId::uint64 : TypeId::int64;
}

/// The narrowest that holds both, or else int64.
Type common_integer(Type const& a, Type const& b) {
  if (a.is_signed_integer() == b.is_signed_integer()) return std::max(a.id(), b.id());
  auto const bytes = [](Type const& type) {
    return type.byte_width() * (type.is_signed_integer() ? 1 : 2);
  };
  int const width = greater(bytes(a), bytes(b));
  return width == 2 ? TypeId::int16 : width == 4 ? TypeId::int32 : TypeId::int64;
}

/// Those before the point. An integer scalar has no more than it needs.
int whole_digits(Argument const& side) {
  if (is_decimal(side.type)) return side.type.parameters().precision - scale_of(side.type);
  bool const has_value = side.scalar() != nullptr && !side.scalar()->bytes.empty();
  Uint128 most = magnitude(has_value ? integer_of(*side.scalar()) : Range::of(side.type).most);
  int digits = 1;
  while ((most /= 10) != 0) ++digits;
  return digits;
}

Column decimals(Operands& operands, Operation operation) {
  int const a = scale_of(operands.left.type);
  int const b = scale_of(operands.right.type);
  int const whole_a = whole_digits(operands.left);
  int const whole_b = whole_digits(operands.right);
  bool const is_product = operation == Operation::multiply;
  bool const is_quotient = operation == Operation::divide;
  int const scale = is_product    ? a + b
                    : is_quotient ? lesser(a + quotient_places, most_digits)
                                  : greater(a, b);
  int const whole = is_product    ? whole_a + whole_b
                    : is_quotient ? whole_a + b
                                  : greater(whole_a, whole_b);
  if (scale > most_digits) {
    operands.call.fail<TypeError>("the product would have ", scale, " places; cast a side first");
  }
  int const precision = greater(whole + 1, 1) + scale;
  Type const type(TypeId::decimal128,
                  {.precision = lesser(precision, most_digits), .scale = scale});
  if (operands.is_all_null()) return operands.nulls(type);

  operands.open();
  if (is_quotient) {
    return evaluate(operands, type, QuotientRule{scale - a + b, Rounding::nearest, Range::of(type)},
                    false);
  }
  auto const from = [&](int own) {
    return Scaling::by(power_of(10, is_product ? 0 : scale - own));
  };
  return exact(operands, operation, type, precision <= most_digits, from(a), from(b));
}

Column calculate(std::string_view name, Operation operation, Value const& left, Value const& right,
                 Context const& context) {
  Operands operands(name, left, right, context);
  Type const a = operands.left.type;
  Type const b = operands.right.type;
  operands.expect_types(is_number(a) && is_number(b));
  bool const has_float = is_float(a) || is_float(b);
  if (!has_float && (is_decimal(a) || is_decimal(b))) return decimals(operands, operation);

  bool const is_quotient = operation == Operation::divide;
  bool const is_single = is_float(a) && is_float(b) && std::max(a.id(), b.id()) < TypeId::float64;
  Type const type = is_single ? Type(TypeId::float32)
                    : has_float || is_quotient
                        ? Type(TypeId::float64)
                        : common_integer(integer_type(operands.left, operands.right),
                                         integer_type(operands.right, operands.left));
  if (operands.is_all_null()) return operands.nulls(type);
  operands.open_for_floats();
  if (is_float(type)) return evaluate(operands, type, RealRule{operation}, !is_quotient);
  return exact(operands, operation, type, false);
}

/// Between integers, decimals and from booleans.
Column rescale(Operands& operands, Type const& type, Rounding rounding) {
  Type const& from = operands.left.type;
  int const places = scale_of(type) - scale_of(from);
  Range const range = Range::of(type);
  if (places < 0) {
    Scalar divisor(Type(TypeId::decimal128, {.precision = most_digits}), 1);
    operands.right = {divisor, divisor.type};
    return evaluate(operands, type, QuotientRule{0, rounding, range}, false, {},
                    Scaling::by(power_of(10, -places)));
  }
  Scaling const scaling = Scaling::by(power_of(10, places));
  Range const given = from.id() == TypeId::boolean ? Range{0, 1} : Range::of(from);
  bool const fits = scaling(given.least) >= range.least && scaling(given.most) <= range.most;
  return exact(operands, Operation::add, type, fits, scaling);
}

}  // namespace

Column add(Value const& left, Value const& right, Context const& context) {
  return calculate("add", Operation::add, left, right, context);
}

Column subtract(Value const& left, Value const& right, Context const& context) {
  return calculate("subtract", Operation::subtract, left, right, context);
}

Column multiply(Value const& left, Value const& right, Context const& context) {
  return calculate("multiply", Operation::multiply, left, right, context);
}

Column divide(Value const& left, Value const& right, Context const& context) {
  return calculate("divide", Operation::divide, left, right, context);
}

// Most casts are the input less zero, in the new type.
Column cast(Column const& input, Type const& type, Rounding rounding, Context const& context) {
  Operands operands("cast", input, Scalar(0), context);
  Type const from = operands.left.type;
  auto const is_taken = [](Type const& it) { return is_number(it) || it.id() == TypeId::boolean; };
  if (!is_taken(from) || !is_taken(type) || type.id() == TypeId::float16) {
    operands.call.fail<TypeError>("cannot turn ", from.to_string(), " into ", type.to_string());
  }
  if (operands.is_all_null()) return operands.nulls(type);
  operands.open();
  if (from == type) return *operands.left.column();
  if (type.id() == TypeId::boolean) {
    Scalar const zero = from.id() == TypeId::boolean ? Scalar(false) : Scalar(0);
    return compare(operands.left.value, Comparison::not_equal, zero, context);
  }
  if (type.id() == TypeId::float32 && from.is_integer()) {
    return evaluate(operands, type, ToFloatRule{!from.is_signed_integer()}, true);
  }
  if (is_float(type) && is_decimal(from)) {
    return evaluate(operands, type, FromDecimalRule{DecimalToDouble(scale_of(from))}, true);
  }
  if (is_float(type)) return evaluate(operands, type, RealRule{Operation::subtract}, true);
  if (!is_float(from)) return rescale(operands, type, rounding);
  return evaluate(operands, type,
                  FromFloatRule{scale_of(type), is_decimal(type) ? Rounding::nearest : rounding,
                                Range::of(type)},
                  false);
}

}  // namespace steppe::compute
