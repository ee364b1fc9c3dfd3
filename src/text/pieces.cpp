#include "text/pieces.hpp"

#include "exec/launch.hpp"
#include "segments/each.hpp"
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

struct StoreIds {
  Pieces tokens;
  Mask continuing;
  Naming naming;
  int32_t* ids;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    int32_t* next = ids + tokens.firsts.rank(i * chunk_bytes);
    uint32_t const later = continuing ? continuing.word(i) : 0;
    uint32_t const added = tokens.added_in(i);
    tokens.for_each(i, tokens.firsts.word(i) & tokens.chars.own(i), [&](int bit, int size) {
      auto const role = static_cast<Role>((later >> bit & 1) + 2 * (added >> bit & 1));
      uint32_t const value = naming.lexicon.find(tokens.chars, i * chunk_bytes + bit, size, role);
      *next++ = value == absent ? naming.unknown_id : static_cast<int32_t>(value % is_conditional);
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
  segments::for_each_index(job.call, divide_up(job.chars.end, chunk_bytes),
                           StoreIds{pieces, naming.has_continuations ? inner : Mask{}, naming,
                                    exec::writable<int32_t>(ids)},
                           16 * chunk_bytes);
  return job.lists(type, offsets_by_rank(job, firsts, type),
                   numbers_column(job.call, TypeId::int32, count, ids));
}

}  // namespace steppe::text::model
