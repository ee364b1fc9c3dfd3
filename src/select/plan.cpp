#include "select/plan.hpp"

#include <bit>
#include <limits>

#include "column/access.hpp"
#include "select/encoded.hpp"

namespace steppe::select {

Plan::Plan(exec::Call& call, std::span<Root const> roots)
    : call_(call), root_count_(static_cast<int>(roots.size())) {
  std::size_t const columns = roots.size() + roots.front().column->data().children.size();
  nodes_.reserve(columns);
  outputs_.reserve(2 * columns);
  for (int root = 0; root < root_count_; ++root) {
    domains_.push_back({.path{.missing_length = 1, .root = root},
                        .may_miss = roots[root].may_miss,
                        .masks_runs = roots[root].masks_runs});
  }
  for (int root = 0; root < root_count_; ++root) {
    describe(*roots[root].column, 0, root, roots[root].is_table);
  }
}

void Plan::describe(Column const& column, int64_t skipped_rows, int domain, bool is_table) {
  ColumnData const& data = column.data();
  Type const& type = data.type;
  int64_t const first_row = data.row_offset + skipped_rows;
  read_buffers(call_, data);
  // `node` dangles once a child has been described.
  Node& node = nodes_.emplace_back(Node{&column, skipped_rows, domain});

  if (column.may_have_nulls()) {
    node.validity = add_bits(domain, Bitmap::validity_of(column, skipped_rows));
  } else if (domains_[domain].may_miss && type.has_validity() && !is_table) {
    if (domains_[domain].presence < 0) domains_[domain].presence = add_bits(domain, {});
    node.validity = domains_[domain].presence;
  }

  switch (type.layout()) {
    case Layout::null:
      return;
    case Layout::bits:
      node.values = add_bits(domain, Bitmap::of(data.values, first_row));
      return;
    case Layout::list_view:
      node.offsets = add_values(domain, data.offsets, first_row, type.offset_width());
      [[fallthrough]];
    case Layout::fixed:
    case Layout::views:
    case Layout::dictionary:
      node.values = add_values(domain, data.values, first_row, type.byte_width());
      return;
    case Layout::bytes:
      node.offsets = add_offsets(domain, column, skipped_rows);
      node.values = add_values(outputs_[node.offsets].inner, data.values, 0, 1);
      return;
    case Layout::list:
      node.offsets = add_offsets(domain, column, skipped_rows);
      return describe_children(column, 0, outputs_[node.offsets].inner);
    case Layout::fixed_list: {
      int64_t const size = type.parameters().size;
      return describe_children(column, first_row * size, add_domain(domain, {nullptr, size}));
    }
    case Layout::sparse_union: {
      // A missing row is a null of the first field.
      auto const& codes = type.parameters().type_codes;
      if (codes.empty() && domains_[domain].may_miss) {
        call_.fail<TypeError>("a union with no fields cannot hold a null row");
      }
      node.values = add_values(domain, data.values, first_row, 1, codes.empty() ? 0 : codes[0]);
      [[fallthrough]];
    }
    case Layout::struct_:
      return describe_children(column, first_row, domain);
    case Layout::dense_union:
    case Layout::run_end:
      encoded_nodes_.push_back(nodes_.size() - 1);
      if (type.layout() == Layout::run_end && domains_[domain].masks_runs) return;
      node.values = positions_of(domain);
      return;
  }
}

void Plan::describe_children(Column const& column, int64_t skipped_rows, int domain) {
  for (Column const& child : column.data().children) describe(child, skipped_rows, domain);
}

int Plan::add_domain(int parent, Step step) {
  Domain domain{domains_[parent].path, domains_[parent].may_miss && step.offsets == nullptr};
  Path& path = domain.path;
  path.missing_length *= step.offsets == nullptr ? step.factor : 0;
  if (parent < root_count_) {
    path.first = step;
  } else {
    auto const begin = static_cast<int32_t>(steps_.size());
    for (int i = path.later_begin; i < path.later_end; ++i) steps_.push_back(Step(steps_[i]));
    steps_.push_back(step);
    path.later_begin = begin;
    path.later_end = static_cast<int32_t>(steps_.size());
  }
  domains_.push_back(domain);
  return static_cast<int>(domains_.size()) - 1;
}

int Plan::add_output(int domain, Leaf leaf) {
  leaf.root = domains_[domain].path.root;
  outputs_.push_back({leaf, domain});
  return static_cast<int>(outputs_.size()) - 1;
}

int Plan::add_bits(int domain, Bitmap bits) {
  return add_output(domain, {.from = bits.bytes,
                             .kind = Leaf::Kind::bits,
                             .first_bit = static_cast<uint8_t>(bits.first_bit)});
}

int Plan::add_values(int domain, Buffer const& buffer, int64_t first_row, int width, uint8_t fill) {
  std::byte const* const from = buffer.data() + first_row * width;
  // A value that no single load can take moves as a fixed-size list of bytes.
  auto const bytes = static_cast<unsigned>(width);
  if (!std::has_single_bit(bytes) || width > exec::line_bytes ||
      (reinterpret_cast<std::uintptr_t>(from) & (bytes - 1)) != 0) {
    return add_values(add_domain(domain, {nullptr, width}), buffer, first_row * width, 1, fill);
  }
  return add_output(domain, {.from = from,
                             .kind = Leaf::Kind::values,
                             .width_log2 = static_cast<uint8_t>(std::countr_zero(bytes)),
                             .fill = fill});
}

int Plan::positions_of(int domain) {
  int32_t& output = domains_[domain].positions;
  if (output < 0) output = add_output(domain, {.kind = Leaf::Kind::positions, .width_log2 = 3});
  return output;
}

int Plan::add_offsets(int domain, Column const& column, int64_t skipped_rows) {
  auto const offsets = Integers::offsets_of(column, skipped_rows);
  int const output =
      add_output(domain, {.from = offsets.data,
                          .kind = Leaf::Kind::offsets,
                          .width_log2 = static_cast<uint8_t>(offsets.width / 4 + 1)});
  outputs_[output].inner = add_domain(domain, {offsets.data, offsets.width});
  listing_nodes_.push_back(nodes_.size() - 1);
  return output;
}

int Plan::result_width(Output const& offsets) const {
  bool const is_large = domains_[offsets.inner].size > std::numeric_limits<int32_t>::max();
  return is_large ? 8 : 1 << offsets.leaf.width_log2;
}

void Plan::allocate(bool may_widen) {
  for (Domain const& domain : domains_) {
    if (domain.size < 0 || domain.size > Column::max_rows) {
      call_.fail<OverflowError>("the result would have more than 2^40 rows or bytes in a column");
    }
  }
  // This refuses a result that may not widen before any memory is spent on it.
  for (std::size_t const index : listing_nodes_) {
    Node const& node = nodes_[index];
    fit_to_elements(call_, node.column->type(), domains_[outputs_[node.offsets].inner].size,
                    may_widen);
  }
  std::vector<int64_t> sizes;
  sizes.reserve(outputs_.size());
  for (Output const& output : outputs_) {
    int64_t const size =
        output.leaf.kind == Leaf::Kind::positions ? 0 : domains_[output.domain].size;
    sizes.push_back(output.leaf.kind == Leaf::Kind::bits      ? bitmap_bytes(size)
                    : output.leaf.kind == Leaf::Kind::offsets ? (size + 1) * result_width(output)
                                                              : size << output.leaf.width_log2);
  }
  buffers_ = call_.allocate_all(sizes);
  if (!encoded_nodes_.empty()) allocate_positions();
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    outputs_[i].leaf.to = exec::writable(buffers_[i]);
}

/// They are scratch, and must not share a slab with what outlives the call.
void Plan::allocate_positions() {
  std::vector<int64_t> sizes;
  for (Domain const& domain : domains_) {
    if (domain.positions >= 0) sizes.push_back(domain.size * int64_t{sizeof(int64_t)});
  }
  std::vector<Buffer> lists = call_.allocate_all(sizes);
  for (auto list = lists.begin(); Domain const& domain : domains_) {
    if (domain.positions >= 0) buffers_[domain.positions] = std::move(*list++);
  }
}

std::vector<Column> Plan::assemble(bool may_widen, ByMask const* mask) {
  std::vector<Picks> picks;
  for (std::size_t const index : encoded_nodes_) {
    Node const& node = nodes_[index];
    Domain const& domain = domains_[node.domain];
    int64_t const skipped = node.skipped_rows;
    picks.push_back({node.column->slice(skipped, node.column->row_count() - skipped),
                     node.values < 0 ? Buffer{} : buffers_[node.values], domain.size,
                     domain.may_miss});
  }
  auto encoded = select_encoded(call_, picks, may_widen, mask);

  Assembly assembly{nodes_.data(), encoded.data(), may_widen};
  std::vector<Column> results;
  results.reserve(root_count_);
  for (int root = 0; root < root_count_; ++root) results.push_back(assemble(assembly));
  return results;
}

Column Plan::assemble(Assembly& assembly) {
  Node const& node = *assembly.node++;
  ColumnData const& source = node.column->data();
  Layout const layout = source.type.layout();
  if (layout == Layout::dense_union || layout == Layout::run_end) {
    return std::move(*assembly.encoded++);
  }

  Domain const& domain = domains_[node.domain];
  ColumnData result{.type = source.type, .device = source.device, .row_count = domain.size};
  if (node.validity < 0) {
    result.null_count = layout == Layout::null ? domain.size : 0;
  } else if (node.validity == domain.presence) {
    result.validity = buffers_[node.validity];
  } else {
    result.validity = std::move(buffers_[node.validity]);
  }
  if (node.offsets >= 0) result.offsets = std::move(buffers_[node.offsets]);
  if (node.values >= 0) result.values = std::move(buffers_[node.values]);

  if (layout == Layout::views) {
    result.view_data = source.view_data;
  } else if (layout == Layout::dictionary || layout == Layout::list_view) {
    result.children = source.children;
  } else if (!source.children.empty()) {
    result.children.reserve(source.children.size());
    while (result.children.size() < source.children.size()) {
      result.children.push_back(assemble(assembly));
    }
    result.type = fit_to_children(result.type, result.children);
  }
  if (layout == Layout::bytes || layout == Layout::list) {
    int64_t const elements = domains_[outputs_[node.offsets].inner].size;
    result.type = fit_to_elements(call_, result.type, elements, assembly.may_widen);
  }
  return Column::unchecked(std::move(result));
}

}  // namespace steppe::select
