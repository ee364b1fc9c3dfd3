// Brings a few numbers from a kernel to the host with no copy.
//
// The kernel posts straight into host memory and the host watches for it, so it can plan the next
// launch without waiting for the stream to drain. Each word comes with a counter in device memory,
// for `Team::arrives_last`.
#pragma once

#include <limits>

#include "exec/call.hpp"

namespace steppe::exec {

class Mailbox {
 public:
  /// What a word holds until a kernel posts to it.
  static constexpr int64_t empty = std::numeric_limits<int64_t>::min();

  Mailbox(Call const& call, int64_t word_count);
  Mailbox(Mailbox const&) = delete;
  Mailbox& operator=(Mailbox const&) = delete;

  /// If the call never waited, as after an exception, this does.
  ~Mailbox();

  /// For `exec::post`.
  [[nodiscard]] int64_t* words() const { return memory_.words; }

  /// One for each word. They are zero, and a kernel must leave them so.
  [[nodiscard]] uint32_t* counters() const { return memory_.counters; }

  /// Waits until the first `word_count` words are posted, which must be the last thing that any
  /// kernel does to this mailbox.
  void wait_for(int64_t word_count);

  /// Waits for the whole stream, for words that a kernel may or may not post.
  void wait_for_stream();

  int64_t operator[](int64_t word) const { return memory_.words[word]; }

 private:
  Call const& call_;
  MailboxMemory memory_;
  bool has_waited_ = false;
};

}  // namespace steppe::exec
