// The stream and the memory resource that a call uses.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "steppe/device.hpp"
#include "steppe/memory.hpp"

namespace steppe {

namespace exec {
struct ContextState;
class Call;
}  // namespace exec

struct ContextOptions {
  /// Default: Steppe's own non-blocking stream on the device.
  std::optional<Stream> stream{};
  /// Kept alive for as long as a buffer needs `stream`. Without an owner, the stream must outlive
  /// every column that was made or read on it.
  std::shared_ptr<void> stream_owner{};
  /// Default: `default_resource(device)`.
  std::shared_ptr<MemoryResource> resource{};
};

/// What a context has done since it was made, or since `reset_counters`.
struct Counters {
  std::int64_t launches = 0;
  /// Times the host waited for the device.
  std::int64_t waits = 0;
  /// Transfers between host and device.
  std::int64_t copies = 0;
  /// Bytes held now, by results that are still alive. A reset leaves it as it is.
  std::int64_t live_bytes = 0;
  /// The most that `live_bytes` has been, scratch included.
  std::int64_t peak_bytes = 0;
};

/// The optional last argument of every operator. Copies share their state, and threads may share
/// a context. Operators enqueue their work on its stream and may return before that work ends;
/// Steppe orders any later use of a result, on any stream.
class Context {
 public:
  /// Stands for the default context of the device that holds a call's inputs. Used on its own, it
  /// is the default context of `default_device()`.
  Context() = default;

  /// A new context with its own counters. Throws DeviceError if there is no such device.
  explicit Context(Device device, ContextOptions options = {});

  /// The context that calls on `device` use when they are given none.
  static Context const& default_for(Device device);

  [[nodiscard]] Device device() const;
  [[nodiscard]] Stream stream() const;
  [[nodiscard]] std::shared_ptr<MemoryResource> const& resource() const;

  /// Blocks until the stream's work has ended.
  void synchronize() const;

  /// Waits for the stream, then returns the resource's unused memory to the system.
  void trim() const;

  [[nodiscard]] Counters counters() const;
  void reset_counters() const;

  /// A copy of `bytes` on this context's device. Waits for the transfer.
  [[nodiscard]] Buffer copy_from_host(std::span<std::byte const> bytes) const;

  /// Fills `bytes` from the start of `buffer`, which is on this context's device. Waits for it.
  void copy_to_host(Buffer const& buffer, std::span<std::byte> bytes) const;

  /// Wraps memory on this context's device that is ready for work on this context's stream.
  /// `owner` is released once the last copy of the buffer is gone and the work that reads it has
  /// ended, so dropping that copy may block.
  [[nodiscard]] Buffer adopt(void const* data, std::int64_t size,
                             std::shared_ptr<void const> owner) const;

 private:
  friend class exec::Call;
  [[nodiscard]] std::shared_ptr<exec::ContextState> const& state() const;

  std::shared_ptr<exec::ContextState> state_;
};

}  // namespace steppe
