// Group-by, its steps, the streaming aggregator and approximate distinct counts.
#include <mutex>

#include "binding.hpp"

namespace steppe::python {
namespace {

using Keys = std::variant<std::string, std::vector<std::string>>;
using Flag = std::optional<bool>;
using Number = std::optional<std::int64_t>;

struct Query {
  std::vector<std::string> keys;
  std::vector<Aggregation> aggregations;
  GroupByOptions options;
};

Table table_of(Data const& data, std::string const& caller, Context const& context) {
  Rows const rows = data.load(context);
  if (auto const* const table = std::get_if<Table>(&rows)) return *table;
  auto const& column = std::get<NamedColumn>(rows);
  if (column.rows().type().id() == TypeId::struct_) return column.table();
  throw TypeError(caller + ": needs a table, not a column of " + column.rows().type().to_string());
}

std::optional<GroupByPlan> plan_of(Word plan, std::string const& caller) {
  if (!plan) return {};
  return choose<GroupByPlan>(plan, caller + ": plan",
                             {"cached", "global", "partitioned_cached", "partitioned_global"});
}

/// Reads masks and aggregations for a call on `device`. Needs the GIL.
struct QueryReader {
  std::string const& caller;
  Device device;
  Context const& context;

  [[nodiscard]] std::optional<steppe::Mask> mask(nb::handle where) const {
    if (where.is_none()) return {};
    if (nb::isinstance<nb::str>(where)) return nb::cast<std::string>(where);
    Mask const rows(where);
    nb::gil_scoped_release const no_gil;
    return rows.beside(device, context);
  }

  template <class T>
  [[nodiscard]] T member(nb::handle aggregation, char const* name) const {
    nb::object const object = aggregation.attr(name);
    if (T value; nb::try_cast(object, value)) return value;
    throw TypeError(caller + ": an aggregation's " + name + " cannot be " +
                    nb::repr(object).c_str());
  }

  [[nodiscard]] Aggregation aggregation(nb::handle item) const {
    using Text = std::optional<std::string>;
    auto const column = member<Text>(item, "column");
    auto const function = member<std::string>(item, "function");
    Aggregate const aggregate = parse_aggregate(function);
    if (!column && aggregate != Aggregate::count_all) {
      throw ValueError(caller + ": " + function + " needs a column");
    }
    return {
        column.value_or(""),
        aggregate,
        member<Text>(item, "name").value_or(""),
        mask(nb::getattr(item, "where")),
        member<std::optional<std::int32_t>>(item, "ddof").value_or(1),
        member<Flag>(item, "skip_nulls").value_or(true),
        choose<Overflow>(member<Text>(item, "overflow"), caller + ": overflow",
                         {"raise", "null", "wrap"}),
        member<std::optional<std::int32_t>>(item, "max_centroids").value_or(default_max_centroids),
        member<std::optional<std::vector<double>>>(item, "percentiles")
            .value_or(std::vector<double>{})};
  }

  [[nodiscard]] std::vector<Aggregation> aggregations(nb::iterable const& items) const {
    nb::object const long_form = nb::module_::import_("steppe._aggregation").attr("Aggregation");
    std::vector<Aggregation> all;
    for (nb::handle const item : items) {
      bool const is_pair =
          (nb::isinstance<nb::tuple>(item) || nb::isinstance<nb::list>(item)) && nb::len(item) == 2;
      if (!is_pair && !nb::isinstance(item, long_form)) {
        throw TypeError(caller + ": each aggregation is a (column, function) pair or a " +
                        "steppe.Aggregation, not " + nb::repr(item).c_str());
      }
      all.push_back(aggregation(is_pair ? long_form(*item) : nb::borrow(item)));
    }
    return all;
  }
};

/// Defines a function that takes a `First`, and then the arguments that make a Query. It calls
/// `use(first, read, context)` with the GIL, where `read(device)` gives that query.
template <class First, class Scope, class Use, class... Extras>
void def_query(Scope& scope, char const* name, std::string const& caller, Use use,
               Extras const&... extras) {
  scope.def(
      name,
      [caller, use](First first, Keys const& keys, nb::iterable const& aggregations,
                    nb::handle where, Word null_keys, Flag ordered, Flag deterministic,
                    Number cardinality, Number first_row, Word plan,
                    ContextArgument const& context) {
        auto const read = [&](Device device) {
          QueryReader const reader{caller, device, context};
          auto const* const key = std::get_if<std::string>(&keys);
          return Query{key != nullptr ? std::vector{*key} : std::get<1>(keys),
                       reader.aggregations(aggregations),
                       {reader.mask(where),
                        choose<NullKeys>(null_keys, caller + ": null_keys", {"keep", "drop"}),
                        ordered.value_or(false), deterministic.value_or(false), cardinality,
                        plan_of(plan, caller), first_row}};
        };
        return use(first, read, context);
      },
      extras..., "keys"_a, "aggregations"_a = nb::tuple(), nb::kw_only(),
      "where"_a.none() = nb::none(), "null_keys"_a = "keep", "ordered"_a = false,
      "deterministic"_a = false, "cardinality"_a = nb::none(), "first_row"_a = nb::none(),
      "plan"_a = nb::none(), context_keyword());
}

void def_over_rows(nb::module_& module, char const* name, decltype(&group_by) step,
                   char const* doc) {
  auto const use = [=](Data const& data, auto const& read, Context const& context) {
    Table const table = [&] {
      nb::gil_scoped_release const no_gil;
      return table_of(data, name, context);
    }();
    Query const query = read(table.device());
    nb::gil_scoped_release const no_gil;
    return step(table, query.keys, query.aggregations, query.options, context);
  };
  def_query<Data>(module, name, name, use, doc, "table"_a);
}

void def_over_state(nb::module_& module, char const* name, decltype(&group_by_merge) step,
                    char const* doc) {
  module.def(
      name,
      [=](Data state, Flag ordered, Number cardinality, Word plan, ContextArgument const& context) {
        MergeOptions const options{ordered.value_or(false), cardinality, plan_of(plan, name)};
        return step(table_of(state, name, context), options, context);
      },
      "state"_a, nb::kw_only(), "ordered"_a = false, "cardinality"_a = nb::none(),
      "plan"_a = nb::none(), context_keyword(), WithoutGil(), doc);
}

/// An Aggregator that threads take turns at. They must wait without the GIL, which the one at work
/// needs for a memory resource written in Python.
class SharedAggregator {
 public:
  SharedAggregator(Query query, Context const& context)
      : context_(context),
        aggregator_(std::move(query.keys), std::move(query.aggregations), std::move(query.options),
                    context) {}

  template <void (Aggregator::*Method)(Table const&)>
  void take(Data data) {
    Table const table = table_of(data, "Aggregator", context_);
    std::scoped_lock const turn(mutex_);
    (aggregator_.*Method)(table);
  }

  template <Table (Aggregator::*Method)() const>
  Table give() {
    std::scoped_lock const turn(mutex_);
    return (aggregator_.*Method)();
  }

 private:
  Context context_;
  std::mutex mutex_;
  Aggregator aggregator_;
};

void bind_aggregator(nb::module_& module) {
  nb::class_<SharedAggregator> type(
      module, "Aggregator",
      R"(`group_by` over batches of one schema, in memory that follows the groups and not the rows.

Masks are given by name. Rows are numbered across batches, in the order of the calls to `add`.
Threads may share an aggregator, and a call that raises leaves it as it was.

>>> totals = steppe.Aggregator("k", [("v", "sum")])
>>> for batch in batches: totals.add(batch)
>>> totals.result())");
  def_query<SharedAggregator*>(
      type, "__init__", "Aggregator",
      [](SharedAggregator* self, auto const& read, Context const& context) {
        new (self) SharedAggregator(read(Device{}), context);
      });
  type.def("add", &SharedAggregator::take<&Aggregator::add>, "batch"_a, WithoutGil(),
           "Takes in the rows of a table. All batches must be on one device.")
      .def("merge", &SharedAggregator::take<&Aggregator::merge>, "state"_a, WithoutGil(),
           "Takes in the state of another aggregator, or of `group_by_partial` with a `first_row`.")
      .def("state", &SharedAggregator::give<&Aggregator::state>, WithoutGil(),
           "The merged state of all so far. Raises ValueError if nothing has been added.")
      .def("result", &SharedAggregator::give<&Aggregator::result>, WithoutGil(),
           "What `group_by` gives for all so far. Raises ValueError if nothing has been added.");
}

}  // namespace

void bind_group_by(nb::module_& module) {
  def_over_rows(module, "group_by", group_by,
                R"(A row for each distinct combination of `keys`: the keys, then the aggregations.

`keys` names one column or several, of any type; with none there is exactly one row. An aggregation
is a `(column, function)` pair or a `steppe.Aggregation`. `where` is a mask, or the name of one,
that leaves rows out. Null is a key like any other unless `null_keys="drop"`.

`ordered` lists the groups by first appearance. `deterministic` sums floats exactly, to the same
bits for any order of rows and any device. `first_row` is the number from which "arg_min" and
"arg_max" count. `cardinality` guesses the number of groups, and `plan` forces a plan for tests and
benchmarks; neither changes the answer.

Raises KeyError for an unknown column, TypeError for an aggregation that does not fit its column,
and OverflowError for a sum that does not fit its type.

>>> steppe.group_by(pyarrow.table({"k": ["a", "b", "a"], "v": [1, 2, 3]}), "k", [("v", "sum")])
... # k: ["a", "b"], v_sum: [4, 2])");

  def_over_rows(module, "group_by_partial", group_by_partial,
                R"(As `group_by`, but gives a state for `group_by_merge` or `group_by_final`.

A state is a plain table that may be stored, moved between devices, concatenated and split by key.
With `first_row`, the number of the table's first row in the whole input, states merge in any order.

>>> states = [steppe.group_by_partial(part, "k", [("v", "mean")]) for part in parts])");

  def_over_state(module, "group_by_merge", group_by_merge,
                 R"(An equivalent state, in which the rows that share a key are combined.

Raises ValueError if `state` is not one.

>>> state = steppe.group_by_merge(steppe.concatenate(states)))");

  def_over_state(module, "group_by_final", group_by_final,
                 R"(What `group_by` gives for all the rows behind `state`, which need not be merged.

>>> steppe.group_by_final(steppe.concatenate(states)))");

  bind_aggregator(module);

  module.def(
      "approx_count_distinct",
      [](Data data, ContextArgument const& context) {
        Rows const rows = data.load(context);
        auto const* const table = std::get_if<Table>(&rows);
        return table != nullptr ? approx_count_distinct(*table, context)
                                : approx_count_distinct(std::get<1>(rows).rows(), context);
      },
      "data"_a, nb::kw_only(), context_keyword(), WithoutGil(),
      R"(About the number of distinct values in a column, or of distinct rows in a table.

Values are equal as the keys of `group_by` are. A column's nulls do not count, and a table's do.
The standard error is 0.8%, and the answer is the same on every device.

>>> steppe.approx_count_distinct(pyarrow.array(["a", "b", None, "a"]))  # 2)");
}

}  // namespace steppe::python
