// Keeps memory alive until the last stream that uses it is done.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "exec/driver.hpp"

namespace steppe::exec {

/// What the copies of a Context share. Each allocation holds it, and so its stream and resource.
struct ContextState {
  Device device;
  Driver* driver;
  Stream stream;
  std::shared_ptr<void> stream_owner;
  std::shared_ptr<MemoryResource> resource;
  std::atomic<int64_t> launches{}, waits{}, copies{}, live_bytes{}, peak_bytes{};
  /// Calls in progress, which may have yet to enqueue their work.
  std::atomic<int> calls{};

  /// Makes later work on this stream wait for what is on `other` now.
  void follow(Stream other) const { driver->await(stream, driver->record(other).get()); }
};

/// Memory that is written on its home stream and may then be read on any.
class Allocation {
 public:
  /// Takes `bytes` from the home resource; `data()` is null if that refuses.
  Allocation(std::shared_ptr<ContextState> home, int64_t bytes);

  /// Stands for foreign memory that `owner` keeps alive.
  Allocation(std::shared_ptr<ContextState> home, std::shared_ptr<void const> owner);

  Allocation(Allocation const&) = delete;
  Allocation& operator=(Allocation const&) = delete;
  ~Allocation();

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] ContextState const& home() const { return *home_; }

  /// Holds the release back until the work that `reader` has by then is done.
  void add_reader(std::shared_ptr<ContextState> const& reader);

 private:
  std::shared_ptr<ContextState> home_;
  std::shared_ptr<void const> owner_;
  void* data_ = nullptr;
  int64_t bytes_ = 0;
  std::mutex readers_mutex_;
  std::vector<std::shared_ptr<ContextState>> readers_;
};

}  // namespace steppe::exec
