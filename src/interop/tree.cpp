#include "interop/tree.hpp"

#include "column/access.hpp"
#include "exec/descriptors.hpp"
#include "exec/launch.hpp"

namespace steppe::interop {
namespace {

struct Offsets {
  Integers offsets;
  int64_t row_count;

  [[nodiscard]] STEPPE_PORTABLE Extent extent() const { return {offsets[0], offsets[row_count]}; }
};

struct ReadExtents {
  static constexpr exec::Shape shape{};
  static constexpr int tile_nodes = shape.lanes;
  struct Scratch {};

  exec::Descriptors<Offsets, 16> nodes;
  int64_t node_count;
  Extent* extents;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch&) const {
    int64_t const first = tile * tile_nodes;
    team.for_each(static_cast<int>(lesser<int64_t>(tile_nodes, node_count - first)),
                  [&](int i) { extents[first + i] = nodes[first + i].extent(); });
  }
};

std::vector<Extent> extents_of(exec::Call const& call, std::span<Offsets const> nodes) {
  std::vector<Extent> extents(nodes.size());
  if (call.device().is_host() || nodes.empty()) {
    std::ranges::transform(nodes, extents.begin(), &Offsets::extent);
    return extents;
  }
  int64_t const count = std::ssize(nodes);
  Buffer const found = call.allocate(count * int64_t{sizeof(Extent)});
  Buffer storage;
  exec::launch(call, {.tiles = divide_up(count, ReadExtents::tile_nodes), .bytes = found.size()},
               ReadExtents{{call, nodes, storage}, count, exec::writable<Extent>(found)});
  call.copy(extents.data(), found.data(), found.size(), exec::Direction::to_host);
  call.wait();
  return extents;
}

}  // namespace

Extents read_extents(exec::Call& call, std::span<Column const> columns) {
  std::vector<ColumnData const*> nodes;
  std::vector<Offsets> offsets;
  for (Column const& column : columns) {
    for_each_node(column, [&](Column const& node) {
      if (node.type().layout() != Layout::bytes && node.type().layout() != Layout::list) return;
      call.read(node.data().offsets);
      nodes.push_back(&node.data());
      offsets.push_back({Integers::offsets_of(node), node.row_count()});
    });
  }
  std::vector<Extent> const found = extents_of(call, offsets);
  Extents extents;
  for (std::size_t i = 0; i < nodes.size(); ++i) extents.emplace(nodes[i], found[i]);
  return extents;
}

}  // namespace steppe::interop
