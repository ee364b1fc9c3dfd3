// UTF-8. In kernels a character is the word that holds its bytes, the first one lowest.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "exec/chunk.hpp"

namespace steppe::unicode {

STEPPE_PORTABLE bool is_scalar_value(char32_t code) {
  return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

/// The top bit of each byte is set if the byte starts a character, and clear if it continues one.
STEPPE_PORTABLE uint32_t lead_flags(uint32_t word) { return ~word | word << 1; }

/// The bytes of a chunk that start a character.
STEPPE_PORTABLE uint32_t leads_of(exec::Chunk const& chunk) {
  return exec::top_bits([&](int j) { return lead_flags(chunk[j]); });
}

/// A mask of the first byte of `bytes` and the continuation bytes that follow it.
STEPPE_PORTABLE uint32_t run_mask(uint32_t bytes) {
  return exec::below_lowest_one(lead_flags(bytes) >> 7 & 0x01010100);
}

/// The size that the first byte declares, or less if the continuation bytes end sooner. So a broken
/// character never takes a byte from a whole one.
STEPPE_PORTABLE int character_size(uint32_t bytes) {
  uint32_t const lead = bytes & 255;
  int const declared = 1 + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
  return lesser(declared, exec::count_ones(run_mask(bytes)) / 8);
}

struct Sequence {
  int size;
  bool is_valid;
};

/// The character at the start of `bytes`, of which `available` count; or else the longest start of
/// one, or else one byte.
STEPPE_PORTABLE Sequence sequence_at(uint32_t bytes, int available) {
  uint32_t const lead = bytes & 255;
  uint32_t const second = bytes >> 8 & 255;
  // These rule out overlong forms, surrogates and what lies past U+10FFFF.
  uint32_t const low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint32_t const high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (lead < 0xc2 || lead > 0xf4 || second < low || second > high) return {1, lead < 0x80};
  int const size = lesser(character_size(bytes), available);
  return {size, size == 2 + (lead >= 0xe0) + (lead >= 0xf0)};
}

/// For each character of several bytes that starts in `text` or in the word before it, ORs
/// `value(its four bytes, its position)` into `values`, starting at that position.
template <int Count, class Value>
STEPPE_PORTABLE void add_wide_values(exec::Surrounded<Count> const& text,
                                     exec::Surrounded<Count>& values, Value value) {
  uint32_t all = 0;
  STEPPE_UNROLL
  for (int j = -1; j < Count; ++j) all |= text[j];
  if ((all & exec::in_each_byte(0x80)) == 0) return;
  STEPPE_UNROLL
  for (int j = -1; j < Count; ++j) {
    exec::for_each_one(text[j] >> 7 & text[j] >> 6 & exec::in_each_byte(1), [&](int shift) {
      uint32_t const mine =
          value(exec::funnel_shift(text[j], text[j + 1], shift), 4 * j + shift / 8);
      values[j] |= mine << shift;
      values[j + 1] |= exec::shifted_out(mine, shift);
    });
  }
}

std::string encode(char32_t code);

/// Nothing if `text` is not UTF-8.
std::optional<std::u32string> decode(std::string_view text);

/// Up to four bytes of `text`, as kernels hold them.
uint32_t first_bytes(std::string_view text);

}  // namespace steppe::unicode
