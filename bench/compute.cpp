// The element-wise operators, each on 20M rows.
#include "steppe/compute.hpp"

#include <stdexcept>

#include "cases.hpp"
#include "columns.hpp"
#include "steppe/interop.hpp"

namespace bench {
namespace {

using namespace steppe::compute;
using steppe::Context;
using Make = std::function<Column()>;
using Operator = std::function<Column(Column const&, Column const&, Context const&)>;

constexpr int64_t rows = 20 * million;

/// The result's last rows must be those that the CPU makes of the last rows of the sides.
Case binary(std::string const& op, std::string const& shape, Make const& make, int sides_read,
            Operator const& apply) {
  return {"compute." + op, shape, [=](Context const& context) {
            Column const given = make();
            Column const a = place(given, context);
            Column const b = place(given, context);
            auto const check = [=](Table const& result) {
              int64_t const count = std::min<int64_t>(given.row_count(), 10'000);
              Column const last = given.slice(given.row_count() - count, count);
              Column const expected = apply(last, last, Context::default_for({}));
              Column const found =
                  to_host(result.columns()[0].slice(given.row_count() - count, count));
              for (int64_t i = 0; i < count; ++i) {
                if (!same_row(found, i, expected, i)) throw std::runtime_error("a wrong row");
              }
            };
            return Prepared{[=] { return Table({{"result", apply(a, b, context)}}); }, check,
                            [=](Table const& result) {
                              return sides_read * bytes_of(a) + bytes_of(result.rows());
                            }};
          }};
}

Make numbers(steppe::Type const& type) {
  return [=] { return cast(add(uniform<int32_t>(TypeId::int32, rows, 100, 1), 1), type); };
}

}  // namespace

void add_compute_cases(std::vector<Case>& cases) {
  steppe::Type const decimal(TypeId::decimal128, {.precision = 15, .scale = 2});
  std::pair<std::string, Make> const inputs[] = {
      {"i8", numbers(TypeId::int8)},
      {"i32", numbers(TypeId::int32)},
      {"i64", numbers(TypeId::int64)},
      {"i64_nullable", [] { return one_in_eight_null(numbers(TypeId::int64)()); }},
      {"f64", numbers(TypeId::float64)},
      {"decimal128", numbers(decimal)}};
  Operator const less = [](auto const& a, auto const& b, Context const& context) {
    return compare(a, Comparison::less, b, context);
  };
  for (auto const& [shape, make] : inputs) {
    cases.push_back(binary("less", shape, make, 2, less));
    cases.push_back(binary("less_than_scalar", shape, make, 1,
                           [](auto const& a, auto const&, auto const& context) {
                             return compare(a, Comparison::less, 50, context);
                           }));
    cases.push_back(binary("subtract", shape, make, 2, subtract));
    if (shape != "i8") cases.push_back(binary("multiply", shape, make, 2, multiply));
    cases.push_back(binary("divide", shape, make, 2, divide));
    cases.push_back(
        binary("cast_to_i16", shape, make, 1, [](auto const& a, auto const&, auto const& context) {
          return cast(a, TypeId::int16, Rounding::raise, context);
        }));
  }
  // Equal rows, which are read to their ends.
  for (int const bytes : {8, 32, 8 << 10, 1 << 20}) {
    cases.push_back(binary(
        "less", "text_" + std::to_string(bytes) + "B",
        [=] { return prose_rows((128 << 20) / bytes, bytes); }, 2, less));
  }
  cases.push_back(binary(
      "logical_and", "nullable",
      [] { return one_in_eight_null(cast(numbers(TypeId::int8)(), TypeId::boolean)); }, 2,
      logical_and));
}

}  // namespace bench
