// Cuts an output into tiles that are bounded both in bytes and in the units that make them.
//
// Each unit, such as a group of rows, counts as its bytes and then a fixed weight. Tiles are equal
// shares of that sum, so one unit of 100 MB spreads over many, and so do millions of empty ones.
//
//     bytes 5 0 0 1, weight 1, share 4   ->   cuts (unit, byte): (0, 0) (0, 4) (3, 5) (3, 6)
//
// Cost: one launch, and 16 bytes for each tile.
#pragma once

#include "segments/each.hpp"
#include "segments/span.hpp"

namespace steppe::segments {

struct alignas(16) Cut {
  int64_t unit;
  int64_t byte;
};

struct Tile {
  /// All that may have bytes in the tile. The first is also the last of the tile before.
  Span units;
  Span bytes;

  STEPPE_PORTABLE static Tile between(Cut const* cuts, int64_t tile) {
    Cut const from = exec::load(cuts + tile);
    Cut const to = exec::load(cuts + tile + 1);
    return {{from.unit, to.unit + 1}, {from.byte, to.byte}};
  }
};

/// As `last_where`, with half as many loads that wait for one another.
template <class Predicate>
STEPPE_PORTABLE int64_t last_where_by_quarters(int64_t count, Predicate holds) {
  int64_t found = 0;
  while (count > 1) {
    int64_t const step = (count + 3) >> 2;
    int passed = 0;
    STEPPE_UNROLL
    for (int k = 1; k < 4; ++k) {
      bool const does_hold = holds(found + lesser(k * step, count - 1));
      passed += does_hold && k * step < count;
    }
    found += passed * step;
    count = lesser(step, count - passed * step);
  }
  return found;
}

template <class Starts>
struct FindCut {
  Starts start;
  int64_t unit_count;
  int64_t byte_count;
  int weight;
  int share;
  Cut* cuts;

  STEPPE_PORTABLE void operator()(int64_t tile) const {
    int64_t const key = tile * share;
    int64_t const unit =
        last_where_by_quarters(unit_count, [&](int64_t i) { return start(i) + i * weight <= key; });
    int64_t const unit_end = unit + 1 < unit_count ? start(unit + 1) : byte_count;
    cuts[tile] = {unit, lesser(key - unit * weight, unit_end)};
  }
};

struct Tiling {
  Buffer cuts;
  int64_t tile_count;

  /// For at least one unit, where unit i starts at byte `start(i)`.
  template <class Starts>
  Tiling(exec::Call const& call, Starts const& start, int64_t unit_count, int64_t byte_count,
         int weight, int share)
      : tile_count(divide_up(byte_count + unit_count * weight, share)) {
    cuts = call.allocate((tile_count + 1) * int64_t{sizeof(Cut)});
    for_each_index(
        call, tile_count + 1,
        FindCut<Starts>{start, unit_count, byte_count, weight, share, exec::writable<Cut>(cuts)},
        1024);
  }
};

}  // namespace steppe::segments
