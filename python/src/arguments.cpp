// Turns what a caller passed into tables, columns and options.
#include <algorithm>

#include "binding.hpp"
#include "protocols.hpp"

namespace steppe::python {
namespace {

template <class T>
T const* unwrapped(nb::handle object) {
  T const* value = nullptr;
  return nb::try_cast(object, value, /*convert=*/false) ? value : nullptr;
}

bool is_list(nb::handle object) {
  return nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object) ||
         PyRange_Check(object.ptr());
}

std::int64_t index_of(nb::handle item) {
  if (nb::isinstance<nb::bool_>(item)) throw TypeError("indices must be integers, not booleans");
  std::int64_t const index = PyNumber_AsSsize_t(item.ptr(), PyExc_OverflowError);
  if (index == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return index;
}

std::uint8_t flag_of(nb::handle item) {
  if (item.equal(nb::bool_(true))) return 1;
  if (item.equal(nb::bool_(false))) return 0;
  throw TypeError(std::string("a mask holds True, False and None, not ") + nb::repr(item).c_str());
}

template <class T>
Buffer buffer_of(std::vector<T> const& values) {
  return Context::default_for({}).copy_from_host(std::as_bytes(std::span(values)));
}

template <class T>
Column column_of_list(nb::handle list, TypeId type, T (*convert)(nb::handle)) {
  std::vector<T> values;
  std::vector<std::uint8_t> validity;
  std::int64_t null_count = 0;
  for (nb::handle const item : list) {
    if (values.size() % 8 == 0) validity.push_back(0);
    validity.back() |= (item.is_none() ? 0U : 1U) << (values.size() % 8);
    null_count += item.is_none() ? 1 : 0;
    values.push_back(item.is_none() ? T{} : convert(item));
  }
  return Column({.type = type,
                 .row_count = std::ssize(values),
                 .null_count = null_count,
                 .validity = null_count == 0 ? Buffer() : buffer_of(validity),
                 .values = buffer_of(values)});
}

/// Arrow marks no difference between a table and a struct column, but tables are not nullable.
Rows table_or_column(NamedColumn const& data) {
  if (data.rows().type().id() == TypeId::struct_ && !data.field().nullable) return data.table();
  return data;
}

}  // namespace

Argument::Argument(nb::handle object)
    : object_(object),
      table_(unwrapped<Table>(object)),
      column_(table_ == nullptr ? unwrapped<NamedColumn>(object) : nullptr) {}

Rows Argument::load(Role role, Context const& context) const {
  if (table_ != nullptr) return *table_;
  if (column_ != nullptr) return *column_;

  nb::gil_scoped_acquire const gil;
  if (auto const data = import_arrow(object_, context)) return table_or_column(*data);
  Booleans const booleans = role == Role::mask ? Booleans::bytes : Booleans::bits;
  if (auto const column = import_dlpack(object_, booleans, context)) return NamedColumn(*column);
  throw TypeError(std::string(role == Role::data   ? "data"
                              : role == Role::mask ? "mask"
                                                   : "indices") +
                  " must offer the Arrow PyCapsule interface or DLPack, and " +
                  nb::inst_name(object_).c_str() + " does not");
}

Chunks Data::chunks() const {
  std::optional<ChunkReader> reader;
  if (nb::gil_scoped_acquire const gil; table_ == nullptr && column_ == nullptr)
    reader = open_arrow_stream(object_);
  if (!reader)
    return [whole = std::optional(load({}))]() mutable { return std::exchange(whole, {}); };
  return [reader = *reader]() mutable -> std::optional<Rows> {
    auto const chunk = reader.next();
    if (!chunk) return std::nullopt;
    return table_or_column(*chunk);
  };
}

Column Argument::load_column(Role role, Device device, Context const& context) const {
  if (column_ != nullptr) return column_->rows();

  std::optional<Column> listed;
  if (nb::gil_scoped_acquire const gil; is_list(object_)) {
    listed = role == Role::mask ? column_of_list(object_, TypeId::uint8, flag_of)
                                : column_of_list(object_, TypeId::int64, index_of);
  }
  if (listed) return to_device(*listed, device, context);
  return std::visit([](auto const& data) { return data.rows(); }, load(role, context));
}

std::size_t position_of(Word word, std::string_view option,
                        std::initializer_list<std::string_view> words) {
  if (!word) return 0;
  auto const* const found = std::ranges::find(words, *word);
  if (found != words.end()) return found - words.begin();
  std::string message = std::string(option) + " must be one of ";
  for (std::string_view const known : words) message += "'" + std::string(known) + "', ";
  throw ValueError(message + "not '" + std::string(*word) + "'");
}

}  // namespace steppe::python
