// T-digests of whole columns. group_by.cpp has the aggregations.
#include "binding.hpp"

namespace steppe::python {
namespace {

/// `operation(column)`, under the name of `data`. A table stands for the struct of its columns.
template <class Operation>
NamedColumn apply(Data const& data, Context const& context, Operation operation) {
  NamedColumn const input =
      std::visit([](auto const& rows) { return NamedColumn(rows); }, data.load(context));
  Column result = operation(input.rows());
  Field field{input.field().name, result.type()};
  return {std::move(result), std::move(field)};
}

void def_digesting(nb::module_& module, char const* name, decltype(&tdigest) function,
                   char const* argument, char const* doc) {
  module.def(
      name,
      [=](Data data, std::optional<std::int32_t> max_centroids, ContextArgument const& context) {
        return apply(data, context, [&](Column const& column) {
          return function(column, max_centroids.value_or(default_max_centroids), context);
        });
      },
      nb::arg(argument), "max_centroids"_a.none() = default_max_centroids, nb::kw_only(),
      context_keyword(), WithoutGil(), doc);
}

}  // namespace

void bind_tdigest(nb::module_& module) {
  def_digesting(module, "tdigest", tdigest, "values",
                R"(A column of one row: the t-digest of integers, floats or decimals.

Nulls and NaNs are skipped, and no values give an empty digest. `max_centroids`, from 10 to
1,000,000, bounds its size; the error of a percentile falls in proportion.

>>> steppe.tdigest(pyarrow.array([3, None, 1]))
... # [{centroids: [{mean: 1, weight: 1}, {mean: 3, weight: 1}], min: 1, max: 3}])");

  def_digesting(module, "merge_tdigest", merge_tdigest, "digests",
                R"(A column of one row: the t-digest of all that `digests` stand for.

Null and empty digests add nothing. Raises ValueError, naming the row, for a malformed one.

>>> steppe.merge_tdigest(steppe.concatenate([steppe.tdigest(part) for part in parts])))");

  module.def(
      "percentile_approx",
      [](Data data, std::vector<double> const& percentiles, ContextArgument const& context) {
        return apply(data, context, [&](Column const& digests) {
          return percentile_approx(digests, percentiles, context);
        });
      },
      "digests"_a, "percentiles"_a, nb::kw_only(), context_keyword(), WithoutGil(),
      R"(A list for each digest, with a value for each of `percentiles`; null for an empty digest.

Percentiles lie from 0 to 1, in any order. 0 and 1 give the minimum and the maximum. Raises
ValueError, naming the row, for one outside that range or for a malformed digest.

>>> steppe.percentile_approx(steppe.tdigest(pyarrow.array([1, 2, 3, 4])), [0.5, 1])  # [[2, 4]])");
}

}  // namespace steppe::python
