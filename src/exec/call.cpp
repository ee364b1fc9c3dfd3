#include "exec/call.hpp"

#include <algorithm>

namespace steppe::exec {
namespace {

/// An allocation and its release cost 1.5 µs on an H100, and filling a slab of this size 20 µs.
constexpr int64_t slab_bytes = tuned<int64_t>(32 << 20, 1024);

/// Buffers in a slab start on their own cache lines, as Arrow recommends.
constexpr int64_t slab_alignment = tuned<int64_t>(128, 16);

}  // namespace

Call::Call(std::string_view name, Context const& context, Device device)
    : name_(name),
      context_(context.state_ ? &context : &Context::default_for(device)),
      state_(context_->state_.get()) {
  if (device != state_->device) {
    fail<ValueError>("the input is on ", device.to_string(), " but the context is on ",
                     state_->device.to_string());
  }
  ++state_->calls;
}

void Call::expect_device(std::string_view argument, Device device) const {
  if (device == state_->device) return;
  fail<ValueError>("the input is on ", state_->device.to_string(), " but ", argument, " is on ",
                   device.to_string(), "; move one with to_device or to_host");
}

void Call::read_across(Allocation& allocation) {
  allocation.add_reader(context_->state_);
  Stream const home = allocation.home().stream;
  if (std::ranges::find(followed_, home) != followed_.end()) return;
  state_->follow(home);
  followed_.push_back(home);
}

Buffer Call::try_allocate(int64_t bytes) const {
  auto allocation =
      std::make_shared<Allocation>(context_->state_, round_up(greater<int64_t>(bytes, 1), 16));
  void const* const data = allocation->data();
  if (data == nullptr) return {};
  if (reinterpret_cast<std::uintptr_t>(data) % 16 != 0) {
    fail<ValueError>("the memory resource returned memory that is not aligned to 16 bytes");
  }
  return {std::move(allocation), data, bytes};
}

Buffer Call::allocate(int64_t bytes) const {
  Buffer buffer = try_allocate(bytes);
  if (!buffer) {
    fail<MemoryError>("the memory resource refused ", bytes, " bytes on ", device().to_string());
  }
  return buffer;
}

std::vector<Buffer> Call::allocate_all(std::span<int64_t const> sizes) const {
  std::vector<Buffer> buffers;
  buffers.reserve(sizes.size());
  while (buffers.size() < sizes.size()) {
    std::size_t end = buffers.size();
    int64_t bytes = sizes[end++];
    while (end < sizes.size() && round_up(bytes, slab_alignment) + sizes[end] <= slab_bytes) {
      bytes = round_up(bytes, slab_alignment) + sizes[end++];
    }
    Buffer const slab = allocate(bytes);
    for (int64_t used = 0; buffers.size() < end;) {
      buffers.emplace_back(slab, used, sizes[buffers.size()]);
      used += round_up(buffers.back().size(), slab_alignment);
    }
  }
  return buffers;
}

void Call::copy(void* to, void const* from, int64_t bytes, Direction direction) const {
  if (bytes == 0) return;
  count_copy();
  driver().copy(to, from, bytes, direction, stream());
}

void Call::wait() const {
  count_wait();
  driver().synchronize(stream());
}

}  // namespace steppe::exec
