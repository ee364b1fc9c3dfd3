// Reading a column of numbers whose type a kernel learns at run time.
#pragma once

#include "column/access.hpp"
#include "column/bitmap.hpp"
#include "exec/atomics.hpp"

namespace steppe {

/// How to read the bytes of an operand.
enum class Number : uint8_t {
  unsigned_integer,
  signed_integer,
  floating,    ///< of 2, 4 or 8 bytes
  bit,         ///< an unsigned 0 or 1, from bit `first_bit` of `values` on
  row_number,  ///< no `values`: the row's own number, unsigned
};

/// A column of numbers. `values` is already at its first row, and aligned to min(width, 8).
struct Operand {
  void const* values = nullptr;
  /// 1, 2, 4 or 8 bytes; or for integers, any multiple of 8.
  int32_t width = 8;
  Number number = Number::row_number;
  uint8_t first_bit = 0;

  /// Of booleans or a fixed-width type. Decimals and times read as signed integers.
  static Operand of(Column const& column) {
    Type const& type = column.type();
    if (type.id() == TypeId::boolean) {
      Bitmap const bits = Bitmap::of(column.data().values, column.data().row_offset);
      return {bits.bytes, 1, Number::bit, static_cast<uint8_t>(bits.first_bit)};
    }
    bool const is_float = type.id() >= TypeId::float16 && type.id() <= TypeId::float64;
    bool const is_unsigned = type.is_integer() && !type.is_signed_integer();
    return {Integers::values_of(column).data, type.byte_width(),
            is_float      ? Number::floating
            : is_unsigned ? Number::unsigned_integer
                          : Number::signed_integer};
  }
};

// These take a number of up to 8 bytes as its bits, extended with zeros.

/// An integer as 64 bits of two's complement.
STEPPE_PORTABLE uint64_t as_integer(Operand operand, uint64_t bits) {
  bool const is_narrow = operand.number == Number::signed_integer && operand.width < 8;
  uint64_t const sign = is_narrow ? uint64_t{1} << (8 * operand.width - 1) : 0;
  return (bits ^ sign) - sign;
}

STEPPE_PORTABLE double as_double(Operand operand, uint64_t bits) {
  if (operand.number == Number::signed_integer) {
    return static_cast<double>(static_cast<int64_t>(as_integer(operand, bits)));
  }
  if (operand.number != Number::floating) return static_cast<double>(bits);
  if (operand.width == 8) return exec::to_double(bits);
  if (operand.width == 4) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
  }
  // A half's fields, put in a double's, are off by the difference of the biases.
  uint64_t const special = (bits & 0x7c00) == 0x7c00 ? uint64_t{0x7ff} << 52 : 0;
  return exec::to_double((bits & 0x8000) << 48 | special | (bits & 0x7fff) << 42) * 0x1p1008;
}

}  // namespace steppe
