// Keeps the state of each batch, and merges them all once the unmerged rows outnumber the merged
// ones. So a merge costs at most twice the rows that are new to it, total time is linear, and the
// rows held are at most about twice the groups.
#include <algorithm>

#include "exec/call.hpp"
#include "exec/portable.hpp"
#include "select/concatenate.hpp"
#include "select/widening.hpp"
#include "steppe/group_by.hpp"

namespace steppe {
namespace {

/// A state weighs this many rows more than it has, for its allocations.
constexpr int64_t rows_per_state = tuned(256, 4);

/// A merge of fewer rows costs no less.
constexpr int64_t least_merged_rows = tuned(1 << 14, 32);

Table joined(std::vector<Table> const& states, Context const& context) {
  if (states.empty()) throw ValueError("Aggregator: nothing has been added yet");
  if (states.size() == 1) return states[0];
  std::vector<Column> pieces;
  pieces.reserve(states.size());
  for (Table const& state : states) pieces.push_back(state.rows());
  // No aggregation reads the order of a dictionary, so a conflict is no reason to lose the batches.
  exec::Call call("Aggregator", context, states[0].device());
  return states[0].with_rows(
      select::concatenate(call, pieces, /*may_widen=*/true, select::OrderConflict::ignore));
}

bool needs_row_numbers(Aggregation const& aggregation) {
  Aggregate const function = aggregation.function;
  return function == Aggregate::first || function == Aggregate::last ||
         function == Aggregate::arg_min || function == Aggregate::arg_max;
}

}  // namespace

Aggregator::Aggregator(std::vector<std::string> keys, std::vector<Aggregation> aggregations,
                       GroupByOptions options, Context context)
    : keys_(std::move(keys)),
      aggregations_(std::move(aggregations)),
      options_(std::move(options)),
      context_(std::move(context)) {
  auto const is_column = [](auto const& owner) {
    return owner.where && std::holds_alternative<Column>(*owner.where);
  };
  if (is_column(options_) || std::ranges::any_of(aggregations_, is_column)) {
    throw ValueError("Aggregator: a mask must be the name of a column of each batch");
  }
}

void Aggregator::add(Table const& batch) {
  if (has_merged_ && !options_.first_row && std::ranges::any_of(aggregations_, needs_row_numbers)) {
    throw ValueError(
        "Aggregator: to add after a merge, give a first_row that keeps the new rows apart from the "
        "merged ones; first, last, arg_min and arg_max depend on the numbers of rows");
  }
  GroupByOptions options = options_;
  options.first_row = options_.first_row.value_or(0) + added_rows_;
  keep(group_by_partial(batch, keys_, aggregations_, options, context_));
  added_rows_ += batch.row_count();
}

void Aggregator::merge(Table const& state) {
  keep(group_by_merge(state, merge_options(), context_));
  has_merged_ = true;
}

Table Aggregator::state() const {
  return group_by_merge(joined(states_, context_), merge_options(), context_);
}

Table Aggregator::result() const {
  return group_by_final(joined(states_, context_), merge_options(), context_);
}

MergeOptions Aggregator::merge_options() const {
  return {options_.ordered, options_.cardinality, options_.plan};
}

void Aggregator::keep(Table state) {
  if (states_.empty()) return states_.push_back(std::move(state));
  // A state that does not fit is refused now, and not by a later merge.
  exec::Call const call("Aggregator", context_, states_[0].device());
  call.expect_device("the new batch", state.device());
  select::common_type(call, states_[0].rows().type(), state.rows().type(), 1);

  int64_t const unmerged_rows = unmerged_rows_ + state.row_count() + rows_per_state;
  if (unmerged_rows < greater(states_[0].row_count(), least_merged_rows)) {
    states_.push_back(std::move(state));
    unmerged_rows_ = unmerged_rows;
    return;
  }
  std::vector<Table> all = states_;
  all.push_back(std::move(state));
  states_ = {group_by_merge(joined(all, context_), merge_options(), context_)};
  unmerged_rows_ = 0;
}

}  // namespace steppe
