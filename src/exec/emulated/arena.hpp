// The memory of one emulated device.
//
// Its pages are inaccessible unless the device is at work, so a host or another device that touches
// them faults. Within them, ASan is told of everything but the live blocks, and reports an overrun
// or a use after release as "use-after-poison". Used under the driver's lock.
#pragma once

#include <cstddef>
#include <deque>
#include <map>

#include "exec/portable.hpp"

namespace steppe::exec::emulated {

class Arena {
 public:
  Arena();

  /// Makes `arena` the only accessible one; null closes all.
  static void open_only(Arena* arena);

  /// Whether the accessible one has `address`.
  static bool is_open_at(void const* address);

  /// An address for a block, or null if the device is full. Needs no access to the arena.
  void* reserve(int64_t bytes);

  /// Begins the life of a reserved block, with garbage in it.
  static void commit(void* memory, int64_t bytes);

  /// Ends the life of a block, and leaves other garbage in it.
  void release(void* memory, int64_t bytes);

 private:
  std::byte* base_;
  int64_t used_bytes_ = 0;
  std::map<int64_t, std::deque<void*>> released_;  ///< by slot size, oldest first
};

}  // namespace steppe::exec::emulated
