#include "interop/tree.hpp"

#include "select/concatenate.hpp"

namespace steppe::interop {

Column joined(exec::Call& call, std::vector<Column> chunks) {
  Column const first = chunks.front();
  std::erase_if(chunks, [](Column const& chunk) { return chunk.row_count() == 0; });
  if (chunks.size() <= 1) return chunks.empty() ? first : chunks.front();
  return select::concatenate(call, chunks, /*may_widen=*/true, select::OrderConflict::ignore);
}

Extents read_extents(exec::Call& call, std::span<Column const> columns) {
  std::vector<select::Rows> nodes;
  for (Column const& column : columns) {
    for_each_node(column, [&](Column const& node) {
      if (node.type().layout() != Layout::bytes && node.type().layout() != Layout::list) return;
      call.read(node.data().offsets);
      nodes.push_back(select::Rows::all_of(node));
    });
  }
  Extents extents;
  for (auto node = nodes.begin(); select::Extent const extent : select::find_extents(call, nodes)) {
    extents.emplace(&node++->column->data(), extent);
  }
  return extents;
}

}  // namespace steppe::interop
