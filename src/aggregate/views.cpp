#include "aggregate/views.hpp"

#include "aggregate/jobs.hpp"
#include "column/bitmap.hpp"
#include "column/view.hpp"
#include "exec/launch.hpp"
#include "segments/tile_sums.hpp"

namespace steppe::aggregate {
namespace {

struct Views {
  View const* from;
  Bitmap validity;
  std::byte const* const* buffers;
  segments::Series tiles;
  View* to = nullptr;
  std::byte* data = nullptr;

  STEPPE_PORTABLE View operator[](int64_t row) const { return validity[row] ? from[row] : View{}; }
};

STEPPE_PORTABLE int64_t data_bytes(View view) { return view.is_inline() ? 0 : view.size; }

struct MeasureData : Worker {
  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Views const& job, Tile tile,
                                  Scratch& /*scratch*/) const {
    int64_t bytes = 0;
    team.for_each(tile.count, [&](int i) { bytes += data_bytes(job[tile.first + i]); });
    job.tiles.publish(team, tile.first / tile_rows, team.sum(bytes));
  }
};

struct CopyData : Worker {
  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Views const& job, Tile tile,
                                  Scratch& /*scratch*/) const {
    int64_t const start = job.tiles.start(tile.first / tile_rows);
    team.template scan<1>(
        tile.count, [&](int i) { return job[tile.first + i]; },
        [](int, View view) { return data_bytes(view); },
        [&](int i, View view, int64_t before) {
          if (!view.is_inline()) {
            view.buffer = 0;
            view.offset = static_cast<int32_t>(start + before);
          }
          job.to[tile.first + i] = view;
        });
    team.sync();
    team.for_each_warp(tile.count, [&](auto warp, int i) {
      View const view = job[tile.first + i];
      if (view.is_inline()) return;
      std::byte const* const from = job.buffers[view.buffer] + view.offset;
      std::byte* const to = job.data + job.to[tile.first + i].offset;
      warp.for_each(view.size, [&](int at) { to[at] = from[at]; });
    });
  }
};

/// `column`, with `change(views)` for each view column that has data, in a fixed order.
template <class Change>
Column with_views(Column const& column, Change const& change) {
  if (!column.data().view_data.empty()) return change(column);
  if (column.type().id() != TypeId::struct_) return column;
  ColumnData data = column.data();
  for (Column& child : data.children) child = with_views(child, change);
  return Column::unchecked(std::move(data));
}

}  // namespace

Column detach_views(exec::Call& call, Column const& rows) {
  std::vector<ColumnData> columns;
  std::vector<std::byte const*> addresses;
  with_views(rows, [&](Column const& views) {
    for (Buffer const& buffer : columns.emplace_back(views.data()).view_data) {
      addresses.push_back(buffer.data());
    }
    return views;
  });
  int64_t const row_count = rows.row_count();
  int64_t const tiles = divide_up(row_count, Worker::tile_rows);
  if (columns.empty()) return rows;
  auto next = columns.begin();
  auto const take_next = [&](Column const&) { return Column::unchecked(std::move(*next++)); };
  if (row_count == 0) {
    for (ColumnData& data : columns) data.view_data.clear();
    return with_views(rows, take_next);
  }

  Buffer const all_buffers = call.upload<std::byte const*>(addresses);
  auto const* buffers = all_buffers.data<std::byte const*>();
  segments::TileSums sums(call, std::ssize(columns), std::ssize(columns) * tiles);
  std::vector<Views> jobs;
  for (ColumnData const& data : columns) {
    int64_t const series = std::ssize(jobs);
    jobs.push_back({data.values.data<View>(), Bitmap::of(data.validity, 0), buffers,
                    sums.in_kernel().at(series, series * tiles, tiles)});
    buffers += data.view_data.size();
  }
  launch_jobs<Views>(call, jobs, row_count, MeasureData{});
  sums.wait();

  std::vector<Views> copies;
  for (int64_t i = 0; i < std::ssize(columns); ++i) {
    int64_t shared_bytes = 0;
    for (Buffer const& buffer : columns[i].view_data) shared_bytes += buffer.size();
    int64_t const bytes = sums.total(i);
    if (2 * bytes >= shared_bytes || bytes > std::numeric_limits<int32_t>::max()) continue;
    columns[i].values = call.allocate(row_count * int64_t{sizeof(View)});
    columns[i].view_data = {call.allocate(bytes)};
    jobs[i].to = exec::writable<View>(columns[i].values);
    jobs[i].data = exec::writable(columns[i].view_data[0]);
    copies.push_back(jobs[i]);
  }
  launch_jobs<Views>(call, copies, row_count, CopyData{});
  return with_views(rows, take_next);
}

}  // namespace steppe::aggregate
