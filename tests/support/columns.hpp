// Builds columns on any device from values on the host.
#pragma once

#include <bit>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "steppe/column.hpp"

namespace steppe::test {

inline constexpr std::nullopt_t null = std::nullopt;

template <class T>
Buffer upload(Context const& context, std::vector<T> const& values) {
  return context.copy_from_host(std::as_bytes(std::span(values)));
}

/// Packs them into a bitmap.
Buffer upload(Context const& context, std::vector<bool> const& bits);

template <class T>
std::vector<T> download(Buffer const& buffer, Context const& context = {}) {
  std::vector<T> values(buffer.size() / sizeof(T));
  context.copy_to_host(buffer, std::as_writable_bytes(std::span(values)));
  return values;
}

template <class T>
Type type_of() {
  if constexpr (std::is_same_v<T, bool>) return TypeId::boolean;
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? TypeId::float32 : TypeId::float64;
  }
  auto const narrowest = static_cast<int>(std::is_signed_v<T> ? TypeId::int8 : TypeId::uint8);
  return static_cast<TypeId>(narrowest + std::countr_zero(sizeof(T)));
}

/// A list, large list or view of either.
Type list_type(Type const& item, TypeId id = TypeId::list);

/// Its fields are named f0, f1 and so on.
Type struct_type(std::vector<Type> const& field_types);

/// `column`, which has no offset, with a null wherever `is_valid` is false.
Column with_validity(Context const& context, Column const& column,
                     std::vector<bool> const& is_valid);

/// Numbers or booleans with no validity buffer.
template <class T>
Column column_of(Context const& context, std::vector<T> const& values) {
  return Column({.type = type_of<T>(),
                 .device = context.device(),
                 .row_count = std::ssize(values),
                 .values = upload(context, values)});
}

/// Numbers or booleans. Beneath a null lies 99, or true.
template <class T>
Column nullable_of(Context const& context, std::vector<std::optional<T>> const& rows) {
  std::vector<T> values;
  std::vector<bool> is_valid;
  for (auto const& row : rows) {
    values.push_back(row.value_or(static_cast<T>(99)));
    is_valid.push_back(row.has_value());
  }
  return with_validity(context, column_of(context, values), is_valid);
}

/// Beneath a null lie a few bytes.
Column strings_of(Context const& context, std::vector<std::optional<std::string>> const& rows);

/// Row i holds the rows of `items` from `offsets[i]` up to `offsets[i + 1]`.
Column lists_of(Context const& context, std::vector<std::int32_t> const& offsets,
                Column const& items);

/// Its fields are named as in `struct_type`.
Column struct_of(std::vector<Column> const& fields);

/// 0, 1, 2 and so on.
std::vector<std::int64_t> first_rows(std::int64_t count);

}  // namespace steppe::test
