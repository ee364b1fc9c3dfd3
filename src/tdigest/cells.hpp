// The fixed grid that decides which points share a centroid, and the sums that make one.
//
// A group's ranks, as shares q of its weight, are cut into *cells*, and a point joins the cell that
// holds the middle of its weight. Cells are even in √q - √(1 - q). Like the usual arcsine that
// makes them finest at the ends, and it follows the error bound more closely: a cell spans at most
// 0.68 of the bound. The first and the last cell are kept for the infinities.
#pragma once

#include <cmath>

#include "exec/sort.hpp"

namespace steppe::digest {

struct Scale {
  int32_t max_centroids;

  /// Whether a group of so many points is only put in order, each in a cell of its own.
  [[nodiscard]] STEPPE_PORTABLE bool keeps(int64_t points) const { return points <= max_centroids; }

  [[nodiscard]] STEPPE_PORTABLE int last_finite_cell() const { return max_centroids - 2; }

  /// The share of the weight that lies before a finite cell, or before a point within one.
  [[nodiscard]] STEPPE_PORTABLE double edge(double cell) const {
    double const t = (cell - 1) * 2.0 / last_finite_cell() - 1;
    return (1 + t * sqrt(2 - t * t)) / 2;
  }

  [[nodiscard]] STEPPE_PORTABLE int cell_at(double share) const {
    share = share < 1 ? share : 1;
    double const along = (sqrt(share) - sqrt(1 - share) + 1) / 2;
    return lesser(1 + static_cast<int>(along * last_finite_cell()), last_finite_cell());
  }
};

/// Some points that are neighbours in value.
struct Cluster {
  /// Values are summed in these units, so that no sum overflows.
  static constexpr double unit = 0x1p64;

  double weight;
  double sum;
  double low;
  double high;
  /// The value at the middle rank of their cell, if they reach it.
  double middle = std::numeric_limits<double>::quiet_NaN();

  STEPPE_PORTABLE static double term(double value, double weight) {
    return value * (1 / unit) * weight;
  }

  /// Always within [low, high], on which the order of means and the error bound rest. So the mean
  /// of equal values is exact.
  [[nodiscard]] STEPPE_PORTABLE double mean() const {
    double const mean = sum / weight * unit;
    return mean > low ? lesser(mean, high) : low;
  }

  /// What stands for a whole cell, given the values next to it: its mean, unless a run of ties
  /// comes in from a neighbour and fills half of it. A mean just off the tie would rank behind the
  /// whole run, and a merge of many such would exceed the error bound.
  [[nodiscard]] STEPPE_PORTABLE double centre(double before, double after) const {
    double const rounding = (high - low) * 0x1p-20;
    if (before == low && middle - low <= rounding) return low;
    if (after == high && high - middle <= rounding) return high;
    return mean();
  }
};

/// The least and the greatest of some values, in two words that start as zero, which reads as NaN.
struct Extremes {
  uint64_t* low_word;
  uint64_t* high_word;

  STEPPE_PORTABLE void set_low(double value) const { *low_word = ~word_of(value); }
  STEPPE_PORTABLE void set_high(double value) const { *high_word = word_of(value); }
  STEPPE_PORTABLE void lower(double value) const {
    exec::atomic_max(low_word, ~word_of(value), uint64_t{0});
  }
  STEPPE_PORTABLE void raise(double value) const {
    exec::atomic_max(high_word, word_of(value), uint64_t{0});
  }

  /// For words that many may contend for: it waits for a look at them first.
  STEPPE_PORTABLE void widen(double low, double high) const {
    uint64_t const seen_high = exec::peek(high_word);
    exec::atomic_max(low_word, ~word_of(low));
    exec::atomic_max(high_word, word_of(high), seen_high);
  }

  [[nodiscard]] STEPPE_PORTABLE double low() const { return value_of(~*low_word); }
  [[nodiscard]] STEPPE_PORTABLE double high() const { return value_of(*high_word); }

  [[nodiscard]] STEPPE_PORTABLE Extremes of(int64_t group) const {
    return {low_word + group, high_word + group};
  }

 private:
  static constexpr uint64_t sign = uint64_t{1} << 63;

  STEPPE_PORTABLE static uint64_t word_of(double value) { return exec::sort_key(value) ^ sign; }
  STEPPE_PORTABLE static double value_of(uint64_t word) {
    return exec::from_sort_key(static_cast<int64_t>(word ^ sign));
  }
};

/// A cell of a group that several teams share. It starts as zero.
struct SharedCell {
  uint64_t weight;
  uint64_t sum;
  uint64_t low;
  uint64_t high;
  uint64_t middle;

  STEPPE_PORTABLE void add(Cluster const& part) {
    exec::add_double<exec::InGlobal>(&weight, part.weight);
    exec::add_double<exec::InGlobal>(&sum, part.sum);
    Extremes{&low, &high}.lower(part.low);
    Extremes{&low, &high}.raise(part.high);
    if (!std::isnan(part.middle)) Extremes{nullptr, &middle}.raise(part.middle);
  }

  [[nodiscard]] STEPPE_PORTABLE Cluster cluster() {
    Extremes const range{&low, &high};
    return {exec::to_double(weight), exec::to_double(sum), range.low(), range.high(),
            Extremes{nullptr, &middle}.high()};
  }
};

}  // namespace steppe::digest
