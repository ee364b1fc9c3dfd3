// Manners for calling the CUDA runtime.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "steppe/device.hpp"

namespace steppe::exec::accelerator {

/// Throws DeviceError unless `status` is success.
void check(cudaError_t status);

/// Lets a kernel have over 48 KiB. Throws DeviceError if the current GPU has less to give.
void allow_shared_memory(void const* kernel, int bytes);

inline cudaStream_t native(Stream stream) {
  return reinterpret_cast<cudaStream_t>(stream);  // NOLINT(performance-no-int-to-ptr)
}

/// Makes a GPU current for a scope, then gives the thread back the one it had.
class OnDevice {
 public:
  explicit OnDevice(int index);
  OnDevice(OnDevice const&) = delete;
  OnDevice& operator=(OnDevice const&) = delete;
  ~OnDevice();

 private:
  CUcontext previous_ = nullptr;
  decltype(cuCtxSetCurrent)* restore_ = nullptr;
};

}  // namespace steppe::exec::accelerator
