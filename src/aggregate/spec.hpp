// What an aggregation computes, apart from its input. A state carries this in a column's name.
#pragma once

#include "exec/call.hpp"
#include "exec/portable.hpp"
#include "keys/keys.hpp"
#include "steppe/group_by.hpp"

namespace steppe::aggregate {

/// How a sum or a mean adds, which settles the type of its result.
enum class Arithmetic : uint8_t {
  none,
  int64,
  uint64,
  duration,
  decimal128,
  decimal256,
  float64,
  exact,  ///< floats, without rounding
};

struct Spec {
  std::string name;
  Aggregate function;
  Arithmetic arithmetic = Arithmetic::none;
  /// The scale of a decimal, the TimeUnit of a duration, the ddof, or max_centroids.
  int32_t parameter = 0;
  Overflow overflow = Overflow::raise;
  std::vector<double> percentiles{};

  /// `operand` is the type of the column, if it has one. Throws if the two do not fit.
  static Spec of(exec::Call const& call, Aggregation const& aggregation, Type const* operand,
                 bool is_deterministic);

  /// The name of its column in a state.
  [[nodiscard]] std::string tag() const;

  /// Whether that is the name of a state column, in any version of the format, and not of a key.
  static bool is_tag(std::string_view name);

  /// Throws ValueError for a malformed tag, or one of a later version.
  static Spec from_tag(exec::Call const& call, std::string_view tag);
};

/// Whether it is a dictionary or run-end type, whose last field holds the values.
bool wraps_values(Type const& type);

/// `type`, without the dictionaries and runs around it.
Type const& value_type(Type const& type);

using keys::is_floating;
bool is_decimal(Type const& type);
bool is_text(Type const& type);

inline bool makes_digests(Aggregate function) { return function >= Aggregate::tdigest; }

/// Whether `function` can aggregate a column of `type`.
bool accepts(Aggregate function, Type const& type);

}  // namespace steppe::aggregate
