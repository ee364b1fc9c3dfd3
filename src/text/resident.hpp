// A table that is built on the host, and copied to a device by the first call that needs it there.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "exec/call.hpp"
#include "exec/per_device.hpp"

namespace steppe::text::model {

template <class T>
class Resident {
 public:
  /// It must not change after the first `on`.
  std::vector<T> items;

  /// The copy lives in the device's default context, so it serves every stream.
  T const* on(exec::Call& call) const {
    if (call.device().is_host()) return items.data();
    std::scoped_lock const lock(mutex_);
    Buffer& copy = copies_[exec::slot_of(call.device())];
    if (!copy) {
      Context const& context = Context::default_for(call.device());
      copy = exec::Call("tokenizer", context, call.device()).upload<T>(items);
    }
    call.read(copy);
    return copy.data<T>();
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, Buffer> copies_;
};

}  // namespace steppe::text::model
