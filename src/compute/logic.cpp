// Three-valued logic and tests for nulls, 32 rows at a time.
#include "aggregate/decode.hpp"
#include "compute/operands.hpp"
#include "exec/launch.hpp"
#include "segments/each.hpp"

namespace steppe::compute {
namespace {

/// Booleans, which are all true by default.
struct Truths {
  Bitmap values{};
  Bitmap validity{};
  bool is_negated = false;
  bool is_unknown = false;

  static Truths of(Argument const& side, bool is_negated) {
    if (Column const* const column = side.column()) {
      return {Bitmap::of(column->data().values, column->data().row_offset),
              Bitmap::validity_of(*column), is_negated};
    }
    if (side.scalar()->type.id() == TypeId::null) return {.is_unknown = true};
    return {.is_negated = (integer_of(*side.scalar()) == 0) != is_negated};
  }

  [[nodiscard]] bool may_be_null() const { return is_unknown || validity.bytes != nullptr; }

  struct Words {
    uint32_t yes;
    uint32_t no;
  };

  [[nodiscard]] STEPPE_PORTABLE Words at(int64_t row, int count) const {
    uint32_t const known = is_unknown ? 0 : validity.word(row, count);
    uint32_t const set = values.word(row, count) ^ (is_negated ? ~0U : 0);
    return {known & set, known & ~set};
  }
};

/// With negations of its sides and its result, this is every operator of this file.
struct Conjoin {
  Truths left;
  Truths right;
  bool is_negated;
  int64_t row_count;
  uint32_t* values;
  uint32_t* validity;

  STEPPE_PORTABLE void operator()(int64_t word) const {
    auto const count = static_cast<int>(lesser<int64_t>(row_count - 32 * word, 32));
    Truths::Words const a = left.at(32 * word, count);
    Truths::Words const b = right.at(32 * word, count);
    uint32_t const yes = a.yes & b.yes;
    uint32_t const no = a.no | b.no;
    exec::store(values + word, is_negated ? no : yes);
    if (validity != nullptr) exec::store(validity + word, yes | no);
  }
};

Column conjoin(exec::Call const& call, int64_t rows, Truths left, Truths right, bool is_negated) {
  ColumnData result{.type = TypeId::boolean,
                    .device = call.device(),
                    .row_count = rows,
                    .values = call.allocate(bitmap_bytes(rows))};
  if (left.may_be_null() || right.may_be_null())
    result.validity = call.allocate(bitmap_bytes(rows));
  if (!result.validity) result.null_count = 0;
  segments::for_each_index(
      call, divide_up(rows, 32),
      Conjoin{left, right, is_negated, rows, exec::writable<uint32_t>(result.values),
              exec::writable<uint32_t>(result.validity)});
  return Column::unchecked(std::move(result));
}

/// `negates_sides` and `negates_result` say which operator it is.
Column connect(std::string_view name, Value const& left, Value const& right, bool negates_sides,
               bool negates_result, Context const& context) {
  Operands operands(name, left, right, context);
  TypeId const id = operands.left.type.id();
  operands.expect_types((id == TypeId::boolean || id == TypeId::null) &&
                        id == operands.right.type.id());
  operands.open();
  return conjoin(operands.call, operands.row_count, Truths::of(operands.left, negates_sides),
                 Truths::of(operands.right, negates_sides), negates_result);
}

Column test_validity(std::string_view name, Column input, bool is_negated, Context const& context) {
  exec::Call call(name, context, input.device());
  read_column(call, input);
  aggregate::Encoded const encoded{&input, false};
  aggregate::decode(call, {&encoded, 1});
  return conjoin(call, input.row_count(), {Bitmap::validity_of(input)}, {}, is_negated);
}

}  // namespace

Column logical_and(Value const& left, Value const& right, Context const& context) {
  return connect("logical_and", left, right, false, false, context);
}

Column logical_or(Value const& left, Value const& right, Context const& context) {
  return connect("logical_or", left, right, true, true, context);
}

Column logical_not(Column const& input, Context const& context) {
  return connect("logical_not", input, Scalar(true), false, true, context);
}

Column is_null(Column const& input, Context const& context) {
  return test_validity("is_null", input, true, context);
}

Column is_valid(Column const& input, Context const& context) {
  return test_validity("is_valid", input, false, context);
}

}  // namespace steppe::compute
