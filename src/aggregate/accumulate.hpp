// The one kernel that folds rows into groups, for every plan. engine.hpp explains the plans.
#pragma once

#include "aggregate/accumulation.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {

template <bool IsHashed>
struct Accumulate : Accumulation {
  static constexpr exec::Shape shape{.lanes = tuned(1024, 64), .resident_teams = 1};
  static constexpr int rows_per_lane = IsHashed ? 2 : 4;

  struct Scratch {
    alignas(16) uint64_t cache[most_cache_bytes / 8];
  };

  static void launch(exec::Call const& call, Accumulation const& work) {
    int64_t const bytes = work.input.row_count * 8 * (1 + work.step_count);
    exec::launch(call,
                 {divide_up(work.input.row_count, work.rows_per_team), bytes,
                  most_cache_bytes - work.cache.bytes()},
                 Accumulate{work});
  }

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    Tally tally;
    team.single([&] { tally.trouble = exec::load_fresh(&progress->trouble); });
    bool const is_in_vain = team.reduce(tally.trouble, exec::Max{}) != 0;
    int64_t const rows =
        input.starts != nullptr ? input.starts[input.partition_count] : input.row_count;
    int64_t begin = number * rows_per_team;
    int64_t const end = is_in_vain ? begin : lesser(begin + rows_per_team, rows);
    Cache const mine(cache, scratch.cache);
    while (begin < end) {
      // No key occurs in two partitions, so the cache starts afresh with each.
      int64_t const pause = cache.cells > 0 ? lesser(end, partition_end(begin)) : end;
      mine.clear(team);
      team.sync();
      exec::for_each_batch<rows_per_lane>(team, begin, pause, [&](auto batch) {
        if (tally.trouble == 0) fold_batch(batch, mine, tally);
      });
      team.sync();
      flush(team, mine, tally);
      team.sync();
      begin = pause;
    }

    if (tally.trouble != 0) exec::atomic_or(&progress->trouble, tally.trouble);
    uint32_t const new_groups = team.sum(tally.new_groups);
    team.single([&] { exec::atomic_add(&progress->groups, new_groups); });
    if (!team.arrives_last(arrivals, divide_up(input.row_count, rows_per_team))) return;
    team.single([&] {
      exec::post(report, static_cast<int64_t>(exec::load_fresh(&progress->groups)));
      exec::post(report + 1, exec::load_fresh(&progress->trouble));
    });
  }

 private:
  /// What one lane has met.
  struct Tally {
    uint32_t new_groups = 0;
    uint32_t trouble = 0;
  };

  [[nodiscard]] STEPPE_PORTABLE int64_t partition_end(int64_t row) const {
    if (input.starts == nullptr) return input.row_count;
    return input.starts[1 + last_where(input.partition_count,
                                       [&](int p) { return input.starts[p] <= row; })];
  }

  [[nodiscard]] STEPPE_PORTABLE State<exec::InGlobal> global_state(int slot, int first_word) const {
    return {table.at(slot) + 1 + first_word, 1};
  }

  STEPPE_PORTABLE int global_slot(uint64_t word, uint64_t seen, Tally& tally) const {
    auto const found = table.template find_or_insert<IsHashed>(reader, word, seen);
    tally.new_groups += found.is_new;
    if (found.slot < 0) tally.trouble |= Progress::table_is_full;
    return found.slot;
  }

  /// For each row: a replica in the cache, counted from 1; a slot of the table, counted down from
  /// -1; or 0 for none.
  template <class Rows>
  STEPPE_PORTABLE auto find_targets(Rows rows, Cache mine, Tally& tally) const {
    auto words = input.template key_words<IsHashed>(reader, rows, tally.trouble);
    typename Rows::template Of<int> targets;
    rows.each([&](int k) { targets[k] = 0; });
    bool has_misses = cache.cells == 0;
    if (cache.cells > 0) {
      rows.each([&](int k) {
        if (words[k] == keys::no_key) return;
        int const cell = mine.find_or_insert(words[k], IsHashed ? reader.row_bits : 0);
        if (cell != 0 && (!IsHashed || reader.template same<IsHashed>(mine.key(cell), words[k]))) {
          targets[k] = mine.replica(cell, rows.lane);
          words[k] = keys::no_key;
        } else {
          has_misses = true;
        }
      });
    }
    if (!has_misses) return targets;
    typename Rows::template Of<uint64_t> seen;
    rows.each([&](int k) {
      seen[k] = words[k] != keys::no_key ? exec::peek(table.at(table.home(words[k]))) : 0;
    });
    rows.each([&](int k) {
      if (words[k] != keys::no_key) targets[k] = -1 - global_slot(words[k], seen[k], tally);
    });
    return targets;
  }

  template <class Rows>
  STEPPE_PORTABLE void fold_batch(Rows rows, Cache mine, Tally& tally) const {
    auto const all_targets = find_targets(rows, mine, tally);
    STEPPE_NO_UNROLL
    for (int s = 0; s < step_count; ++s) {
      Step const step = steps[s];
      auto targets = all_targets;
      if (step.present_bytes != nullptr) {
        rows.each([&](int k) { targets[k] *= exec::load(step.present_bytes + rows.row(k)); });
      } else if (step.present.bytes != nullptr) {
        auto const present = rows.bits(step.present);
        rows.each([&](int k) { targets[k] = present[k] ? targets[k] : 0; });
      }
      auto const with_state = [&](int target, auto visit) {
        if (target > 0) visit(mine.state(target, step.first_word));
        if (target < 0) visit(global_state(-1 - target, step.first_word));
      };
      fold_rows(step, rows, targets, with_state, [&] { return by_row[s]; });
    }
  }

  /// Folds each cell's replicas into its first, by halves, and that into the table.
  template <class Team>
  STEPPE_PORTABLE void flush(Team team, Cache mine, Tally& tally) const {
    int const cells = mine.cells_in_use();
    auto const merge = [&](auto state_at, int replica) {
      STEPPE_NO_UNROLL
      for (int s = 0; s < step_count; ++s) {
        Step const step = steps[s];
        state_at(step.first_word).merge(step, mine.state(replica, step.first_word), [&] {
          return by_row[s].ranking;
        });
      }
    };
    for (int half_log2 = cache.replicas_log2 - 1; half_log2 >= 0; --half_log2) {
      team.for_each(cells << half_log2, [&](int i) {
        int const kept = mine.replica(1 + (i >> half_log2), i & ((1 << half_log2) - 1));
        merge([&](int word) { return mine.state(kept, word); }, kept + (1 << half_log2));
      });
      team.sync();
    }
    team.for_each(cells, [&](int i) {
      if (tally.trouble != 0) return;
      uint64_t const word = mine.key(i + 1);
      int const slot = global_slot(word, exec::peek(table.at(table.home(word))), tally);
      if (slot >= 0)
        merge([&](int first_word) { return global_state(slot, first_word); },
              mine.replica(i + 1, 0));
    });
  }
};

}  // namespace steppe::aggregate
