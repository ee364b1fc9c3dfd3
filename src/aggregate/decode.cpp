#include "aggregate/decode.hpp"

#include <map>

#include "aggregate/prepare.hpp"
#include "aggregate/spec.hpp"
#include "exec/clear.hpp"
#include "select/encoded.hpp"

namespace steppe::aggregate {
namespace {

bool is_union(Column const& column) {
  Layout const layout = column.type().layout();
  return layout == Layout::sparse_union || layout == Layout::dense_union;
}

bool hides_nulls(Column const& column) {
  if (!wraps_values(column.type())) return !column.type().has_validity();
  Column const& values = column.data().children.back();
  return values.may_have_nulls() || hides_nulls(values);
}

Column null_bytes(exec::Call const& call, int64_t row_count) {
  Buffer const zeros = call.allocate(row_count);
  exec::clear(call, zeros);
  return Column::unchecked({.type = TypeId::int8,
                            .device = call.device(),
                            .row_count = row_count,
                            .null_count = row_count,
                            .validity = zeros,
                            .values = zeros});
}

/// The type codes of a union, which are null where its member is.
Column nullable_codes(exec::Call& call, ColumnData const& data) {
  bool const is_dense = data.type.layout() == Layout::dense_union;
  std::vector<Column> members = data.children;
  std::vector<Bitmap> validity(128);
  for (std::size_t i = 0; i < members.size(); ++i) {
    Encoded const member{&members[i], false};
    decode(call, {&member, 1});
    validity[data.type.parameters().type_codes[i]] =
        Bitmap::validity_of(members[i], is_dense ? 0 : data.row_offset);
  }
  Buffer const uploaded = call.upload<Bitmap>(validity);
  ColumnData codes{.type = TypeId::int8,
                   .device = call.device(),
                   .row_count = data.row_count,
                   .validity = call.allocate(bitmap_bytes(data.row_count)),
                   .values = {data.values, data.row_offset, data.row_count}};
  UnionNulls const job{codes.values.data<uint8_t>(),
                       is_dense ? data.offsets.data<int32_t>() + data.row_offset : nullptr,
                       uploaded.data<Bitmap>(), exec::writable<uint32_t>(codes.validity)};
  find_union_nulls(call, {&job, 1}, data.row_count);
  return Column::unchecked(std::move(codes));
}

/// Removes one level of encoding. Returns false if there was none to remove.
bool decode_once(exec::Call& call, std::span<Encoded const> columns) {
  std::map<ColumnData const*, std::size_t> numbers;
  std::vector<std::pair<Column*, std::size_t>> targets;
  std::vector<Decoding> jobs;
  std::vector<select::Picks> picks;
  for (auto const [column, needs_values] : columns) {
    if (!wraps_values(column->type()) || !(needs_values || hides_nulls(*column))) continue;
    auto const [entry, is_new] = numbers.try_emplace(&column->data(), jobs.size());
    targets.emplace_back(column, entry->second);
    if (!is_new) continue;
    Buffer const rows = call.allocate(column->row_count() * 8);
    Decoding& job = jobs.emplace_back(Decoding{.to = exec::writable<int64_t>(rows)});
    if (column->type().layout() == Layout::run_end) {
      job.runs = Runs::of(*column);
    } else {
      job.indices = Integers::values_of(*column);
      job.validity = Bitmap::validity_of(*column);
    }
    picks.push_back(
        {column->data().children.back(), rows, column->row_count(), column->may_have_nulls()});
  }
  if (jobs.empty()) return false;
  find_value_rows(call, jobs, picks[0].row_count);
  std::vector<Column> const values = select::gather_children(call, picks, true);
  for (auto const& [column, number] : targets) *column = values[number];
  return true;
}

}  // namespace

void decode(exec::Call& call, std::span<Encoded const> columns) {
  while (decode_once(call, columns)) {
  }
  std::optional<Column> nulls;
  for (auto const [column, needs_values] : columns) {
    if (is_union(*column)) *column = nullable_codes(call, column->data());
    if (column->type().id() != TypeId::null) continue;
    if (!nulls) nulls = null_bytes(call, column->row_count());
    *column = *nulls;
  }
}

}  // namespace steppe::aggregate
