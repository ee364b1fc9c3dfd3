// The functions that give a table.
#include <numeric>

#include "exec/launch.hpp"
#include "regex/scouting.hpp"
#include "regex/search.hpp"
#include "strings/mark.hpp"
#include "strings/results.hpp"
#include "strings/split.hpp"

namespace steppe::strings {
namespace {

using regex::RowMatches;
using regex::Search;

/// The groups of a row's first match, from group 1.
struct FirstGroups {
  RowMatches matches;
  regex::Groups groups;

  [[nodiscard]] STEPPE_PORTABLE Span piece(int64_t /*number_of_row*/, Span row, int number) const {
    if (int64_t const match = matches.begins.rank(row.begin);
        match < matches.begins.rank(row.end)) {
      Span const span = groups.span(match, number);
      if (span.begin < 0) return no_piece;
      return span;
    }
    regex::Tag const* const tags = matches.reader.tables.tags;
    uint32_t tag = matches.tags_at_end(row);
    for (; tag != 0 && tag != regex::no_match; tag = tags[tag].previous) {
      if (tags[tag].slot / 2 == number + 1U) return {row.end, row.end};
    }
    return no_piece;
  }
};

/// The bytes that do not continue a match.
struct Stops {
  regex::Matches matches;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    return matches.begins.word(i) | ~matches.inside.word(i);
  }
};

/// What lies between a row's matches.
struct Gaps {
  RowMatches matches;
  Marks stops;

  [[nodiscard]] STEPPE_PORTABLE Span piece(int64_t /*number_of_row*/, Span row, int number) const {
    if (number == 0) return {row.begin, matches.begins.first(row)};
    if (number > matches.count(row)) return no_piece;
    int64_t const begin = matches.begins.nth(row, number - 1);
    Span const rest{begin + 1, row.end};
    return {begin < row.end && matches.inside[begin] ? stops.first(rest) : begin,
            matches.begins.first(rest)};
  }
};

struct ValidCount {
  Bitmap validity;
  int32_t const* counts;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    return validity[row] ? exec::load(counts + row) : 0;
  }
};

/// As `Job::for_each_row`, for `work` that makes a table.
Table table_for_each_row(Job& job, std::function<Table()> const& work) {
  ColumnData rows = job.for_each_row([&] { return work().rows(); }).data();
  // A null index has made each cell null too.
  rows.validity = {};
  rows.null_count = 0;
  return Table(Column::unchecked(std::move(rows)));
}

}  // namespace

Table extract(Column const& input, Regex const& pattern, Context const& context) {
  Job job("extract", input, context);
  auto const& names = pattern.group_names();
  job.expect(!names.empty(), "the pattern has no groups");
  std::vector<int> numbers(names.size());
  std::iota(numbers.begin(), numbers.end(), 1);
  return table_for_each_row(job, [&] {
    regex::cut_behind_first_match(job, pattern.program());
    Search const search(job, pattern.program(), Search::Wanted::groups, 1);
    Owned<regex::Groups> const groups = search.groups(numbers);
    return table_of(job, names, FirstGroups{search.matches(), groups});
  });
}

Table split_re(Column const& input, Regex const& pattern, std::optional<int64_t> maxsplit,
               Options options, Context const& context) {
  Job job("split_re", input, context, options.widen);
  int32_t const limit = job.checked_limit("maxsplit", maxsplit);
  // A dictionary's unused values must not widen the table, so its rows are counted beforehand.
  std::optional<Column> counts;
  if (input.type().id() == TypeId::dictionary) counts = count_re(input, pattern, context);
  return table_for_each_row(job, [&] {
    Search const search(job, pattern.program(), Search::Wanted::matches, limit);
    RowMatches const& matches = search.matches();
    Owned<Marks> const stops = mark(job.call, job.chars.end, Stops{matches});
    if (!counts) counts = regex::count_matches(job, matches);
    int64_t const most = segments::greatest(
        job.call, counts->row_count(),
        ValidCount{Bitmap::validity_of(*counts), counts->data().values.data<int32_t>()});
    return table_of(job, numbered_columns(job, lesser<int64_t>(most, limit) + 1),
                    Gaps{matches, stops});
  });
}

}  // namespace steppe::strings
