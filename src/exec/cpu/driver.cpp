// The host as a device. Launches end before they return, so there is nothing to order or wait for.
#include "exec/driver.hpp"

#include <cstring>

#include "exec/cpu/pool.hpp"

namespace steppe::exec {
namespace {

class CpuDriver final : public Driver {
 public:
  std::shared_ptr<MemoryResource> pool() override { return pool_; }
  Stream default_stream() override { return {}; }

  MailboxMemory allocate_mailbox(int64_t capacity) override {
    return {new int64_t[capacity], new uint32_t[capacity](), capacity};
  }

  void copy(void* to, void const* from, int64_t bytes, Direction, Stream) override {
    std::memcpy(to, from, bytes);
  }

  void synchronize(Stream) override {}
  void synchronize_device() override {}
  bool is_idle(Stream) override { return true; }
  Event record(Stream) override { return {}; }
  void await(Stream, void*) override {}

 private:
  std::shared_ptr<MemoryResource> pool_ = std::make_shared<cpu::Pool>();
};

}  // namespace

std::unique_ptr<Driver> make_cpu_driver() { return std::make_unique<CpuDriver>(); }

}  // namespace steppe::exec
