// The host as a device. Launches end before they return, so there is nothing to order or wait for.
#include "exec/driver.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <limits>

#include "exec/block_cache.hpp"

namespace steppe::exec {
namespace {

/// malloc reuses smaller blocks by itself. Test builds leave all to it, for the sanitizers' sake.
constexpr int64_t least_mapped_bytes = tuned<int64_t>(64 << 10, int64_t{1} << 30);

class SystemMemory final : public MemoryResource {
 public:
  void* allocate(int64_t bytes, Stream /*stream*/) override {
    void* memory = nullptr;
    if (bytes < least_mapped_bytes)
      return posix_memalign(&memory, 64, bytes) == 0 ? memory : nullptr;
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void deallocate(void* memory, int64_t bytes, Stream /*stream*/) noexcept override {
    if (bytes < least_mapped_bytes) {
      std::free(memory);
    } else {
      munmap(memory, bytes);
    }
  }
};

class CpuDriver final : public Driver {
 public:
  int processor_count() override { return omp_get_max_threads(); }
  std::shared_ptr<MemoryResource> pool() override { return pool_; }
  Stream default_stream() override { return {}; }

  MailboxMemory allocate_mailbox(int64_t capacity) override {
    return {new int64_t[capacity], new uint32_t[capacity](), capacity};
  }

  Stream make_stream() override { return {}; }
  std::byte* allocate_pinned(int64_t bytes) override { return new std::byte[bytes]; }

  void copy(void* to, void const* from, int64_t bytes, Direction, Stream) override {
    std::memcpy(to, from, bytes);
  }

  void synchronize(Stream) override {}
  void wait_for(Event const&) override {}
  void synchronize_device() override {}
  bool is_idle(Stream) override { return true; }
  Event record(Stream) override { return {}; }
  void await(Stream, void*) override {}

 private:
  /// Faulting fresh pages in costs several times what an operator spends filling them.
  std::shared_ptr<MemoryResource> pool_ = std::make_shared<BlockCache>(
      std::make_unique<SystemMemory>(),
      BlockCache::Scope{least_mapped_bytes, std::numeric_limits<int64_t>::max() / 2, Stream{}});
};

}  // namespace

std::unique_ptr<Driver> make_cpu_driver() { return std::make_unique<CpuDriver>(); }

}  // namespace steppe::exec
