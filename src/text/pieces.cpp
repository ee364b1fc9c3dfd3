#include "text/pieces.hpp"

#include "exec/launch.hpp"
#include "segments/each.hpp"
#include "strings/mark.hpp"
#include "text/look_up.hpp"
#include "text/sums.hpp"
#include "text/tokens.hpp"

namespace steppe::text::model {
namespace {

struct AddBounds {
  Mask firsts;
  Mask bytes;
  Mask bounds;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    uint32_t const after = bytes.from(i * chunk_bytes - 1) & ~bytes.word(i);
    const_cast<uint32_t*>(bounds.words)[i] |= firsts.word(i) | after;
  }
};

struct TokenFirsts {
  Mask firsts;
  Mask inner;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const { return firsts.word(i) | inner.word(i); }
};

struct StoreIds : PieceLookUp {
  struct Scratch {
    ListedPiece lists[tile_stretches][stretch_bytes];
  };

  int32_t unknown_id;
  int32_t* ids;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    for_each_stretch(team, tile, [&](auto warp, int number, int64_t origin) {
      int32_t* const mine = ids + pieces.firsts.rank(origin);
      look_up<false>(warp, origin, scratch.lists[number], [&](int k, uint32_t value) {
        exec::store(mine + k,
                    value == absent ? unknown_id : static_cast<int32_t>(value % is_conditional));
      });
    });
  }
};

}  // namespace

Owned<Mask> piece_bounds(Job& job, Occurrences const& added) {
  Owned<Mask> bounds = job.starts();
  if (added.bytes) {
    segments::for_each_index(job.call, job.chars.end / chunk_bytes + 1,
                             AddBounds{added.firsts, added.bytes, bounds});
  }
  return bounds;
}

Column list_ids(Job& job, Pieces pieces, Mask inner, Naming naming) {
  Owned<Marks> const firsts = mark(job.call, job.chars.end, TokenFirsts{pieces.firsts, inner});
  pieces.firsts = firsts;
  int64_t const count = count_marks(job.call, firsts, job.chars.end);
  Type const type = job.list_type(TypeId::int32, count);
  Buffer const ids = job.call.allocate(4 * count);
  StoreIds const kernel{{pieces, naming.lexicon, naming.has_continuations ? inner : Mask{}},
                        naming.unknown_id,
                        exec::writable<int32_t>(ids)};
  exec::launch(job.call, kernel.grid(), kernel);
  return job.lists(type, offsets_by_rank(job, firsts, type),
                   numbers_column(job.call, TypeId::int32, count, ids));
}

}  // namespace steppe::text::model
