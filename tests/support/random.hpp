// Seeded random columns, as awkward as Arrow allows: sliced at every depth, with garbage beneath
// their nulls.
#pragma once

#include <random>
#include <vector>

#include "steppe/column.hpp"

namespace steppe::test {

struct Recipe {
  /// At 0, columns have no validity buffer.
  double null_share = 0.2;
  /// Strings and lists have up to this many elements, and lists within lists only a few.
  std::int64_t usual_length = 12;
  /// About this many of a column's rows have up to `long_length` instead.
  int long_rows = 0;
  std::int64_t long_length = 0;
  bool is_sliced = true;
};

class Random {
 public:
  Random(Context context, std::uint64_t seed) : context_(std::move(context)), generator_(seed) {}

  /// From 0 up to, but not including, `limit`.
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(generator_() % limit); }

  std::vector<std::int64_t> rows(std::int64_t count, std::int64_t limit);

  /// Bits of which about `share` are set. Equal bits come in runs of `run_length` or more.
  std::vector<bool> bits(std::int64_t count, double share, std::int64_t run_length = 1);

  Column column(Type const& type, std::int64_t row_count, Recipe const& recipe = {});

  /// A struct of common types, flat and nested, in a random order.
  Type wide_struct(int field_count);

 private:
  std::vector<char> letters(std::int64_t count);
  std::vector<std::int64_t> offsets(std::int64_t row_count, Recipe const& recipe);
  Buffer integers(std::vector<std::int64_t> const& values, int width);
  void fill(ColumnData& data, Recipe const& recipe);
  void fill_views(ColumnData& data, Recipe const& recipe);
  void fill_lists(ColumnData& data, Recipe recipe);
  void fill_union(ColumnData& data, Recipe const& recipe);
  void fill_runs(ColumnData& data, Recipe const& recipe);

  Context context_;
  std::mt19937_64 generator_;
};

/// Row counts on both sides of a byte, a word, a warp's words and the tiles, shrunk or not.
std::vector<std::int64_t> seam_sizes();

/// Fixed-width types of 1, 2, 4, 8, 16 and 32 bytes, and of two odd widths.
std::vector<Type> every_width();

/// A type for each layout and offset width, and a few that nest them.
std::vector<Type> every_layout();

}  // namespace steppe::test
