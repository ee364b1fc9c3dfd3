// Group-by. The shapes under "group_by" are those that libcudf was timed on. The sweeps double the
// number of keys from 1 to over 100 million, lengthen string keys up to 1 MiB, and set the ways to
// count distinct keys side by side.
#include "steppe/group_by.hpp"

#include <cmath>
#include <cstring>
#include <future>
#include <optional>
#include <stdexcept>
#include <thread>

#include "cases.hpp"
#include "columns.hpp"
#include "steppe/distinct.hpp"
#include "steppe/interop.hpp"
#include "steppe/select.hpp"

namespace bench {
namespace {

using inputs::Random;
using std::to_string;
using steppe::Aggregate;
using steppe::Aggregation;
using steppe::Context;

constexpr int64_t libcudf_rows = 20 * million;
constexpr int64_t sweep_rows = 100 * million;

/// `work(begin, end)` on every core, for stretches that cover the rows. Returns its results.
template <class Work>
auto in_parallel(int64_t rows, Work work) {
  int64_t const threads = std::thread::hardware_concurrency();
  std::vector<std::future<decltype(work(0, 0))>> parts;
  parts.reserve(threads);
  for (int64_t i = 0; i < threads; ++i) {
    parts.push_back(
        std::async(std::launch::async, work, rows * i / threads, rows * (i + 1) / threads));
  }
  for (auto& part : parts) part.wait();
  return parts;
}

/// As `inputs::column`, for a `draw(random, row)` that takes one number from `random`.
template <class T, class Draw>
void fill(T* values, int64_t rows, int seed, Draw draw) {
  in_parallel(rows, [&](int64_t begin, int64_t end) {
    Random random(seed);
    random.state += begin;
    for (int64_t row = begin; row < end; ++row) values[row] = static_cast<T>(draw(random, row));
  });
}

template <class T, class Draw>
Column drawn(steppe::Type const& type, int64_t rows, int seed, Draw draw) {
  std::shared_ptr<T[]> const values(new T[rows]);
  fill(values.get(), rows, seed, draw);
  auto const bytes = rows * int64_t{sizeof(T)};
  return Column({.type = type,
                 .row_count = rows,
                 .values = Context::default_for({}).adopt(values.get(), bytes, values)});
}

/// Keys are scrambled, so that they span all of int64 at every cardinality.
template <class Draw>
Column scrambled(int64_t rows, Draw draw) {
  return drawn<int64_t>(TypeId::int64, rows, 7, [=](Random& random, int64_t row) {
    return inputs::mix(draw(random, row));
  });
}

Column uniform_keys(int64_t rows, int64_t groups) {
  return scrambled(rows, [=](Random& random, int64_t) { return random.below(groups); });
}

Column zipf_keys(int64_t rows, int64_t groups) {
  return scrambled(rows, [=](Random& random, int64_t) { return random.zipf(groups); });
}

Column reals(int64_t rows) {
  return drawn<double>(TypeId::float64, rows, 8,
                       [](Random& random, int64_t) { return -std::log1p(-random.unit()); });
}

template <class T>
Column integers(steppe::Type const& type, int64_t rows) {
  return drawn<T>(type, rows, 11,
                  [](Random& random, int64_t) { return random.below(int64_t{1} << 40); });
}

bool is_null(Column const& column, int64_t row) {
  auto const& data = column.data();
  row += data.row_offset;
  return data.validity && (data.validity.data<std::uint8_t>()[row / 8] >> row % 8 & 1) == 0;
}

/// A float64, an int64 or an unscaled decimal. A null is 0.
double number(Column const& column, int64_t row) {
  if (is_null(column, row)) return 0;
  auto const& data = column.data();
  row += data.row_offset;
  if (data.type.id() == TypeId::float64) return data.values.data<double>()[row];
  if (data.type.byte_width() == 8) return static_cast<double>(data.values.data<int64_t>()[row]);
  __int128 wide = 0;
  std::memcpy(&wide, data.values.data() + 16 * row, 16);
  return static_cast<double>(wide);
}

/// On the host: the group that is checked.
Table middle_group(Table const& result) {
  return steppe::to_host(result.slice(result.row_count() / 2, 1));
}

/// Throws unless `actual` holds the sum or the maximum of `values` in the rows that are members.
template <class IsMember>
void check(Column const& actual, Aggregate function, Column const& values, IsMember is_member) {
  auto const fold = [&](double a, double b) {
    return function == Aggregate::max ? std::max(a, b) : a + b;
  };
  auto parts = in_parallel(values.row_count(), [&](int64_t begin, int64_t end) {
    double part = 0;
    for (int64_t row = begin; row < end; ++row) {
      if (is_member(row)) part = fold(part, number(values, row));
    }
    return part;
  });
  double expected = 0;
  for (auto& part : parts) expected = fold(expected, part.get());
  if (std::abs(number(actual, 0) - expected) > 1e-9 * expected) {
    throw std::runtime_error("wrong result");
  }
}

/// `check_group` is given one group of the result.
Prepared prepare(Context const& context, Table const& placed, std::size_t key_count,
                 std::vector<Aggregation> const& aggregations,
                 std::function<void(Table const&)> const& check_group) {
  std::vector<std::string> keys;
  for (auto const& field : placed.fields().first(key_count)) keys.push_back(field.name);
  return {[=] { return group_by(placed, keys, aggregations, {}, context); },
          [=](Table const& result) { check_group(middle_group(result)); },
          [=](Table const& result) { return bytes_of(placed.rows()) + bytes_of(result.rows()); }};
}

/// `make` gives `key_count` keys and then the values, named as by `table_of`.
Case group_by_case(std::string const& op, std::string const& shape, std::size_t key_count,
                   std::vector<Aggregation> const& aggregations,
                   std::function<std::vector<Column>()> const& make) {
  return {op, shape, [=](Context const& context) {
            auto const columns = make();
            Table const input =
                table_of(static_cast<int>(columns.size()), [&](int i) { return columns[i]; });
            auto const check_group = [=](Table const& group) {
              check(
                  group.columns()[key_count], aggregations[0].function,
                  input[aggregations[0].column], [&](int64_t row) {
                    std::size_t key = 0;
                    while (key < key_count && same_row(columns[key], row, group.columns()[key], 0))
                      ++key;
                    return key == key_count;
                  });
            };
            return prepare(context, Table(place(input.rows(), context)), key_count, aggregations,
                           check_group);
          }};
}

void add_libcudf_cases(std::vector<Case>& cases) {
  constexpr int64_t rows = libcudf_rows;
  auto const add = [&](std::string const& shape, std::function<Column()> const& keys) {
    cases.push_back(group_by_case("group_by.max_i64", shape, 1, {{"c1", Aggregate::max}}, [=] {
      return std::vector{keys(), integers<int64_t>(TypeId::int64, rows)};
    }));
    cases.push_back(group_by_case("group_by.sum_f64", shape, 1, {{"c1", Aggregate::sum}},
                                  [=] { return std::vector{keys(), reals(rows)}; }));
  };
  for (int64_t const groups : {1, 10, 100, 200, 1'000, 10'000, 100'000, 1'000'000, 20'000'000}) {
    add("keys" + to_string(groups), [=] { return uniform_keys(rows, groups); });
  }
  add("zipf1000000", [] { return zipf_keys(rows, million); });
  for (int64_t const groups : {100, 1'000'000}) {
    add("string_keys" + to_string(groups), [=] {
      return gather(prose_rows(groups, 24), uniform<int32_t>(TypeId::int32, rows, groups, 12));
    });
  }

  std::vector<Aggregation> q1;
  for (int i = 2; i < 7; ++i) q1.push_back({"c" + to_string(i), Aggregate::sum});
  q1.push_back({"c2", Aggregate::count});
  cases.push_back(group_by_case("group_by.tpch_q1", "2xi8_keys_5_sums_1_count_60000000", 2, q1, [] {
    std::vector<Column> columns(7, reals(60 * million));
    for (int const i : {0, 1}) {
      columns[i] = drawn<std::int8_t>(TypeId::int8, 60 * million, i,
                                      [](Random& random, int64_t) { return random.below(2); });
    }
    return columns;
  }));
}

/// What the cardinality sweeps share, since making and moving it would take most of their time.
/// Only the rank of each row's key is drawn anew, and the device looks the keys up.
class SweepInputs {
 public:
  enum class Values : std::uint8_t { floats, nullable_floats, decimals };
  static constexpr int64_t most_keys = int64_t{1} << 27;

  /// With nullable values, the keys have nulls too. The case must be over before the next is made.
  template <class Draw>
  Prepared sum_by(Context const& context, Values kind, Draw draw_rank) {
    if (!keys_by_rank_ || !ranks_ || !nullable_ranks_) {
      keys_by_rank_ =
          place(scrambled(most_keys, [](Random&, int64_t rank) { return rank; }), context);
      ranks_ = drawn<int32_t>(TypeId::int32, sweep_rows, 7, [](Random&, int64_t) { return 0; });
      nullable_ranks_ = one_in_eight_null(*ranks_);
    }
    if (!values_ || !placed_values_ || kind != kind_) {
      kind_ = kind;
      values_ = values_of(kind);
      placed_values_ = place(*values_, context);
    }
    auto* const ranks = const_cast<int32_t*>(ranks_->data().values.data<int32_t>());
    fill(ranks, sweep_rows, 7, draw_rank);
    Column const picks = kind == Values::nullable_floats ? *nullable_ranks_ : *ranks_;
    Table const placed({{"key", gather(*keys_by_rank_, place(picks, context), {}, context)},
                        {"c1", *placed_values_}});
    auto const check_group = [=, values = *values_](Table const& group) {
      auto const& key = group["key"].data();
      bool const is_null_key = is_null(group["key"], 0);
      std::uint64_t const wanted = key.values.data<std::uint64_t>()[key.row_offset];
      check(group.columns()[1], Aggregate::sum, values, [&](int64_t row) {
        return is_null_key ? is_null(picks, row)
                           : inputs::mix(ranks[row]) == wanted && !is_null(picks, row);
      });
    };
    return prepare(context, placed, 1, {{"c1", Aggregate::sum}}, check_group);
  }

 private:
  static Column values_of(Values kind) {
    if (kind == Values::floats) return reals(sweep_rows);
    if (kind == Values::nullable_floats) return one_in_eight_null(reals(sweep_rows), 5);
    return integers<__int128>({TypeId::decimal128, {.precision = 15, .scale = 2}}, sweep_rows);
  }

  std::optional<Column> keys_by_rank_;
  std::optional<Column> ranks_;
  std::optional<Column> nullable_ranks_;  ///< shares the values of `ranks_`
  Values kind_{};
  std::optional<Column> values_;
  std::optional<Column> placed_values_;
};

void add_cardinality_sweeps(std::vector<Case>& cases) {
  using enum SweepInputs::Values;
  auto const shared = std::make_shared<SweepInputs>();
  auto const add = [&](std::string const& name, SweepInputs::Values values, auto rank) {
    for (int64_t keys = 1; keys <= SweepInputs::most_keys; keys *= 2) {
      cases.push_back(
          {"sweep.group_by." + name, "keys" + to_string(keys), [=](Context const& context) {
             return shared->sum_by(context, values, [=](Random& random, int64_t row) {
               return rank(random, row, keys);
             });
           }});
    }
  };
  auto const any = [](Random& random, int64_t, int64_t keys) { return random.next() & (keys - 1); };
  add("uniform", floats, any);
  add("zipf", floats, [](Random& random, int64_t, int64_t keys) { return random.zipf(keys); });
  add("sorted", floats, [](Random&, int64_t row, int64_t keys) { return row * keys / sweep_rows; });
  // Half of the rows have one key.
  add("one_hot", floats, [=](Random& random, int64_t row, int64_t keys) {
    return std::max(static_cast<int64_t>(any(random, row, 2 * keys)) - keys, int64_t{0});
  });
  add("nullable", nullable_floats, any);
  add("decimal", decimals, any);
}

/// The same bytes of prose as keys of ever greater length: drawn from 100 of them, or all
/// different.
void add_key_length_sweeps(std::vector<Case>& cases) {
  for (bool const are_few : {true, false}) {
    for (int const mean : {32, 128, 256, 512, 1 << 10, 8 << 10, 1 << 20}) {
      int64_t const rows = 240 * million / mean;
      cases.push_back(group_by_case(
          are_few ? "sweep.key_length.keys100" : "sweep.key_length.all_distinct",
          "bytes" + to_string(mean), 1, {{"c1", Aggregate::sum}}, [=] {
            Column const text = prose_rows(rows, mean);
            return std::vector{
                are_few ? gather(text, uniform<int32_t>(TypeId::int32, rows, 100, 12)) : text,
                reals(rows)};
          }));
    }
  }
}

/// Counts distinct keys by HyperLogLog, and exactly. Each must be within 3% of the expected count.
void add_distinct(std::vector<Case>& cases) {
  for (int64_t const groups : {100, 100'000, 20'000'000}) {
    for (bool const is_exact : {false, true}) {
      cases.push_back(
          {is_exact ? "sweep.distinct.exact" : "sweep.distinct.hyperloglog",
           "keys" + to_string(groups), [=](Context const& context) -> Prepared {
             Table const keys({{"key", place(uniform_keys(libcudf_rows, groups), context)}});
             // The count is handed on as the length of a table with no columns.
             auto const run = [=] {
               int64_t const count = is_exact ? group_by(keys, {"key"}, {}, {}, context).row_count()
                                              : approx_count_distinct(keys, context);
               return Table(Column({.type{TypeId::struct_, {}}, .row_count = count}));
             };
             auto const check_count = [=](Table const& result) {
               auto const range = static_cast<double>(groups);
               double const expected = -range * std::expm1(-libcudf_rows / range);
               if (std::abs(static_cast<double>(result.row_count()) / expected - 1) > 0.03)
                 throw std::runtime_error("wrong count");
             };
             return {run, check_count, [=](Table const&) { return bytes_of(keys.rows()); }};
           }});
    }
  }
}

}  // namespace

void add_group_by_cases(std::vector<Case>& cases) {
  add_libcudf_cases(cases);
  add_cardinality_sweeps(cases);
  add_key_length_sweeps(cases);
  add_distinct(cases);
}

}  // namespace bench
