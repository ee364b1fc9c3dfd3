// A pass cut into segments, and what a run through one of them leaves behind. See sweep.hpp.
#pragma once

#include "exec/lookup.hpp"
#include "regex/reader.hpp"

namespace steppe::regex {

/// A lane stores the words of this many chunks at once.
constexpr int group_chunks = 4;

/// Where a pass's words go, one for each chunk and padded to whole groups. Only `high` is always
/// there.
struct Trail {
  uint32_t* entry_states;
  uint32_t* high;
  uint32_t* low;

  /// The words of `chunk`, or as Lines those of the group that starts there.
  template <class Words>
  STEPPE_PORTABLE void store(int64_t chunk, Words entry, Words high_bits, Words low_bits) const {
    if (entry_states != nullptr) *reinterpret_cast<Words*>(entry_states + chunk) = entry;
    *reinterpret_cast<Words*>(high + chunk) = high_bits;
    if (low != nullptr) *reinterpret_cast<Words*>(low + chunk) = low_bits;
  }
};

/// The states at the two ends of a segment, as it was last run.
struct alignas(8) Seam {
  /// The entry of a segment that must be run again, whatever comes before it.
  static constexpr uint32_t unfinished = ~0U;

  uint32_t entry;
  uint32_t exit;
};

/// Segments and their chunks are numbered in the order of the pass.
template <class Pass>
struct Course {
  Pass pass;
  Trail trail;
  int segment_chunks;
  int64_t segment_count;
  Seam* seams;

  [[nodiscard]] STEPPE_PORTABLE int64_t chunk_count() const {
    return round_up(pass.chunk_count(), +group_chunks);
  }

  // A seam moves as one word, since a neighbour may read it while it is written.

  [[nodiscard]] STEPPE_PORTABLE Seam seam(int64_t segment) const {
    uint64_t const word = exec::peek(reinterpret_cast<uint64_t const*>(seams + segment));
    return {static_cast<uint32_t>(word), static_cast<uint32_t>(word >> 32)};
  }

  STEPPE_PORTABLE void set_seam(int64_t segment, Seam seam) const {
    exec::poke(reinterpret_cast<uint64_t*>(seams + segment),
               uint64_t{seam.exit} << 32 | seam.entry);
  }

  /// Takes `states` through `count` chunks from `first`, and from the same place in the segments
  /// that follow, which must be inner ones. `visit(way, i, chunk, entry, step)` sees each chunk.
  template <int Ways, class Text, class Visit>
  STEPPE_PORTABLE void run(typename Pass::Staged const& staged, Text const& text, int64_t first,
                           int64_t count, uint32_t (&states)[Ways], Visit visit) const {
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
      if (chunk < pass.chunk_count()) pass.step(staged, text, chunks, steps);
      for (int w = 0; w < Ways; ++w) {
        visit(w, i, chunks[w], states[w], steps[w]);
        states[w] = steps[w].state;
      }
    }
  }

  /// Runs the segments from `segment` on, after `warm_up` chunks of those before them, and leaves
  /// their trail and their seams.
  template <int Ways, class Text>
  STEPPE_PORTABLE void record(typename Pass::Staged const& staged, Text const& text,
                              int64_t segment, uint32_t (&states)[Ways], int warm_up) const {
    uint32_t entries[Ways]{};
    exec::Line groups[Ways][3]{};
    auto const note = [&](int way, int i, int64_t chunk, uint32_t entry, Step step) {
      if (i == warm_up) entries[way] = entry;
      push(groups[way][0], entry);
      push(groups[way][1], step.high);
      push(groups[way][2], step.low);
      if ((chunk & 3) != (Pass::is_backward ? 0 : 3) || i < warm_up) return;
      trail.store(chunk & ~3, groups[way][0], groups[way][1],
                  Pass::is_backward ? exec::Line{} : groups[way][2]);
    };
    run(staged, text, segment * segment_chunks - warm_up, segment_chunks + warm_up, states, note);
    for (int w = 0; w < Ways; ++w) set_seam(segment + w, {entries[w], states[w]});
  }

 private:
  STEPPE_PORTABLE static void push(exec::Line& group, uint32_t word) {
    uint32_t const* const w = group.words;
    group = Pass::is_backward ? exec::Line{{word, w[0], w[1], w[2]}}
                              : exec::Line{{w[1], w[2], w[3], word}};
  }
};

}  // namespace steppe::regex
