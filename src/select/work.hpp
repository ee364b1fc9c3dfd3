// What the host tells the kernels of gather and filter. engine.hpp explains the terms.
#pragma once

#include "column/bitmap.hpp"
#include "exec/batch.hpp"
#include "exec/descriptors.hpp"
#include "exec/intrinsics.hpp"
#include "segments/copy.hpp"

namespace steppe::select {

/// One buffer to fill.
struct Leaf {
  enum class Kind : uint8_t {
    none,
    bits,       ///< with no `from`, a set bit for each element that has a source
    values,     ///< of 1, 2, 4, 8 or 16 bytes
    offsets,    ///< of a list or string that is itself inside a list
    positions,  ///< each element's source as an int64, or -1
  };

  void const* from = nullptr;
  void* to = nullptr;
  Kind kind = Kind::none;
  uint8_t width_log2 = 0;  ///< of an element of `from`
  uint8_t first_bit = 0;   ///< of `from`
  uint8_t fill = 0;        ///< every byte of a value that has no source
  int32_t root = 0;

  [[nodiscard]] int element_bits() const { return kind == Kind::bits ? 1 : 8 << width_log2; }

  [[nodiscard]] STEPPE_PORTABLE Bitmap bitmap() const {
    return {static_cast<uint8_t const*>(from), first_bit};
  }
};

/// Calls `visit` with a value of the unsigned type that has `1 << width_log2` bytes.
template <class Visit>
STEPPE_PORTABLE void with_width(int width_log2, Visit visit) {
  if (width_log2 == 4) return visit(exec::Line{});
  exec::with_word_of(1 << width_log2, visit);
}

/// A T with `byte` in every place.
template <class T>
STEPPE_PORTABLE T filled_with(uint8_t byte) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<T>(~T{0}) / 255 * byte);
  } else {
    return exec::splat(byte);
  }
}

template <class T>
struct alignas(2 * sizeof(T)) Range {
  T begin;
  T end;
};

/// From a position in one domain to where its children start in the next.
struct Step {
  void const* offsets = nullptr;
  int64_t factor = 0;  ///< with offsets, their width in bytes; without, the children of each row

  STEPPE_PORTABLE int64_t operator()(int64_t position) const {
    if (offsets == nullptr) return position * factor;
    if (factor == 4) return exec::load(static_cast<uint32_t const*>(offsets) + position);
    return exec::load(static_cast<int64_t const*>(offsets) + position);
  }
};

using Steps = exec::Descriptors<Step, 8>;

/// The steps from a root to a domain.
struct Path {
  Step first{};
  int32_t later_begin = 0;  ///< the other steps, in `Steps`
  int32_t later_end = 0;
  /// The elements of a result row that has no source: 0 unless every step is a fixed size.
  int64_t missing_length = 0;
  /// If not null, room for the Range of each result row, so that offsets are looked up only once.
  void* ranges = nullptr;
  int32_t root = 0;

  [[nodiscard]] STEPPE_PORTABLE bool is_one_lookup() const {
    return first.offsets != nullptr && later_begin == later_end;
  }

  /// Where the elements of root row `row` start.
  [[nodiscard]] STEPPE_PORTABLE int64_t start(Steps const& steps, int64_t row) const {
    int64_t position = first(row);
    for (int step = later_begin; step < later_end; ++step) position = steps[step](position);
    return position;
  }

  /// Calls `visit` with a function that does as `start`. The usual path, of one lookup, gets one
  /// that only loads, so that several can be in flight.
  template <class Visit>
  STEPPE_PORTABLE void follow(Steps const& steps, Visit visit) const {
    if (is_one_lookup() && first.factor == 4) {
      auto const* const offsets = static_cast<uint32_t const*>(first.offsets);
      visit([=](int64_t row) { return exec::load(offsets + row); });
    } else {
      visit([&](int64_t row) { return start(steps, row); });
    }
  }

  /// The elements of root row `row`, which is negative for a result row with no source.
  template <class StartOf>
  STEPPE_PORTABLE auto range(StartOf start_of, int64_t row) const {
    using T = decltype(start_of(row));
    if (row >= 0) return Range<T>{start_of(row), start_of(row + 1)};
    if constexpr (std::is_signed_v<T>) {
      return Range<T>{segments::nowhere, segments::nowhere + missing_length};
    } else {
      return Range<T>{0, 0};
    }
  }
};

/// One leaf below a root, with all that its kernel needs to know of its domain.
struct Job {
  Leaf leaf;
  Path path;
  int64_t element_count = 0;  ///< of the domain in the result
  /// If not null, the job also writes these: the offsets of the root column that owns the domain.
  void* root_offsets = nullptr;
  int8_t root_offsets_width = 0;
  int8_t leaf_offsets_width = 0;  ///< in the result, of an `offsets` leaf
  int32_t series = 0;
  int32_t inner_series = 0;  ///< of the domain that an `offsets` leaf points into
  int32_t window = 0;        ///< the most elements that one team copies
  int64_t first_window = 0;  ///< among the extra teams that share heavy tiles
};

/// A launch's team number as one of several jobs and a tile of it. A job's tiles run together, so
/// that what it reads twice is still in the cache.
struct JobTile {
  int job;
  int tile;

  STEPPE_PORTABLE JobTile(int64_t number, int64_t tile_count)
      : job(static_cast<int>(static_cast<uint32_t>(number) / static_cast<uint32_t>(tile_count))),
        tile(static_cast<int>(number - job * tile_count)) {}
};

}  // namespace steppe::select
