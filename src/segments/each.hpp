// Launches for work of one bounded step for each index: for each row, as a rule.
#pragma once

#include "column/access.hpp"
#include "column/bitmap.hpp"
#include "exec/bits.hpp"
#include "exec/launch.hpp"
#include "segments/tile_sums.hpp"

namespace steppe::segments {

namespace detail {

/// A step starts with its row's offsets, and would wait for them alone. So those of a whole tile
/// are asked for at once, if a rule has `rows`, or a `prefetch` of its own for eight indices.
template <class Team, class Rule>
STEPPE_PORTABLE void prefetch_rows(Team team, Rule const& rule, int64_t first, int count) {
  if constexpr (Team::lanes == 1) {
    return;
  } else if constexpr (requires { rule.prefetch(first); }) {
    team.for_each(count / 8, [&](int i) { rule.prefetch(first + 8 * i); });
  } else if constexpr (requires { rule.rows; }) {
    team.for_each(count / 8, [&](int i) { rule.rows.prefetch(first + 8 * i); });
  }
}

struct Indices {
  static constexpr exec::Shape shape{};
  struct Scratch {};

  int64_t count;
  int tile_size;

  /// Few indices get a lane each, as their steps may be chains of loads.
  explicit Indices(int64_t index_count)
      : count(index_count),
        tile_size(shape.lanes * (count < shape.lanes * exec::saturating_tiles ? 1 : tuned(8, 2))) {}

  [[nodiscard]] exec::Grid grid(int64_t bytes_each) const {
    return {divide_up(count, tile_size), count * bytes_each};
  }

  [[nodiscard]] STEPPE_PORTABLE int size_of(int64_t tile) const {
    return static_cast<int>(lesser<int64_t>(count - tile * tile_size, tile_size));
  }
};

template <class Visit>
struct VisitEach : Indices {
  Visit visit;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    prefetch_rows(team, visit, tile * tile_size, size_of(tile));
    team.for_each(size_of(tile), [&](int i) { visit(tile * tile_size + i); });
  }
};

template <class Value>
struct StoreIntegers : Indices {
  Value value;
  void* to;
  int width;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_size;
    prefetch_rows(team, value, first, size_of(tile));
    team.template for_each<2>(
        size_of(tile), [&](int i) { return value(first + i); },
        [&](int i, int64_t found) { store_integer(to, width == 8 ? 8 : 4, first + i, found); });
  }
};

template <class Predicate>
struct StoreBits : Indices {
  Predicate holds;
  uint32_t* to;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_size;
    prefetch_rows(team, holds, first, size_of(tile));
    team.template pack_bits<2>(
        0, size_of(tile), [&](int i) { return holds(first + i); },
        [&](int word, uint32_t bits) { to[first / 32 + word] = bits; });
  }
};

template <class Value>
struct FindGreatest : Indices {
  static constexpr exec::Shape shape{.resident_teams = 6};

  Value value;
  Series series;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    prefetch_rows(team, value, tile * tile_size, size_of(tile));
    int64_t most = 0;
    team.for_each(size_of(tile),
                  [&](int i) { most = greater<int64_t>(most, value(tile * tile_size + i)); });
    series.publish(team, tile, team.reduce(most, exec::Max{}));
  }
};

/// About what a step costs that reads a row's offsets and asks one question.
constexpr int64_t row_step_bytes = 32;

}  // namespace detail

/// `visit(i)` for each i in [0, count). A step costs about as much as moving `bytes_each`.
template <class Visit>
void for_each_index(exec::Call const& call, int64_t count, Visit const& visit,
                    int64_t bytes_each = detail::row_step_bytes) {
  detail::Indices const indices(count);
  exec::launch(call, indices.grid(bytes_each), detail::VisitEach<Visit>{indices, visit});
}

/// `value(i)` for each i, as integers of 4 or 8 bytes. It may be asked twice.
template <class Value>
Buffer map_to_integers(exec::Call const& call, int64_t count, int width, Value const& value) {
  Buffer result = call.allocate(count * width);
  detail::Indices const indices(count);
  exec::launch(call, indices.grid(detail::row_step_bytes),
               detail::StoreIntegers<Value>{indices, value, exec::writable(result), width});
  return result;
}

/// A bitmap of `holds(i)`. It may be asked twice.
template <class Predicate>
Buffer map_to_bits(exec::Call const& call, int64_t count, Predicate const& holds) {
  Buffer result = call.allocate(bitmap_bytes(count));
  detail::Indices const indices(count);
  exec::launch(call, indices.grid(detail::row_step_bytes),
               detail::StoreBits<Predicate>{indices, holds, exec::writable<uint32_t>(result)});
  return result;
}

/// The greatest `value(i)`, or 0 if that is greater. Waits for it.
template <class Value>
int64_t greatest(exec::Call const& call, int64_t count, Value const& value) {
  if (count == 0) return 0;
  detail::Indices const indices(count);
  exec::Grid const grid = indices.grid(detail::row_step_bytes);
  TileSums sums(call, 1, grid.tiles);
  exec::launch(call, grid,
               detail::FindGreatest<Value>{indices, value, sums.in_kernel().at(0, 0, grid.tiles)});
  sums.wait();
  return sums.largest(0);
}

}  // namespace steppe::segments
