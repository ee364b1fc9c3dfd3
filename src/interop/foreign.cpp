#include "interop/foreign.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "exec/device_code.hpp"
#include "steppe/interop.hpp"

namespace steppe {

DeviceCode DeviceCode::of(Device device) {
  return {exec::device_type_of(device.backend), device.index};
}

Device DeviceCode::device() const {
  auto const backend = exec::backend_of(type);
  if (backend == Backend::cpu) return {};
  if (!backend || !std::in_range<int16_t>(id)) {
    throw ValueError("Steppe cannot use memory on device " + std::to_string(id) + " of type " +
                     std::to_string(type));
  }
  return {*backend, static_cast<int16_t>(id)};
}

namespace interop {

Borrowed::Borrowed(exec::Call const& call, std::shared_ptr<void const> owner) : call_(call) {
  auto const adopted = std::make_shared<Buffer>(call.context().adopt(nullptr, 0, std::move(owner)));
  allocation_ = {adopted, adopted->allocation()};
}

Buffer Borrowed::buffer(void const* data, int64_t count, int width) const {
  if (count < 0 || (width > 0 && count > std::numeric_limits<int64_t>::max() / width)) {
    call_.fail<ValueError>("a buffer cannot hold ", count, " x ", width, " bytes");
  }
  int64_t const size = count * width;
  // The address of an empty buffer may be anything.
  if (data == nullptr || size == 0) return {};
  int const alignment = std::gcd(width, 8);
  if (reinterpret_cast<std::uintptr_t>(data) % alignment == 0) return {allocation_, data, size};
  if (!call_.device().is_host()) {
    call_.fail<ValueError>("a buffer on ", call_.device().to_string(), " is not aligned to ",
                           alignment, " bytes");
  }
  return call_.upload(std::span(static_cast<std::byte const*>(data), size));
}

ReleaseFence::~ReleaseFence() {
  try {
    driver_.synchronize_device();
  } catch (DeviceError const&) {  // NOLINT(bugprone-empty-catch)
    // The device has failed or is shutting down, so nothing on it reads the memory any more.
  }
}

}  // namespace interop
}  // namespace steppe
