#include "steppe/context.hpp"

#include "exec/call.hpp"
#include "exec/per_device.hpp"

namespace steppe {

Context::Context(Device device, ContextOptions options)
    : state_(std::make_shared<exec::ContextState>()) {
  auto& driver = exec::driver(device);
  state_->device = device;
  state_->driver = &driver;
  state_->stream = options.stream && !device.is_host() ? *options.stream : driver.default_stream();
  state_->stream_owner = std::move(options.stream_owner);
  state_->resource = options.resource ? std::move(options.resource) : driver.pool();
  if (state_->stream == Stream{2}) {
    throw ValueError(
        "Context: the per-thread default stream is a different stream on each thread, so it cannot "
        "order a column's release; create a stream and pass that");
  }
}

Context const& Context::default_for(Device device) {
  static exec::PerDevice<Context> defaults;
  return defaults.get(device, [&] { return Context(device); });
}

std::shared_ptr<exec::ContextState> const& Context::state() const {
  return state_ ? state_ : default_for(default_device()).state_;
}

Device Context::device() const { return state_ ? state_->device : default_device(); }

Stream Context::stream() const { return state()->stream; }

std::shared_ptr<MemoryResource> const& Context::resource() const { return state()->resource; }

void Context::synchronize() const { state()->driver->synchronize(stream()); }

void Context::trim() const {
  synchronize();
  resource()->trim();
}

Counters Context::counters() const {
  auto const& counted = *state();
  return {counted.launches, counted.waits, counted.copies, counted.live_bytes, counted.peak_bytes};
}

void Context::reset_counters() const {
  auto& counted = *state();
  counted.launches = counted.waits = counted.copies = 0;
  counted.peak_bytes = counted.live_bytes.load();
}

Buffer Context::copy_from_host(std::span<std::byte const> bytes) const {
  exec::Call const call("copy_from_host", *this, device());
  Buffer buffer = call.upload(bytes);
  call.wait();
  return buffer;
}

void Context::copy_to_host(Buffer const& buffer, std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  Buffer const source = buffer.slice(0, std::ssize(bytes));
  exec::Call call("copy_to_host", *this, source.allocation()->home().device);
  call.read(source);
  call.copy(bytes.data(), source.data(), source.size(), exec::Direction::to_host);
  call.wait();
}

Buffer Context::adopt(void const* data, int64_t size, std::shared_ptr<void const> owner) const {
  return {std::make_shared<exec::Allocation>(state(), std::move(owner)), data, size};
}

}  // namespace steppe
