#include "aggregate/engine.hpp"

#include <algorithm>
#include <variant>

#include "aggregate/partition.hpp"
#include "aggregate/plan.hpp"
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "keys/distinct.hpp"
#include "select/splicer.hpp"

namespace steppe::aggregate {
namespace {

/// With the bits of `Progress::trouble`.
constexpr uint32_t scratch_refused = 1U << 30;
constexpr uint32_t large_caches_refused = 1U << 28;

constexpr int64_t most_groups = int64_t{1} << 30;

/// Moves the table's groups into a dense array for each word.
struct EmitGroups {
  static constexpr exec::Shape shape{.resident_teams = 6};
  static constexpr int tile_slots = tuned(1024, 100);
  struct Scratch {
    uint64_t first_group;
    uint16_t occupied[tile_slots];
  };

  keys::Table table;
  States states;
  Progress* progress;
  int32_t word_count;
  Outlet output;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    auto const first = static_cast<int>(tile * tile_slots);
    int const count = team.template scan<4>(
        static_cast<int>(lesser<int64_t>(int64_t{table.capacity} - first, tile_slots)),
        [&](int i) { return exec::load(table.at(first + i)); },
        [](int, uint64_t word) { return static_cast<int>(word != keys::no_key); },
        [&](int i, uint64_t word, int before) {
          if (word != keys::no_key) scratch.occupied[before] = static_cast<uint16_t>(i);
        });
    if (count == 0) return;
    team.single([&] { scratch.first_group = exec::atomic_add(&progress->emitted, count); });
    team.sync();
    if (static_cast<int64_t>(scratch.first_group) + count > output.room) return;
    constexpr int chunk = 128;
    int const chunks = divide_up(count, +chunk);
    team.for_each_warp(word_count * chunks, [&](auto warp, int item) {
      int const word = item / chunks;
      int const begin = item % chunks * chunk;
      uint64_t* const to = output.words[word] + scratch.first_group + begin;
      warp.template for_each<4>(
          lesser(count - begin, +chunk),
          [&](int i) {
            int const slot = first + scratch.occupied[begin + i];
            return exec::load(word == 0 ? table.at(slot) : states.at(slot) + word - 1);
          },
          [&](int i, uint64_t value) { to[i] = value; });
    });
  }
};

/// The updates, as kernels take them.
struct Program {
  std::vector<Step> steps;
  std::vector<ByRow> by_row;
  int state_words = 0;

  explicit Program(std::span<Update const> updates) {
    for (Update const& update : updates) {
      if (update.fold == Fold::best_row || update.fold == Fold::merge_moments) {
        by_row.resize(steps.size());
        by_row.push_back({update.ranking, update.summaries});
      }
      steps.push_back({update.operand, update.present, nullptr, state_words,
                       static_cast<int16_t>(update.word_count),
                       static_cast<int16_t>(update.exponent), update.fold, 0, state_words});
      state_words += update.word_count;
    }
  }
};

/// A GPU clears this much while the host reads the sample, in case the table is no larger, and
/// moves such a table's groups out before the host knows their number.
constexpr int64_t small_table_bytes = tuned(1 << 20, 1024);

Buffer zeroed(exec::Call const& call, int64_t bytes) {
  Buffer buffer = call.allocate(bytes);
  exec::clear(call, buffer);
  return buffer;
}

Groups allocate_groups(exec::Call const& call, int64_t count, int state_words) {
  auto words = call.allocate_all(std::vector<int64_t>(state_words + 1, 8 * count));
  Buffer keys = std::move(words.back());
  words.pop_back();
  return {count, std::move(keys), std::move(words)};
}

/// Groups that have yet to be filled, as kernels take them.
struct Room {
  Groups groups;
  Buffer storage;
  Outlet output;

  Room(exec::Call const& call, int64_t count, int state_words)
      : groups(allocate_groups(call, count, state_words)),
        output{{call, addresses(), storage}, count} {}

  [[nodiscard]] std::vector<uint64_t*> addresses() const {
    std::vector<uint64_t*> all{exec::writable<uint64_t>(groups.keys)};
    for (Buffer const& words : groups.words) all.push_back(exec::writable<uint64_t>(words));
    return all;
  }

  /// Results keep these buffers alive, so where the estimate was far too high they are copied.
  Groups first(exec::Call const& call, int64_t count) && {
    int64_t const spare_bytes = 8 * (groups.count - count) * (1 + std::ssize(groups.words));
    bool const is_wasteful = 2 * count < groups.count && spare_bytes > small_table_bytes;
    Groups kept{count, {}, std::vector<Buffer>(groups.words.size())};
    select::Splicer splicer;
    auto const keep = [&](Buffer const& from, Buffer& to) {
      if (!is_wasteful) {
        to = from.slice(0, 8 * count);
        return;
      }
      splicer.start(to, 8);
      splicer.append_bytes(from.data(), 8 * count);
    };
    keep(groups.keys, kept.keys);
    for (std::size_t i = 0; i < kept.words.size(); ++i) keep(groups.words[i], kept.words[i]);
    if (is_wasteful) splicer.run(call);
    return kept;
  }
};

/// One pass over the input with one table: the groups, or the trouble. `memory` is zeroed, and
/// holds the table if it is large enough.
std::variant<Groups, uint32_t> attempt(exec::Call const& call, Workload const& workload, Plan plan,
                                       Bitmap where, std::span<ByRow const> by_row, Buffer memory) {
  auto const [setup, layout, team_count, large_caches_bytes, settled_room] =
      draw_up(workload, plan);
  int64_t const table_bytes = layout.bytes();
  if (memory.size() < table_bytes) {
    memory = {};
    memory = zeroed(call, table_bytes);
  }
  auto* const words = exec::writable<uint64_t>(memory);
  keys::Table const table{words, static_cast<uint32_t>(layout.slots), layout.key_stride,
                          setup.settling_rounds > 0 ? setup.partitions_log2 : 0};
  States const states{words + layout.first_state, static_cast<uint32_t>(layout.state_stride)};
  auto* const progress = reinterpret_cast<Progress*>(words + layout.end);

  std::optional<Room> room;
  bool const emits_early = table_bytes <= small_table_bytes || settled_room > 0;
  if (emits_early)
    room.emplace(call, settled_room > 0 ? settled_room : layout.slots, workload.state_words);

  keys::Reader const& reader = workload.keys.reader();
  Input const given{workload.row_count, where};
  std::optional<Partitioned> moved;
  if (setup.partitions_log2 > 0) {
    moved = partition(call, workload.keys, given, workload.steps, setup.partitions_log2, progress);
    if (!moved) return scratch_refused;
  }
  std::vector<Step> const steps =
      placed_in_cache(moved ? moved->steps : workload.steps, workload, setup);
  Buffer steps_storage;
  Buffer by_row_storage;
  Outlet output{{call, std::span<uint64_t* const>{}, steps_storage}, 0};
  if (room) output = room->output;
  Buffer large_caches = large_caches_bytes > 0 ? call.try_allocate(large_caches_bytes) : Buffer{};
  if (large_caches_bytes > 0 && !large_caches) return large_caches_refused;
  exec::Mailbox report(call, 2);
  (reader.is_hashed() ? accumulate_hashed : accumulate_packed)(
      call, {setup,
             reader,
             moved ? moved->input : given,
             static_cast<int32_t>(team_count),
             output,
             table,
             states,
             progress,
             exec::writable<exec::Line>(large_caches),
             static_cast<int32_t>(steps.size()),
             std::ranges::all_of(steps, is_plain, &Step::fold),
             {call, steps, steps_storage},
             {call, by_row, by_row_storage},
             report.words(),
             report.counters()});
  moved.reset();
  large_caches = {};

  auto const emit = [&] {
    exec::launch(call, {divide_up(int64_t{table.capacity}, EmitGroups::tile_slots), table_bytes},
                 EmitGroups{table, states, progress, workload.state_words + 1, room->output});
  };
  if (emits_early) emit();
  report.wait_for(2);
  int64_t const count = report[0];
  if (report[1] != 0) return static_cast<uint32_t>(report[1]);
  if (!emits_early) {
    room.emplace(call, count, workload.state_words);
    emit();
  }
  if (count > room->output.room) return Progress::table_is_full;
  return std::move(*room).first(call, count);
}

/// Reads no more of the keys than the sample leaves in doubt.
int64_t estimate_groups(exec::Call& call, keys::Keys& keys, Bitmap where,
                        keys::Sample const& sample) {
  if (sample.distinct) return *sample.distinct;
  constexpr int64_t least_extrapolated_rows = tuned(4 << 20, 20'000);
  bool const looks_even =
      sample.hot_share == 0 && sample.repeat_share == 0 && sample.live_share > 0.25;
  return looks_even && keys.row_count() >= least_extrapolated_rows
             ? keys::extrapolate_distinct(call, keys, where, sample.live_share)
             : keys::estimate_distinct(call, keys, where);
}

}  // namespace

Groups fold_groups(exec::Call& call, keys::Keys& keys, Request const& request) {
  Program const program(request.updates);
  int64_t const rows = keys.row_count();
  if (rows == 0) return allocate_groups(call, 0, program.state_words);

  Workload workload{rows,
                    request.cardinality.value_or(1),
                    {},
                    program.steps,
                    program.state_words,
                    keys,
                    !call.device().is_host(),
                    call.driver().processor_count()};
  Buffer ready;
  if (!request.cardinality && keys.reader().part_count > 0) {
    workload.sample = keys::sample_keys(call, keys, request.where, [&] {
      if (workload.has_lanes) ready = zeroed(call, small_table_bytes);
    });
    workload.groups = estimate_groups(call, keys, request.where, *workload.sample);
  }
  workload.groups = std::clamp<int64_t>(workload.groups, 1, std::min(rows, most_groups));

  // A wrong estimate costs one pass, cut short, and one read of the keys for a good one.
  std::optional<Plan> forced_plan = request.forced_plan;
  while (true) {
    auto outcome = attempt(call, workload, forced_plan ? *forced_plan : choose_plan(workload),
                           request.where, program.by_row, std::exchange(ready, {}));
    if (auto* const groups = std::get_if<Groups>(&outcome)) return std::move(*groups);
    uint32_t const trouble = std::get<uint32_t>(outcome);
    if (trouble == scratch_refused) {
      forced_plan = Plan::cached;
    } else if (trouble == large_caches_refused) {
      workload.may_enlarge_caches = false;
    } else if ((trouble & long_addend) != 0) {
      workload.may_shorten_sums = false;
    } else if (trouble != Progress::table_is_full) {
      keys.recover(trouble & ~Progress::table_is_full);
    } else if (workload.groups < most_groups) {
      // The estimate may have been right, and the keys chosen to crowd one stretch of the table.
      keys.reseed();
      workload.is_estimate_trusted = false;
      int64_t const counted = keys::estimate_distinct(call, keys, request.where);
      workload.groups = std::min(std::max(counted, workload.groups * 9 / 8 + 1), most_groups);
    } else {
      call.fail<OverflowError>("there are more than 2^30 groups");
    }
  }
}

}  // namespace steppe::aggregate
