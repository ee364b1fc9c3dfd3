// Walks over a column and all that it nests.
#pragma once

#include <span>
#include <unordered_map>

#include "select/extents.hpp"

namespace steppe::interop {

/// `visit(node)` for `column` and its children at any depth, each before its own children.
template <class Visit>
void for_each_node(Column const& column, Visit const& visit) {
  visit(column);
  for (Column const& child : column.data().children) for_each_node(child, visit);
}

/// A copy of `column` after `edit(node, parts)` has changed a copy of each node's parts.
template <class Edit>
Column edited(Column const& column, Edit const& edit) {
  ColumnData parts = column.data();
  parts.null_count = column.known_null_count();
  for (Column& child : parts.children) child = edited(child, edit);
  edit(column, parts);
  return Column::unchecked(std::move(parts));
}

/// The chunks of one column as one. There is at least one, and a lone one with rows is shared.
Column joined(exec::Call& call, std::vector<Column> chunks);

using Extents = std::unordered_map<ColumnData const*, select::Extent>;

/// The extent of each node of `columns` that has the bytes or list layout. If there is any,
/// this takes one launch and one wait. Throws ValueError if one leaves what it refers to.
Extents read_extents(exec::Call& call, std::span<Column const> columns);

}  // namespace steppe::interop
