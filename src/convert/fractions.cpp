// Floats and decimals.
#include "convert/floats.hpp"
#include "convert/parse.hpp"
#include "convert/print.hpp"
#include "exec/launch.hpp"

namespace steppe::convert {
namespace {

constexpr uint64_t inf_word = packed("inf", 3);
constexpr uint64_t nan_word = packed("nan", 3);
constexpr uint64_t infinity_word = packed("infinity", 8);

bool is_float_type(Type const& type) {
  return type.id() == TypeId::float32 || type.id() == TypeId::float64;
}

struct ParseFloat {
  FloatFormat format;

  template <class Text>
  STEPPE_PORTABLE Parsed<uint64_t> operator()(Text const& text) const {
    Numeral numeral(text);
    uint64_t const sign = format.sign * numeral.is_negative;
    if (!numeral.is_valid) return by_name(text, sign);
    uint64_t digits = 0;
    int64_t power = numeral.exponent;
    bool is_cut = false;
    if (numeral.size() <= 19) {
      digits = numeral.value();
    } else {
      numeral.drop_leading_zeros();
      digits = numeral.take(lesser(numeral.size(), 19));
      power += numeral.size();
      is_cut = !numeral.is_zero();
    }
    Rounded const rounded = nearest(format, digits, power, is_cut);
    if (rounded.is_sure) return good_if(true, sign | rounded.bits);
    if constexpr (Text::is_short) {
      return {0, Verdict::undecided};
    } else {
      return good_if(true, sign | nearer(format, Numeral(text), rounded.bits));
    }
  }

  template <class Text>
  [[nodiscard]] STEPPE_PORTABLE Parsed<uint64_t> by_name(Text const& text, uint64_t sign) const {
    int at = 0;
    read_sign(text, at);
    if (text.size - at > 8) return {};
    uint64_t const name = first_bytes(text.eight(at) | lowering_bits, text.size - at);
    uint64_t const quiet = name == nan_word ? format.infinity >> 1 : 0;
    return good_if(name == nan_word || name == inf_word || name == infinity_word,
                   sign | format.infinity | quiet);
  }
};

/// The digits of a float cost more to find than to keep, so measuring leaves them for printing.
struct FloatNotes {
  /// The value is 0.ddd * 10^`point`, with `count` digits. With none, "the digits" are its name.
  struct alignas(2) Form {
    int16_t point : 10;
    uint16_t count : 5;
    uint16_t is_negative : 1;
  };

  /// Python's layout.
  struct Item {
    int size;
    int is_negative;
    uint64_t digits;
    int count;     ///< with the zeros on either side
    int point;     ///< the digits before it
    int exponent;  ///< 0 for none
  };

  uint64_t* digits;
  Form* forms;

  STEPPE_PORTABLE static Item laid_out(uint64_t digits, Form form) {
    Item item{form.is_negative, form.is_negative, digits, form.count, form.point, 0};
    if (item.count == 0) {
      item.size += 3;
    } else if (item.point < -3 || item.point > 16) {
      item.exponent = item.point - 1;
      item.point = 1;
      item.size += item.count + (item.count > 1 ? 1 : 0) + exponent_size(item.exponent);
    } else {
      if (item.point >= item.count) item.digits *= power_of_ten(item.point + 1 - item.count);
      item.count = greater(item.count, item.point + 1) + greater(1 - item.point, 0);
      item.point = greater(item.point, 1);
      item.size += item.count + 1;
    }
    return item;
  }

  STEPPE_PORTABLE static int exponent_size(int exponent) {
    return exponent <= -100 || exponent >= 100 ? 5 : 4;
  }
};

struct MeasureFloat : Values, FloatNotes {
  FloatFormat format;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    auto const bits = static_cast<uint64_t>(values[row]);
    uint64_t const magnitude = bits & (format.sign - 1);
    Decimal decimal{magnitude == format.infinity ? +inf_word : +nan_word, 0};
    int count = 0;
    if (magnitude < format.infinity) {
      decimal = magnitude == 0 ? Decimal{} : shortest(format, magnitude);
      count = digit_count(decimal.digits);
    }
    Form const form{static_cast<int16_t>(count + decimal.exponent), static_cast<uint16_t>(count),
                    (bits & format.sign) != 0 && magnitude <= format.infinity};
    exec::store(digits + row, decimal.digits);
    exec::store(forms + row, form);
    return laid_out(decimal.digits, form);
  }
};

struct PrintFloat : FloatNotes {
  static int most_bytes() { return 24; }

  STEPPE_PORTABLE void prefetch(int64_t row) const {
    exec::prefetch(digits + row);
    exec::prefetch(digits + row + 4);
    exec::prefetch(forms + row);
  }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    return laid_out(exec::load(digits + row), exec::load(forms + row));
  }

  template <class Pen>
  STEPPE_PORTABLE void write(Item const& item, Pen& pen) const {
    pen.put_minus_if(item.is_negative);
    if (item.count == 0) return pen.put(item.digits, 3);
    pen.put_digits(item.digits, item.count, item.point);
    if (item.exponent == 0) return;
    int const size = exponent_size(item.exponent);
    uint64_t const power = four_digits(greater(item.exponent, -item.exponent)) >> 8 * (6 - size);
    pen.put('e' | (item.exponent < 0 ? '-' : '+') << 8 | power << 16, size);
  }
};

constexpr int most_decimal_digits = 38;

void check_scale(Job const& job, int64_t scale) {
  job.expect(scale >= -most_decimal_digits && scale <= most_decimal_digits,
             "the scale must be from -38 to 38, not ", scale);
}

struct ParseDecimal {
  int precision;
  int scale;
  Uint128 limit = 1;

  ParseDecimal(Job const& job, int64_t digits, int64_t decimals, int most_digits)
      : precision(static_cast<int>(digits)), scale(static_cast<int>(decimals)) {
    job.expect(digits >= 1 && digits <= most_digits, "the precision must be from 1 to ",
               most_digits, ", not ", digits);
    check_scale(job, decimals);
    for (int i = 0; i < precision; ++i) limit *= 10;
  }

  template <class Text>
  STEPPE_PORTABLE Parsed<Uint128> operator()(Text const& text) const {
    Numeral numeral(text);
    if (!numeral.is_valid) return {};
    if (numeral.is_zero()) return good_if(true, Uint128{0});
    int64_t const kept = numeral.size() + numeral.exponent + scale;
    if (kept < 0 || kept > precision) return good_if(kept < 0, Uint128{0});
    Uint128 value = 0;
    STEPPE_NO_UNROLL
    for (auto left = static_cast<int>(kept); left > 0; left -= 19) {
      int const count = lesser(left, 19);
      int const given = lesser(count, numeral.size());
      value = value * power_of_ten(count) + numeral.take(given) * power_of_ten(count - given);
    }
    if (numeral.size() > 0) value += numeral.front() >= 5 ? 1 : 0;
    return good_if(value < limit, negated_if(numeral.is_negative, value));
  }
};

struct PrintDecimal : Values {
  static constexpr int part_digits = 16;

  struct Item {
    int size;
    int is_negative;
    int count;  ///< of digits, with leading zeros
    int zeros;  ///< after them, for a negative scale
    int lower;  ///< the digits of `middle` and `low`: none, those of `low`, or both
    uint64_t high;
    uint64_t middle;
    uint64_t low;
  };

  int scale;

  /// A sign, 39 digits and a point, or the zeros.
  [[nodiscard]] int most_bytes() const {
    return std::max(values.width * 5 / 2, scale + 1) + 2 + std::max(-scale, 0);
  }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    auto const* const halves = static_cast<uint64_t const*>(values.data) + 2 * row;
    Uint128 rest = values.width < 16 ? static_cast<Uint128>(values[row])
                                     : exec::load(halves) | Uint128{exec::load(halves + 1)} << 64;
    Item item{};
    item.is_negative = rest >> 127 != 0;
    rest = negated_if(item.is_negative, rest);
    item.zeros = rest == 0 ? 0 : greater(-scale, 0);
    auto const is_last_part = [&] { return rest >> 64 == 0 && scale < item.lower + 24; };
    if (!is_last_part()) {
      item.low = take_part(rest);
      item.lower = part_digits;
      if (!is_last_part()) {
        item.middle = take_part(rest);
        item.lower = 2 * part_digits;
      }
    }
    item.high = static_cast<uint64_t>(rest);
    item.count = greater(item.lower + digit_count(item.high), scale + 1);
    item.size = item.is_negative + item.count + (scale > 0 ? 1 : 0) + item.zeros;
    return item;
  }

  template <class Pen>
  STEPPE_PORTABLE void write(Item const& item, Pen& pen) const {
    pen.put_minus_if(item.is_negative);
    uint64_t part = item.high;
    STEPPE_NO_UNROLL
    for (int left = item.count, after = item.lower; left > 0; left = after, after -= part_digits) {
      pen.put_digits(part, left - after, left - scale);
      part = after > part_digits ? item.middle : item.low;
    }
    STEPPE_NO_UNROLL
    for (int i = 0; i < item.zeros; ++i) pen.put(uint32_t{'0'}, 1);
  }

  /// Divides by 10^16 and returns the remainder. Steps of 64 bits become multiplications.
  STEPPE_PORTABLE static uint64_t take_part(Uint128& value) {
    constexpr uint32_t divisor = 100'000'000;
    auto const take = [&] {
      Uint128 quotient = 0;
      uint64_t rest = 0;
      STEPPE_UNROLL
      for (int shift = 96; shift >= 0; shift -= 32) {
        rest = rest << 32 | static_cast<uint32_t>(value >> shift);
        quotient = quotient << 32 | static_cast<uint32_t>(rest / divisor);
        rest %= divisor;
      }
      value = quotient;
      return rest;
    };
    uint64_t const low = take();
    return take() * divisor + low;
  }
};

}  // namespace

Column to_floats(Column const& input, Type const& type, OnError on_error, Context const& context) {
  Job job("to_floats", input, context);
  if (!is_float_type(type)) {
    job.call.fail<TypeError>("type must be float32 or float64, not ", type.to_string());
  }
  return parse(job, ParseFloat{FloatFormat::of_width(type.byte_width())}, type, on_error,
               "a number");
}

Column is_float(Column const& input, Context const& context) {
  Job job("is_float", input, context);
  return can_parse(job, ParseFloat{FloatFormat::of_width(8)});
}

Column from_floats(Column const& input, PrintOptions options, Context const& context) {
  PrintJob job("from_floats", input, options, context);
  job.expect_input(is_float_type(input.type()), "float32 or float64");
  int64_t const count = input.row_count();
  Buffer const storage = job.call.allocate(count * (8 + int64_t{sizeof(FloatNotes::Form)}));
  auto* const digits = exec::writable<uint64_t>(storage);
  FloatNotes const notes{digits, reinterpret_cast<FloatNotes::Form*>(digits + count)};
  FloatFormat const format = FloatFormat::of_width(input.type().byte_width());
  return print(job, PrintFloat{notes}, MeasureFloat{signed_values(input), notes, format});
}

Column to_fixed_point(Column const& input, int64_t precision, int64_t scale, int64_t bits,
                      OnError on_error, Context const& context) {
  Job job("to_fixed_point", input, context);
  job.expect(bits == 32 || bits == 64 || bits == 128, "bits must be 32, 64 or 128, not ", bits);
  ParseDecimal const step(job, precision, scale, bits == 128 ? most_decimal_digits : bits / 32 * 9);
  TypeId const id = bits == 32   ? TypeId::decimal32
                    : bits == 64 ? TypeId::decimal64
                                 : TypeId::decimal128;
  Type const type(id, {.precision = step.precision, .scale = step.scale});
  return parse(job, step, type, on_error, "a valid " + type.to_string());
}

Column is_fixed_point(Column const& input, int64_t precision, int64_t scale,
                      Context const& context) {
  Job job("is_fixed_point", input, context);
  return can_parse(job, ParseDecimal(job, precision, scale, most_decimal_digits));
}

Column from_fixed_point(Column const& input, PrintOptions options, Context const& context) {
  PrintJob job("from_fixed_point", input, options, context);
  TypeId const id = input.type().id();
  job.expect_input(id >= TypeId::decimal32 && id <= TypeId::decimal128,
                   "decimals of 32, 64 or 128 bits");
  int const scale = input.type().parameters().scale;
  check_scale(job, scale);
  return print(job, PrintDecimal{signed_values(input), scale});
}

}  // namespace steppe::convert
