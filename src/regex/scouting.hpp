// Runs a pattern's scouts (scout.hpp), a thread to a row. They serve the CPU alone, and only where
// they can save more than they lose to the two passes, which look up several bytes at once.
#pragma once

#include "regex/program.hpp"
#include "strings/job.hpp"

namespace steppe::regex {

/// The answer for each row of an open job, or nothing if it is left to the two passes.
std::optional<Column> ask_scout(strings::Job& job, Program const& program, Question question);

/// May reopen the job with each row cut short behind its first match, or null if it has none.
void cut_behind_first_match(strings::Job& job, Program const& program);

}  // namespace steppe::regex
