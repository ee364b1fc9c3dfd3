// Keeps freed blocks for reuse, in front of a resource that is slow to give them.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "exec/portable.hpp"
#include "steppe/memory.hpp"

namespace steppe::exec {

/// Serves requests within `Scope` from its spares, and passes all others on. It keeps no more than
/// was once in use at the same time, and lets the spares go if the upstream resource runs out.
class BlockCache final : public MemoryResource {
 public:
  struct Scope {
    int64_t least_bytes;
    int64_t most_bytes;
    /// A block freed on one stream is free at once only for later work on that stream.
    Stream stream;
  };

  BlockCache(std::unique_ptr<MemoryResource> upstream, Scope scope)
      : upstream_(std::move(upstream)), scope_(scope) {}
  ~BlockCache() override { release_beyond(0); }

  void* allocate(int64_t bytes, Stream stream) override;
  void deallocate(void* memory, int64_t bytes, Stream stream) noexcept override;
  void trim() override;

 private:
  struct Spare {
    void* memory;
    int64_t freed_at;
  };

  [[nodiscard]] bool covers(int64_t bytes, Stream stream) const {
    return stream == scope_.stream && bytes >= scope_.least_bytes && bytes <= scope_.most_bytes;
  }
  void* from_upstream(int64_t bytes, Stream stream);
  void release_beyond(int64_t kept_bytes);

  std::unique_ptr<MemoryResource> upstream_;
  Scope scope_;
  std::mutex mutex_;
  std::multimap<int64_t, Spare> spares_;  ///< by size class
  int64_t clock_ = 0;
  int64_t spare_bytes_ = 0;
  int64_t live_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace steppe::exec
