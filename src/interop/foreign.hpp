// Memory that Steppe borrows from another library, or lends to one.
#pragma once

#include <memory>

#include "exec/call.hpp"

namespace steppe::interop {

/// Makes buffers of memory that `owner` keeps alive. They count as one allocation, so the release
/// waits once for the work that reads them, however many there are.
class Borrowed {
 public:
  Borrowed(exec::Call const& call, std::shared_ptr<void const> owner);

  /// `count` entries of `width` bytes each. Host memory that is not aligned for them is copied;
  /// on a device it throws ValueError.
  [[nodiscard]] Buffer buffer(void const* data, int64_t count, int width) const;

 private:
  exec::Call const& call_;
  std::shared_ptr<exec::Allocation> allocation_;
};

/// Waits for all work on a device when it goes. A consumer may give memory back while its kernels
/// still read it, on a stream that Steppe was never told of or that no longer exists. Declare the
/// fence after the memory it guards.
class ReleaseFence {
 public:
  explicit ReleaseFence(exec::Call const& call) : driver_(call.driver()) {}
  ReleaseFence(ReleaseFence const&) = delete;
  ReleaseFence& operator=(ReleaseFence const&) = delete;
  ~ReleaseFence();

 private:
  exec::Driver& driver_;
};

}  // namespace steppe::interop
