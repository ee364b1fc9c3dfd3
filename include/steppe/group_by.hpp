// Aggregating the rows that share a key: at once, in steps, or from a stream of batches.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "steppe/column.hpp"
#include "steppe/context.hpp"
#include "steppe/table.hpp"
#include "steppe/tdigest.hpp"

namespace steppe {

/// Nulls are skipped, and a group with no values gives null, except that counts give 0.
/// Dictionary and run-end columns are aggregated by value.
enum class Aggregate : std::uint8_t {
  count,           ///< int64: the values that are not null
  count_all,       ///< int64: the rows; it needs no column
  count_distinct,  ///< int64: the values that differ as keys do
  sum,             ///< int64, uint64, float64, duration, or a decimal of 38 digits (decimal256: 76)
  mean,            ///< float64, or a decimal with four more places, rounded half away from zero
  min,             ///< the input's type; NaN is above infinity, and -0.0 below +0.0
  max,             ///< likewise
  arg_min,         ///< int64: the earliest row that holds the minimum
  arg_max,         ///< likewise
  variance,        ///< float64; null for no more values than `ddof`
  stddev,          ///< likewise
  first,           ///< the input's type, in input order
  last,            ///< likewise
  any,             ///< boolean
  all,             ///< likewise
  // As in steppe/tdigest.hpp. A group with no values has an empty digest.
  tdigest,            ///< a digest of numbers
  merge_tdigest,      ///< a digest of digests
  percentile_approx,  ///< list<float64>: the `percentiles` of numbers or of digests
};

/// For example "count_all".
std::string_view to_string(Aggregate function);

/// The inverse of `to_string`. Throws ValueError, listing the names, for any other text.
Aggregate parse_aggregate(std::string_view name);

/// What a sum or a decimal mean does if its exact value does not fit its type.
enum class Overflow : std::uint8_t {
  raise,  ///< throws OverflowError, naming the aggregation
  null,   ///< gives a null
  wrap,   ///< integers wrap modulo 2^64, and decimals keep their sign and their lowest digits
};

/// A column with a row for each of the table's, or the name of one of its columns. It is boolean,
/// or int8 or uint8 with any non-zero byte true. A null counts as false.
using Mask = std::variant<Column, std::string>;

struct Aggregation {
  std::string column;
  Aggregate function;
  /// Default: "score_mean" for the mean of "score", and "count_all" with no column.
  std::string name{};
  /// As SQL's FILTER: other rows are left out of this aggregation, and their groups remain.
  std::optional<Mask> where{};
  std::int32_t ddof = 1;                               ///< variance and stddev
  bool skip_nulls = true;                              ///< first and last
  Overflow overflow = Overflow::raise;                 ///< sum and mean
  std::int32_t max_centroids = default_max_centroids;  ///< the three that make digests
  std::vector<double> percentiles{};  ///< percentile_approx, which needs at least one
};

enum class NullKeys : std::uint8_t {
  keep,  ///< null is a key like any other
  drop,  ///< a row with a null in any key column is left out
};

/// Where rows meet their groups. Every plan gives the same answer.
enum class GroupByPlan : std::uint8_t {
  cached,              ///< in on-chip tables, and in the global one when those are full
  global,              ///< in one global table
  partitioned_cached,  ///< partitioned by key, then as `cached`
  partitioned_global,  ///< partitioned by key, then as `global`
};

struct GroupByOptions {
  /// Other rows are left out, and groups with none left vanish.
  std::optional<Mask> where{};
  NullKeys null_keys = NullKeys::keep;
  /// Lists the groups by first appearance.
  bool ordered = false;
  /// Sums floats exactly and rounds once, so that `sum` and `mean` have the same bits for any
  /// order of rows, any split into steps and any device.
  bool deterministic = false;
  /// A guess at the number of groups, which spares a sample. It never changes the answer.
  std::optional<std::int64_t> cardinality{};
  /// Forces a plan, for tests and benchmarks.
  std::optional<GroupByPlan> plan{};
  /// The number of the table's first row within some larger input. `arg_min` and `arg_max` count
  /// from it, and with it the states of `first` and `last` merge in any order.
  std::optional<std::int64_t> first_row{};
};

/// A row for each distinct combination of `keys`: the keys, then a column for each aggregation.
/// Keys may have any type. All NaNs are one key, and so are both zeros. With no keys there is
/// exactly one row. Throws KeyError for an unknown column, TypeError for an aggregation that does
/// not fit its column, and ValueError if two columns of the result would share a name.
///
///     group_by({k: [a, b, a], v: [1, 2, 3]}, {"k"}, {{"v", Aggregate::sum}})
///         == {k: [a, b], v_sum: [4, 2]}
Table group_by(Table const& table, std::vector<std::string> const& keys,
               std::vector<Aggregation> const& aggregations, GroupByOptions const& options = {},
               Context const& context = {});

/// As `group_by`, but gives a *state*: a plain table of the keys and a struct column for each
/// aggregation, which its names and types describe in full (see docs/formats.md). States may be
/// stored, moved between devices, concatenated and split by key.
Table group_by_partial(Table const& table, std::vector<std::string> const& keys,
                       std::vector<Aggregation> const& aggregations,
                       GroupByOptions const& options = {}, Context const& context = {});

/// As in GroupByOptions. The others were settled when the state was made.
struct MergeOptions {
  bool ordered = false;
  std::optional<std::int64_t> cardinality{};
  std::optional<GroupByPlan> plan{};
};

/// An equivalent state, in which the rows that share a key are combined. To merge several states,
/// concatenate them first. Throws ValueError if `state` is not one.
Table group_by_merge(Table const& state, MergeOptions const& options = {},
                     Context const& context = {});

/// What `group_by` gives for all the rows behind `state`, which need not be merged.
Table group_by_final(Table const& state, MergeOptions const& options = {},
                     Context const& context = {});

/// `group_by` over batches of one schema, in memory that follows the groups and not the rows.
/// A call that throws leaves it as it was. One thread may use it at a time.
///
///     Aggregator totals({"k"}, {{"v", Aggregate::sum}});
///     for (Table const& batch : batches) totals.add(batch);
///     Table const result = totals.result();
class Aggregator {
 public:
  /// Masks must be given by name. Rows are numbered across batches, from `options.first_row` or 0.
  Aggregator(std::vector<std::string> keys, std::vector<Aggregation> aggregations,
             GroupByOptions options = {}, Context context = {});

  /// `first`, `last`, `arg_min` and `arg_max` need the numbers of rows. With any of them, adding
  /// after a `merge` throws ValueError unless `options.first_row` says where the new rows belong.
  void add(Table const& batch);

  /// Takes in the `state` of another aggregator, or of `group_by_partial` with a `first_row`.
  /// The range of its row numbers must not overlap any other, merged or added, or else `first`,
  /// `last`, `arg_min` and `arg_max` may choose the wrong row.
  void merge(Table const& state);

  /// The state, and the result, of all so far; more may follow. With nothing yet, not even an empty
  /// batch, the types are unknown and these throw ValueError.
  [[nodiscard]] Table state() const;
  [[nodiscard]] Table result() const;

 private:
  void keep(Table state);
  [[nodiscard]] MergeOptions merge_options() const;

  std::vector<std::string> keys_;
  std::vector<Aggregation> aggregations_;
  GroupByOptions options_;
  Context context_;
  std::vector<Table> states_;
  std::int64_t unmerged_rows_ = 0;
  std::int64_t added_rows_ = 0;
  bool has_merged_ = false;
};

}  // namespace steppe
