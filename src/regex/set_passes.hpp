// The two passes for a pattern that has no DFA. The backward state is the set of live nodes itself,
// a bit for each, and a warp takes it through a segment.
//
// Segments are cut at the starts of rows, where all is known. A warp goes back through a *stretch*
// of whole rows and keeps the set at the end of each *block*. Block by block, it then finds the set
// after each byte, and walks. A block is the square root of a stretch, so little is kept.
//
// Only a very long row is cut inside. A step distributes over union, so what a segment makes of any
// set follows from what it makes of the empty set and of each single node, which mostly dies at
// once:
//
//     1. those sets for each segment, all at once
//     2. from them, the true set at the end of each segment, one after another
//     3. the walk from every live node, to compose the segments' maps, and then from the right one
//
// Time is a few times bytes x edges, and inside such a row at most bytes x edges x nodes. All sets
// together take less room than a quarter of the text, unless one warp's alone do.
#pragma once

#include "exec/call.hpp"
#include "regex/groups.hpp"
#include "regex/reader.hpp"

namespace steppe::regex {

struct Sets {
  Reader reader;
  int words;
  /// Before the cuts move to the starts of rows.
  int64_t segment_bytes;
  int64_t segment_count;
  /// Null unless rows are cut. A segment is then one stretch.
  uint32_t* at_segment_ends;
  int block_bytes;
  int stretch_blocks;
};

/// Its masks must be cleared beforehand.
class SetPasses {
 public:
  SetPasses(exec::Call const& call, Reader const& reader, strings::Rows rows);

  /// As the DFA's backward pass leaves them.
  void find_hits(bool only_at_row_start, uint32_t* hits) const;

  void walk(uint32_t* inside, uint32_t* begins);

  /// After `walk`.
  void find_groups(GroupWriter const& groups) const;

 private:
  exec::Call const& call_;
  Sets sets_;
  Buffer at_segment_ends_;
  Buffer entry_nodes_;
};

}  // namespace steppe::regex
