// The emulator exposes each kind of bug that it promises to.
#ifdef STEPPE_WITH_EMULATOR

#include <algorithm>

#include "exec/bits.hpp"
#include "exec/launch.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"

namespace steppe::test {
namespace {

using exec::accelerator::Hardware;
using testing::Each;
using testing::Ne;

constexpr int lanes = 64;
constexpr Device emulated{Backend::emulated, 0};

template <class Body>
struct Kernel {
  static constexpr exec::Shape shape{.lanes = lanes};
  struct Scratch {
    std::array<int32_t, lanes> words;
  };
  Body body;

  template <class Team>
  void operator()(Team team, int64_t tile, Scratch& scratch) const {
    body(team, static_cast<int32_t>(tile), scratch.words.data());
  }
};

class Emulator : public testing::Test {
 protected:
  /// Enqueues `body(team, tile, scratch)`.
  template <class Body>
  void launch(Body body, int64_t tiles = 1) const {
    exec::launch(call, {.tiles = tiles, .bytes = 0}, Kernel<Body>{body});
  }

  template <class Body>
  void run(Body body) const {
    launch(body);
    call.wait();
  }

  [[nodiscard]] std::vector<int32_t> read_words() const {
    return download<int32_t>(buffer, context);
  }

  Context const context{emulated, on_new_stream(emulated)};
  exec::Call const call{"test", context, emulated};
  Buffer buffer = upload(context, std::vector<int32_t>(lanes));
  int32_t* const words = exec::writable<int32_t>(buffer);
};

TEST_F(Emulator, RunsLanesOutOfOrder) {
  launch([out = words](auto team, int, int32_t*) {
    team.for_each(lanes - 1, [&](int i) { out[1 + out[0]++] = i; });
  });
  auto const order = read_words();
  EXPECT_EQ(order[0], lanes - 1);
  EXPECT_FALSE(std::is_sorted(order.begin() + 1, order.end()));
}

TEST_F(Emulator, RunsTilesOutOfOrder) {
  launch([out = words](auto team, int tile,
                       int32_t*) { team.single([&] { out[1 + out[0]++] = tile; }); },
         lanes - 1);
  auto const order = read_words();
  EXPECT_EQ(order[0], lanes - 1);
  EXPECT_FALSE(std::is_sorted(order.begin() + 1, order.end()));
}

TEST_F(Emulator, GivesAWrongResultWithoutABarrier) {
  launch([out = words](auto team, int, int32_t* scratch) {
    team.for_each(lanes, [&](int i) { scratch[i] = 1; });
    team.for_each(lanes, [&](int i) { out[i] = scratch[i ^ 1]; });
  });
  EXPECT_EQ(std::ranges::count(read_words(), 1), lanes / 2);
}

TEST_F(Emulator, FillsScratchAndFreshMemoryWithGarbage) {
  launch([out = words](auto team, int, int32_t* scratch) {
    team.for_each(lanes, [&](int i) { out[i] = scratch[i]; });
  });
  EXPECT_THAT(read_words(), Each(Ne(0)));
  EXPECT_THAT(download<int32_t>(call.allocate(100)), Each(Ne(0)));
}

TEST_F(Emulator, RunsAStreamOnlyWhenSomebodyWaitsForIt) {
  bool has_run = false;
  launch([flag = &has_run](auto, int, int32_t*) { *flag = true; });
  Context const other(emulated, on_new_stream(emulated));
  other.synchronize();
  EXPECT_FALSE(has_run);

  call.driver().await(other.stream(), call.driver().record(context.stream()).get());
  EXPECT_FALSE(has_run);
  other.synchronize();
  EXPECT_TRUE(has_run);
}

TEST_F(Emulator, RunsNoFurtherThanTheAwaitedEvent) {
  auto const event = call.driver().record(context.stream());
  bool has_run = false;
  launch([flag = &has_run](auto, int, int32_t*) { *flag = true; });
  Context const other(emulated, on_new_stream(emulated));
  call.driver().await(other.stream(), event.get());
  other.synchronize();
  EXPECT_FALSE(has_run);
  call.wait();
  EXPECT_TRUE(has_run);
}

TEST_F(Emulator, ReadsAnUploadAtOnceAndFillsADownloadLate) {
  int32_t source = 5;
  int32_t target = 0;
  call.copy(words, &source, sizeof source, exec::Direction::to_device);
  call.copy(&target, words, sizeof target, exec::Direction::to_host);
  source = 6;
  EXPECT_EQ(target, 0);
  call.wait();
  EXPECT_EQ(target, 5);
}

class EmulatorDeathTest : public Emulator {
 protected:
  // A plain fork would not be safe beside the CPU back end's threads.
  EmulatorDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(EmulatorDeathTest, TrapsABarrierThatSomeLanesSkip) {
  auto const body = [](auto team, int, int32_t*) { team.single([&] { team.sync(); }); };
  EXPECT_DEATH(run(body), "divergence in tile 0: some lanes wait");
}

TEST_F(EmulatorDeathTest, TrapsACollectiveThatSomeLanesSkip) {
  auto const body = [](auto team, int, int32_t*) {
    team.for_each(lanes - 1, [&](int i) { team.sum(i); });
  };
  EXPECT_DEATH(run(body), "some lanes wait");
}

TEST_F(EmulatorDeathTest, TrapsAWarpInTwoCollectives) {
  auto const body = [](auto, int, int32_t*) {
    Hardware::lane() % 2 == 0 ? Hardware::sync_warp() : static_cast<void>(Hardware::ballot(true));
  };
  EXPECT_DEATH(run(body), "different collectives");
}

TEST_F(EmulatorDeathTest, KeepsTheHostOutOfDeviceMemory) {
  EXPECT_DEATH(std::ignore = +*static_cast<int32_t volatile*>(words), "");
}

TEST_F(EmulatorDeathTest, KeepsADeviceOutOfAnothersMemory) {
  Buffer const foreign = upload(Context({Backend::emulated, 1}), std::vector<int32_t>{1});
  auto const body = [out = words, in = foreign.data<int32_t>()](auto, int, int32_t*) {
    *out = *in;
  };
  EXPECT_DEATH(run(body), "");
}

TEST_F(EmulatorDeathTest, TrapsALoadThatAGpuWouldRefuse) {
  auto const misaligned = [in = words](auto, int, int32_t*) {
    exec::load(reinterpret_cast<exec::WordPair const*>(in + 1));
  };
  EXPECT_DEATH(run(misaligned), "misaligned");
  EXPECT_DEATH(run([](auto, int, int32_t* scratch) { exec::load(scratch); }), "not in global");
}

#ifdef __SANITIZE_ADDRESS__

TEST_F(EmulatorDeathTest, ReportsAccessBesideABuffer) {
  EXPECT_DEATH(run([out = words](auto, int, int32_t*) { out[lanes] = 1; }), "use-after-poison");
  EXPECT_DEATH(run([out = words](auto, int, int32_t*) { out[-1] = 1; }), "use-after-poison");
}

TEST_F(EmulatorDeathTest, ReportsAccessPastScratch) {
  EXPECT_DEATH(run([](auto, int, int32_t* scratch) { scratch[lanes] = 1; }), "buffer-overflow");
}

TEST_F(EmulatorDeathTest, ReportsAccessAfterARelease) {
  buffer = {};
  EXPECT_DEATH(run([out = words](auto, int, int32_t*) { *out = 1; }), "use-after-poison");
}

#endif

}  // namespace
}  // namespace steppe::test

#endif
