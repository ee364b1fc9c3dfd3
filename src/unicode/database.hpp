// The Unicode Character Database, on the host. Version 15.0; tools/generate_unicode.py writes the
// tables.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
  white_space,  ///< White_Space, which is `space` without U+001C to U+001F
  word,         ///< Alphabetic, marks, Nd, Pc and Join_Control
  // The categories Cf and Mn as Unicode 8.0 had them, which Hugging Face's BERT normaliser drops.
  format_in_8,
  nonspacing_in_8,
};

/// Ascending, and none touches the next.
std::span<Range const> ranges_of(Property property);

/// The same for a general category or a group of them ("Lu", "Uppercase_Letter", "L", "Any"), or a
/// script ("Greek", "Grek"). Case, spaces, hyphens and underscores in the name do not matter.
/// Nothing if there is no such name.
std::optional<std::vector<Range>> general_category(std::string_view name);
std::optional<std::vector<Range>> script(std::string_view name);

enum class Case : std::uint8_t {
  lower,
  upper,
  title,
  /// Simple case folding, always to one code point. Those that differ only in case fold alike.
  folded,
};

struct CaseMapping {
  char32_t from;
  std::array<char32_t, 3> to;  ///< ends at the first 0
};

/// The full mappings that need no context and no locale, for each code point that changes,
/// ascending. Capital sigma lowers to U+03C3.
std::span<CaseMapping const> mappings_to(Case target);

/// The full canonical decomposition of each code point that has one, Hangul's syllables included.
std::map<char32_t, std::u32string> canonical_decompositions();

}  // namespace steppe::unicode
