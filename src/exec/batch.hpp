// A few rows that one lane takes through several steps at once.
//
// A kernel whose steps are known only at run time, such as one for each column, chooses a step
// once for a whole batch. On a GPU a batch lives in registers, its loads are in flight together,
// and a warp's batches interleave so that they coalesce. On the CPU it is a run of rows.
#pragma once

#include <utility>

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

/// Rows `first`, `first + stride` and so on. The last few rows of an input each fill a batch of
/// their own with a stride of 0, so that loads need no guard; `has` tells the copies apart. A warp
/// takes batches all together, so some may have no rows at all.
template <int Size>
struct Batch {
  static_assert(Size <= 32, "sets of a batch's rows are masks");
  static constexpr int size = Size;
  template <class T>
  using Of = Array<T, Size>;

  int64_t first;
  uint32_t stride;
  int lane = 0;  ///< consecutive among the batches that a team works on at once
  bool is_empty = false;
  int ahead = 0;  ///< on a GPU, the rows to this lane's next batch

  [[nodiscard]] STEPPE_PORTABLE bool has(int k) const { return k == 0 ? !is_empty : stride != 0; }
  [[nodiscard]] STEPPE_PORTABLE int64_t row(int k) const { return first + k * stride; }

  /// The same batch, for one round of a loop over steps. Without this nvcc works out the addresses
  /// for every kind of step before the loop, and runs out of registers.
  [[nodiscard]] STEPPE_PORTABLE Batch anew() const {
    auto const low = static_cast<uint32_t>(opaque(static_cast<int>(first)));
    return {first >> 32 << 32 | low, static_cast<uint32_t>(opaque(static_cast<int>(stride))), lane,
            is_empty, ahead};
  }

  /// Whether the batch is known to be `Size` neighbouring rows, which the CPU takes as vectors.
  [[nodiscard]] STEPPE_PORTABLE bool is_run() const {
#ifdef __CUDA_ARCH__
    return false;
#else
    return stride == 1;
#endif
  }

  template <class Visit>
  STEPPE_PORTABLE void each(Visit visit) const {
    STEPPE_UNROLL
    for (int k = 0; k < Size; ++k) visit(k);
  }

  /// A bit for each k for which `holds(k)`.
  template <class Predicate>
  [[nodiscard]] STEPPE_PORTABLE uint32_t those(Predicate holds) const {
    uint32_t mask = 0;
#ifndef __CUDA_ARCH__
    // Most sets are empty, which vector instructions can tell.
    each([&](int k) { mask |= holds(k) ? 1 : 0; });
    if (std::exchange(mask, 0) == 0) return 0;
#endif
    each([&](int k) { mask |= holds(k) ? 1U << k : 0; });
    return mask;
  }

  // All lanes of a warp must reach the next three together.

  /// Whether `holds` for this batch, or on a GPU for any of its warp's.
  [[nodiscard]] STEPPE_PORTABLE static bool any(bool holds) {
#ifdef __CUDA_ARCH__
    return __any_sync(~0U, holds);
#else
    return holds;
#endif
  }

  /// Brings the warp back into step. After a loop with atomics in it, its lanes would otherwise go
  /// on in several groups, each of which runs all that follows.
  STEPPE_PORTABLE static void converge() {
#ifdef __CUDA_ARCH__
    __syncwarp();
#endif
  }

  /// `visit(k)` for each bit of `mask`: for a step too long or too rare to be worth a copy of its
  /// code for each row. It must reach arrays through `at` and `set`.
  template <class Visit>
  STEPPE_PORTABLE void each_of(uint32_t mask, Visit visit) const {
    STEPPE_NO_UNROLL
    for (; any(mask != 0); mask &= mask - 1) {
      if (mask != 0) visit(lowest_one(mask));
    }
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
      if (is_run()) return each([&](int k) { bits[k] = exec::load(mine + k); });
      // A warp's batches are side by side, and each lane asks for an equal part of the next.
      if (ahead != 0) prefetch(mine + ahead + lane % 32U * (Size - 1));
      each([&](int k) { bits[k] = Size > 1 ? load_once(mine + k * stride) : exec::load(mine); });
    });
  }

  /// Each row's bit of a Bitmap, as something that converts to bool.
  template <class Bits>
  [[nodiscard]] STEPPE_PORTABLE auto bits(Bits bitmap) const {
    Bits const mine = bitmap.from_bit(first);
    Of<decltype(mine.fetch(0))> bits;
    each([&](int k) { bits[k] = mine.fetch(k * stride); });
    return bits;
  }
};

STEPPE_PORTABLE Batch<1> one_row(int64_t row) { return {row, 0}; }

/// `visit(batch)` for batches that cover rows [begin, end), fewer than 2^31. On a GPU they have
/// `PerLane` rows.
template <int PerLane, class Team, class Visit>
STEPPE_PORTABLE void for_each_batch(Team team, int64_t begin, int64_t end, Visit visit) {
  constexpr int stride = Team::lanes == 1 ? 1 : 32;
  constexpr int size = Team::lanes == 1 ? tuned(32, 5) : PerLane;
  auto const count = static_cast<int>(end - begin);
  int const whole_batches = count / (size * stride) * stride;
  int const batches = count - whole_batches * (size - 1);
  team.for_each(round_up(batches, stride), [&](int item) {
    bool const is_whole = item < whole_batches;
    int const skipped = (is_whole ? item & -stride : whole_batches) * (size - 1);
    visit(Batch<size>{begin + lesser(item + skipped, count - 1), is_whole ? stride : 0U, item,
                      item >= batches, stride == 1 ? 0 : Team::lanes * size});
  });
}

}  // namespace steppe::exec
