// Inputs for the tests of t-digests, and their oracle: the sorted values themselves.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "steppe/table.hpp"

namespace steppe::test {

enum class Values : std::uint8_t {
  uniform,
  exponential,
  heavy_tailed,
  sorted,
  tied,
  clustered,  ///< a few narrow clusters, far apart
  extreme,    ///< mixed with infinities, NaNs and the largest doubles
};

inline constexpr Values all_values[]{Values::uniform, Values::exponential, Values::heavy_tailed,
                                     Values::sorted,  Values::tied,        Values::clustered,
                                     Values::extreme};

std::vector<double> draw_values(Values spread, std::int64_t count);

/// From 0 up to `groups`, evenly or with most rows in the first few.
std::vector<std::int64_t> draw_keys(std::int64_t groups, std::int64_t count, bool is_skewed);

/// `row % period` for each row.
std::vector<std::int64_t> cycling_keys(std::int64_t period, std::int64_t count);

/// Values, and for each the key of its group.
struct Sample {
  std::vector<std::int64_t> keys;
  std::vector<double> values;

  /// The columns "k" and "v".
  [[nodiscard]] Table table(Context const& context) const;

  /// Whether the last column of `result` has a sound digest for each group, whose percentiles are
  /// within `slack` times the error bound. Without a column "k", all values are one group.
  [[nodiscard]] testing::AssertionResult fits(Table const& result, int max_centroids,
                                              double slack = 1) const;
};

}  // namespace steppe::test
