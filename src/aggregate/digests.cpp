// The functions of steppe/tdigest.hpp are here too, as they share the decoding of encoded columns.
#include "aggregate/digests.hpp"

#include "aggregate/decode.hpp"
#include "steppe/tdigest.hpp"

namespace steppe {
namespace aggregate {
namespace {

/// The aggregated column; or the digests of a state, whose fields are found by name.
Column input_of(exec::Call const& call, Source const& source) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): rows always come with their column
  if (!source.state) return *source.values;
  Column const& state = *source.state;
  auto const centroids = field_of(state, "centroids");
  auto const min = field_of(state, "min");
  auto const max = field_of(state, "max");
  if (centroids && min && max) {
    Column digests = digest::digests_of(*centroids, *min, *max);
    if (digest::is_digest(digests.type())) return digests;
  }
  call.fail<ValueError>("the state of '", source.spec.name,
                        "' needs the fields of a digest: 'centroids', 'min' and 'max'");
}

/// `column`, which must be what `function` takes, decoded and ready to be read.
Column argument_of(exec::Call& call, Aggregate function, Column column) {
  if (!accepts(function, column.type())) {
    call.fail<TypeError>(
        "needs ", function == Aggregate::tdigest ? "integers, floats or decimals" : "digests",
        ", not ", column.type().to_string());
  }
  read_column(call, column);
  Encoded const encoded{&column, true};
  decode(call, {&encoded, 1});
  return column;
}

}  // namespace

Digesting::Digesting(Pass& pass, Source const& source) : call_(pass.call()), spec_(source.spec) {
  Column const input = input_of(call_, source);
  Bitmap const present = pass.all_of_now(source.filter);
  pass.want_groups_of_rows();
  if (digest::is_digest(input.type())) {
    merge_.emplace(call_, input, present, spec_.name);
    sizes_ = pass.fold({Fold::add_integer, {merge_->row_sizes(), 8, Number::unsigned_integer}});
  } else {
    points_ = digest::points_of(call_, input, present);
    sizes_ = pass.fold({});
  }
}

Column Digesting::finish(Folded const& folded, bool gives_state) && {
  digest::Grouping const groups{folded.group_count, folded.groups_of_rows,
                                folded.words[folded.first_words[sizes_]]};
  digest::Scale const scale{spec_.parameter};
  Column digests =
      merge_ ? merge_->run(groups, scale) : digest::build(call_, std::move(points_), groups, scale);
  if (gives_state || spec_.function != Aggregate::percentile_approx) return digests;
  return digest::read_percentiles(call_, digests, spec_.percentiles);
}

}  // namespace aggregate

Column tdigest(Column const& values, int32_t max_centroids, Context const& context) {
  exec::Call call("tdigest", context, values.device());
  digest::Scale const scale = digest::checked_scale(call, max_centroids, {});
  Column const plain = aggregate::argument_of(call, Aggregate::tdigest, values);
  return digest::build(call, digest::points_of(call, plain, {}), {}, scale);
}

Column merge_tdigest(Column const& digests, int32_t max_centroids, Context const& context) {
  exec::Call call("merge_tdigest", context, digests.device());
  digest::Scale const scale = digest::checked_scale(call, max_centroids, {});
  Column const plain = aggregate::argument_of(call, Aggregate::merge_tdigest, digests);
  return digest::Merge(call, plain, {}, {}).run({}, scale);
}

Column percentile_approx(Column const& digests, std::vector<double> const& percentiles,
                         Context const& context) {
  exec::Call call("percentile_approx", context, digests.device());
  digest::check_percentiles(call, percentiles, {});
  return digest::read_percentiles(
      call, aggregate::argument_of(call, Aggregate::merge_tdigest, digests), percentiles);
}

}  // namespace steppe
