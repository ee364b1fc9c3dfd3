// The first run of a pass, on guessed entries: see sweep.hpp.
#pragma once

#include "exec/launch.hpp"
#include "regex/course.hpp"
#include "regex/dfa_passes.hpp"
#include "regex/tile_text.hpp"

namespace steppe::regex {

/// A lane takes a segment, which on a GPU is one group, and guesses from the chunk before it.
template <class Pass>
struct GuessBackward {
  static constexpr exec::Shape shape{.resident_teams = 3};
  static constexpr int tile_segments = tuned(256, 8);
  static constexpr int tile_chunks = tile_segments * group_chunks;
  struct Scratch {
    TileText<tile_chunks + 1> text;
    typename Pass::Staged staged;
  };

  Course<Pass> course;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    Reader const& reader = course.pass.reader;
    int64_t const first = tile * tile_segments;
    int64_t const end = lesser(first + tile_segments, course.segment_count);
    if constexpr (Team::lanes == 1) {
      course.pass.stage(team, scratch.staged);
      for (int64_t segment = first; segment < end;) {
        bool const is_inner =
            segment > 0 && segment + ways_of<Team> < end + (end < course.segment_count);
        segment += is_inner ? guess<ways_of<Team>>(scratch, reader.chars, segment)
                            : guess<1>(scratch, reader.chars, segment);
      }
    } else {
      // The pass starts at the end of the text, and a tile's guess needs the chunk above it.
      int64_t const lowest = course.chunk_count() - (tile + 1) * tile_chunks;
      team.for_each(tile_chunks / 8, [&](int i) { reader.row_starts.prefetch(lowest + 8 * i); });
      auto const text = scratch.text.stage(team, reader.chars, lowest);
      course.pass.stage(team, scratch.staged);
      team.sync();
      team.for_each(static_cast<int>(end - first),
                    [&](int i) { guess<1>(scratch, text, first + i); });
    }
  }

  template <int Ways, class Text>
  STEPPE_PORTABLE int guess(Scratch const& scratch, Text const& text, int64_t segment) const {
    uint32_t states[Ways]{};
    course.record(scratch.staged, text, segment, states, segment > 0 ? 1 : 0);
    return Ways;
  }
};

/// The walk is idle in most chunks, and lanes or ways in step all pay for any that one works on. So
/// a team lists those in which a match can begin, and guesses that the walk enters them idle. Each
/// later round lists those that a match turns out to run into.
template <class Pass>
struct GuessForward {
  static constexpr exec::Shape shape{.resident_teams = 3};
  /// A segment is one group. The last one of the tile before is run again, to learn its exit.
  static constexpr int tile_segments = tuned(1023, 7);
  static constexpr int chunks = (tile_segments + 1) * group_chunks;
  /// Longer matches are left to be mended.
  static constexpr int rounds = tuned(5, 3);
  /// An item is a chunk's place in the tile, plus `chunks` times the node that enters it.
  static constexpr uint32_t no_item = ~0U;
  struct Scratch {
    uint32_t items[chunks];
    uint32_t exits[chunks];
    typename Pass::Staged staged;
  };

  Course<Pass> course;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * tile_segments;
    auto const segments =
        static_cast<int>(lesser<int64_t>(tile_segments, course.segment_count - first));
    course.pass.stage(team, scratch.staged);
    int count = list_beginnings(team, first - 1, segments + 1, scratch);
    STEPPE_NO_UNROLL
    for (int round = 0; round < rounds && count > 0; ++round) {
      count = walk_listed(team, first - 1, segments + 1, count, scratch);
    }
    auto const exit_of = [&](int group) { return scratch.exits[(group + 1) * group_chunks - 1]; };
    team.sync();
    team.for_each(segments,
                  [&](int i) { course.set_seam(first + i, {exit_of(i), exit_of(i + 1)}); });
    team.sync();
    team.for_each(count, [&](int i) {
      int const group = scratch.items[i] % chunks / group_chunks;
      if (group > 0) course.set_seam(first + group - 1, {Seam::unfinished, exit_of(group)});
    });
  }

  /// Also gives all chunks the trail of an idle walk.
  template <class Team>
  STEPPE_PORTABLE int list_beginnings(Team team, int64_t first_group, int groups,
                                      Scratch& scratch) const {
    team.for_each(groups * group_chunks, [&](int i) { scratch.exits[i] = 0; });
    team.for_each(groups - 1, [&](int i) {
      course.trail.store((first_group + 1 + i) * group_chunks, exec::Line{}, {}, {});
    });
    return team.template scan<4>(
        groups, [&](int i) { return course.pass.beginnings(first_group + i); },
        [](int, uint32_t bits) { return exec::count_ones(bits); },
        [&](int i, uint32_t bits, int before) {
          exec::for_each_one(bits, [&](int k) { scratch.items[before++] = i * group_chunks + k; });
        });
  }

  template <class Team>
  STEPPE_PORTABLE int walk_listed(Team team, int64_t first_group, int groups, int count,
                                  Scratch& scratch) const {
    constexpr int ways = ways_of<Team>;
    auto const chunk_of = [&](int i) {
      return first_group * group_chunks + scratch.items[i] % chunks;
    };
    team.sync();
    team.for_each(divide_up(count, ways), [&](int batch) {
      int const first = batch * ways;
      if (ways == 1 && first + Team::lanes < count)
        course.pass.prefetch(chunk_of(first + Team::lanes));
      int64_t listed[ways];
      Step steps[ways];
      for (int w = 0; w < ways; ++w) {
        int const i = lesser(first + w, count - 1);
        listed[w] = chunk_of(i);
        steps[w] = {scratch.items[i] / chunks, 0, 0};
      }
      course.pass.step(scratch.staged, course.pass.reader.chars, listed, steps);
      for (int w = 0; w < ways && first + w < count; ++w) {
        uint32_t& item = scratch.items[first + w];
        int const place = item % chunks;
        auto const [exit, inside, begins] = steps[w];
        if (place >= group_chunks) course.trail.store(listed[w], item / chunks, inside, begins);
        bool const goes_on = exit != scratch.exits[place] && place + 1 < groups * group_chunks;
        scratch.exits[place] = exit;
        item = goes_on ? exit * chunks + place + 1 : no_item;
      }
    });
    team.sync();
    return team.template scan<4>(
        count, [&](int i) { return scratch.items[i]; },
        [](int, uint32_t item) { return int{item != no_item}; },
        [&](int, uint32_t item, int before) {
          if (item != no_item) scratch.items[before] = item;
        });
  }
};

}  // namespace steppe::regex
