// Key columns of any type, made ready for a Reader.
//
// Flat columns are read where they lie, at no cost here. Structs give their fields. The rest take
// a few launches and waits each, to give their values numbers that equal ones share (number.hpp):
// a dictionary, run or union then reads as the number of its value, and a list as a run of bytes.
#pragma once

#include <optional>
#include <vector>

#include "keys/reader.hpp"

namespace steppe::keys {

/// Whether a column may have nulls that its own bitmap does not show. Its parts are then codes, all
/// of which are 0 for a null.
inline bool is_encoded(Type const& type) {
  return !type.has_validity() || type.layout() == Layout::dictionary;
}

inline bool is_floating(Type const& type) {
  return type.id() >= TypeId::float16 && type.id() <= TypeId::float64;
}

class Keys {
 public:
  /// `columns` have `row_count` rows. With none, all rows have one key. Passes them through
  /// `Call::read`, and lives no longer than `call`.
  Keys(exec::Call& call, std::span<Column const> columns, int64_t row_count);

  [[nodiscard]] int64_t row_count() const { return row_count_; }

  /// Valid until the next `recover`.
  [[nodiscard]] Reader const& reader() const { return reader_; }

  /// About the bytes of key in a row, for plans to weigh.
  [[nodiscard]] int64_t row_bytes() const;

  /// The bits that every row has in the parts, which leaves out the bytes of text.
  [[nodiscard]] int64_t least_row_bits() const;

  /// The low bits of `unmix(word) ^ seed` that tell words apart: fewer than 64 for a narrow key.
  [[nodiscard]] int word_bits() const { return word_bits_; }

  /// Gives every key another word, in case some that crowd a table share a hash by design.
  void reseed();

  /// Changes the reader so that it avoids `trouble`, a set of `Trouble` bits.
  void recover(uint32_t trouble);

  /// The key columns, of the input's types, for `count` words of the current reader. A column of
  /// floats comes out with one NaN and one zero.
  [[nodiscard]] std::vector<Column> decode(Buffer const& words, int64_t count) const;

 private:
  void add(Column const& column, Bitmap outer_validity);
  void add_lists(Column const& column, Bitmap validity);
  void add_views(void const* views, std::span<std::byte const* const> buffers, Bitmap validity);
  void add_codes(Column const& column, Bitmap validity);
  [[nodiscard]] Reader first_reader();
  [[nodiscard]] bool pack();
  [[nodiscard]] static int value_bits(Column const& plain);

  template <class T = void>
  T const* keep(Buffer buffer) {
    return reinterpret_cast<T const*>(kept_.emplace_back(std::move(buffer)).data());
  }

  exec::Call& call_;
  std::vector<Column> columns_;
  int64_t row_count_;
  std::vector<Part> parts_;
  /// For each column, its one part if the column can be rebuilt from that part's bits.
  std::vector<std::optional<std::size_t>> plain_parts_;
  /// What the parts and the reader point into, beyond the columns.
  std::vector<Buffer> kept_;
  int word_bits_ = 64;
  Reader reader_;
};

}  // namespace steppe::keys
