// Things that are slow to make, such as pinned memory, and so are kept for the next call.
#pragma once

#include <algorithm>
#include <vector>

#include "exec/per_device.hpp"

namespace steppe::exec {

template <class T>
class Spares {
 public:
  static Spares& on(Device device) {
    static PerDevice<Spares> spares;
    return spares.get(device, [] { return Spares{}; });
  }

  /// One that `fits`, or else `make()`.
  template <class Fits, class Make>
  T take(Fits fits, Make make) {
    std::scoped_lock const lock(mutex_);
    auto const found = std::ranges::find_if(idle_, fits);
    if (found == idle_.end()) {
      idle_.reserve(idle_.capacity() + 1);  // so that giving it back cannot throw
      return make();
    }
    T const taken = *found;
    idle_.erase(found);
    return taken;
  }

  void give_back(T const& spare) {
    std::scoped_lock const lock(mutex_);
    idle_.push_back(spare);
  }

 private:
  std::mutex mutex_;
  std::vector<T> idle_;
};

}  // namespace steppe::exec
