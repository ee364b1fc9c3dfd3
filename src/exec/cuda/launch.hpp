// The CUDA back end: each tile is a thread block.
#pragma once

#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "exec/block_team.hpp"
#include "exec/cuda/runtime.hpp"

namespace steppe::exec::accelerator {

// BlockTeam is portable code, so nvcc wants these callable on the host, where they never run.
#ifdef __CUDA_ARCH__
#define STEPPE_ON_DEVICE(...) __VA_ARGS__
#else
#define STEPPE_ON_DEVICE(...) __builtin_trap()
#endif

struct Hardware {
  STEPPE_PORTABLE static int lane() { STEPPE_ON_DEVICE(return static_cast<int>(threadIdx.x)); }
  STEPPE_PORTABLE static void sync_block() { STEPPE_ON_DEVICE(__syncthreads()); }
  STEPPE_PORTABLE static void sync_warp() { STEPPE_ON_DEVICE(__syncwarp()); }

  STEPPE_PORTABLE static uint32_t ballot([[maybe_unused]] bool bit) {
    STEPPE_ON_DEVICE(return __ballot_sync(~0U, bit));
  }

  // Whole warps work by shuffles, for which CUB's storage is empty.

  template <class T>
  STEPPE_PORTABLE static T warp_inclusive_sum([[maybe_unused]] T mine) {
    STEPPE_ON_DEVICE(typename cub::WarpScan<T>::TempStorage none;
                     cub::WarpScan<T>(none).InclusiveSum(mine, mine); return mine);
  }

  template <class T, class Combine>
  STEPPE_PORTABLE static T warp_reduce([[maybe_unused]] T mine, [[maybe_unused]] Combine combine) {
    STEPPE_ON_DEVICE(typename cub::WarpReduce<T>::TempStorage none;
                     return __shfl_sync(~0U, cub::WarpReduce<T>(none).Reduce(mine, combine), 0));
  }
};

#undef STEPPE_ON_DEVICE

template <class Kernel>
struct SharedMemory {
  Exchange exchange;
  typename Kernel::Scratch scratch;
};

template <class Kernel>
__global__ void __launch_bounds__(Kernel::shape.lanes, Kernel::shape.resident_teams)
    run(__grid_constant__ Kernel const kernel) {
  extern __shared__ Line memory[];
  auto& shared = *reinterpret_cast<SharedMemory<Kernel>*>(memory);
  BlockTeam<Hardware, Kernel::shape.lanes> const team(shared.exchange);
  kernel(team, int64_t{blockIdx.x}, shared.scratch);
}

template <class Kernel>
void launch(int device_index, Stream stream, int64_t tiles, int unused_scratch,
            Kernel const& kernel) {
  constexpr int shared_bytes = sizeof(SharedMemory<Kernel>);
  constexpr int shared_bytes_without_asking = 48 << 10;
  OnDevice const on_device(device_index);
  auto const* const function = reinterpret_cast<void const*>(run<Kernel>);
  if constexpr (shared_bytes > shared_bytes_without_asking)
    allow_shared_memory(function, shared_bytes);
  void* arguments[] = {const_cast<Kernel*>(&kernel)};
  check(cudaLaunchKernel(function, dim3(static_cast<unsigned>(tiles)), dim3(Kernel::shape.lanes),
                         arguments, shared_bytes - unused_scratch, native(stream)));
}

}  // namespace steppe::exec::accelerator
