// The emulator's one source of randomness, used under the driver's lock.
#pragma once

#include <cstdlib>
#include <cstring>
#include <random>

namespace steppe::exec::emulated {

inline std::minstd_rand& chance() {
  static std::minstd_rand generator = [] {
    char const* const seed = std::getenv("STEPPE_EMULATOR_SEED");
    return std::minstd_rand(seed != nullptr ? std::strtoul(seed, nullptr, 10) : 1);
  }();
  return generator;
}

/// Fills memory with some byte other than zero, which too often passes for a right answer.
inline void scribble(void* memory, std::size_t bytes) {
  std::memset(memory, static_cast<int>(1 + chance()() % 255), bytes);
}

}  // namespace steppe::exec::emulated
