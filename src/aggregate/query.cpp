#include "aggregate/query.hpp"

#include <deque>

#include "aggregate/decode.hpp"
#include "aggregate/digests.hpp"
#include "aggregate/rows.hpp"
#include "aggregate/views.hpp"
#include "select/concatenate.hpp"
#include "select/encoded.hpp"

namespace steppe::aggregate {
namespace {

/// `columns` as a struct. They give `fields` their types, as gathering may have widened those.
Column struct_of(exec::Call const& call, std::vector<Field> fields, std::vector<Column> columns,
                 int64_t row_count) {
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i].type = columns[i].type();
  return Column::unchecked({.type = Type(TypeId::struct_, {.fields = std::move(fields)}),
                            .device = call.device(),
                            .row_count = row_count,
                            .null_count = 0,
                            .children = std::move(columns)});
}

/// Appends to a state a row for each member of a distinct set. `columns` are the keys and then the
/// aggregations; each of those holds its own rows, and is null in the others. Returns the rows.
int64_t append_members(exec::Call& call, std::vector<Field> const& key_fields,
                       std::span<Description const> descriptions, int64_t group_count,
                       std::vector<Column>& columns) {
  auto const keys_of = [&](std::vector<Column> const& all, int64_t row_count) {
    return struct_of(call, key_fields, {all.begin(), all.begin() + std::ssize(key_fields)},
                     row_count);
  };
  std::vector<Column> key_pieces{keys_of(columns, group_count)};
  for (auto const& [outputs, members] : descriptions) {
    if (!members.empty()) key_pieces.push_back(keys_of(members, members.back().row_count()));
  }
  if (key_pieces.size() == 1) return group_count;
  Column const keys = select::concatenate(call, key_pieces, true);
  int64_t const row_count = keys.row_count();

  Buffer const group_rows = rows_within(call, {0, group_count}, row_count);
  Window window{0, group_count};
  std::vector<select::Picks> picks;
  for (Description const& description : descriptions) {
    Column const& state = columns[key_fields.size() + picks.size()];
    picks.push_back({state, group_rows, row_count, true});
    if (description.members.empty()) continue;
    window = {window.first + window.count, state.row_count()};
    picks.back().rows = rows_within(call, window, row_count);
  }
  columns = keys.data().children;
  std::ranges::move(select::gather_children(call, picks, true), std::back_inserter(columns));
  return row_count;
}

/// Decodes what the query reads by value, and turns `null_keys` into conditions. Returns the
/// columns that those point into.
std::vector<Column> resolve_nulls(exec::Call& call, Query& query) {
  std::vector<Column> keys = query.null_keys == NullKeys::drop ? query.keys : std::vector<Column>{};
  std::vector<Encoded> encoded;
  encoded.reserve(keys.size() + query.sources.size());
  for (Column& key : keys) encoded.push_back({&key, false});
  for (Source& source : query.sources) {
    source.values = source.column;
    if (source.values) encoded.push_back({&*source.values, reads_values(source.spec.function)});
  }
  decode(call, encoded);
  for (Column const& key : keys) query.where = and_valid(std::move(query.where), key);
  return keys;
}

}  // namespace

Table run(exec::Call& call, Query query, bool gives_state) {
  if (int64_t const hint = query.options.cardinality.value_or(0); hint < 0) {
    call.fail<ValueError>("the cardinality is ", hint, ", below 0");
  }
  if (!gives_state) {
    std::erase_if(query.sources, [](Source const& source) { return source.spec.name.empty(); });
  }
  std::vector<Column> const decoded_keys = resolve_nulls(call, query);

  Pass pass(call, query.keys, query.row_count, query.where, query.options);
  std::vector<Description> descriptions;
  std::vector<Output> outputs;
  std::deque<Digesting> digestings;
  for (Source const& source : query.sources) {
    if (makes_digests(source.spec.function)) digestings.emplace_back(pass, source);
    descriptions.push_back(describe(pass, source, gives_state));
    std::ranges::copy(descriptions.back().outputs, std::back_inserter(outputs));
  }
  Folded const folded = std::move(pass).run();
  // These come first, since `finish` may overwrite the counts that they read.
  std::deque<Column> digests;
  for (Digesting& digesting : digestings) {
    digests.push_back(std::move(digesting).finish(folded, gives_state));
  }
  std::vector<Column> const finished = finish(call, folded, outputs);

  std::vector<Field> fields = query.key_fields;
  std::vector<Column> columns = folded.keys;
  auto next = finished.begin();
  for (std::size_t i = 0; i < descriptions.size(); ++i) {
    Spec const& spec = query.sources[i].spec;
    auto const& [parts, members] = descriptions[i];
    fields.push_back({gives_state ? spec.tag() : spec.name, {}});
    if (makes_digests(spec.function)) {
      columns.push_back(std::move(digests.front()));
      digests.pop_front();
    } else if (!gives_state) {
      columns.push_back(*next++);
    } else if (!members.empty()) {
      columns.push_back(
          struct_of(call, {{"value", {}}}, {members.back()}, members.back().row_count()));
    } else {
      std::vector<Field> names;
      names.reserve(parts.size());
      for (Output const& part : parts) names.push_back({std::string(part.field), {}});
      auto const first = std::exchange(next, next + std::ssize(parts));
      columns.push_back(struct_of(call, std::move(names), {first, next}, folded.group_count));
    }
  }
  int64_t const row_count =
      append_members(call, query.key_fields, descriptions, folded.group_count, columns);
  Column const rows = struct_of(call, std::move(fields), std::move(columns), row_count);
  return Table(gives_state ? detach_views(call, rows) : rows);
}

}  // namespace steppe::aggregate
