// Hands a kernel a list of plain structs: what to do for each column, say.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "exec/call.hpp"
#include "exec/intrinsics.hpp"

namespace steppe::exec {

/// A member of a kernel. A short list travels in the kernel's parameters, at no cost; a long one
/// takes one upload, into `storage`, which the caller keeps until the launch is enqueued.
template <class T, int InlineCount>
class Descriptors {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % 8 == 0);

 public:
  Descriptors(Call const& call, std::span<T const> items, Buffer& storage) {
    if (items.size() <= capacity) {
      std::ranges::copy(std::as_bytes(items), reinterpret_cast<std::byte*>(near_));
    } else {
      storage = call.upload(items);
      far_ = storage.data<uint64_t>();
    }
  }

  STEPPE_PORTABLE T operator[](int i) const {
    // Both ways are compiled to predicated loads, so they go by words and not by members.
    uint64_t words[word_count];
    STEPPE_UNROLL
    for (int w = 0; w < word_count; ++w) {
      words[w] = far_ != nullptr ? load(far_ + int64_t{i} * word_count + w) : near_[i][w];
    }
    T item;
    memcpy(static_cast<void*>(&item), words, sizeof item);
    return item;
  }

 private:
  static constexpr std::size_t capacity = tuned(InlineCount, 2);

  static constexpr int word_count = sizeof(T) / 8;

  uint64_t const* far_ = nullptr;
  uint64_t near_[capacity][word_count]{};
};

}  // namespace steppe::exec
