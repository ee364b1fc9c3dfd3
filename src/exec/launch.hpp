// Runs a kernel, written once over a Team, on the back end of a call.
//
//     struct Negate {
//       static constexpr exec::Shape shape{.lanes = 256};
//       struct Scratch {};                   // shared by a team's lanes, and not initialised
//       int32_t* values;
//
//       template <class Team>
//       STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch&) const {
//         team.for_each(1024, [&](int i) { values[tile * 1024 + i] *= -1; });
//       }
//     };
//     exec::launch(call, {.tiles = rows / 1024, .bytes = rows * 8}, Negate{values});
//
// Tiles start in roughly ascending order, but none may wait for another. A source file that
// includes this header is a kernel source: see `steppe_sources` in src/CMakeLists.txt.
#pragma once

#include <limits>

#include "exec/call.hpp"
#include "exec/cpu/launch.hpp"

#if defined(STEPPE_WITH_CUDA)
#include "exec/cuda/launch.hpp"
#elif defined(STEPPE_WITH_EMULATOR)
#include "exec/emulated/launch.hpp"
#endif

namespace steppe::exec {

/// A kernel's team on a GPU.
struct Shape {
  int lanes = tuned(256, 64);
  /// Teams that should fit on a multiprocessor at once, which caps a lane's registers.
  int resident_teams = 4;
};

struct Grid {
  int64_t tiles;
  /// Roughly the memory traffic of the whole launch. The CPU wakes no threads for little.
  int64_t bytes;
  /// Bytes at the end of the kernel's Scratch that this launch leaves alone. A GPU caches with
  /// them.
  int unused_scratch = 0;
};

/// About the tiles that keep a large GPU busy. Fewer should mean smaller tiles.
constexpr int64_t saturating_tiles = tuned(2048, 4);

template <class Kernel>
void launch(Call const& call, Grid grid, Kernel const& kernel) {
  if (grid.tiles == 0) return;
  if (grid.tiles > std::numeric_limits<int32_t>::max()) {
    call.fail<OverflowError>("the input has too many rows and columns for one call");
  }
  call.count_launch();
  if (call.device().is_host()) {
    cpu::launch(grid.tiles, grid.bytes, kernel);
  } else {
#if defined(STEPPE_WITH_CUDA) || defined(STEPPE_WITH_EMULATOR)
    accelerator::launch(call.device().index, call.stream(), grid.tiles, grid.unused_scratch,
                        kernel);
#endif
  }
}

}  // namespace steppe::exec
