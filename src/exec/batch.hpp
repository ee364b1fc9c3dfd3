// A few rows that one lane takes through several steps at once.
//
// A kernel whose steps are known only at run time, such as one for each column, chooses a step
// once for a whole batch. On a GPU a batch lives in registers, its loads are in flight together,
// and a warp's batches interleave so that they coalesce. On the CPU it is a run of rows long enough
// to make the choice free.
#pragma once

#include "exec/intrinsics.hpp"

namespace steppe::exec {

template <class T, int Size>
struct Array {
  T items[Size];

  STEPPE_PORTABLE T& operator[](int k) { return items[k]; }
  STEPPE_PORTABLE T const& operator[](int k) const { return items[k]; }
};

/// Calls `visit` with a value of the unsigned type of `width` bytes: 1, 2, 4 or 8.
template <class Visit>
STEPPE_PORTABLE void with_word_of(int width, Visit visit) {
  if (width == 8) return visit(uint64_t{});
  if (width == 4) return visit(uint32_t{});
  if (width == 2) return visit(uint16_t{});
  visit(uint8_t{});
}

/// Rows `first`, `first + Stride` and so on. At the end of the input it repeats its last row, so
/// that loads need no guard; `has` tells those apart.
template <int Size, int Stride>
struct Batch {
  static constexpr int size = Size;
  template <class T>
  using Of = Array<T, Size>;

  int64_t first;
  int last;      ///< how far from `first` the input goes, at least 0
  int lane = 0;  ///< differs among the batches that a team works on at one time

  [[nodiscard]] STEPPE_PORTABLE bool has(int k) const { return k * Stride <= last; }
  [[nodiscard]] STEPPE_PORTABLE int offset(int k) const { return lesser(k * Stride, last); }
  [[nodiscard]] STEPPE_PORTABLE int64_t row(int k) const { return first + offset(k); }

  template <class Visit>
  STEPPE_PORTABLE void each(Visit visit) const {
    STEPPE_UNROLL
    for (int k = 0; k < Size; ++k) visit(k);
  }

  /// `visit(k, of[k])`, for a step too long or too rare to be worth a copy of its code for each
  /// row.
  template <class T, class Visit>
  STEPPE_PORTABLE void each_in_turn(Of<T> const& of, Visit visit) const {
    STEPPE_NO_UNROLL
    for (int k = 0; k < Size; ++k) visit(k, at(of, k));
  }

  /// `of[k]` for a `k` that is not a constant, which would push `of` out of a GPU's registers.
  template <class T>
  [[nodiscard]] STEPPE_PORTABLE static T at(Of<T> const& of, int k) {
#ifdef __CUDA_ARCH__
    T item = of[0];
    STEPPE_UNROLL
    for (int i = 1; i < Size; ++i) item = i == k ? of[i] : item;
    return item;
#else
    return of[k];
#endif
  }

  template <class T>
  STEPPE_PORTABLE static void set(Of<T>& of, int k, T item) {
#ifdef __CUDA_ARCH__
    STEPPE_UNROLL
    for (int i = 0; i < Size; ++i) of[i] = i == k ? item : of[i];
#else
    of[k] = item;
#endif
  }

  /// Loads each row's value of 1, 2, 4 or 8 bytes, extended with zeros.
  STEPPE_PORTABLE void load(void const* values, int width, Of<uint64_t>& bits) const {
    with_word_of(width, [&]<class T>(T) {
      T const* const mine = opaque(static_cast<T const*>(values) + first);
      if (Size > 1 && has(Size - 1)) {
        each([&](int k) { bits[k] = load_once(mine + k * Stride); });
      } else {
        each([&](int k) { bits[k] = exec::load(mine + offset(k)); });
      }
    });
  }

  /// Each row's bit of a Bitmap, as something that converts to bool.
  template <class Bits>
  [[nodiscard]] STEPPE_PORTABLE auto bits(Bits bitmap) const {
    Bits const mine = bitmap.from_bit(first);
    Of<decltype(mine.fetch(0))> bits;
    each([&](int k) { bits[k] = mine.fetch(offset(k)); });
    return bits;
  }
};

STEPPE_PORTABLE Batch<1, 1> one_row(int64_t row) { return {row, 0}; }

/// `visit(batch)` for batches that cover rows [begin, end), fewer than 2^31. On a GPU they have
/// `PerLane` rows.
template <int PerLane, class Team, class Visit>
STEPPE_PORTABLE void for_each_batch(Team team, int64_t begin, int64_t end, Visit visit) {
  constexpr int stride = Team::lanes == 1 ? 1 : 32;
  constexpr int size = Team::lanes == 1 ? tuned(128, 5) : PerLane;
  auto const count = static_cast<int>(end - begin);
  team.for_each(divide_up(count, size * stride) * stride, [&](int item) {
    int const first = item / stride * (size * stride) + item % stride;
    if (first < count)
      visit(Batch<size, stride>{begin + first, count - 1 - first, item % Team::lanes});
  });
}

}  // namespace steppe::exec
