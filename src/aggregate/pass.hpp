// Collects what all the aggregations of a call need, and folds the input once for them all.
//
// A request returns at once, with a number or an address to refer to it by, and equal requests
// share one answer. The work is done in `run`, in launches that do not grow with the requests.
#pragma once

#include <map>

#include "aggregate/engine.hpp"
#include "aggregate/prepare.hpp"
#include "steppe/group_by.hpp"

namespace steppe::aggregate {

/// All of them must hold.
using Conditions = std::vector<Condition>;

/// `conditions`, and that `column` is not null.
Conditions and_valid(Conditions conditions, Column const& column);

/// `conditions`, and that `mask`, of booleans or bytes, is true.
Conditions and_true(Conditions conditions, Column const& mask);

/// The groups, and what became of each update.
struct Folded {
  int64_t group_count = 0;
  std::vector<Column> keys{};
  std::vector<Update> updates{};
  /// The words of each update start here.
  std::vector<int32_t> first_words{};
  std::vector<Buffer> words{};
  /// If asked for, as in membership.hpp; or nothing, if there is one group and it has every row.
  Buffer groups_of_rows{};
};

/// The distinct values of a column within each group.
struct Members {
  /// The first row of each.
  Bitmap rows;
  /// If asked for: the key columns and then the value, with a row for each.
  std::vector<Column> columns;
};

class Pass {
 public:
  /// Only the rows that meet `where` take part.
  Pass(exec::Call& call, std::vector<Column> keys, int64_t row_count, Conditions where,
       MergeOptions const& options);

  [[nodiscard]] exec::Call& call() const { return call_; }
  [[nodiscard]] int64_t row_count() const { return row_count_; }

  /// Costs nothing for a single bitmap.
  Bitmap all_of(Conditions const& conditions);

  /// The same, for a kernel that reads it before `run`.
  Bitmap all_of_now(Conditions const& conditions);

  void want_groups_of_rows() { wants_groups_of_rows_ = true; }

  /// Whether a group may have none of the `present` rows.
  [[nodiscard]] bool may_be_empty(Bitmap present) const;

  /// `operand`, as doubles if it is wider than a word.
  Operand narrowed(Operand operand);

  keys::TextColumn text_of(Column const& column);

  /// Returns the update's place in `Folded::updates`.
  int fold(Update const& update);

  /// An exact sum, with as many words as the addends turn out to need. If they reach outside
  /// `bounds`, `run` throws a ValueError that names `owner`.
  int fold_exactly(Addends const& addends, BitRange bounds, std::string const& owner);

  /// Unlike the other requests, this takes a pass over the input of its own.
  Members members_of(Column const& column, Conditions conditions, bool needs_columns);

  /// With no keys there is always one group.
  Folded run() &&;

 private:
  /// The members of a request, as numbers.
  using Identity = std::vector<std::uintptr_t>;

  struct ExactSum {
    int update;
    BitRange bounds;
    std::string owner;
  };

  template <class T>
  T* allocate_scratch(int64_t bytes) {
    return exec::writable<T>(scratch_.emplace_back(call_.allocate(bytes)));
  }

  void combine_conditions();
  void size_exact_sums();
  [[nodiscard]] Request request(Bitmap where, std::span<Update const> updates) const;
  void put_in_order(Groups& groups, int first_row_word) const;

  exec::Call& call_;
  std::vector<Column> keys_;
  int64_t row_count_;
  Conditions where_;
  MergeOptions options_;
  std::vector<Buffer> scratch_;
  bool wants_groups_of_rows_ = false;

  std::map<Identity, Bitmap> bitmaps_;
  std::vector<Conjunction> conjunctions_;
  Conditions conjoined_;

  std::map<Identity, double const*> doubles_;
  std::vector<Rounding> roundings_;

  std::map<Identity, int> update_numbers_;
  std::vector<Update> updates_;
  std::vector<Addends> addends_;
  std::vector<ExactSum> exact_sums_;
};

}  // namespace steppe::aggregate
