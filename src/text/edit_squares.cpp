// Edit distances whose table is too large for one lane.
//
// The table is cut into squares, and gets a lane for each column of them. A square needs only those
// above it and to its left, so each launch does one diagonal of all such tables at once:
//
//     launch   0 1 2
//              1 2 3      one long pair keeps many lanes busy, and none waits for another
//              2 3 4
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "text/pairs.hpp"
#include "text/sums.hpp"

namespace steppe::text {
namespace {

struct LaneCount : Sized {
  Pairs pairs;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t pair) const {
    return {greater(-pairs.distances[pair], 0)};
  }
};

struct MostLanes : LaneCount {
  STEPPE_PORTABLE int64_t operator()(int64_t pair) const { return item(pair).size; }
};

/// The pairs whose first lanes are in `firsts`. Their state is counted from the start of that.
struct Batch : Pairs {
  Rows lanes_of_pairs;
  Span firsts;
  int32_t side;           ///< of a square
  int64_t* pair_of_lane;  ///< -1 in other batches
  Problem* problems;      ///< at each pair's first lane
  RowSteps* bottoms;
  /// A row of squares is under way for as many launches as the pair has lanes, so that many share.
  Steps<>* edges;

  /// The lanes that take part, the rows of squares, and so the launch that adds up the distance.
  [[nodiscard]] STEPPE_PORTABLE int squares(int32_t characters) const {
    return (characters - 1) / side + 1;
  }
  [[nodiscard]] STEPPE_PORTABLE int last_launch(Band band) const {
    return squares(band.rows) + squares(band.columns) - 1;
  }
};

struct PrepareLane : Batch {
  STEPPE_PORTABLE int64_t operator()(int64_t lane) const {
    int64_t const pair = last_where(
        count, [&](int64_t i) { return lanes_of_pairs.start(i) <= firsts.begin + lane; });
    int64_t const first = lanes_of_pairs.start(pair);
    bool const is_mine = first >= firsts.begin && first < firsts.end;
    pair_of_lane[lane] = is_mine ? pair : -1;
    if (!is_mine || first != firsts.begin + lane) return 0;
    problems[lane] = problem(pair);
    return last_launch(problems[lane].band) + 1;
  }
};

struct SolveDiagonal : Batch {
  int32_t diagonal;

  template <class Team>
  STEPPE_PORTABLE void run(int64_t lane) const {
    int64_t const pair = pair_of_lane[lane];
    if (pair < 0) return;
    int64_t const first = lanes_of_pairs.start(pair) - firsts.begin;
    Problem const mine = problems[first];
    Band const band = mine.band;
    RowSteps* const bottom = bottoms + first * (side / 32);
    if (lane == first && diagonal == last_launch(band)) {
      int64_t distance = int64_t{band.rows} + band.columns;
      for (int i = 0; i <= (band.columns - 1) / 32; ++i) distance -= bottom[i].savings();
      return store(pair, distance);
    }
    auto const across = static_cast<int>(lane - first);
    int const down = diagonal - across;
    if (down < 0 || down >= squares(band.rows)) return;
    int const end_row = band.rows - (squares(band.rows) - 1 - down) * side;
    int const row = greater(end_row - side, band.top());
    int const column = across * side;
    int const end_column = column + lesser(band.columns - column, side);
    if (band.first_column(row) >= end_column || band.end_column(end_row) <= column) return;
    Sweep<Team> sweep{band,
                      row,
                      end_row,
                      column,
                      end_column,
                      sides[mine.longer_side].reader(mine.longer, greater(row, 0)),
                      sides[1 - mine.longer_side].reader(mine.shorter, column),
                      bottom,
                      -1,
                      edges + (first + down % squares(band.columns)) * (side / word_rows)};
    while (sweep.row < end_row) sweep.cross_strip();
  }
};

}  // namespace

void solve_in_squares(exec::Call const& call, Pairs const& pairs, int64_t bytes) {
  Sums const lanes = sums_of(call, pairs.count, LaneCount{{}, pairs}, true);
  if (lanes.total == 0) return;

  int const side = lane_columns(call.device().is_host()) / 2;
  int64_t const lane_bytes = 8 + sizeof(Problem) + side / 2;
  int64_t const batch_lanes = clamped<int64_t>(bytes / lane_bytes, tuned(1 << 13, 8), 1 << 20);
  int64_t const most = segments::greatest(call, pairs.count, MostLanes{{{}, pairs}});
  for (int64_t first = 0; first < lanes.total; first += batch_lanes) {
    int64_t const count = lesser(batch_lanes + most - 1, lanes.total - first);
    Buffer const pair_of_lane = call.allocate(8 * count);
    Buffer const problems = call.allocate(count * int64_t{sizeof(Problem)});
    Buffer const bottoms = call.allocate(count * side / 4);
    Buffer const edges = call.allocate(count * side / 4);
    exec::clear(call, bottoms);
    Batch const batch{pairs,
                      lanes.starts,
                      {first, first + batch_lanes},
                      side,
                      exec::writable<int64_t>(pair_of_lane),
                      exec::writable<Problem>(problems),
                      exec::writable<RowSteps>(bottoms),
                      exec::writable<Steps<>>(edges)};
    int64_t const launches = segments::greatest(call, count, PrepareLane{batch});
    for (int32_t diagonal = 0; diagonal < launches; ++diagonal) {
      for_each_step(call, count, bytes, SolveDiagonal{batch, diagonal});
    }
  }
}

}  // namespace steppe::text
