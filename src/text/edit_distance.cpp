// edit_distance, and the pairs that one lane solves by itself.
#include "exec/launch.hpp"
#include "text/diagonal.hpp"
#include "text/pairs.hpp"

namespace steppe::text {
namespace {

struct SolveInLane : Pairs {
  template <class Team>
  STEPPE_PORTABLE void run(int64_t pair) const {
    if (is_left_out(pair)) return;
    constexpr int columns = lane_columns(Team::lanes == 1);
    // The columns whose steps a lane can hold. A strip takes its rows and the band, in whole
    // blocks.
    constexpr int ring_columns = Team::lanes == 1 ? tuned(1 << 16, 512) : columns;
    constexpr int widest_band =
        ring_columns - Sweep<Team>::most_words * word_rows - (Team::lanes == 1 ? 64 : 32);
    Problem mine = problem(pair);
    Band const band = mine.band;
    int const least = band.rows - band.columns;
    if (band.columns == 0 || least > limit) return store(pair, least);
    // Long texts that are alike need only a narrow band, and others soon leave it. So a few such
    // bands are tried first, which together cost a fraction of the full one.
    int const widest_guess = lesser(lesser(band.limit, band.columns) / 8, +widest_band);
    for (int guess = lesser(least, widest_guess) + tuned(32, 4);; guess *= 4) {
      bool const is_last = guess > widest_guess;
      if (is_last && band.columns > columns && band.limit > lesser(+widest_band, +columns)) break;
      mine.band.limit = is_last ? band.limit : guess;
      int64_t const distance = solve<Team, ring_columns / 32>(mine);
      if (is_last || distance <= guess) return store(pair, distance);
    }
    distances[pair] = -((band.columns - 1) / (columns / 2) + 1);
  }

  /// The distance, or any number over the limit.
  template <class Team, int Ring>
  [[nodiscard]] STEPPE_PORTABLE int64_t solve(Problem const& mine) const {
    Band const band = mine.band;
    CodeReader const longer = sides[mine.longer_side].reader(mine.longer);
    CodeReader const shorter = sides[1 - mine.longer_side].reader(mine.shorter);
    if constexpr (Team::lanes == 1) {
      if (band.limit < word_rows && band.rows > word_rows)
        return follow_diagonal(band, longer, shorter);
    }
    RowSteps ring[Ring];
    int const words = (band.columns - 1) / 32 + 1;
    for (int i = 0; i < lesser(words, Ring); ++i) ring[i] = {};
    Sweep<Team> sweep{band,   band.top(), band.rows, 0,       band.columns,
                      longer, shorter,    ring,      Ring - 1};
    int retired = 0;
    int64_t saved = 0;
    while (true) {
      for (; retired < sweep.next_column() / 32; ++retired) {
        saved += ring[retired % Ring].savings();
        ring[retired % Ring] = {};
      }
      sweep.cross_strip();
      if (band.limit == band.rows && sweep.row < band.rows) continue;
      // No cell of the diagonal that ends in the last one is greater than that.
      int const column = sweep.row - (band.rows - band.columns);
      int64_t cell = int64_t{sweep.row} + column - saved;
      for (int i = retired; i <= (column - 1) >> 5; ++i) {
        cell -= ring[i % Ring].savings(exec::low_bits(column - 32 * i));
      }
      if (sweep.row == band.rows || cell > band.limit) return cell;
    }
  }
};

Owned<Operand> open_targets(Job& job, Text const& targets) {
  if (auto const* const text = std::get_if<std::string>(&targets)) {
    Run const run = job.upload(*text);
    return operand_of(job.call, {{0, run.size}, run.bytes}, {});
  }
  Column const column = with_offsets(job.call, std::get<Column>(targets));
  job.add_nulls_of(column);
  Job other("edit_distance", column, job.call.context());
  other.open(column);
  return operand_of(job.call, other.chars, other.rows);
}

}  // namespace

Owned<Operand> operand_of(exec::Call const& call, Chars chars, Rows rows) {
  Owned<Marks> const leads = character_starts(call, chars);
  return {{chars, rows, leads}, leads.storage};
}

void solve(exec::Call const& call, Pairs const& pairs, int64_t bytes) {
  for_each_step(call, pairs.count, bytes, SolveInLane{pairs});
  solve_in_squares(call, pairs, bytes);
}

Column edit_distance(Column const& input, Text const& targets, std::optional<int64_t> limit,
                     Context const& context) {
  Job job("edit_distance", input, context);
  job.check("targets", targets);
  int32_t const most = job.checked_limit("limit", limit);
  return job.for_each_row([&] {
    Owned<Operand> const a = operand_of(job.call, job.chars, job.rows);
    Owned<Operand> const b = open_targets(job, targets);
    Buffer const distances = job.call.allocate(4 * job.rows.count);
    solve(
        job.call,
        {{a, b}, job.validity().bitmap(), most, job.rows.count, exec::writable<int32_t>(distances)},
        a.chars.size() + b.chars.size());
    return job.integers(distances);
  });
}

}  // namespace steppe::text
