// Gather, filter and concatenate.
#include "binding.hpp"

namespace steppe::python {
namespace {

Rows concatenate_pieces(nb::iterable const& objects, std::optional<bool> widen,
                        ContextArgument const& context) {
  nb::tuple const kept_alive(objects);
  std::vector<Data> pieces;
  for (nb::handle const object : kept_alive) pieces.emplace_back(object);

  nb::gil_scoped_release const no_gil;
  std::vector<Table> tables;
  std::vector<Column> columns;
  std::optional<Field> field;
  for (Data const& piece : pieces) {
    Rows rows = piece.load(context);
    if (auto* const column = std::get_if<NamedColumn>(&rows)) {
      columns.push_back(column->rows());
      if (!field) field = column->field();
      // The rule that `concatenate` has for the fields of a table.
      if (field->type.id() == TypeId::dictionary && field->metadata != column->field().metadata) {
        field->metadata.clear();
      }
    } else {
      tables.push_back(std::get<Table>(std::move(rows)));
    }
  }
  ConcatenateOptions const options{.widen = widen.value_or(true)};
  if (!field) return concatenate(tables, options, context);
  if (!tables.empty()) throw TypeError("concatenate: the pieces mix tables and columns");
  return NamedColumn(concatenate(columns, options, context), std::move(*field));
}

}  // namespace

void bind_select(nb::module_& module) {
  module.def(
      "gather",
      [](Data data, Indices indices, Word bounds, Word negative, std::optional<bool> widen,
         ContextArgument const& context) {
        GatherOptions const options{
            choose<Bounds>(bounds, "gather: bounds", {"raise", "null", "unchecked"}),
            choose<Negative>(negative, "gather: negative", {"invalid", "wrap"}),
            widen.value_or(true)};
        return data.apply(context, [&](auto const& rows) {
          return gather(rows, indices.beside(rows.device(), context), options, context);
        });
      },
      "data"_a, "indices"_a, nb::kw_only(), "bounds"_a = "raise", "negative"_a = "invalid",
      "widen"_a = true, context_keyword(), WithoutGil(),
      R"(One row of the table or column `data` for each of `indices`. A null index gives a null row.

An index out of range raises IndexError, gives a null row with `bounds="null"`, and gives any row
with `bounds="unchecked"`. A negative one is out of range unless `negative="wrap"`. A result that
outgrows its offsets takes the large type, or raises OverflowError with `widen=False`.

>>> steppe.gather(pyarrow.array(["a", "b", "c"]), [2, None, 0])  # ["c", null, "a"])");

  module.def(
      "filter",
      [](Data data, Mask mask, Word null_mask, ContextArgument const& context) {
        FilterOptions const options{
            choose<NullMask>(null_mask, "filter: null_mask", {"drop", "emit"})};
        return data.apply(context, [&](auto const& rows) {
          return filter(rows, mask.beside(rows.device(), context), options, context);
        });
      },
      "data"_a, "mask"_a, nb::kw_only(), "null_mask"_a = "drop", context_keyword(), WithoutGil(),
      R"(The rows of the table or column `data` where `mask` is true, in order.

The mask holds booleans, or bytes of which any but zero is true. A null in it drops the row, or
gives a null row with `null_mask="emit"`. A mask of another length raises ValueError.

>>> steppe.filter(pyarrow.array(["a", "b", "c"]), [True, None, True])  # ["a", "c"])");

  module.def(
      "filter_indices",
      [](Mask mask, std::optional<Context> const& given) {
        Context const context = given.value_or(Context{});
        return NamedColumn(
            filter_indices(mask.beside(given ? given->device() : Device{}, context), context));
      },
      "mask"_a, nb::kw_only(), context_keyword(), WithoutGil(),
      R"(The ascending int64 positions where `mask` is true. Gathering by them equals `filter`.

>>> steppe.filter_indices([True, None, True])  # [0, 2])");

  module.def("concatenate", concatenate_pieces, "pieces"_a, nb::kw_only(), "widen"_a = true,
             context_keyword(),
             R"(The rows of all `pieces`, which are all tables or all columns, in order.

Their types must match, or it raises TypeError. Names and metadata come from the first, but a
dictionary keeps its metadata only if all pieces agree on it. `widen` is as in `gather`.

>>> steppe.concatenate([pyarrow.array([1, 2]), pyarrow.array([3])])  # [1, 2, 3])");
}

}  // namespace steppe::python
