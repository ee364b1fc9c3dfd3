// The one kernel that folds rows into groups, for every plan. engine.hpp explains the plans.
#pragma once

#include "aggregate/accumulation.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {

template <bool IsHashed, bool IsPlain>
struct Accumulate : Accumulation {
  /// On an H100, half the lanes with twice the rows each take 12% longer for few groups.
  static constexpr exec::Shape shape{.lanes = tuned(IsPlain ? 1024 : 512, 64), .resident_teams = 1};
  static constexpr int rows_per_lane = IsHashed ? 2 : 4;

  struct Scratch {
    exec::Line cache[most_cache_bytes / sizeof(exec::Line)];
  };

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    Tally tally;
    team.single([&] { tally.trouble = exec::load_fresh(&progress->trouble); });
    bool const is_in_vain = team.reduce(tally.trouble, exec::Max{}) != 0;
    int64_t const rows =
        input.starts != nullptr ? input.starts[input.partition_count] : input.row_count;
    Cache const mine(cache, scratch.cache);
    int64_t const first = number * stretch_rows;
    if (!is_in_vain) fold_stretch(team, first, lesser(first + stretch_rows, rows), mine, tally);

    if (tally.trouble != 0) exec::atomic_or(&progress->trouble, tally.trouble);
    uint32_t const new_groups = team.sum(tally.new_groups);
    team.single([&] { exec::atomic_add(&progress->groups, new_groups); });
    if (!team.arrives_last(arrivals, team_count)) return;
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

  template <class Team>
  STEPPE_PORTABLE void fold_stretch(Team team, int64_t begin, int64_t end, Cache mine,
                                    Tally& tally) const {
    bool const caches = cache.cells > 0;
    while (begin < end) {
      // No key occurs in two partitions, so the cache starts afresh with each.
      int64_t const pause = caches ? lesser(end, partition_end(begin)) : end;
      if (caches) mine.clear(team);
      exec::for_each_batch<rows_per_lane>(team, begin, pause, [&](auto batch) {
        if (!batch.any(tally.trouble != 0)) fold_batch(batch, mine, tally);
      });
      if (caches) flush(team, mine, tally);
      begin = pause;
    }
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t partition_end(int64_t row) const {
    if (input.starts == nullptr) return input.row_count;
    return input.starts[1 + last_where(input.partition_count,
                                       [&](int p) { return input.starts[p] <= row; })];
  }

  [[nodiscard]] STEPPE_PORTABLE State<exec::InGlobal> global_state(int slot, int first_word) const {
    return {table.at(slot) + 1 + first_word, 1};
  }

  STEPPE_PORTABLE int global_slot(uint64_t word, Tally& tally) const {
    auto const found = table.template find_or_insert<IsHashed>(reader, word);
    tally.new_groups += found.is_new;
    if (found.slot < 0) tally.trouble |= Progress::table_is_full;
    return found.slot;
  }

  template <class Rows, class T>
  using Of = typename Rows::template Of<T>;

  /// The cell of each row's key, or 0.
  template <class Rows>
  STEPPE_PORTABLE auto find_cells(Rows rows, Of<Rows, uint64_t> const& words, Cache mine) const {
    int const row_bits = IsHashed ? reader.row_bits : 0;
    Of<Rows, int> cells;
    rows.each([&](int k) {
      cells[k] = mine.glance(words[k], row_bits);
      if (IsHashed && words[k] == keys::no_key) cells[k] = 0;
    });
    // Once the cache is full, the few keys that overflowed their bucket are not worth the search.
    uint32_t const unseen =
        rows.those([&](int k) { return cells[k] == 0 && words[k] != keys::no_key; });
    rows.each_of(mine.cells_in_use() < cache.cells ? unseen : 0, [&](int k) {
      rows.set(cells, k, mine.find_or_insert(rows.at(words, k), row_bits));
    });
    if constexpr (IsHashed) {
      rows.each_of(rows.those([&](int k) { return cells[k] != 0; }), [&](int k) {
        if (!reader.template same<true>(mine.key(rows.at(cells, k)), rows.at(words, k)))
          rows.set(cells, k, 0);
      });
    }
    return cells;
  }

  /// The slot of each row in `wanted`, or -1 if the table is full. Where a slot's first word came
  /// with its key, that goes to `glimpses`.
  template <class Rows>
  STEPPE_PORTABLE auto find_slots(Rows rows, Of<Rows, uint64_t> const& words, uint32_t wanted,
                                  Of<Rows, uint64_t>& glimpses, Tally& tally) const {
    Of<Rows, int> slots;
    Of<Rows, exec::Pair> homes{};
    rows.each([&](int k) {
      slots[k] = table.home(words[k]);
      if (wanted >> k & 1) homes[k] = exec::peek_pair(table.at(slots[k]));
    });
    Of<Rows, uint64_t> seen;
    rows.each([&](int k) {
      seen[k] = homes[k].first;
      if (!IsHashed && seen[k] == words[k]) glimpses[k] = homes[k].second;
    });
    if (!table.probe(rows, wanted, words, IsHashed ? reader.row_bits : 0, slots, seen)) {
      tally.trouble |= Progress::table_is_full;
      return slots;
    }
    uint32_t const are_new = wanted & rows.those([&](int k) { return seen[k] == keys::no_key; });
    tally.new_groups += exec::count_ones(are_new);
    if constexpr (IsHashed) {
      rows.each_of(wanted & ~are_new, [&](int k) {
        uint64_t const word = rows.at(words, k);
        if (!reader.template same<true>(rows.at(seen, k), word))
          rows.set(slots, k, global_slot(word, tally));
      });
    }
    return slots;
  }

  /// For each row: a replica in the cache, counted from 1; a slot of the table, counted down from
  /// -1; or 0 for none.
  template <class Rows>
  STEPPE_PORTABLE auto find_targets(Rows rows, Cache mine, Of<Rows, uint64_t>& glimpses,
                                    Tally& tally) const {
    auto const words = input.template key_words<IsHashed>(reader, rows, tally.trouble);
    Of<Rows, int> targets{};
    if (cache.cells > 0) {
      auto const cells = find_cells(rows, words, mine);
      rows.each([&](int k) { targets[k] = greater(mine.replica(cells[k], rows.lane), 0); });
    }
    uint32_t const misses =
        rows.those([&](int k) { return targets[k] == 0 && words[k] != keys::no_key; });
    if (!rows.any(misses != 0)) return targets;
    auto const slots = find_slots(rows, words, misses, glimpses, tally);
    rows.each([&](int k) { targets[k] = misses >> k & 1 ? -1 - slots[k] : targets[k]; });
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
    team.sync();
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
        merge([&](int word) { return mine.state(kept, word); }, kept - (1 << half_log2));
      });
      team.sync();
    }
    team.for_each(cells, [&](int i) {
      if (tally.trouble != 0) return;
      uint64_t const word = mine.key(i + 1);
      int const slot = global_slot(word, tally);
      if (slot >= 0)
        merge([&](int first_word) { return global_state(slot, first_word); },
              mine.replica(i + 1, 0));
    });
    team.sync();
  }
};

template <bool IsHashed>
void launch_accumulate(exec::Call const& call, Accumulation const& work) {
  int64_t const rows = work.input.row_count;
  exec::Grid const grid{work.team_count, rows * 8 * (1 + work.step_count),
                        most_cache_bytes - work.cache.bytes()};
  if (work.are_steps_plain) {
    exec::launch(call, grid, Accumulate<IsHashed, true>{work});
  } else {
    exec::launch(call, grid, Accumulate<IsHashed, false>{work});
  }
}

}  // namespace steppe::aggregate
