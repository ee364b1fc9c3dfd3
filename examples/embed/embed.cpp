// An engine that runs Steppe on its own stream, and gives each query a budget of memory.
#include <atomic>
#include <iostream>
#include <numeric>
#include <steppe/steppe.hpp>

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

using std::int64_t;

/// Refuses what would pass the budget. An engine would put its own pool behind it.
class Budget final : public steppe::MemoryResource {
 public:
  Budget(steppe::Device device, int64_t bytes)
      : pool_(steppe::default_resource(device)), left_(bytes) {}

  void* allocate(int64_t bytes, steppe::Stream stream) override {
    void* const memory = (left_ -= bytes) >= 0 ? pool_->allocate(bytes, stream) : nullptr;
    if (memory == nullptr) left_ += bytes;
    return memory;
  }

  void deallocate(void* memory, int64_t bytes, steppe::Stream stream) noexcept override {
    pool_->deallocate(memory, bytes, stream);
    left_ += bytes;
  }

 private:
  std::shared_ptr<steppe::MemoryResource> pool_;
  std::atomic<int64_t> left_;
};

steppe::Context query_context(int64_t budget_bytes) {
  steppe::Device const device = steppe::default_device();
  steppe::ContextOptions options{.resource = std::make_shared<Budget>(device, budget_bytes)};
#ifdef WITH_CUDA
  if (cudaStream_t stream{};
      !device.is_host() &&
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess) {
    options.stream = steppe::Stream{reinterpret_cast<std::uintptr_t>(stream)};
    options.stream_owner = std::shared_ptr<void>(stream, cudaStreamDestroy);
  }
#endif
  return steppe::Context(device, options);
}

/// SELECT sum(2 * n) WHERE n < 1000
int64_t query(std::vector<int64_t> const& numbers, steppe::Context const& context) {
  using namespace steppe;
  Column const n({.type = TypeId::int64,
                  .device = context.device(),
                  .row_count = std::ssize(numbers),
                  .values = context.copy_from_host(std::as_bytes(std::span(numbers)))});
  Column const kept =
      filter(n, compute::compare(n, compute::Comparison::less, 1000, context), {}, context);
  Table const doubled({{"twice", compute::multiply(kept, 2, context)}});
  Table const total = group_by(doubled, {}, {{"twice", Aggregate::sum}}, {}, context);
  return *to_host(total, context)["twice_sum"].data().values.data<int64_t>();
}

}  // namespace

int main() {
  std::vector<int64_t> numbers(1'000'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (int64_t const megabytes : {1, 64}) {
    std::cout << "With " << megabytes << " MiB: ";
    try {
      std::cout << query(numbers, query_context(megabytes << 20)) << '\n';
    } catch (steppe::MemoryError const& error) {
      std::cout << error.what() << '\n';
    }
  }
}
