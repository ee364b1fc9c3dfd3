// One launch for any number of jobs, each of which visits the same rows.
#pragma once

#include "exec/descriptors.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {

/// The rows that one team visits. They start at a whole word of a bitmap.
struct Tile {
  int64_t number;  ///< among the tiles of all jobs
  int64_t first;
  int count;
};

/// What a worker of `launch_jobs` starts from. It adds `operator()(team, job, tile, scratch)`.
struct Worker {
  static constexpr int tile_rows = tuned(2048, 96);
  struct Scratch {};
};

template <class Job, class Work>
struct EachJob {
  static constexpr exec::Shape shape{};
  using Scratch = typename Work::Scratch;

  exec::Descriptors<Job, 12> jobs;
  Work work;
  int64_t row_count;
  uint32_t tiles_per_job;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    auto const number = static_cast<uint32_t>(tile);
    int64_t const first = int64_t{number % tiles_per_job} * Work::tile_rows;
    auto const count = static_cast<int>(lesser<int64_t>(row_count - first, Work::tile_rows));
    work(team, jobs[number / tiles_per_job], Tile{tile, first, count}, scratch);
  }
};

template <class Job, class Work>
void launch_jobs(exec::Call const& call, std::span<Job const> jobs, int64_t row_count,
                 Work const& work) {
  int64_t const tiles = divide_up(row_count, Work::tile_rows);
  if (tiles == 0) return;
  Buffer storage;
  exec::launch(
      call, {std::ssize(jobs) * tiles, std::ssize(jobs) * row_count * 16},
      EachJob<Job, Work>{{call, jobs, storage}, work, row_count, static_cast<uint32_t>(tiles)});
}

}  // namespace steppe::aggregate
