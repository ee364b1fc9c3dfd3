// ucontext makes a system call on every switch, so it only starts a fiber. After that the
// compiler's own setjmp and longjmp do the switching, which ASan does not intercept.
#include "exec/emulated/fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <new>
#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace steppe::exec::emulated {
namespace {

constexpr std::size_t stack_bytes = 256 << 10;
constexpr std::size_t guard_bytes = 64 << 10;

/// The two ends of the switch that is under way.
Fiber* leaving = nullptr;
Fiber* entering = nullptr;

}  // namespace

void Fiber::start(void (*body)()) {
  void* const memory = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  mprotect(memory, guard_bytes, PROT_NONE);
  stack_ = static_cast<std::byte*>(memory) + guard_bytes;
  stack_bytes_ = stack_bytes;
  pending_body_ = body;
}

// Before a call that does not return, ASan would wipe what it knows of the stack being left.
[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::switch_to(Fiber& next) {
  if (&next == this) return;
  leaving = this;
  entering = &next;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_, next.stack_bytes_);
#endif
  if (__builtin_setjmp(registers_.data()) == 0) entering->resume();
  entering->finish_switch();
}

[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::resume() {
  if (pending_body_ == nullptr) __builtin_longjmp(registers_.data(), 1);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = const_cast<void*>(stack_), .ss_flags = 0, .ss_size = stack_bytes_};
  makecontext(&context, enter, 0);
  setcontext(&context);
  __builtin_trap();
}

void Fiber::enter() {
  entering->finish_switch();
  std::exchange(entering->pending_body_, nullptr)();
}

void Fiber::finish_switch() {
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(sanitizer_state_, &leaving->stack_, &leaving->stack_bytes_);
#endif
}

}  // namespace steppe::exec::emulated
