// A function of code points that kernels apply to UTF-8 without decoding it.
//
// Its value is a byte for each byte of the character: flags that say what class it is in, say, or
// the XOR that turns it into another. ASCII goes through a table in scratch. Other characters walk
// a trie of their bytes, which ends as soon as the value is settled: after one step for most of
// Chinese, and two for Cyrillic.
#pragma once

#include <map>
#include <span>

#include "exec/per_device.hpp"
#include "strings/marks.hpp"
#include "unicode/database.hpp"
#include "unicode/utf8.hpp"

namespace steppe::strings {

struct CharMap {
  struct Table {
    uint32_t words[64];
  };

  /// The Table, a node for the bytes from 0xc0 up, and then nodes for the later bytes. An entry is
  /// a value or, with its top bit set, where a node starts.
  uint32_t const* words = nullptr;

  template <class Team>
  STEPPE_PORTABLE void stage(Team team, Table& table) const {
    team.for_each(64, [&](int i) { table.words[i] = exec::load(words + i); });
  }

  /// For the character that starts `bytes`, if it has several.
  [[nodiscard]] STEPPE_PORTABLE uint32_t of_wide(uint32_t bytes) const {
    uint32_t const own = unicode::run_mask(bytes);
    uint32_t entry = exec::load(words + (64 + (bytes & 63)));
    STEPPE_NO_UNROLL
    while (entry >> 31 != 0) {
      bytes >>= 8;
      entry = exec::load(words + ((entry & 0x7fffffc0) | (bytes & 63)));
    }
    return entry & own;
  }

  STEPPE_PORTABLE uint32_t operator()(uint32_t bytes) const {
    if ((bytes & 0xc0) == 0xc0) return of_wide(bytes);
    return exec::load(reinterpret_cast<uint8_t const*>(words) + (bytes & 255));
  }

  /// For each byte of a chunk, and the one before it.
  STEPPE_PORTABLE Chunk operator()(Chunk const& text, Table const& table) const {
    Chunk values = exec::through_table(text, reinterpret_cast<uint8_t const*>(table.words));
    unicode::add_wide_values(text, values, [&](uint32_t bytes, int) { return of_wide(bytes); });
    return values;
  }
};

/// Describes a CharMap on the host. Every value starts as zero, and stays below 2^31.
class CharValues {
 public:
  void set(char32_t code, uint32_t value);

  /// Gives each byte of the characters in `ranges` the `flags`, which are below 128.
  void flag(std::span<unicode::Range const> ranges, uint32_t flags);

  [[nodiscard]] Owned<CharMap> upload(exec::Call const& call) const;

 private:
  using Steps = std::map<char32_t, uint32_t>;
  class Trie;

  Steps::iterator step_at(char32_t code);

  /// Each value holds from its code point up to the next one's.
  Steps steps_{{0, 0}};
};

/// The characters that have any of `flags` under `map`.
struct CharSet {
  Owned<CharMap> map;
  uint32_t flags;
};

/// Makes a table once for each device, in its default context. It is ready for any stream.
template <class T>
class Lasting {
 public:
  /// `make` takes a Call.
  template <class Make>
  T const& get(exec::Call const& call, Make make) {
    return made_.get(call.device(), [&] {
      Context const& context = Context::default_for(call.device());
      T table = make(exec::Call("unicode", context, call.device()));
      call.driver().synchronize(context.stream());
      return table;
    });
  }

 private:
  exec::PerDevice<T> made_;
};

}  // namespace steppe::strings
