// Finds the state in which an automaton enters each segment of its input, from what each segment
// does to every state. It needs no state to be forgotten, so periodic input costs no more.
//
//     exits  {0 -> 1, 1 -> 0}  {0 -> 0, 1 -> 1}  {0 -> 1, 1 -> 1}   ->   entries 0 1 1
//
// Cost: two launches for each factor of 32 in the segments, and one read of the exits.
#pragma once

#include "exec/call.hpp"

namespace steppe::segments {

/// `exits[state * segment_count + segment]` is the state in which a segment ends if it starts in
/// `state`. Returns an int32 for each segment; the first is 0.
Buffer compose(exec::Call const& call, int32_t const* exits, int64_t segment_count,
               int64_t state_count);

}  // namespace steppe::segments
