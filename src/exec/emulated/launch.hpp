// The emulated back end, which runs a GPU's code paths on the host so that tests can expose their
// bugs. It takes every liberty that a GPU may take:
//
// - lanes and tiles run in a random order (block.hpp);
// - scratch and fresh memory hold garbage, and the host cannot touch device memory (arena.hpp);
// - `load` and `store` abort on an address that is misaligned or not in global memory;
// - a stream's work runs only once somebody waits for it (driver.cpp).
//
// STEPPE_EMULATOR_SEED in the environment picks another order and other garbage.
#pragma once

#include <numeric>
#include <type_traits>

#include "exec/block_team.hpp"
#include "exec/emulated/block.hpp"
#include "steppe/device.hpp"

namespace steppe::exec::accelerator {

struct Hardware {
  static int lane() { return emulated::current_lane(); }
  static void sync_block() { emulated::meet_block(); }

  static void sync_warp() {
    meet_warp(0, [](emulated::WarpValues&) {});
  }

  static uint32_t ballot(bool bit) {
    return warp_reduce(static_cast<uint32_t>(bit) << (lane() % warp_lanes), std::bit_or<>{});
  }

  template <class T>
  static T warp_inclusive_sum(T mine) {
    return meet_warp(mine, [](emulated::WarpValues& values) {
      std::partial_sum(values.begin(), values.end(), values.begin());
    });
  }

  template <class T, class Combine>
  static T warp_reduce(T mine, Combine combine) {
    return meet_warp(mine, [combine](emulated::WarpValues& values) {
      auto all = static_cast<T>(values[0]);
      for (int i = 1; i < warp_lanes; ++i) all = combine(all, static_cast<T>(values[i]));
      values.fill(static_cast<uint64_t>(all));
    });
  }

 private:
  template <class T, class Collective>
  static T meet_warp(T mine, Collective const& collective) {
    static_assert(std::is_integral_v<T>);
    auto const run = [](void const* erased, emulated::WarpValues& values) {
      (*static_cast<Collective const*>(erased))(values);
    };
    return static_cast<T>(emulated::meet_warp(static_cast<uint64_t>(mine), run, &collective));
  }
};

void enqueue(int device_index, Stream stream, int64_t tiles, emulated::Program const& program);

template <class Kernel>
void launch(int device_index, Stream stream, int64_t tiles, int unused_scratch,
            Kernel const& kernel) {
  using Scratch = typename Kernel::Scratch;
  static_assert(std::is_trivially_copyable_v<Kernel>, "a GPU receives a kernel as bytes");
  static_assert(Kernel::shape.lanes <= emulated::max_lanes);

  struct SharedMemory {
    Exchange exchange;
    Scratch scratch;
  };
  auto const run_lane = [kernel](int64_t tile, void* memory) {
    auto& shared = *static_cast<SharedMemory*>(memory);
    kernel(BlockTeam<Hardware, Kernel::shape.lanes>(shared.exchange), tile, shared.scratch);
  };
  enqueue(device_index, stream, tiles,
          {Kernel::shape.lanes, sizeof(SharedMemory) - unused_scratch, run_lane});
}

}  // namespace steppe::exec::accelerator
