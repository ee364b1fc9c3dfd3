// Sets of characters, and where their members are.
#pragma once

#include <array>

#include "steppe/strings.hpp"
#include "strings/char_map.hpp"

namespace steppe::strings {

CharSet set_of(exec::Call const& call, CharacterType types);
CharSet set_of(exec::Call const& call, Whitespace whitespace);
CharSet set_of(exec::Call const& call, std::vector<unicode::Range> ranges);

/// The characters of a valid text.
CharSet set_of(exec::Call const& call, std::string_view characters);

/// The flags of `casing`.
enum Casing : uint8_t { capital = 1, small = 2, cased = capital | small, case_ignorable = 4 };

/// A title-case letter is `capital`.
CharMap casing(exec::Call const& call);

enum class Chosen : uint8_t { members, others };

/// Every byte of the chosen characters.
Owned<Marks> bytes_of(exec::Call const& call, Chars chars, CharSet const& set, Chosen chosen);

/// The first byte of each.
Owned<Marks> starts_of(exec::Call const& call, Chars chars, CharSet const& set, Chosen chosen);

/// A base for rules of the Mark engine that look characters up in one map.
struct Classified {
  using Tables = CharMap::Table;

  Chars chars;
  CharMap map;

  template <class Team>
  STEPPE_PORTABLE void stage(Team team, Tables& table) const {
    map.stage(team, table);
  }
};

/// The bytes whose predecessor has any of `flags` in `values`.
STEPPE_PORTABLE uint32_t after_flagged(Chunk const& values, uint32_t flags) {
  return exec::flagged(values, flags) << 1 | ((values[-1] >> 24 & flags) != 0 ? 1 : 0);
}

}  // namespace steppe::strings
