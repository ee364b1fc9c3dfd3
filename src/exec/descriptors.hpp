// Hands a kernel a list of plain structs: what to do for each column, say.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "exec/call.hpp"

namespace steppe::exec {

/// A member of a kernel. A short list travels in the kernel's parameters, at no cost; a long one
/// takes one upload, into `storage`, which the caller keeps until the launch is enqueued.
template <class T, int InlineCount>
class Descriptors {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Descriptors(Call const& call, std::span<T const> items, Buffer& storage) {
    if (items.size() <= capacity) {
      std::ranges::copy(items, near_);
    } else {
      storage = call.upload(items);
      far_ = storage.data<T>();
    }
  }

  STEPPE_PORTABLE T operator[](int64_t i) const {
    if (far_ != nullptr) return far_[i];
    return near_[i];
  }

 private:
  static constexpr std::size_t capacity = tuned(InlineCount, 2);

  T const* far_ = nullptr;
  T near_[capacity]{};
};

}  // namespace steppe::exec
