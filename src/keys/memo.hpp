// A copy of a short text key, kept with its group's state.
//
// Comparing a row with its group's first row costs two random reads, of the offsets and the bytes.
// The memo comes with the state. Whoever makes the group writes it, with no lock and no fence: it
// is stored inverted, so a word that is still zero shows as unwritten, and the reader compares
// rows.
#pragma once

#include "exec/atomics.hpp"
#include "keys/text.hpp"

namespace steppe::keys {

/// Zeroed memory, aligned to 16 bytes: the text padded with zeros, and its size in the last byte.
class Memo {
 public:
  static constexpr int words = 6;

  STEPPE_PORTABLE explicit Memo(uint64_t* memory) : memory_(memory) {}

  /// Writes the memo if `is_new`. Otherwise returns true only if it holds `text`; false may also
  /// mean that it cannot tell.
  [[nodiscard]] STEPPE_PORTABLE bool write_or_match(Text text, bool is_new) const {
    if (text.size <= 0 || text.size >= 8 * words) return false;
    auto const size = static_cast<int>(text.size);
    exec::RunReader reader(text.bytes, size);
    bool matches = true;
    STEPPE_UNROLL
    for (int word = 0; word < words; word += 2) {
      exec::Pair const held = exec::peek_pair(memory_ + word);
      exec::Halves line = reader.read(size - 8 * word);
      if (word + 2 == words) line.high |= static_cast<uint64_t>(size) << 56;
      exec::Pair const mine{~line.low, ~line.high};
      if (is_new) exec::poke_pair(memory_ + word, mine);
      matches &= held.first == mine.first && held.second == mine.second && mine.first != 0 &&
                 mine.second != 0;
    }
    return matches;
  }

 private:
  uint64_t* memory_;
};

}  // namespace steppe::keys
