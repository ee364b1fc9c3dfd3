// T-digests. The shapes under "tdigest" are those that libcudf was timed on. The sweeps vary the
// size of groups, the size of digests and the order and spread of the values.
#include "steppe/tdigest.hpp"

#include <cmath>
#include <stdexcept>

#include "cases.hpp"
#include "columns.hpp"
#include "steppe/group_by.hpp"
#include "steppe/interop.hpp"
#include "steppe/select.hpp"

namespace bench {
namespace {

using inputs::Random;
using std::to_string;
using steppe::Aggregate;
using steppe::Context;
using Make = std::function<Column()>;

constexpr int64_t usual_rows = 20 * million;

/// `draw(random, row)` for each row.
template <class T, class Draw>
Column drawn(int64_t rows, int seed, Draw draw) {
  int64_t row = 0;
  return column_of(
      std::is_integral_v<T> ? TypeId::int64 : TypeId::float64,
      inputs::column<T>(rows, seed, [&](Random& random) { return draw(random, row++); }));
}

Column keys(int64_t rows, int64_t groups, bool is_zipf = false) {
  return drawn<int64_t>(rows, 7, [=](Random& random, int64_t) {
    return inputs::mix(is_zipf ? random.zipf(groups) : random.below(groups));
  });
}

Column reals(int64_t rows) {
  return remembered("exponential", rows, [=] {
    return drawn<double>(rows, 8,
                         [](Random& random, int64_t) { return -std::log1p(-random.unit()); });
  });
}

Table placed(Column const& key, Column const& value, Context const& context) {
  return Table({{"key", place(key, context)}, {"value", place(value, context)}});
}

void expect(bool holds) {
  if (!holds) throw std::runtime_error("wrong result");
}

/// The digests in the last column are in order, and together they weigh `weight`.
void check_digests(Table const& result, int64_t weight, int max_centroids) {
  Column const digests = steppe::to_host(result.columns().back());
  auto const& lists = digests.data().children[0].data();
  auto const* const offsets = lists.offsets.data<int32_t>();
  auto const* const means = lists.children[0].data().children[0].data().values.data<double>();
  auto const* const weights = lists.children[0].data().children[1].data().values.data<double>();
  auto const* const min = digests.data().children[1].data().values.data<double>();
  auto const* const max = digests.data().children[2].data().values.data<double>();
  double total = 0;
  for (int64_t row = 0; row < digests.row_count(); ++row) {
    int const begin = offsets[row];
    int const end = offsets[row + 1];
    expect(begin < end && end - begin <= max_centroids);
    expect(min[row] <= means[begin] && means[end - 1] <= max[row]);
    expect(std::is_sorted(means + begin, means + end));
    for (int i = begin; i < end; ++i) total += weights[i];
  }
  expect(total == static_cast<double>(weight));
}

Prepared digesting(Table const& input, std::function<Table()> run, int64_t weight,
                   int max_centroids = steppe::default_max_centroids) {
  return {std::move(run),
          [=](Table const& result) { check_digests(result, weight, max_centroids); },
          [=](Table const& result) { return bytes_of(input.rows()) + bytes_of(result.rows()); }};
}

Table by_key(Table const& input, Aggregate function, Context const& context,
             int max_centroids = steppe::default_max_centroids) {
  return group_by(input, {"key"},
                  {{.column = "value", .function = function, .max_centroids = max_centroids}}, {},
                  context);
}

Case build_case(std::string const& op, std::string const& shape, Make const& key, Make const& value,
                int max_centroids = steppe::default_max_centroids) {
  return {op, shape, [=](Context const& context) {
            Table const input = placed(key(), value(), context);
            return digesting(
                input, [=] { return by_key(input, Aggregate::tdigest, context, max_centroids); },
                input.row_count(), max_centroids);
          }};
}

/// `count` digests of `each` values, on the device.
Column digests_of(int64_t count, int64_t each, Context const& context) {
  Column const key =
      drawn<int64_t>(count * each, 0, [=](Random&, int64_t row) { return row % count; });
  return by_key(placed(key, reals(count * each), context), Aggregate::tdigest, context)
      .columns()[1];
}

Case merge_case(std::string const& op, int64_t count, int64_t each, int64_t groups) {
  return {op, to_string(count) + "_digests_of" + to_string(each) + "_keys" + to_string(groups),
          [=](Context const& context) {
            Column const key = drawn<int64_t>(
                count, 0, [=](Random&, int64_t row) { return inputs::mix(row % groups); });
            Table const input(
                {{"key", place(key, context)}, {"value", digests_of(count, each, context)}});
            return digesting(
                input, [=] { return by_key(input, Aggregate::merge_tdigest, context); },
                count * each);
          }};
}

/// The values of a column of lists.
std::span<double const> answers_in(Column const& on_host) {
  Column const& answers = on_host.data().children[0];
  return {answers.data().values.data<double>(), static_cast<std::size_t>(answers.row_count())};
}

Case quantile_case(std::string const& op, int64_t count, int64_t each, int quantiles) {
  return {
      op,
      to_string(count) + "_digests_of" + to_string(each) + "_" + to_string(quantiles) + "_quantile",
      [=](Context const& context) -> Prepared {
        Column const digests = digests_of(count, each, context);
        std::vector<double> percentiles(quantiles);
        for (int i = 0; i < quantiles; ++i) percentiles[i] = 0.95 * (i + 1) / quantiles;
        auto const check = [=](Table const& result) {
          Column const lists = steppe::to_host(result.columns()[0]);
          Column const max = steppe::to_host(digests.data().children[2]);
          expect(std::ssize(answers_in(lists)) == count * quantiles);
          for (int64_t row = 0; row < count; ++row) {
            double const last = answers_in(lists)[(row + 1) * quantiles - 1];
            double const greatest = max.data().values.data<double>()[row];
            expect(each < 20 ? last == greatest : last > 0 && last <= greatest);
          }
        };
        return {[=] { return Table({{"p", percentile_approx(digests, percentiles, context)}}); },
                check,
                [=](Table const& result) { return bytes_of(digests) + bytes_of(result.rows()); }};
      }};
}

void add_libcudf_cases(std::vector<Case>& cases) {
  for (auto const& [rows, groups] :
       std::vector<std::pair<int64_t, int64_t>>{{million, 500'000},
                                                {usual_rows, 1},
                                                {usual_rows, 100},
                                                {usual_rows, 10'000},
                                                {usual_rows, million}}) {
    cases.push_back(build_case(
        "tdigest.build", to_string(rows) + "_rows_keys" + to_string(groups),
        [=] { return keys(rows, groups); }, [=] { return reals(rows); }));
  }
  for (int64_t const groups : {10'000, 1'000'000}) {
    cases.push_back(build_case(
        "tdigest.build", to_string(usual_rows) + "_rows_zipf" + to_string(groups),
        [=] { return keys(usual_rows, groups, true); }, [] { return reals(usual_rows); }));
  }
  cases.push_back(merge_case("tdigest.merge", million, 1, 500'000));
  cases.push_back(merge_case("tdigest.merge", million, 20, 100'000));
  cases.push_back(merge_case("tdigest.merge", 10'000, 2'000, 100));
  cases.push_back(merge_case("tdigest.merge", 10'000, 2'000, 1));
  cases.push_back(quantile_case("tdigest.quantile", 500'000, 2, 1));
  cases.push_back({"tdigest.reduce", "50000000_rows", [](Context const& context) {
                     Table const input({{"value", place(reals(50 * million), context)}});
                     auto const run = [=] {
                       return Table({{"digest", tdigest(input["value"], 1000, context)}});
                     };
                     return digesting(input, run, input.row_count());
                   }});
}

/// The 95th percentile of `id` by `id % 500000`, from the two halves of a million ids.
Prepared query_in_steps(Context const& context) {
  constexpr int64_t groups = million / 2;
  Table const ids =
      placed(drawn<int64_t>(million, 0, [](Random&, int64_t id) { return id % groups; }),
             drawn<int64_t>(million, 0, [](Random&, int64_t id) { return id; }), context);
  std::vector<steppe::Aggregation> const wanted{
      {.column = "value", .function = Aggregate::percentile_approx, .percentiles = {0.95}}};
  auto const run = [=] {
    std::vector<Table> const states{
        group_by_partial(ids.slice(0, groups), {"key"}, wanted, {}, context),
        group_by_partial(ids.slice(groups, groups), {"key"}, wanted, {}, context)};
    return group_by_final(concatenate(states, {}, context), {}, context);
  };
  auto const check = [](Table const& result) {
    Table const on_host = steppe::to_host(result);
    expect(on_host.row_count() == groups);
    for (int64_t row = 0; row < groups; ++row) {
      int64_t const key = on_host["key"].data().values.data<int64_t>()[row];
      expect(answers_in(on_host.columns()[1])[row] == static_cast<double>(key + groups));
    }
  };
  return {run, check,
          [=](Table const& result) { return bytes_of(ids.rows()) + bytes_of(result.rows()); }};
}

void add_sweeps(std::vector<Case>& cases) {
  auto const uniform_keys = [](int64_t groups) {
    return [=] {
      return remembered("keys" + to_string(groups), usual_rows,
                        [=] { return keys(usual_rows, groups); });
    };
  };
  auto const exponential = [] { return reals(usual_rows); };
  for (int64_t groups = 1; groups < usual_rows; groups *= 2) {
    cases.push_back(build_case(
        "sweep.tdigest.groups", "keys" + to_string(groups),
        [=] { return keys(usual_rows, groups); }, exponential));
  }

  using Draw = double (*)(Random&, int64_t);
  std::vector<std::pair<std::string, Draw>> const spreads{
      {"sorted", [](Random&, int64_t row) { return static_cast<double>(row); }},
      {"constant", [](Random&, int64_t) { return 7.0; }},
      {"tied", [](Random& random, int64_t) { return static_cast<double>(random.below(20)); }},
      {"cauchy", [](Random& random, int64_t) { return std::tan(3.14159 * (random.unit() - 0.5)); }},
      {"clustered", [](Random& random, int64_t) {
         return std::ldexp(1 + 1e-9 * random.unit(), 300 * static_cast<int>(random.below(3)));
       }}};
  for (int64_t const groups : {1, 100, 10'000}) {
    std::string const suffix = "_keys" + to_string(groups);
    for (int const size : {10, 100, 10'000, 100'000}) {
      cases.push_back(build_case("sweep.tdigest.max_centroids", to_string(size) + suffix,
                                 uniform_keys(groups), exponential, size));
    }
    for (auto const& [name, draw] : spreads) {
      cases.push_back(build_case("sweep.tdigest.values", name + suffix, uniform_keys(groups), [=] {
        return remembered(name, usual_rows, [=] { return drawn<double>(usual_rows, 8, draw); });
      }));
    }
  }
  for (int64_t const groups : {1, 1'000}) {
    cases.push_back(merge_case("sweep.tdigest.merge", million, 1, groups));
  }
  for (int const quantiles : {1, 100}) {
    cases.push_back(quantile_case("sweep.tdigest.quantile", million, 20, quantiles));
    cases.push_back(quantile_case("sweep.tdigest.quantile", 10'000, 2'000, quantiles));
  }
}

}  // namespace

void add_tdigest_cases(std::vector<Case>& cases) {
  add_libcudf_cases(cases);
  cases.push_back({"tdigest.query", "2_partials_1000000_rows_keys500000", query_in_steps});
  add_sweeps(cases);
}

}  // namespace bench
