// Moves columns between the host and a device.
#include <unordered_map>

#include "interop/tree.hpp"
#include "interop/trim.hpp"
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

/// Copies the cargo into memory from `target`, on the stream of `gpu`, and waits once.
Column transfer(exec::Call& gpu, exec::Call const& target, Column const& column, Cargo cargo) {
  // Buffers that start at one address move as one, the longest.
  std::unordered_map<std::byte const*, std::size_t> numbers;
  std::vector<std::byte const*> sources;
  std::vector<int64_t> sizes;
  bool const is_download = target.device().is_host();
  for_each_node(column, [&](Column const& node) {
    cargo.for_each(node.data(), [&](Buffer const& buffer) {
      if (is_download) gpu.read(buffer);
      auto const [entry, is_new] = numbers.try_emplace(buffer.data(), sizes.size());
      if (is_new) sources.push_back(buffer.data());
      sizes.resize(sources.size());
      sizes[entry->second] = greater(sizes[entry->second], buffer.size());
    });
  });

  std::vector<Buffer> const copies = target.allocate_all(sizes);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    gpu.copy(exec::writable(copies[i]), sources[i], sizes[i],
             is_download ? exec::Direction::to_host : exec::Direction::to_device);
  }
  if (!copies.empty()) gpu.wait();

  return edited(column, [&](Column const&, ColumnData& parts) {
    parts.device = target.device();
    cargo.for_each(parts, [&](Buffer& buffer) {
      buffer = copies[numbers.at(buffer.data())].slice(0, buffer.size());
    });
  });
}

Column upload(Column const& column, Device device, Context const& context) {
  exec::Call gpu("to_device", context, device);
  exec::Call host("to_device", Context::default_for({}), {});
  return transfer(gpu, gpu, trim_view_data(host, host, trim_buffers(host, column)), {});
}

Column download(Column const& column, Context const& context) {
  exec::Call gpu("to_host", context, column.device());
  exec::Call const host("to_host", Context::default_for({}), {});
  // Views come first, as they say which of their data is needed.
  Column const rows = transfer(gpu, host, trim_buffers(gpu, column), {.view_data = false});
  return transfer(gpu, host, trim_view_data(host, gpu, rows), {.row_buffers = false});
}

}  // namespace
}  // namespace interop

Column to_device(Column const& column, Device device, Context const& context) {
  if (column.device() == device) return column;
  if (device.is_host()) return interop::download(column, context);
  return interop::upload(to_host(column), device, context);
}

Table to_device(Table const& table, Device device, Context const& context) {
  return table.with_rows(to_device(table.rows(), device, context));
}

Column to_host(Column const& column, Context const& context) {
  return to_device(column, {}, context);
}

Table to_host(Table const& table, Context const& context) { return to_device(table, {}, context); }

}  // namespace steppe
