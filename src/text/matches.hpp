// Which characters of a stretch of text equal a given one, as bits: the input of myers.hpp.
#pragma once

#include "exec/bits.hpp"

namespace steppe::text {

/// Reads code points. In invalid text too, it never takes two lead bytes at once.
struct CodeReader {
  uint8_t const* end;
  int32_t at;  ///< from the end, so negative

  STEPPE_PORTABLE uint32_t next() {
    uint32_t code = exec::load(end + at++);
    if (code < 0x80) [[likely]]
      return code;
    code &= code < 0xe0 ? 0x1f : 0x0f;
    STEPPE_NO_UNROLL
    for (; at < 0 && (exec::load(end + at) & 0xc0) == 0x80; ++at) {
      code = code << 6 | (exec::load(end + at) & 63);
    }
    return code & 0x1fffff;
  }

  STEPPE_PORTABLE void skip(int count) {
    STEPPE_NO_UNROLL
    for (; count > 0; --count) next();
  }
};

template <class Word, int Count>
struct RowBits {
  Word words[Count];
};

/// For the CPU: a table for ASCII, and one for each 7 bits of other characters.
template <class Word, int Count>
class MatchTable {
 public:
  STEPPE_PORTABLE MatchTable() { clear(); }

  STEPPE_PORTABLE void clear() {
    memset(ascii_, 0, sizeof ascii_);
    has_wide_ = false;
  }

  STEPPE_PORTABLE void add(uint32_t code, int word, Word bit) {
    if (code < 128) {
      ascii_[code].words[word] |= bit;
      return;
    }
    if (!has_wide_) memset(wide_, 0, sizeof wide_);
    has_wide_ = true;
    for (int k = 0; k < 3; ++k) wide_[k][code >> 7 * k & 127].words[word] |= bit;
  }

  /// It lasts until the next call.
  STEPPE_PORTABLE RowBits<Word, Count> const& operator[](uint32_t code) {
    if (code < 128) return ascii_[code];
    if (!has_wide_) return found_ = {};
    for (int w = 0; w < Count; ++w) {
      found_.words[w] = wide_[0][code & 127].words[w] & wide_[1][code >> 7 & 127].words[w] &
                        wide_[2][code >> 14].words[w];
    }
    return found_;
  }

 private:
  alignas(32) RowBits<Word, Count> ascii_[128];
  RowBits<Word, Count> wide_[3][128];
  RowBits<Word, Count> found_;
  bool has_wide_;
};

/// For a GPU's lane, which has registers but no room for a table: a word for each bit of the codes.
class MatchPlanes {
 public:
  STEPPE_PORTABLE void add(uint32_t code, int /*word*/, uint64_t bit) {
    used_ |= bit;
    all_codes_ |= code;
    for_each_plane(code, [&](int p) {
      if ((code >> p & 1) != 0) planes_[p] |= bit;
    });
  }

  STEPPE_PORTABLE RowBits<uint64_t, 1> operator[](uint32_t code) const {
    uint64_t rows = used_;
    for_each_plane(code | all_codes_, [&](int p) {
      auto const wanted = static_cast<uint32_t>(static_cast<int32_t>(code << (31 - p)) >> 31);
      rows &= ~(planes_[p] ^ (uint64_t{wanted} << 32 | wanted));
    });
    return {{rows}};
  }

 private:
  /// At least those in which `bits` has one.
  template <class Visit>
  STEPPE_PORTABLE static void for_each_plane(uint32_t bits, Visit visit) {
    STEPPE_UNROLL
    for (int p = 0; p < 21; ++p) {
      if ((p == 8 || p == 12 || p == 16) && bits >> p == 0) return;
      visit(p);
    }
  }

  uint64_t planes_[21]{};
  uint64_t used_ = 0;
  uint32_t all_codes_ = 0;
};

template <class Team, class Word, int Count>
using Matches = std::conditional_t<Team::lanes == 1, MatchTable<Word, Count>, MatchPlanes>;

/// Gives the bits of one word, but for the first `padding`, the next characters of `text`.
template <class Word, class Matches>
STEPPE_PORTABLE void add_rows(Matches& matches, int word, int padding, CodeReader& text) {
  constexpr int bits = 8 * sizeof(Word);
  CodeReader reader = text;
  // By halves, a GPU updates one register of each plane and not two.
  STEPPE_UNROLL
  for (int half = 0; half < bits; half += 32) {
    uint32_t const rows = exec::low_bits(bits) & ~exec::low_bits(padding - half);
    STEPPE_NO_UNROLL
    for (uint32_t bit = rows & -rows; (bit & exec::low_bits(bits)) != 0; bit <<= 1) {
      matches.add(reader.next(), word, static_cast<Word>(uint64_t{bit} << half));
    }
  }
  text = reader;
}

}  // namespace steppe::text
