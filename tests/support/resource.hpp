// A memory resource that counts what passes through it, and refuses on demand.
#pragma once

#include <atomic>
#include <limits>

#include "steppe/memory.hpp"

namespace steppe::test {

class WatchedResource final : public MemoryResource {
 public:
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  explicit WatchedResource(Device device) : upstream_(default_resource(device)) {}

  void* allocate(std::int64_t bytes, Stream stream) override {
    if (requests++ == refused_request || bytes > byte_limit - live_bytes) return nullptr;
    void* const memory = upstream_->allocate(bytes, stream);
    if (memory != nullptr) live_bytes += bytes;
    return memory;
  }

  void deallocate(void* memory, std::int64_t bytes, Stream stream) noexcept override {
    live_bytes -= bytes;
    upstream_->deallocate(memory, bytes, stream);
  }

  std::atomic<std::int64_t> requests = 0;
  std::atomic<std::int64_t> live_bytes = 0;

  /// The value of `requests` at which to refuse once.
  std::int64_t refused_request = never;
  /// The most that `live_bytes` may be.
  std::int64_t byte_limit = never;

 private:
  std::shared_ptr<MemoryResource> upstream_;
};

}  // namespace steppe::test
