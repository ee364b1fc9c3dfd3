// Matches and their groups, as kernels see them.
#pragma once

#include "exec/atomics.hpp"
#include "regex/tables.hpp"
#include "strings/marks.hpp"

namespace steppe::regex {

/// The matches that begin at a byte. An empty one is a mark of `begins` that is not `inside`.
struct Matches {
  strings::Marks begins;
  strings::Marks inside;
};

/// Where some of the groups of each match lie.
struct Groups {
  /// For each match and each of those groups, one more than the positions where it last opened and
  /// closed, or 0.
  uint64_t* bounds;
  int64_t match_count;
  int count;

  /// Of the group in place `place`. It begins below zero if it had no part in the match.
  [[nodiscard]] STEPPE_PORTABLE strings::Span span(int64_t match, int place) const {
    uint64_t const* const pair = bounds + 2 * (match * count + place);
    return {static_cast<int64_t>(exec::load(pair)) - 1,
            static_cast<int64_t>(exec::load(pair + 1)) - 1};
  }
};

/// Fills Groups during a walk. The last pass of a group is the one furthest on, so lanes may walk
/// the parts of one match in any order.
struct GroupWriter : Groups {
  /// They may be only the first few of each row.
  Matches matches;
  /// For each group of the pattern; -1 if it is not wanted.
  int32_t const* place_of_group;

  /// For the tags that `walk` reports.
  STEPPE_PORTABLE void write(Tables const& tables, int64_t chunk, uint32_t tags, int byte,
                             uint32_t begun) const {
    if (tags == 0) return;
    int64_t const first = chunk * strings::chunk_bytes;
    int64_t const latest = first + (begun != 0 ? exec::highest_one(begun) : -1);
    if (!(begun != 0 ? matches.begins[latest] : matches.inside[latest])) return;
    int64_t const match = matches.begins.rank(latest + 1) - 1;
    STEPPE_NO_UNROLL
    for (; tags != 0; tags = exec::load(&tables.tags[tags].previous)) {
      uint32_t const slot = exec::load(&tables.tags[tags].slot);
      int32_t const place = exec::load(place_of_group + slot / 2);
      if (place < 0) continue;
      uint64_t* const bound = bounds + 2 * (match * count + place) + slot % 2;
      // Only the later chunks of a match can be many, and so worth the wait for a look.
      exec::atomic_max(bound, first + byte + 1, begun != 0 ? 0 : exec::peek(bound));
    }
  }
};

}  // namespace steppe::regex
