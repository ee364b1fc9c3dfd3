// The three kernels of gather and filter, over either selection. engine.hpp explains the terms.
#pragma once

#include "exec/launch.hpp"
#include "select/selection.hpp"

namespace steppe::select {

/// Counts what each tile selects in each domain.
template <class Selection>
struct Measure {
  static constexpr exec::Shape shape{.resident_teams = 5};
  using Scratch = typename Selection::MeasureScratch;

  Selection selection;
  segments::SeriesSet sums;
  exec::Descriptors<Path, 8> paths;  ///< one for each series
  Steps steps;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    int64_t const tile_count = selection.tile_count;
    auto const team_count = static_cast<int>(divide_up(tile_count, +Selection::tiles_per_measure));
    JobTile const at(number, team_count);
    segments::Series const series = sums.at(at.job, at.job * tile_count, tile_count);
    int const first = at.tile * Selection::tiles_per_measure;
    auto const measure = [&](auto lanes, int i) {
      int64_t const size = lanes.sum(share(lanes, at.job, first + i, scratch));
      lanes.single([&] { series.starts[first + i] = size; });
    };
    if constexpr (Selection::tiles_per_measure == 1) {
      measure(team, 0);
    } else {
      team.for_each_warp(lesser(series.tile_count - first, +Selection::tiles_per_measure), measure);
    }
    series.finish(team, team_count);
  }

 private:
  template <class Team>
  STEPPE_PORTABLE int64_t share(Team team, int series, int64_t tile, Scratch& scratch) const {
    if constexpr (Selection::counts_rows) {
      if (series == 0) return selection.count_rows(team, tile);
    }
    Path const path = paths[series];
    int64_t length = 0;
    path.follow(steps, [&](auto start_of) {
      length = selection.measure(team, tile, path, start_of, scratch);
    });
    return length;
  }
};

/// Fills the leaves that have one element for each root row.
template <class Selection>
struct MoveRows {
  static constexpr exec::Shape shape{.resident_teams = 6};
  using Scratch = typename Selection::Scratch;

  Selection selection;
  int32_t leaf_count;
  int32_t leaves_per_team;  ///< which all belong to one root
  exec::Descriptors<Leaf, 32> leaves;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    JobTile const at(number, selection.tile_count);
    int const first = at.job * leaves_per_team;
    int const count = lesser(leaves_per_team, leaf_count - first);
    int const root = leaves[first].root;
    auto const tile = selection.stage(team, root, at.tile, scratch);
    if (tile.count == 0) return;
    auto const move_leaf = [&](auto lanes, int leaf) {
      move(lanes, leaves[first + leaf], tile, selection.result_rows(root));
    };
    if (tile.count <= few_rows && count > 1) {
      team.for_each_warp(count, move_leaf);
    } else {
      for (int leaf = 0; leaf < count; ++leaf) move_leaf(team, leaf);
    }
  }

 private:
  /// A warp moves this many rows of a leaf in one round of loads, as quickly as a block would.
  static constexpr int few_rows = tuned(32 * Selection::loads_in_flight, 16);

  template <class Team, class Row>
  STEPPE_PORTABLE static void move(Team team, Leaf leaf, Tile<Row> tile, int64_t result_rows) {
    int64_t const first = tile.first_result_row;
    if (leaf.kind == Leaf::Kind::values) {
      with_width(leaf.width_log2, [&]<class T>(T) {
        T const* const from = exec::opaque(static_cast<T const*>(leaf.from) + tile.origin);
        T* const to = exec::opaque(static_cast<T*>(leaf.to) + first);
        T const fill = filled_with<T>(leaf.fill);
        team.template for_each<lesser<int>(Selection::loads_in_flight, 64 / sizeof(T))>(
            tile.count, [&](int i) { return +tile.rows[i]; },
            [&](int, auto row) { return row < 0 ? fill : exec::load(from + row); },
            [&](int i, T value) { exec::store(to + i, value); });
      });
    } else if (leaf.kind == Leaf::Kind::bits) {
      Bitmap const from = leaf.bitmap().from_bit(tile.origin);
      BitmapPart const to(leaf.to, first, first + tile.count, result_rows);
      team.template pack_bits<Selection::loads_in_flight>(
          to.first(), to.end(), [&](int bit) { return from.fetch(+tile.rows[bit - to.first()]); },
          [&](int word, uint32_t bits) { to.write(word, bits); });
    } else if (leaf.kind == Leaf::Kind::positions) {
      team.for_each(tile.count, [&](int i) {
        exec::store(static_cast<int64_t*>(leaf.to) + first + i,
                    greater<int64_t>(tile.source_row(i), -1));
      });
    }
  }
};

/// Fills the leaves below the roots, where each root row stands for a range of elements.
///
/// The team of a tile copies the first `window` of its elements. Any more go to extra teams, one
/// for each `window` of the whole leaf: each finds the tile in which its stretch starts, and copies
/// what that tile's own team left. A tile that starts inside the stretch covers the rest itself.
template <class Selection>
struct MoveRanges {
  /// On an H100, 256 lanes take half as long again to filter 1% of 10M strings.
  static constexpr exec::Shape shape{.lanes = tuned(128, 64), .resident_teams = 8};
  static constexpr int rows_per_lane = tuned(4, 1);
  /// The rows that are turned into pieces at a time.
  static constexpr int batch_rows = shape.lanes * rows_per_lane;

  struct Scratch {
    typename Selection::Scratch selection;
    int64_t origin[batch_rows];
    /// Where each row ends in the result; or, for each piece, what to add to its source's offsets.
    int64_t offset[batch_rows];
    int32_t begin[batch_rows + 1];
  };

  Selection selection;
  segments::SeriesSet sums;
  int32_t job_count;
  exec::Descriptors<Job, 6> jobs;
  Steps steps;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    int64_t const extra = number - job_count * selection.tile_count;
    JobTile at(number, selection.tile_count);
    if (extra >= 0) {
      at.job = last_where(job_count, [&](int job) { return jobs[job].first_window <= extra; });
    }
    Job const job = jobs[at.job];
    segments::Series const series = series_at(job.series);
    int64_t const stretch = (extra - job.first_window) * job.window;
    if (extra >= 0) {
      at.tile = last_where(series.tile_count, [&](int it) { return series.start(it) <= stretch; });
    }
    int64_t const start = series.start(at.tile);
    int64_t const end = series.start(at.tile + 1);
    Range<int64_t> window{start, lesser(start + job.window, end)};
    if (extra >= 0) {
      window = {greater(stretch, window.end), lesser(stretch + job.window, end)};
    } else if (at.tile == 0) {
      team.single([&] { write_first_offsets(job); });
    }
    bool const writes_root_offsets = extra < 0 && job.root_offsets != nullptr;
    if (window.begin >= window.end && !writes_root_offsets) return;

    auto batch = selection.stage(team, job.path.root, at.tile, scratch.selection);
    Cursor cursor{start, 0};
    if (job.leaf.kind == Leaf::Kind::offsets)
      cursor.inner = series_at(job.inner_series).start(at.tile);
    for (int rows_left = batch.count; rows_left > 0; rows_left -= batch_rows) {
      batch.count = lesser(rows_left, +batch_rows);
      move_batch(team, job, batch, window, writes_root_offsets, cursor, scratch);
      if (cursor.element >= window.end && !writes_root_offsets) return;
      batch.rows += batch.count;
      batch.first_result_row += batch.count;
    }
  }

 private:
  /// Where the next row's elements go in the result: in the job's domain and in the one below.
  struct Cursor {
    int64_t element;
    int64_t inner;
  };

  /// Pieces and their elements, packed so that one scan counts both.
  static constexpr int piece_shift = 52;
  STEPPE_PORTABLE static int pieces_of(int64_t sum) { return static_cast<int>(sum >> piece_shift); }
  STEPPE_PORTABLE static int64_t elements_of(int64_t sum) {
    return sum & ((int64_t{1} << piece_shift) - 1);
  }

  [[nodiscard]] STEPPE_PORTABLE segments::Series series_at(int series) const {
    return sums.at(series, series * selection.tile_count, selection.tile_count);
  }

  STEPPE_PORTABLE static void write_first_offsets(Job const& job) {
    if (job.root_offsets != nullptr) store_integer(job.root_offsets, job.root_offsets_width, 0, 0);
    if (job.leaf.kind == Leaf::Kind::offsets)
      store_integer(job.leaf.to, job.leaf_offsets_width, 0, 0);
  }

  /// Scans the ranges of a batch. Rows that are neighbours in the source form one piece. Calls
  /// `emit(row, range, elements before it, the piece that it starts or -1)`.
  template <class Team, class Row, class RangeOf, class Emit>
  STEPPE_PORTABLE static int64_t lay_out(Team team, Tile<Row> batch, RangeOf range_of, Emit emit) {
    auto const starts_piece = [&](int i) {
      return i == 0 || batch.rows[i] != batch.rows[i - 1] + 1;
    };
    return team.template scan<rows_per_lane>(
        batch.count, range_of,
        [&](int i, auto range) {
          return int64_t{range.end - range.begin} + (int64_t{starts_piece(i)} << piece_shift);
        },
        [&](int i, auto range, int64_t before) {
          emit(i, range, elements_of(before), starts_piece(i) ? pieces_of(before) : -1);
        });
  }

  template <class Team, class Row>
  STEPPE_PORTABLE void move_batch(Team team, Job const& job, Tile<Row> batch, Range<int64_t> window,
                                  bool writes_root_offsets, Cursor& cursor,
                                  Scratch& scratch) const {
    int64_t const first = greater(window.begin, cursor.element);
    int64_t const skipped = first - cursor.element;
    int64_t const room = greater<int64_t>(window.end - first, 0);
    int64_t sum = 0;
    job.path.follow(steps, [&](auto start_of) {
      using Found = Range<decltype(start_of(0))>;
      auto const* const found = static_cast<Found const*>(job.path.ranges);
      sum = lay_out(
          team, batch,
          [&](int i) {
            return found != nullptr ? exec::load(found + batch.first_result_row + i)
                                    : job.path.range(start_of, batch.source_row(i));
          },
          [&](int i, Found range, int64_t before, int piece) {
            scratch.offset[i] = before + (range.end - range.begin);
            if (piece < 0) return;
            scratch.begin[piece] =
                static_cast<int32_t>(clamped<int64_t>(before - skipped, 0, room));
            scratch.origin[piece] = range.begin - (before - skipped);
          });
    });
    auto const size = static_cast<int>(clamped<int64_t>(elements_of(sum) - skipped, 0, room));
    segments::Pieces const pieces{scratch.begin, scratch.origin, pieces_of(sum), size};
    team.single([&] { scratch.begin[pieces.count] = size; });
    team.sync();

    if (writes_root_offsets) {
      team.for_each(batch.count, [&](int i) {
        store_integer(job.root_offsets, job.root_offsets_width, batch.first_result_row + i + 1,
                      cursor.element + scratch.offset[i]);
      });
    }
    cursor.element += elements_of(sum);
    if (job.leaf.kind == Leaf::Kind::offsets) {
      move_offsets(team, job, batch, pieces, first, cursor.inner, scratch);
    } else if (size > 0) {
      move_pieces(team, job, pieces, first);
    }
  }

  template <class Team>
  STEPPE_PORTABLE static void move_pieces(Team team, Job const& job, segments::Pieces pieces,
                                          int64_t first) {
    Leaf const& leaf = job.leaf;
    if (leaf.kind == Leaf::Kind::values) {
      segments::copy_bytes(team, pieces,
                           {static_cast<std::byte const*>(leaf.from), leaf.width_log2, leaf.fill},
                           static_cast<std::byte*>(leaf.to) + (first << leaf.width_log2));
    } else if (leaf.kind == Leaf::Kind::bits) {
      segments::copy_bits(team, pieces, leaf.bitmap(),
                          {leaf.to, first, first + pieces.size, job.element_count});
    } else if (leaf.kind == Leaf::Kind::positions) {
      segments::for_each_element(
          team, pieces, [](int64_t element) { return greater<int64_t>(element, -1); },
          [&](int x, int, int64_t row) {
            exec::store(static_cast<int64_t*>(leaf.to) + first + x, row);
          });
    }
  }

  /// A piece's offsets keep their spacing, and move by as much as its children do.
  template <class Team, class Row>
  STEPPE_PORTABLE void move_offsets(Team team, Job const& job, Tile<Row> batch,
                                    segments::Pieces pieces, int64_t first, int64_t& inner,
                                    Scratch& scratch) const {
    Step const offsets{job.leaf.from, 1 << job.leaf.width_log2};
    int64_t const sum = lay_out(
        team, batch,
        [&](int i) {
          int64_t const row = batch.source_row(i);
          if (row < 0) return Range<int64_t>{0, 0};
          return Range<int64_t>{offsets(job.path.start(steps, row)),
                                offsets(job.path.start(steps, row + 1))};
        },
        [&](int, Range<int64_t> range, int64_t before, int piece) {
          if (piece >= 0) scratch.offset[piece] = inner + before - range.begin;
        });
    inner += elements_of(sum);
    team.sync();
    segments::for_each_element(
        team, pieces, [&](int64_t element) { return element < 0 ? 0 : offsets(element + 1); },
        [&](int x, int piece, int64_t end) {
          store_integer(job.leaf.to, job.leaf_offsets_width, first + x + 1,
                        end + scratch.offset[piece]);
        });
  }
};

}  // namespace steppe::select
