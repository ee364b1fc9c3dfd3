// Two emulated devices whose streams are as lazy as they are allowed to be.
//
// Launches, copies, allocations and releases all queue on their stream, and run only when the host
// waits for that stream or for one that awaits it. Work that lacks an ordering between streams thus
// runs in the wrong order every time. Any integer names a stream.
#include "exec/driver.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>

#include "exec/emulated/arena.hpp"
#include "exec/emulated/chance.hpp"
#include "exec/emulated/launch.hpp"

namespace steppe::exec {
namespace {

using emulated::Arena;

/// Guards all of the emulator's state, on both devices.
constinit std::mutex mutex;

/// Holds the lock while queued work runs, and shuts the host out of device memory afterwards.
class Running {
 public:
  Running() = default;
  Running(Running const&) = delete;
  Running& operator=(Running const&) = delete;
  ~Running() { Arena::open_only(nullptr); }

 private:
  std::scoped_lock<std::mutex> lock_{mutex};
};

/// The steps that a stream has yet to take.
class Queue {
 public:
  explicit Queue(Arena& arena) : arena_(&arena) {}

  void push(std::function<void()> step) { steps_.push_back(std::move(step)); }

  /// Positions count all the steps that were ever pushed.
  [[nodiscard]] int64_t begin() const { return steps_taken_; }
  [[nodiscard]] int64_t end() const { return steps_taken_ + std::ssize(steps_); }

  void run_until(int64_t position) {
    for (; steps_taken_ < lesser(position, end()); ++steps_taken_) {
      Arena::open_only(arena_);
      steps_.front()();
      steps_.pop_front();
    }
  }

 private:
  Arena* arena_;
  std::deque<std::function<void()>> steps_;
  int64_t steps_taken_ = 0;
};

/// What an Event points to.
struct Position {
  Queue* queue;
  int64_t step;
};

class EmulatedDevice final : public Driver, public MemoryResource {
 public:
  /// Drivers are never destroyed, so the pointer need not own anything.
  int processor_count() override { return 3; }
  std::shared_ptr<MemoryResource> pool() override { return {std::shared_ptr<void>(), this}; }

  Stream default_stream() override { return Stream{reinterpret_cast<std::uintptr_t>(this)}; }

  void* allocate(int64_t bytes, Stream stream) override {
    std::scoped_lock const lock(mutex);
    void* const memory = arena_.reserve(bytes);
    if (memory != nullptr) queue(stream).push([=] { Arena::commit(memory, bytes); });
    return memory;
  }

  void deallocate(void* memory, int64_t bytes, Stream stream) noexcept override {
    push(stream, [=, this] { arena_.release(memory, bytes); });
  }

  MailboxMemory allocate_mailbox(int64_t capacity) override {
    Running const running;
    Arena::open_only(&arena_);
    int64_t const bytes = capacity * int64_t{sizeof(uint32_t)};
    auto* const counters = static_cast<uint32_t*>(arena_.reserve(bytes));
    Arena::commit(counters, bytes);
    std::fill_n(counters, capacity, 0);
    return {new int64_t[capacity], counters, capacity};
  }

  Stream make_stream() override {
    std::scoped_lock const lock(mutex);
    return Stream{reinterpret_cast<std::uintptr_t>(&stream_names_.emplace_back())};
  }

  std::byte* allocate_pinned(int64_t bytes) override {
    std::scoped_lock const lock(mutex);
    return pinned_.emplace_back(bytes).data();
  }

  void copy(void* to, void const* from, int64_t bytes, Direction direction,
            Stream stream) override {
    if (direction == Direction::to_host || is_pinned(from)) {
      push(stream, [=] { std::memcpy(to, from, bytes); });
    } else {
      push(stream, [to, staged = std::string(static_cast<char const*>(from), bytes)] {
        std::memcpy(to, staged.data(), staged.size());
      });
    }
  }

  void synchronize(Stream stream) override {
    Running const running;
    queue(stream).run_until(queue(stream).end());
  }

  void wait_for(Event const& event) override {
    Running const running;
    auto const [steps, step] = *static_cast<Position*>(event.get());
    steps->run_until(step);
  }

  void synchronize_device() override {
    Running const running;
    for (auto& [stream, steps] : queues_) steps.run_until(steps.end());
  }

  /// Takes one step, so that a host that polls sees a result as early as it ever could.
  bool is_idle(Stream stream) override {
    Running const running;
    Queue& steps = queue(stream);
    steps.run_until(steps.begin() + 1);
    return steps.begin() == steps.end();
  }

  Event record(Stream stream) override {
    std::scoped_lock const lock(mutex);
    return std::make_shared<Position>(Position{&queue(stream), queue(stream).end()});
  }

  void await(Stream stream, void* event) override {
    push(stream, [at = *static_cast<Position*>(event)] { at.queue->run_until(at.step); });
  }

  /// A launch is two steps, so that the host can also catch it half done.
  void launch(Stream stream, int64_t tile_count, emulated::Program const& program) {
    std::scoped_lock const lock(mutex);
    std::vector<int64_t> tiles(tile_count);
    std::iota(tiles.begin(), tiles.end(), 0);
    std::ranges::shuffle(tiles, emulated::chance());
    auto const middle = tiles.begin() + tile_count / 2;
    for (auto const& half :
         {std::vector(tiles.begin(), middle), std::vector(middle, tiles.end())}) {
      queue(stream).push([program, half] {
        for (int64_t const tile : half) emulated::run_block(program, tile);
      });
    }
  }

 private:
  Queue& queue(Stream stream) {
    // As on CUDA, 0 and 1 name the same stream.
    return queues_.try_emplace(greater(stream, Stream{1}), arena_).first->second;
  }

  void push(Stream stream, std::function<void()> step) {
    std::scoped_lock const lock(mutex);
    queue(stream).push(std::move(step));
  }

  bool is_pinned(void const* address) {
    std::scoped_lock const lock(mutex);
    return std::ranges::any_of(pinned_, [&](auto const& block) {
      return address >= block.data() && address < block.data() + block.size();
    });
  }

  Arena arena_;
  std::map<Stream, Queue> queues_;
  std::deque<int64_t> stream_names_;
  std::deque<std::vector<std::byte>> pinned_;
};

}  // namespace

void accelerator::enqueue(int device_index, Stream stream, int64_t tiles,
                          emulated::Program const& program) {
  Device const device{Backend::emulated, static_cast<int16_t>(device_index)};
  dynamic_cast<EmulatedDevice&>(driver(device)).launch(stream, tiles, program);
}

std::vector<Device> find_accelerators() { return {{Backend::emulated, 0}, {Backend::emulated, 1}}; }

std::unique_ptr<Driver> make_accelerator_driver(int /*index*/) {
  return std::make_unique<EmulatedDevice>();
}

}  // namespace steppe::exec
