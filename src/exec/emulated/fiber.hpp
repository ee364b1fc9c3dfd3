// A stack that code can leave and come back to.
#pragma once

#include <array>
#include <cstddef>

namespace steppe::exec::emulated {

/// Fibers are used by one thread at a time, and their stacks last as long as the process.
class Fiber {
 public:
  /// Stands for the stack of whichever thread leaves it.
  Fiber() = default;
  Fiber(Fiber const&) = delete;
  Fiber& operator=(Fiber const&) = delete;
  ~Fiber() = default;

  /// Gives this fiber a stack, on which the first switch to it calls `body`. That never returns.
  void start(void (*body)());

  /// Suspends this fiber, which is the running one, until another switches back to it.
  void switch_to(Fiber& next);

 private:
  static void enter();
  [[noreturn]] void resume();
  void finish_switch();

  std::array<void*, 5> registers_{};
  void (*pending_body_)() = nullptr;
  void const* stack_ = nullptr;
  std::size_t stack_bytes_ = 0;
  void* sanitizer_state_ = nullptr;
};

}  // namespace steppe::exec::emulated
