// T-digests against exact quantiles, and what they may spend. tests/python has the arguments, the
// types and the steps.
#include "exec/portable.hpp"
#include "steppe/steppe.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/digests.hpp"
#include "support/oracle.hpp"
#include "support/resource.hpp"

namespace steppe::test {
namespace {

/// Enough for groups that must be split.
constexpr int64_t rows = tuned(30'000, 1'200);

class TDigest : public DeviceTest {
 protected:
  [[nodiscard]] Table digest_by(Table const& table, std::vector<std::string> const& keys,
                                int max_centroids) const {
    bool const merges = table["v"].type().id() == TypeId::struct_;
    Aggregation const wanted{.column = "v",
                             .function = merges ? Aggregate::merge_tdigest : Aggregate::tdigest,
                             .name = "v",
                             .max_centroids = max_centroids};
    return group_by(table, keys, {wanted}, {}, context);
  }

  /// A digest for each key and each of `parts`.
  [[nodiscard]] Table partial_digests(Sample const& sample, int64_t parts,
                                      int max_centroids) const {
    Table const table = sample.table(context);
    Column const part = column_of(context, cycling_keys(parts, table.row_count()));
    return digest_by(Table({{"k", table["k"]}, {"part", part}, {"v", table["v"]}}), {"k", "part"},
                     max_centroids);
  }

  template <class Work>
  Counters cost(Work work) {
    int64_t const before = context.counters().live_bytes;
    context.reset_counters();
    auto const result = work();
    Counters counters = context.counters();
    counters.peak_bytes -= before;
    counters.live_bytes -= before;
    return counters;
  }

  /// The launches and waits of a build, a merge and a read-out.
  std::vector<int64_t> steps(int64_t groups, int64_t row_count, int max_centroids) {
    Sample const sample{cycling_keys(groups, row_count), draw_values(Values::uniform, row_count)};
    Table const table = sample.table(context);
    Table const parts = partial_digests(sample, 3, max_centroids);
    std::vector<int64_t> all;
    for (Counters const spent :
         {cost([&] { return digest_by(table, {"k"}, max_centroids); }),
          cost([&] { return digest_by(parts, {"k"}, max_centroids); }),
          cost([&] { return percentile_approx(parts["v"], {0.5}, context); })}) {
      all.insert(all.end(), {spent.launches, spent.waits});
    }
    return all;
  }
};

STEPPE_RUN_ON_DEVICES(TDigest);

TEST_P(TDigest, SmallInputsAreExact) {
  auto const read = [&](std::vector<double> const& values, std::vector<double> const& at) {
    return to_text(
        percentile_approx(tdigest(column_of(context, values), 1000, context), at, context));
  };
  auto const list = [&](std::vector<double> const& values) {
    return to_text(
        lists_of(context, {0, static_cast<int>(values.size())}, column_of(context, values)));
  };
  EXPECT_EQ(read({3, 11, 40, 41, 900}, {0.4, 0.8}), list({11, 41}));
  EXPECT_EQ(read({2, 2, 3, 5, 9, 70000}, {0.8, 0.9, 0.99}), list({9, 70000, 70000}));
  EXPECT_EQ(read({NAN, 4, INFINITY, -INFINITY}, {0, 0.5, 1}), list({-INFINITY, 4, INFINITY}));
  EXPECT_EQ(read({NAN}, {0, 0.5, 1}), "[null]");
  EXPECT_EQ(read({}, {0.5}), "[null]");
}

TEST_P(TDigest, AWholeColumnIsWithinTheBound) {
  for (Values const spread : all_values) {
    Sample const sample{{}, draw_values(spread, 2 * rows)};
    Column const digest = tdigest(column_of(context, sample.values), 25, context);
    EXPECT_TRUE(sample.fits(Table({{"v", digest}}), 25)) << static_cast<int>(spread);
  }
}

TEST_P(TDigest, GroupsOfAnySizeAreBuiltAndMergedWithinTheBound) {
  for (Values const spread : {Values::heavy_tailed, Values::tied, Values::extreme}) {
    SCOPED_TRACE(static_cast<int>(spread));
    constexpr int size = tuned(1000, 30);
    Sample const sample{draw_keys(rows / 2, rows, true), draw_values(spread, rows)};
    EXPECT_TRUE(sample.fits(digest_by(sample.table(context), {"k"}, size), size));
    Table const parts = partial_digests(sample, 7, size);
    EXPECT_TRUE(sample.fits(digest_by(parts, {"k"}, size), size));
    EXPECT_TRUE(sample.fits(Table({{"v", merge_tdigest(parts["v"], size, context)}}), size));
  }
}

TEST_P(TDigest, DigestsTooBigForOneTeamKeepEveryValue) {
  Sample const sample{draw_keys(2, rows, false), draw_values(Values::extreme, rows)};
  EXPECT_TRUE(
      sample.fits(digest_by(partial_digests(sample, 2, 2 * rows), {"k"}, 2 * rows), 2 * rows));
}

TEST_P(TDigest, ManyRowsFindTheirPlacesAmongManyGroups) {
  constexpr int64_t count = tuned(30'000, 5'500);
  Sample const sample{draw_keys(count / 3, count, false), draw_values(Values::uniform, count)};
  EXPECT_TRUE(sample.fits(digest_by(partial_digests(sample, 50, 100), {"k"}, 100), 100));
}

TEST_P(TDigest, NarrowAndNullValuesAreRead) {
  Column const values = nullable_of<std::int16_t>(context, {5, 300, null, -2}).slice(1, 3);
  EXPECT_TRUE((Sample{{}, {300, -2}}.fits(Table({{"v", tdigest(values, 10, context)}}), 10)));
}

TEST_P(TDigest, ErrorsNameTheRow) {
  auto const doubles = [&](std::vector<double> const& values) {
    return column_of(context, values);
  };
  Column const centroids = struct_of({doubles({1, 2, 5, 4}), doubles({1, 1, 1, 1})});
  Column const digests = struct_of(
      {lists_of(context, {0, 2, 2, 4}, centroids), doubles({1, 0, 4}), doubles({2, 0, 5})});
  EXPECT_THAT([&] { merge_tdigest(digests, 100, context); },
              Raises<ValueError>("merge_tdigest", "row 2", "ascend"));
  EXPECT_THAT([&] { percentile_approx(digests.slice(1, 2), {0.5}, context); },
              Raises<ValueError>("percentile_approx", "row 1", "ascend"));
  EXPECT_THAT([&] { percentile_approx(digests.slice(0, 2), {0, 1, 2}, context); },
              Raises<ValueError>("row 2 of the percentiles"));
}

TEST_P(TDigest, LaunchesAndWaitsDoNotFollowTheGroups) {
  EXPECT_EQ(steps(10, 800, 20), steps(400, 800, 20));
}

TEST_P(TDigest, LargeInputsLaunchAndWaitAlikeForAThousandAndHalfAMillionGroups) {
  for (int const size : {100, 1000}) {
    EXPECT_EQ(steps(1'000, 1'000'000, size), steps(500'000, 1'000'000, size));
  }
}

TEST_P(TDigest, MemoryFollowsTheCentroidsAndNotMaxCentroids) {
  Sample const sample{cycling_keys(rows / 2, rows), draw_values(Values::uniform, rows)};
  for (Table const& table : {sample.table(context), partial_digests(sample, 7, 10)}) {
    Counters const small = cost([&] { return digest_by(table, {"k"}, 10); });
    Counters const large = cost([&] { return digest_by(table, {"k"}, 1'000'000); });
    EXPECT_EQ(large.peak_bytes, small.peak_bytes);
    EXPECT_LT(large.peak_bytes, 150 * rows + (1 << 20));
    EXPECT_LT(large.live_bytes, 50 * rows + (1 << 16));
  }
}

TEST_P(TDigest, ADigestDoesNotGiveOtherAggregationsAStateForEveryRow) {
  constexpr int64_t count = tuned(200'000, 4'000);
  Table const table =
      Sample{cycling_keys(3, count), draw_values(Values::uniform, count)}.table(context);
  auto const peak = [&](std::vector<Aggregation> const& wanted) {
    return cost([&] { return group_by(table, {"k"}, wanted, {}, context); }).peak_bytes;
  };
  std::vector<Aggregation> wanted;
  for (std::string const column : {"k", "v"}) {
    for (Aggregate const function : {Aggregate::min, Aggregate::max, Aggregate::stddev}) {
      wanted.push_back({.column = column, .function = function});
    }
  }
  Aggregation const digests{.column = "v", .function = Aggregate::tdigest};
  int64_t const apart = peak(wanted) + peak({digests});
  wanted.push_back(digests);
  EXPECT_LE(peak(wanted), apart);
}

TEST_P(TDigest, CentroidsAreFoundAmongLongRunsOfEmptyDigests) {
  constexpr int32_t run = tuned(9'000, 200);
  std::vector<int32_t> offsets{0};
  for (int32_t const end : {2, 3, 6, 7}) offsets.insert(offsets.end(), run, end);
  auto const count = std::ssize(offsets) - 1;
  std::vector<double> const values{1, 2, 3, 4, 5, 6, 7};
  Column const centroids =
      struct_of({column_of(context, values), column_of(context, std::vector<double>(7, 1))});
  std::vector<double> lows(count);
  std::vector<double> highs(count);
  Sample sample{{}, values};
  for (int64_t row = 0; row < count; ++row) {
    lows[row] = offsets[row] + 1;
    highs[row] = offsets[row + 1];
    sample.keys.insert(sample.keys.end(), offsets[row + 1] - offsets[row], row / run % 2);
  }
  auto keys = cycling_keys(1, count);
  for (int64_t row = 0; row < count; ++row) keys[row] = row / run % 2;
  Column const digests = struct_of(
      {lists_of(context, offsets, centroids), column_of(context, lows), column_of(context, highs)});
  Table const table({{"k", column_of(context, keys)}, {"v", digests}});
  EXPECT_TRUE(sample.fits(digest_by(table, {"k"}, 100), 100));
}

TEST_P(TDigest, ARefusedAllocationRaisesAndLeaksNothing) {
  auto const resource = std::make_shared<WatchedResource>(device);
  Context const watched(device, {.resource = resource});
  Table const table = Sample{cycling_keys(2, 6), draw_values(Values::sorted, 6)}.table(context);
  std::vector<Aggregation> const wanted{
      {.column = "v", .function = Aggregate::percentile_approx, .percentiles = {1}}};
  Table const state = group_by_partial(table, {"k"}, wanted, {}, context);
  for (int64_t refused = 0, requests = 1; refused <= requests; ++refused) {
    resource->requests = 0;
    resource->refused_request = refused;
    try {
      EXPECT_EQ(group_by_final(state, {}, watched).row_count(), 2);
    } catch (MemoryError const&) {
      ASSERT_GT(resource->requests, refused);
    }
    ASSERT_EQ(resource->live_bytes, 0) << "after refusing request " << refused;
    requests = resource->requests;
  }
}

TEST_P(TDigest, LargeInputsAreBuiltAndMergedWithinTheBound) {
  constexpr int64_t count = 2'500'000;
  for (auto const& [spread, groups] :
       {std::pair(Values::exponential, 1), {Values::tied, 1}, {Values::extreme, 100'000}}) {
    Sample const sample{draw_keys(groups, count, true), draw_values(spread, count)};
    EXPECT_TRUE(sample.fits(digest_by(sample.table(context), {"k"}, 100), 100));
    EXPECT_TRUE(sample.fits(digest_by(partial_digests(sample, 999, 1000), {"k"}, 1000), 1000));
  }
}

}  // namespace
}  // namespace steppe::test
