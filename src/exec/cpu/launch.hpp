// The CPU back end: each tile is one call on one thread of the OpenMP pool.
#pragma once

#include "exec/team.hpp"

namespace steppe::exec::cpu {

using RunTiles = void (*)(void const* kernel, int64_t first_tile, int64_t end_tile);

/// Covers [0, tiles) with calls of `run`, on as many threads as `bytes` of traffic are worth.
void spread(int64_t tiles, int64_t bytes, RunTiles run, void const* kernel);

template <class Kernel>
void launch(int64_t tiles, int64_t bytes, Kernel const& kernel) {
  auto const run = [](void const* erased, int64_t first_tile, int64_t end_tile) {
    typename Kernel::Scratch scratch;
    for (int64_t tile = first_tile; tile < end_tile; ++tile) {
      (*static_cast<Kernel const*>(erased))(SerialTeam{}, tile, scratch);
    }
  };
  spread(tiles, bytes, run, &kernel);
}

}  // namespace steppe::exec::cpu
