// Reading and writing Arrow's bitmaps in kernels.
#pragma once

#include "exec/intrinsics.hpp"
#include "steppe/column.hpp"

namespace steppe {

/// The bytes that a kernel needs to write `bit_count` bits as whole 32-bit words.
constexpr int64_t bitmap_bytes(int64_t bit_count) { return divide_up(bit_count, 32) * 4; }

/// One bit that has been loaded and not yet looked at, for the `fetch` of a Team phase.
struct FetchedBit {
  uint32_t byte = 0;
  uint32_t mask = 0;

  STEPPE_PORTABLE explicit operator bool() const { return (byte & mask) != 0; }
};

/// A bitmap that may start at any bit of any byte. With no bytes, every bit reads as set.
struct Bitmap {
  uint8_t const* bytes = nullptr;
  int32_t first_bit = 0;  ///< below 8

  static Bitmap of(Buffer const& buffer, int64_t bit_offset) {
    return Bitmap{buffer.data<uint8_t>()}.from_bit(bit_offset);
  }

  /// The validity of `column`, from `skipped_rows` on.
  static Bitmap validity_of(Column const& column, int64_t skipped_rows = 0) {
    if (!column.may_have_nulls()) return {};
    return of(column.data().validity, column.data().row_offset + skipped_rows);
  }

  /// The bits from `bit` on.
  [[nodiscard]] STEPPE_PORTABLE Bitmap from_bit(int64_t bit) const {
    if (bytes == nullptr) return {};
    return {bytes + ((bit + first_bit) >> 3), static_cast<int32_t>((bit + first_bit) & 7)};
  }

  /// Loads nothing for a negative `i`, which reads as clear.
  template <class Index>
  STEPPE_PORTABLE FetchedBit fetch(Index i) const {
    bool is_missing = false;
    if constexpr (std::is_signed_v<Index>) is_missing = i < 0;
    FetchedBit bit{is_missing ? 0U : ~0U, 1U << ((i + first_bit) & 7)};
    if (bytes != nullptr && !is_missing) bit.byte = exec::load(bytes + ((i + first_bit) >> 3));
    return bit;
  }

  template <class Index>
  STEPPE_PORTABLE bool operator[](Index i) const {
    return static_cast<bool>(fetch(i));
  }

  /// Bits [i, i + count) as the low bits of a word, the others zero; `count` is from 1 to 32.
  STEPPE_PORTABLE uint32_t word(int64_t i, int count) const {
    if (bytes == nullptr) return exec::low_bits(count);
    uint8_t const* const byte = bytes + ((i + first_bit) >> 3);
    auto const skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(byte) % 4);
    auto const* const words = reinterpret_cast<uint32_t const*>(byte - skew);
    int const shift = skew * 8 + static_cast<int>((i + first_bit) & 7);
    uint32_t const low = exec::load_around(words, byte);
    uint32_t const high = shift + count > 32 ? exec::load_around(words + 1, words + 1) : 0;
    return exec::funnel_shift(low, high, shift) & exec::low_bits(count);
  }
};

/// Bits [begin, end) of an uninitialised bitmap, which one team writes while others write the rest.
class BitmapPart {
 public:
  /// Whoever ends at `bit_count`, the end of the whole bitmap, also clears its padding.
  STEPPE_PORTABLE BitmapPart(void* bitmap, int64_t begin, int64_t end, int64_t bit_count)
      : words_(static_cast<uint32_t*>(bitmap) + (begin >> 5)),
        first_(static_cast<int>(begin & 31)),
        end_(first_ + static_cast<int>(end - begin)),
        owned_end_(end == bit_count ? end_ + 31 : end_) {}

  /// The part's bits and words, counted from the start of its first word.
  [[nodiscard]] STEPPE_PORTABLE int first() const { return first_; }
  [[nodiscard]] STEPPE_PORTABLE int end() const { return end_; }
  [[nodiscard]] STEPPE_PORTABLE int word_count() const { return divide_up(end_, 32); }

  /// `bits` must be zero outside the part.
  STEPPE_PORTABLE void write(int word, uint32_t bits) const {
    uint32_t const owned =
        exec::low_bits(owned_end_ - word * 32) & ~exec::low_bits(first_ - word * 32);
    if (owned == ~0U) {
      exec::store(words_ + word, bits);
    } else {
      exec::atomic_write_bits(words_ + word, bits, owned);
    }
  }

 private:
  uint32_t* words_;
  int first_;
  int end_;
  int owned_end_;
};

}  // namespace steppe
