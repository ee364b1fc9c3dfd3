// Fills the accelerator slot of a build without CUDA.
#include "exec/driver.hpp"

namespace steppe::exec {

std::vector<Device> find_accelerators() { return {}; }

std::unique_ptr<Driver> make_accelerator_driver(int /*index*/) { return nullptr; }

}  // namespace steppe::exec
