#include "aggregate/pass.hpp"

#include <bit>

#include "aggregate/membership.hpp"
#include "aggregate/rows.hpp"
#include "exec/clear.hpp"
#include "select/encoded.hpp"

namespace steppe::aggregate {
namespace {

constexpr Update first_row_of_group{.fold = Fold::minimum};

/// Digests need memory for every row anyway. Up to here a table with room for every row costs less
/// than an estimate of the groups, whose launches would depend on their number.
constexpr int64_t few_rows = tuned(1 << 21, 1 << 12);
/// Each slot of that table holds the states of all aggregations, so they must be as narrow as those
/// of a digest alone: the size of the group, and its first row.
constexpr int32_t few_words = 2;

constexpr Plan plan_of(GroupByPlan plan) { return static_cast<Plan>(plan); }
static_assert(plan_of(GroupByPlan::cached) == Plan::cached);
static_assert(plan_of(GroupByPlan::global) == Plan::global);
static_assert(plan_of(GroupByPlan::partitioned_cached) == Plan::partitioned_cached);
static_assert(plan_of(GroupByPlan::partitioned_global) == Plan::partitioned_global);

template <class... Member>
std::vector<std::uintptr_t> identity(Member... members) {
  auto const as_number = []<class T>(T member) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<std::uintptr_t>(member);
    } else {
      return static_cast<std::uintptr_t>(member);
    }
  };
  return {as_number(members)...};
}

std::vector<std::uintptr_t> identity_of(Update const& update) {
  auto const& [fold, operand, present, word_count, exponent, ranking, summaries] = update;
  Operand const& numbers = fold == Fold::best_row ? ranking.numbers : operand;
  return identity(fold, numbers.values, numbers.width, numbers.number, numbers.first_bit,
                  present.bytes, present.first_bit, word_count, ranking.text.values,
                  ranking.text.extra, ranking.text.width, ranking.prefers_greater, ranking.ties,
                  summaries.counts, summaries.means, summaries.squared_deviations);
}

}  // namespace

Conditions and_valid(Conditions conditions, Column const& column) {
  if (column.may_have_nulls() && column.known_null_count() != 0) {
    conditions.push_back({Bitmap::validity_of(column)});
  }
  return conditions;
}

Conditions and_true(Conditions conditions, Column const& mask) {
  ColumnData const& data = mask.data();
  conditions.push_back(data.type.id() == TypeId::boolean
                           ? Condition{Bitmap::of(data.values, data.row_offset)}
                           : Condition{.bytes = data.values.data() + data.row_offset});
  return and_valid(std::move(conditions), mask);
}

Pass::Pass(exec::Call& call, std::vector<Column> keys, int64_t row_count, Conditions where,
           MergeOptions const& options)
    : call_(call),
      keys_(std::move(keys)),
      row_count_(row_count),
      where_(std::move(where)),
      options_(options) {}

Bitmap Pass::all_of(Conditions const& conditions) {
  if (conditions.empty()) return {};
  if (conditions.size() == 1 && conditions[0].bytes == nullptr) return conditions[0].bits;
  Identity all;
  for (auto const& [bits, bytes] : conditions) {
    std::ranges::copy(identity(bits.bytes, bits.first_bit, bytes), std::back_inserter(all));
  }
  auto const [entry, is_new] = bitmaps_.try_emplace(std::move(all));
  if (is_new) {
    auto* const words = allocate_scratch<uint32_t>(bitmap_bytes(row_count_));
    auto const first = static_cast<int32_t>(conjoined_.size());
    conjoined_.insert(conjoined_.end(), conditions.begin(), conditions.end());
    conjunctions_.push_back({first, static_cast<int32_t>(conjoined_.size()), words});
    entry->second = {reinterpret_cast<uint8_t const*>(words)};
  }
  return entry->second;
}

Bitmap Pass::all_of_now(Conditions const& conditions) {
  Bitmap const all = all_of(conditions);
  combine_conditions();
  return all;
}

bool Pass::may_be_empty(Bitmap present) const {
  return present.bytes != nullptr || (keys_.empty() && (row_count_ == 0 || !where_.empty()));
}

Operand Pass::narrowed(Operand operand) {
  if (operand.width <= 8) return operand;
  double const*& doubles = doubles_[identity(operand.values, operand.width)];
  if (doubles == nullptr) {
    doubles = roundings_.emplace_back(operand, allocate_scratch<double>(row_count_ * 8)).to;
  }
  return {doubles, 8, Number::floating};
}

keys::TextColumn Pass::text_of(Column const& column) {
  using Form = keys::TextColumn::Form;
  ColumnData const& data = column.data();
  if (data.type.layout() == Layout::bytes) {
    Integers const offsets = Integers::offsets_of(column);
    return {data.values.data(), offsets.data, offsets.width, Form::offsets};
  }
  int const width = data.type.byte_width();
  std::byte const* const values = data.values.data() + data.row_offset * width;
  if (data.type.layout() == Layout::fixed) return {values, nullptr, width, Form::fixed};
  std::vector<std::byte const*> addresses(data.view_data.size());
  std::ranges::transform(data.view_data, addresses.begin(), &Buffer::data<std::byte>);
  scratch_.push_back(call_.upload<std::byte const*>(addresses));
  return {values, scratch_.back().data(), width, Form::views};
}

int Pass::fold(Update const& update) {
  auto const [entry, is_new] = update_numbers_.try_emplace(identity_of(update), updates_.size());
  if (is_new) updates_.push_back(update);
  return entry->second;
}

int Pass::fold_exactly(Addends const& addends, BitRange bounds, std::string const& owner) {
  auto const next = static_cast<int>(updates_.size());
  if (addends.floats.number != Number::floating) {
    updates_.push_back({.fold = Fold::add_integer, .present = addends.present});
  } else if (int const shared = fold({Fold::add_exact, addends.floats, addends.present});
             shared != next) {
    return shared;
  }
  addends_.push_back(addends);
  exact_sums_.push_back({next, bounds, owner});
  return next;
}

Members Pass::members_of(Column const& column, Conditions conditions, bool needs_columns) {
  conditions.insert(conditions.end(), where_.begin(), where_.end());
  Bitmap const where = all_of_now(conditions);
  std::vector<Column> columns = keys_;
  columns.push_back(column);
  keys::Keys pairs(call_, columns, row_count_);
  // Columns come from the keys alone, and marks from the first rows.
  Request of_pairs = request(where, {&first_row_of_group, needs_columns ? 0U : 1U});
  of_pairs.cardinality.reset();
  Groups const groups = fold_groups(call_, pairs, of_pairs);
  if (needs_columns) return {{}, pairs.decode(groups.keys, groups.count)};
  Buffer const first_rows = groups.count > 0 ? groups.words[0] : Buffer{};
  scratch_.push_back(mark(call_, {first_rows, groups.count, row_count_}));
  return {Bitmap::of(scratch_.back(), 0), {}};
}

void Pass::combine_conditions() {
  combine(call_, conjunctions_, conjoined_, row_count_);
  conjunctions_.clear();
  conjoined_.clear();
}

void Pass::size_exact_sums() {
  std::vector<BitRange> const ranges = measure(call_, addends_, row_count_);
  int const carry_bits = std::bit_width(static_cast<uint64_t>(row_count_));
  std::vector<Alignment> alignments;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    auto const& [number, bounds, owner] = exact_sums_[i];
    BitRange range = ranges[i].is_empty() ? BitRange{0, 0} : ranges[i];
    if (range.low < bounds.low || range.high > bounds.high) {
      call_.fail<ValueError>("the state of '", owner, "' holds a total that no input can have");
    }
    if (bounds.low == 0) range.low = 0;  // the totals of integers count ones
    Update& update = updates_[number];
    update.exponent = range.low;
    update.word_count = divide_up(lesser(range.high + carry_bits, bounds.high) - range.low + 1, 64);
    if (update.fold == Fold::add_exact) {
      ++update.word_count;
      continue;
    }
    auto* const words = allocate_scratch<uint64_t>(row_count_ * update.word_count * 8);
    update.operand = {words, update.word_count * 8, Number::signed_integer};
    alignments.push_back({addends_[i], update.word_count, update.exponent, words});
  }
  align(call_, alignments, row_count_);
}

Request Pass::request(Bitmap where, std::span<Update const> updates) const {
  Request request{where, updates, options_.cardinality};
  if (options_.plan) request.forced_plan = plan_of(*options_.plan);
  return request;
}

void Pass::put_in_order(Groups& groups, int first_row_word) const {
  Buffer const order = order_of(call_, {groups.words[first_row_word], groups.count, row_count_});
  groups.words.push_back(std::move(groups.keys));
  std::vector<select::Picks> picks;
  for (Buffer const& words : groups.words) {
    ColumnData data{TypeId::uint64, call_.device(), groups.count};
    data.values = words;
    picks.push_back({Column::unchecked(std::move(data)), order, groups.count, false});
  }
  std::ranges::transform(select::gather_children(call_, picks, false), groups.words.begin(),
                         [](Column const& words) { return words.data().values; });
  groups.keys = std::move(groups.words.back());
  groups.words.pop_back();
}

Folded Pass::run() && {
  bool const is_ordered = options_.ordered && !keys_.empty();
  int const first_rows = is_ordered ? fold(first_row_of_group) : 0;
  Bitmap const where = all_of_now(where_);
  round_to_doubles(call_, roundings_, row_count_);
  size_exact_sums();

  Folded folded{.updates = std::move(updates_)};
  int32_t word_count = 0;
  for (Update const& update : folded.updates) {
    folded.first_words.push_back(std::exchange(word_count, word_count + update.word_count));
  }

  keys::Keys keys(call_, keys_, row_count_);
  Request wanted = request(where, folded.updates);
  bool const is_small = row_count_ <= few_rows && word_count <= few_words;
  if (wants_groups_of_rows_ && !keys_.empty() && is_small && !wanted.cardinality) {
    wanted.cardinality = row_count_;
    wanted.forced_plan = wanted.forced_plan.value_or(Plan::global);
  }
  Groups groups = fold_groups(call_, keys, wanted);
  if (is_ordered && groups.count > 1) put_in_order(groups, folded.first_words[first_rows]);
  if (wants_groups_of_rows_ && row_count_ > 0 && (groups.count > 1 || where.bytes != nullptr)) {
    folded.groups_of_rows = groups_of_rows(call_, keys, where, groups);
  }
  scratch_.clear();
  folded.keys = keys.decode(groups.keys, groups.count);
  if (groups.count == 0) {
    groups.count = keys_.empty() ? 1 : 0;
    Buffer const zeros = call_.allocate(word_count * int64_t{8});
    exec::clear(call_, zeros);
    groups.words.clear();
    for (int64_t i = 0; i < word_count; ++i) groups.words.emplace_back(zeros, i * 8, 8);
  }
  folded.group_count = groups.count;
  folded.words = std::move(groups.words);
  return folded;
}

}  // namespace steppe::aggregate
