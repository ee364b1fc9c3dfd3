// Runs a finite automaton over a whole stream, in segments that do not wait for one another.
//
// Most automata forget. So a lane first *guesses* the state in which it enters its segment
// (guess.hpp), and notes its entry and exit in a *seam*. If each entry is the exit before it,
// all are right, by induction.
//
// Otherwise a lane *mends* a span of segments: from the exit before it, it runs those again that
// were entered wrongly. A few rounds of that settle a state that lasts for a line or a paragraph.
//
// Last comes the way that cannot fail, for automata that never forget, such as that of `(aa)*b`.
// Each span is run from every state that the chunk before can leave, and these *maps* from entry to
// exit are composed in a scan. With fewer threads than states, one span over all is cheaper.
//
// A Pass supplies:
//
//     is_backward, reader, chunk_count()
//     state_count(), state_stride()       states are multiples of the stride
//     Staged, stage(team, staged)         scratch for its tables, and what fills it
//     grid(tiles)                         for a kernel whose scratch ends with that
//     step(staged, text, chunks, steps)   takes each state through its chunk, and sets its masks
//     beginnings(group), prefetch(chunk)  if it goes forward
//
// Cost: two launches and a wait for the guess, and for each round. The seams take 1/16 byte for
// each byte of text at most, and the maps 1/4.
#pragma once

#include <utility>

#include "exec/launch.hpp"
#include "regex/guess.hpp"
#include "segments/assemble.hpp"
#include "segments/compose.hpp"

namespace steppe::regex {
namespace detail {

struct WrongSeams {
  struct Item {
    int64_t size;
  };

  Seam const* seams;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    return {exec::load(&seams[i].entry) != (i > 0 ? exec::load(&seams[i - 1].exit) : 0)};
  }
};

template <class Pass>
struct Mend {
  /// Spans are few, and small teams spread them over all multiprocessors.
  static constexpr exec::Shape shape{.lanes = tuned(128, 64), .resident_teams = 4};
  using Scratch = typename Pass::Staged;

  Course<Pass> course;
  int64_t span_segments;
  int tile_spans;
  /// Each span's entry, in strides. If this is null it is the exit before, which may be changing.
  int32_t const* entries;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& staged) const {
    course.pass.stage(team, staged);
    team.sync();
    team.for_each(tile_spans, [&](int i) {
      int64_t const span = tile * tile_spans + i;
      int64_t segment = span * span_segments;
      int64_t const end = lesser(segment + span_segments, course.segment_count);
      if (segment >= end) return;
      uint32_t state[]{entries != nullptr ? exec::load(entries + span) * course.pass.state_stride()
                       : span > 0         ? course.seam(segment - 1).exit
                                          : 0};
      while (true) {
        // Lanes first all find a wrong segment, so that they then run together.
        for (; segment < end; ++segment) {
          Seam const seam = course.seam(segment);
          if (seam.entry != state[0]) break;
          state[0] = seam.exit;
        }
        if (segment == end) return;
        course.record(staged, course.pass.reader.chars, segment++, state, 0);
      }
    });
  }
};

/// Fills in each span's map, for the states in which it can be entered.
template <class Pass>
struct Chart {
  static constexpr exec::Shape shape{.resident_teams = 3};
  static constexpr int batch = tuned(2048, 16);
  static constexpr int32_t wanted = -1;
  struct Scratch {
    int items[batch];
    typename Pass::Staged staged;
  };

  Course<Pass> course;
  int64_t span_chunks;
  int64_t span_count;
  int tile_spans;
  int32_t* maps;  ///< as `segments::compose` takes them

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    course.pass.stage(team, scratch.staged);
    int const states = static_cast<int>(course.pass.state_count());
    uint32_t const stride = course.pass.state_stride();
    int64_t const first = tile * tile_spans;
    int const count = static_cast<int>(lesser<int64_t>(tile_spans, span_count - first)) * states;
    auto const exit = [&](int item) -> int32_t& {
      return maps[item % states * span_count + first + item / states];
    };
    auto const run = [&](int item, int skipped, int64_t chunks) {
      int64_t const chunk = (first + item / states) * span_chunks + skipped;
      if (chunk < 0) return 0;
      uint32_t state[]{item % states * stride};
      course.run(scratch.staged, course.pass.reader.chars, chunk, chunks, state,
                 [](int, int, int64_t, uint32_t, Step) {});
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
      team.for_each(found,
                    [&](int i) { exit(scratch.items[i]) = run(scratch.items[i], 0, span_chunks); });
    }
  }
};

template <class Pass>
void mend(exec::Call const& call, Course<Pass> const& course, int64_t span_segments,
          int32_t const* entries = nullptr) {
  int const tile_spans = call.device().is_host() ? 1 : Mend<Pass>::shape.lanes;
  exec::launch(call, course.pass.grid(divide_up(course.segment_count, span_segments * tile_spans)),
               Mend<Pass>{course, span_segments, tile_spans, entries});
}

template <class Pass>
void mend_by_maps(exec::Call const& call, Course<Pass> const& course) {
  int64_t const states = course.pass.state_count();
  // The maps must be small beside the text, and the forward pass has less room for them.
  int64_t const least_chunks =
      greater<int64_t>(tuned(16, 8), states / tuned(Pass::is_backward ? 2 : 1, 1));
  int64_t const span_segments = divide_up(least_chunks, course.segment_chunks);
  int64_t const count = divide_up(course.segment_count, span_segments);
  Buffer const maps = call.allocate(count * states * int64_t{sizeof(uint32_t)});
  int const tile_spans = static_cast<int>(clamped<int64_t>(Chart<Pass>::batch / states, 1, 128));
  exec::launch(call, course.pass.grid(divide_up(count, tile_spans)),
               Chart<Pass>{course, span_segments * course.segment_chunks, count, tile_spans,
                           exec::writable<int32_t>(maps)});
  Buffer const entries = segments::compose(call, maps.data<int32_t>(), count, states);
  mend(call, course, span_segments, entries.data<int32_t>());
}

}  // namespace detail

template <class Pass>
void run_pass(exec::Call const& call, Pass const& pass, Trail trail) {
  using Guess = std::conditional_t<Pass::is_backward, GuessBackward<Pass>, GuessForward<Pass>>;
  bool const is_host = call.device().is_host();
  int const segment_chunks = is_host && Pass::is_backward ? tuned(32, 4) : group_chunks;
  int64_t const count = divide_up(pass.chunk_count(), segment_chunks);
  Buffer const seams = call.allocate(count * int64_t{sizeof(Seam)});
  Course<Pass> const course{pass, trail, segment_chunks, count, exec::writable<Seam>(seams)};
  exec::launch(call, pass.grid(divide_up(count, Guess::tile_segments)), Guess{course});

  // A round takes as long as one lane needs for a span, and carries a state at least that far.
  int const span_chunks = is_host ? tuned(2048, 8) : tuned(128, 8);
  // Rounds go on while they halve the wrong seams. Maps cost a GPU enough to forgive one that
  // fails.
  int patience = is_host ? 1 : 2;
  for (int64_t before = 2 * count;;) {
    int64_t const wrong = segments::measure(call, count, detail::WrongSeams{course.seams}).total;
    if (wrong == 0) return;
    if (2 * wrong > before && --patience == 0) break;
    before = wrong;
    detail::mend(call, course, span_chunks / segment_chunks);
  }
  if (is_host && std::cmp_greater(pass.state_count(), call.driver().processor_count())) {
    return detail::mend(call, course, count);
  }
  detail::mend_by_maps(call, course);
}

}  // namespace steppe::regex
