// What operators need to take columns in and hand them out.
#pragma once

#include "exec/call.hpp"
#include "exec/intrinsics.hpp"
#include "steppe/column.hpp"

namespace steppe {

/// `Call::read` for the column's own buffers, and not its children's.
inline void read_buffers(exec::Call& call, ColumnData const& data) {
  call.read(data.validity);
  call.read(data.offsets);
  call.read(data.values);
  for (Buffer const& buffer : data.view_data) call.read(buffer);
}

/// `Call::read` for every buffer of the column, at any depth.
inline void read_column(exec::Call& call, Column const& column) {
  read_buffers(call, column.data());
  for (Column const& child : column.data().children) read_column(call, child);
}

/// `type`, with each field changed to the type of its child where that has been widened.
Type fit_to_children(Type const& type, std::span<Column const> children);

/// `type`, or its large form if it must address `element_count` bytes or children and cannot.
/// Throws OverflowError if that is needed and there is none, or `may_widen` is false.
Type fit_to_elements(exec::Call const& call, Type const& type, int64_t element_count,
                     bool may_widen);

/// Integers whose width, of 1, 2, 4 or 8 bytes, a kernel learns at run time: offsets, run ends or
/// indices. A uint64 past the range of int64 reads as negative.
struct Integers {
  void const* data = nullptr;
  int8_t width = 0;
  bool is_signed = true;

  /// The offsets of `column`, from `skipped_rows` on.
  static Integers offsets_of(Column const& column, int64_t skipped_rows = 0) {
    auto const& data = column.data();
    int const width = data.type.offset_width();
    return {data.offsets.data() + (data.row_offset + skipped_rows) * width,
            static_cast<int8_t>(width)};
  }

  /// The values of an integer column, or the indices of a dictionary column.
  static Integers values_of(Column const& column) {
    auto const& data = column.data();
    int const width = data.type.byte_width();
    bool const is_dictionary = data.type.id() == TypeId::dictionary;
    return {data.values.data() + data.row_offset * width, static_cast<int8_t>(width),
            (is_dictionary ? Type(data.type.parameters().index) : data.type).is_signed_integer()};
  }

  /// Calls `visit` with a pointer of the right type, to take the choice out of a loop.
  template <class Visit>
  STEPPE_PORTABLE auto typed(Visit visit) const {
    if (width == 8) return visit(static_cast<int64_t const*>(data));
    if (width == 4 && is_signed) return visit(static_cast<int32_t const*>(data));
    if (width == 4) return visit(static_cast<uint32_t const*>(data));
    if (width == 2 && is_signed) return visit(static_cast<int16_t const*>(data));
    if (width == 2) return visit(static_cast<uint16_t const*>(data));
    if (is_signed) return visit(static_cast<int8_t const*>(data));
    return visit(static_cast<uint8_t const*>(data));
  }

  STEPPE_PORTABLE int64_t operator[](int64_t i) const {
    return typed([&](auto const* values) { return int64_t{exec::load(values + i)}; });
  }
};

/// Stores `value` as element `i` of an array of integers that are `width` bytes wide.
STEPPE_PORTABLE void store_integer(void* array, int width, int64_t i, int64_t value) {
  if (width == 4) {
    exec::store(static_cast<uint32_t*>(array) + i, static_cast<uint32_t>(value));
  } else if (width == 8) {
    exec::store(static_cast<int64_t*>(array) + i, value);
  } else if (width == 2) {
    exec::store(static_cast<uint16_t*>(array) + i, static_cast<uint16_t>(value));
  } else {
    exec::store(static_cast<uint8_t*>(array) + i, static_cast<uint8_t>(value));
  }
}

}  // namespace steppe
