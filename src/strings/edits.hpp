// What the Rewrite engine does to the stream: at each *hit*, some bytes go and others come.
//
// Hits do not overlap. An edit answers, with no scan of its own:
//
//     Step step(int64_t i)               what becomes of chunk i
//     int64_t position(int64_t x)        where the output of input position x starts
//
// and, if it `inserts`, `size(x)` and `insert(x, position, window)` for the hit at x.
#pragma once

#include "segments/assemble.hpp"
#include "strings/alike.hpp"
#include "strings/marks.hpp"

namespace steppe::strings {

struct Step {
  int64_t position;
  uint32_t kept;
  uint32_t hits;
};

/// The bytes from `position` on that an earlier hit takes. None is longer than `longest`.
template <class Length>
STEPPE_PORTABLE int overhang(Marks hits, int64_t position, int longest, Length length) {
  if (longest <= chunk_bytes && (position & 31) == 0) {
    uint32_t const near =
        hits.word((position >> 5) - 1) & ~exec::low_bits(chunk_bytes + 1 - longest);
    if (near == 0) return 0;
    int const back = exec::highest_one(near) - chunk_bytes;
    return greater(back + length(position + back), 0);
  }
  Span const near{greater<int64_t>(position - longest + 1, 0), position};
  int64_t const hit = hits.last(near);
  return hit < near.begin ? 0 : greater(static_cast<int>(hit - position) + length(hit), 0);
}

/// The bytes of chunk `i` that its own `hits` take.
template <class Length>
STEPPE_PORTABLE uint32_t covered(uint32_t hits, int64_t i, Length length) {
  uint32_t taken = 0;
  exec::for_each_one(
      hits, [&](int bit) { taken |= exec::low_bits(length(i * chunk_bytes + bit)) << bit; });
  return taken;
}

/// The bytes of chunk `i` that no hit takes.
template <class Length>
STEPPE_PORTABLE uint32_t untaken(Marks hits, int64_t i, int longest, Length length) {
  return ~covered(hits.word(i), i, length) &
         ~exec::low_bits(overhang(hits, i * chunk_bytes, longest, length));
}

/// Every hit takes `length` bytes and gives `replacement`, so positions follow from ranks.
template <bool Inserts>
struct EvenEdit {
  static constexpr bool inserts = Inserts;

  Chars chars;
  Marks hits;
  int32_t length;
  Literal replacement{};

  [[nodiscard]] STEPPE_PORTABLE int64_t position(int64_t x) const {
    return position(x, overhang_at(x));
  }

  [[nodiscard]] STEPPE_PORTABLE Step step(int64_t i) const {
    uint32_t const mine = hits.word(i);
    int const carried = overhang_at(i * chunk_bytes);
    uint32_t const taken =
        length == 1 ? mine
                    : covered(mine, i, [&](int64_t) { return length; }) | exec::low_bits(carried);
    return {position(i * chunk_bytes, carried), ~taken & chars.own(i), Inserts ? mine : 0};
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t size(int64_t /*hit*/) const { return replacement.size; }

  template <class Window>
  STEPPE_PORTABLE int32_t insert(int64_t /*hit*/, int64_t at, Window const& window) const {
    window.put(at, replacement);
    return replacement.size;
  }

  [[nodiscard]] STEPPE_PORTABLE bool puts_pieces() const { return replacement.size > 4; }

  /// `position` for an `x` that no hit straddles, such as the start of a row.
  [[nodiscard]] STEPPE_PORTABLE int64_t position_between(int64_t x) const { return position(x, 0); }

 private:
  [[nodiscard]] STEPPE_PORTABLE int overhang_at(int64_t x) const {
    return length <= 1 ? 0 : overhang(hits, x, length, [&](int64_t) { return length; });
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t position(int64_t x, int carried) const {
    return clamped(x, chars.begin, chars.end) - chars.begin + carried +
           hits.rank(x) * ((Inserts ? replacement.size : 0) - length);
  }
};

using Removal = EvenEdit<false>;
using Replacement = EvenEdit<true>;

/// Hits differ. A rule has `longest`, and for each hit `length`, `size` and `insert`. If those are
/// dear, it may also have `kind` (alike.hpp).
template <class Rule>
struct UnevenEdit : Rule {
  static constexpr bool inserts = true;

  Chars stream;
  Marks hits;
  Rows starts{};  ///< of each chunk's output

  [[nodiscard]] STEPPE_PORTABLE Step step(int64_t i) const {
    return {starts.start(i), kept(i), hits.word(i)};
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t position(int64_t x) const {
    return starts.start(x >> 5) + ((x & 31) == 0 ? 0 : size_of(x >> 5, exec::low_bits(x & 31)));
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t position_between(int64_t x) const { return position(x); }

  STEPPE_PORTABLE static bool puts_pieces() { return true; }

  // For segments::measure, chunks are items.

  struct Item {
    int64_t size;
  };

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const { return {size_of(i, ~0U)}; }

 private:
  static constexpr bool has_kinds = requires(Rule rule) { rule.kind(0, 0); };

  [[nodiscard]] STEPPE_PORTABLE uint32_t kept(int64_t i) const {
    auto const length = [&](int64_t hit) { return this->length(hit); };
    if constexpr (has_kinds) {
      uint32_t taken = exec::low_bits(overhang(hits, i * chunk_bytes, this->longest, length));
      for_each_kind(*this, i, hits.word(i),
                    [&](Kind kind) { taken |= taken_by(kind.hits, kind.length); });
      return stream.own(i) & ~taken;
    } else {
      return stream.own(i) & untaken(hits, i, this->longest, length);
    }
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t size_of(int64_t i, uint32_t bytes) const {
    int64_t total = exec::count_ones(kept(i) & bytes);
    if constexpr (has_kinds) {
      for_each_kind(*this, i, hits.word(i) & bytes,
                    [&](Kind kind) { total += int64_t{kind.size} * exec::count_ones(kind.hits); });
    } else {
      exec::for_each_one(hits.word(i) & bytes,
                         [&](int bit) { total += this->size(i * chunk_bytes + bit); });
    }
    return total;
  }
};

/// Measures the output of each chunk: two launches and a wait.
template <class Rule>
Owned<UnevenEdit<Rule>> uneven_edit(exec::Call const& call, Chars chars, Marks hits,
                                    Rule const& rule) {
  UnevenEdit<Rule> edit{rule, chars, hits};
  segments::Measured const measured = segments::measure(call, chars.end / chunk_bytes + 1, edit);
  bool const is_wide = measured.total > std::numeric_limits<int32_t>::max();
  Buffer const storage = segments::offsets_of(call, measured, edit, is_wide ? 8 : 4);
  edit.starts = {storage.data(), 0, measured.item_count, is_wide};
  return {edit, storage};
}

}  // namespace steppe::strings
