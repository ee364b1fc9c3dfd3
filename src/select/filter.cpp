#include "column/byte_mask.hpp"
#include "exec/launch.hpp"
#include "select/engine.hpp"
#include "steppe/select.hpp"

namespace steppe {
namespace {

using select::ByMask;

/// The mask's values as bits, which every team reads at an eighth of the cost of bytes. `storage`
/// holds them if they had to be packed.
Bitmap mask_bits(exec::Call const& call, Column const& mask, Buffer& storage) {
  ColumnData const& data = mask.data();
  if (data.type.id() == TypeId::boolean) return Bitmap::of(data.values, data.row_offset);
  if (!data.type.is_integer() || data.type.byte_width() != 1) {
    call.fail<TypeError>("the mask must be boolean, int8 or uint8, not ", data.type.to_string());
  }
  storage = pack_bytes(call, data.values.data() + data.row_offset, data.row_count);
  return Bitmap::of(storage, 0);
}

/// Large tiles cost less for each row, above all when few are kept; small ones fill the device.
ByMask select_by(exec::Call& call, Column const& mask, NullMask null_mask, int64_t leaf_count,
                 Buffer& storage) {
  read_buffers(call, mask.data());
  int64_t const rows = mask.row_count();
  int tile_rows = ByMask::max_tile_rows;
  while (tile_rows > ByMask::min_tile_rows &&
         rows / tile_rows * leaf_count < exec::enough_teams(call) / 2) {
    tile_rows /= 2;
  }
  return {.values = mask_bits(call, mask, storage),
          .validity = Bitmap::validity_of(mask),
          .emits_nulls = null_mask == NullMask::emit && mask.may_have_nulls(),
          .source_rows = rows,
          .tile_rows = tile_rows,
          .tile_count = greater<int64_t>(divide_up(rows, tile_rows), 1)};
}

/// Measures, and tells the selection where each tile's rows go.
void measure(select::Engine<ByMask>& engine, ByMask& selection) {
  engine.measure();
  selection.row_series = engine.sums()->in_kernel().at(0, 0, selection.tile_count);
  selection.selected_rows = engine.sums()->total(0);
}

Column filter_rows(Column const& column, bool is_table, Column const& mask, FilterOptions options,
                   Context const& context) {
  exec::Call call("filter", context, column.device());
  call.expect_device("the mask", mask.device());
  if (mask.row_count() != column.row_count()) {
    call.fail<ValueError>("the mask has ", mask.row_count(), " rows but the input has ",
                          column.row_count());
  }
  bool const emits_nulls = options.null_mask == NullMask::emit && mask.may_have_nulls();
  select::Root const root{&column, emits_nulls, is_table, !emits_nulls};
  select::Plan plan(call, {&root, 1});
  Buffer storage;
  ByMask selection = select_by(call, mask, options.null_mask, std::ssize(plan.outputs()), storage);
  select::Engine engine(call, plan, selection);
  measure(engine, selection);
  if (selection.selected_rows == column.row_count() && !emits_nulls) return column;

  // A result may outgrow its input: an emitted null splits a run and so repeats its value, and rows
  // of a dense union that share a value each get their own.
  constexpr bool may_widen = true;
  plan.allocate(may_widen);
  engine.move_ranges();
  engine.move_rows(engine.row_leaves());
  return std::move(plan.assemble(may_widen, &selection).front());
}

}  // namespace

Column filter(Column const& column, Column const& mask, FilterOptions options,
              Context const& context) {
  return filter_rows(column, false, mask, options, context);
}

Table filter(Table const& table, Column const& mask, FilterOptions options,
             Context const& context) {
  return table.with_rows(filter_rows(table.rows(), true, mask, options, context));
}

Column filter_indices(Column const& mask, Context const& context) {
  exec::Call call("filter_indices", context, mask.device());
  Column const no_buffers({.device = mask.device(), .row_count = mask.row_count()});
  select::Root const root{&no_buffers, false};
  select::Plan plan(call, {&root, 1});
  Buffer storage;
  ByMask selection = select_by(call, mask, NullMask::drop, 1, storage);
  select::Engine engine(call, plan, selection);
  measure(engine, selection);

  Buffer positions = call.allocate(selection.selected_rows * int64_t{sizeof(int64_t)});
  select::Leaf const leaf{.to = exec::writable(positions), .kind = select::Leaf::Kind::positions};
  engine.move_rows({&leaf, 1});
  return Column::unchecked({.type = TypeId::int64,
                            .device = mask.device(),
                            .row_count = selection.selected_rows,
                            .null_count = 0,
                            .values = std::move(positions)});
}

}  // namespace steppe
