// Conversions between text and numbers, times and addresses, which are exact and checked.
//
// Parsers take text in any layout that steppe/strings.hpp does. They accept no spaces around a
// value and no underscores in it, and each `is_*` is true exactly where its parser would succeed.
// Printers give `string`, or `large_string` if they must. A null row stays null. A column or a
// `type` of the wrong kind throws TypeError, and another bad argument ValueError.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "steppe/column.hpp"
#include "steppe/context.hpp"

namespace steppe::convert {

/// What a parser does with a row that it cannot read, or whose value does not fit the type.
enum class OnError : std::uint8_t {
  raise,  ///< throws a ValueError that names and shows the first such row
  null,   ///< gives a null row
};

struct PrintOptions {
  /// Whether a result that outgrows 32-bit offsets takes 64-bit ones, or throws OverflowError.
  bool widen = true;
};

// Integers

/// An optional sign, then digits.
///
///     to_integers(["-12", "+007"], TypeId::int8) == [-12, 7]
Column to_integers(Column const& input, Type const& type = TypeId::int64,
                   OnError on_error = OnError::raise, Context const& context = {});
Column is_integer(Column const& input, Type const& type = TypeId::int64,
                  Context const& context = {});
Column from_integers(Column const& input, PrintOptions options = {}, Context const& context = {});

/// An optional "0x", then digits in either case, which give the bits of the value.
///
///     hex_to_integers(["0x1f", "FF"], TypeId::int8) == [31, -1]
Column hex_to_integers(Column const& input, Type const& type = TypeId::int64,
                       OnError on_error = OnError::raise, Context const& context = {});
Column is_hex(Column const& input, Type const& type = TypeId::int64, Context const& context = {});

/// Whole bytes in upper case, from the first that is not zero: 1234 is "04D2".
Column integers_to_hex(Column const& input, PrintOptions options = {}, Context const& context = {});

/// uint32, from four fields of 0 to 255 with no leading zeros: "0.0.1.2" is 258.
Column ipv4_to_integers(Column const& input, OnError on_error = OnError::raise,
                        Context const& context = {});
Column is_ipv4(Column const& input, Context const& context = {});
Column integers_to_ipv4(Column const& input, PrintOptions options = {},
                        Context const& context = {});

// Booleans. The two words have at most 64 bytes each, and any other text is an error.

Column to_booleans(Column const& input, std::string_view true_word = "true",
                   std::string_view false_word = "false", OnError on_error = OnError::raise,
                   Context const& context = {});
Column from_booleans(Column const& input, std::string_view true_word = "true",
                     std::string_view false_word = "false", PrintOptions options = {},
                     Context const& context = {});

// Floats and decimals

/// The nearest float32 or float64, ties to even, for any number of digits. What is too large is
/// infinite. Also reads "inf", "infinity" and "nan", in any case.
///
///     to_floats(["1e3", "-.5", "Inf"]) == [1000.0, -0.5, inf]
Column to_floats(Column const& input, Type const& type = TypeId::float64,
                 OnError on_error = OnError::raise, Context const& context = {});
Column is_float(Column const& input, Context const& context = {});

/// The fewest digits that read back exactly, laid out as by Python: "1.0", "1e+16", "-0.0".
Column from_floats(Column const& input, PrintOptions options = {}, Context const& context = {});

/// Arrow's decimals have `precision` digits, of which `scale`, from -38 to 38, follow the point.
/// `bits` is 32, 64 or 128. Exponents are allowed, and further digits round half away from zero.
///
///     to_fixed_point(["1.005", "2e1"], 5, 2) == [1.01, 20.00]
Column to_fixed_point(Column const& input, std::int64_t precision, std::int64_t scale,
                      std::int64_t bits = 128, OnError on_error = OnError::raise,
                      Context const& context = {});
Column is_fixed_point(Column const& input, std::int64_t precision, std::int64_t scale,
                      Context const& context = {});

/// Exactly `scale` decimals, and no exponent.
Column from_fixed_point(Column const& input, PrintOptions options = {},
                        Context const& context = {});

// Times. docs/convert.md lists the directives of a format.

/// `day` gives date32, and is not for durations.
enum class Unit : std::uint8_t { second, millisecond, microsecond, nanosecond, day };

/// As Python's `strptime`, for the years 1 to 9999. What is finer than `unit` rounds down. With
/// "%z" the result is in UTC, and its type says so.
///
///     to_timestamps(["2 Jan 1970"], "%d %b %Y", Unit::day) == [1]
Column to_timestamps(Column const& input, std::string_view format, Unit unit = Unit::microsecond,
                     OnError on_error = OnError::raise, Context const& context = {});
Column is_timestamp(Column const& input, std::string_view format, Unit unit = Unit::microsecond,
                    Context const& context = {});

/// As `strftime`, for dates and for timestamps with no zone, in UTC or at an offset such as
/// "+05:30". Throws ValueError for a row outside the years 1 to 9999.
Column from_timestamps(Column const& input, std::string_view format, PrintOptions options = {},
                       Context const& context = {});

/// The largest field of `format` has no limit, and one leading minus covers the whole value.
///
///     to_durations(["-30:00:01.5"], "%T", Unit::millisecond) == [-108001500]
Column to_durations(Column const& input, std::string_view format, Unit unit = Unit::microsecond,
                    OnError on_error = OnError::raise, Context const& context = {});
Column is_duration(Column const& input, std::string_view format, Unit unit = Unit::microsecond,
                   Context const& context = {});
Column from_durations(Column const& input, std::string_view format, PrintOptions options = {},
                      Context const& context = {});

// Text to text

/// Escapes every byte but letters, digits and "-._~": "a b/é" becomes "a%20b%2F%C3%A9".
Column url_encode(Column const& input, PrintOptions options = {}, Context const& context = {});

/// "+" and broken escapes stay as they are. A result that is not UTF-8 is an error.
Column url_decode(Column const& input, OnError on_error = OnError::raise,
                  Context const& context = {});

struct Separators {
  std::string between = ",";
  std::string open = "[";
  std::string close = "]";
};

/// Lists of text, nested to any depth. `null_as` stands for a null inside a row.
///
///     format_list_column([[["a", null], []]]) == ["[[a,null],[]]"]
Column format_list_column(Column const& input, std::string_view null_as = "null",
                          Separators const& separators = {}, PrintOptions options = {},
                          Context const& context = {});

}  // namespace steppe::convert
