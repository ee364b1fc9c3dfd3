#include "exec/cuda/runtime.hpp"

#include <string>

#include "steppe/error.hpp"

namespace steppe::exec::accelerator {
namespace {

/// A function of the driver, which is not linked so that Steppe loads on machines without one.
template <class Function>
Function* driver_function(char const* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
  return reinterpret_cast<Function*>(function);
}

// cudaSetDevice cannot restore "no device": it would start GPU 0 in a process that never used it.
struct CurrentContext {
  decltype(cuCtxGetCurrent)* get = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* set = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
};

CurrentContext const& current_context() {
  static CurrentContext const functions;
  return functions;
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError(std::string("CUDA: ") + cudaGetErrorString(status));
}

void allow_shared_memory(void const* kernel, int bytes) {
  cudaError_t const status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  if (status != cudaErrorInvalidValue) return check(status);
  cudaGetLastError();
  throw DeviceError("this call needs " + std::to_string(bytes >> 10) +
                    " KiB of shared memory, which this GPU lacks; move its input with to_host");
}

OnDevice::OnDevice(int index) {
  int current = 0;
  check(cudaGetDevice(&current));
  if (current == index) return;
  current_context().get(&previous_);
  check(cudaSetDevice(index));
  restore_ = current_context().set;
}

OnDevice::~OnDevice() {
  if (restore_ != nullptr) restore_(previous_);
}

}  // namespace steppe::exec::accelerator
