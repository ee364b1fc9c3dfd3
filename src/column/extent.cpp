#include "column/extent.hpp"

#include "column/access.hpp"
#include "exec/launch.hpp"
#include "exec/mailbox.hpp"

namespace steppe {
namespace {

struct ReadExtent {
  static constexpr exec::Shape shape{.lanes = 32};
  struct Scratch {};

  Integers offsets;
  int64_t row_count;
  int64_t* words;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t /*tile*/, Scratch& /*scratch*/) const {
    team.for_each(2, [&](int i) { exec::post(words + i, offsets[i * row_count]); });
  }
};

}  // namespace

Extent Extent::of(exec::Call& call, Column const& column) {
  if (int64_t const end = column.node_->last_offset; end != ColumnData::unknown) {
    return {column.node_->first_offset, end};
  }
  ColumnData const& data = column.data();
  call.read(data.offsets);
  exec::Mailbox ends(call, 2);
  exec::launch(call, {1, 0},
               ReadExtent{Integers::offsets_of(column), data.row_count, ends.words()});
  ends.wait_for(2);

  Extent const extent{ends[0], ends[1]};
  int64_t const room = data.children.empty() ? data.values.size() : data.children[0].row_count();
  if (extent.begin < 0 || extent.size() < 0 || extent.end > room) {
    call.fail<ValueError>("the offsets of a ", data.type.to_string(), " column run from ",
                          extent.begin, " to ", extent.end, ", outside 0 to ", room);
  }
  extent.remember_for(column);
  return extent;
}

void Extent::remember_for(Column const& column) const {
  column.node_->first_offset = begin;
  column.node_->last_offset = end;
}

}  // namespace steppe
