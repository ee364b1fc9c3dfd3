// steppe.compute, and the operators of Column.
#include "steppe/compute.hpp"

#include "protocols.hpp"
#include "reading.hpp"

namespace steppe::python {
namespace {

nb::object literals(char const* function, nb::handle argument) {
  return nb::module_::import_("steppe._literals").attr(function)(argument);
}

Type type_of_format(nb::handle format) {
  ArrowSchema schema{};
  schema.format = nb::cast<char const*>(format);
  schema.release = [](ArrowSchema* self) { self->release = nullptr; };
  return from_arrow(&schema).type;
}

}  // namespace

compute::Value read(Given const& given, As<compute::Value> /*type*/) {
  nb::object const encoded =
      nb::isinstance<NamedColumn>(given.object) ? nb::none() : literals("encode", given.object);
  if (encoded.is_none()) return read(given, As<Column>());
  compute::Scalar scalar = std::nullopt;
  scalar.type = type_of_format(encoded[0]);
  auto const bytes = nb::cast<nb::bytes>(encoded[1]);
  scalar.bytes.assign(bytes.c_str(), bytes.size());
  return scalar;
}

Type read(Given const& given, As<Type> /*type*/) {
  if (auto const field = import_field(given.object)) return field->type;
  if (!nb::isinstance<nb::str>(given.object)) given.refuse("an Arrow type or its name");
  nb::object const format = literals("format_of", given.object);
  if (format.is_none()) {
    throw ValueError(given.label() + " must name a type of numbers, such as 'int32' or " +
                     "'decimal128(15, 2)', not " + nb::repr(given.object).c_str());
  }
  return type_of_format(format);
}

compute::Comparison read(Given const& given, As<compute::Comparison> /*type*/) {
  return read_word<compute::Comparison>(given, {"==", "!=", "<", "<=", ">", ">="});
}

compute::Rounding read(Given const& given, As<compute::Rounding> /*type*/) {
  return read_word<compute::Rounding>(given, {"raise", "nearest", "truncate"});
}

namespace {

/// A function of two sides, which is also the operator `__NAME__` of columns.
void define_binary(nb::module_& module, nb::class_<NamedColumn>& column, char const* name,
                   decltype(&compute::add) function, std::string const& method, char const* doc) {
  define(module, name, function, required("left"), required("right"), nb::kw_only(),
         context_keyword(), doc);
  nb::handle const bound = module.attr(name);
  column.def(("__" + method + "__").c_str(),
             [=](nb::handle self, nb::handle other) { return bound(self, other); },
             required("other"));
  column.def(("__r" + method + "__").c_str(),
             [=](nb::handle self, nb::handle other) { return bound(other, self); },
             required("other"));
}

void define_unary(nb::module_& module, char const* name, decltype(&compute::is_null) function,
                  char const* doc) {
  define(module, name, function, required("data"), nb::kw_only(), context_keyword(), doc);
}

void define_comparisons(nb::module_& module, nb::class_<NamedColumn>& column) {
  define(module, "compare", compute::compare, required("left"), required("comparison"),
         required("right"), nb::kw_only(), context_keyword(),
         R"(Whether `left` is "==", "!=", "<", "<=", ">" or ">=" to `right`; null where either is.

It takes two numbers, two booleans, text or binary (by bytes), dates and timestamps, times, or
durations. The result is exact, except that a float turns the other side into a float64.

>>> steppe.compute.compare(pyarrow.array([1, None, 3]), "<", 2.5)  # [true, null, false])");
  nb::handle const compare = module.attr("compare");
  for (auto const& [method, sign] : {std::pair{"__eq__", "=="},
                                     {"__ne__", "!="},
                                     {"__lt__", "<"},
                                     {"__le__", "<="},
                                     {"__gt__", ">"},
                                     {"__ge__", ">="}}) {
    column.def(
        method,
        [compare, text = sign](nb::handle self, nb::handle other) {
          return compare(self, text, other);
        },
        required("other"));
  }
  column.def("__bool__", [](nb::handle /*self*/) -> bool {
    throw TypeError("a column is neither true nor false; use &, | and ~, or len()");
  });
  column.attr("__hash__") = nb::none();
  // NumPy then leaves `array < column` to the column.
  column.attr("__array_ufunc__") = nb::none();
}

}  // namespace

void bind_compute(nb::module_& core) {
  nb::module_ module = core.def_submodule("_compute");
  auto column = nb::borrow<nb::class_<NamedColumn>>(core.attr("Column"));
  define_comparisons(module, column);

  define_binary(module, column, "logical_and", compute::logical_and, "and",
                "`left & right`. A null is unknown, so false and null give false.");
  define_binary(module, column, "logical_or", compute::logical_or, "or",
                "`left | right`. A null is unknown, so true or null gives true.");
  define_unary(module, "logical_not", compute::logical_not, "`~data`. A null stays null.");
  define_unary(module, "is_null", compute::is_null,
               "Whether each row, of any type, is null. NaN is not.");
  define_unary(module, "is_valid", compute::is_valid, "Whether each row is not null.");

  define_binary(module, column, "add", compute::add, "add",
                "`left + right`. Raises OverflowError, naming the row, if it does not fit.");
  define_binary(module, column, "subtract", compute::subtract, "sub",
                "`left - right`. Raises OverflowError, naming the row, if it does not fit.");
  define_binary(module, column, "multiply", compute::multiply, "mul",
                "`left * right`. Raises OverflowError, naming the row, if it does not fit.");
  define_binary(module, column, "divide", compute::divide, "truediv",
                R"(`left / right`: float64 for integers, and four more places for decimals.

Raises ValueError, naming the row, for a divisor of zero.)");
  nb::handle const logical_not = module.attr("logical_not");
  nb::handle const multiply = module.attr("multiply");
  column.def("__invert__", [=](nb::handle self) { return logical_not(self); });
  column.def("__neg__", [=](nb::handle self) { return multiply(self, -1); });

  define(module, "cast", compute::cast, required("data"), required("type"),
         defaulted("rounding", "raise"), nb::kw_only(), context_keyword(),
         R"(Numbers or booleans as `type`: an Arrow type, or its name as `Column.type` gives it.

A value out of range raises OverflowError. One with more places than the type raises ValueError,
unless `rounding` is "nearest" or "truncate". Casts to floats, and from floats to decimals, round.

>>> steppe.compute.cast(pyarrow.array([2.5, -2.5]), "int8", "nearest")  # [3, -3])");

  define_unary(module, "list_lengths", compute::list_lengths,
               "The items in each list or map; null for a null.");
  define_unary(module, "list_flatten", compute::list_flatten,
               "The items of all lists that are not null, in order.");
  define_unary(module, "list_parents", compute::list_parents,
               "The row that each item of `list_flatten` comes from.");
}

}  // namespace steppe::python
