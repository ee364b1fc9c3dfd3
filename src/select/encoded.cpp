// Two launches and one wait, then `gather_children`. The first launch counts the rows that each
// child needs, tile by tile; the second lists them, and writes the run ends or union offsets.
//
//     run ends 2 5, values a b;  rows 4 3 -1 0 1   ->   runs 1 1 -1 0 0
//                                                  ->   run ends 2 3 5, rows of the values 1 -1 0
//
// Each child whose rows are listed is one series of TileSums: all those of a union, and the values
// of a run-end column.
//
// A mask needs no list of rows. Tiles then go over the runs: each ends at the count of kept rows
// before its old end, and is dropped if the run before it ends there too.
//
//     run ends 2 3 6;  mask 1 1 0 0 1 1   ->   2 2 4   ->   run ends 2 4, rows of the values 0 2
#include "select/encoded.hpp"

#include <limits>

#include "column/runs.hpp"
#include "exec/descriptors.hpp"
#include "exec/launch.hpp"
#include "segments/tile_sums.hpp"
#include "select/ranks.hpp"
#include "select/widening.hpp"

namespace steppe::select {
namespace {

constexpr int encoded_tile_rows = tuned(2048, 70);

/// One column and its picks.
struct Source {
  int64_t const* rows;  ///< null if a mask picks them
  int64_t row_count;    ///< with a mask, the most runs that it can cover
  bool is_union;

  Runs runs{};
  int8_t const* type_codes = nullptr;
  Integers offsets{};

  int64_t first_tile = 0;
  int64_t first_series = 0;
  int64_t series_count = 0;
  int64_t series_tiles_before = 0;

  // For the second launch:
  void* new_integers = nullptr;  ///< run ends or union offsets
  int integer_width = 0;
  int8_t* new_type_codes = nullptr;

  [[nodiscard]] STEPPE_PORTABLE int64_t tile_count() const {
    return greater<int64_t>(divide_up(row_count, encoded_tile_rows), 1);
  }
};

struct Child {
  int8_t type_code;
  int64_t* rows = nullptr;  ///< for the second launch
};

/// Where each result row of a tile comes from.
struct Origins {
  /// A run or a row of a union's child, or -1; then the run of the first row after the tile.
  /// With a mask: where each run starts in the result, and then where the last one ends.
  int64_t child_rows[encoded_tile_rows + 1];
  int8_t type_codes[encoded_tile_rows];

  template <class Team>
  STEPPE_PORTABLE void find_in_union(Team team, Source const& source, int64_t first, int count,
                                     int8_t null_code) {
    team.for_each(count, [&](int i) {
      int64_t const row = exec::load(source.rows + first + i);
      child_rows[i] = row < 0 ? -1 : source.offsets[row];
      type_codes[i] = row < 0 ? null_code : exec::load(source.type_codes + row);
    });
  }

  template <class Team>
  STEPPE_PORTABLE void find_in_runs(Team team, Source const& source, int64_t first, int count) {
    constexpr int64_t past_the_end = -2;
    int64_t least = std::numeric_limits<int64_t>::max();
    int64_t most = -1;
    team.for_each(count + 1, [&](int i) {
      int64_t const row =
          first + i < source.row_count ? exec::load(source.rows + first + i) : past_the_end;
      child_rows[i] = row;
      if (row >= 0) least = lesser(least, row);
      most = greater(most, row);
    });
    least = team.reduce(least, exec::Min{});
    most = team.reduce(most, exec::Max{});
    if (most < 0) return;
    // Ascending picks, as a filter makes, leave only a few runs to search.
    Runs const near = source.runs.around(least, most);
    team.sync();
    team.for_each(count + 1, [&](int i) {
      if (child_rows[i] >= 0) child_rows[i] = near.find(child_rows[i]);
    });
  }

  template <class Team>
  STEPPE_PORTABLE void rank_runs(Team team, Runs const& runs, Ranks const& ranks, int64_t first_run,
                                 int count) {
    team.for_each(count + 1, [&](int i) {
      int64_t const run = lesser(first_run + i, runs.count);
      child_rows[i] = run == 0 ? 0 : ranks.before(runs.ends[run - 1] - runs.row_offset);
    });
  }

  /// 1 if result row `i` adds a row to `child`. Of a run's rows, the last does.
  [[nodiscard]] STEPPE_PORTABLE int32_t adds_to(Source const& source, Child child, int i) const {
    return source.is_union ? type_codes[i] == child.type_code : child_rows[i] != child_rows[i + 1];
  }
};

struct PickChildRows {
  static constexpr exec::Shape shape{};
  using Scratch = Origins;

  exec::Descriptors<Source, 4> sources;
  exec::Descriptors<Child, 16> children;
  int64_t source_count;
  segments::SeriesSet sums;
  Ranks ranks;
  bool is_counting;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t grid_tile, Origins& origins) const {
    Source const source = sources[last_where(
        source_count, [&](int64_t i) { return sources[i].first_tile <= grid_tile; })];
    if (source.series_count == 0) return;
    int64_t const tile = grid_tile - source.first_tile;
    int64_t const first = tile * encoded_tile_rows;
    auto const count =
        static_cast<int>(lesser<int64_t>(source.row_count - first, encoded_tile_rows));
    bool const is_masked = source.rows == nullptr;
    int64_t const first_run = is_masked ? source.runs.find(0) + first : 0;
    if (is_masked) {
      origins.rank_runs(team, source.runs, ranks, first_run, count);
    } else if (source.is_union) {
      origins.find_in_union(team, source, first, count, children[source.first_series].type_code);
    } else {
      origins.find_in_runs(team, source, first, count);
    }
    team.sync();

    for (int64_t k = 0; k < source.series_count; ++k) {
      Child const child = children[source.first_series + k];
      auto const series =
          sums.at(source.first_series + k, source.series_tiles_before + k * source.tile_count(),
                  source.tile_count());
      auto const adds = [&](int i) { return origins.adds_to(source, child, i); };
      if (is_counting) {
        int32_t added = 0;
        team.for_each(count, [&](int i) { added += adds(i); });
        series.publish(team, tile, team.sum(added));
        continue;
      }
      int64_t const start = series.start(tile);
      team.template scan<4>(
          count, adds, [](int, int32_t added) { return added; },
          [&](int i, int32_t added, int32_t before) {
            if (added == 0) return;
            child.rows[start + before] = is_masked ? first_run + i : origins.child_rows[i];
            if (source.is_union) {
              source.new_type_codes[first + i] = child.type_code;
              store_integer(source.new_integers, source.integer_width, first + i, start + before);
            } else {
              store_integer(source.new_integers, source.integer_width, start + before,
                            is_masked ? origins.child_rows[i + 1] : first + i + 1);
            }
          });
    }
  }
};

class EncodedSelection {
 public:
  EncodedSelection(exec::Call& call, std::span<Picks const> picks, bool may_widen,
                   ByMask const* mask)
      : call_(call), picks_(picks), may_widen_(may_widen) {
    if (std::ranges::any_of(picks, [](Picks const& pick) { return !pick.rows; })) {
      ranks_ = Ranks::of(call, *mask, ranks_storage_);
    }
  }

  std::vector<Column> run() {
    for (Picks const& pick : picks_) describe(pick);
    segments::TileSums sums(call_, std::ssize(children_), series_tiles_);
    launch(sums, true);
    sums.wait();

    allocate_results(sums);
    launch(sums, false);
    return assemble(gather_children(call_, child_picks_, may_widen_));
  }

 private:
  void describe(Picks const& pick) {
    ColumnData const& data = pick.column.data();
    read_column(call_, pick.column);
    call_.read(pick.rows);
    Source source{.rows = pick.rows.data<int64_t>(),
                  .row_count = pick.row_count,
                  .is_union = data.type.layout() == Layout::dense_union,
                  .first_tile = grid_.tiles,
                  .first_series = std::ssize(children_),
                  .series_tiles_before = series_tiles_};
    ColumnData result{
        .type = data.type, .device = data.device, .row_count = pick.row_count, .null_count = 0};
    if (source.is_union) {
      if (data.children.empty() && pick.row_count > 0) {
        call_.fail<ValueError>("a union with no fields cannot hold a null row");
      }
      source.type_codes = data.values.data<int8_t>() + data.row_offset;
      source.offsets = Integers::offsets_of(pick.column);
      source.integer_width = data.type.offset_width();
      for (int8_t const code : data.type.parameters().type_codes) children_.push_back({code});
    } else {
      source.runs = Runs::of(pick.column);
      if (!pick.rows) source.row_count = lesser(source.runs.count, ranks_.mask.source_rows);
      source.integer_width = run_end_type(pick).byte_width();
      children_.push_back({0});
    }
    source.series_count = std::ssize(children_) - source.first_series;
    grid_.tiles += source.tile_count();
    grid_.bytes += source.row_count * 3 * int64_t{sizeof(int64_t)};
    series_tiles_ += source.series_count * source.tile_count();
    sources_.push_back(source);
    results_.push_back(std::move(result));
  }

  [[nodiscard]] Type run_end_type(Picks const& pick) const {
    return fit_to_integer(call_, pick.column.type().fields()[0].type.id(), pick.row_count,
                          may_widen_, "run ends");
  }

  void launch(segments::TileSums const& sums, bool is_counting) const {
    Buffer source_storage;
    Buffer child_storage;
    exec::launch(call_, grid_,
                 PickChildRows{{call_, sources_, source_storage},
                               {call_, children_, child_storage},
                               std::ssize(sources_),
                               sums.in_kernel(),
                               ranks_,
                               is_counting});
  }

  void allocate_results(segments::TileSums const& sums) {
    std::vector<int64_t> sizes;
    for (Source const& source : sources_) {
      int64_t const integers = source.is_union ? source.row_count : sums.total(source.first_series);
      sizes.push_back(integers * source.integer_width);
      sizes.push_back(source.is_union ? source.row_count : 0);
    }
    std::vector<Buffer> const buffers = call_.allocate_all(sizes);
    // The lists of rows are scratch, and must not share a slab with what outlives the call.
    sizes.clear();
    for (int64_t series = 0; series < std::ssize(children_); ++series) {
      sizes.push_back(sums.total(series) * int64_t{sizeof(int64_t)});
    }
    std::vector<Buffer> const lists = call_.allocate_all(sizes);

    for (std::size_t i = 0; i < sources_.size(); ++i) {
      Source& source = sources_[i];
      ColumnData& result = results_[i];
      Buffer const& integers = buffers[2 * i];
      source.new_integers = exec::writable(integers);
      if (source.is_union) {
        result.offsets = integers;
        result.values = buffers[2 * i + 1];
        source.new_type_codes = exec::writable<int8_t>(result.values);
      } else {
        result.children.push_back(Column::unchecked({.type = run_end_type(picks_[i]),
                                                     .device = result.device,
                                                     .row_count = sums.total(source.first_series),
                                                     .null_count = 0,
                                                     .values = integers}));
      }
      for (int64_t k = 0; k < source.series_count; ++k) {
        int64_t const series = source.first_series + k;
        fit_to_elements(call_, result.type, sums.total(series), may_widen_);
        children_[series].rows = exec::writable<int64_t>(lists[series]);
        child_picks_.push_back({picks_[i].column.data().children[source.is_union ? k : 1],
                                lists[series], sums.total(series), picks_[i].may_miss && k == 0});
      }
    }
  }

  std::vector<Column> assemble(std::span<Column const> gathered) {
    std::vector<Column> columns;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      ColumnData& result = results_[i];
      auto const own = gathered.subspan(sources_[i].first_series, sources_[i].series_count);
      result.children.insert(result.children.end(), own.begin(), own.end());
      result.type = fit_to_children(result.type, result.children);
      columns.push_back(Column::unchecked(std::move(result)));
    }
    return columns;
  }

  exec::Call& call_;
  std::span<Picks const> picks_;
  bool may_widen_;
  Buffer ranks_storage_;
  Ranks ranks_;

  // One of each for each of `picks_`.
  std::vector<Source> sources_;
  std::vector<ColumnData> results_;
  // One of each for each series.
  std::vector<Child> children_;
  std::vector<Picks> child_picks_;

  exec::Grid grid_{0, 0};
  int64_t series_tiles_ = 0;
};

}  // namespace

std::vector<Column> select_encoded(exec::Call& call, std::span<Picks const> picks, bool may_widen,
                                   ByMask const* mask) {
  if (picks.empty()) return {};
  return EncodedSelection(call, picks, may_widen, mask).run();
}

}  // namespace steppe::select
