// The Unicode Character Database, on the host. Its tables are generated.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace steppe::unicode {

constexpr char32_t last_code_point = 0x10ffff;

struct Range {
  char32_t first;
  char32_t last;
};

/// The first eight are as Python's `str` methods see a single character.
enum class Property : std::uint8_t {
  decimal,
  digit,
  numeric,
  alpha,
  space,
  upper,
  lower,
  title,  ///< the general category Lt
  case_ignorable,
};

/// Ascending, and none touches the next.
std::span<Range const> ranges_of(Property property);

enum class Case : std::uint8_t { lower, upper, title };

struct CaseMapping {
  char32_t from;
  std::array<char32_t, 3> to;  ///< ends at the first 0
};

/// The full mappings that need no context and no locale, for each code point that changes,
/// ascending. Capital sigma lowers to U+03C3.
std::span<CaseMapping const> mappings_to(Case target);

}  // namespace steppe::unicode
