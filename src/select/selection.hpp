// The two ways to choose rows: by indices and by a mask.
//
// Each cuts its input into tiles and tells a team which source rows its tile selects. That list
// lives in the team's scratch only, so a filter never writes one to global memory.
#pragma once

#include <bit>

#include "column/access.hpp"
#include "segments/tile_sums.hpp"
#include "select/work.hpp"

namespace steppe::select {

/// A result row with no source. Unlike -1, it does not look like the neighbour of row 0.
constexpr int no_row = -2;

/// The selected rows of one tile, in scratch.
template <class Row>
struct Tile {
  Row const* rows;  ///< counted from `origin`, or `no_row`
  int64_t origin;
  int count;
  int64_t first_result_row;

  [[nodiscard]] STEPPE_PORTABLE int64_t source_row(int i) const {
    return rows[i] < 0 ? no_row : origin + rows[i];
  }
};

/// The indices of one root.
struct IndexMap {
  Integers indices;
  Bitmap validity;
  int64_t count;
  int64_t source_rows;
  int64_t wrap;  ///< added to a negative index

  /// The source row for `index`, or `no_row` if that is out of range.
  [[nodiscard]] STEPPE_PORTABLE int64_t resolve(int64_t index) const {
    if (index < 0) index += wrap;
    return static_cast<uint64_t>(index) < static_cast<uint64_t>(source_rows) ? index : no_row;
  }

  /// `visit(i, source row)` for `count` indices from `first` on. Posts to `alarm`, unless that is
  /// null, if one that is not null is out of range.
  template <int InFlight, class Team, class Visit>
  STEPPE_PORTABLE void for_each(Team team, int64_t first, int count, int64_t* alarm,
                                Visit visit) const {
    bool is_out_of_range = false;
    Bitmap const valid = validity.from_bit(first);
    indices.typed([&](auto const* all) {
      auto const* const mine = exec::opaque(all + first);
      team.template for_each<InFlight>(
          count, [&](int i) { return exec::load(mine + i); },
          [&](int i, int64_t index) {
            bool const is_valid = valid.bytes == nullptr || valid[i];
            int64_t const row = resolve(index);
            is_out_of_range |= is_valid && row < 0;
            visit(i, is_valid ? row : no_row);
          });
    });
    if (is_out_of_range && alarm != nullptr) exec::post_ahead(alarm, 1);
  }
};

struct ByIndices {
  static constexpr int max_tile_rows = tuned(1024, 96);
  static constexpr int tile_rows = max_tile_rows;
  static constexpr int loads_in_flight = 4;
  static constexpr int tiles_per_measure = 1;
  /// The host knows the row count without measuring.
  static constexpr bool counts_rows = false;

  struct Scratch {
    int64_t rows[max_tile_rows];
  };

  exec::Descriptors<IndexMap, 1> maps;
  int64_t tile_count;  ///< of the root with the most
  int64_t* alarm = nullptr;

  [[nodiscard]] STEPPE_PORTABLE int64_t result_rows(int root) const { return maps[root].count; }

  template <class Team>
  STEPPE_PORTABLE Tile<int64_t> stage(Team team, int root, int64_t tile, Scratch& scratch) const {
    IndexMap const map = maps[root];
    int64_t const first = tile * tile_rows;
    auto const count = static_cast<int>(clamped<int64_t>(map.count - first, 0, tile_rows));
    map.for_each<loads_in_flight>(team, first, count, alarm,
                                  [&](int i, int64_t row) { scratch.rows[i] = row; });
    team.sync();
    return {scratch.rows, 0, count, first};
  }

  /// This lane's share of the elements that `tile` selects at the end of `path`.
  template <class Team, class StartOf>
  STEPPE_PORTABLE int64_t measure(Team team, int64_t tile, Path const& path, StartOf start_of,
                                  Scratch& scratch) const {
    auto const selected = stage(team, path.root, tile, scratch);
    int64_t length = 0;
    team.template for_each<loads_in_flight>(
        selected.count, [&](int i) { return path.range(start_of, selected.rows[i]); },
        [&](int i, auto range) {
          length += range.end - range.begin;
          if (path.ranges == nullptr) return;
          exec::store(static_cast<decltype(range)*>(path.ranges) + selected.first_result_row + i,
                      range);
        });
    return length;
  }

  using MeasureScratch = Scratch;
};

struct ByMask {
  static constexpr int min_tile_rows = tuned(1024, 64);
  static constexpr int max_tile_rows = tuned(4096, 256);
  static constexpr int loads_in_flight = 8;
  /// Measuring takes so little for each row that a warp does a tile.
  static constexpr int tiles_per_measure = tuned(8, 3);
  /// Series 0 is the selected rows.
  static constexpr bool counts_rows = true;

  struct Scratch {
    int16_t rows[max_tile_rows + 2];  ///< one lane writes a little ahead
  };
  struct MeasureScratch {};

  Bitmap values;
  Bitmap validity;
  bool emits_nulls;
  int64_t source_rows;
  int32_t tile_rows;
  int64_t tile_count;
  // Known after measuring:
  segments::Series row_series{};
  int64_t selected_rows = 0;

  [[nodiscard]] STEPPE_PORTABLE int64_t result_rows(int /*root*/) const { return selected_rows; }

  template <class Team>
  STEPPE_PORTABLE Tile<int16_t> stage(Team team, int /*root*/, int64_t tile,
                                      Scratch& scratch) const {
    int64_t const origin = tile * tile_rows;
    int64_t const first_result_row = row_series.start(tile);
    int const count = list_rows(team, origin, scratch);
    team.sync();
    if (emits_nulls) {
      team.for_each(count, [&](int i) {
        if (!validity[origin + scratch.rows[i]]) scratch.rows[i] = no_row;
      });
      team.sync();
    }
    return {scratch.rows, origin, count, first_result_row};
  }

  /// This lane's share of the result rows of `tile`.
  template <class Team>
  STEPPE_PORTABLE int64_t count_rows(Team team, int64_t tile) const {
    int64_t const origin = tile * tile_rows;
    int const rows = rows_from(origin);
    int count = 0;
    if constexpr (Team::lanes == 1) {
      for_each_long_word(origin, [&](int, uint64_t bits) { count += std::popcount(bits); });
      return count;
    }
    team.template for_each<4>(
        divide_up(rows, 32),
        [&](int word) { return giving_rows(origin + word * 32, lesser(rows - word * 32, 32)); },
        [&](int, uint32_t bits) { count += exec::count_ones(bits); });
    return count;
  }

  /// This lane's share of the elements that `tile` selects at the end of `path`: the starts of the
  /// rows where a run of kept rows ends, less those where one begins. A share may be negative.
  /// A tile that keeps all or nothing thus costs two lookups or none.
  template <class Team, class StartOf>
  STEPPE_PORTABLE int64_t measure(Team team, int64_t tile, Path const& path, StartOf start_of,
                                  MeasureScratch& /*scratch*/) const {
    constexpr int chunk_rows = 16;
    constexpr int in_flight = 4;
    int64_t const origin = tile * tile_rows;
    int const rows = rows_from(origin);
    if constexpr (Team::lanes == 1) {
      if (!emits_nulls) return measure_from_list(origin, start_of);
    }
    int64_t length = 0;
    team.for_each(divide_up(rows, +chunk_rows), [&](int chunk) {
      int64_t const first = origin + chunk * chunk_rows;
      int const count = lesser(rows - chunk * chunk_rows, +chunk_rows);
      // Bit i is for the row before row i of the chunk.
      uint32_t const follows_kept =
          chunk > 0 ? kept(first - 1, count + 1) : kept(first, count) << 1;
      bool const is_last = first + count == origin + rows;
      uint32_t edges = (follows_kept ^ follows_kept >> 1) & exec::low_bits(count + is_last);
      while (edges != 0) {
        decltype(start_of(0)) starts[in_flight]{};
        bool ends_run[in_flight]{};
        STEPPE_UNROLL
        for (int k = 0; k < in_flight; ++k) {
          if (edges == 0) continue;
          int const edge = exec::lowest_one(edges);
          starts[k] = start_of(first + edge);
          ends_run[k] = (follows_kept >> edge & 1) != 0;
          edges &= edges - 1;
        }
        STEPPE_UNROLL
        for (int k = 0; k < in_flight; ++k) {
          length += ends_run[k] ? int64_t{starts[k]} : -int64_t{starts[k]};
        }
      }
      if (emits_nulls) {
        length += (count - exec::count_ones(validity.word(first, count))) * path.missing_length;
      }
    });
    return length;
  }

  [[nodiscard]] STEPPE_PORTABLE int rows_from(int64_t origin) const {
    return static_cast<int>(lesser<int64_t>(source_rows - origin, tile_rows));
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t kept(int64_t first, int count) const {
    return values.word(first, count) & validity.word(first, count);
  }

 private:
  /// Lists the rows of the tile at `origin` that give a result row, and returns their number.
  template <class Team>
  STEPPE_PORTABLE int list_rows(Team team, int64_t origin, Scratch& scratch) const {
    int const rows = rows_from(origin);
    // A word for each lane would leave half of a large block idle.
    constexpr int chunk_rows = Team::lanes * 32 > max_tile_rows ? 16 : 32;
    return team.template scan<1>(
        divide_up(rows, +chunk_rows),
        [&](int chunk) {
          int const first = chunk * chunk_rows;
          return giving_rows(origin + first, lesser(rows - first, +chunk_rows));
        },
        [](int, uint32_t bits) { return exec::count_ones(bits); },
        [&](int chunk, uint32_t bits, int rank) {
          for (; bits != 0; bits &= bits - 1) {
            scratch.rows[rank++] =
                static_cast<int16_t>(chunk * chunk_rows + exec::lowest_one(bits));
          }
        });
  }

  // One thread pays for each word and for each mispredicted branch, where a warp pays for neither.

  /// The first two rows of a word are written whether it has them or not.
  STEPPE_PORTABLE int list_rows(exec::SerialTeam /*team*/, int64_t origin, Scratch& scratch) const {
    int count = 0;
    for_each_long_word(origin, [&](int first, uint64_t bits) {
      int16_t* row = scratch.rows + count;
      count += std::popcount(bits);
      auto const take = [&] {
        *row++ = static_cast<int16_t>(first + std::countr_zero(bits | uint64_t{1} << 63));
        bits &= bits - 1;
      };
      take();
      take();
      while (bits != 0) take();
    });
    return count;
  }

  /// With the rows in a list, no lookup waits behind a branch.
  template <class StartOf>
  STEPPE_PORTABLE int64_t measure_from_list(int64_t origin, StartOf start_of) const {
    int const rows = rows_from(origin);
    bool const may_keep_all = rows >= 32 && kept(origin, 32) == ~0U;
    if (may_keep_all && count_rows(exec::SerialTeam{}, origin / tile_rows) == rows) {
      return start_of(origin + rows) - start_of(origin);
    }
    Scratch list;
    int64_t length = 0;
    for (int i = 0, count = list_rows(exec::SerialTeam{}, origin, list); i < count; ++i) {
      length += start_of(origin + list.rows[i] + 1) - start_of(origin + list.rows[i]);
    }
    return length;
  }

  /// `visit(first, bits)` for up to 64 rows at a time of the tile at `origin`, as in `giving_rows`.
  template <class Visit>
  STEPPE_PORTABLE void for_each_long_word(int64_t origin, Visit visit) const {
    int const rows = rows_from(origin);
    int first = 0;
    if (validity.bytes == nullptr && values.first_bit == 0) {
      for (; first + 64 <= rows; first += 64) {
        uint64_t bits;
        memcpy(&bits, values.bytes + (origin + first) / 8, sizeof bits);
        visit(first, bits);
      }
    }
    for (; first < rows; first += 32)
      visit(first, giving_rows(origin + first, lesser(rows - first, 32)));
  }

  /// A bit for each of `count` rows that gives a result row.
  [[nodiscard]] STEPPE_PORTABLE uint32_t giving_rows(int64_t first, int count) const {
    uint32_t const valid = validity.word(first, count);
    uint32_t const emitted = emits_nulls ? ~valid & exec::low_bits(count) : 0;
    return (values.word(first, count) & valid) | emitted;
  }
};

}  // namespace steppe::select
