#include "select/sharing.hpp"

namespace steppe::select {

void Identities::add(Buffer const& buffer) {
  identity_.push_back(reinterpret_cast<std::intptr_t>(buffer.data()));
  identity_.push_back(buffer.size());
}

void Identities::add(std::vector<Buffer> const& buffers) {
  identity_.push_back(std::ssize(buffers));
  for (Buffer const& buffer : buffers) add(buffer);
}

void Identities::add(Column const& column) {
  ColumnData const& data = column.data();
  identity_.insert(identity_.end(), {data.row_offset, data.row_count});
  for (Buffer const* buffer : {&data.validity, &data.offsets, &data.values}) add(*buffer);
  add(data.view_data);
  for (Column const& child : data.children) add(child);
}

DistinctChildren::DistinctChildren(std::span<Rows const> pieces) {
  Identities identities;
  for (Rows const& piece : pieces) {
    Column const& child = piece.column->data().children[0];
    if (child.row_count() == 0) {
      start_for_piece.push_back(0);
      continue;
    }
    std::size_t const number = identities.number(child);
    if (number == children.size()) {
      children.push_back(Rows::all_of(child));
      starts.push_back(row_count);
      row_count += child.row_count();
    }
    start_for_piece.push_back(starts[number]);
  }
  if (children.empty()) {
    children.push_back(Rows::all_of(pieces.front().column->data().children[0]));
    starts.push_back(0);
  }
}

}  // namespace steppe::select
