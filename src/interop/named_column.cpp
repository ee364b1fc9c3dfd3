#include "steppe/interop.hpp"

namespace steppe {

NamedColumn::NamedColumn(Column column) : NamedColumn(std::move(column), Field{}) {}

NamedColumn::NamedColumn(Table const& table)
    : NamedColumn(table.rows(), {"", {}, false, table.metadata()}) {}

NamedColumn::NamedColumn(Column column, Field field)
    : rows_(std::move(column)), field_(std::make_shared<Field const>(std::move(field))) {}

NamedColumn NamedColumn::with_rows(Column rows) const {
  NamedColumn other = *this;
  other.rows_ = std::move(rows);
  return other;
}

Field NamedColumn::field() const {
  return {field_->name, rows_.type(), field_->nullable || rows_.known_null_count() != 0,
          field_->metadata};
}

Table NamedColumn::table() const { return Table(rows_, field_->metadata); }

}  // namespace steppe
