// The functions that give a boolean or a count for each row.
#include "exec/launch.hpp"
#include "regex/scouting.hpp"
#include "regex/search.hpp"
#include "strings/results.hpp"

namespace steppe::strings {
namespace {

using regex::Question;
using regex::Search;

struct HasHit {
  /// With no directory, only a row's first byte counts.
  Marks hits;
  Rows rows;
  bool matches_empty_row;

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    Span const span = rows[row];
    if (span.size() == 0) return matches_empty_row;
    return hits.in_tile == nullptr ? hits[span.begin] : hits.count(span) != 0;
  }
};

Column has_match(Job& job, regex::Program const& program, Question question) {
  bool const is_anywhere = question == Question::any_match;
  if (program.literal) {
    return (is_anywhere ? contains : starts_with)(job.input, *program.literal, job.call.context());
  }
  return job.for_each_row([&] {
    if (auto const answers = regex::ask_scout(job, program, question)) return *answers;
    Search const search(
        job, program, is_anywhere ? Search::Wanted::any_match : Search::Wanted::match_at_row_start);
    Owned<Marks> const hits = is_anywhere ? ranked(job.call, search.hits(), job.chars.end)
                                          : Owned<Marks>{{search.hits()}, {}};
    regex::Tables const& tables = program.tables;
    bool const matches_empty_row = tables.at_row_end[tables.idle_at_row_start] != regex::no_match;
    return map_to_booleans(job, HasHit{hits, job.rows, matches_empty_row});
  });
}

}  // namespace

Column contains_re(Column const& input, Regex const& pattern, Context const& context) {
  Job job("contains_re", input, context);
  return has_match(job, pattern.program(), Question::any_match);
}

Column matches_re(Column const& input, Regex const& pattern, Context const& context) {
  Job job("matches_re", input, context);
  return has_match(job, pattern.program(), Question::match_at_row_start);
}

Column contains_any(Column const& input, std::vector<std::string> const& literals,
                    Context const& context) {
  Job job("contains_any", input, context);
  for (std::string const& literal : literals) job.check_utf8("a literal", literal);
  Regex const pattern = [&] {
    try {
      return Regex::any_of(literals);
    } catch (ValueError const& refusal) {
      job.call.fail<ValueError>("the literals are too many for one pattern (", refusal.what(), ")");
    }
  }();
  return has_match(job, pattern.program(), Question::any_match);
}

Column count_re(Column const& input, Regex const& pattern, Context const& context) {
  Job job("count_re", input, context);
  return job.for_each_row([&] {
    Search const search(job, pattern.program(), Search::Wanted::matches);
    return regex::count_matches(job, search.matches());
  });
}

}  // namespace steppe::strings
