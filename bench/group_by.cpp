// Group-by. The shapes under "group_by" are those that libcudf was timed on. The sweeps double the
// number of keys from 1 to over 100 million, and set the ways to count distinct keys side by side.
#include "steppe/group_by.hpp"

#include <cmath>
#include <cstring>
#include <future>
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

constexpr int64_t scoreboard_rows = 20 * million;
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
Column drawn(steppe::Type const& type, int64_t rows, int seed, Draw draw) {
  std::shared_ptr<T[]> const values(new T[rows]);
  in_parallel(rows, [&](int64_t begin, int64_t end) {
    Random random(seed);
    random.state += begin;
    for (int64_t row = begin; row < end; ++row) values[row] = static_cast<T>(draw(random, row));
  });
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

/// A float64, or the low 64 bits of an integer or a decimal. A null is 0.
double number(Column const& column, int64_t row) {
  auto const& data = column.data();
  row += data.row_offset;
  if (data.validity && (data.validity.data<std::uint8_t>()[row / 8] >> row % 8 & 1) == 0) return 0;
  if (data.type.id() == TypeId::float64) return data.values.data<double>()[row];
  if (data.type.byte_width() == 8) return static_cast<double>(data.values.data<int64_t>()[row]);
  __int128 wide = 0;
  std::memcpy(&wide, data.values.data() + 16 * row, 16);
  return static_cast<double>(wide);
}

/// Works out the first aggregation of the result's middle group again, on the host.
void check(Table const& input, std::size_t key_count, Aggregation const& first,
           Table const& result) {
  Table const group = steppe::to_host(result.slice(result.row_count() / 2, 1));
  Column const& values = input[first.column];
  auto const fold = [&](double a, double b) {
    return first.function == Aggregate::max ? std::max(a, b) : a + b;
  };
  auto parts = in_parallel(input.row_count(), [&](int64_t begin, int64_t end) {
    double part = 0;
    for (int64_t row = begin; row < end; ++row) {
      std::size_t key = 0;
      while (key < key_count && same_row(input.columns()[key], row, group.columns()[key], 0)) ++key;
      if (key == key_count) part = fold(part, number(values, row));
    }
    return part;
  });
  double expected = 0;
  for (auto& part : parts) expected = fold(expected, part.get());
  if (std::abs(number(group.columns()[key_count], 0) - expected) > 1e-9 * expected) {
    throw std::runtime_error("wrong result");
  }
}

/// `make` gives `key_count` keys and then the values, named as by `table_of`.
Case group_by_case(std::string const& op, std::string const& shape, std::size_t key_count,
                   std::vector<Aggregation> const& aggregations,
                   std::function<std::vector<Column>()> const& make) {
  return {
      op, shape, [=](Context const& context) -> Prepared {
        auto const columns = make();
        Table const on_host =
            table_of(static_cast<int>(columns.size()), [&](int i) { return columns[i]; });
        Table const placed(place(on_host.rows(), context));
        std::vector<std::string> keys;
        for (auto const& field : placed.fields().first(key_count)) keys.push_back(field.name);
        return {
            [=] { return group_by(placed, keys, aggregations, {}, context); },
            [=](Table const& result) { check(on_host, key_count, aggregations[0], result); },
            [=](Table const& result) { return bytes_of(placed.rows()) + bytes_of(result.rows()); }};
      }};
}

void add_scoreboard(std::vector<Case>& cases) {
  constexpr int64_t rows = scoreboard_rows;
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

void add_cardinality_sweeps(std::vector<Case>& cases) {
  constexpr int64_t rows = sweep_rows;
  auto const add = [&](std::string const& name, auto keys, std::function<Column()> const& values) {
    for (int64_t groups = 1; groups < 2 * rows; groups *= 2) {
      cases.push_back(group_by_case("sweep.group_by." + name, "keys" + to_string(groups), 1,
                                    {{"c1", Aggregate::sum}},
                                    [=] { return std::vector{keys(rows, groups), values()}; }));
    }
  };
  auto const floats = [] { return remembered("reals", rows, [] { return reals(rows); }); };
  auto const decimals = [] {
    return remembered("decimals", rows, [] {
      return integers<__int128>({TypeId::decimal128, {.precision = 15, .scale = 2}}, rows);
    });
  };
  add("uniform", uniform_keys, floats);
  add("zipf", zipf_keys, floats);
  add(
      "sorted",
      [](int64_t count, int64_t groups) {
        return scrambled(count, [=](Random&, int64_t row) { return row * groups / count; });
      },
      floats);
  // Half of the rows have one key.
  add(
      "one_hot",
      [](int64_t count, int64_t groups) {
        return scrambled(count, [=](Random& random, int64_t) {
          return std::max<int64_t>(random.below(2 * groups) - groups, 0);
        });
      },
      floats);
  add(
      "nullable",
      [](int64_t count, int64_t groups) { return one_in_eight_null(uniform_keys(count, groups)); },
      [=] { return one_in_eight_null(floats(), 5); });
  add("decimal", uniform_keys, decimals);
}

/// Counts distinct keys by HyperLogLog, and exactly. Each must be within 3% of the expected count.
void add_distinct(std::vector<Case>& cases) {
  for (int64_t const groups : {100, 100'000, 20'000'000}) {
    for (bool const is_exact : {false, true}) {
      cases.push_back(
          {is_exact ? "sweep.distinct.exact" : "sweep.distinct.hyperloglog",
           "keys" + to_string(groups), [=](Context const& context) -> Prepared {
             Table const keys({{"key", place(uniform_keys(scoreboard_rows, groups), context)}});
             // The count is handed on as the length of a table with no columns.
             auto const run = [=] {
               int64_t const count = is_exact ? group_by(keys, {"key"}, {}, {}, context).row_count()
                                              : approx_count_distinct(keys, context);
               return Table(Column({.type{TypeId::struct_, {}}, .row_count = count}));
             };
             auto const check_count = [=](Table const& result) {
               auto const range = static_cast<double>(groups);
               double const expected = -range * std::expm1(-scoreboard_rows / range);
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
  add_scoreboard(cases);
  add_cardinality_sweeps(cases);
  add_distinct(cases);
}

}  // namespace bench
