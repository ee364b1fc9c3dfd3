// The passes that bring a column into a form that an Update can read.
// Each takes one launch for all its jobs, and none if there are no jobs.
#pragma once

#include <vector>

#include "aggregate/update.hpp"
#include "column/runs.hpp"

namespace steppe::aggregate {

/// Holds for a row whose bit is set, or if there are `bytes`, whose byte is not zero.
struct Condition {
  Bitmap bits{};
  std::byte const* bytes = nullptr;
};

/// Writes a bitmap of the rows that meet conditions [first, end).
struct Conjunction {
  int32_t first;
  int32_t end;
  uint32_t* to;
};

void combine(exec::Call const& call, std::span<Conjunction const> jobs,
             std::span<Condition const> conditions, int64_t row_count);

/// Writes for each row of an encoded column the row of its values, or -1 for a null.
struct Decoding {
  Integers indices{};  ///< of a dictionary
  Bitmap validity{};
  Runs runs{};  ///< if there are no `indices`
  int64_t* to;
};

void find_value_rows(exec::Call const& call, std::span<Decoding const> jobs, int64_t row_count);

/// Writes a bitmap of the rows of a union whose member is not null.
struct UnionNulls {
  uint8_t const* codes;
  int32_t const* offsets;  ///< if it is dense
  Bitmap const* members;   ///< the validity for each type code
  uint32_t* to;
};

void find_union_nulls(exec::Call const& call, std::span<UnionNulls const> jobs, int64_t row_count);

/// Writes the nearest double to each signed integer of two words or more.
struct Rounding {
  Operand integers;
  double* to;
};

void round_to_doubles(exec::Call const& call, std::span<Rounding const> jobs, int64_t row_count);

/// Numbers that are to be added exactly: floats, or the totals in a state.
struct Addends {
  Bitmap present;
  Operand floats{};
  /// If there are no `floats`: integers of any length, in two's complement, least byte first.
  keys::TextColumn totals{};
  /// A total counts units of two to this power. Default: 0.
  int32_t const* exponents = nullptr;
};

/// The finite addends are multiples of 2^low, and no larger than 2^high.
struct BitRange {
  int32_t low = std::numeric_limits<int32_t>::max();
  int32_t high = std::numeric_limits<int32_t>::min();

  [[nodiscard]] bool is_empty() const { return low > high; }
};

/// Waits once.
std::vector<BitRange> measure(exec::Call const& call, std::span<Addends const> jobs,
                              int64_t row_count);

/// Writes each of the totals as `word_count` words that count units of 2^`exponent`.
struct Alignment {
  Addends addends;
  int32_t word_count;
  int32_t exponent;
  uint64_t* to;
};

void align(exec::Call const& call, std::span<Alignment const> jobs, int64_t row_count);

}  // namespace steppe::aggregate
