#include "reading.hpp"

#include "protocols.hpp"

namespace steppe::python {
namespace {

bool is_str(Given const& given) { return nb::isinstance<nb::str>(given.object); }

bool is_integer(Given const& given) {
  return PyIndex_Check(given.object.ptr()) != 0 && !nb::isinstance<nb::bool_>(given.object);
}

/// Nothing unless the argument is a column or a table, of any library.
std::optional<Column> rows_of(Given const& given) {
  Invocation& invocation = given.invocation;
  std::optional<NamedColumn> data;
  if (nb::isinstance<NamedColumn>(given.object)) {
    data = nb::cast<NamedColumn const&>(given.object);
  } else if (nb::isinstance<Table>(given.object)) {
    data = nb::cast<Table const&>(given.object);
  } else {
    data = import_arrow(given.object, invocation.context);
    if (!data) data = import_dlpack(given.object, Booleans::bits, invocation.context);
    if (!data) return {};
  }
  if (!invocation.column_name) invocation.column_name = data->field().name;
  return data->rows();
}

}  // namespace

std::string Given::label() const {
  return std::string(invocation.signature.function) + ": " + name;
}

void Given::refuse(std::string_view wanted) const {
  throw TypeError(label() + " must be " + std::string(wanted) + ", not " +
                  nb::inst_name(object).c_str());
}

nb::tuple items_of(Given const& given, std::string_view wanted) {
  bool const is_text = is_str(given) || nb::isinstance<nb::bytes>(given.object);
  if (is_text || !nb::isinstance<nb::iterable>(given.object)) given.refuse(wanted);
  return nb::tuple(given.object);
}

bool read(Given const& given, As<bool> /*type*/) {
  if (!nb::isinstance<nb::bool_>(given.object)) given.refuse("True or False");
  return given.object.is(Py_True);
}

std::int64_t read(Given const& given, As<std::int64_t> /*type*/) {
  if (!is_integer(given)) given.refuse("an integer");
  std::int64_t const value = PyNumber_AsSsize_t(given.object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

char32_t read(Given const& given, As<char32_t> /*type*/) {
  if (is_str(given)) {
    read(given, As<std::string_view>());
    if (nb::len(given.object) == 1) return PyUnicode_ReadChar(given.object.ptr(), 0);
  } else if (is_integer(given)) {
    std::int64_t const code = read(given, As<std::int64_t>());
    if (code >= 0 && code <= 0x10ffff) return code;
  } else {
    given.refuse("made of characters or code points");
  }
  throw ValueError(given.label() + " holds " + nb::repr(given.object).c_str() +
                   ", which is not one character or code point");
}

std::string_view read(Given const& given, As<std::string_view> /*type*/) {
  if (!is_str(given)) given.refuse("a str");
  Py_ssize_t size = 0;
  if (char const* const bytes = PyUnicode_AsUTF8AndSize(given.object.ptr(), &size)) {
    return {bytes, static_cast<std::size_t>(size)};
  }
  if (PyErr_ExceptionMatches(PyExc_UnicodeEncodeError) == 0) throw nb::python_error();
  PyErr_Clear();
  throw ValueError(given.label() + " holds a lone surrogate, which UTF-8 cannot express");
}

std::string read(Given const& given, As<std::string> /*type*/) {
  return std::string(read(given, As<std::string_view>()));
}

Column read(Given const& given, As<Column> /*type*/) {
  if (auto rows = rows_of(given)) return *std::move(rows);
  given.refuse("a column that offers the Arrow PyCapsule interface");
}

std::vector<Column> read(Given const& given, As<std::vector<Column>> /*type*/) {
  constexpr std::string_view wanted = "a table or a list of columns";
  if (auto const rows = rows_of(given)) {
    if (rows->type().id() != TypeId::struct_) given.refuse(wanted);
    nb::gil_scoped_release const no_gil;
    return Table(*rows).rows().data().children;
  }
  std::vector<Column> columns;
  for (nb::handle const column : items_of(given, wanted)) {
    auto rows = rows_of(given.item(column));
    if (!rows) given.item(column).refuse("made of columns");
    columns.push_back(*std::move(rows));
  }
  return columns;
}

Context read(Given const& given, As<Context> /*type*/) {
  Context context;
  if (!given.object.is_none() && !nb::try_cast(given.object, context)) given.refuse("a Context");
  return context;
}

strings::Text read(Given const& given, As<strings::Text> /*type*/) {
  if (is_str(given)) return read(given, As<std::string>());
  if (auto rows = rows_of(given)) return *std::move(rows);
  given.refuse("a str or a column");
}

strings::Integer read(Given const& given, As<strings::Integer> /*type*/) {
  // NumPy's arrays and its scalars both have `__index__` and DLPack, but only arrays have a length.
  if (!is_integer(given) || nb::hasattr(given.object, "__len__")) {
    if (auto rows = rows_of(given)) return *std::move(rows);
  }
  if (!is_integer(given)) given.refuse("an integer or a column");
  return read(given, As<std::int64_t>());
}

strings::Options read(Given const& given, As<strings::Options> /*type*/) {
  return {.widen = read(given, As<bool>())};
}

namespace reading {

Arguments::Arguments(Signature const& signature, std::span<nb::handle const> objects)
    : invocation_{signature}, objects_(objects) {
  // Columns are imported with the context, although it comes after them.
  if (std::string_view(signature.parameters.back().name) == "context") {
    invocation_.context = read({objects.back(), "context", invocation_}, As<Context>());
  }
}

Given Arguments::next() {
  auto const& [name, fallback] = invocation_.signature.parameters[taken_];
  nb::handle const object = objects_[taken_++];
  return {object.is_none() ? fallback : object, name, invocation_};
}

NamedColumn Arguments::named(Column result) const {
  return {std::move(result), Field{invocation_.column_name.value_or(""), {}}};
}

}  // namespace reading
}  // namespace steppe::python
