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
    int64_t const cut = cuts.nth(row, unused(row) + (lasts ? number : greater(number - 1, 0)));
    if (!lasts && number == 0) return {row.begin, is_rest(0) ? row.end : cut};
    if (cut == row.end) return no_piece;
    Span const rest{cut + separator_size, row.end};
    if (is_rest(number)) return rest;
    if (!lasts) return {rest.begin, cuts.first(rest)};
    // From the right, the rest keeps the whitespace before it.
    bool const is_left_rest = from == From::right && number == 0 && cuts.count(row) > limit;
    return {is_left_rest ? row.begin : cut, lasts.first(rest) + 1};
  }

  /// Draws a short row that has a separator, and returns its `count`.
  STEPPE_PORTABLE int64_t draw(Span row, Sketch& sketch) const {
    auto const size = static_cast<int>(row.size());
    exec::WordPair const near = cuts.nearest<true>(row.begin);
    uint32_t const low = near.low & exec::low_bits(size);
    uint32_t const high = near.high & exec::low_bits(size - 32);
    int const all = exec::count_ones(low) + exec::count_ones(high);
    int const used = lesser(all, limit);
    uint64_t later = uint64_t{high} << 32 | low;
    STEPPE_NO_UNROLL
    for (int k = from == From::left ? 0 : all - used; k > 0; --k) later &= later - 1;
    STEPPE_UNROLL
    for (int number = 0; number < Sketch::pieces; ++number, later &= later - 1) {
      if (number <= used) sketch.set_end(number, number == used ? size : exec::lowest_or_64(later));
    }
    return used + 1;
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
};

/// Also draws the sketches, if there are to be any.
struct PieceCount : ValidRows {
  Splitting splitting;
  Sketch* sketches;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    Span const span = rows[row];
    Sketch sketch;
    int64_t count = 0;
    if (!is_null(row)) {
      bool const is_drawn = sketches != nullptr && span.size() <= Sketch::most_row_bytes;
      count = is_drawn ? splitting.draw(span, sketch) : splitting.count(span);
      if (!is_drawn) sketch.word = 0;
    }
    if (sketches != nullptr) sketches[row] = sketch;
    return count;
  }
};

struct IsUndrawn {
  Sketch const* sketches;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return sketches[row].is_drawn() ? 0 : 1; }
};

/// Where a row is too long to draw, its sketch is the position of its separator, or else its size.
struct Partitioning {
  Sketch const* sketches;
  int32_t separator_size;
  From from;

  [[nodiscard]] STEPPE_PORTABLE Span separator(int found, int size) const {
    int const edge = from == From::left ? size : 0;
    return found < size ? Span{found, found + separator_size} : Span{edge, edge};
  }

  [[nodiscard]] STEPPE_PORTABLE Span piece(int64_t row, Span span, int number) const {
    Span const middle =
        separator(static_cast<int>(sketches[row].word), static_cast<int>(span.size()));
    Span const mine = number == 0   ? Span{0, middle.begin}
                      : number == 1 ? middle
                                    : Span{middle.end, span.size()};
    return {span.begin + mine.begin, span.begin + mine.end};
  }
};

struct FindSeparator : ValidRows {
  Marks hits;
  Partitioning partitioning;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    Sketch sketch;
    if (is_null(row)) return sketch.word;
    Span const span = rows[row];
    auto const size = static_cast<int>(span.size());
    Span const starts{span.begin, span.end - partitioning.separator_size + 1};
    int64_t const hit = partitioning.from == From::left ? hits.first(starts) : hits.last(starts);
    int const found =
        hit >= starts.begin && hit < starts.end ? static_cast<int>(hit - span.begin) : size;
    if (size > Sketch::most_row_bytes) return found;
    Span const middle = partitioning.separator(found, size);
    sketch.set_end(0, static_cast<int>(middle.begin));
    sketch.set_end(1, static_cast<int>(middle.end));
    sketch.set_end(2, size);
    return sketch.word;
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
  int64_t const rows = job.rows.count;
  Buffer sketches =
      options.separator ? job.call.allocate(rows * int64_t{sizeof(Sketch)}) : Buffer{};
  int64_t const width = segments::greatest(
      job.call, rows, PieceCount{ValidRows(job), splitting, exec::writable<Sketch>(sketches)});
  // Beside very short rows, there is room for the sketches or the cuts but not for both.
  if (sketches && job.chars.size() < 12 * rows) {
    if (width > Sketch::pieces ||
        segments::greatest(job.call, rows, IsUndrawn{sketches.data<Sketch>()}) != 0) {
      sketches = {};
    } else {
      cuts = {};
    }
  }
  return table_of(job, numbered_columns(job, width), splitting,
                  {sketches.data<Sketch>(), splitting.separator_size});
}

Table partition_from(From from, Column const& input, std::string_view separator,
                     Context const& context) {
  Job job(from == From::left ? "partition" : "rpartition", input, context);
  check_split(job, {.separator = std::string(separator)});
  job.open(input);
  Partitioning partitioning{nullptr, static_cast<int32_t>(separator.size()), from};
  Buffer const sketches = segments::map_to_integers(
      job.call, job.rows.count, sizeof(Sketch),
      FindSeparator{ValidRows(job), hits_of(job, separator), partitioning});
  partitioning.sketches = sketches.data<Sketch>();
  return table_of(job, {"before", "separator", "after"}, partitioning, {partitioning.sketches, 0});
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
