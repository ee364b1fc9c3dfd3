// split, rsplit, partition and rpartition.
#include "strings/split.hpp"
#include "exec/launch.hpp"
#include "strings/hits.hpp"
#include "strings/results.hpp"
#include "strings/words.hpp"

namespace steppe::strings {
namespace {

struct Splitting {
  /// Hits of the separator, or else the first and last bytes of words.
  Marks cuts;
  Marks lasts;
  int32_t separator_size;
  int32_t limit;
  From from;

  [[nodiscard]] STEPPE_PORTABLE int64_t count(Span row) const {
    return lesser<int64_t>(cuts.count(row) + (lasts ? 0 : 1), int64_t{limit} + 1);
  }

  [[nodiscard]] STEPPE_PORTABLE Span piece(int64_t /*row_number*/, Span row, int number) const {
    if (lasts || row.size() > 64) return any_piece(*this, row, number);
    // One look at the mask does for a short row.
    auto const size = static_cast<int>(row.size());
    exec::WordPair const near = cuts.nearest<true>(row.begin);
    uint64_t later = uint64_t{near.high} << 32 | near.low;
    uint64_t from_last = 0;
    STEPPE_NO_UNROLL
    for (int passed = unused(row) + number; passed > 0; --passed) {
      if (later == 0) return no_piece;
      from_last = later;
      later &= later - 1;
    }
    int const before = number == 0 ? -separator_size : exec::lowest_or_64(from_last);
    if (before >= size) return no_piece;
    int const end = is_rest(number) ? size : lesser(exec::lowest_or_64(later), size);
    return {row.begin + (before + separator_size), row.begin + end};
  }

 private:
  /// The cuts at a row's start that its limit leaves out.
  [[nodiscard]] STEPPE_PORTABLE int unused(Span row) const {
    return from == From::left
               ? 0
               : static_cast<int>(greater<int64_t>(cuts.count(row) - (lasts ? 1 : 0) - limit, 0));
  }

  [[nodiscard]] STEPPE_PORTABLE bool is_rest(int number) const {
    return from == From::left && number == limit;
  }

  STEPPE_RARE static Span any_piece(Splitting const& it, Span row, int number) {
    int const skipped = it.unused(row) + (it.lasts ? number : greater(number - 1, 0));
    int64_t const cut = it.cuts.nth(row, skipped);
    if (!it.lasts && number == 0) return {row.begin, it.is_rest(0) ? row.end : cut};
    if (cut == row.end) return no_piece;
    Span const rest{cut + it.separator_size, row.end};
    if (it.is_rest(number)) return rest;
    if (!it.lasts) return {rest.begin, it.cuts.first(rest)};
    // From the right, the rest keeps the whitespace before it.
    bool const is_rest = it.from == From::right && number == 0 && it.cuts.count(row) > it.limit;
    return {is_rest ? row.begin : cut, it.lasts.first(rest) + 1};
  }
};

/// Where a row's separator is, or -1.
struct FindSeparator {
  Rows rows;
  Marks hits;
  int32_t size;
  From from;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    Span const span = rows[row];
    Span const starts{span.begin, span.end - size + 1};
    int64_t const hit = from == From::left ? hits.first(starts) : hits.last(starts);
    return hit >= starts.begin && hit < starts.end ? hit - span.begin : -1;
  }
};

struct Partitioning {
  int32_t const* separators;
  int32_t separator_size;
  From from;

  [[nodiscard]] STEPPE_PORTABLE Span piece(int64_t row, Span span, int number) const {
    auto const size = static_cast<int>(span.size());
    int const found = exec::load(separators + row);
    int const begin = found >= 0 ? found : from == From::left ? size : 0;
    int const end = found >= 0 ? found + separator_size : begin;
    return {span.begin + (number == 0   ? 0
                          : number == 1 ? begin
                                        : end),
            span.begin + (number == 0   ? begin
                          : number == 1 ? end
                                        : size)};
  }
};

struct PieceCount : ValidRows {
  Splitting splitting;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    return is_null(row) ? 0 : splitting.count(rows[row]);
  }
};

Table split_from(From from, Column const& input, SplitOptions const& options,
                 Context const& context) {
  Job job(from == From::left ? "split" : "rsplit", input, context, options.widen);
  int32_t const limit = check_split(job, options);
  job.open(input);
  Owned<Marks> cuts;
  Owned<Marks> lasts;
  if (options.separator) {
    cuts = disjoint_hits(job, *options.separator, from, beyond_any_row);
  } else {
    Words const words(job, options.whitespace);
    cuts = words.firsts;
    lasts = words.lasts;
  }
  Splitting const splitting{
      cuts, lasts, static_cast<int32_t>(options.separator.value_or("").size()), limit, from};
  int64_t const width =
      segments::greatest(job.call, job.rows.count, PieceCount{ValidRows(job), splitting});
  return table_of(job, numbered_columns(job, width), splitting);
}

Table partition_from(From from, Column const& input, std::string_view separator,
                     Context const& context) {
  Job job(from == From::left ? "partition" : "rpartition", input, context);
  check_split(job, {.separator = std::string(separator)});
  job.open(input);
  auto const size = static_cast<int32_t>(separator.size());
  Buffer const found = segments::map_to_integers(
      job.call, job.rows.count, 4, FindSeparator{job.rows, hits_of(job, separator), size, from});
  return table_of(job, {"before", "separator", "after"},
                  Partitioning{found.data<int32_t>(), size, from});
}

}  // namespace

int32_t check_split(Job const& job, SplitOptions const& options) {
  job.expect(options.separator != "", "the separator cannot be empty");
  job.check_utf8("the separator", options.separator.value_or(""));
  return job.checked_limit("maxsplit", options.maxsplit);
}

std::vector<std::string> numbered_columns(Job const& job, int64_t most_pieces) {
  // Each column takes the host a few hundred bytes.
  constexpr int64_t most_columns = int64_t{1} << 22;
  int64_t const width = std::max<int64_t>(most_pieces, 1);
  if (width > most_columns || job.rows.count > Column::max_rows / width) {
    job.call.fail<OverflowError>("a row has ", width, " pieces, too many for a table of ",
                                 job.rows.count, " rows; set maxsplit, or split into lists");
  }
  std::vector<std::string> names(width);
  for (int64_t i = 0; i < width; ++i) names[i] = std::to_string(i);
  return names;
}

Table table_of_cells(Job const& job, std::vector<std::string> const& names,
                     Assembled const& cells) {
  int64_t const rows = job.rows.count;
  Column const all = text_column(cells.type, job.call.device(), rows * std::ssize(names),
                                 {cells.validity, ColumnData::unknown}, cells.offsets, cells.bytes);
  std::vector<std::pair<std::string, Column>> columns;
  columns.reserve(names.size());
  for (std::string const& name : names)
    columns.emplace_back(name, all.slice(std::ssize(columns) * rows, rows));
  return Table(columns);
}

Table split(Column const& input, SplitOptions const& options, Context const& context) {
  return split_from(From::left, input, options, context);
}

Table rsplit(Column const& input, SplitOptions const& options, Context const& context) {
  return split_from(From::right, input, options, context);
}

Table partition(Column const& input, std::string_view separator, Context const& context) {
  return partition_from(From::left, input, separator, context);
}

Table rpartition(Column const& input, std::string_view separator, Context const& context) {
  return partition_from(From::right, input, separator, context);
}

}  // namespace steppe::strings
