#include "keys/keys.hpp"

#include <bit>

#include "keys/number.hpp"

namespace steppe::keys {

// The members before the reader are empty until `first_reader` fills them.
Keys::Keys(exec::Call& call, std::span<Column const> columns, int64_t row_count)
    : call_(call),
      columns_(columns.begin(), columns.end()),
      row_count_(row_count),
      reader_(first_reader()) {}

Reader Keys::first_reader() {
  for (Column const& column : columns_) {
    read_column(call_, column);
    add(column, {});
    Layout const layout = column.type().layout();
    bool const is_plain = layout == Layout::bits || layout == Layout::dictionary ||
                          (layout == Layout::fixed && !parts_.back().is_text());
    plain_parts_.push_back(is_plain ? std::optional(parts_.size() - 1) : std::nullopt);
  }
  auto const row_bits = pack() ? 0 : std::bit_width(static_cast<uint64_t>(row_count_) + 1);
  return {{call_, parts_, kept_.emplace_back()},
          static_cast<int32_t>(parts_.size()),
          static_cast<int32_t>(row_bits),
          first_seed};
}

/// Gives each part its place in a word, if they all fit and the columns can be had back from it.
bool Keys::pack() {
  int used_bits = 0;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    auto const plain = plain_parts_[i];
    if (!plain) return false;
    Part& part = parts_[*plain];
    part.shift = static_cast<uint8_t>(used_bits);
    used_bits += value_bits(columns_[i]);
    if (!part.marks_nulls()) {
      part.null_shift = Part::no_null_bit;
    } else if (used_bits == 64 && columns_.size() == 1) {
      part.null_shift = Part::null_is_word;
    } else {
      part.null_shift = static_cast<uint8_t>(used_bits++);
    }
    if (used_bits > 64) return false;
  }
  word_bits_ = used_bits;
  return true;
}

int Keys::value_bits(Column const& plain) {
  if (plain.type().layout() != Layout::dictionary) return greater(8 * plain.type().byte_width(), 1);
  auto const last_code = static_cast<uint64_t>(plain.data().children[0].row_count());
  return static_cast<int>(std::bit_width(last_code | 1));
}

int64_t Keys::row_bytes() const {
  // Measuring text would take a wait.
  constexpr int usual_text_bytes = 16;
  int64_t bytes = 0;
  for (Part const& part : parts_) {
    bytes += greater(part.width, 1) + (part.kind > Part::Kind::fixed_text ? usual_text_bytes : 0);
  }
  return bytes;
}

int64_t Keys::least_row_bits() const {
  int64_t bits = 0;
  for (Part const& part : parts_) bits += greater(8 * part.width, 1);
  return bits;
}

void Keys::reseed() { reader_.seed = next_seed(reader_.seed); }

void Keys::recover(uint32_t trouble) {
  if ((trouble & reserved_word) != 0) reseed();
  if ((trouble & long_text) == 0) return;
  // A long value becomes a null beside a number, and short ones are still read where they lie.
  for (std::size_t p = 0, count = parts_.size(); p < count; ++p) {
    if (!parts_[p].is_text()) continue;
    if (auto const found = number_long_values(call_, parts_[p], row_count_)) {
      parts_[p].validity = {keep<uint8_t>(found->is_short)};
      parts_.push_back({.values = keep(found->numbers), .width = sizeof(int64_t)});
    }
  }
  reader_.parts = {call_, parts_, kept_.emplace_back()};
  reader_.part_count = static_cast<int32_t>(parts_.size());
}

}  // namespace steppe::keys
