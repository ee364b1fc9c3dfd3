#include "support/groups.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "steppe/select.hpp"
#include "support/columns.hpp"
#include "support/oracle.hpp"

namespace steppe::test {
namespace {

using std::int64_t;
using Cells = std::vector<Cell>;

bool is_null(Cell const& cell) { return cell.index() == 0; }
bool is_decimal(Type const& type) { return type.parameters().precision > 0; }

Type const& plain(Type const& type) {
  bool const is_encoded = type.layout() == Layout::dictionary || type.layout() == Layout::run_end;
  return is_encoded ? plain(type.fields().back().type) : type;
}

Cell number_at(std::uint8_t const* bytes, Type const& type) {
  int const width = std::min(type.byte_width(), 16);
  bool const is_signed = !type.is_integer() || type.is_signed_integer();
  Int128 bits = is_signed && bytes[width - 1] >= 128 ? -1 : 0;
  std::memcpy(&bits, bytes, width);
  if (type.id() == TypeId::float64) return std::bit_cast<double>(static_cast<int64_t>(bits));
  if (type.id() == TypeId::float32) return double{std::bit_cast<float>(static_cast<int>(bits))};
  return bits;
}

std::string digits_of(Int128 value) {
  std::string digits;
  for (Int128 rest = value; rest != 0 || digits.empty(); rest /= 10) {
    digits.insert(digits.begin(), static_cast<char>('0' + std::abs(static_cast<int>(rest % 10))));
  }
  return (value < 0 ? "-" : "") + digits;
}

std::string text_of(Cell const& cell) {
  if (is_null(cell)) return "null";
  if (auto const* const integer = std::get_if<Int128>(&cell)) return digits_of(*integer);
  if (auto const* const text = std::get_if<std::string>(&cell)) return *text;
  if (std::isnan(std::get<double>(cell))) return "nan";
  std::ostringstream out;
  out.precision(17);
  out << std::get<double>(cell);
  return out.str();
}

/// Equal keys have equal texts.
std::string key_text(Cell cell) {
  if (auto* const number = std::get_if<double>(&cell)) *number += 0.0;
  return std::to_string(cell.index()) + text_of(cell) + '\n';
}

bool is_below(Cell const& a, Cell const& b) {
  if (!std::holds_alternative<double>(a)) return a < b;
  auto const rank = [](double x) {
    return std::isnan(x) ? std::tuple(true, 0.0, false) : std::tuple(false, x, !std::signbit(x));
  };
  return rank(std::get<double>(a)) < rank(std::get<double>(b));
}

long double real(Cell const& cell) {
  if (auto const* const integer = std::get_if<Int128>(&cell)) {
    return static_cast<long double>(*integer);
  }
  return std::get<double>(cell);
}

Cell total_of(Cells const& values, bool is_mean, Type const& type) {
  Int128 exact = 0;
  long double total = 0;
  for (Cell const& value : values) {
    total += real(value);
    if (auto const* const integer = std::get_if<Int128>(&value)) exact += *integer;
  }
  Int128 const count = is_mean ? std::ssize(values) : 1;
  if (is_mean && is_decimal(type)) {
    return (exact * 20'000 + (exact < 0 ? -count : count)) / (2 * count);
  }
  if (!is_mean && std::holds_alternative<Int128>(values[0])) return exact;
  return static_cast<double>(total / static_cast<long double>(count));
}

Cell variance_of(Cells const& values, Aggregation const& aggregation, Type const& type) {
  if (std::ssize(values) <= aggregation.ddof) return {};
  long double mean = 0;
  for (Cell const& value : values) mean += real(value);
  mean /= values.size();
  long double squares = 0;
  for (Cell const& value : values) squares += (real(value) - mean) * (real(value) - mean);
  long double const variance =
      squares / (values.size() - aggregation.ddof) / std::pow(100.0L, type.parameters().scale);
  return static_cast<double>(aggregation.function == Aggregate::stddev ? std::sqrt(variance)
                                                                       : variance);
}

Cell aggregate(Aggregation const& aggregation, Type const& type, Cells const& column,
               std::vector<int64_t> rows, int64_t first_row) {
  using enum Aggregate;
  Aggregate const function = aggregation.function;
  if (function == count_all) return Int128{std::ssize(rows)};
  if (aggregation.skip_nulls) std::erase_if(rows, [&](int64_t r) { return is_null(column[r]); });
  Cells values;
  std::set<std::string> distinct;
  for (int64_t const row : rows) {
    values.push_back(column[row]);
    if (function == count_distinct) distinct.insert(key_text(column[row]));
  }
  if (function == count) return Int128{std::ssize(values)};
  if (function == count_distinct) return Int128{std::ssize(distinct)};
  if (values.empty()) return {};
  if (function == first || function == last) return function == first ? values[0] : values.back();
  if (function == sum || function == mean) return total_of(values, function == mean, type);
  if (function == variance || function == stddev) return variance_of(values, aggregation, type);
  auto const best = function == min || function == arg_min || function == all
                        ? std::ranges::min_element(values, is_below)
                        : std::ranges::max_element(values, is_below);
  if (function != arg_min && function != arg_max) return *best;
  return Int128{first_row + rows[best - values.begin()]};
}

bool agrees(Cell const& actual, Cell const& expected, Aggregate function) {
  bool const is_rounded = function == Aggregate::sum || function == Aggregate::mean ||
                          function == Aggregate::variance || function == Aggregate::stddev;
  auto const* const a = std::get_if<double>(&actual);
  auto const* const b = std::get_if<double>(&expected);
  if (!is_rounded || a == nullptr || b == nullptr) return text_of(actual) == text_of(expected);
  if (!std::isfinite(*b)) return key_text(actual) == key_text(expected);
  return std::abs(*a - *b) <= 1e-10 * (1 + std::abs(*b));
}

std::vector<char> passing(Table const& table, std::optional<Mask> const& mask) {
  std::vector<char> passes(table.row_count(), 1);
  if (!mask) return passes;
  auto const* const name = std::get_if<std::string>(&*mask);
  std::ranges::transform(cells_of(name != nullptr ? table[*name] : std::get<Column>(*mask)),
                         passes.begin(),
                         [](Cell const& cell) { return !is_null(cell) && real(cell) != 0; });
  return passes;
}

/// A text for the key of each row, which is empty if `drops_nulls` drops the row.
std::vector<std::string> key_texts(Table const& table, std::vector<std::string> const& keys,
                                   bool drops_nulls) {
  std::vector<std::string> texts(table.row_count(), "key ");
  for (std::string const& key : keys) {
    Cells const cells = cells_of(table[key]);
    for (std::size_t row = 0; row < texts.size(); ++row) {
      bool const is_dropped = texts[row].empty() || (drops_nulls && is_null(cells[row]));
      texts[row] = is_dropped ? "" : texts[row] + key_text(cells[row]);
    }
  }
  return texts;
}

/// The keys of a large input are far apart, and on both sides of zero.
constexpr int64_t key_step = 1'000'003;
constexpr int64_t least_key = -5 * key_step;

template <class T>
std::vector<T> values_of(Column const& column) {
  return download<T>(column.data().values);
}

}  // namespace

std::vector<Cell> cells_of(Column const& column) {
  ColumnData const& data = column.data();
  Type const& type = data.type;
  Cells cells(data.row_count);
  if (type.id() == TypeId::null) return cells;
  auto const validity = download<std::uint8_t>(data.validity);
  auto const values = download<std::uint8_t>(data.values);
  auto const offsets = download<std::int32_t>(data.offsets);
  auto const bit = [](auto const& bitmap, int64_t i) { return bitmap.at(i / 8) >> (i % 8) & 1; };
  bool const is_encoded = &plain(type) != &type;
  Cells const inner = is_encoded ? cells_of(data.children.back()) : Cells{};
  Cells const ends = type.layout() == Layout::run_end ? cells_of(data.children[0]) : Cells{};
  for (int64_t row = 0; row < data.row_count; ++row) {
    int64_t const i = data.row_offset + row;
    if (!validity.empty() && bit(validity, i) == 0) continue;
    if (type.layout() == Layout::run_end) {
      cells[row] = inner.at(std::ranges::upper_bound(ends, Cell{Int128{i}}) - ends.begin());
    } else if (is_encoded) {
      Cell const index = number_at(&values.at(i * type.byte_width()), type.parameters().index);
      cells[row] = inner.at(static_cast<int64_t>(std::get<Int128>(index)));
    } else if (type.id() == TypeId::boolean) {
      cells[row] = Int128{bit(values, i)};
    } else if (type.id() <= TypeId::interval_months) {
      cells[row] = number_at(&values.at(i * type.byte_width()), type);
    } else if (type.id() == TypeId::string) {
      cells[row] = std::string(values.begin() + offsets.at(i), values.begin() + offsets.at(i + 1));
    } else {
      // Without the brackets and the closing quote, so that a prefix sorts first.
      std::string const text = to_text(column.slice(row, 1));
      cells[row] = text.substr(1, text.size() - (text.ends_with("\"]") ? 3 : 2));
    }
  }
  return cells;
}

std::string readable(Column const& column) {
  std::string text;
  for (Cell const& cell : cells_of(column)) text += (text.empty() ? "" : ", ") + text_of(cell);
  return '[' + text + ']';
}

Column decimals_of(Context const& context, Type const& type, std::vector<Int128> const& values) {
  std::vector<char> bytes;
  for (Int128 const value : values) {
    for (int i = 0; i < type.byte_width(); ++i) {
      bytes.push_back(static_cast<char>(value >> std::min(8 * i, 127)));
    }
  }
  return Column({.type = type,
                 .device = context.device(),
                 .row_count = std::ssize(values),
                 .values = upload(context, bytes)});
}

testing::AssertionResult is_grouping(Table const& actual, Table const& table,
                                     std::vector<std::string> const& keys,
                                     std::vector<Aggregation> const& aggregations,
                                     GroupByOptions const& options) {
  to_text(actual.rows());  // validates
  std::map<std::string, std::vector<int64_t>> groups;
  if (keys.empty()) groups["key "];
  auto const texts = key_texts(table, keys, options.null_keys == NullKeys::drop);
  auto const takes_part = passing(table, options.where);
  for (int64_t row = 0; row < table.row_count(); ++row) {
    if (takes_part[row] && !texts[row].empty()) groups[texts[row]].push_back(row);
  }

  auto const found = key_texts(actual, keys, false);
  if (found.size() != groups.size() ||
      std::set(found.begin(), found.end()).size() != found.size() ||
      !std::ranges::all_of(found, [&](auto const& key) { return groups.contains(key); })) {
    return testing::AssertionFailure()
           << "found " << found.size() << " groups that are not the " << groups.size() << " due";
  }
  auto const first_row = [&](std::string const& key) { return groups[key].at(0); };
  if (options.ordered && !std::ranges::is_sorted(found, {}, first_row)) {
    return testing::AssertionFailure() << "the groups are not in order of first appearance";
  }
  if (actual.columns().size() != keys.size() + aggregations.size()) {
    return testing::AssertionFailure() << "the result is " << actual.rows().type().to_string();
  }

  std::size_t position = keys.size();
  std::map<std::string, Cells> operands{{"", {}}};
  for (Aggregation const& aggregation : aggregations) {
    std::string const& name = aggregation.column;
    if (!operands.contains(name)) operands[name] = cells_of(table[name]);
    Type const type = name.empty() ? Type{} : plain(table[name].type());
    auto const passes = passing(table, aggregation.where);
    Cells const cells = cells_of(actual.columns()[position]);
    for (std::size_t group = 0; group < found.size(); ++group) {
      std::vector<int64_t> rows = groups[found[group]];
      std::erase_if(rows, [&](int64_t row) { return !passes[row]; });
      Cell const due =
          aggregate(aggregation, type, operands[name], rows, options.first_row.value_or(0));
      if (agrees(cells[group], due, aggregation.function)) continue;
      return testing::AssertionFailure()
             << actual.fields()[position].name << " is " << text_of(cells[group]) << " and not "
             << text_of(due) << " for " << found[group];
    }
    ++position;
  }
  return testing::AssertionSuccess();
}

std::vector<std::optional<GroupByPlan>> every_plan() {
  return {std::nullopt, GroupByPlan::cached, GroupByPlan::global, GroupByPlan::partitioned_cached,
          GroupByPlan::partitioned_global};
}

Table mixed_table(Context const& context, std::uint64_t seed, int64_t row_count, int64_t key_count,
                  double null_share) {
  Random random(context, seed);
  // Random rows of `values`, as a slice with nulls.
  auto const drawn = [&](Column const& values) {
    Column column = gather(
        values, column_of(context, random.rows(row_count + 3, values.row_count())), {}, context);
    if (null_share > 0) {
      column = with_validity(context, column, random.bits(row_count + 3, 1 - null_share));
    }
    return column.slice(3, row_count);
  };
  auto const any = [&](Type const& type, int64_t count) {
    return drawn(random.column(type, count, {.null_share = 0, .usual_length = 20}));
  };
  auto const encoded = [&](Type const& type) {
    return random.column(type, row_count, {.null_share = null_share});
  };
  auto const decimals = [&](TypeId id, int precision, Int128 large) {
    return drawn(decimals_of(context, Type(id, {.precision = precision, .scale = 2}),
                             {0, 1, -7, 250, large, -large / 3}));
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return Table({
      {"k", any(TypeId::int32, key_count)},
      {"wide", drawn(column_of<int64_t>(context, {0, -1, INT64_MIN}))},
      {"name", any(TypeId::string, key_count)},
      {"keep", any(TypeId::boolean, 30)},
      {"bytes", drawn(column_of<std::uint8_t>(context, {0, 1, 128, 255}))},
      {"i8", drawn(column_of<std::int8_t>(context, {-128, -1, 0, 5, 127}))},
      {"u32", drawn(column_of<std::uint32_t>(context, {0, 7, UINT32_MAX}))},
      {"i64",
       drawn(column_of<int64_t>(context, {-(int64_t{1} << 50), -3, 0, 9, int64_t{1} << 45}))},
      {"f32", drawn(column_of<float>(context, {-0.0F, 0.0F, 0.1F, -2.5F, 1e3F}))},
      {"f64", drawn(column_of<double>(context, {0.3, -1e-9, 77.7, 1e-300, -12.125}))},
      {"odd", drawn(column_of<double>(context, {1, 2, 3, -0.0, infinity, -infinity, -NAN}))},
      {"d32", decimals(TypeId::decimal32, 9, 999'999'999)},
      {"d128", decimals(TypeId::decimal128, 38, Int128{1} << 90)},
      {"d256", decimals(TypeId::decimal256, 50, Int128{1} << 70)},
      {"coded", encoded(Type(TypeId::dictionary, {.fields = {{"values", TypeId::int16}}}))},
      {"runs", encoded(Type(TypeId::run_end_encoded,
                            {.fields = {{"run_ends", TypeId::int32}, {"values", TypeId::int8}}}))},
      {"nothing", encoded(TypeId::null)},
      {"label", encoded(Type(TypeId::dictionary, {.fields = {{"values", TypeId::string}}}))},
  });
}

std::vector<Aggregation> every_aggregation() {
  using enum Aggregate;
  std::vector<Aggregation> list{{"", count_all}, {"", count_all, "kept", "keep"}};
  auto const add = [&](std::vector<std::string> const& columns,
                       std::vector<Aggregate> const& some) {
    for (std::string const& column : columns) {
      for (Aggregate const function : some) {
        Aggregation aggregation{column, function};
        if (list.size() % 5 == 0) aggregation.where = list.size() % 2 == 0 ? "keep" : "bytes";
        aggregation.ddof = static_cast<int>(list.size() % 3);
        list.push_back(aggregation);
      }
    }
  };
  add({"keep", "i8", "u32", "i64", "f32", "f64", "odd", "d32", "d128", "d256", "coded", "runs",
       "nothing"},
      {count, sum, mean, min, max, arg_max, variance});
  add({"name", "label"}, {count, min, max});
  add({"name", "label", "odd"}, {count_distinct, arg_min, first, last});
  add({"f64"}, {stddev});
  add({"keep", "nothing"}, {any, all, first});
  list.push_back({.column = "i8", .function = first, .skip_nulls = false});
  list.push_back({.column = "i8", .function = last, .where = "keep", .skip_nulls = false});
  return list;
}

LargeInput::LargeInput(Context const& context, int64_t row_count, int64_t key_count, Spread spread)
    : totals_(key_count) {
  std::mt19937_64 random(key_count);
  auto const draw = [&](int64_t row) -> int64_t {
    auto const any = static_cast<int64_t>(random() % key_count);
    switch (spread) {
      case Spread::zipf:
        return static_cast<int64_t>(
                   std::pow(key_count, std::generate_canonical<double, 53>(random))) -
               1;
      case Spread::sorted:
        return row * key_count / row_count;
      case Spread::one_hot_key:
        return random() % 10 == 0 ? any : 0;
      case Spread::late_growth:
        return row < row_count - row_count / 20 ? any % 3 : any;
      case Spread::all_distinct:
        return row * 7919 % key_count;
      default:
        return any;
    }
  };
  std::vector<int64_t> keys(row_count);
  std::vector<int64_t> values(row_count);
  std::vector<bool> is_valid(row_count);
  std::vector<double> weights(row_count);
  std::vector<std::int32_t> name_offsets{0};
  std::vector<char> names;
  for (int64_t row = 0; row < row_count; ++row) {
    int64_t const id = draw(row);
    keys[row] = least_key + id * key_step;
    values[row] = static_cast<int64_t>(random()) >> 24;
    is_valid[row] = random() % 8 != 0;
    weights[row] =
        static_cast<double>(random() % 4096) / 4;  // so that any order of adding is exact
    std::ranges::copy(std::to_string(keys[row]), std::back_inserter(names));
    name_offsets.push_back(static_cast<std::int32_t>(names.size()));

    Totals& totals = totals_[id];
    if (totals.rows++ == 0) {
      totals.first_row = row;
      ++group_count_;
    }
    totals.weight += weights[row];
    if (!is_valid[row]) continue;
    totals.sum += values[row];
    if (totals.count++ == 0 || values[row] < totals.least) {
      totals.least = values[row];
      totals.row_of_least = row;
    }
  }
  Column const key = column_of(context, keys);
  table_ = Table({{"key", key},
                  {"twin", key},
                  {"name", Column({.type = TypeId::string,
                                   .device = context.device(),
                                   .row_count = row_count,
                                   .offsets = upload(context, name_offsets),
                                   .values = upload(context, names)})},
                  {"value", with_validity(context, column_of(context, values), is_valid)},
                  {"weight", column_of(context, weights)}});
}

std::vector<Aggregation> LargeInput::aggregations() {
  return {{"", Aggregate::count_all}, {"value", Aggregate::count},   {"value", Aggregate::sum},
          {"value", Aggregate::min},  {"value", Aggregate::arg_min}, {"weight", Aggregate::mean}};
}

testing::AssertionResult LargeInput::matches(Table const& actual, bool is_ordered) const {
  if (actual.row_count() != group_count_) {
    return testing::AssertionFailure() << actual.row_count() << " groups, not " << group_count_;
  }
  auto const integers = [&](char const* name) { return values_of<int64_t>(actual[name]); };
  auto const keys = integers("key");
  auto const rows = integers("count_all");
  auto const counts = integers("value_count");
  auto const sums = integers("value_sum");
  auto const least = integers("value_min");
  auto const rows_of_least = integers("value_arg_min");
  auto const means = values_of<double>(actual["weight_mean"]);
  auto const has_sum = download<std::uint8_t>(actual["value_sum"].data().validity);
  std::vector<bool> is_seen(totals_.size());
  int64_t previous_row = -1;
  for (int64_t i = 0; i < group_count_; ++i) {
    int64_t const id = (keys[i] - least_key) / key_step;
    Totals const& due = totals_.at(id);
    bool const has_values = due.count > 0;
    if (keys[i] != least_key + id * key_step || is_seen[id] || rows[i] != due.rows ||
        counts[i] != due.count || means[i] != due.weight / static_cast<double>(due.rows) ||
        ((has_sum.at(i / 8) >> (i % 8) & 1) != 0) != has_values ||
        (has_values && std::tie(sums[i], least[i], rows_of_least[i]) !=
                           std::tie(due.sum, due.least, due.row_of_least)) ||
        (is_ordered && due.first_row < previous_row)) {
      return testing::AssertionFailure()
             << "row " << i << " is " << to_text(actual.slice(i, 1).rows());
    }
    is_seen[id] = true;
    previous_row = due.first_row;
  }
  return testing::AssertionSuccess();
}

}  // namespace steppe::test
