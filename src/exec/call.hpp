// One call of one operator: its context, its name for errors, and its way to memory.
#pragma once

#include <span>
#include <sstream>
#include <string_view>
#include <vector>

#include "exec/allocation.hpp"
#include "steppe/context.hpp"
#include "steppe/error.hpp"

namespace steppe::exec {

/// Lives on the operator's stack, no longer than the Context it was made from.
///
/// Buffers may be dropped while kernels that use them are in flight: their release is ordered on
/// the stream. An input buffer must pass through `read` before a kernel or a copy touches it.
class Call {
 public:
  /// For inputs on `device`. Throws ValueError if `context` is on another.
  Call(std::string_view name, Context const& context, Device device);
  Call(Call const&) = delete;
  Call& operator=(Call const&) = delete;
  ~Call() { --state_->calls; }

  [[nodiscard]] Context const& context() const { return *context_; }
  [[nodiscard]] Device device() const { return state_->device; }
  [[nodiscard]] Stream stream() const { return state_->stream; }
  [[nodiscard]] Driver& driver() const { return *state_->driver; }

  /// Throws an `E` whose message is the operator's name and then `parts`.
  template <class E, class... Parts>
  [[noreturn]] void fail(Parts const&... parts) const {
    std::ostringstream message;
    ((message << name_ << ": ") << ... << parts);
    throw E(message.str());
  }

  /// Throws ValueError unless `argument` is on this call's device.
  void expect_device(std::string_view argument, Device device) const;

  /// Orders this call after the work that writes `buffer`, and its release after this call.
  void read(Buffer const& buffer) {
    auto* const allocation = buffer.allocation();
    if (allocation != nullptr && allocation->home().stream != stream()) read_across(*allocation);
  }

  /// Uninitialised memory, readable up to the next multiple of 16 bytes. Throws MemoryError.
  [[nodiscard]] Buffer allocate(int64_t bytes) const;

  /// For a plan that has a fallback: no buffer if the resource refuses.
  [[nodiscard]] Buffer try_allocate(int64_t bytes) const;

  /// A buffer for each size. Small ones are carved from shared slabs, since an allocation for each
  /// would cost more than filling it; one that outlives the others keeps only its own slab.
  [[nodiscard]] std::vector<Buffer> allocate_all(std::span<int64_t const> sizes) const;

  /// Enqueues a transfer: see Driver::copy.
  void copy(void* to, void const* from, int64_t bytes, Direction direction) const;

  /// A device copy of `items`, which are in pageable memory and may be dropped at once.
  template <class T>
  [[nodiscard]] Buffer upload(std::span<T const> items) const {
    auto const bytes = static_cast<int64_t>(items.size_bytes());
    Buffer buffer = allocate(bytes);
    copy(const_cast<std::byte*>(buffer.data()), items.data(), bytes, Direction::to_device);
    return buffer;
  }

  /// Blocks until the stream's work has ended.
  void wait() const;

  void count_launch() const { state_->launches.fetch_add(1, std::memory_order_relaxed); }
  void count_copy() const { state_->copies.fetch_add(1, std::memory_order_relaxed); }
  void count_wait() const { state_->waits.fetch_add(1, std::memory_order_relaxed); }

 private:
  void read_across(Allocation& allocation);

  std::string_view name_;
  Context const* context_;
  ContextState* state_;
  std::vector<Stream> followed_;
};

/// The address of a buffer that this call allocated and has yet to hand out.
template <class T = std::byte>
T* writable(Buffer const& buffer) {
  return const_cast<T*>(buffer.data<T>());
}

}  // namespace steppe::exec
