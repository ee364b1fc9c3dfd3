// The sort and the running sums in a team's scratch, against the standard library's.
#include "exec/sort.hpp"

#include <algorithm>
#include <numeric>

#include "exec/launch.hpp"
#include "exec/running_sums.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/digests.hpp"

namespace steppe::test {
namespace {

constexpr int capacity = 700;

/// Sorts `values`, and tells where each came from and the running sums of that.
struct SortOnce {
  static constexpr exec::Shape shape{};
  using Scratch = exec::SegmentSort<capacity>;

  int const* bounds;
  int segment_count;
  double* values;
  double* sums;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t /*tile*/, Scratch& sorter) const {
    int const count = bounds[segment_count];
    team.for_each(segment_count + 1, [&](int s) { sorter.bounds[s] = bounds[s]; });
    team.for_each(count, [&](int i) { sorter.keys[i] = exec::sort_key(values[i]); });
    team.sync();
    sorter.sort(team, segment_count);
    sorter.carry(team, count, [](int i) { return static_cast<double>(i); });
    exec::running_sums(team, sorter.spare, count);
    team.for_each(count, [&](int i) {
      values[i] = exec::from_sort_key(sorter.keys[i]);
      sums[i] = sorter.spare[i];
    });
  }
};

STEPPE_DEVICE_SUITE(SegmentSort);

TEST_P(SegmentSort, OrdersEachSegmentWithNaNLastAndTellsWhereValuesCameFrom) {
  auto const is_below = [](double a, double b) { return a < b || (a == a && b != b); };
  for (Values const spread : all_values) {
    for (std::vector<int> const& bounds :
         {std::vector{0, capacity}, {0, 0, 1, 5, 10, 10, 42, 75, 139, 204, 650, 650}}) {
      std::vector<double> const given = draw_values(spread, bounds.back());
      std::vector<double> expected = given;
      for (std::size_t s = 0; s + 1 < bounds.size(); ++s) {
        std::sort(expected.begin() + bounds[s], expected.begin() + bounds[s + 1], is_below);
      }
      exec::Call const call("test", context, device);
      Buffer const on_device = upload(context, bounds);
      Buffer const values = upload(context, given);
      Buffer const sums = call.allocate(values.size());
      exec::launch(call, {1, 0},
                   SortOnce{on_device.data<int>(), static_cast<int>(bounds.size()) - 1,
                            exec::writable<double>(values), exec::writable<double>(sums)});

      auto const same = testing::Pointwise(testing::NanSensitiveDoubleNear(0), expected);
      EXPECT_THAT(download<double>(values, context), same);
      std::vector<double> origins = download<double>(sums, context);
      std::adjacent_difference(origins.begin(), origins.end(), origins.begin());
      std::vector<double> traced(origins.size());
      std::ranges::transform(origins, traced.begin(),
                             [&](double origin) { return given.at(static_cast<int>(origin)); });
      EXPECT_THAT(traced, same);
      std::ranges::sort(origins);
      EXPECT_EQ(std::ranges::adjacent_find(origins), origins.end());
    }
  }
}

}  // namespace
}  // namespace steppe::test
