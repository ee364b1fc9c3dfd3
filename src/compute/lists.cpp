// list_lengths, list_flatten and list_parents.
#include "aggregate/spec.hpp"
#include "column/extent.hpp"
#include "compute/operands.hpp"
#include "exec/launch.hpp"
#include "segments/assemble.hpp"
#include "steppe/select.hpp"
#include "strings/job.hpp"

namespace steppe::compute {
namespace {

/// Where the items of each list lie in the child. A null list has none.
struct ListSpans {
  Bitmap validity;
  Integers offsets{};
  Integers sizes{};  ///< of list views
  int64_t fixed_size = 0;
  int64_t row_offset = 0;

  explicit ListSpans(Column const& lists) : validity(Bitmap::validity_of(lists)) {
    ColumnData const& data = lists.data();
    if (data.type.layout() == Layout::fixed_list) {
      fixed_size = data.type.parameters().size;
      row_offset = data.row_offset;
      return;
    }
    offsets = Integers::offsets_of(lists);
    if (data.type.layout() == Layout::list_view)
      sizes = {data.values.data() + data.row_offset * offsets.width, offsets.width};
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t begin(int64_t row) const {
    return offsets.width == 0 ? (row_offset + row) * fixed_size : offsets[row];
  }

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    if (!validity[row]) return 0;
    return sizes.width != 0 ? sizes[row] : begin(row + 1) - begin(row);
  }

  // For segments::measure.

  struct Item {
    int64_t size;
  };

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const { return {(*this)(row)}; }
};

/// The row that an item of the result comes from, or its place in the child.
struct Origin {
  strings::RowFinder rows;
  ListSpans spans;
  bool is_place;

  STEPPE_PORTABLE int64_t operator()(int64_t item) const {
    int64_t const row = rows.row_around(item);
    return is_place ? spans.begin(row) + (item - rows.start(row)) : row;
  }
};

Column opened_lists(exec::Call& call, Column const& input) {
  Layout const layout = aggregate::value_type(input.type()).layout();
  if (layout != Layout::list && layout != Layout::list_view && layout != Layout::fixed_list)
    call.fail<TypeError>("the input must be lists, not ", input.type().to_string());
  return decoded(call, input);
}

Column origins(exec::Call const& call, ListSpans const& spans, segments::Measured const& measured,
               bool is_place) {
  Buffer const offsets = segments::offsets_of(call, measured, spans, 8);
  auto const finder = strings::row_finder(call, {offsets.data(), 0, measured.item_count, true},
                                          {0, measured.total});
  return Column::unchecked({.type = TypeId::int64,
                            .device = call.device(),
                            .row_count = measured.total,
                            .null_count = 0,
                            .values = segments::map_to_integers(call, measured.total, 8,
                                                                Origin{finder, spans, is_place})});
}

}  // namespace

Column list_lengths(Column const& input, Context const& context) {
  exec::Call call("list_lengths", context, input.device());
  Column const lists = opened_lists(call, input);
  Type const type = lists.type().offset_width() == 8 ? TypeId::int64 : TypeId::int32;
  auto const [validity, null_count] = strings::Validity::of(call, {&lists, 1});
  return Column::unchecked({.type = type,
                            .device = call.device(),
                            .row_count = lists.row_count(),
                            .null_count = null_count,
                            .validity = validity,
                            .values = segments::map_to_integers(
                                call, lists.row_count(), type.byte_width(), ListSpans(lists))});
}

Column list_flatten(Column const& input, Context const& context) {
  exec::Call call("list_flatten", context, input.device());
  Column const lists = opened_lists(call, input);
  Column const& items = lists.data().children[0];
  ListSpans const spans(lists);
  Layout const layout = lists.type().layout();
  Extent const all = layout == Layout::list ? Extent::of(call, lists)
                     : layout == Layout::fixed_list
                         ? Extent{spans.begin(0), spans.begin(lists.row_count())}
                         : Extent{0, 0};
  if (layout == Layout::list_view || lists.may_have_nulls()) {
    segments::Measured const measured = segments::measure(call, lists.row_count(), spans);
    if (measured.total != all.size())
      return gather(items, origins(call, spans, measured, true), {}, call.context());
  }
  return items.slice(all.begin, all.size());
}

Column list_parents(Column const& input, Context const& context) {
  exec::Call call("list_parents", context, input.device());
  Column const lists = opened_lists(call, input);
  ListSpans const spans(lists);
  return origins(call, spans, segments::measure(call, lists.row_count(), spans), false);
}

}  // namespace steppe::compute
