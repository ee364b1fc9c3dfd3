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

  /// One of the fields, with the validity of the struct around it.
  struct Doubles {
    double const* values;
    Bitmap validity;
    Bitmap outer_validity;

    /// A null reads as NaN.
    STEPPE_PORTABLE double operator[](int64_t i) const {
      double const value = exec::load(values + i);
      if (validity.bytes == nullptr && outer_validity.bytes == nullptr) return value;
      return validity[i] && outer_validity[i] ? value : std::numeric_limits<double>::quiet_NaN();
    }
  };

  int64_t row_count;
  Integers offsets;
  Bitmap validity;
  Bitmap list_validity;
  Bitmap present;
  Doubles means;
  Doubles weights;
  Doubles min;
  Doubles max;

  /// Only the `present` rows of `column` count, and the others read as empty.
  static Digests of(Column const& column, Bitmap present);

  [[nodiscard]] STEPPE_PORTABLE int64_t offset(int64_t row) const {
    return offsets.width == 4 ? exec::load(static_cast<int32_t const*>(offsets.data) + row)
                              : exec::load(static_cast<int64_t const*>(offsets.data) + row);
  }

  [[nodiscard]] STEPPE_PORTABLE bool counts(int64_t row) const {
    return validity[row] && list_validity[row] && present[row];
  }

  [[nodiscard]] STEPPE_PORTABLE Range centroids(int64_t row) const {
    Range const range{offset(row), offset(row + 1)};
    return counts(row) ? range : Range{};
  }

  /// 0 if a centroid of `row` is sound. Of several verdicts, the greatest is of the first row.
  [[nodiscard]] STEPPE_PORTABLE int64_t judge(int64_t row, int64_t centroid, bool is_first) const {
    double const mean = means[centroid];
    double const weight = weights[centroid];
    double const before = means[is_first ? centroid : centroid - 1];
    Fault const fault = mean != mean                             ? Fault::bad_mean
                        : mean < before                          ? Fault::unsorted
                        : !(weight > 0 && weight <= most_weight) ? Fault::bad_weight
                        : is_first && !(min[row] <= max[row])    ? Fault::bad_extremes
                                                                 : Fault::none;
    return fault == Fault::none ? 0 : (row_count - row) * 8 + static_cast<int>(fault);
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
  void enforce(Digests const& digests, std::string_view owner);

 private:
  exec::Call const& call_;
  int64_t tile_count_;
  segments::TileSums sums_;
};

}  // namespace steppe::digest
