#include "interop/trim.hpp"

#include <limits>

#include "column/bitmap.hpp"
#include "interop/tree.hpp"
#include "select/concatenate.hpp"

namespace steppe::interop {
namespace {

/// A copy in place is several times faster than a transfer, so it pays once it saves a fair part.
constexpr double most_bytes_for_each_used = 1.5;

/// Spare bytes that move in less time than a copy takes to launch.
constexpr double ignored_bytes = tuned(64 << 10, 64);

/// What any node needs beyond its rows: a last offset, and bitmaps in whole words.
constexpr double padding_bytes = 16;

bool is_wasteful(double held_bytes, double used_bytes) {
  return held_bytes > used_bytes * most_bytes_for_each_used + ignored_bytes;
}

/// Estimates the bytes in use, supposing that the rows of a node are all alike.
struct Usage {
  Extents extents;
  double held_bytes = 0;
  double used_bytes = 0;

  /// For a node of which `used_rows` are reached from the root.
  void add(Column const& node, double used_rows) {
    ColumnData const& data = node.data();
    Type const& type = data.type;
    used_rows = lesser(used_rows, static_cast<double>(data.row_count));
    int const row_bits = (data.validity ? 1 : 0) + (type.layout() == Layout::bits ? 1 : 0);
    held_bytes +=
        static_cast<double>(data.validity.size() + data.offsets.size() + data.values.size());
    used_bytes +=
        padding_bytes + used_rows * (row_bits / 8.0 + type.byte_width() + type.offset_width());

    double const used_elements = used_rows * elements_for_each_row(data);
    if (type.layout() == Layout::bytes) used_bytes += used_elements;
    if (type.layout() == Layout::dictionary) return;
    for (Column const& child : data.children) add(child, used_elements);
  }

  /// Bytes, or rows of each child. For runs and dense unions 1 is an upper bound. For list views it
  /// is a low guess, so that `compact` gets to measure any large child.
  [[nodiscard]] double elements_for_each_row(ColumnData const& data) const {
    if (auto const extent = extents.find(&data); extent != extents.end()) {
      return static_cast<double>(extent->second.end - extent->second.first) /
             static_cast<double>(greater<int64_t>(data.row_count, 1));
    }
    return data.type.layout() == Layout::fixed_list ? data.type.parameters().size : 1;
  }
};

struct View {
  static constexpr int most_inline_bytes = 12;

  int32_t size;
  int32_t prefix;
  int32_t buffer;
  int32_t offset;
};

/// `visit(row)` for each view that points into the data. The others may hold anything.
template <class Visit>
void for_each_long_view(Column const& node, Visit visit) {
  View const* const views = node.data().values.data<View>();
  int64_t const first_row = node.data().row_offset;
  Bitmap const validity = Bitmap::validity_of(node);
  for (int64_t row = first_row; row < first_row + node.row_count(); ++row) {
    if (views[row].size > View::most_inline_bytes && validity[row - first_row]) visit(row);
  }
}

void trim_views(exec::Call const& call, Column const& node, ColumnData& parts) {
  View const* const views = node.data().values.data<View>();
  constexpr int64_t unused = std::numeric_limits<int64_t>::max();
  std::vector<Extent> ranges(parts.view_data.size(), {unused, 0});
  for_each_long_view(node, [&](int64_t row) {
    View const view = views[row];
    int64_t const end = int64_t{view.offset} + view.size;
    if (view.buffer < 0 || view.buffer >= std::ssize(ranges) || view.offset < 0 ||
        end > parts.view_data[view.buffer].size()) {
      call.fail<ValueError>("view ", row - parts.row_offset, " points outside its data");
    }
    Extent& range = ranges[view.buffer];
    range = {lesser<int64_t>(range.first, view.offset), greater(range.end, end)};
  });

  std::vector<Buffer> kept;
  std::vector<int32_t> new_numbers;
  double held_bytes = 0;
  double used_bytes = 0;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    held_bytes += static_cast<double>(parts.view_data[i].size());
    new_numbers.push_back(static_cast<int32_t>(kept.size()));
    if (ranges[i].first == unused) continue;
    kept.push_back(parts.view_data[i].slice(ranges[i].first, ranges[i].end - ranges[i].first));
    used_bytes += static_cast<double>(kept.back().size());
  }
  if (!is_wasteful(held_bytes, used_bytes)) return;

  parts.view_data = std::move(kept);
  parts.values =
      call.upload(std::span(views, parts.values ? parts.row_offset + parts.row_count : 0));
  auto* const moved = exec::writable<View>(parts.values);
  for_each_long_view(node, [&](int64_t row) {
    moved[row].offset -= static_cast<int32_t>(ranges[views[row].buffer].first);
    moved[row].buffer = new_numbers[views[row].buffer];
  });
}

}  // namespace

Column trim_buffers(exec::Call& call, Column const& column) {
  Usage usage{read_extents(call, {&column, 1})};
  usage.add(column, static_cast<double>(column.row_count()));
  return is_wasteful(usage.held_bytes, usage.used_bytes) ? select::compact(call, column) : column;
}

Column trim_view_data(exec::Call const& call, Column const& column) {
  return edited(column, [&](Column const& node, ColumnData& parts) {
    if (!parts.view_data.empty()) trim_views(call, node, parts);
  });
}

}  // namespace steppe::interop
