#include "exec/cpu/launch.hpp"

#include <omp.h>
#include <pthread.h>

namespace steppe::exec::cpu {
namespace {

/// Waking the pool costs about as much as moving this many bytes on one thread.
constexpr int64_t least_shared_bytes = tuned<int64_t>(256 << 10, 1024);

/// Enough to even out tiles of unequal cost, and few enough that taking one costs nothing.
constexpr int chunks_per_thread = 16;

/// The pool's threads do not survive a fork, and libgomp would wait for them for ever.
bool is_forked_child = false;
[[maybe_unused]] int const fork_handler =
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

}  // namespace

void spread(int64_t tiles, int64_t bytes, RunTiles run, void const* kernel) {
  if (tiles == 1 || bytes < least_shared_bytes || is_forked_child) {
    run(kernel, 0, tiles);
    return;
  }
  int64_t const chunk = divide_up(tiles, omp_get_max_threads() * chunks_per_thread);
#pragma omp parallel for schedule(dynamic)
  for (int64_t first = 0; first < tiles; first += chunk) {
    run(kernel, first, lesser(first + chunk, tiles));
  }
}

}  // namespace steppe::exec::cpu
