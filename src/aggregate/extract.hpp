// The work of `finish` for one output, as its kernel sees it.
#pragma once

#include "aggregate/finish.hpp"

namespace steppe::aggregate {

/// Output has the meaning of the members that share a name with its own.
struct Extraction {
  Form form;
  Fold fold;
  Number operand;
  bool is_mean;
  bool is_signed;
  bool may_overflow;
  Overflow overflow;
  /// Of a value, in bytes; 0 for a bit.
  int32_t width;
  /// The words of the update, less any for infinities.
  int32_t first_word;
  int32_t word_count;
  int32_t exponent;
  int64_t number;
  /// 10^scale.
  double unit;
  uint64_t const* witness = nullptr;
  double const* nonfinite = nullptr;

  // Each is null if it is not to be written.
  void* values = nullptr;
  int64_t* offsets = nullptr;
  uint32_t* validity = nullptr;
  int64_t* alarm = nullptr;
};

void extract(exec::Call const& call, std::span<Extraction const> jobs,
             std::span<uint64_t const* const> words, int64_t group_count);

}  // namespace steppe::aggregate
