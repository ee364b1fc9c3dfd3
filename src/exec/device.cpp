#include "steppe/device.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "exec/driver.hpp"
#include "exec/per_device.hpp"
#include "steppe/error.hpp"

namespace steppe {
namespace {

constexpr std::array<std::string_view, 3> backend_names{"cpu", "cuda", "emulated"};

}  // namespace

Device Device::parse(std::string_view name) {
  auto const colon = name.find(':');
  auto const backend = std::ranges::find(backend_names, name.substr(0, colon));
  Device device{static_cast<Backend>(backend - backend_names.begin())};
  bool is_valid = backend != backend_names.end();
  if (colon != std::string_view::npos) {
    char const* const end = name.data() + name.size();
    auto const [stop, error] = std::from_chars(name.data() + colon + 1, end, device.index);
    is_valid &= error == std::errc{} && stop == end && device.index >= 0 && !device.is_host();
  }
  if (!is_valid) {
    throw ValueError("'" + std::string(name) + "' is not a device: expected cpu, cuda or cuda:N");
  }
  return device;
}

std::string Device::to_string() const {
  std::string const name(backend_names.at(static_cast<std::size_t>(backend)));
  return is_host() ? name : name + ":" + std::to_string(index);
}

std::vector<Device> const& devices() {
  static std::vector<Device> const all = [] {
    auto found = exec::find_accelerators();
    found.emplace_back();
    return found;
  }();
  return all;
}

std::shared_ptr<MemoryResource> default_resource(Device device) {
  return exec::driver(device).pool();
}

namespace exec {

std::size_t slot_of(Device device) {
  // Looking for GPUs loads their driver, which a program that stays on the host need not pay for.
  if (device.is_host()) return 0;
  auto const found = std::ranges::find(devices(), device);
  if (found == devices().end() || found - devices().begin() >= max_accelerators) {
    std::string names;
    for (Device const known : devices()) names += (names.empty() ? "" : ", ") + known.to_string();
    throw DeviceError("there is no device " + device.to_string() + "; this build finds " + names);
  }
  return 1 + (found - devices().begin());
}

Driver& driver(Device device) {
  static PerDevice<std::unique_ptr<Driver>> drivers;
  return *drivers.get(device, [&] {
    return device.is_host() ? make_cpu_driver() : make_accelerator_driver(device.index);
  });
}

}  // namespace exec
}  // namespace steppe
