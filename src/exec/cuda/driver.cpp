// An NVIDIA GPU as a device.
#include "exec/driver.hpp"

#include <limits>

#include "exec/block_cache.hpp"
#include "exec/cuda/runtime.hpp"
#include "steppe/error.hpp"

namespace steppe::exec {
namespace {

using accelerator::check;
using accelerator::native;
using accelerator::OnDevice;

/// CUDA's pool takes 1.5 µs to give and take back a block, which only small calls notice.
constexpr int64_t most_cached_bytes = 8 << 20;

/// A CUDA memory pool of Steppe's own, so that its settings touch no other library.
class CudaPool final : public MemoryResource {
 public:
  explicit CudaPool(int index) : index_(index) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, index};
    check(cudaMemPoolCreate(&pool_, &properties));
    auto kept_bytes = std::numeric_limits<uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  }

  void* allocate(int64_t bytes, Stream stream) override {
    OnDevice const on_device(index_);
    void* memory = nullptr;
    cudaError_t const status = cudaMallocFromPoolAsync(&memory, bytes, pool_, native(stream));
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status);
    return memory;
  }

  void deallocate(void* memory, int64_t /*bytes*/, Stream stream) noexcept override {
    try {
      OnDevice const on_device(index_);
      check(cudaFreeAsync(memory, native(stream)));
    } catch (DeviceError const&) {  // NOLINT(bugprone-empty-catch)
      // The device has failed or is shutting down, and the memory goes with it.
    }
  }

  void trim() override {
    // Memory whose release is still on a stream would stay in the pool.
    OnDevice const on_device(index_);
    check(cudaDeviceSynchronize());
    check(cudaMemPoolTrimTo(pool_, 0));
  }

 private:
  int index_;
  cudaMemPool_t pool_{};
};

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int index) : index_(index) {
    OnDevice const on_device(index_);
    check(cudaDeviceGetAttribute(&processor_count_, cudaDevAttrMultiProcessorCount, index));
    stream_ = native(CudaDriver::make_stream());
    pool_ = std::make_shared<BlockCache>(std::make_unique<CudaPool>(index),
                                         BlockCache::Scope{0, most_cached_bytes, default_stream()});
  }

  int processor_count() override { return processor_count_; }
  std::shared_ptr<MemoryResource> pool() override { return pool_; }
  Stream default_stream() override { return Stream{reinterpret_cast<std::uintptr_t>(stream_)}; }

  MailboxMemory allocate_mailbox(int64_t capacity) override {
    OnDevice const on_device(index_);
    void* words = nullptr;
    void* counters = nullptr;
    check(cudaHostAlloc(&words, capacity * sizeof(int64_t), cudaHostAllocMapped));
    check(cudaMalloc(&counters, capacity * sizeof(uint32_t)));
    check(cudaMemsetAsync(counters, 0, capacity * sizeof(uint32_t), stream_));
    check(cudaStreamSynchronize(stream_));
    return {static_cast<int64_t*>(words), static_cast<uint32_t*>(counters), capacity};
  }

  Stream make_stream() override {
    OnDevice const on_device(index_);
    cudaStream_t stream{};
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return Stream{reinterpret_cast<std::uintptr_t>(stream)};
  }

  std::byte* allocate_pinned(int64_t bytes) override {
    OnDevice const on_device(index_);
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault));
    return static_cast<std::byte*>(memory);
  }

  void copy(void* to, void const* from, int64_t bytes, Direction direction,
            Stream stream) override {
    OnDevice const on_device(index_);
    auto const kind =
        direction == Direction::to_device ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    check(cudaMemcpyAsync(to, from, bytes, kind, native(stream)));
  }

  void synchronize(Stream stream) override {
    OnDevice const on_device(index_);
    check(cudaStreamSynchronize(native(stream)));
  }

  void wait_for(Event const& event) override {
    OnDevice const on_device(index_);
    check(cudaEventSynchronize(static_cast<cudaEvent_t>(event.get())));
  }

  void synchronize_device() override {
    OnDevice const on_device(index_);
    check(cudaDeviceSynchronize());
  }

  bool is_idle(Stream stream) override {
    OnDevice const on_device(index_);
    cudaError_t const status = cudaStreamQuery(native(stream));
    if (status == cudaErrorNotReady) return false;
    check(status);
    return true;
  }

  Event record(Stream stream) override {
    OnDevice const on_device(index_);
    cudaEvent_t handle{};
    check(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming));
    Event event(handle, cudaEventDestroy);
    check(cudaEventRecord(handle, native(stream)));
    return event;
  }

  void await(Stream stream, void* event) override {
    OnDevice const on_device(index_);
    check(cudaStreamWaitEvent(native(stream), static_cast<cudaEvent_t>(event)));
  }

 private:
  int index_;
  int processor_count_ = 0;
  cudaStream_t stream_{};
  std::shared_ptr<MemoryResource> pool_;
};

}  // namespace

std::vector<Device> find_accelerators() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) {
    cudaGetLastError();
    return {};
  }
  std::vector<Device> found;
  for (int index = 0; index < count; ++index) {
    int major = 0;
    check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index));
    if (major >= STEPPE_OLDEST_CUDA_MAJOR) {
      found.push_back({Backend::cuda, static_cast<int16_t>(index)});
    }
  }
  return found;
}

std::unique_ptr<Driver> make_accelerator_driver(int index) {
  return std::make_unique<CudaDriver>(index);
}

}  // namespace steppe::exec
