// Digests of groups too large for one team, with no full sort.
//
// A sample cuts a large segment into *buckets* by value, and one pass counts and sums each. That
// tells the ranks of every bucket. One that lies within a single cell is added to it whole, and its
// points are never seen again. The others are gathered as the segments of the next level, to be
// sorted or split in turn:
//
//     buckets   |  a  |  b  |  c  |  d  |  e  |  f  |
//     cells     |         1          |       2      |        only d goes on, with a and f
//
// The outer buckets always go on, since they hold the extremes and the infinities. Equal values
// are dealt at random among the buckets that they may lie in, so ties split like any other values.
// Which points share a cell depends on their ranks alone, and never on the sample.
//
// A level divides a segment by up to 4,096. It costs eight launches and two waits.
#pragma once

#include "tdigest/compress.hpp"

namespace steppe::digest {

/// Fills the slots of the large ones among `groups`, of which there are some.
void compress_large(exec::Call const& call, OwnedPoints points, Segments const& groups, Scale scale,
                    Slots slots);

}  // namespace steppe::digest
