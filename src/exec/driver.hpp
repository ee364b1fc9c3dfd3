// What the host asks of a back end, apart from launching kernels.
#pragma once

#include <memory>

#include "exec/portable.hpp"
#include "steppe/device.hpp"
#include "steppe/memory.hpp"

namespace steppe::exec {

enum class Direction : uint8_t { to_device, to_host };

/// A point in a stream. On CUDA, `get()` is the `cudaEvent_t`.
using Event = std::shared_ptr<void>;

/// The memory behind a Mailbox. It lives as long as the process.
struct MailboxMemory {
  int64_t* words = nullptr;      ///< host memory that kernels can write
  uint32_t* counters = nullptr;  ///< device memory, zero between launches
  int64_t capacity = 0;          ///< of each
};

/// One device. Its functions may be called from any thread, and throw DeviceError on failure.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Multiprocessors or threads: the teams that it takes to keep a kernel with large ones busy.
  virtual int processor_count() = 0;

  virtual std::shared_ptr<MemoryResource> pool() = 0;
  virtual Stream default_stream() = 0;
  virtual MailboxMemory allocate_mailbox(int64_t capacity) = 0;

  /// A stream that waits for no other by itself, and host memory that transfers reach at full
  /// speed. Both live as long as the process.
  virtual Stream make_stream() = 0;
  virtual std::byte* allocate_pinned(int64_t bytes) = 0;

  /// Enqueues a transfer. A pageable source has been read on return; any other host memory is in
  /// use until the stream has been synchronised.
  virtual void copy(void* to, void const* from, int64_t bytes, Direction, Stream) = 0;

  virtual void synchronize(Stream) = 0;
  virtual void wait_for(Event const&) = 0;

  /// Waits for every stream, other libraries' too.
  virtual void synchronize_device() = 0;

  /// Whether the stream's work has ended. Does not block.
  virtual bool is_idle(Stream) = 0;

  virtual Event record(Stream) = 0;

  /// Makes later work on the stream wait for `event`: an `Event::get()`, or another library's.
  virtual void await(Stream, void* event) = 0;
};

/// Starts the device on first use. Throws DeviceError if there is no such device.
Driver& driver(Device device);

std::unique_ptr<Driver> make_cpu_driver();

// The build fills the accelerator slot with CUDA, the emulator or nothing.

/// The accelerators on this machine, without starting any.
std::vector<Device> find_accelerators();
std::unique_ptr<Driver> make_accelerator_driver(int index);

}  // namespace steppe::exec
