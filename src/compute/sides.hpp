// One side of an operator on numbers, as a kernel reads it.
//
// A kernel works in one *domain*: int64_t, Int128 or double. It learns the types of its columns at
// run time and chooses among them once for a batch of rows, so a few kernels serve every pair.
#pragma once

#include "column/numbers.hpp"
#include "compute/operands.hpp"
#include "exec/batch.hpp"
#include "exec/bits.hpp"
#include "exec/host_vectors.hpp"

namespace steppe::compute {

/// Enough for each multiprocessor to have some 64 KiB of loads in flight.
template <class Domain>
constexpr int rows_per_lane = sizeof(Domain) == 16 ? 2 : 4;

STEPPE_PORTABLE bool fits_int64(Int128 value) { return value == static_cast<int64_t>(value); }

STEPPE_PORTABLE Int128 joined(uint64_t low, uint64_t high) {
  return static_cast<Int128>(Uint128{high} << 64 | low);
}

STEPPE_PORTABLE Int128 with_sign(Uint128 size, bool is_negative) {
  return static_cast<Int128>(is_negative ? -size : size);
}

/// Brings integers to a finer unit. What would pass the range of decimals stops at its edge.
struct Scaling {
  Int128 factor = 1;
  Int128 most = beyond_decimals;

  static Scaling by(Int128 factor) { return {factor, beyond_decimals / factor}; }

  STEPPE_PORTABLE Int128 operator()(Int128 value) const {
    return clamped(value, -most, most) * factor;
  }
};

template <class Domain>
class Side {
 public:
  /// The domain of doubles takes no decimals and no `scaling`.
  explicit Side(Argument const& argument, Scaling scaling = {}) : scaling_(scaling) {
    if (argument.column() != nullptr) {
      operand_ = Operand::of(*argument.column());
      return;
    }
    is_scalar_ = true;
    Int128 const stored = integer_of(*argument.scalar());
    if constexpr (std::is_same_v<Domain, double>) {
      int const width = argument.type.byte_width();
      scalar_ = is_float(argument.type)
                    ? as_double({nullptr, width, Number::floating}, static_cast<uint64_t>(stored))
                    : static_cast<double>(stored);
    } else {
      scalar_ = static_cast<Domain>(scaling(stored));
    }
  }

  /// Whether int64_t holds every value of `argument` after `scaling`.
  static bool is_narrow(Argument const& argument, Scaling scaling = {}) {
    if (argument.scalar() != nullptr) return fits_int64(scaling(integer_of(*argument.scalar())));
    return scaling.factor == 1 && argument.type.byte_width() <= 8 &&
           argument.type.id() != TypeId::uint64;
  }

  /// Loaded and not yet looked at, so that both sides are in flight together.
  template <class Batch>
  struct Fetched {
    exec::Array<uint64_t, Batch::size> low;
    exec::Array<uint64_t, Batch::size> high;  ///< of a decimal128
  };

  template <class Batch>
  STEPPE_PORTABLE void fetch(Batch const& rows, Fetched<Batch>& fetched) const {
    if (is_scalar_) return;
    if (operand_.number == Number::bit) {
      auto const bits =
          rows.bits(Bitmap{static_cast<uint8_t const*>(operand_.values), operand_.first_bit});
      rows.each([&](int k) { fetched.low[k] = bits[k] ? 1 : 0; });
    } else if (is_double_word()) {
      auto const* const words = static_cast<uint64_t const*>(operand_.values) + 2 * rows.first;
      rows.each([&](int k) {
        fetched.low[k] = exec::load(words + 2 * k * rows.stride);
        fetched.high[k] = exec::load(words + 2 * k * rows.stride + 1);
      });
    } else {
      rows.load(operand_.values, operand_.width, fetched.low);
    }
  }

  template <class Batch>
  STEPPE_PORTABLE void convert(Batch const& rows, Fetched<Batch> const& fetched,
                               exec::Array<Domain, Batch::size>& values) const {
    auto const fill = [&](auto value_of) { rows.each([&](int k) { values[k] = value_of(k); }); };
    auto const narrow = [&](int k) {
      return static_cast<int64_t>(as_integer(operand_, fetched.low[k]));
    };
    bool const is_unsigned = operand_.number == Number::unsigned_integer;

    if (is_scalar_) return fill([&](int) { return scalar_; });
    if constexpr (std::is_same_v<Domain, int64_t>) {
      fill(narrow);
    } else if constexpr (std::is_same_v<Domain, Int128>) {
      if (is_double_word()) {
        fill([&](int k) { return joined(fetched.low[k], fetched.high[k]); });
      } else {
        fill([&](int k) { return is_unsigned ? Int128{fetched.low[k]} : Int128{narrow(k)}; });
      }
      if (scaling_.factor != 1) fill([&](int k) { return scaling_(values[k]); });
    } else if (operand_.number == Number::floating) {
      // A constant width leaves one way through `as_double` for each loop.
      exec::with_word_of(operand_.width, [&]<class T>(T) {
        fill([&](int k) {
          return as_double({nullptr, sizeof(T), Number::floating}, fetched.low[k]);
        });
      });
    } else {
      fill([&](int k) {
        return is_unsigned ? static_cast<double>(fetched.low[k]) : static_cast<double>(narrow(k));
      });
    }
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE bool is_double_word() const {
    return std::is_same_v<Domain, Int128> && operand_.width == 16;
  }

  Operand operand_{};
  bool is_scalar_ = false;
  Domain scalar_{};
  Scaling scaling_;
};

template <class Domain>
struct Sides {
  Side<Domain> left;
  Side<Domain> right;

  /// `visit(batch, its left values, its right values)` for batches that cover rows [begin, end).
  template <class Team, class Visit>
  STEPPE_PORTABLE void for_each(Team team, int64_t begin, int64_t end, Visit visit) const {
    auto const take = [&]<class Batch>(Batch rows) {
      typename Side<Domain>::template Fetched<Batch> fetched[2];
      left.fetch(rows, fetched[0]);
      right.fetch(rows, fetched[1]);
      exec::Array<Domain, Batch::size> a;
      exec::Array<Domain, Batch::size> b;
      left.convert(rows, fetched[0], a);
      right.convert(rows, fetched[1], b);
      visit(rows, a, b);
    };
    exec::with_host_vectors(
        [&] { exec::for_each_batch<rows_per_lane<Domain>>(team, begin, end, take); });
  }
};

}  // namespace steppe::compute
