// The one kernel that folds rows into groups, for every plan. engine.hpp explains the plans.
#pragma once

#include "aggregate/accumulation.hpp"
#include "exec/launch.hpp"
#include "keys/memo.hpp"

namespace steppe::aggregate {

/// The common jobs get a kernel with nothing else in it, as 1,024 lanes have few registers each.
enum class Repertoire : uint8_t { plain, plain_partitioned, plain_with_memos, any };

template <bool IsHashed, Repertoire Kind>
struct Accumulate : Accumulation {
  static constexpr bool runs_plain = Kind != Repertoire::any;
  /// On an H100, half the lanes with twice the rows each take 12% longer for few groups.
  static constexpr exec::Shape shape{.lanes = tuned(runs_plain ? 1024 : 512, 64),
                                     .resident_teams = 1};
  /// With memos, a second row takes a quarter longer: the first one's text has left the cache.
  static constexpr int rows_per_lane = !IsHashed ? 4 : Kind == Repertoire::plain_with_memos ? 1 : 2;

  struct Scratch {
    exec::Line cache[most_cache_bytes / sizeof(exec::Line)];
  };

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    Tally tally;
    team.single([&] { tally.trouble = exec::load_fresh(&progress->trouble); });
    bool const is_in_vain = team.reduce(tally.trouble, exec::Max{}) != 0;
    bool const is_large = Team::lanes == 1 && large_caches != nullptr;
    Cache const mine(cache,
                     is_large ? large_caches + number * (cache.bytes() / 16) : scratch.cache);
    if (!is_in_vain) {
      fold_stretch(team, stretch_start(number), stretch_start(number + 1), mine, tally);
    }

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

  [[nodiscard]] STEPPE_PORTABLE bool is_partitioned() const {
    return Kind == Repertoire::any ? input.starts != nullptr
                                   : Kind == Repertoire::plain_partitioned;
  }

  [[nodiscard]] STEPPE_PORTABLE int rounds() const {
    return !IsHashed && is_partitioned() ? settling_rounds : 0;
  }

  struct Span {
    int64_t begin;
    int64_t end;
  };

  [[nodiscard]] STEPPE_PORTABLE Span partition_around(int64_t row) const {
    int const found =
        last_where(input.partition_count, [&](int p) { return input.starts[p] <= row; });
    return {input.starts[found], input.starts[found + 1]};
  }

  /// Only a partition that one team has whole can settle, so teams share only the very large.
  [[nodiscard]] STEPPE_PORTABLE int64_t stretch_start(int64_t number) const {
    int64_t const row = number * stretch_rows;
    int64_t const rows = is_partitioned() ? input.starts[input.partition_count] : input.row_count;
    if (row >= rows || rounds() == 0) return lesser(row, rows);
    Span const around = partition_around(row);
    return around.end - around.begin <= 2 * stretch_rows ? around.begin : row;
  }

  template <class Team>
  STEPPE_PORTABLE void fold_stretch(Team team, int64_t begin, int64_t end, Cache mine,
                                    Tally& tally) const {
    bool const caches = cache.cells > 0;
    for (int round = 0; begin < end;) {
      // No key occurs in two partitions, so the cache starts afresh with each.
      Span const around = caches && is_partitioned() ? partition_around(begin) : Span{begin, end};
      int64_t const pause = lesser(end, around.end);
      bool const is_whole = rounds() > 0 && around.begin == begin && around.end == pause;
      if (caches) mine.clear(team);
      exec::for_each_batch<rows_per_lane>(team, begin, pause, [&](auto batch) {
        if (!batch.any(tally.trouble != 0)) fold_batch<Team::lanes == 1>(batch, round, mine, tally);
      });
      if (caches) {
        fold_replicas(team, mine);
        // A row misses the cache only once that is full.
        if (is_whole && mine.cells_in_use() < cache.cells) {
          settle(team, mine, tally);
        } else {
          flush(team, mine, tally);
        }
        team.sync();
      }
      if (!is_partitioned()) return;
      if (++round < rounds()) continue;
      round = 0;
      begin = pause;
    }
  }

  [[nodiscard]] STEPPE_PORTABLE State<exec::InGlobal> global_state(int slot, int first_word) const {
    return {states.at(slot) + first_word, 1};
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
  template <bool IsAlone, class Rows>
  STEPPE_PORTABLE auto find_cells(Rows rows, Of<Rows, uint64_t> const& words, Cache mine) const {
    int const row_bits = IsHashed ? reader.row_bits : 0;
    if (IsAlone && large_caches != nullptr) {
      rows.each([&](int k) { mine.prefetch_entry(words[k], row_bits); });
      rows.each([&](int k) { mine.prefetch_cell(words[k], row_bits); });
    }
    Of<Rows, int> cells;
    rows.each([&](int k) {
      cells[k] =
          IsAlone ? mine.find_or_insert_alone(words[k], row_bits) : mine.glance(words[k], row_bits);
      if (IsHashed && words[k] == keys::no_key) cells[k] = 0;
    });
    if constexpr (!IsAlone) {
      uint32_t const unseen =
          rows.those([&](int k) { return cells[k] == 0 && words[k] != keys::no_key; });
      rows.each_of(mine.is_open() ? unseen : 0, [&](int k) {
        rows.set(cells, k, mine.find_or_insert(rows.at(words, k), row_bits));
      });
    }
    if constexpr (IsHashed) {
      uint32_t const collided = reader.differing(
          rows, rows.those([&](int k) { return cells[k] != 0; }),
          [&](int k) { return exec::Pair{mine.key(rows.at(cells, k)), rows.at(words, k)}; });
      if (collided != 0) rows.each([&](int k) { cells[k] = collided >> k & 1 ? 0 : cells[k]; });
    }
    return cells;
  }

  /// The slot of each row in `wanted`, or -1 if the table is full. Where a slot's first word came
  /// with its key, that goes to `glimpses`.
  template <bool IsAlone, class Rows>
  STEPPE_PORTABLE auto find_slots(Rows rows, Of<Rows, uint64_t> const& words, uint32_t wanted,
                                  Of<Rows, uint64_t>& glimpses, Tally& tally) const {
    Of<Rows, int> slots;
    Of<Rows, exec::Pair> homes{};
    rows.each([&](int k) {
      slots[k] = table.home(words[k], IsHashed ? reader.row_bits : 0);
      if ((wanted >> k & 1) == 0) return;
      uint64_t const* const home = table.at(slots[k]);
      homes[k] = IsHashed ? exec::Pair{exec::peek(home), 0} : exec::peek_pair(home);
    });
    Of<Rows, uint64_t> seen;
    rows.each([&](int k) {
      seen[k] = homes[k].first;
      if (!IsHashed && !IsAlone && seen[k] == words[k]) glimpses[k] = homes[k].second;
    });
    if (!table.probe(rows, wanted, words, IsHashed ? reader.row_bits : 0, slots, seen)) {
      tally.trouble |= Progress::table_is_full;
      return slots;
    }
    uint32_t const are_new = wanted & rows.those([&](int k) { return seen[k] == keys::no_key; });
    tally.new_groups += exec::count_ones(are_new);
    if constexpr (IsHashed) {
      rows.each_of(wanted, [&](int k) {
        uint64_t const word = rows.at(words, k);
        bool const is_new = (are_new >> k & 1) != 0;
        bool const is_matched = Kind != Repertoire::plain && has_memos &&
                                keys::Memo(states.at(rows.at(slots, k)) - keys::Memo::words)
                                    .write_or_match(reader.lone_text(word), is_new);
        if (is_new || is_matched) return;
        if (!reader.template same<true>(rows.at(seen, k), word))
          rows.set(slots, k, global_slot(word, tally));
      });
    }
    return slots;
  }

  /// For each row: a replica in the cache, counted from 1; a slot of the table, counted down from
  /// -1; or 0 for none.
  template <bool IsAlone, class Rows>
  STEPPE_PORTABLE auto find_targets(Rows rows, int round, Cache mine, Of<Rows, uint64_t>& glimpses,
                                    Tally& tally) const {
    auto words = input.template key_words<IsHashed>(reader, rows, is_partitioned(), tally.trouble);
    if (rounds() > 1) {
      rows.each([&](int k) {
        auto const other_bits = static_cast<uint32_t>(words[k]);
        if (keys::scaled(other_bits, rounds()) != static_cast<uint32_t>(round))
          words[k] = keys::no_key;
      });
    }
    auto targets = cache.cells > 0 ? find_cells<IsAlone>(rows, words, mine) : Of<Rows, int>{};
    if (IsAlone && rows.those([&](int k) { return targets[k] == 0; }) == 0) return targets;
    if (!IsAlone && cache.cells > 0) {
      rows.each([&](int k) { targets[k] = greater(mine.replica(targets[k], rows.lane), 0); });
    }
    uint32_t const misses =
        rows.those([&](int k) { return targets[k] == 0 && words[k] != keys::no_key; });
    if (!rows.any(misses != 0)) return targets;
    auto const slots = find_slots<IsAlone>(rows, words, misses, glimpses, tally);
    rows.each([&](int k) { targets[k] = misses >> k & 1 ? -1 - slots[k] : targets[k]; });
    return targets;
  }

  /// The same, by shortcuts if all rows have one. Otherwise the first that has none gets one, so
  /// that keys which cannot have any cost little.
  template <bool IsAlone, class Rows>
  STEPPE_PORTABLE auto reach_targets(Rows rows, int round, Cache mine, Of<Rows, uint64_t>& glimpses,
                                     Tally& tally) const {
    if constexpr (IsAlone && IsHashed) {
      bool const has_shortcuts = cache.shortcuts > 0 && rows.is_run();
      Of<Rows, int> targets;
      int const reached =
          has_shortcuts ? mine.shortcuts().follow(reader.parts[0], input.where, rows, targets) : 0;
      if (reached == Rows::size) return targets;
      targets = find_targets<IsAlone>(rows, round, mine, glimpses, tally);
      if (has_shortcuts && targets[reached] > 0)
        mine.shortcuts().add(reader.parts[0], rows.row(reached), targets[reached]);
      return targets;
    } else {
      return find_targets<IsAlone>(rows, round, mine, glimpses, tally);
    }
  }

  template <bool IsAlone, class Rows>
  STEPPE_PORTABLE void fold_batch(Rows rows, int round, Cache mine, Tally& tally) const {
    typename Rows::template Of<uint64_t> glimpses{};
    auto const all_targets = reach_targets<IsAlone>(rows, round, mine, glimpses, tally);
    STEPPE_NO_UNROLL
    for (int s = 0; s < step_count; ++s) {
      Step const step = steps[s];
      rows = rows.anew();
      typename Rows::template Of<int> targets;
      rows.each([&](int k) { targets[k] = exec::opaque(all_targets[k]); });
      if (is_partitioned() && step.present_bytes != nullptr) {
        rows.each([&](int k) { targets[k] *= exec::load(step.present_bytes + rows.row(k)); });
      } else if (!is_partitioned() && step.present.bytes != nullptr) {
        auto const present = rows.bits(step.present);
        rows.each([&](int k) { targets[k] = present[k] ? targets[k] : 0; });
      }
      auto const with_state = [&, cached = mine.state(0, step.first_cached_word)](int target,
                                                                                  auto visit) {
        if (target > 0) visit(State<exec::InScratch>{cached.first + target, cached.stride});
        if (target < 0) visit(global_state(-1 - target, step.first_word));
      };
      fold_rows<runs_plain, IsAlone>(
          step, rows, targets, glimpses, with_state, [&] { return by_row[s]; }, tally.trouble);
      glimpses = {};
    }
  }

  /// Folds `replica` into the state that `state_at(step)` gives for each step.
  template <class StateAt>
  STEPPE_PORTABLE void merge(StateAt state_at, Cache mine, int replica) const {
    STEPPE_NO_UNROLL
    for (int s = 0; s < step_count; ++s) {
      Step const step = steps[s];
      state_at(step).template merge<runs_plain>(step, mine.state(replica, step.first_cached_word),
                                                [&] { return by_row[s].ranking; });
    }
  }

  /// Folds each cell's replicas into its first, by halves.
  template <class Team>
  STEPPE_PORTABLE void fold_replicas(Team team, Cache mine) const {
    team.sync();
    for (int half_log2 = cache.replicas_log2 - 1; half_log2 >= 0; --half_log2) {
      team.for_each(mine.cells_in_use() << half_log2, [&](int i) {
        int const kept = mine.replica(1 + (i >> half_log2), i & ((1 << half_log2) - 1));
        merge([&](Step const& step) { return mine.state(kept, step.first_cached_word); }, mine,
              kept - (1 << half_log2));
      });
      team.sync();
    }
  }

  template <class Team>
  STEPPE_PORTABLE void flush(Team team, Cache mine, Tally& tally) const {
    team.for_each(mine.cells_in_use(), [&](int i) {
      // One lane has no others to hide its waits.
      if (int const later = i + 16; Team::lanes == 1 && later <= mine.cells_in_use()) {
        exec::prefetch(table.at(table.home(mine.key(later), reader.row_bits)));
      }
      int const slot = tally.trouble == 0 ? global_slot(mine.key(i + 1), tally) : -1;
      if (slot < 0) return;
      merge([&](Step const& step) { return global_state(slot, step.first_word); }, mine,
            mine.replica(i + 1, 0));
    });
  }

  template <class Team>
  STEPPE_PORTABLE void settle(Team team, Cache mine, Tally& tally) const {
    int const cells = mine.cells_in_use();
    int64_t first = 0;
    team.single([&] {
      first = static_cast<int64_t>(exec::atomic_add(&progress->emitted, cells));
      tally.new_groups += cells;
    });
    first = team.sum(first);
    if (first + cells > output.room) {
      tally.trouble |= Progress::table_is_full;
      return;
    }
    for (int word = 0; word <= cache.state_words; ++word) {
      uint64_t* const to = output.words[word] + first;
      team.for_each(cells, [&](int i) {
        to[i] = word == 0 ? mine.key(i + 1) : *mine.state(mine.replica(i + 1, 0), word - 1)[0];
      });
    }
  }
};

template <bool IsHashed>
void launch_accumulate(exec::Call const& call, Accumulation const& work) {
  int64_t const rows = work.input.row_count;
  exec::Grid const grid{work.team_count, rows * 8 * (1 + work.step_count),
                        most_cache_bytes - work.cache.bytes()};
  bool const is_partitioned = work.input.starts != nullptr;
  // Only hashed keys have memos, and they are seldom worth partitioning.
  constexpr auto for_many_groups =
      IsHashed ? Repertoire::plain_with_memos : Repertoire::plain_partitioned;
  if (!work.are_steps_plain || (IsHashed && is_partitioned)) {
    exec::launch(call, grid, Accumulate<IsHashed, Repertoire::any>{work});
  } else if (is_partitioned || work.has_memos) {
    exec::launch(call, grid, Accumulate<IsHashed, for_many_groups>{work});
  } else {
    exec::launch(call, grid, Accumulate<IsHashed, Repertoire::plain>{work});
  }
}

}  // namespace steppe::aggregate
