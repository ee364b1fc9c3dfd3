#include "aggregate/engine.hpp"

#include <algorithm>

#include "aggregate/partition.hpp"
#include "aggregate/plan.hpp"
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "keys/distinct.hpp"

namespace steppe::aggregate {
namespace {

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
  Progress* progress;
  int32_t word_count;
  exec::Descriptors<uint64_t*, 16> words;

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
    constexpr int chunk = 128;
    int const chunks = divide_up(count, +chunk);
    team.for_each_warp(word_count * chunks, [&](auto warp, int item) {
      int const word = item / chunks;
      int const begin = item % chunks * chunk;
      uint64_t* const to = words[word] + scratch.first_group + begin;
      warp.template for_each<4>(
          lesser(count - begin, +chunk),
          [&](int i) { return exec::load(table.at(first + scratch.occupied[begin + i]) + word); },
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
                       static_cast<int16_t>(update.exponent), update.fold});
      state_words += update.word_count;
    }
  }
};

/// A table of up to this size is cleared while the sample is taken, and its groups are moved out
/// before the host knows their number. Each saves 4 µs on an H100.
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

/// One pass over the input with one table.
class Attempt {
 public:
  /// `ready` is zeroed memory for the table, if it is large enough.
  Attempt(exec::Call const& call, Workload const& workload, Buffer ready)
      : call_(call), workload_(workload) {
    int const stride = table_stride(workload.state_words);
    int64_t const capacity = table_capacity(workload.groups, workload.state_words);
    int64_t const bytes = 8 * capacity * stride + int64_t{sizeof(Progress)};
    storage_ = bytes <= ready.size() ? std::move(ready) : zeroed(call, bytes);
    table_ = {exec::writable<uint64_t>(storage_), static_cast<uint32_t>(capacity), stride};
    progress_ = reinterpret_cast<Progress*>(table_.slots + capacity * stride);
  }

  /// Returns the trouble, if any.
  uint32_t accumulate(Plan plan, Bitmap where, std::span<ByRow const> by_row) {
    keys::Reader const& reader = workload_.keys.reader();
    Setup setup = set_up(call_, workload_, plan);
    Input const given{workload_.row_count, where};
    std::optional<Partitioned> moved;
    if (setup.partitions_log2 > 0) {
      moved = partition(call_, reader, given, workload_.steps, setup.partitions_log2, progress_);
      if (!moved) setup = set_up(call_, workload_, Plan::cached);
    }
    std::span<Step const> const steps = moved ? moved->steps : workload_.steps;
    Buffer steps_storage;
    Buffer by_row_storage;
    exec::Mailbox report(call_, 2);
    (reader.is_hashed() ? accumulate_hashed : accumulate_packed)(
        call_, {reader,
                moved ? moved->input : given,
                setup.stretch_rows,
                static_cast<int32_t>(divide_up(given.row_count, setup.stretch_rows)),
                setup.cache,
                table_,
                progress_,
                static_cast<int32_t>(steps.size()),
                std::ranges::all_of(steps, is_plain, &Step::fold),
                {call_, steps, steps_storage},
                {call_, by_row, by_row_storage},
                report.words(),
                report.counters()});
    if (storage_.size() <= small_table_bytes) emitted_ = emit(table_.capacity);
    report.wait_for(2);
    group_count_ = report[0];
    return static_cast<uint32_t>(report[1]);
  }

  /// After an `accumulate` with no trouble.
  [[nodiscard]] Groups groups() {
    if (!emitted_) return emit(group_count_);
    emitted_->count = group_count_;
    emitted_->keys = emitted_->keys.slice(0, 8 * group_count_);
    for (Buffer& words : emitted_->words) words = words.slice(0, 8 * group_count_);
    return std::move(*emitted_);
  }

 private:
  [[nodiscard]] Groups emit(int64_t room) const {
    Groups groups = allocate_groups(call_, room, workload_.state_words);
    std::vector<uint64_t*> words{exec::writable<uint64_t>(groups.keys)};
    for (Buffer const& buffer : groups.words) words.push_back(exec::writable<uint64_t>(buffer));
    Buffer storage;
    exec::launch(
        call_, {divide_up(int64_t{table_.capacity}, EmitGroups::tile_slots), storage_.size()},
        EmitGroups{table_, progress_, static_cast<int32_t>(words.size()), {call_, words, storage}});
    return groups;
  }

  exec::Call const& call_;
  Workload const& workload_;
  Buffer storage_;
  keys::Table table_{};
  Progress* progress_;
  int64_t group_count_ = 0;
  std::optional<Groups> emitted_;
};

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

  Workload workload{rows, request.cardinality.value_or(1), {}, program.steps, program.state_words,
                    keys};
  Buffer ready;
  if (!request.cardinality && keys.reader().part_count > 0) {
    workload.sample = keys::sample_keys(call, keys, request.where,
                                        [&] { ready = zeroed(call, small_table_bytes); });
    workload.groups = estimate_groups(call, keys, request.where, *workload.sample);
  }
  workload.groups = std::clamp<int64_t>(workload.groups, 1, std::min(rows, most_groups));

  // A wrong estimate costs one pass, cut short, and one read of the keys for a good one.
  while (true) {
    uint32_t trouble = 0;
    {
      Attempt attempt(call, workload, std::exchange(ready, {}));
      trouble = attempt.accumulate(request.forced_plan.value_or(choose_plan(workload)),
                                   request.where, program.by_row);
      if (trouble == 0) return attempt.groups();
    }
    if (trouble != Progress::table_is_full) {
      keys.recover(trouble & ~Progress::table_is_full);
    } else if (workload.groups < most_groups) {
      int64_t const counted = keys::estimate_distinct(call, keys, request.where);
      workload.groups = std::min(std::max(counted, 2 * workload.groups), most_groups);
    } else {
      call.fail<OverflowError>("there are more than 2^30 groups");
    }
  }
}

}  // namespace steppe::aggregate
