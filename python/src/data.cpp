// Table and Column, and their moves between devices.
#include "preview.hpp"
#include "protocols.hpp"

namespace steppe::python {
namespace {

NamedColumn as_column(Rows const& rows) {
  return std::visit([](auto const& data) { return NamedColumn(data); }, rows);
}

NamedColumn column_at(Table const& table, std::size_t position) {
  return {table.columns()[position], table.fields()[position]};
}

NamedColumn column_by_position(Table const& table, std::int64_t position) {
  std::int64_t const count = std::ssize(table.columns());
  if (position < -count || position >= count) {
    throw IndexError("Table: there is no column " + std::to_string(position) + " among " +
                     std::to_string(count));
  }
  return column_at(table, position < 0 ? position + count : position);
}

Table table_of_columns(nb::dict const& named) {
  TypeParameters parameters;
  std::vector<std::pair<std::string, Column>> pairs;
  for (auto const [name, object] : named) {
    if (!nb::isinstance<nb::str>(name)) throw TypeError("Table: a column's name must be a str");
    pairs.emplace_back(nb::cast<std::string>(name), [data = Data(object), &parameters] {
      nb::gil_scoped_release const no_gil;
      NamedColumn const column = as_column(data.load({}));
      parameters.fields.push_back(column.field());
      return column.rows();
    }());
    parameters.fields.back().name = pairs.back().first;
  }
  // The columns' metadata must stay, as Polars keeps its Enum and Categorical types there.
  ColumnData rows = Table(pairs).rows().data();
  rows.type = Type(TypeId::struct_, std::move(parameters));
  return Table(Column(std::move(rows)));
}

void construct_table(Table* self, nb::handle object) {
  if (nb::isinstance<nb::dict>(object)) {
    new (self) Table(table_of_columns(nb::borrow<nb::dict>(object)));
    return;
  }
  Data const data(object);
  nb::gil_scoped_release const no_gil;
  new (self) Table(as_column(data.load({})).table());
}

template <class Self>
Self sliced(Self const& self, nb::slice const& rows) {
  auto const [first, end, step, count] = rows.compute(self.rows().row_count());
  if (step != 1) throw ValueError("slice: the step must be 1; gather takes any rows");
  return self.with_rows(self.rows().slice(first, static_cast<std::int64_t>(count)));
}

/// There is at least one chunk, and the first gives its kind and name.
Rows moved(std::vector<Rows> const& chunks, Device device, Context const& context) {
  std::vector<Column> columns;
  columns.reserve(chunks.size());
  for (Rows const& chunk : chunks)
    columns.push_back(std::visit([](auto const& data) { return data.rows(); }, chunk));
  Column const whole = to_device(columns, device, context);
  return std::visit([&](auto const& first) { return Rows(first.with_rows(whole)); },
                    chunks.front());
}

struct ChunkIterator {
  Chunks next;
};

/// Binds a method of the Arrow PyCapsule interface, which lets a producer ignore the schema that
/// is asked for. Of any further keyword, it may ignore only a None.
template <class Self, class Export>
void def_export(nb::class_<Self>& type, char const* name, Export make, char const* doc) {
  type.def(
      name,
      [make](Self const& self, nb::handle /*requested_schema*/, nb::kwargs const& options) {
        for (auto const [option, value] : options) {
          if (value.is_none()) continue;
          PyErr_Format(PyExc_NotImplementedError, "to_arrow: unknown option %R", option.ptr());
          throw nb::python_error();
        }
        return make(self);
      },
      "requested_schema"_a.none() = nb::none(), "kwargs"_a, doc);
}

/// What tables and columns have in common.
template <class Self>
void bind_rows(nb::class_<Self>& type) {
  type.def("__len__", [](Self const& self) { return self.rows().row_count(); })
      .def("__getitem__", sliced<Self>, "Shares a range of rows.")
      .def("__repr__", [](Self const& self) { return preview(self); })
      .def_prop_ro(
          "device", [](Self const& self) { return self.rows().device().to_string(); },
          "Where the data is, such as 'cuda:0' or 'cpu'.")
      .def_prop_ro(
          "nbytes",
          [](Self const& self) {
            nb::gil_scoped_release const no_gil;
            return byte_count(self.rows());
          },
          "About the bytes that a move to another device carries.")
      .def(
          "to_host", [](Self const& self) { return self.with_rows(to_host(self.rows())); },
          WithoutGil(), "The same rows on the CPU.")
      .def("__arrow_c_schema__",
           [](Self const& self) { return export_schema(NamedColumn(self).field()); });
  def_export(type, "__arrow_c_array__", export_array<ArrowArray>, "Copies GPU data to the host.");
  def_export(type, "__arrow_c_stream__", export_stream<ArrowArrayStream>,
             "Copies GPU data to the host.");
  def_export(type, "__arrow_c_device_array__", export_array<ArrowDeviceArray>,
             "Shares the data where it is.");
  def_export(type, "__arrow_c_device_stream__", export_stream<ArrowDeviceArrayStream>,
             "Shares the data where it is.");
}

void bind_table(nb::module_& module) {
  nb::class_<Table> type(module, "Table", R"(Named columns of equal length on one device.

`Table(data)` shares any Arrow table or struct column, or a dict of columns, where it is. A table
is immutable. `len` counts its rows; a name or a position gives a column, and a slice gives rows.)");
  type.def("__init__", construct_table, "data"_a)
      .def("__getitem__", [](Table const& self,
                             std::string_view name) { return column_at(self, self.find(name)); })
      .def("__getitem__", column_by_position)
      .def_prop_ro(
          "names",
          [](Table const& self) {
            nb::list names;
            for (Field const& field : self.fields()) names.append(field.name);
            return names;
          },
          "The names of the columns, in order.");
  bind_rows(type);
}

void bind_column(nb::module_& module) {
  nb::class_<NamedColumn> type(module, "Column", R"(One Arrow array on one device.

`Column(data)` shares any Arrow array or DLPack tensor where it is. A column is immutable, and
keeps the name and metadata of the field that it came from.)");
  type.def(
          "__init__",
          [](NamedColumn* self, Data data) { new (self) NamedColumn(as_column(data.load({}))); },
          "data"_a, WithoutGil())
      .def_prop_ro(
          "name", [](NamedColumn const& self) { return self.field().name; },
          "The name of its field, which may be empty.")
      .def_prop_ro(
          "type", [](NamedColumn const& self) { return self.rows().type().to_string(); },
          "The type as text, such as 'list<item: string>'.")
      .def_prop_ro(
          "null_count",
          [](NamedColumn const& self) {
            nb::gil_scoped_release const no_gil;
            return self.rows().null_count();
          },
          "The nulls as Arrow counts them. The first use may wait for the device.")
      .def("__dlpack_device__", dlpack_device)
      .def("__dlpack__", export_dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "Shares numbers that have no nulls, read-only. Booleans are copied to a byte each.")
      .def(
          "__arrow_array__",
          [](nb::handle self, nb::handle /*type*/) {
            return nb::module_::import_("pyarrow").attr("chunked_array")(self).attr("chunk")(0);
          },
          "type"_a.none() = nb::none(),
          "Lets `pyarrow.array` take GPU data, which it cannot read through the device interface.");
  bind_rows(type);
}

}  // namespace

void bind_data(nb::module_& module) {
  bind_table(module);
  bind_column(module);

  module.def(
      "to_device",
      [](Data data, Word device, ContextArgument const& context) {
        Device const target = device ? Device::parse(*device) : context.device();
        Chunks const next = data.chunks();
        std::vector<Rows> chunks;
        while (auto chunk = next()) chunks.push_back(std::move(*chunk));
        return moved(chunks, target, context);
      },
      "data"_a, "device"_a = nb::none(), nb::kw_only(), context_keyword(), WithoutGil(),
      R"(The table or column `data` on `device`: shared if it is there already, and else copied.

`device` defaults to that of `context`, or to the first of `devices()`.

>>> table = steppe.to_device(pyarrow.table({"n": [1, 2]})))");

  // These two are for steppe.batches.
  nb::class_<ChunkIterator>(module, "_Chunks")
      .def(
          "__init__",
          [](ChunkIterator* self, Data data) { new (self) ChunkIterator{data.chunks()}; }, "data"_a,
          WithoutGil())
      .def("read", [](ChunkIterator const& self) { return self.next(); }, WithoutGil());
  module.def(
      "_join_on",
      [](std::vector<Rows> const& chunks, std::string_view device) {
        return moved(chunks, Device::parse(device), {});
      },
      "chunks"_a, "device"_a, WithoutGil());

  module.def(
      "to_host",
      [](Data data, ContextArgument const& context) {
        return data.apply({}, [&](auto const& rows) { return to_host(rows, context); });
      },
      "data"_a, nb::kw_only(), context_keyword(), WithoutGil(),
      "The table or column `data` on the CPU. `context` is that of the GPU it comes from.");
}

}  // namespace steppe::python
