#include "segments/assemble.hpp"

#include "exec/launch.hpp"

namespace steppe::segments::detail {
namespace {

/// Sorts the tiles by the place of their first item in its stripe.
struct OrderTile {
  GroupStarts starts;
  Cut const* cuts;
  Stripes stripes;
  int64_t group_count;
  int64_t tile_count;
  int32_t* order;

  STEPPE_PORTABLE void operator()(int64_t tile) const {
    int64_t const item = cuts[tile].unit * group_items;
    int64_t position = tile - tiles_before(item);
    // The empty item at the end has a stripe to itself.
    for (int64_t stripe = 0; stripe <= stripes.count; ++stripe) {
      int64_t const first = stripe * stripes.size;
      int64_t const ties = stripe < item / stripes.size ? 1 : 0;
      position += tiles_before(first + item % stripes.size + ties) - tiles_before(first);
    }
    order[position] = static_cast<int32_t>(tile);
  }

  /// The tiles whose first group starts before `item`.
  [[nodiscard]] STEPPE_PORTABLE int64_t tiles_before(int64_t item) const {
    int64_t const group = divide_up(item, +group_items);
    return group >= group_count ? tile_count
                                : divide_up(starts(group) + group * group_weight, +window_bytes);
  }
};

}  // namespace

Buffer order_tiles(exec::Call const& call, Measured const& measured, Tiling const& tiling,
                   Stripes stripes) {
  constexpr int most_stripes = 32;
  if (tiling.tile_count <= exec::saturating_tiles || stripes.count > most_stripes) return {};
  Buffer order = call.allocate(4 * tiling.tile_count);
  for_each_index(
      call, tiling.tile_count,
      OrderTile{measured.starts, tiling.cuts.data<Cut>(), stripes, measured.group_count(),
                tiling.tile_count, exec::writable<int32_t>(order)});
  return order;
}

Tiling tile(exec::Call const& call, Measured const& measured) {
  return {call,           measured.starts, measured.group_count(),
          measured.total, group_weight,    window_bytes};
}

}  // namespace steppe::segments::detail
