#include "support/digests.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "steppe/interop.hpp"
#include "steppe/tdigest.hpp"
#include "support/columns.hpp"

namespace steppe::test {
namespace {

using std::int64_t;

constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<double> const percentiles{0,   1e-4, 0.003, 0.02, 0.05, 0.11, 0.2,   0.31,   0.42, 0.5,
                                      0.6, 0.68, 0.77,  0.85, 0.93, 0.98, 0.997, 0.9999, 1};

double draw_value(Values spread, std::mt19937_64& random, int64_t row) {
  double const unit = std::uniform_real_distribution()(random);
  constexpr std::array oddities{
      -infinity, -1.7e308, 0.0, 5e-324, 1.7e308, infinity, static_cast<double>(NAN)};
  switch (spread) {
    case Values::uniform:
      return unit;
    case Values::exponential:
      return -std::log1p(-unit);
    case Values::heavy_tailed:
      return std::pow(std::tan(3.14159 * (unit - 0.5)), 3);
    case Values::sorted:
      return static_cast<double>(row);
    case Values::tied:
      return std::floor(-5 * std::log1p(-unit)) / 10;
    case Values::clustered:
      return std::ldexp(1 + 1e-12 * unit, 300 * static_cast<int>(random() % 3));
    case Values::extreme:
      return random() % 2 == 0 ? unit : oddities.at(random() % oddities.size());
  }
  return 0;
}

/// A row of a column of lists on the host, whose items are `items`.
std::span<double const> list_at(Column const& lists, Column const& items, int64_t row) {
  auto const* const offsets = lists.data().offsets.data<std::int32_t>() + row;
  return {items.data().values.data<double>() + offsets[0],
          static_cast<std::size_t>(offsets[1] - offsets[0])};
}

/// What is wrong with a row of `digests` and its `answers` for `values`, or nothing.
std::string complaint(Column const& digests, int64_t row, std::span<double const> answers,
                      std::vector<double>& values, int max_centroids, double slack) {
  std::ranges::sort(values);
  auto const& fields = digests.data().children;
  auto const& centroid_fields = fields[0].data().children[0].data().children;
  auto const means = list_at(fields[0], centroid_fields[0], row);
  auto const weights = list_at(fields[0], centroid_fields[1], row);
  auto const count = static_cast<double>(values.size());
  if (std::ssize(means) > max_centroids) return "too many centroids";
  if (std::accumulate(weights.begin(), weights.end(), 0.0) != count) return "a wrong weight";
  if (values.empty()) return answers.empty() ? "" : "answers";
  if (!std::ranges::is_sorted(means) || std::ranges::min(weights) <= 0) return "bad centroids";
  if (fields[1].data().values.data<double>()[row] != values.front() ||
      fields[2].data().values.data<double>()[row] != values.back() ||
      answers.front() != values.front() || answers.back() != values.back()) {
    return "wrong extremes";
  }
  if (!std::ranges::is_sorted(answers)) return "answers that fall";
  for (std::size_t i = 0; i < percentiles.size(); ++i) {
    double const p = percentiles[i];
    double const bound = (0.2 + 4 * std::sqrt(p * (1 - p))) / max_centroids + 1 / count;
    double const margin = count <= max_centroids / 2.0 ? 0 : slack * bound;
    auto const exact = [&](double q) {
      return values[static_cast<std::size_t>(std::clamp(std::ceil(q * count), 1.0, count)) - 1];
    };
    if (answers[i] >= exact(p - margin) && answers[i] <= exact(p + margin)) continue;
    return "a wrong answer at " + std::to_string(p);
  }
  return "";
}

}  // namespace

std::vector<double> draw_values(Values spread, int64_t count) {
  std::mt19937_64 random(count);
  std::vector<double> values(count);
  for (int64_t row = 0; row < count; ++row) values[row] = draw_value(spread, random, row);
  return values;
}

std::vector<int64_t> draw_keys(int64_t groups, int64_t count, bool is_skewed) {
  std::mt19937_64 random(groups);
  std::vector<int64_t> keys(count);
  for (int64_t& key : keys) {
    double const unit = std::uniform_real_distribution()(random);
    key = static_cast<int64_t>(std::pow(unit, is_skewed ? 8 : 1) * static_cast<double>(groups));
  }
  return keys;
}

std::vector<int64_t> cycling_keys(int64_t period, int64_t count) {
  std::vector<int64_t> keys(count);
  for (int64_t row = 0; row < count; ++row) keys[row] = row % period;
  return keys;
}

Table Sample::table(Context const& context) const {
  return Table({{"k", column_of(context, keys)}, {"v", column_of(context, values)}});
}

testing::AssertionResult Sample::fits(Table const& result, int max_centroids, double slack) const {
  bool const is_keyed = result.fields().front().name == "k";
  std::map<int64_t, std::vector<double>> groups;
  for (std::size_t row = 0; row < values.size(); ++row) {
    std::vector<double>& group = groups[is_keyed ? keys[row] : 0];
    if (!std::isnan(values[row])) group.push_back(values[row]);
  }
  if (result.row_count() != std::ssize(groups)) {
    return testing::AssertionFailure() << result.row_count() << " groups, not " << groups.size();
  }
  Table const on_host = to_host(result);
  Column const answers = to_host(percentile_approx(result.columns().back(), percentiles));
  for (int64_t row = 0; row < result.row_count(); ++row) {
    int64_t const key = is_keyed ? on_host["k"].data().values.data<int64_t>()[row] : 0;
    std::string const wrong =
        complaint(on_host.columns().back(), row, list_at(answers, answers.data().children[0], row),
                  groups.at(key), max_centroids, slack);
    if (!wrong.empty()) return testing::AssertionFailure() << "group " << key << " has " << wrong;
  }
  return testing::AssertionSuccess();
}

}  // namespace steppe::test
