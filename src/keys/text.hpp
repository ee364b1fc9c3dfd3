// Hashing and comparing runs of bytes on one lane, sixteen at a time.
#pragma once

#include "column/view.hpp"
#include "exec/run_reader.hpp"

namespace steppe::keys {

struct Text {
  std::byte const* bytes;
  int64_t size;

  /// The sixteen bytes from `at` on, which is below `size`. Those past the end are zero.
  [[nodiscard]] STEPPE_PORTABLE exec::Line line(int64_t at) const {
    auto const count = static_cast<int>(lesser<int64_t>(size - at, exec::line_bytes));
    return exec::splice(exec::load_line_part(bytes + at, 0, count), {}, count);
  }
};

/// A column whose values are runs of bytes. Its pointers are already at its first row.
struct TextColumn {
  enum class Form : uint8_t {
    fixed,    ///< `width` bytes a row
    offsets,  ///< `extra` is the offsets, of `width` bytes each
    views,    ///< `values` is the views, and `extra` a device array of their buffers' addresses
  };

  void const* values = nullptr;
  void const* extra = nullptr;
  int32_t width = 0;
  Form form = Form::fixed;

  STEPPE_PORTABLE Text operator[](int64_t row) const {
    auto const* const bytes = static_cast<std::byte const*>(values);
    auto const between = [&](auto const* offsets) {
      auto const begin = exec::load(offsets + row);
      return Text{bytes + begin, exec::load(offsets + row + 1) - begin};
    };
    if (form == Form::offsets) {
      return width == 4 ? between(static_cast<uint32_t const*>(extra))
                        : between(static_cast<int64_t const*>(extra));
    }
    if (form == Form::fixed) return {bytes + row * width, width};
    View const* const view = static_cast<View const*>(values) + row;
    int32_t const size = exec::load(&view->size);
    if (size <= View::most_inline_bytes)
      return {reinterpret_cast<std::byte const*>(view->prefix), size};
    auto const* const buffers = static_cast<std::byte const* const*>(extra);
    return {exec::load(buffers + exec::load(&view->buffer)) + exec::load(&view->offset), size};
  }
};

/// Folds `text` into `hash`, which needs a `mix` afterwards. A negative size stands for a null.
STEPPE_PORTABLE uint64_t hash_text(Text text, uint64_t hash) {
  constexpr uint64_t multiplier = 0xc2b2ae3d27d4eb4f;
  hash = (hash + static_cast<uint64_t>(text.size)) * multiplier;
  if (text.size <= 0) return hash;
  // A product of 64 bits would let a difference in one word's top byte be undone by the next word.
  auto const absorb = [&](exec::Halves line) {
    auto const product =
        __uint128_t{line.low ^ hash} * (line.high ^ (hash << 32 | hash >> 32) ^ multiplier);
    hash += static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  auto left = static_cast<int>(text.size);
  exec::RunReader reader(text.bytes, left);
  STEPPE_NO_UNROLL
  for (; left > exec::line_bytes; left -= exec::line_bytes) absorb(reader.read());
  absorb(reader.read(left));
  return hash;
}

/// Whether the two have one size, and agree in their first `most_bytes`.
STEPPE_PORTABLE bool same_text(Text a, Text b, int most_bytes) {
  if (a.size != b.size || a.size == 0) return a.size == b.size;
  auto left = static_cast<int>(lesser<int64_t>(a.size, most_bytes));
  exec::RunReader of_a(a.bytes, left);
  exec::RunReader of_b(b.bytes, left);
  uint64_t difference = 0;
  auto const compare = [&](exec::Halves x, exec::Halves y) {
    difference |= (x.low ^ y.low) | (x.high ^ y.high);
  };
  STEPPE_NO_UNROLL
  for (; left > exec::line_bytes; left -= exec::line_bytes) compare(of_a.read(), of_b.read());
  compare(of_a.read(left), of_b.read(left));
  return difference == 0;
}

/// Below, at or above zero as `a` sorts before, with or after `b`, by unsigned bytes.
STEPPE_PORTABLE int compare_text(Text a, Text b) {
  a.size -= b.size;
  int const by_size = (a.size > 0) - (a.size < 0);
  a.size = b.size = lesser(a.size + b.size, b.size);
  STEPPE_NO_UNROLL
  for (int64_t at = 0; at < a.size; at += exec::line_bytes) {
    exec::Line const of_a = a.line(at);
    exec::Line const of_b = b.line(at);
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (of_a.words[i] == of_b.words[i]) continue;
      int const shift = exec::lowest_one(of_a.words[i] ^ of_b.words[i]) & ~7;
      return static_cast<int>(of_a.words[i] >> shift & 255) -
             static_cast<int>(of_b.words[i] >> shift & 255);
    }
  }
  return by_size;
}

}  // namespace steppe::keys
