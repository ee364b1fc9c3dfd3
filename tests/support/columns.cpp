#include "support/columns.hpp"

#include <numeric>

namespace steppe::test {

Buffer upload(Context const& context, std::vector<bool> const& bits) {
  // Arrow leaves the bits past the end unspecified, and set ones do the most harm.
  std::vector<std::uint8_t> bytes((bits.size() + 7) / 8, 0xFF);
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (!bits[i]) bytes[i / 8] ^= 1U << (i % 8);
  }
  return upload(context, bytes);
}

Type list_type(Type const& item, TypeId id) { return {id, {.fields = {{"item", item}}}}; }

Type struct_type(std::vector<Type> const& field_types) {
  TypeParameters parameters;
  for (Type const& type : field_types) {
    parameters.fields.push_back({'f' + std::to_string(parameters.fields.size()), type});
  }
  return {TypeId::struct_, parameters};
}

Column with_validity(Context const& context, Column const& column,
                     std::vector<bool> const& is_valid) {
  ColumnData data = column.data();
  data.validity = upload(context, is_valid);
  data.null_count = ColumnData::unknown;
  return Column(data);
}

Column strings_of(Context const& context, std::vector<std::optional<std::string>> const& rows) {
  std::vector<std::int32_t> offsets{0};
  std::string bytes;
  std::vector<bool> is_valid;
  for (auto const& row : rows) {
    bytes += row.value_or("hidden");
    offsets.push_back(static_cast<std::int32_t>(bytes.size()));
    is_valid.push_back(row.has_value());
  }
  return Column({.type = TypeId::string,
                 .device = context.device(),
                 .row_count = std::ssize(rows),
                 .validity = upload(context, is_valid),
                 .offsets = upload(context, offsets),
                 .values = context.copy_from_host(std::as_bytes(std::span(bytes)))});
}

Column lists_of(Context const& context, std::vector<std::int32_t> const& offsets,
                Column const& items) {
  return Column({.type = list_type(items.type()),
                 .device = context.device(),
                 .row_count = std::ssize(offsets) - 1,
                 .offsets = upload(context, offsets),
                 .children = {items}});
}

Column struct_of(std::vector<Column> const& fields) {
  std::vector<Type> types;
  types.reserve(fields.size());
  for (Column const& field : fields) types.push_back(field.type());
  return Column({.type = struct_type(types),
                 .device = fields.at(0).device(),
                 .row_count = fields.at(0).row_count(),
                 .children = fields});
}

std::vector<std::int64_t> first_rows(std::int64_t count) {
  std::vector<std::int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace steppe::test
