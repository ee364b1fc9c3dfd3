// Moves columns between the host and a device.
#include <algorithm>
#include <unordered_map>

#include "exec/staging.hpp"
#include "interop/tree.hpp"
#include "interop/trim.hpp"
#include "select/splicer.hpp"
#include "steppe/interop.hpp"

namespace steppe {
namespace interop {
namespace {

/// Which of a node's buffers a transfer takes.
struct Cargo {
  bool row_buffers = true;
  bool view_data = true;

  template <class Parts, class Visit>
  void for_each(Parts& parts, Visit visit) const {
    if (row_buffers) {
      for (auto* const buffer : {&parts.validity, &parts.offsets, &parts.values}) {
        if (*buffer) visit(*buffer);
      }
    }
    if (view_data) {
      for (auto& buffer : parts.view_data) {
        if (buffer) visit(buffer);
      }
    }
  }
};

/// `copies` lie side by side in their slabs, so a slab moves as one.
void send(exec::Call const& gpu, std::span<Buffer const> sources, std::span<Buffer const> copies) {
  exec::Staging staging(gpu, exec::Direction::to_device);
  staging.follow_call();
  for (std::size_t i = 0; i < copies.size();) {
    Buffer const& first = copies[i];
    std::vector<exec::HostPart> parts;
    for (; i < copies.size() && copies[i].allocation() == first.allocation(); ++i)
      parts.push_back(
          {exec::writable(sources[i]), copies[i].data() - first.data(), copies[i].size()});
    staging.move({first, 0, parts.back().offset + parts.back().bytes}, parts);
  }
  staging.finish();
}

/// Small buffers are first packed into blocks on the device, to spare them a copy each.
void fetch(exec::Call const& gpu, std::span<Buffer const> sources, std::span<Buffer const> copies) {
  exec::Staging staging(gpu, exec::Direction::to_host);
  int64_t most_packed = exec::Staging::block_bytes;
  for (std::size_t first = 0; first < sources.size();) {
    Buffer packed = sources[first];
    select::Splicer splicer;
    splicer.start(packed, 8);
    std::vector<exec::HostPart> parts;
    int64_t bytes = 0;
    for (std::size_t i = first;
         i < sources.size() && (i == first || bytes + sources[i].size() <= most_packed); ++i) {
      parts.push_back({exec::writable(copies[i]), bytes, sources[i].size()});
      splicer.append_bytes(sources[i].data(), sources[i].size());
      bytes += sources[i].size();
    }
    try {
      if (parts.size() > 1) splicer.run(gpu);
    } catch (MemoryError const&) {
      most_packed = -1;
      continue;
    }
    staging.follow_call();
    staging.move(packed, parts);
    first += parts.size();
  }
  staging.finish();
}

/// Replaces the cargo of `columns` with a finished copy in memory from `target`.
void transfer(exec::Call& gpu, exec::Call const& target, std::span<Column> columns, Cargo cargo) {
  // Buffers that start at one address move as one, the longest.
  std::unordered_map<std::byte const*, std::size_t> numbers;
  std::vector<Buffer> sources;
  bool const is_download = target.device().is_host();
  for (Column const& column : columns) {
    for_each_node(column, [&](Column const& node) {
      cargo.for_each(node.data(), [&](Buffer const& buffer) {
        if (is_download) gpu.read(buffer);
        auto const [entry, is_new] = numbers.try_emplace(buffer.data(), sources.size());
        if (is_new) sources.push_back(buffer);
        if (buffer.size() > sources[entry->second].size()) sources[entry->second] = buffer;
      });
    });
  }

  std::vector<int64_t> sizes(sources.size());
  std::ranges::transform(sources, sizes.begin(), &Buffer::size);
  std::vector<Buffer> const copies = target.allocate_all(sizes);
  if (!copies.empty()) (is_download ? fetch : send)(gpu, sources, copies);

  for (Column& column : columns) {
    column = edited(column, [&](Column const&, ColumnData& parts) {
      parts.device = target.device();
      cargo.for_each(parts, [&](Buffer& buffer) {
        buffer = copies[numbers.at(buffer.data())].slice(0, buffer.size());
      });
    });
  }
}

Column upload(std::vector<Column> chunks, Device device, Context const& context) {
  exec::Call gpu("to_device", context, device);
  exec::Call host("to_device", Context::default_for({}), {});
  for (Column& chunk : chunks) chunk = trim_view_data(host, host, trim_buffers(host, chunk));
  transfer(gpu, gpu, chunks, {});
  return joined(gpu, std::move(chunks));
}

Column download(Column const& column, Context const& context) {
  exec::Call gpu("to_host", context, column.device());
  exec::Call const host("to_host", Context::default_for({}), {});
  // A download is how a full device gets room, so it does without whatever needs more.
  auto const if_there_is_room = [](Column const& given, auto trim) {
    try {
      return trim(given);
    } catch (MemoryError const&) {
      return given;
    }
  };
  // Views come first, as they say which of their data is needed.
  Column moved = if_there_is_room(column, [&](auto const& it) { return trim_buffers(gpu, it); });
  transfer(gpu, host, {&moved, 1}, {.view_data = false});
  moved = if_there_is_room(moved, [&](auto const& it) { return trim_view_data(host, gpu, it); });
  transfer(gpu, host, {&moved, 1}, {.row_buffers = false});
  return moved;
}

}  // namespace
}  // namespace interop

Column to_device(Column const& column, Device device, Context const& context) {
  if (column.device() == device) return column;
  if (device.is_host()) return interop::download(column, context);
  return interop::upload({to_host(column)}, device, context);
}

Column to_device(std::span<Column const> chunks, Device device, Context const& context) {
  if (chunks.empty()) throw ValueError("to_device: there are no chunks");
  Device const home = chunks.front().device();
  exec::Call there("to_device", home == device ? context : Context::default_for(home), home);
  for (Column const& chunk : chunks) there.expect_device("a chunk", chunk.device());
  std::vector<Column> all(chunks.begin(), chunks.end());
  if (home.is_host() && !device.is_host() && all.size() > 1) {
    try {
      return interop::upload(all, device, context);
    } catch (MemoryError const&) {  // NOLINT(bugprone-empty-catch)
      // The device may still have room for them once, if the host joins them.
    }
  }
  return to_device(interop::joined(there, std::move(all)), device, context);
}

int64_t byte_count(Column const& column, Context const& context) {
  exec::Call call("byte_count", context, column.device());
  return interop::used_bytes(call, column);
}

Table to_device(Table const& table, Device device, Context const& context) {
  return table.with_rows(to_device(table.rows(), device, context));
}

Column to_host(Column const& column, Context const& context) {
  return to_device(column, {}, context);
}

Table to_host(Table const& table, Context const& context) { return to_device(table, {}, context); }

}  // namespace steppe
