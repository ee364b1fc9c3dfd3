// The rows of the tables that tools/generate_unicode.py writes.
#pragma once

#include <cstdint>

#include "unicode/database.hpp"

namespace steppe::unicode::tables {

/// Every `step`th code point from `first` to `last` maps to the one `distance` further on.
struct Shift {
  char32_t first;
  char32_t last;
  int step;
  int distance;
};

/// One step of a canonical decomposition. `second` may be 0.
struct Decomposition {
  char32_t from;
  char32_t first;
  char32_t second;
};

/// The code points from `first` up to the next run share a category, or a script.
struct Run {
  char32_t first;
  std::uint8_t value;
};

/// A name, in lower case and without underscores, for the values from `low` to `high`.
struct Name {
  char const* text;
  std::uint8_t low;
  std::uint8_t high;
};

}  // namespace steppe::unicode::tables
