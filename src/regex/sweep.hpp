// Runs a finite automaton over a whole stream, in segments that do not wait for one another.
//
// Most automata forget. So a lane first *guesses* the state in which it enters its segment, from
// the chunk before, and then checks that against its neighbour's exit. After a wrong guess it runs
// again. If no exit changes by that, every segment was entered rightly, by induction.
//
// Otherwise comes the way that cannot fail, for automata that never forget, such as that of
// `(aa)*b`; a large automaton first guesses again, with longer segments. Each segment is run from
// every state that the chunk before can leave, which are few, and these *maps* from entry to exit
// are composed in a scan.
//
// A Pass supplies:
//
//     is_backward, chunk_count(), state_count(), state_stride()    states are multiples of the
//     stride Staged                          scratch for its tables, of which it uses
//     `staged_bytes()` stage(team, staged)             fills that step(staged, chunks, steps) takes
//     each step's state through its chunk, and sets its masks host_ways                       how
//     many it wants at once from one thread, which would
//                                     otherwise wait for each look-up
//
// Cost: a launch and a wait for each try. The maps take at most 1/4 byte for each byte of text.
#pragma once

#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "regex/reader.hpp"
#include "segments/compose.hpp"

namespace steppe::regex {

/// A lane stores the words of this many chunks at once.
constexpr int group_chunks = 4;

/// Where a pass's words go, one for each chunk and padded to whole groups. Any may be null, and a
/// backward pass has no `low`.
struct Trail {
  uint32_t* entry_states;
  uint32_t* high;
  uint32_t* low;
};

namespace detail {

/// A pass cut into segments. These and their chunks are numbered in the order of the pass.
template <class Pass>
struct Course {
  Pass pass;
  int64_t segment_chunks;

  [[nodiscard]] STEPPE_PORTABLE int64_t chunk_count() const {
    return round_up(pass.chunk_count(), +group_chunks);
  }

  [[nodiscard]] int64_t segment_count() const { return divide_up(chunk_count(), segment_chunks); }

  /// Takes `states` through `count` chunks from `first`, and from the same place in the segments
  /// that follow, which must be inner ones. `visit(way, i, chunk, entry, step)` sees each chunk.
  template <int Ways, class Visit>
  STEPPE_PORTABLE void run(typename Pass::Staged const& staged, int64_t first, int64_t count,
                           uint32_t (&states)[Ways], Visit visit) const {
    constexpr int direction = Pass::is_backward ? -1 : 1;
    int const end = static_cast<int>(lesser(count, chunk_count() - first));
    int64_t chunk = Pass::is_backward ? chunk_count() - 1 - first : first;
    STEPPE_NO_UNROLL
    for (int i = 0; i < end; ++i, chunk += direction) {
      int64_t chunks[Ways];
      Step steps[Ways];
      for (int w = 0; w < Ways; ++w) {
        chunks[w] = chunk + w * direction * segment_chunks;
        steps[w] = {states[w], 0, 0};
      }
      if (chunk < pass.chunk_count()) pass.step(staged, chunks, steps);
      for (int w = 0; w < Ways; ++w) {
        visit(w, i, chunks[w], states[w], steps[w]);
        states[w] = steps[w].state;
      }
    }
  }
};

template <class Pass>
struct Sweep {
  static constexpr exec::Shape shape{.resident_teams = 3};
  static constexpr int max_segments = tuned(256, 8);
  struct Scratch {
    uint32_t entries[max_segments];
    uint32_t exits[max_segments];
    typename Pass::Staged staged;
  };

  Course<Pass> course;
  int64_t segment_count;
  /// The first is the last of the tile before, run again only to learn its exit.
  int tile_segments;
  Trail trail;
  /// Each segment's entry, in strides. If this is null they are guessed, and a failure is posted.
  int32_t const* entries;
  int64_t* failure;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    constexpr int ways = Team::lanes == 1 ? Pass::host_ways : 1;
    int64_t const first = tile * (tile_segments - 1) - 1;
    int const count = static_cast<int>(lesser<int64_t>(tile_segments, segment_count - first));
    course.pass.stage(team, scratch.staged);
    team.sync();
    team.for_each(divide_up(count, ways), [&](int group) {
      int const place = group * ways;
      if constexpr (ways > 1) {
        if (first + place > 0 && first + place + ways < segment_count)
          return begin<ways>(scratch, first, place);
      }
      for (int i = place; i < lesser(place + ways, count); ++i) begin<1>(scratch, first, i);
    });
    if (entries != nullptr) return;

    team.sync();
    int has_failed = 0;
    team.for_each(count, [&](int i) {
      if (i == 0 || scratch.exits[i - 1] == scratch.entries[i]) return;
      uint32_t state[]{scratch.exits[i - 1]};
      record(scratch, first, i, state, 0);
      has_failed |= state[0] != scratch.exits[i] && first + i + 1 < segment_count;
    });
    if (team.sum(has_failed) != 0) team.single([&] { exec::post(failure, 1); });
  }

  /// The first run of the segments from `first + place` on.
  template <int Ways>
  STEPPE_PORTABLE void begin(Scratch& scratch, int64_t first, int place) const {
    uint32_t states[Ways]{};
    if (first + place >= 0) {
      for (int w = 0; entries != nullptr && w < Ways; ++w) {
        states[w] = exec::load(entries + first + place + w) * course.pass.state_stride();
      }
      record(scratch, first, place, states, entries == nullptr && first + place > 0 ? 1 : 0);
    }
    for (int w = 0; w < Ways; ++w) scratch.exits[place + w] = states[w];
  }

  /// Runs them after `warm_up` chunks of the segments before them, and leaves the trail.
  template <int Ways>
  STEPPE_PORTABLE void record(Scratch& scratch, int64_t first, int place, uint32_t (&states)[Ways],
                              int warm_up) const {
    exec::Line groups[Ways][3]{};
    auto const note = [&](int way, int i, int64_t chunk, uint32_t entry, Step step) {
      if (i == warm_up) scratch.entries[place + way] = entry;
      push(groups[way][0], entry);
      push(groups[way][1], step.high);
      push(groups[way][2], step.low);
      if ((chunk & 3) != (Pass::is_backward ? 0 : 3) || i < warm_up || place + way == 0) return;
      store(groups[way][0], trail.entry_states, chunk);
      store(groups[way][1], trail.high, chunk);
      if (!Pass::is_backward) store(groups[way][2], trail.low, chunk);
    };
    course.run(scratch.staged, (first + place) * course.segment_chunks - warm_up,
               course.segment_chunks + warm_up, states, note);
  }

  STEPPE_PORTABLE static void push(exec::Line& group, uint32_t word) {
    uint32_t const* const w = group.words;
    group = Pass::is_backward ? exec::Line{{word, w[0], w[1], w[2]}}
                              : exec::Line{{w[1], w[2], w[3], word}};
  }

  STEPPE_PORTABLE static void store(exec::Line group, uint32_t* words, int64_t chunk) {
    if (words != nullptr) reinterpret_cast<exec::Line*>(words)[chunk >> 2] = group;
  }
};

/// Fills in each segment's map, for the states in which it can be entered.
template <class Pass>
struct Chart {
  static constexpr exec::Shape shape = Sweep<Pass>::shape;
  static constexpr int batch = tuned(2048, 16);
  static constexpr int32_t wanted = -1;
  struct Scratch {
    int items[batch];
    typename Pass::Staged staged;
  };

  Course<Pass> course;
  int64_t segment_count;
  int tile_segments;
  int32_t* maps;  ///< as `segments::compose` takes them

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    course.pass.stage(team, scratch.staged);
    int const states = static_cast<int>(course.pass.state_count());
    uint32_t const stride = course.pass.state_stride();
    int64_t const first = tile * tile_segments;
    int const count =
        static_cast<int>(lesser<int64_t>(tile_segments, segment_count - first)) * states;
    auto const exit = [&](int item) -> int32_t& {
      return maps[item % states * segment_count + first + item / states];
    };
    auto const run = [&](int item, int skipped, int64_t chunks) {
      int64_t const chunk = (first + item / states) * course.segment_chunks + skipped;
      if (chunk < 0) return 0;
      uint32_t state[]{item % states * stride};
      course.run(scratch.staged, chunk, chunks, state, [](int, int, int64_t, uint32_t, Step) {});
      return static_cast<int>(state[0] / stride);
    };

    team.for_each(count, [&](int item) { exit(item) = 0; });
    team.sync();
    team.for_each(count, [&](int item) { exit(item - item % states + run(item, -1, 1)) = wanted; });
    for (int start = 0; start < count; start += batch) {
      team.sync();
      int const found = team.template scan<1>(
          lesser(+batch, count - start), [&](int i) { return exit(start + i) == wanted; },
          [](int, bool is_wanted) { return int{is_wanted}; },
          [&](int i, bool is_wanted, int before) {
            if (is_wanted) scratch.items[before] = start + i;
          });
      team.sync();
      team.for_each(found, [&](int i) {
        exit(scratch.items[i]) = run(scratch.items[i], 0, course.segment_chunks);
      });
    }
  }
};

}  // namespace detail

template <class Pass>
void run_pass(exec::Call const& call, Pass const& pass, Trail trail) {
  using Sweep = detail::Sweep<Pass>;
  using Chart = detail::Chart<Pass>;
  bool const is_host = call.device().is_host();
  int const unused_scratch = static_cast<int>(sizeof(typename Pass::Staged)) - pass.staged_bytes();
  int64_t const bytes = pass.chunk_count() * chunk_bytes * 8;
  detail::Course<Pass> course{pass, is_host ? tuned(128, 4) : tuned(8, 4)};
  auto const sweep = [&](int32_t const* entries, int64_t* failure) {
    int const tile_segments = is_host ? lesser(64, +Sweep::max_segments) : Sweep::max_segments;
    exec::launch(call,
                 {divide_up(course.segment_count(), tile_segments - 1), bytes, unused_scratch},
                 Sweep{course, course.segment_count(), tile_segments, trail, entries, failure});
  };

  int64_t const states = pass.state_count();
  // The maps must be small beside the text, and the forward pass has less room for them.
  int64_t const chunks_for_maps =
      greater(2 * course.segment_chunks, states / tuned(Pass::is_backward ? 2 : 1, 1));
  constexpr int growth = tuned(16, 2);
  for (;; course.segment_chunks *= growth) {
    exec::Mailbox failure(call, 1);
    sweep(nullptr, failure.words());
    failure.wait_for_stream();
    if (failure[0] == exec::Mailbox::empty) return;
    // Long segments leave few lanes, so a try is worth it only well below the maps' length.
    if (2 * growth * course.segment_chunks > chunks_for_maps) break;
  }

  course.segment_chunks = round_up(chunks_for_maps, group_chunks);
  int64_t const count = course.segment_count();
  Buffer const maps = call.allocate(count * states * int64_t{sizeof(uint32_t)});
  int const tile_segments = static_cast<int>(clamped<int64_t>(Chart::batch / states, 1, 128));
  exec::launch(call, {divide_up(count, tile_segments), bytes, unused_scratch},
               Chart{course, count, tile_segments, exec::writable<int32_t>(maps)});
  Buffer const entries = segments::compose(call, maps.data<int32_t>(), count, states);
  sweep(entries.data<int32_t>(), nullptr);
}

}  // namespace steppe::regex
