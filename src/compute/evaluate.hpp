// Makes a column of numbers from two sides, and finds the first row that has no result.
//
// A rule has `choose(use)`, which calls `use(step)` with the function from two values of its domain
// to an Outcome. So the choice of operation, like that of types, is made once for a batch.
//
// Cost: one launch, and one wait if a row can fail.
#pragma once

#include "compute/sides.hpp"
#include "exec/launch.hpp"
#include "segments/tile_sums.hpp"

namespace steppe::compute {

enum class Fault : uint8_t { none, overflow, zero_divisor, fraction };

template <class T>
struct Outcome {
  T value;
  Fault fault = Fault::none;
};

/// The integers that a type can store.
struct Range {
  Int128 least;
  Int128 most;

  static Range of(Type const& type) {
    int const bits = 8 * type.byte_width();
    if (type.is_signed_integer()) return {-power_of(2, bits - 1), power_of(2, bits - 1) - 1};
    if (type.is_integer()) return {0, power_of(2, bits) - 1};
    Int128 const most = power_of(10, type.parameters().precision) - 1;
    return {-most, most};
  }

  /// The range must lie in that of T.
  template <class T>
  [[nodiscard]] STEPPE_PORTABLE Outcome<T> check(T value, bool is_lost = false) const {
    bool const is_outside = (value < static_cast<T>(least)) | (value > static_cast<T>(most));
    return {value, is_lost | is_outside ? Fault::overflow : Fault::none};
  }
};

template <class Rule>
struct Evaluate {
  static constexpr exec::Shape shape{};
  static constexpr int tile_rows = tuned(8192, 300);
  struct Scratch {};

  Sides<typename Rule::Domain> sides;
  Rule rule;
  int64_t row_count;
  Bitmap validity;
  void* results;
  int width;
  /// Gets the rows from the first bad one to the end, times 4, plus its fault. It may be missing.
  segments::Series faults;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_rows;
    int64_t worst = 0;
    sides.for_each(
        team, first, lesser(first + tile_rows, row_count),
        [&](auto rows, auto const& a, auto const& b) { worst = greater(worst, take(rows, a, b)); });
    if (faults.starts != nullptr) faults.publish(team, tile, team.reduce(worst, exec::Max{}));
  }

 private:
  template <class Batch, class Values>
  [[nodiscard]] STEPPE_PORTABLE int64_t take(Batch rows, Values const& a, Values const& b) const {
    exec::Array<typename Rule::Result, Batch::size> values;
    exec::Array<Fault, Batch::size> found;
    rule.choose([&](auto step) {
      rows.each([&](int k) {
        auto const outcome = step(a[k], b[k]);
        values[k] = outcome.value;
        found[k] = outcome.fault;
      });
    });
    store(rows, values);
    for (uint32_t bad = rows.those([&](int k) { return found[k] != Fault::none; }); bad != 0;
         bad &= bad - 1) {
      int const k = exec::lowest_one(bad);
      if (validity[rows.row(k)])
        return (row_count - rows.row(k)) * 4 + static_cast<int>(Batch::at(found, k));
    }
    return 0;
  }

  template <class Batch, class T>
  STEPPE_PORTABLE void store(Batch rows, exec::Array<T, Batch::size> const& values) const {
    auto const as = [&]<class Stored>(Stored) {
      Stored* const mine = static_cast<Stored*>(results) + rows.first;
      if (rows.is_run()) return rows.each([&](int k) { mine[k] = static_cast<Stored>(values[k]); });
      rows.each([&](int k) {
        if (rows.has(k)) exec::store(mine + k * rows.stride, static_cast<Stored>(values[k]));
      });
    };
    if constexpr (std::is_floating_point_v<T>) {
      width == 8 ? as(double{}) : as(float{});
    } else if (sizeof(T) == 16 && width == 16) {
      as(T{});
    } else {
      exec::with_word_of(width, as);
    }
  }
};

/// The sides must be open. Throws for the first valid row with a fault, unless `cannot_fail`.
template <class Rule>
Column evaluate(Operands const& operands, Type const& type, Rule const& rule, bool cannot_fail,
                Scaling left = {}, Scaling right = {}) {
  using Read = Side<typename Rule::Domain>;
  exec::Call const& call = operands.call;
  int64_t const rows = operands.row_count;
  ColumnData result = operands.result(type);
  result.values = call.allocate(rows * type.byte_width());

  int64_t const tiles = divide_up(rows, Evaluate<Rule>::tile_rows);
  std::optional<segments::TileSums> faults;
  if (!cannot_fail && tiles > 0) faults.emplace(call, 1, tiles);
  exec::launch(call, {tiles, 3 * result.values.size()},
               Evaluate<Rule>{{Read(operands.left, left), Read(operands.right, right)},
                              rule,
                              rows,
                              Bitmap::of(result.validity, 0),
                              exec::writable(result.values),
                              type.byte_width(),
                              faults ? faults->in_kernel().at(0, 0, tiles) : segments::Series{}});
  if (faults) faults->wait();
  int64_t const worst = faults ? faults->largest(0) : 0;
  int64_t const row = rows - worst / 4;
  switch (static_cast<Fault>(worst % 4)) {
    case Fault::overflow:
      call.fail<OverflowError>("row ", row, " does not fit ", type.to_string());
    case Fault::zero_divisor:
      call.fail<ValueError>("row ", row, " divides by zero");
    case Fault::fraction:
      call.fail<ValueError>("row ", row, " has more places than ", type.to_string(),
                            "; choose a rounding");
    case Fault::none:
      break;
  }
  return Column::unchecked(std::move(result));
}

}  // namespace steppe::compute
