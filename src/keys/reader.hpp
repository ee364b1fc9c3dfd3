// Turns the key of a row, however many columns it has, into one 64-bit *word* in a kernel.
//
// A key of up to 64 bits is *packed*: its word is those bits under a bijective mix, so equal words
// mean equal keys and the key can be had back. Any other key is *hashed*: its word is a hash above
// the number of a row that has the key, and words with equal hashes are told apart by comparing
// those rows. Either way the top bits are uniform, and choose partitions and slots.
#pragma once

#include "column/access.hpp"
#include "column/bitmap.hpp"
#include "exec/batch.hpp"
#include "exec/descriptors.hpp"
#include "keys/text.hpp"

namespace steppe::keys {

/// Not a key: an empty slot, or a row that takes no part.
constexpr uint64_t no_key = 0;

/// The word of a null, where the one key column needs all 64 bits for its values.
constexpr uint64_t null_key = 1;

/// Why a reader gave up on a row. The host changes the reader and starts again.
enum Trouble : uint8_t {
  reserved_word = 1,  ///< a key mixed to `no_key` or `null_key`: take another seed
  long_text = 2,      ///< a value is longer than `most_text_bytes`
};

/// One lane hashes and compares a whole value, so longer ones are numbered beforehand.
constexpr int most_text_bytes = tuned(512, 40);

constexpr uint64_t first_multiplier = 0x9e3779b97f4a7c15;
constexpr uint64_t second_multiplier = 0xd6e8feb86659fd93;

STEPPE_PORTABLE constexpr uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 32) * first_multiplier;
  return (bits ^ bits >> 32) * second_multiplier;
}

STEPPE_PORTABLE constexpr uint64_t unmix(uint64_t word) {
  // Newton's iteration doubles the correct bits of an inverse modulo 2^64.
  constexpr auto inverse = [](uint64_t odd) {
    uint64_t x = odd;
    for (int i = 0; i < 5; ++i) x *= 2 - odd * x;
    return x;
  };
  word *= inverse(second_multiplier);
  word = (word ^ word >> 32) * inverse(first_multiplier);
  return word ^ word >> 32;
}

static_assert(unmix(mix(0x0123456789abcdef)) == 0x0123456789abcdef);

/// A flat column that is all or part of a key. Its pointers are already at its first row.
struct Part {
  enum class Kind : uint8_t {
    bits,      ///< `values` from bit `first_bit` on
    integer,   ///< any `width` bytes that are equal only if their bits are: 1, 2, 4 or 8, aligned
    floating,  ///< 2, 4 or 8 bytes; all NaNs are one key, and so are both zeros
    coded,  ///< an index of `width` bytes into `extra`, an array of uint32 codes; a null is code 0
    // Only in hashed keys:
    fixed_text,  ///< `width` bytes of any number and alignment
    text,        ///< the bytes at `values` that the offsets at `extra`, of `width` bytes, mark off
    views,       ///< Arrow views; `extra` is a device array of their data buffers' addresses
  };

  void const* values = nullptr;
  void const* extra = nullptr;
  Bitmap validity{};
  int32_t width = 0;
  Kind kind = Kind::integer;
  uint8_t first_bit = 0;
  /// In a packed key: where the value starts, and the bit that is set for a null, whose value is 0.
  uint8_t shift = 0;
  uint8_t null_shift = 0;

  /// For `null_shift`: no bit, as there are no nulls or the part is coded; or no room for one, as
  /// this is the only part and has 64 bits, so that a null is `null_key`.
  static constexpr uint8_t no_null_bit = 64;
  static constexpr uint8_t null_is_word = 65;

  [[nodiscard]] STEPPE_PORTABLE bool is_text() const { return kind >= Kind::fixed_text; }

  /// The canonical bits of a part that is not text. Those of a null are 0.
  template <class Rows>
  [[nodiscard]] STEPPE_PORTABLE auto bits(Rows rows) const {
    typename Rows::template Of<uint64_t> bits;
    if (kind == Kind::bits) {
      Bitmap const bitmap{static_cast<uint8_t const*>(values), first_bit};
      rows.each([&](int k) { bits[k] = bitmap[rows.row(k)]; });
    } else {
      rows.load(values, width, bits);
    }
    if (kind == Kind::floating) {
      uint64_t const magnitude = ~uint64_t{0} >> (65 - 8 * width);
      uint64_t const infinity = width == 8   ? 0x7ffULL << 52
                                : width == 4 ? 0xffU << 23
                                             : 0x1fU << 10;
      uint64_t const nan = infinity | infinity >> 1;
      rows.each([&](int k) {
        bits[k] = (bits[k] & magnitude) > infinity ? nan : (bits[k] & magnitude) == 0 ? 0 : bits[k];
      });
    }
    if (kind == Kind::coded) {
      auto const* const codes = static_cast<uint32_t const*>(extra);
      rows.each([&](int k) { bits[k] = validity[rows.row(k)] ? exec::load(codes + bits[k]) : 0; });
    }
    return bits;
  }

  /// Whether a null differs from every value by more than its `bits`.
  [[nodiscard]] STEPPE_PORTABLE bool marks_nulls() const {
    return validity.bytes != nullptr && kind != Kind::coded;
  }

  /// The value of a text part in a row that is not null.
  [[nodiscard]] STEPPE_PORTABLE Text text(int64_t row) const {
    return TextColumn{values, extra, width,
                      static_cast<TextColumn::Form>(static_cast<int>(kind) -
                                                    static_cast<int>(Kind::fixed_text))}[row];
  }

  /// Whether two rows are equal in this part.
  [[nodiscard]] STEPPE_PORTABLE bool same(int64_t a, int64_t b) const {
    if (marks_nulls()) {
      bool const is_valid = validity[a];
      if (is_valid != validity[b]) return false;
      if (!is_valid) return true;
    }
    return is_text() ? same_text(text(a), text(b), most_text_bytes)
                     : bits(exec::one_row(a))[0] == bits(exec::one_row(b))[0];
  }
};

/// A member of a kernel. `Keys::reader` makes it.
struct Reader {
  exec::Descriptors<Part, 4> parts;
  int32_t part_count;
  /// The low bits of a hashed word, which hold its row number plus one. 0 if the key is packed.
  int32_t row_bits;
  /// A packed word is `mix(bits ^ seed)`.
  uint64_t seed;

  [[nodiscard]] STEPPE_PORTABLE bool is_hashed() const { return row_bits != 0; }

  [[nodiscard]] STEPPE_PORTABLE int64_t row_of(uint64_t word) const {
    return static_cast<int64_t>(word & ((uint64_t{1} << row_bits) - 1)) - 1;
  }

  /// The words of `rows`, an exec::Batch. `IsHashed` must equal `is_hashed()`. Sets bits of
  /// `Trouble` in `trouble` if a word is not to be trusted.
  template <bool IsHashed, class Rows>
  [[nodiscard]] STEPPE_PORTABLE auto words(Rows rows, uint32_t& trouble) const {
    if constexpr (IsHashed) {
      auto words = hashes(rows, trouble);
      rows.each([&](int k) { words[k] = (words[k] >> row_bits << row_bits) + rows.row(k) + 1; });
      return words;
    } else {
      return packed(rows, trouble);
    }
  }

  /// A 64-bit hash of each row's key, which equal keys share.
  template <class Rows>
  [[nodiscard]] STEPPE_PORTABLE auto hashes(Rows rows, uint32_t& trouble) const {
    typename Rows::template Of<uint64_t> hashes;
    rows.each([&](int k) { hashes[k] = seed; });
    for (int p = 0; p < part_count; ++p) {
      Part const part = parts[p];
      rows = rows.anew();
      auto const is_null = [&](int k) { return part.marks_nulls() && !part.validity[rows.row(k)]; };
      if (!part.is_text()) {
        auto const bits = part.bits(rows);
        rows.each(
            [&](int k) { hashes[k] = mix(is_null(k) ? ~hashes[k] * 3 : hashes[k] ^ bits[k]); });
        continue;
      }
      rows.each([&](int k) {
        Text text = is_null(k) ? Text{nullptr, -1} : part.text(rows.row(k));
        if (text.size > most_text_bytes) {
          trouble |= long_text;
          text.size = most_text_bytes;
        }
        hashes[k] = mix(hash_text(text, hashes[k]));
      });
    }
    return hashes;
  }

  /// Whether two words, neither of them `no_key`, stand for one key.
  template <bool IsHashed>
  [[nodiscard]] STEPPE_PORTABLE bool same(uint64_t a, uint64_t b) const {
    if constexpr (IsHashed) {
      return (a ^ b) >> row_bits == 0 && (a == b || same_rows(row_of(a), row_of(b)));
    } else {
      return a == b;
    }
  }

  /// Those of the `wanted` among `rows` for which the two hashed `words(k)` have different keys.
  template <class Rows, class Words>
  [[nodiscard]] STEPPE_PORTABLE uint32_t differing(Rows rows, uint32_t wanted, Words words) const {
    uint32_t differ = 0;
    STEPPE_NO_UNROLL
    for (int p = 0; p < part_count; ++p) {
      Part const part = parts[p];
      rows.each_of(wanted, [&](int k) {
        auto const [a, b] = words(k);
        if (!part.same(row_of(a), row_of(b))) differ |= 1U << k;
      });
    }
    return differ;
  }

  /// Whether the key is one text column, as a Memo needs.
  [[nodiscard]] bool is_lone_text() const { return part_count == 1 && parts[0].is_text(); }

  /// The value of such a key, or no bytes for a null.
  [[nodiscard]] STEPPE_PORTABLE Text lone_text(uint64_t word) const {
    Part const part = parts[0];
    return part.validity.bytes == nullptr || part.validity[row_of(word)] ? part.text(row_of(word))
                                                                         : Text{nullptr, 0};
  }

 private:
  template <class Rows>
  STEPPE_PORTABLE auto packed(Rows rows, uint32_t& trouble) const {
    typename Rows::template Of<uint64_t> words;
    rows.each([&](int k) { words[k] = seed; });
    Bitmap whole_validity{};
    for (int p = 0; p < part_count; ++p) {
      Part const part = parts[p];
      rows = rows.anew();
      auto const bits = part.bits(rows);
      if (part.null_shift < Part::no_null_bit) {
        auto const valid = rows.bits(part.validity);
        rows.each([&](int k) {
          words[k] ^= valid[k] ? bits[k] << part.shift : uint64_t{1} << part.null_shift;
        });
      } else {
        rows.each([&](int k) { words[k] ^= bits[k] << part.shift; });
        if (part.null_shift == Part::null_is_word) whole_validity = part.validity;
      }
    }
    rows.each([&](int k) { words[k] = mix(words[k]); });
    if (rows.those([&](int k) { return words[k] <= null_key; }) != 0) trouble |= reserved_word;
    if (whole_validity.bytes != nullptr) {
      auto const valid = rows.bits(whole_validity);
      rows.each([&](int k) { words[k] = valid[k] ? words[k] : null_key; });
    }
    return words;
  }

  [[nodiscard]] STEPPE_PORTABLE bool same_rows(int64_t a, int64_t b) const {
    for (int p = 0; p < part_count; ++p) {
      if (!parts[p].same(a, b)) return false;
    }
    return true;
  }
};

}  // namespace steppe::keys
