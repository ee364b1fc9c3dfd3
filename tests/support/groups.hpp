// What group_by should give, by plain loops over values on the host.
#pragma once

#include <gtest/gtest.h>

#include <variant>

#include "steppe/group_by.hpp"
#include "support/random.hpp"

namespace steppe::test {

using Int128 = __int128;

/// A null; an integer, a boolean or an unscaled decimal; a float; or any other value as text.
using Cell = std::variant<std::monostate, Int128, double, std::string>;

std::vector<Cell> cells_of(Column const& column);

/// The rows of a column as people write them, such as `[1, null, 2.5, nan]`. Decimals are unscaled.
std::string readable(Column const& column);

/// A decimal column of any width, from unscaled values.
Column decimals_of(Context const& context, Type const& type, std::vector<Int128> const& values);

/// Whether `actual` is what `group_by` of the other arguments should give. Sums of floats and
/// variances may be off by rounding.
testing::AssertionResult is_grouping(Table const& actual, Table const& table,
                                     std::vector<std::string> const& keys,
                                     std::vector<Aggregation> const& aggregations,
                                     GroupByOptions const& options = {});

/// No plan, and then each of them.
std::vector<std::optional<GroupByPlan>> every_plan();

/// A table with few distinct values in each column: keys "k" (int32), "wide" (int64) and "name"
/// (string), masks "keep" and "bytes", and a column for each kind of operand.
Table mixed_table(Context const& context, std::uint64_t seed, std::int64_t row_count,
                  std::int64_t key_count, double null_share = 0.2);

/// Each aggregation of each column of `mixed_table` that it fits, some of them filtered.
std::vector<Aggregation> every_aggregation();

/// How the rows of a large input fall to its keys.
enum class Spread : std::uint8_t { uniform, zipf, sorted, one_hot_key, late_growth, all_distinct };

/// Millions of rows, and their aggregates from one loop.
class LargeInput {
 public:
  LargeInput(Context const& context, std::int64_t row_count, std::int64_t key_count, Spread spread);

  /// "key" and "twin" (int64) and "name" (string) have equal groups; "value" has nulls.
  [[nodiscard]] Table const& table() const { return *table_; }
  static std::vector<Aggregation> aggregations();

  /// Whether `actual` has those aggregations and "key".
  [[nodiscard]] testing::AssertionResult matches(Table const& actual, bool is_ordered) const;

 private:
  struct Totals {
    std::int64_t rows = 0;
    std::int64_t first_row = 0;
    std::int64_t count = 0;
    std::int64_t sum = 0;
    std::int64_t least = 0;
    std::int64_t row_of_least = 0;
    double weight = 0;
  };

  std::optional<Table> table_;
  std::vector<Totals> totals_;
  std::int64_t group_count_ = 0;
};

}  // namespace steppe::test
