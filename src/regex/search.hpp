// One pattern's passes over the input of one job, by whichever engine the pattern needs.
//
// Cost: the backward pass reads the text once. The forward pass reads again the chunks that have
// matches, and so does the search for groups. Each mask or trail of states takes 1/8 byte for each
// byte of text, and six of them live at most.
#pragma once

#include <span>

#include "regex/program.hpp"
#include "regex/set_passes.hpp"
#include "strings/job.hpp"

namespace steppe::regex {

/// The matches of each row. An empty one at the end of a row begins at no byte, so it is in no
/// mask; but its place alone decides whether it is there.
struct RowMatches : Matches {
  Reader reader;
  strings::Rows rows;
  int32_t limit;
  bool may_be_empty;

  /// The tags of that match, or `no_match`.
  [[nodiscard]] STEPPE_PORTABLE uint32_t tags_at_end(strings::Span row) const {
    if (!may_be_empty || begins.count(row) >= limit) return no_match;
    if (row.size() > 0 && inside[row.end - 1]) return no_match;
    uint32_t const idle =
        row.size() > 0 ? reader.idle_before(row.end) : reader.tables.idle_at_row_start;
    return exec::load(reader.tables.at_row_end + idle);
  }

  [[nodiscard]] STEPPE_PORTABLE bool has_one_at_end(strings::Span row) const {
    return tags_at_end(row) != no_match;
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t count(strings::Span row) const {
    return begins.count(row) + has_one_at_end(row);
  }
};

/// The job's result of `count` for each row.
Column count_matches(strings::Job& job, RowMatches const& matches);

class Search {
 public:
  enum class Wanted : uint8_t { any_match, match_at_row_start, matches, groups };

  /// Runs the passes that it takes, for the first `limit` matches of each row of an open job.
  Search(strings::Job& job, Program const& program, Wanted wanted,
         int32_t limit = strings::beyond_any_row);

  /// A row with bytes has a mark if it has the match that is wanted.
  [[nodiscard]] strings::Mask hits() const { return {hits_.data<uint32_t>()}; }

  [[nodiscard]] RowMatches const& matches() const { return matches_; }

  /// The marks of `begins` and of `inside`. Waits for them.
  struct Totals {
    int64_t matches;
    int64_t bytes;
  };
  [[nodiscard]] Totals totals() const;

  /// The bounds of these `groups`, in this order, for each mark of `begins`.
  [[nodiscard]] strings::Owned<Groups> groups(std::span<int const> groups) const;

 private:
  [[nodiscard]] Buffer allocate_trail() const;
  void find_literal(std::string_view literal, int32_t limit);
  void go_backward(Wanted wanted);
  void go_forward(Wanted wanted, uint32_t* inside, uint32_t* begins);

  strings::Job& job_;
  Program const& program_;
  strings::Owned<strings::Mask> row_starts_;
  Reader reader_;

  Buffer hits_;
  Buffer backward_states_;
  Buffer forward_nodes_;
  std::optional<SetPasses> sets_;

  std::array<strings::Owned<strings::Marks>, 2> marks_;
  RowMatches matches_{};
};

}  // namespace steppe::regex
