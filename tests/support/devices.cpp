#include "support/devices.hpp"

#include <atomic>

#include "exec/portable.hpp"

#ifdef STEPPE_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace steppe::test {

std::vector<Device> back_ends() {
  std::vector<Device> firsts;
  for (Device const device : devices()) {
    if (firsts.empty() || firsts.back().backend != device.backend) firsts.push_back(device);
  }
  return firsts;
}

std::string back_end_name(testing::TestParamInfo<Device> const& info) {
  std::string const name = info.param.to_string();
  return name.substr(0, name.find(':'));
}

void DeviceTest::SetUp() {
  constexpr bool has_shrunk_tiles = tuned(false, true);
  std::string_view const name = testing::UnitTest::GetInstance()->current_test_info()->name();
  if (name.starts_with("Large") && (has_shrunk_tiles || device.backend == Backend::emulated)) {
    GTEST_SKIP();
  }
}

// By now a derived fixture has dropped its columns too.
DeviceTest::~DeviceTest() {
  EXPECT_NO_THROW(context.synchronize());
  EXPECT_EQ(context.counters().live_bytes, 0) << "the test leaked device memory";
}

ContextOptions on_new_stream([[maybe_unused]] Device device) {
#ifdef STEPPE_WITH_CUDA
  if (device.backend == Backend::cuda) {
    cudaStream_t stream{};
    EXPECT_EQ(cudaSetDevice(device.index), cudaSuccess);
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    return {.stream = Stream{reinterpret_cast<std::uintptr_t>(stream)},
            .stream_owner = {stream, cudaStreamDestroy}};
  }
#endif
  static std::atomic<std::uintptr_t> unused_number = 100;
  return {.stream = Stream{unused_number++}};
}

}  // namespace steppe::test
