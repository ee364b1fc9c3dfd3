// Where data lives and operators run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace steppe {

/// `emulated` plays a GPU on the host and exists only in test builds.
enum class Backend : std::uint8_t { cpu, cuda, emulated };

/// The host, which is the default, or one GPU.
struct Device {
  Backend backend = Backend::cpu;
  std::int16_t index = 0;

  /// Reads "cpu", "cuda" or "cuda:1". Throws ValueError on other text.
  static Device parse(std::string_view name);

  [[nodiscard]] bool is_host() const { return backend == Backend::cpu; }
  [[nodiscard]] std::string to_string() const;
  bool operator==(Device const&) const = default;
};

/// The devices that this build can use on this machine, GPUs first. Creates no CUDA context.
std::vector<Device> const& devices();

/// The first GPU if there is one, else the CPU.
inline Device default_device() { return devices().front(); }

/// A `cudaStream_t` as an integer; 0 and 1 are the legacy default stream.
/// The CPU back end finishes each call before it returns, and ignores streams.
enum class Stream : std::uintptr_t {};

}  // namespace steppe
