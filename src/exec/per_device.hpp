// State that each device has one of.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "steppe/device.hpp"

namespace steppe::exec {

constexpr int max_accelerators = 64;

/// 0 for the host, then the accelerators. Throws DeviceError if there is no such device.
std::size_t slot_of(Device device);

/// Makes each value on first use and never destroys it: columns may outlive `main`, and CUDA may
/// shut down before a static destructor runs.
template <class T>
class PerDevice {
 public:
  template <class Make>
  T& get(Device device, Make make) {
    auto& slot = slots_.at(slot_of(device));
    if (T* const value = slot.load(std::memory_order_acquire)) return *value;
    std::scoped_lock const lock(mutex_);
    if (slot.load() == nullptr) slot = new T(make());
    return *slot;
  }

 private:
  std::array<std::atomic<T*>, 1 + max_accelerators> slots_{};
  std::mutex mutex_;
};

}  // namespace steppe::exec
