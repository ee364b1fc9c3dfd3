// Gather and filter. The shapes under "gather" and "filter" are those that libcudf was timed on;
// the others sweep the axes where a cliff could hide.
#include "steppe/select.hpp"

#include <optional>
#include <stdexcept>

#include "cases.hpp"
#include "columns.hpp"
#include "steppe/interop.hpp"

namespace bench {
namespace {

using std::to_string;
using steppe::Context;
using MakeTable = std::function<Table()>;

struct Input {
  Table on_host;
  Table placed;
};

/// Consecutive cases with one `name` share their table.
Input input(std::string const& name, MakeTable const& make, Context const& context) {
  static std::optional<std::pair<std::string, Input>> last;
  if (!last || last->first != name) {
    last.reset();
    Table const table = make();
    last.emplace(name, Input{table, Table(place(table.rows(), context))});
  }
  return last->second;
}

/// The case whose result should be `rows` of the input. `chooser_bytes` is the size of its indices
/// or mask. Stretches of rows spread over the result are compared with the input on the host.
Prepared selecting(Input const& in, std::vector<int32_t> const& rows, int64_t chooser_bytes,
                   std::function<Table()> run) {
  auto const check = [source = in.on_host.rows(), rows](Table const& result) {
    int64_t const count = std::ssize(rows);
    if (result.row_count() != count) throw std::runtime_error("wrong row count");
    int64_t const stretch = std::min<int64_t>(count, 1500);
    for (int64_t const first : {int64_t{0}, (count - stretch) / 3, count - stretch}) {
      Table const part = steppe::to_host(result.slice(first, stretch));
      for (int64_t i = 0; i < stretch; ++i) {
        if (same_row(part.rows(), i, source, rows[first + i])) continue;
        throw std::runtime_error("wrong result in row " + to_string(first + i));
      }
    }
  };
  auto const traffic = [=, placed = in.placed](Table const& result) {
    bool const is_shared = &result.rows().data() == &placed.rows().data();
    return chooser_bytes + (is_shared ? 0 : 2 * bytes_of(result.rows()));
  };
  return {std::move(run), check, traffic};
}

Case gather_case(std::string const& op, std::string const& shape, MakeTable const& make,
                 int64_t picks, bool ascending = false) {
  return {op, shape, [=](Context const& context) {
            Input const in = input(shape, make, context);
            int64_t const source_rows = in.on_host.row_count();
            auto rows = inputs::column<int32_t>(
                picks, 9, [&](auto& random) { return random.below(source_rows); });
            if (ascending) std::ranges::sort(rows);
            Column const indices = place(column_of(TypeId::int32, rows), context);
            return selecting(in, rows, bytes_of(indices),
                             [=] { return gather(in.placed, indices, {}, context); });
          }};
}

Case filter_case(std::string const& op, std::string const& name, MakeTable const& make,
                 int percent) {
  return {op, name + "_keep" + to_string(percent), [=](Context const& context) {
            Input const in = input(name, make, context);
            auto const keeps = inputs::column<std::int8_t>(
                in.on_host.row_count(), 10,
                [=](auto& random) { return random.below(100) < percent; });
            std::vector<int32_t> rows;
            for (int32_t row = 0; row < std::ssize(keeps); ++row) {
              if (keeps[row] != 0) rows.push_back(row);
            }
            Column const mask = place(mask_of(keeps), context);
            return selecting(in, rows, bytes_of(mask),
                             [=] { return filter(in.placed, mask, {}, context); });
          }};
}

MakeTable columns(int count, int64_t rows, std::function<Column(int64_t, int)> const& make) {
  return [=] { return table_of(count, [=](int i) { return make(rows, i); }); };
}

Column int64s(int64_t rows, int seed) {
  return uniform<int64_t>(TypeId::int64, rows, million, seed);
}
Column int32s(int64_t rows, int seed) {
  return uniform<int32_t>(TypeId::int32, rows, million, seed);
}

auto strings(int mean, int outliers = 0) {
  return [=](int64_t rows, int /*seed*/) { return prose_rows(rows, mean, outliers); };
}

void add_gather(std::vector<Case>& cases) {
  auto const add = [&](std::string const& shape, MakeTable const& make, int64_t picks,
                       bool ascending = false) {
    cases.push_back(gather_case("gather", shape, make, picks, ascending));
  };
  for (int const fields : {2, 32, 1024}) {
    auto const wide_struct = [=](int64_t rows, int) {
      return table_of(fields, [=](int i) { return uniform<int32_t>(TypeId::int32, rows, 10, i); })
          .rows();
    };
    add("struct_" + to_string(fields) + "xi32_1_of_10_rows", columns(1, 10, wide_struct), 1);
  }
  for (int64_t const rows : {1'000, 100'000}) {
    auto const nullable = [](int64_t n, int i) { return one_in_eight_null(int32s(n, i)); };
    add("1024xi32_nullable_" + to_string(rows), columns(1024, rows, nullable), rows);
    add("16xnested_" + to_string(rows), columns(16, rows, [](int64_t n, int) { return nested(n); }),
        rows);
  }
  for (int64_t const rows : {10'000, 1'000'000})
    add("64xmixed_" + to_string(rows), columns(64, rows, mixed), rows);
  add("1xi64_100000000", columns(1, 100 * million, int64s), 100 * million);
  add("8xi64_20000000", columns(8, 20 * million, int64s), 20 * million);
  add("8xi64_ascending_10000000_of_20000000", columns(8, 20 * million, int64s), 10 * million, true);
  for (int const mean : {8, 32, 8192}) {
    int64_t const rows = 250 * million / mean;
    add("1xstring" + to_string(mean) + "_" + to_string(rows), columns(1, rows, strings(mean)),
        rows);
  }
}

void add_filter(std::vector<Case>& cases) {
  auto const add = [&](std::string const& name, int count, int64_t rows, auto make) {
    for (int const percent : {1, 10, 50, 90, 100}) {
      cases.push_back(
          filter_case("filter", name + "_" + to_string(rows), columns(count, rows, make), percent));
    }
  };
  auto const with_strings = [](int64_t rows, int i) {
    return i % 4 == 1 ? prose_rows(rows, 16) : int64s(rows, i);
  };
  for (int64_t const rows : {100'000, 10'000'000}) {
    add("1xi64", 1, rows, int64s);
    add("7xi64+2xstring16", 9, rows, with_strings);
    add("4xstring16", 4, rows, strings(16));
  }
  add("256xmixed", 256, 100'000, mixed);
}

/// Values of `width` bytes, or booleans if that is 0.
auto of_width(int width) {
  return [=](int64_t rows, int seed) {
    steppe::ColumnData data =
        uniform<int64_t>(TypeId::int64, rows * std::max(width, 1) / 8 + 1, INT64_MAX, seed).data();
    data.type =
        width > 0 ? steppe::Type(TypeId::fixed_size_binary, {.size = width}) : TypeId::boolean;
    data.row_count = rows;
    return Column(std::move(data));
  };
}

/// Tables of about 200 MB, cut in different ways.
void add_sweeps(std::vector<Case>& cases) {
  auto const add = [&](std::string const& name, int count, int64_t rows, auto make) {
    std::string const shape = name + "_" + to_string(rows);
    cases.push_back(gather_case("sweep.gather", shape, columns(count, rows, make), rows));
    cases.push_back(filter_case("sweep.filter", shape, columns(count, rows, make), 50));
  };
  constexpr int64_t bytes = 200 * million;
  for (int const mean : {4, 32, 256, 8192, 1 << 20}) {
    add("1xstring" + to_string(mean), 1, bytes / (mean + 4), strings(mean));
  }
  add("1xstring32_outliers", 1, bytes / 36, strings(32, 8));
  for (int const count : {1, 16, 256, 4096})
    add(to_string(count) + "xi64", count, bytes / 8 / count, int64s);
  add("16xbool", 16, bytes / 8, of_width(0));
  for (int const width : {1, 2, 4, 16, 20, 3072}) {
    add("8xbytes" + to_string(width), 8, bytes / 8 / width, of_width(width));
  }
  add("4xnested", 4, bytes / 4 / 260, [](int64_t rows, int) { return nested(rows); });
}

/// Appends `piece_count` equal slices of a mixed table.
Case concatenate_case(int piece_count) {
  constexpr int64_t rows = 2'560'000;
  return {"sweep.concatenate", "4xmixed_" + to_string(rows) + "_pieces" + to_string(piece_count),
          [=](Context const& context) {
            Input const in = input("4xmixed", columns(4, rows, mixed), context);
            std::vector<Table> pieces;
            std::vector<int32_t> order;
            int64_t const each = rows / piece_count;
            for (int64_t first = rows - each; first >= 0; first -= each) {
              pieces.push_back(in.placed.slice(first, each));
              for (int64_t i = 0; i < each; ++i) order.push_back(static_cast<int32_t>(first + i));
            }
            return selecting(in, order, 0, [=] { return concatenate(pieces, {}, context); });
          }};
}

}  // namespace

void add_select_cases(std::vector<Case>& cases) {
  add_gather(cases);
  add_filter(cases);
  add_sweeps(cases);
  for (int const pieces : {2, 64, 2048}) cases.push_back(concatenate_case(pieces));
}

}  // namespace bench
