// Moves pageable host memory to or from a device at the speed of pinned memory.
//
// The bytes pass through a ring of pinned blocks. The host's threads fill or empty one block while
// the device copies the others, on a stream of the ring's own, so kernels run meanwhile too.
//
// Cost: a copy for each block of a device buffer, however many parts it has on the host.
#pragma once

#include <array>

#include "exec/call.hpp"

namespace steppe::exec {

/// Host memory that matches `bytes` of a device buffer, from `offset` on.
struct HostPart {
  std::byte* address;
  int64_t offset;
  int64_t bytes;
};

class Staging {
 public:
  /// About 90 µs on PCIe 5, against some 10 µs to wake the threads and start a copy.
  static constexpr int64_t block_bytes = tuned(4 << 20, 8 << 10);
  static constexpr int block_count = tuned(4, 2);

  Staging(Call const& call, Direction direction);
  Staging(Staging const&) = delete;
  Staging& operator=(Staging const&) = delete;

  /// After an exception, waits for the copies in flight.
  ~Staging();

  /// Orders later moves after the work that is on the call's stream now.
  void follow_call();

  /// Starts moving all of `buffer`. Its `parts` ascend, and stay in use until `finish`.
  void move(Buffer const& buffer, std::span<HostPart const> parts);

  /// Waits for all moves, which counts as one wait.
  void finish();

  struct Ring {
    Stream stream;
    std::byte* blocks;
  };

 private:
  struct Block {
    Event copied;
    Buffer buffer;                ///< kept while it is copied
    std::vector<HostPart> parts;  ///< with offsets in the block
  };

  /// Waits until the block is free, and empties it if it holds a download.
  void settle(int number);
  void copy_parts(int number) const;

  Call const& call_;
  Direction direction_;
  Ring ring_;
  std::array<Block, block_count> blocks_;
  int next_ = 0;
  bool is_finished_ = false;
};

}  // namespace steppe::exec
