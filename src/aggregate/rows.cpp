#include "aggregate/rows.hpp"

#include "aggregate/jobs.hpp"
#include "column/bitmap.hpp"
#include "exec/atomics.hpp"
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "segments/tile_sums.hpp"

namespace steppe::aggregate {
namespace {

/// For jobs that are a function of one row.
struct Visit : Worker {
  template <class Team, class Job>
  STEPPE_PORTABLE void operator()(Team team, Job const& job, Tile tile,
                                  Scratch& /*scratch*/) const {
    team.for_each(tile.count, [&](int i) { job(tile.first + i); });
  }
};

template <class Work = Visit, class Job>
void launch_job(exec::Call const& call, Job const& job, int64_t row_count) {
  launch_jobs(call, std::span(&job, 1), row_count, Work{});
}

struct Mark {
  uint64_t const* first_rows;
  uint32_t* marks;

  STEPPE_PORTABLE void operator()(int64_t group) const {
    uint64_t const row = ~exec::load(first_rows + group);
    exec::atomic_add(marks + row / 32, 1U << (row % 32));
  }
};

/// Tells how many marks lie before a row.
struct Ranks {
  uint32_t const* marks;
  uint32_t* within_tile;  ///< for each word of marks
  segments::Series tiles;
};

struct CountMarks : Worker {
  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Ranks const& job, Tile words,
                                  Scratch& /*scratch*/) const {
    int const total = team.template scan<4>(
        words.count, [&](int i) { return exec::load(job.marks + words.first + i); },
        [](int, uint32_t word) { return exec::count_ones(word); },
        [&](int i, uint32_t, int before) { job.within_tile[words.first + i] = before; });
    job.tiles.publish(team, words.number, total);
  }
};

struct Place {
  uint64_t const* first_rows;
  Ranks ranks;
  int64_t* order;

  STEPPE_PORTABLE void operator()(int64_t group) const {
    auto const row = static_cast<int64_t>(~exec::load(first_rows + group));
    int64_t const word = row / 32;
    uint32_t const before = exec::load(ranks.marks + word) & exec::low_bits(row % 32);
    order[ranks.tiles.start(word / CountMarks::tile_rows) + exec::load(ranks.within_tile + word) +
          exec::count_ones(before)] = group;
  }
};

struct Renumber {
  Window window;
  int64_t* rows;

  STEPPE_PORTABLE void operator()(int64_t row) const {
    int64_t const within = row - window.first;
    rows[row] = within >= 0 && within < window.count ? within : -1;
  }
};

}  // namespace

Buffer mark(exec::Call const& call, FirstRows const& rows) {
  Buffer marks = call.allocate(bitmap_bytes(rows.row_count));
  exec::clear(call, marks);
  launch_job(call, Mark{rows.words.data<uint64_t>(), exec::writable<uint32_t>(marks)},
             rows.group_count);
  return marks;
}

Buffer order_of(exec::Call const& call, FirstRows const& rows) {
  Buffer const marks = mark(call, rows);
  Buffer const within_tile = call.allocate(marks.size());
  Buffer order = call.allocate(rows.group_count * 8);
  int64_t const word_count = marks.size() / 4;
  int64_t const tile_count = divide_up(word_count, CountMarks::tile_rows);
  segments::TileSums sums(call, 1, tile_count);
  Ranks const ranks{marks.data<uint32_t>(), exec::writable<uint32_t>(within_tile),
                    sums.in_kernel().at(0, 0, tile_count)};
  launch_job<CountMarks>(call, ranks, word_count);
  launch_job(call, Place{rows.words.data<uint64_t>(), ranks, exec::writable<int64_t>(order)},
             rows.group_count);
  sums.wait();
  return order;
}

Buffer rows_within(exec::Call const& call, Window window, int64_t row_count) {
  Buffer rows = call.allocate(row_count * 8);
  launch_job(call, Renumber{window, exec::writable<int64_t>(rows)}, row_count);
  return rows;
}

}  // namespace steppe::aggregate
