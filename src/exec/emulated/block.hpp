// Plays a thread block with a fiber for each lane.
//
// A lane runs undisturbed until it meets a barrier or a collective, and then a random one of those
// that are ready takes over. A missing barrier therefore shows as a wrong result. Lanes that can
// never all meet abort the process. One block runs at a time, under the driver's lock.
#pragma once

#include <array>
#include <cstddef>
#include <functional>

#include "exec/block_team.hpp"

namespace steppe::exec::emulated {

constexpr int max_lanes = 1024;

/// A kernel with its type erased.
struct Program {
  int lanes;
  std::size_t shared_bytes;
  std::function<void(int64_t tile, void* shared_memory)> run_lane;
};

void run_block(Program const& program, int64_t tile);

// The rest is for the lanes of that block.

int current_lane();

/// Waits for every lane of the block.
void meet_block();

using WarpValues = std::array<uint64_t, warp_lanes>;
using Collective = void (*)(void const* state, WarpValues& values);

/// Waits for every lane of the warp. `collective` turns their values into their results, once.
uint64_t meet_warp(uint64_t mine, Collective collective, void const* state);

}  // namespace steppe::exec::emulated
