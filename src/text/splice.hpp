// An edit for the Rewrite engine in which what goes and what comes have a mask each.
//
//     text      t o _ _ b e
//     removed   0 0 1 1 0 0
//     hits      0 0 0 1 0 0     with "--"   ->   t o - - b e
//
// Positions then follow from two ranks, however long a token or a gap is.
#pragma once

#include "strings/edits.hpp"
#include "text/tokens.hpp"

namespace steppe::text {

/// A text for each hit, out of several.
struct Choices {
  Texts texts;                         ///< with offsets of 32 bits
  std::byte const* numbers = nullptr;  ///< of `width` bytes, in the order of the hits
  int32_t width = 0;

  STEPPE_PORTABLE Run operator[](int64_t rank) const {
    uint32_t const number = width == 1
                                ? exec::load(reinterpret_cast<uint8_t const*>(numbers) + rank)
                                : exec::load_bytes(numbers + rank * width, width);
    int32_t const* const offsets = static_cast<int32_t const*>(texts.offsets) + number;
    int32_t const start = exec::load(offsets);
    return {texts.bytes + start, exec::load(offsets + 1) - start};
  }

  /// The size of the texts of `count` hits.
  [[nodiscard]] STEPPE_PORTABLE int64_t size(int64_t first_rank, int count) const {
    int64_t total = 0;
    STEPPE_NO_UNROLL
    for (int k = 0; k < count; ++k) total += (*this)[first_rank + k].size;
    return total;
  }
};

struct Splice {
  static constexpr bool inserts = true;

  Chars chars;
  Marks removed;
  Marks hits;
  Literal replacement{};  ///< unless there are choices
  Choices choices{};
  Rows chosen_before{};  ///< the size of the choices before each chunk

  [[nodiscard]] STEPPE_PORTABLE int64_t position(int64_t x) const {
    int64_t const kept = clamped(x, chars.begin, chars.end) - chars.begin - removed.rank(x);
    if (!has_choices()) return kept + hits.rank(x) * replacement.size;
    int const in_chunk = exec::count_ones(hits.word(x >> 5) & exec::low_bits(x & 31));
    return kept + chosen_before.start(x >> 5) + choices.size(hits.rank(x & -32), in_chunk);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t position_between(int64_t x) const { return position(x); }

  [[nodiscard]] STEPPE_PORTABLE Step step(int64_t i) const {
    return {position(i * chunk_bytes), ~removed.word(i) & chars.own(i), hits.word(i)};
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t size(int64_t hit) const {
    return has_choices() ? choices[hits.rank(hit)].size : replacement.size;
  }

  template <class Window>
  STEPPE_PORTABLE int32_t insert(int64_t hit, int64_t at, Window const& window) const {
    if (!has_choices()) {
      window.put(at, replacement);
      return replacement.size;
    }
    Run const chosen = choices[hits.rank(hit)];
    window.put(at, chosen);
    return chosen.size;
  }

  [[nodiscard]] STEPPE_PORTABLE bool puts_pieces() const {
    return has_choices() || replacement.size > 4;
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE bool has_choices() const { return choices.width != 0; }
};

/// With no hit at all, nothing is removed either.
Column splice(Job& job, Splice const& edit);

/// Each row's tokens, with a separator between them.
struct Joined {
  Column text;
  /// Its hits are at the separators. It holds the masks only while `storage` does.
  Splice edit;
  std::array<Owned<Marks>, 2> storage;
};

Joined join_tokens(Job& job, Owned<Marks> solid, std::string_view separator);

}  // namespace steppe::text
