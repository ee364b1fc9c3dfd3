#include "select/extents.hpp"

#include <limits>

#include "column/runs.hpp"
#include "exec/descriptors.hpp"
#include "exec/launch.hpp"

namespace steppe::select {
namespace {

/// Any extent replaces this one when the two are merged.
constexpr Extent nowhere{std::numeric_limits<int64_t>::max(), std::numeric_limits<int64_t>::min()};

/// The most rows that one warp reads.
constexpr int64_t probe_rows = tuned(1 << 13, 40);

/// One warp's share of the search for an extent.
struct Probe {
  Layout layout;
  int8_t type_code;
  Integers offsets;  ///< from the first row on; or all the run ends
  Integers values;   ///< the sizes of a list view, or the type codes of a union
  int64_t row_count;
  int64_t first_row = 0;  ///< among all that the runs cover
  int64_t run_count = 0;

  template <class Warp>
  STEPPE_PORTABLE Extent operator()(Warp warp) const {
    if (layout == Layout::bytes || layout == Layout::list) return {offsets[0], offsets[row_count]};
    if (layout == Layout::run_end) {
      Runs const runs = Runs{offsets, first_row, 0, run_count}.around(0, row_count - 1);
      return {runs.first, runs.first + runs.count};
    }
    Extent found{nowhere.begin, nowhere.end};
    warp.for_each(static_cast<int>(row_count), [&](int row) {
      int64_t const begin = offsets[row];
      int64_t const size = layout == Layout::list_view ? values[row] : values[row] == type_code;
      if (size > 0) found = {lesser(found.begin, begin), greater(found.end, begin + size)};
    });
    return {warp.reduce(found.begin, exec::Min{}), warp.reduce(found.end, exec::Max{})};
  }
};

struct RunProbes {
  static constexpr exec::Shape shape{};
  static constexpr int tile_probes = 8;
  struct Scratch {};

  exec::Descriptors<Probe, 16> probes;
  int64_t probe_count;
  Extent* found;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_probes;
    auto const count = static_cast<int>(lesser<int64_t>(probe_count - first, tile_probes));
    team.for_each_warp(count, [&](auto warp, int i) {
      Extent const extent = probes[first + i](warp);
      warp.single([&] { found[first + i] = extent; });
    });
  }
};

std::vector<Extent> run_probes(exec::Call const& call, std::span<Probe const> probes,
                               int64_t bytes) {
  std::vector<Extent> found(probes.size());
  if (found.empty()) return found;
  int64_t const count = std::ssize(probes);
  Buffer const on_device = call.allocate(count * int64_t{sizeof(Extent)});
  Buffer storage;
  exec::launch(call, {divide_up(count, RunProbes::tile_probes), bytes},
               RunProbes{{call, probes, storage}, count, exec::writable<Extent>(on_device)});
  call.copy(found.data(), on_device.data(), on_device.size(), exec::Direction::to_host);
  call.wait();
  return found;
}

/// The search for one extent.
struct Question {
  Type const* type;
  int64_t limit;  ///< the size of what the extent is part of
  std::size_t end_probe;
};

/// Adds the probes for the extent of `rows` in child number `child`, and returns their traffic.
int64_t add_probes(std::vector<Probe>& probes, Rows rows, std::size_t child) {
  if (rows.count == 0) return 0;
  ColumnData const& data = rows.column->data();
  Layout const layout = data.type.layout();
  if (layout == Layout::run_end) {
    Runs const runs = Runs::of(*rows.column);
    probes.push_back(
        {layout, 0, runs.ends, {}, rows.count, runs.row_offset + rows.first, runs.count});
    return 0;
  }
  if (layout == Layout::bytes || layout == Layout::list) {
    probes.push_back({layout, 0, Integers::offsets_of(*rows.column, rows.first), {}, rows.count});
    return 0;
  }
  int8_t const code = layout == Layout::dense_union ? data.type.parameters().type_codes[child] : 0;
  for (int64_t done = 0; done < rows.count; done += probe_rows) {
    Rows const share{rows.column, rows.first + done, lesser(rows.count - done, probe_rows)};
    probes.push_back({layout, code, Integers::offsets_of(*rows.column, share.first), share.values(),
                      share.count});
  }
  return rows.count * (data.type.byte_width() + data.type.offset_width());
}

}  // namespace

std::vector<Extent> find_extents(exec::Call const& call, std::span<Rows const> ranges) {
  std::vector<Probe> probes;
  std::vector<Question> questions;
  probes.reserve(ranges.size());
  questions.reserve(ranges.size());
  int64_t bytes = 0;
  for (Rows const& rows : ranges) {
    ColumnData const& data = rows.column->data();
    Layout const layout = data.type.layout();
    for (std::size_t child = 0; child < extents_for(data.type); ++child) {
      bytes += add_probes(probes, rows, child);
      int64_t const limit =
          layout == Layout::bytes ? data.values.size() : data.children[child].row_count();
      questions.push_back({&data.type, limit, probes.size()});
    }
  }

  std::vector<Extent> const found = run_probes(call, probes, bytes);
  std::vector<Extent> extents;
  extents.reserve(questions.size());
  for (std::size_t probe = 0; auto const& [type, limit, end_probe] : questions) {
    Extent extent = nowhere;
    for (; probe < end_probe; ++probe) {
      extent = {lesser(extent.begin, found[probe].begin), greater(extent.end, found[probe].end)};
    }
    if (extent.end == nowhere.end) extent = {};
    if (extent.begin < 0 || extent.begin > extent.end || extent.end > limit) {
      call.fail<ValueError>("the offsets of a ", type->to_string(), " column run from ",
                            extent.begin, " to ", extent.end, ", but it has ", limit, " elements");
    }
    extents.push_back(extent);
  }
  return extents;
}

}  // namespace steppe::select
