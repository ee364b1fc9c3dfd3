// The default resource on the host.
#pragma once

#include <map>
#include <mutex>

#include "exec/portable.hpp"
#include "steppe/memory.hpp"

namespace steppe::exec::cpu {

/// Keeps large freed blocks for reuse, since faulting fresh pages in costs several times what an
/// operator spends filling them. It keeps no more than was once in use at the same time.
class Pool final : public MemoryResource {
 public:
  ~Pool() override { release_beyond(0); }

  void* allocate(int64_t bytes, Stream stream) override;
  void deallocate(void* memory, int64_t bytes, Stream stream) noexcept override;
  void trim() override;

 private:
  void release_beyond(int64_t kept_bytes);

  struct Spare {
    void* memory;
    int64_t freed_at;
  };

  std::mutex mutex_;
  std::multimap<int64_t, Spare> spares_;  ///< by size class
  int64_t clock_ = 0;
  int64_t spare_bytes_ = 0;
  int64_t live_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace steppe::exec::cpu
