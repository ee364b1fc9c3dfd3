// The patterns by which byte-level BPE cuts text before it merges.
#pragma once

#include "steppe/tokenizers.hpp"
#include "strings/job.hpp"

namespace steppe::text::model {

/// The first byte of each piece, and all of `bounds`, across which the pattern does not look.
strings::Owned<strings::Mask> split_pieces(strings::Job const& job, strings::Mask bounds,
                                           SplitRule rule);

}  // namespace steppe::text::model
