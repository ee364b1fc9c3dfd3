// Where memory comes from, and shared views of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "steppe/device.hpp"

namespace steppe {

/// A stream-ordered allocator, for results and scratch alike. It is called from any thread.
class MemoryResource {
 public:
  virtual ~MemoryResource() = default;

  /// Memory aligned to at least 16 bytes that work on `stream` may use, or null to refuse.
  virtual void* allocate(std::int64_t bytes, Stream stream) = 0;

  /// Work already on `stream` may still be using the memory.
  virtual void deallocate(void* memory, std::int64_t bytes, Stream stream) noexcept = 0;

  /// Returns unused memory to the system.
  virtual void trim() {}
};

/// Steppe's own pool on `device`. It keeps what is freed until it is trimmed.
std::shared_ptr<MemoryResource> default_resource(Device device);

namespace exec {
class Allocation;
}

/// Immutable bytes on one device. Copies share the memory and keep it alive.
/// `Context::copy_from_host` and `Context::adopt` make them.
class Buffer {
 public:
  /// No buffer at all.
  Buffer() = default;

  Buffer(std::shared_ptr<exec::Allocation> allocation, void const* data, std::int64_t size)
      : allocation_(std::move(allocation)), data_(data), size_(size) {}

  /// As `whole.slice(byte_offset, size)`, unchecked.
  Buffer(Buffer const& whole, std::int64_t byte_offset, std::int64_t size)
      : allocation_(whole.allocation_), data_(whole.data() + byte_offset), size_(size) {}

  /// An address on the buffer's device.
  template <class T = std::byte>
  [[nodiscard]] T const* data() const {
    return static_cast<T const*>(data_);
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] exec::Allocation* allocation() const { return allocation_.get(); }
  explicit operator bool() const { return data_ != nullptr; }

  /// Shares `size` bytes from `byte_offset` on. Throws IndexError if they are not all there.
  [[nodiscard]] Buffer slice(std::int64_t byte_offset, std::int64_t size) const;

 private:
  std::shared_ptr<exec::Allocation> allocation_;
  void const* data_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace steppe
