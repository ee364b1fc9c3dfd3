// The two passes for a pattern that has no DFA. The backward state is the set of live nodes itself,
// a bit for each, and a warp takes it through a segment.
//
// A step distributes over union. So what a segment makes of any set follows from what it makes of
// each single node, which mostly dies at once, and of the empty set:
//
//     1. those sets for each segment, all at once
//     2. from them, the true set at the end of each segment, one after another
//     3. each segment again from there, keeping the set at the end of each *block*
//     4. block by block, the set after each byte, and the walk: first from every live node, to
//        compose the segments' maps, and then from the right one
//
// Time is at most bytes x edges x nodes, and mostly a few times bytes x edges. A block is the
// square root of a segment, and a segment so long that all sets together take less room than its
// text.
#pragma once

#include "exec/call.hpp"
#include "regex/groups.hpp"
#include "regex/reader.hpp"

namespace steppe::regex {

/// The layout of the sets in memory.
struct Sets {
  Reader reader;
  int words;
  int block_bytes;
  int64_t segment_blocks;
  int64_t segment_count;
  uint32_t* at_segment_ends;
  uint32_t* at_block_ends;
};

class SetPasses {
 public:
  /// Steps 1 to 3. `hits` is as the DFA's backward pass leaves it.
  SetPasses(exec::Call const& call, Reader const& reader, bool only_at_row_start, uint32_t* hits);

  /// Step 4.
  void walk(uint32_t* inside, uint32_t* begins);

  /// Step 4 once more, after `walk`.
  void find_groups(GroupWriter const& groups) const;

 private:
  exec::Call const& call_;
  Sets sets_;
  Buffer at_segment_ends_;
  Buffer at_block_ends_;
  Buffer entry_nodes_;
};

}  // namespace steppe::regex
