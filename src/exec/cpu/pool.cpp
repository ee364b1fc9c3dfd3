#include "exec/cpu/pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace steppe::exec::cpu {
namespace {

/// malloc reuses smaller blocks by itself. Test builds leave all to it, for the sanitizers' sake.
constexpr int64_t least_pooled_bytes = tuned<int64_t>(64 << 10, int64_t{1} << 30);

/// Eight classes for each power of two. The pages that rounding adds are never touched.
int64_t size_class(int64_t bytes) {
  return round_up(bytes, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8));
}

void* map_pages(int64_t bytes) {
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

void* Pool::allocate(int64_t bytes, Stream /*stream*/) {
  void* memory = nullptr;
  if (bytes < least_pooled_bytes) return posix_memalign(&memory, 64, bytes) == 0 ? memory : nullptr;

  bytes = size_class(bytes);
  std::scoped_lock const lock(mutex_);
  if (auto const spare = spares_.find(bytes); spare != spares_.end()) {
    memory = spare->second.memory;
    spares_.erase(spare);
    spare_bytes_ -= bytes;
  } else if (memory = map_pages(bytes); memory == nullptr) {
    release_beyond(0);
    if (memory = map_pages(bytes); memory == nullptr) return nullptr;
  }
  live_bytes_ += bytes;
  peak_bytes_ = greater(peak_bytes_, live_bytes_);
  return memory;
}

void Pool::deallocate(void* memory, int64_t bytes, Stream /*stream*/) noexcept {
  if (bytes < least_pooled_bytes) {
    std::free(memory);
    return;
  }
  bytes = size_class(bytes);
  std::scoped_lock const lock(mutex_);
  spares_.emplace(bytes, Spare{memory, clock_++});
  live_bytes_ -= bytes;
  spare_bytes_ += bytes;
  release_beyond(peak_bytes_);
}

void Pool::trim() {
  std::scoped_lock const lock(mutex_);
  release_beyond(0);
  peak_bytes_ = live_bytes_;
}

void Pool::release_beyond(int64_t kept_bytes) {
  while (spare_bytes_ > kept_bytes) {
    auto const oldest =
        std::ranges::min_element(spares_, {}, [](auto const& it) { return it.second.freed_at; });
    munmap(oldest->second.memory, oldest->first);
    spare_bytes_ -= oldest->first;
    spares_.erase(oldest);
  }
}

}  // namespace steppe::exec::cpu
