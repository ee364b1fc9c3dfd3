#include "exec/emulated/block.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "exec/emulated/arena.hpp"
#include "exec/emulated/chance.hpp"
#include "exec/emulated/fiber.hpp"

namespace steppe::exec::emulated {
namespace {

class Block {
 public:
  void run(Program const& program, int64_t tile) {
    for (; started_lanes_ < program.lanes; ++started_lanes_) fibers_[started_lanes_].start(serve);
    auto const memory = std::make_unique_for_overwrite<std::byte[]>(program.shared_bytes);
    scribble(memory.get(), program.shared_bytes);
    program_ = &program;
    tile_ = tile;
    shared_memory_ = memory.get();
    unfinished_lanes_ = program.lanes;
    wake(0, program.lanes);
    host_.switch_to(take_ready());
  }

  [[nodiscard]] int lane() const { return lane_; }

  void meet_block() {
    if (++lanes_at_barrier_ == program_->lanes) {
      lanes_at_barrier_ = 0;
      wake(0, program_->lanes);
    }
    suspend();
  }

  uint64_t meet_warp(uint64_t mine, Collective collective, void const* state) {
    Warp& warp = warps_[lane_ / warp_lanes];
    int const position = lane_ % warp_lanes;
    if (warp.arrivals > 0 && warp.collective != collective) {
      trap("the lanes of a warp are in different collectives");
    }
    warp.collective = collective;
    // A lane touches only its own value, so it may arrive here while others have yet to leave.
    warp.values[position] = mine;
    if (++warp.arrivals == warp_lanes) {
      warp.arrivals = 0;
      collective(state, warp.values);
      wake(lane_ - position, warp_lanes);
    }
    suspend();
    return warp.values[position];
  }

 private:
  struct Warp {
    WarpValues values;
    Collective collective;
    int arrivals;
  };

  /// A fiber plays the same lane of one block after another.
  [[noreturn]] static void serve();

  void wake(int first_lane, int count) {
    for (int i = 0; i < count; ++i) ready_[ready_count_++] = first_lane + i;
  }

  void suspend() {
    Fiber& mine = fibers_[lane_];
    mine.switch_to(unfinished_lanes_ == 0 ? host_ : take_ready());
  }

  Fiber& take_ready() {
    if (ready_count_ == 0) trap("some lanes wait at a barrier or collective that others skip");
    int& chosen = ready_[chance()() % ready_count_];
    lane_ = chosen;
    chosen = ready_[--ready_count_];
    return fibers_[lane_];
  }

  [[noreturn]] void trap(char const* reason) const {
    std::fprintf(stderr, "emulator: divergence in tile %lld: %s\n", static_cast<long long>(tile_),
                 reason);
    std::abort();
  }

  Fiber host_;
  std::array<Fiber, max_lanes> fibers_;
  int started_lanes_ = 0;

  Program const* program_ = nullptr;
  int64_t tile_ = 0;
  void* shared_memory_ = nullptr;

  int lane_ = 0;
  std::array<int, max_lanes> ready_{};
  int ready_count_ = 0;
  int unfinished_lanes_ = 0;
  int lanes_at_barrier_ = 0;
  std::array<Warp, max_lanes / warp_lanes> warps_{};
};

constinit Block block;

/// The CPU back end shares the loads and stores, and has none of their rules.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_in_block = false;

void Block::serve() {
  while (true) {
    block.program_->run_lane(block.tile_, block.shared_memory_);
    --block.unfinished_lanes_;
    block.suspend();
  }
}

}  // namespace

void run_block(Program const& program, int64_t tile) {
  is_in_block = true;
  block.run(program, tile);
  is_in_block = false;
}

int current_lane() { return block.lane(); }

void meet_block() { block.meet_block(); }

uint64_t meet_warp(uint64_t mine, Collective collective, void const* state) {
  return block.meet_warp(mine, collective, state);
}

}  // namespace steppe::exec::emulated

void steppe::exec::detail::check_access(void const* address, int size) {
  if (!emulated::is_in_block) return;
  bool const is_aligned = (reinterpret_cast<std::uintptr_t>(address) & (size - 1)) == 0;
  if (is_aligned && emulated::Arena::is_open_at(address)) return;
  std::fprintf(stderr, "emulator: the %d bytes at %p are %s\n", size, address,
               is_aligned ? "not in global memory" : "misaligned");
  std::abort();
}
