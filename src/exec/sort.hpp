// Sorts many segments of doubles at once, in one team's scratch.
//
//     bounds 0 3 3 5     values 7 2 5 | | 9 1   ->   2 5 7 | | 1 9
//
// A long segment is first dealt into *runs*, by guessing each value's place from a sample. The
// guess is linear in the bits of a double, and so in its logarithm, which suits narrow ranges and
// heavy tails alike. It never inverts two values, so that only the runs are left to sort. In a
// short run each value counts those below it. A long run of equal values is left alone, and any
// other is merge sorted, so clusters cost time in n log n and no input costs more.
#pragma once

#include <limits>

#include "exec/atomics.hpp"
#include "exec/team.hpp"

namespace steppe::exec {

/// The key of every NaN, above that of infinity.
constexpr int64_t nan_key = int64_t{0xfff} << 51;
constexpr int64_t infinity_key = int64_t{0x7ff} << 52;

/// An integer that sorts as `value` does. That of -x is the complement of that of x.
STEPPE_PORTABLE int64_t sort_key(double value) {
  auto const bits = std::bit_cast<int64_t>(value);
  return value != value ? nan_key : bits ^ static_cast<int64_t>(uint64_t(bits >> 63) >> 1);
}

STEPPE_PORTABLE double from_sort_key(int64_t key) {
  return std::bit_cast<double>(key ^ static_cast<int64_t>(uint64_t(key >> 63) >> 1));
}

/// A member of a kernel's Scratch, for up to `Capacity` values in as many segments.
template <int Capacity>
class SegmentSort {
  static_assert(Capacity < 1 << 16);

 public:
  /// Where each segment starts, from 0, and then the end.
  uint16_t bounds[Capacity + 1];
  int64_t keys[Capacity];
  /// The caller's own between sorts.
  double spare[Capacity];

  /// Sorts `keys`. `bounds` must be visible to the whole team already. Ends with a `sync`.
  template <class Team>
  STEPPE_PORTABLE void sort(Team team, int segment_count) {
    int const count = bounds[segment_count];
    label(team, segment_count);
    team.for_each_warp(divide_up(count, +short_run), [&](auto warp, int number) {
      Range const segment = segment_around(number * short_run);
      if (segment.is_long() && segment.number() == number) survey(warp, segment);
    });
    team.sync();
    int const longest_mixed = deal(team, count);
    order_chunks(team, count);
    for (int width = short_run; width < longest_mixed; width *= 2) merge(team, count, width);
  }

  /// The segment of the value at a place.
  [[nodiscard]] STEPPE_PORTABLE int segment_of(int place) const { return segments_[place]; }

  /// After a sort, puts `fetch(i)` into `spare` at the place to which key i has moved.
  template <class Team, class Fetch>
  STEPPE_PORTABLE void carry(Team team, int count, Fetch fetch) {
    team.for_each(count, [&](int place) { runs_[tags_[place].other] = place; });
    team.sync();
    team.template for_each<4>(count, fetch, [&](int i, double item) { spare[runs_[i]] = item; });
    team.sync();
  }

 private:
  static constexpr int short_run = tuned(32, 4);
  static constexpr int most_samples = tuned(128, 8);
  static constexpr int most_long_runs = Capacity / short_run + 1;

  struct Range {
    int begin;
    int end;

    [[nodiscard]] STEPPE_PORTABLE int size() const { return end - begin; }
    [[nodiscard]] STEPPE_PORTABLE bool is_long() const { return size() > short_run; }
    /// No two long ranges have the same one.
    [[nodiscard]] STEPPE_PORTABLE int number() const { return divide_up(begin, +short_run); }
  };

  /// A value's run, and its rank of arrival there or, once it has moved, the place it came from.
  struct alignas(4) Tag {
    uint16_t run;
    uint16_t other;
  };

  struct Guess {
    /// Most doubles lie between the values nearest zero, and get no room.
    int64_t gap;
    int64_t low;
    float scale;

    /// Halved, so that differences cannot overflow.
    [[nodiscard]] STEPPE_PORTABLE int64_t position(int64_t key) const {
      return (key - clamped(key, -gap, gap)) >> 1;
    }

    /// A sixth of the places at each end are for values beyond the sample, and the last for NaN.
    [[nodiscard]] STEPPE_PORTABLE int place(int64_t key, int size) const {
      if (key == nan_key) return size - 1;
      auto const last = static_cast<float>(size - 2);
      return static_cast<int>(
          clamped(static_cast<float>(position(key) - low) * scale + last * (1.F / 6), 0.F, last));
    }
  };

  [[nodiscard]] STEPPE_PORTABLE Range segment_around(int place) const {
    return {bounds[segments_[place]], bounds[segments_[place] + 1]};
  }

  [[nodiscard]] STEPPE_PORTABLE Range run_of(Tag tag) const {
    return {static_cast<int>(runs_[tag.run]), static_cast<int>(runs_[tag.run + 1])};
  }

  [[nodiscard]] STEPPE_PORTABLE bool needs_merging(Range run) const {
    return run.is_long() && is_mixed_[run.number()] != 0;
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t moved_key(int place) const {
    return std::bit_cast<int64_t>(spare[place]);
  }

  template <class Team>
  STEPPE_PORTABLE void label(Team team, int segment_count) {
    int segment = 0;
    team.for_each(bounds[segment_count], [&](int i) {
      if constexpr (Team::lanes == 1) {
        while (bounds[segment + 1] <= i) ++segment;
      } else {
        segment = last_where(segment_count, [&](int s) { return bounds[s] <= i; });
      }
      segments_[i] = static_cast<uint16_t>(segment);
      runs_[i] = 0;
    });
    team.for_each(most_long_runs, [&](int number) { is_mixed_[number] = 0; });
    team.single([&] { has_long_runs_ = 0; });
    team.sync();
  }

  template <class Warp>
  STEPPE_PORTABLE void survey(Warp warp, Range segment) {
    int64_t low = infinity_key;
    int64_t high = ~infinity_key;
    int64_t least_magnitude = infinity_key;
    int const samples = lesser(segment.size(), +most_samples);
    int const stride = segment.size() / samples;
    int const first = segment.begin + (segment.size() - 1 - (samples - 1) * stride) / 2;
    warp.for_each(samples, [&](int i) {
      int64_t const key = keys[first + i * stride];
      int64_t const magnitude = key < 0 ? ~key : key;
      if (magnitude >= infinity_key) return;
      low = lesser(low, key);
      high = greater(high, key);
      if (magnitude != 0) least_magnitude = lesser(least_magnitude, magnitude);
    });
    constexpr int64_t octave = int64_t{1} << 52;
    Guess guess{greater<int64_t>(warp.reduce(least_magnitude, Min{}) - 3 * octave, 0), 0, 0};
    guess.low = guess.position(warp.reduce(low, Min{}));
    int64_t const range = guess.position(warp.reduce(high, Max{})) - guess.low;
    guess.scale = static_cast<float>(segment.size()) * (2.F / 3) /
                  static_cast<float>(greater<int64_t>(range, 1));
    warp.single([&] { guesses_[segment.number()] = guess; });
  }

  /// Moves the keys to `spare`, run by run. A short segment is one run. Returns the size of the
  /// longest run that `needs_merging`.
  template <class Team>
  STEPPE_PORTABLE int deal(Team team, int count) {
    team.for_each(count, [&](int i) {
      Range const segment = segment_around(i);
      int run = segment.begin;
      uint32_t rank = i - run;
      if (segment.is_long()) {
        run += guesses_[segment.number()].place(keys[i], segment.size());
        rank = atomic_add<InScratch>(runs_ + run, 1);
      } else if (rank == 0) {
        runs_[run] = segment.size();
      }
      tags_[i] = {static_cast<uint16_t>(run), static_cast<uint16_t>(rank)};
    });
    team.single([&] { runs_[count] = count; });
    team.sync();
    team.template scan<7>(
        count, [&](int run) { return runs_[run]; }, [](int, uint32_t size) { return size; },
        [&](int run, uint32_t size, uint32_t before) {
          runs_[run] = before;
          if (size > short_run) atomic_max<InScratch>(&has_long_runs_, 1, 0U);
        });
    team.sync();
    team.for_each(count, [&](int i) {
      Tag const tag = tags_[i];
      uint32_t const place = runs_[tag.run] + tag.other;
      spare[place] = std::bit_cast<double>(keys[i]);
      moved_tags_[place] = {tag.run, static_cast<uint16_t>(i)};
    });
    team.sync();
    if (has_long_runs_ == 0) return 0;

    int longest_mixed = 0;
    team.for_each(count, [&](int i) {
      Range const run = run_of(moved_tags_[i]);
      if (!run.is_long() || moved_key(i) == moved_key(run.begin)) return;
      atomic_max<InScratch>(is_mixed_ + run.number(), 1, 0U);
      longest_mixed = greater(longest_mixed, run.size());
    });
    team.sync();
    return team.reduce(longest_mixed, Max{});
  }

  /// Moves the keys back, with each short run and each such chunk of a long run in order.
  template <class Team>
  STEPPE_PORTABLE void order_chunks(Team team, int count) {
    team.for_each(count, [&](int i) {
      Tag const tag = moved_tags_[i];
      Range chunk = run_of(tag);
      if (needs_merging(chunk)) {
        chunk.begin += (i - chunk.begin) & -short_run;
        chunk.end = lesser(chunk.end, chunk.begin + short_run);
      } else if (chunk.is_long()) {
        chunk = {i, i};
      }
      int64_t const key = moved_key(i);
      int place = chunk.begin;
      for (int j = chunk.begin; j < chunk.end; ++j) place += moved_key(j) < key + (j < i);
      keys[place] = key;
      tags_[place] = tag;
    });
    team.sync();
  }

  /// Joins pairs of sorted chunks of `width`: each key looks for its place in the other chunk.
  template <class Team>
  STEPPE_PORTABLE void merge(Team team, int count, int width) {
    auto const for_each_unsorted = [&](auto visit) {
      team.for_each(count, [&](int i) {
        Range const run = run_of(tags_[i]);
        if (run.size() > width && needs_merging(run)) visit(i, run);
      });
      team.sync();
    };
    for_each_unsorted([&](int i, Range run) {
      int const mine = (i - run.begin) & -width;
      int const other = run.begin + (mine ^ width);
      int64_t const limit = keys[i] + ((mine & width) != 0);
      int const below = last_where(clamped(run.end - other, 0, width) + 1,
                                   [&](int n) { return keys[other + n - 1] < limit; });
      int const place = i - (mine & width) + below;
      spare[place] = std::bit_cast<double>(keys[i]);
      moved_tags_[place] = tags_[i];
    });
    for_each_unsorted([&](int i, Range) {
      keys[i] = moved_key(i);
      tags_[i] = moved_tags_[i];
    });
  }

  Guess guesses_[most_long_runs];
  Tag tags_[Capacity];
  Tag moved_tags_[Capacity];
  /// The size of each run, and then where it starts.
  uint32_t runs_[Capacity + 1];
  uint32_t has_long_runs_;
  uint32_t is_mixed_[most_long_runs];
  uint16_t segments_[Capacity];
};

}  // namespace steppe::exec
