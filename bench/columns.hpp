// Input columns, built on the host from the generators of inputs.hpp.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "inputs.hpp"
#include "steppe/table.hpp"

namespace bench {

using std::int32_t;
using std::int64_t;
using steppe::Column;
using steppe::Table;
using steppe::TypeId;

constexpr int64_t million = 1'000'000;

template <class T>
steppe::Buffer buffer_of(std::vector<T> values) {
  auto const owner = std::make_shared<std::vector<T>>(std::move(values));
  return steppe::Context::default_for({}).adopt(owner->data(), owner->size() * sizeof(T), owner);
}

template <class T>
Column column_of(TypeId type, std::vector<T> values) {
  return Column(
      {.type = type, .row_count = std::ssize(values), .values = buffer_of(std::move(values))});
}

template <class T>
Column uniform(TypeId type, int64_t rows, int64_t below, int seed) {
  return column_of(
      type, inputs::column<T>(rows, seed, [=](auto& random) { return random.below(below); }));
}

/// A bit mask of `keeps`.
Column mask_of(std::vector<std::int8_t> const& keeps);

Column one_in_eight_null(Column const& column, int seed = 4);

/// Makes a column once, for tables and cases that have it many times.
Column const& remembered(std::string const& name, int64_t rows,
                         std::function<Column()> const& make);

/// 256 MiB of text, made at the first call.
std::string_view prose();

/// The first `rows` rows of the prose, of `mean` bytes on average. `outliers` of them have 1 MiB.
Column prose_rows(int64_t rows, int mean, int outliers = 0);

/// Lists of 0 to 8 of the `elements`.
Column lists(int64_t rows, std::function<Column(int64_t)> const& elements);

/// Column i of a mixed table: nullable int64, string, list<int32>, float64, and so on in turn.
Column mixed(int64_t rows, int i);

/// list<struct<nullable int64, string, list<int32>>>
Column nested(int64_t rows);

Table table_of(int count, std::function<Column(int)> const& make);

/// A copy in which no two columns share memory, as they would in the cache.
Column place(Column const& column, steppe::Context const& context);

/// The bytes of the buffers of `column`, at any depth.
int64_t bytes_of(Column const& column);

/// Whether row `i` of `a` equals row `j` of `b`, which are on the host and have one type.
bool same_row(Column const& a, int64_t i, Column const& b, int64_t j);

}  // namespace bench
