// A column of digests: its type, how kernels read it, and what can be wrong with it.
#pragma once

#include "column/access.hpp"
#include "column/bitmap.hpp"
#include "segments/tile_sums.hpp"

namespace steppe::digest {

/// Fields are known by position, as libcudf gives them no names. The list may be a large one.
bool is_digest(Type const& type);

/// `lists` holds the centroids.
Column digests_of(Column lists, Column min, Column max);

Column doubles_of(exec::Call const& call, Buffer values, int64_t count);

Column centroids_of(Column means, Column weights);

/// The type of a list of `items`, which is large only if it must be.
Type list_type(exec::Call const& call, Column const& items);

enum class Fault : uint8_t { none, bad_extremes, bad_weight, unsorted, bad_mean };

/// Beyond this, weights could overflow as they add up.
constexpr double most_weight = 1e200;

/// A member of a kernel.
struct Digests {
  struct Range {
    int64_t begin;
    int64_t end;

    [[nodiscard]] STEPPE_PORTABLE int64_t size() const { return end - begin; }
  };

  struct Doubles {
    double const* values;
    Bitmap validity;
  };

  int64_t row_count;
  Integers offsets;
  Bitmap validity;
  Bitmap list_validity;
  Bitmap present;
  Bitmap centroid_validity;
  Doubles means;
  Doubles weights;
  Doubles min;
  Doubles max;
  /// Whether there is any bitmap at all. Most digests have none.
  bool has_nulls = false;

  /// Only the `present` rows of `column` count, and the others read as empty.
  static Digests of(Column const& column, Bitmap present);

  [[nodiscard]] STEPPE_PORTABLE int64_t offset(int64_t row) const {
    return offsets.width == 4 ? exec::load(static_cast<int32_t const*>(offsets.data) + row)
                              : exec::load(static_cast<int64_t const*>(offsets.data) + row);
  }

  [[nodiscard]] STEPPE_PORTABLE bool counts(int64_t row) const {
    return !has_nulls || (validity[row] && list_validity[row] && present[row]);
  }

  [[nodiscard]] STEPPE_PORTABLE Range centroids(int64_t row) const {
    Range const range{offset(row), offset(row + 1)};
    return counts(row) ? range : Range{};
  }

  /// The extremes of a row with these centroids, at least one. A mean may lie beyond those stated.
  [[nodiscard]] STEPPE_PORTABLE double low(int64_t row, Range all) const {
    return lesser(exec::load(min.values + row), exec::load(means.values + all.begin));
  }

  [[nodiscard]] STEPPE_PORTABLE double high(int64_t row, Range all) const {
    return greater(exec::load(max.values + row), exec::load(means.values + all.end - 1));
  }

  /// Of a centroid, given what was loaded for it. The first of a row is its own `mean_before`.
  [[nodiscard]] STEPPE_PORTABLE Fault fault(int64_t centroid, double mean_before, double mean,
                                            double weight) const {
    bool const has_mean =
        mean == mean && (!has_nulls || (means.validity[centroid] && centroid_validity[centroid]));
    bool const has_weight =
        weight > 0 && weight <= most_weight && (!has_nulls || weights.validity[centroid]);
    return !has_mean            ? Fault::bad_mean
           : mean < mean_before ? Fault::unsorted
           : !has_weight        ? Fault::bad_weight
                                : Fault::none;
  }

  /// 0 for no fault. Of several verdicts, the greatest is of the first row.
  [[nodiscard]] STEPPE_PORTABLE int64_t verdict(int64_t row, Fault fault) const {
    return fault == Fault::none ? 0 : (row_count - row) * 8 + static_cast<int>(fault);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t judge_extremes(int64_t row) const {
    bool const are_sound = exec::load(min.values + row) <= exec::load(max.values + row) &&
                           (!has_nulls || (min.validity[row] && max.validity[row]));
    return verdict(row, are_sound ? Fault::none : Fault::bad_extremes);
  }
};

/// Brings the greatest verdict of a launch to the host.
class Verdicts {
 public:
  Verdicts(exec::Call const& call, int64_t tile_count)
      : call_(call), tile_count_(tile_count), sums_(call, 1, tile_count) {}

  struct InKernel {
    segments::Series series;

    /// All lanes of each tile call this once, each with the greatest verdict that it has reached.
    template <class Team>
    STEPPE_PORTABLE void hand_in(Team team, int64_t tile, int64_t verdict) const {
      series.publish(team, tile, team.reduce(verdict, exec::Max{}));
    }
  };

  [[nodiscard]] InKernel in_kernel() const { return {sums_.in_kernel().at(0, 0, tile_count_)}; }

  /// Waits, and throws ValueError if there was a fault. `owner` is a column's name, or empty.
  /// Otherwise returns the greatest verdict: those from 1 to 7 are the kernel's own to use.
  int64_t enforce(Digests const& digests, std::string_view owner);

 private:
  exec::Call const& call_;
  int64_t tile_count_;
  segments::TileSums sums_;
};

}  // namespace steppe::digest
