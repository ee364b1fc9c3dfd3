// The one kernel that folds rows into groups, for every plan. engine.hpp explains the plans.
#pragma once

#include "aggregate/accumulation.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {

template <bool IsHashed, bool IsPlain>
struct Accumulate : Accumulation {
  static constexpr exec::Shape shape{.lanes = tuned(IsPlain ? 1024 : 512, 64), .resident_teams = 1};
  static constexpr int rows_per_lane = IsHashed ? 2 : 4;

  struct Scratch {
    alignas(16) uint64_t cache[most_cache_bytes / 8];
  };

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
        if (!batch.any(tally.trouble != 0)) fold_batch(batch, mine, tally);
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
  /// -1; or 0 for none. Where the slot's first word came with its key, that goes to `glimpses`.
  template <class Rows, class Glimpses>
  STEPPE_PORTABLE auto find_targets(Rows rows, Cache mine, Glimpses& glimpses, Tally& tally) const {
    auto const words = input.template key_words<IsHashed>(reader, rows, tally.trouble);
    typename Rows::template Of<int> targets{};
    auto const unplaced = [&] {
      return rows.those([&](int k) { return targets[k] == 0 && words[k] != keys::no_key; });
    };
    if (cache.cells > 0) {
      int const row_bits = IsHashed ? reader.row_bits : 0;
      rows.each([&](int k) {
        int const cell = mine.glance(words[k], row_bits);
        targets[k] = !IsHashed || words[k] != keys::no_key ? cell : 0;
      });
      rows.each_of(unplaced(), [&](int k) {
        rows.set(targets, k, mine.find_or_insert(rows.at(words, k), row_bits));
      });
      if constexpr (IsHashed) {
        rows.each_of(rows.those([&](int k) { return targets[k] != 0; }), [&](int k) {
          if (!reader.template same<true>(mine.key(rows.at(targets, k)), rows.at(words, k)))
            rows.set(targets, k, 0);
        });
      }
      rows.each(
          [&](int k) { targets[k] = targets[k] != 0 ? mine.replica(targets[k], rows.lane) : 0; });
    }
    uint32_t const misses = unplaced();
    if (!rows.any(misses != 0)) return targets;

    typename Rows::template Of<exec::Pair> seen{};
    rows.each([&](int k) {
      if ((misses >> k & 1) != 0) seen[k] = exec::peek_pair(table.at(table.home(words[k])));
    });
    typename Rows::template Of<uint64_t> seen_keys;
    rows.each([&](int k) {
      seen_keys[k] = seen[k].first;
      if ((misses >> k & 1) == 0 || seen[k].first != words[k]) return;
      targets[k] = -1 - table.home(words[k]);
      glimpses[k] = seen[k].second;
    });
    rows.each_of(unplaced(), [&](int k) {
      rows.set(targets, k, -1 - global_slot(rows.at(words, k), rows.at(seen_keys, k), tally));
    });
    return targets;
  }

  template <class Rows>
  STEPPE_PORTABLE void fold_batch(Rows rows, Cache mine, Tally& tally) const {
    typename Rows::template Of<uint64_t> glimpses{};
    auto const all_targets = find_targets(rows, mine, glimpses, tally);
    STEPPE_NO_UNROLL
    for (int s = 0; s < step_count; ++s) {
      Step const step = steps[s];
      rows = rows.anew();
      typename Rows::template Of<int> targets;
      rows.each([&](int k) { targets[k] = exec::opaque(all_targets[k]); });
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
      fold_rows<IsPlain>(step, rows, targets, glimpses, with_state, [&] { return by_row[s]; });
      glimpses = {};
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
        state_at(step.first_word)
            .template merge<IsPlain>(step, mine.state(replica, step.first_word),
                                     [&] { return by_row[s].ranking; });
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

template <bool IsHashed>
void launch_accumulate(exec::Call const& call, Accumulation const& work) {
  int64_t const rows = work.input.row_count;
  exec::Grid const grid{divide_up(rows, work.rows_per_team), rows * 8 * (1 + work.step_count),
                        most_cache_bytes - work.cache.bytes()};
  if (work.are_steps_plain) {
    exec::launch(call, grid, Accumulate<IsHashed, true>{work});
  } else {
    exec::launch(call, grid, Accumulate<IsHashed, false>{work});
  }
}

}  // namespace steppe::aggregate
