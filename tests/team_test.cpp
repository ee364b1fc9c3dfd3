// Each phase of Team against a plain loop, at counts on both sides of a warp and of a block.
#include <algorithm>
#include <numeric>

#include "exec/descriptors.hpp"
#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/random.hpp"

namespace steppe::test {
namespace {

using Numbers = std::vector<int64_t>;

constexpr int max_items = 1000;
constexpr int64_t untouched = -7;

/// What the kernels below have in common. Each tile has `count` items and `count + 1` results.
struct Phase {
  static constexpr exec::Shape shape{.lanes = 96};
  struct Scratch {
    int64_t items[max_items];
  };
  int count;
  int64_t const* items;
  int64_t* results;
};

template <class Body>
struct EachTile : Phase {
  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    Body{}(team, count, items + tile * count, results + tile * (count + 1), scratch.items);
  }
};

/// Runs `Body` on several tiles at once, and compares each with `oracle(items, results)`.
template <class Body, class Oracle>
void expect_matches(Context const& context, Oracle oracle) {
  constexpr int64_t tiles = 3;
  exec::Call const call("test", context, context.device());
  for (int const count : {0, 1, 31, 32, 33, 95, 96, 97, 287, 288, 289, max_items}) {
    Numbers items = Random(context, count).rows(tiles * count, int64_t{1} << 40);
    for (int64_t& item : items) item -= int64_t{1} << 39;
    Numbers expected(tiles * (count + 1), untouched);
    Buffer const input = upload(context, items);
    Buffer const output = upload(context, expected);
    exec::launch(call, {.tiles = tiles, .bytes = 1 << 20},
                 EachTile<Body>{{count, input.data<int64_t>(), exec::writable<int64_t>(output)}});
    for (int64_t tile = 0; tile < tiles; ++tile) {
      oracle(std::span(items).subspan(tile * count, count), &expected[tile * (count + 1)]);
    }
    EXPECT_EQ(download<int64_t>(output), expected) << count << " items";
  }
}

using Items = std::span<int64_t>;

#define KERNEL(Name)                                                                              \
  struct Name {                                                                                   \
    template <class Team>                                                                         \
    STEPPE_PORTABLE void operator()(Team team, int count, int64_t const* items, int64_t* results, \
                                    int64_t* scratch) const;                                      \
  };                                                                                              \
  template <class Team>                                                                           \
  STEPPE_PORTABLE void Name::operator()(Team team, int count, int64_t const* items,               \
                                        int64_t* results, [[maybe_unused]] int64_t* scratch) const

STEPPE_DEVICE_SUITE(Phases);

KERNEL(AddEach) {
  team.for_each(count, [&](int i) { results[i] += items[i]; });
  team.single([&] { ++results[count]; });
}

TEST_P(Phases, ForEachAndSingleRunOnce) {
  expect_matches<AddEach>(context, [](Items items, int64_t* results) {
    for (int64_t const item : items) *results++ += item;
    ++*results;
  });
}

KERNEL(ReverseThroughScratch) {
  team.template for_each<3>(
      count, [&](int i) { return exec::load(items + i); },
      [&](int i, int64_t item) { scratch[count - 1 - i] = item; });
  team.sync();
  team.for_each(count, [&](int i) { results[i] = scratch[i]; });
}

TEST_P(Phases, SyncShowsScratchToEveryLane) {
  expect_matches<ReverseThroughScratch>(
      context, [](Items items, int64_t* results) { std::ranges::reverse_copy(items, results); });
}

KERNEL(FollowLinks) {
  team.template for_each<4>(
      count, [&](int i) { return exec::load(items + i); },
      [&](int, int64_t link) { return exec::load(items + (link & 0xFFFF) % count); },
      [&](int i, int64_t item) { results[i] += item; });
}

TEST_P(Phases, ASecondFetchFollowsTheFirst) {
  expect_matches<FollowLinks>(context, [](Items items, int64_t* results) {
    for (int64_t const link : items) *results++ += items[(link & 0xFFFF) % items.size()];
  });
}

KERNEL(ReduceThreeWays) {
  int64_t sum = 0;
  int64_t least = 0;
  uint32_t greatest = 0;
  team.for_each(count, [&](int i) {
    sum += items[i];
    least = lesser(least, items[i]);
    greatest = greater(greatest, static_cast<uint32_t>(items[i]));
  });
  int64_t const all[] = {team.sum(sum), team.reduce(least, exec::Min{}),
                         team.reduce(greatest, exec::Max{})};
  team.for_each(count, [&](int i) { results[i] = all[i % 3]; });
}

TEST_P(Phases, ReductionsReachEveryLane) {
  expect_matches<ReduceThreeWays>(context, [](Items items, int64_t* results) {
    std::array<int64_t, 3> all{};
    for (int64_t const item : items) {
      all = {all[0] + item, std::min(all[1], item), std::max(all[2], item & 0xFFFFFFFF)};
    }
    for (std::size_t i = 0; i < items.size(); ++i) results[i] = all.at(i % 3);
  });
}

KERNEL(ScanInPlace) {
  team.for_each(count, [&](int i) { scratch[i] = items[i]; });
  team.sync();
  int64_t const total = team.template scan<3>(
      count, [&](int i) { return scratch[i]; }, [](int i, int64_t item) { return item + i; },
      [&](int i, int64_t item, int64_t before) { scratch[i] = before ^ item; });
  team.sync();
  team.for_each(count + 1, [&](int i) { results[i] = i < count ? scratch[i] : total; });
}

TEST_P(Phases, ScanGivesEachItemTheWeightBeforeIt) {
  expect_matches<ScanInPlace>(context, [](Items items, int64_t* results) {
    int64_t before = 0;
    for (int64_t i = 0; i < std::ssize(items); ++i) {
      results[i] = before ^ items[i];
      before += items[i] + i;
    }
    results[items.size()] = before;
  });
}

KERNEL(CompactOdd) {
  results[count] = team.template scan<1>(
      count, [&](int i) { return items[i]; },
      [](int, int64_t item) { return static_cast<int32_t>(item & 1); },
      [&](int, int64_t item, int32_t before) {
        if ((item & 1) != 0) results[before] = item;
      });
}

TEST_P(Phases, ScanOfNarrowWeightsCompacts) {
  expect_matches<CompactOdd>(context, [](Items items, int64_t* results) {
    auto const is_odd = [](int64_t item) { return item % 2 != 0; };
    results[items.size()] = std::ranges::copy_if(items, results, is_odd).out - results;
  });
}

/// The first bit to pack, which varies with the count.
STEPPE_PORTABLE int first_bit(int count) { return lesser(count, count % 29); }

KERNEL(PackSigns) {
  team.template pack_bits<2>(
      first_bit(count), count, [&](int i) { return items[i] < 0; },
      [&](int word, uint32_t bits) { results[word] += bits; });
}

TEST_P(Phases, PackBitsEmitsEachWordOnce) {
  expect_matches<PackSigns>(context, [](Items items, int64_t* results) {
    auto const count = static_cast<int>(items.size());
    for (int i = first_bit(count); i < count; ++i) {
      if (items[i] < 0) results[i / 32] += int64_t{1} << (i % 32);
    }
  });
}

constexpr int job_items = 45;

KERNEL(ReverseAndTotalEachJob) {
  team.for_each_warp(count / job_items, [&](auto warp, int job) {
    int const first = job * job_items;
    int64_t sum = 0;
    warp.for_each(job_items, [&](int i) { sum += scratch[first + i] = items[first + i]; });
    warp.sync();
    sum = warp.sum(sum);
    warp.for_each(job_items,
                  [&](int i) { results[first + i] += sum - scratch[first + job_items - 1 - i]; });
  });
}

TEST_P(Phases, WarpsTakeJobsOfTheirOwn) {
  expect_matches<ReverseAndTotalEachJob>(context, [](Items items, int64_t* results) {
    for (; items.size() >= job_items; items = items.subspan(job_items)) {
      int64_t const sum = std::reduce(items.begin(), items.begin() + job_items);
      for (int i = job_items; i-- > 0;) *results++ += sum - items[i];
    }
  });
}

/// Each tile publishes its item, and the last one posts their sum.
struct PostTotal {
  static constexpr exec::Shape shape{};
  struct Scratch {};
  exec::Descriptors<int64_t, 8> items;
  int tiles;
  int64_t* published;
  uint32_t* counter;
  int64_t* total;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    team.single([&] { published[tile] = items[tile]; });
    if (!team.arrives_last(counter, tiles)) return;
    int64_t sum = 0;
    team.for_each(tiles, [&](int i) { sum += exec::load_fresh(published + i); });
    sum = team.sum(sum);
    team.single([&] { exec::post(total, sum); });
  }
};

TEST_P(Phases, TheLastTileSeesAllOthersAndPostsToTheHost) {
  exec::Call const call("test", context, device);
  for (int const tiles : {1, 2, 3, 8, 9, 500, 2}) {
    Numbers const items = Random(context, tiles).rows(tiles, 1000);
    Buffer const published = call.allocate(tiles * int64_t{8});
    Buffer storage;
    exec::Mailbox mailbox(call, 1);
    exec::launch(call, {.tiles = tiles, .bytes = 1 << 20},
                 PostTotal{{call, items, storage},
                           tiles,
                           exec::writable<int64_t>(published),
                           mailbox.counters(),
                           mailbox.words()});
    mailbox.wait_for(1);
    EXPECT_EQ(mailbox[0], std::reduce(items.begin(), items.end())) << tiles << " tiles";
  }
}

TEST_P(Phases, WaitingForAWordThatNoKernelPostsRaises) {
  exec::Call const call("test", context, device);
  exec::Mailbox mailbox(call, 1);
  EXPECT_THAT([&] { mailbox.wait_for(1); }, Raises<DeviceError>("test", "without reporting"));
}

}  // namespace
}  // namespace steppe::test
