#include "interop/trim.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "column/bitmap.hpp"
#include "column/view.hpp"
#include "interop/tree.hpp"
#include "select/concatenate.hpp"
#include "select/splicer.hpp"

namespace steppe::interop {
namespace {

/// A copy in place is several times faster than a transfer, so it pays once it saves a fair part.
constexpr double most_bytes_for_each_used = 1.5;

/// Spare bytes that move in less time than a copy takes to launch.
constexpr double ignored_bytes = tuned(64 << 10, 64);

/// What any node needs beyond its rows: a last offset, and bitmaps in whole words.
constexpr double padding_bytes = 16;

/// Bytes that move in about the time it takes to tell the device of one value to pick out.
constexpr double bytes_for_a_pick = tuned(256, 16);

bool is_wasteful(double held_bytes, double used_bytes) {
  return held_bytes > used_bytes * most_bytes_for_each_used + ignored_bytes;
}

/// From a sample on the host. On a GPU, supposing that all of the data is in use.
double bytes_for_each_view(Column const& node) {
  ColumnData const& data = node.data();
  double bytes = 0;
  if (!data.device.is_host()) {
    for (Buffer const& buffer : data.view_data) bytes += static_cast<double>(buffer.size());
    return bytes * sizeof(View) / static_cast<double>(greater<int64_t>(data.values.size(), 1));
  }
  int64_t const count = lesser<int64_t>(data.row_count, 256);
  for (int64_t i = 0; i < count; ++i) {
    int64_t const row = i * data.row_count / count;
    View const view = data.values.data<View>()[data.row_offset + row];
    if (!view.is_inline() && Bitmap::validity_of(node)[row]) bytes += view.size;
  }
  return bytes / static_cast<double>(greater<int64_t>(count, 1));
}

/// Estimates the bytes in use, supposing that the rows of a node are all alike.
struct Usage {
  Extents extents;
  double held_bytes = 0;
  double used_bytes = 0;
  double shared_bytes = 0;  ///< in use among dictionaries and view data, which compacting leaves

  static Usage of(exec::Call& call, Column const& column) {
    Usage usage{read_extents(call, {&column, 1})};
    usage.add(column, static_cast<double>(column.row_count()));
    return usage;
  }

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
    if (!data.view_data.empty()) shared_bytes += used_rows * bytes_for_each_view(node);
    if (type.layout() == Layout::dictionary) {
      for_each_node(data.children[0], [&](Column const& part) {
        ColumnData const& whole = part.data();
        shared_bytes += static_cast<double>(whole.offsets.size() + whole.values.size());
      });
      return;
    }
    for (Column const& child : data.children) add(child, used_elements);
  }

  /// Bytes, or rows of each child. For runs and dense unions 1 is an upper bound. For list views it
  /// is a low guess, so that `compact` gets to measure any large child.
  [[nodiscard]] double elements_for_each_row(ColumnData const& data) const {
    if (auto const extent = extents.find(&data); extent != extents.end()) {
      return static_cast<double>(extent->second.size()) /
             static_cast<double>(greater<int64_t>(data.row_count, 1));
    }
    return data.type.layout() == Layout::fixed_list ? data.type.parameters().size : 1;
  }
};

/// Adds the nodes that hold the rows of `column`, which those of dictionaries do not. Returns
/// whether it is flat: whether all of them have just its rows.
bool list_flat_nodes(Column const& column, std::vector<Column>& nodes) {
  ColumnData const& data = column.data();
  nodes.push_back(column);
  if (data.type.layout() != Layout::struct_) {
    return data.type.layout() == Layout::dictionary || data.type.layout() < Layout::list;
  }
  return data.row_offset == 0 && std::ranges::all_of(data.children, [&](Column const& child) {
           return child.row_count() == data.row_count && list_flat_nodes(child, nodes);
         });
}

/// Cuts the buffers of a flat column's `nodes` to its rows, from the byte of a bitmap at which
/// those start. Only offsets are copied.
Column cut_buffers(exec::Call& call, std::span<Column const> nodes, Extents const& extents) {
  std::unordered_map<ColumnData const*, Buffer> offsets;
  std::unordered_set<ColumnData const*> listed;
  select::Splicer splicer;
  for (Column const& node : nodes) {
    ColumnData const& data = node.data();
    if (!listed.insert(&data).second || data.type.layout() != Layout::bytes) continue;
    call.read(data.offsets);
    splicer.start(offsets[&data], 8 * data.type.offset_width());
    for (int64_t row = 0; row <= data.row_offset % 8; ++row) splicer.append_zero();
    splicer.append_offsets(Integers::offsets_of(node, 1), data.row_count, -extents.at(&data).begin);
  }
  splicer.run(call);

  return edited(nodes.front(), [&](Column const& node, ColumnData& parts) {
    if (!listed.contains(&node.data())) return;
    // Chunks know that they share a dictionary by its addresses, so it must stay as it is.
    if (parts.type.layout() == Layout::dictionary) parts.children = node.data().children;
    int64_t const first = parts.row_offset / 8 * 8;
    parts.row_offset -= first;
    auto const cut = [&](Buffer& buffer, int64_t row_bits) {
      if (buffer)
        buffer = buffer.slice(first / 8 * row_bits,
                              divide_up((parts.row_offset + parts.row_count) * row_bits, 8));
    };
    cut(parts.validity, 1);
    if (parts.type.layout() != Layout::bytes)
      return cut(parts.values,
                 parts.type.layout() == Layout::bits ? 1 : 8 * int64_t{parts.type.byte_width()});
    select::Extent const extent = extents.at(&node.data());
    parts.offsets = offsets.at(&node.data());
    if (parts.values) parts.values = parts.values.slice(extent.begin, extent.size());
  });
}

/// `visit(row, view)` for each view that points into the data. The others may hold anything.
template <class Visit>
void for_each_long_view(Column const& node, Visit visit) {
  View const* const views = node.data().values.data<View>();
  int64_t const first_row = node.data().row_offset;
  Bitmap const validity = Bitmap::validity_of(node);
  for (int64_t row = first_row; row < first_row + node.row_count(); ++row) {
    if (!views[row].is_inline() && validity[row - first_row]) visit(row, views[row]);
  }
}

/// What the views of a node refer to.
struct ViewUsage {
  static constexpr int64_t unused = std::numeric_limits<int64_t>::max();

  std::vector<select::Extent> ranges;  ///< one for each data buffer
  double held_bytes = 0;
  double spanned_bytes = 0;
  double live_bytes = 0;
  double long_views = 0;

  ViewUsage(exec::Call const& call, Column const& node)
      : ranges(node.data().view_data.size(), {unused, 0}) {
    std::vector<Buffer> const& data = node.data().view_data;
    for_each_long_view(node, [&](int64_t row, View view) {
      int64_t const end = int64_t{view.offset} + view.size;
      if (view.buffer >= data.size() || view.offset < 0 || end > data[view.buffer].size()) {
        call.fail<ValueError>("view ", row - node.data().row_offset, " points outside its data");
      }
      select::Extent& range = ranges[view.buffer];
      range = {lesser<int64_t>(range.begin, view.offset), greater(range.end, end)};
      live_bytes += view.size;
      ++long_views;
    });
    for (std::size_t i = 0; i < data.size(); ++i) {
      held_bytes += static_cast<double>(data[i].size());
      if (ranges[i].begin != unused) spanned_bytes += static_cast<double>(ranges[i].size());
    }
  }

  [[nodiscard]] bool is_sparse() const {
    return live_bytes <= std::numeric_limits<int32_t>::max() &&
           is_wasteful(spanned_bytes, live_bytes + long_views * bytes_for_a_pick);
  }
};

/// A node's new views and data.
struct Trimmed {
  Buffer views;
  std::vector<Buffer> data{};

  Trimmed(exec::Call const& host, ColumnData const& node)
      : views(host.upload(std::span(node.values.data<View>(),
                                    node.values ? node.row_offset + node.row_count : 0))) {}

  void point(int64_t row, uint32_t buffer, int64_t offset) const {
    View& view = exec::writable<View>(views)[row];
    view.buffer = buffer;
    view.offset = static_cast<int32_t>(offset);
  }

  void cut_to(std::span<select::Extent const> ranges, Column const& node) {
    std::vector<uint32_t> new_numbers;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      new_numbers.push_back(static_cast<uint32_t>(data.size()));
      if (ranges[i].begin == ViewUsage::unused) continue;
      data.push_back(node.data().view_data[i].slice(ranges[i].begin, ranges[i].size()));
    }
    for_each_long_view(node, [&](int64_t row, View view) {
      point(row, new_numbers[view.buffer], view.offset - ranges[view.buffer].begin);
    });
  }

  /// The data is there once `splicer` has run.
  void pick_values(select::Splicer& splicer, Column const& node) {
    splicer.start(data.emplace_back(), 8);
    int64_t offset = 0;
    for_each_long_view(node, [&](int64_t row, View view) {
      splicer.append_bytes(node.data().view_data[view.buffer].data() + view.offset, view.size);
      point(row, 0, offset);
      offset += view.size;
    });
  }
};

}  // namespace

int64_t used_bytes(exec::Call& call, Column const& column) {
  Usage const usage = Usage::of(call, column);
  return static_cast<int64_t>(usage.used_bytes + usage.shared_bytes);
}

Column trim_buffers(exec::Call& call, Column const& column) {
  Usage const usage = Usage::of(call, column);
  if (!is_wasteful(usage.held_bytes, usage.used_bytes)) return column;
  std::vector<Column> nodes;
  return list_flat_nodes(column, nodes) ? cut_buffers(call, nodes, usage.extents)
                                        : select::compact(call, column);
}

Column trim_view_data(exec::Call const& host, exec::Call& holder, Column const& column) {
  std::unordered_map<ColumnData const*, Trimmed> trimmed;
  select::Splicer splicer;
  for_each_node(column, [&](Column const& node) {
    ColumnData const& data = node.data();
    if (data.view_data.empty() || trimmed.contains(&data)) return;
    ViewUsage const usage(host, node);
    if (usage.is_sparse()) {
      for (Buffer const& buffer : data.view_data) holder.read(buffer);
      trimmed.try_emplace(&data, host, data).first->second.pick_values(splicer, node);
    } else if (is_wasteful(usage.held_bytes, usage.spanned_bytes)) {
      trimmed.try_emplace(&data, host, data).first->second.cut_to(usage.ranges, node);
    }
  });
  if (trimmed.empty()) return column;
  splicer.run(holder);
  return edited(column, [&](Column const& node, ColumnData& parts) {
    if (auto const found = trimmed.find(&node.data()); found != trimmed.end()) {
      parts.values = found->second.views;
      parts.view_data = found->second.data;
    }
  });
}

}  // namespace steppe::interop
