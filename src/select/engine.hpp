// Gather and filter for any number of columns of any type, in three launches and one wait.
//
// The rows of a *root* column are chosen by indices or by a mask. A *domain* is a set of buffers
// that are indexed alike: the root's own, and one more for each list, string or fixed-size list
// below it. A *leaf* is one buffer. For `struct<id: int64, tags: list<string>>`:
//
//     domain 0, the rows       id's values      tags' offsets
//     domain 1, the tags       the strings' offsets
//     domain 2, their bytes    the strings' bytes
//
// Whatever the depth, one root row owns one unbroken range of each domain, found by looking its two
// ends up along a *path* of offsets. So nothing needs a pass for each level:
//
//  1. Measure adds up those ranges for each tile of rows in each domain. The host waits for the
//     totals, and allocates every leaf from a few slabs.
//  2. MoveRows fills the leaves of domain 0.
//  3. MoveRanges finds the ranges again and hands them to the Copy engine.
//
// A step with nothing to do is skipped. Scratch is 8 bytes for each tile of each domain;
// encoded.hpp says what run-end columns and dense unions add.
#pragma once

#include <optional>

#include "exec/saturation.hpp"
#include "select/kernels.hpp"
#include "select/plan.hpp"

namespace steppe::select {

template <class Selection>
class Engine {
 public:
  Engine(exec::Call const& call, Plan& plan, Selection& selection)
      : call_(call),
        plan_(plan),
        selection_(selection),
        first_measured_(Selection::counts_rows ? 0 : plan.root_count()),
        steps_(call, plan.steps(), steps_storage_) {
    int64_t const series_count = std::ssize(measured());
    if (series_count > 0) sums_.emplace(call, series_count, series_count * selection.tile_count);
  }

  /// Null if there is nothing to measure.
  [[nodiscard]] segments::TileSums const* sums() const { return sums_ ? &*sums_ : nullptr; }

  /// Gives each measured domain its size.
  void measure() {
    if (!sums_) return;
    std::vector<Path> paths;
    paths.reserve(measured().size());
    for (auto const& domain : measured()) paths.push_back(domain.path);
    Buffer storage;
    int64_t const teams = divide_up(selection_.tile_count, Selection::tiles_per_measure);
    int64_t const rows = selection_.tile_count * selection_.tile_rows;
    int64_t const lookups = std::ssize(paths) - (Selection::counts_rows ? 1 : 0);
    exec::launch(
        call_, {std::ssize(paths) * teams, rows / 8 + lookups * rows * 8},
        Measure<Selection>{selection_, sums_->in_kernel(), {call_, paths, storage}, steps_});
    sums_->wait();
    int64_t series = 0;
    for (auto& domain : measured()) domain.size = sums_->total(series++);
  }

  /// The leaves with one element for each root row.
  [[nodiscard]] std::vector<Leaf> row_leaves() const {
    std::vector<Leaf> leaves;
    leaves.reserve(plan_.outputs().size());
    for (auto const& output : plan_.outputs()) {
      if (is_root(output.domain) && output.inner < 0) leaves.push_back(output.leaf);
    }
    return leaves;
  }

  /// A team takes up to `most_per_team` leaves, so as to find its rows once for them all.
  void move_rows(std::span<Leaf const> leaves, int64_t most_per_team = most_leaves_per_team) const {
    int64_t const count = std::ssize(leaves);
    int64_t const leaf_tiles = count * selection_.tile_count;
    int64_t const per_team = clamped<int64_t>(leaf_tiles / exec::enough_teams(call_), 1,
                                              lesser(most_per_team, most_leaves_per_team));
    int64_t const batches = divide_up(count, per_team);
    if (batches == 0) return;
    Buffer storage;
    int64_t const bytes = count * plan_.domains().front().size * 16;
    exec::launch(call_, {batches * selection_.tile_count, bytes},
                 MoveRows<Selection>{selection_,
                                     static_cast<int32_t>(count),
                                     static_cast<int32_t>(divide_up(count, batches)),
                                     {call_, leaves, storage}});
  }

  void move_ranges() const {
    if (!sums_) return;
    std::vector<Job> jobs = range_jobs();
    if (jobs.empty()) return;
    int64_t windows = 0;
    int64_t bytes = 0;
    for (Job& job : jobs) {
      job.window = (window_bytes_per_row * selection_.tile_rows) >> job.leaf.width_log2;
      job.first_window = windows;
      if (job.leaf.kind != Leaf::Kind::none && sums_->largest(job.series) > job.window) {
        windows += divide_up(job.element_count, job.window);
      }
      bytes +=
          16 * plan_.domains()[job.path.root].size + (job.element_count << job.leaf.width_log2);
    }
    Buffer storage;
    exec::launch(call_, {std::ssize(jobs) * selection_.tile_count + windows, bytes},
                 MoveRanges<Selection>{selection_,
                                       sums_->in_kernel(),
                                       static_cast<int32_t>(jobs.size()),
                                       {call_, jobs, storage},
                                       steps_});
  }

 private:
  /// More saves little, and leaves a long tail.
  static constexpr int64_t most_leaves_per_team = tuned(16, 3);

  /// Rows that average more than this share their tile with extra teams, each of which must find
  /// the tile's ranges again.
  static constexpr int window_bytes_per_row = tuned(64, 4);

  [[nodiscard]] bool is_root(int domain) const { return domain < plan_.root_count(); }
  [[nodiscard]] auto measured() const { return plan_.domains().subspan(first_measured_); }

  [[nodiscard]] Job job_in(int domain) const {
    return {.leaf{},
            .path = plan_.domains()[domain].path,
            .element_count = plan_.domains()[domain].size,
            .series = domain - first_measured_};
  }

  /// One job for each leaf below a root. A root column's offsets come before the leaves they point
  /// into, and ride with the first of those, which has to work them out anyway.
  [[nodiscard]] std::vector<Job> range_jobs() const {
    std::vector<Job> jobs;
    for (auto const& output : plan_.outputs()) {
      if (is_root(output.domain)) {
        if (output.inner < 0) continue;
        Job& job = jobs.emplace_back(job_in(output.inner));
        job.root_offsets = output.leaf.to;
        job.root_offsets_width = static_cast<int8_t>(plan_.result_width(output));
        continue;
      }
      bool const rides = !jobs.empty() && jobs.back().leaf.kind == Leaf::Kind::none &&
                         jobs.back().series == output.domain - first_measured_;
      Job& job = rides ? jobs.back() : jobs.emplace_back(job_in(output.domain));
      job.leaf = output.leaf;
      if (output.inner < 0) continue;
      job.leaf_offsets_width = static_cast<int8_t>(plan_.result_width(output));
      job.inner_series = output.inner - first_measured_;
    }
    return jobs;
  }

  exec::Call const& call_;
  Plan& plan_;
  Selection& selection_;
  int first_measured_;
  Buffer steps_storage_;
  Steps steps_;
  std::optional<segments::TileSums> sums_;
};

}  // namespace steppe::select
