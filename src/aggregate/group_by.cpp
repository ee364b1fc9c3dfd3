#include "steppe/group_by.hpp"

#include <set>

#include "aggregate/query.hpp"

namespace steppe {
namespace aggregate {
namespace {

/// Finds the columns that a call names, and readies them for it to read.
class Columns {
 public:
  Columns(exec::Call& call, Table const& table) : call_(call), table_(table) {}

  [[nodiscard]] std::size_t find(std::string const& name) const {
    try {
      std::size_t const position = table_.find(name);
      read_column(call_, table_.columns()[position]);
      return position;
    } catch (KeyError const& error) {
      std::string_view const message = error.what();
      call_.fail<KeyError>(message.substr(message.find(' ') + 1));
    }
  }

  Column const& operator[](std::string const& name) const { return table_.columns()[find(name)]; }

  /// `role` is for errors.
  [[nodiscard]] Conditions conditions(std::optional<Mask> const& where,
                                      std::string const& role) const {
    if (!where) return {};
    auto const* const name = std::get_if<std::string>(&*where);
    Column const& mask = name != nullptr ? (*this)[*name] : std::get<Column>(*where);
    call_.expect_device(role, mask.device());
    TypeId const id = mask.type().id();
    if (id != TypeId::boolean && id != TypeId::int8 && id != TypeId::uint8) {
      call_.fail<TypeError>(role, " must be boolean, int8 or uint8, not ", mask.type().to_string());
    }
    if (mask.row_count() != table_.row_count()) {
      call_.fail<ValueError>(role, " has ", mask.row_count(), " rows but the table has ",
                             table_.row_count());
    }
    read_column(call_, mask);
    return and_true({}, mask);
  }

 private:
  exec::Call& call_;
  Table const& table_;
};

void expect_distinct_names(exec::Call const& call, Query const& query) {
  std::set<std::string_view> names;
  auto const add = [&](std::string const& name) {
    if (names.insert(name).second) return;
    call.fail<ValueError>("two columns of the result would be called '", name, "'");
  };
  for (Field const& key : query.key_fields) add(key.name);
  for (Source const& source : query.sources) {
    if (!source.spec.name.empty()) add(source.spec.name);
  }
}

Query over_rows(exec::Call& call, Table const& table, std::vector<std::string> const& keys,
                std::vector<Aggregation> const& aggregations, GroupByOptions const& options) {
  int64_t const first_row = options.first_row.value_or(0);
  if (first_row < 0 || first_row > std::numeric_limits<int64_t>::max() - table.row_count()) {
    call.fail<ValueError>("the first_row ", first_row, " is out of range");
  }
  Columns const columns(call, table);
  Query query{.row_count = table.row_count(),
              .options = {options.ordered, options.cardinality, options.plan},
              .where = columns.conditions(options.where, "the mask"),
              .null_keys = options.null_keys};
  for (std::string const& key : keys) {
    std::size_t const position = columns.find(key);
    query.key_fields.push_back(table.fields()[position]);
    query.keys.push_back(table.columns()[position]);
  }
  for (Aggregation const& aggregation : aggregations) {
    bool const counts_rows = aggregation.function == Aggregate::count_all;
    std::optional<Column> column;
    if (!counts_rows || !aggregation.column.empty()) column = columns[aggregation.column];
    if (counts_rows) column.reset();
    Spec spec =
        Spec::of(call, aggregation, column ? &column->type() : nullptr, options.deterministic);
    Conditions filter = columns.conditions(aggregation.where, "the mask of '" + spec.name + "'");
    query.sources.push_back({.spec = std::move(spec),
                             .filter = std::move(filter),
                             .column = std::move(column),
                             .skip_nulls = aggregation.skip_nulls,
                             .first_row = options.first_row});
  }
  expect_distinct_names(call, query);
  return query;
}

Query over_state(exec::Call& call, Table const& state, MergeOptions const& options) {
  read_column(call, state.rows());
  Query query{state.row_count(), options};
  for (std::size_t i = 0; i < state.columns().size(); ++i) {
    Field const& field = state.fields()[i];
    Column const& column = state.columns()[i];
    if (!Spec::is_tag(field.name)) {
      query.key_fields.push_back(field);
      query.keys.push_back(column);
      continue;
    }
    Spec spec = Spec::from_tag(call, field.name);
    if (column.type().id() != TypeId::struct_) {
      call.fail<ValueError>("the state of '", spec.name, "' must be a struct, not ",
                            column.type().to_string());
    }
    query.sources.push_back(
        {std::move(spec), and_valid({}, column), column, field_of(column, "value")});
  }
  if (query.sources.empty()) {
    call.fail<ValueError>("the table has no state column; group_by_partial makes those");
  }
  expect_distinct_names(call, query);
  return query;
}

}  // namespace
}  // namespace aggregate

Table group_by(Table const& table, std::vector<std::string> const& keys,
               std::vector<Aggregation> const& aggregations, GroupByOptions const& options,
               Context const& context) {
  exec::Call call("group_by", context, table.device());
  return aggregate::run(call, aggregate::over_rows(call, table, keys, aggregations, options),
                        false);
}

Table group_by_partial(Table const& table, std::vector<std::string> const& keys,
                       std::vector<Aggregation> const& aggregations, GroupByOptions const& options,
                       Context const& context) {
  exec::Call call("group_by_partial", context, table.device());
  if (auto const key = std::ranges::find_if(keys, aggregate::Spec::is_tag); key != keys.end()) {
    call.fail<ValueError>("the key '", *key, "' is named like a state column");
  }
  aggregate::Query query = aggregate::over_rows(call, table, keys, aggregations, options);
  // Keys alone would not show that they are a state.
  if (aggregations.empty()) query.sources.push_back({{"", Aggregate::count_all}});
  return aggregate::run(call, std::move(query), true);
}

Table group_by_merge(Table const& state, MergeOptions const& options, Context const& context) {
  exec::Call call("group_by_merge", context, state.device());
  return aggregate::run(call, aggregate::over_state(call, state, options), true);
}

Table group_by_final(Table const& state, MergeOptions const& options, Context const& context) {
  exec::Call call("group_by_final", context, state.device());
  return aggregate::run(call, aggregate::over_state(call, state, options), false);
}

}  // namespace steppe
