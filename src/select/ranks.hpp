// How many rows a mask keeps before any row, in three look-ups.
//
// The selection knows that for the start of each tile. This adds it for each word within a tile.
//
// Cost: one launch, and 2 bytes of scratch for each 32 rows.
#pragma once

#include "exec/launch.hpp"
#include "select/selection.hpp"

namespace steppe::select {

/// Also the kernel that fills `in_tile`.
struct Ranks {
  static constexpr exec::Shape shape{.lanes = tuned(128, 64)};
  struct Scratch {};

  ByMask mask{};
  uint16_t* in_tile = nullptr;

  /// For a mask that has been measured. The caller keeps `storage` while it uses the ranks.
  static Ranks of(exec::Call const& call, ByMask const& mask, Buffer& storage) {
    storage = call.allocate(divide_up(mask.source_rows, 32) * int64_t{sizeof(uint16_t)});
    Ranks const ranks{mask, exec::writable<uint16_t>(storage)};
    exec::launch(call, {mask.tile_count, mask.source_rows / 4}, ranks);
    return ranks;
  }

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const origin = tile * mask.tile_rows;
    int const rows = mask.rows_from(origin);
    team.template scan<1>(
        divide_up(rows, 32),
        [&](int word) { return mask.kept(origin + word * 32, lesser(rows - word * 32, 32)); },
        [](int, uint32_t bits) { return exec::count_ones(bits); },
        [&](int word, uint32_t, int rank) {
          in_tile[origin / 32 + word] = static_cast<uint16_t>(rank);
        });
  }

  /// `row` may lie outside the mask.
  [[nodiscard]] STEPPE_PORTABLE int64_t before(int64_t row) const {
    if (row <= 0) return 0;
    if (row >= mask.source_rows) return mask.selected_rows;
    auto const bit = static_cast<int>(row % 32);
    return mask.row_series.start(row / mask.tile_rows) + exec::load(in_tile + row / 32) +
           (bit == 0 ? 0 : exec::count_ones(mask.kept(row - bit, bit)));
  }
};

}  // namespace steppe::select
