#include "exec/mailbox.hpp"

#include <algorithm>
#include <bit>

#include "exec/spares.hpp"

namespace steppe::exec {
namespace {

constexpr uint64_t least_capacity = 512;

/// Asking the driver takes a microsecond in which a word would go unnoticed, so it is done rarely.
constexpr int looks_between_queries = tuned(1 << 16, 1);

MailboxMemory take(Call const& call, int64_t capacity) {
  auto const rounded = std::bit_ceil(greater<uint64_t>(capacity, least_capacity));
  return Spares<MailboxMemory>::on(call.device())
      .take([&](MailboxMemory const& spare) { return spare.capacity >= capacity; },
            [&] { return call.driver().allocate_mailbox(static_cast<int64_t>(rounded)); });
}

}  // namespace

Mailbox::Mailbox(Call const& call, int64_t word_count)
    : call_(call), memory_(take(call, word_count)) {
  std::fill_n(memory_.words, word_count, empty);
}

Mailbox::~Mailbox() {
  try {
    if (!has_waited_) call_.driver().synchronize(call_.stream());
    Spares<MailboxMemory>::on(call_.device()).give_back(memory_);
  } catch (DeviceError const&) {  // NOLINT(bugprone-empty-catch)
    // A failed kernel may have left the counters dirty, so the memory is not reused.
  }
}

void Mailbox::wait_for(int64_t word_count) {
  call_.count_wait();
  int looks = 0;
  for (int64_t& word : std::span(memory_.words, word_count)) {
    auto const is_posted = [&] {
      return std::atomic_ref(word).load(std::memory_order_acquire) != empty;
    };
    while (!is_posted()) {
      if (++looks < looks_between_queries) continue;
      looks = 0;
      if (call_.driver().is_idle(call_.stream()) && !is_posted()) {
        call_.fail<DeviceError>("a kernel ended without reporting its result");
      }
    }
  }
  has_waited_ = true;
}

void Mailbox::wait_for_stream() {
  call_.wait();
  has_waited_ = true;
}

}  // namespace steppe::exec
