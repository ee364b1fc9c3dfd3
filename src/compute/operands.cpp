#include "compute/operands.hpp"

#include <bit>

#include "aggregate/decode.hpp"
#include "aggregate/spec.hpp"
#include "compute/decimal_float.hpp"
#include "exec/clear.hpp"
#include "strings/job.hpp"

namespace steppe::compute {
namespace {

Column const& some_column(std::string_view name, Value const& left, Value const& right) {
  for (Value const* const side : {&left, &right}) {
    if (auto const* const column = std::get_if<Column>(side)) return *column;
  }
  throw ValueError(std::string(name) + ": at least one side must be a column");
}

Argument argument_of(Value const& value) {
  auto const* const column = std::get_if<Column>(&value);
  if (column == nullptr) return {value, std::get<Scalar>(value).type};
  Type const& type = aggregate::value_type(column->type());
  return {type.id() == TypeId::null ? Value(Scalar(std::nullopt)) : value, type};
}

bool is_null_scalar(Argument const& argument) {
  return argument.scalar() != nullptr && argument.scalar()->type.id() == TypeId::null;
}

}  // namespace

Scalar::Scalar(double value) : Scalar(TypeId::float64, std::bit_cast<int64_t>(value)) {}

Scalar::Scalar(Type stored_as, int64_t value) : type(std::move(stored_as)) {
  Int128 const wide = value;
  bytes.assign(reinterpret_cast<char const*>(&wide), clamped(type.byte_width(), 1, 16));
  bool const is_unsigned = type.is_integer() && !type.is_signed_integer();
  if (integer_of(*this) != (is_unsigned ? Int128{static_cast<uint64_t>(value)} : wide)) {
    throw OverflowError("Scalar: " + std::to_string(value) + " does not fit " + type.to_string());
  }
}

Int128 integer_of(Scalar const& scalar) {
  bool const is_unsigned = scalar.type.is_integer() && !scalar.type.is_signed_integer();
  Int128 value = !is_unsigned && static_cast<int8_t>(scalar.bytes.back()) < 0 ? -1 : 0;
  scalar.bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

Column decoded(exec::Call& call, Column column) {
  read_column(call, column);
  aggregate::Encoded const encoded{&column, true};
  if (aggregate::wraps_values(column.type())) aggregate::decode(call, {&encoded, 1});
  return column;
}

Operands::Operands(std::string_view name, Value const& left_value, Value const& right_value,
                   Context const& context)
    : call(name, context, some_column(name, left_value, right_value).device()),
      left(argument_of(left_value)),
      right(argument_of(right_value)),
      row_count(some_column(name, left_value, right_value).row_count()) {
  if (auto const* const other = std::get_if<Column>(&right_value)) {
    call.expect_device("the right side", other->device());
    if (other->row_count() != row_count) {
      call.fail<ValueError>("the left side has ", row_count, " rows, but the right side has ",
                            other->row_count());
    }
  }
  for (Argument const* const side : {&left, &right}) {
    int const width = side->type.id() == TypeId::boolean ? 1 : side->type.byte_width();
    bool const is_fixed = width > 0 && side->type.layout() != Layout::views;
    if (side->scalar() != nullptr && is_fixed && std::ssize(side->scalar()->bytes) != width) {
      call.fail<ValueError>("a scalar of ", side->type.to_string(), " needs ", width, " bytes");
    }
  }
  if (left.type.id() == TypeId::null) left.type = right.type;
  if (right.type.id() == TypeId::null) right.type = left.type;
}

void Operands::expect_types(bool are_taken) const {
  if (!are_taken) {
    call.fail<TypeError>("cannot take ", left.type.to_string(), " with ", right.type.to_string());
  }
}

void Operands::open() {
  for (Argument* const side : {&left, &right}) {
    if (side->column() != nullptr) side->value = decoded(call, *side->column());
  }
}

void Operands::open_for_floats() {
  open();
  for (Argument* const side : {&left, &right}) {
    if (!is_decimal(side->type)) continue;
    side->value =
        side->column() != nullptr
            ? Value(cast(*side->column(), TypeId::float64, Rounding::nearest, call.context()))
            : Value(Scalar(DecimalToDouble(scale_of(side->type))(integer_of(*side->scalar()))));
    side->type = TypeId::float64;
  }
}

bool Operands::is_all_null() const { return is_null_scalar(left) || is_null_scalar(right); }

Column Operands::nulls(Type type) const {
  Buffer const zeros =
      call.allocate(greater(bitmap_bytes(row_count), row_count * type.byte_width()));
  exec::clear(call, zeros);
  return Column::unchecked({.type = std::move(type),
                            .device = call.device(),
                            .row_count = row_count,
                            .null_count = row_count,
                            .validity = zeros,
                            .values = zeros});
}

ColumnData Operands::result(Type type) const {
  std::vector<Column> columns;
  for (Argument const* const side : {&left, &right}) {
    if (side->column() != nullptr) columns.push_back(*side->column());
  }
  auto [bits, null_count] = strings::Validity::of(call, columns);
  return {.type = std::move(type),
          .device = call.device(),
          .row_count = row_count,
          .null_count = null_count,
          .validity = std::move(bits)};
}

}  // namespace steppe::compute
