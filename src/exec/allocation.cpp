#include "exec/allocation.hpp"

#include <algorithm>

#include "steppe/error.hpp"

namespace steppe {

Buffer Buffer::slice(int64_t byte_offset, int64_t size) const {
  if (byte_offset < 0 || size < 0 || size > size_ - byte_offset) {
    throw IndexError("slice: " + std::to_string(size) + " bytes from byte " +
                     std::to_string(byte_offset) + " exceed a buffer of " + std::to_string(size_));
  }
  return {*this, byte_offset, size};
}

namespace exec {

Allocation::Allocation(std::shared_ptr<ContextState> home, int64_t bytes)
    : home_(std::move(home)),
      data_(home_->resource->allocate(bytes, home_->stream)),
      bytes_(bytes) {
  if (data_ == nullptr) return;
  int64_t const live = home_->live_bytes += bytes;
  int64_t peak = home_->peak_bytes;
  while (peak < live && !home_->peak_bytes.compare_exchange_weak(peak, live)) {
  }
}

Allocation::Allocation(std::shared_ptr<ContextState> home, std::shared_ptr<void const> owner)
    : home_(std::move(home)), owner_(std::move(owner)) {}

Allocation::~Allocation() {
  try {
    for (auto const& reader : readers_) home_->follow(reader->stream);
    // A foreign owner knows nothing of our streams, and may reuse its memory at once.
    if (owner_) home_->driver->synchronize(home_->stream);
  } catch (DeviceError const&) {  // NOLINT(bugprone-empty-catch)
    // The device has failed or is shutting down, so nothing on it reads the memory any more.
  }
  if (data_ == nullptr) return;
  home_->resource->deallocate(data_, bytes_, home_->stream);
  home_->live_bytes -= bytes_;
}

void Allocation::add_reader(std::shared_ptr<ContextState> const& reader) {
  std::scoped_lock const lock(readers_mutex_);
  if (std::ranges::find(readers_, reader) != readers_.end()) return;
  // A table that lives long may be read by a new stream for each request.
  std::erase_if(readers_, [](auto const& old) {
    return old->calls == 0 && old->driver->is_idle(old->stream);
  });
  readers_.push_back(reader);
}

}  // namespace exec
}  // namespace steppe
