#include "steppe/table.hpp"

#include <algorithm>

#include "steppe/error.hpp"

namespace steppe {
namespace {

using Named = std::pair<std::string, Column>;

void expect_alike(Named const& named, Named const& first) {
  auto const fail = [&](std::string const& found, std::string const& expected) {
    throw ValueError("Table: column '" + named.first + "' " + found + " but '" + first.first +
                     "' " + expected);
  };
  Column const& column = named.second;
  if (column.row_count() != first.second.row_count()) {
    fail("has " + std::to_string(column.row_count()) + " rows",
         "has " + std::to_string(first.second.row_count()));
  }
  if (column.device() != first.second.device()) {
    fail("is on " + column.device().to_string(), "is on " + first.second.device().to_string());
  }
}

Column struct_of(std::vector<Named> const& columns) {
  ColumnData rows{.null_count = 0};
  TypeParameters parameters;
  for (Named const& named : columns) {
    expect_alike(named, columns.front());
    auto const& [name, column] = named;
    rows.device = column.device();
    rows.row_count = column.row_count();
    rows.children.push_back(column);
    parameters.fields.push_back({name, column.type()});
  }
  rows.type = Type(TypeId::struct_, std::move(parameters));
  return Column::unchecked(std::move(rows));
}

/// `rows` in the form that `Table::rows` promises.
Column normalised(Column const& rows) {
  ColumnData const& data = rows.data();
  if (data.type.id() != TypeId::struct_) {
    throw TypeError("Table: the rows must be a struct, not " + data.type.to_string());
  }
  auto const fits = [&](Column const& child) { return child.row_count() == data.row_count; };
  if (!data.validity && data.row_offset == 0 && std::ranges::all_of(data.children, fits)) {
    return rows;
  }
  if (std::int64_t const nulls = rows.null_count(); nulls != 0) {
    throw ValueError("Table: a table cannot have null rows, and this struct has " +
                     std::to_string(nulls));
  }
  ColumnData plain{
      .type = data.type, .device = data.device, .row_count = data.row_count, .null_count = 0};
  plain.children.reserve(data.children.size());
  for (Column const& child : data.children) {
    plain.children.push_back(child.slice(data.row_offset, data.row_count));
  }
  return Column::unchecked(std::move(plain));
}

}  // namespace

Table::Table(std::vector<std::pair<std::string, Column>> const& columns)
    : rows_(struct_of(columns)) {}

Table::Table(Column const& rows, Metadata metadata) : rows_(normalised(rows)) {
  if (!metadata.empty()) metadata_ = std::make_shared<Metadata const>(std::move(metadata));
}

Table Table::with_rows(Column const& rows) const {
  Table table(rows);
  table.metadata_ = metadata_;
  return table;
}

Metadata const& Table::metadata() const {
  static Metadata const none;
  return metadata_ ? *metadata_ : none;
}

std::size_t Table::find(std::string_view name) const {
  auto const count = std::ranges::count(fields(), name, &Field::name);
  if (count != 1) {
    throw KeyError(
        "Table: " + (count == 0 ? "no column is" : std::to_string(count) + " columns are") +
        " called '" + std::string(name) + "'");
  }
  return std::ranges::find(fields(), name, &Field::name) - fields().begin();
}

Table Table::slice(std::int64_t first_row, std::int64_t row_count) const {
  return with_rows(rows_.slice(first_row, row_count));
}

}  // namespace steppe
