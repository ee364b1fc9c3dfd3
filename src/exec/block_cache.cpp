#include "exec/block_cache.hpp"

#include <algorithm>
#include <bit>

namespace steppe::exec {
namespace {

/// Bounds the search for the oldest.
constexpr std::size_t most_spares = 512;

/// Eight classes for each power of two.
int64_t size_class(int64_t bytes) {
  auto const step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8);
  return round_up(bytes, greater<int64_t>(step, 256));
}

}  // namespace

void* BlockCache::allocate(int64_t bytes, Stream stream) {
  if (!covers(bytes, stream)) return from_upstream(bytes, stream);
  bytes = size_class(bytes);
  std::unique_lock lock(mutex_);
  void* memory = nullptr;
  if (auto const spare = spares_.find(bytes); spare != spares_.end()) {
    memory = spare->second.memory;
    spares_.erase(spare);
    spare_bytes_ -= bytes;
  } else {
    lock.unlock();
    memory = from_upstream(bytes, stream);
    if (memory == nullptr) return nullptr;
    lock.lock();
  }
  live_bytes_ += bytes;
  peak_bytes_ = greater(peak_bytes_, live_bytes_);
  return memory;
}

void BlockCache::deallocate(void* memory, int64_t bytes, Stream stream) noexcept {
  if (!covers(bytes, stream)) return upstream_->deallocate(memory, bytes, stream);
  bytes = size_class(bytes);
  std::scoped_lock const lock(mutex_);
  spares_.emplace(bytes, Spare{memory, clock_++});
  live_bytes_ -= bytes;
  spare_bytes_ += bytes;
  release_beyond(peak_bytes_);
}

void BlockCache::trim() {
  std::scoped_lock const lock(mutex_);
  release_beyond(0);
  peak_bytes_ = live_bytes_;
  upstream_->trim();
}

void* BlockCache::from_upstream(int64_t bytes, Stream stream) {
  if (void* const memory = upstream_->allocate(bytes, stream)) return memory;
  trim();
  return upstream_->allocate(bytes, stream);
}

void BlockCache::release_beyond(int64_t kept_bytes) {
  while (spare_bytes_ > kept_bytes || spares_.size() > most_spares) {
    auto const oldest =
        std::ranges::min_element(spares_, {}, [](auto const& it) { return it.second.freed_at; });
    upstream_->deallocate(oldest->second.memory, oldest->first, scope_.stream);
    spare_bytes_ -= oldest->first;
    spares_.erase(oldest);
  }
}

}  // namespace steppe::exec
