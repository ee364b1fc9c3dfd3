#include "aggregate/partition.hpp"

#include <map>
#include <tuple>

#include "exec/clear.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {
namespace {

constexpr int most_partitions = 1 << most_partitions_log2;

/// A column that moves with the keys. Bits become bytes, and row numbers become a column.
struct Carried {
  Operand from;
  std::byte* to;

  [[nodiscard]] STEPPE_PORTABLE int width() const {
    return from.number == Number::bit ? 1 : from.width;
  }
};

struct Partitioning {
  keys::Reader reader;
  Input input;
  int partitions_log2;
  uint64_t* sizes;    ///< zeroed
  uint64_t* cursors;  ///< zeroed
  int64_t* starts;
  Progress* progress;

  [[nodiscard]] STEPPE_PORTABLE int count() const { return 1 << partitions_log2; }

  [[nodiscard]] STEPPE_PORTABLE int partition_of(uint64_t word) const {
    return static_cast<int>(word >> (64 - partitions_log2));
  }

  /// Counts the rows of [begin, end) in each partition. Calls `visit(row - begin, word, the rows of
  /// its partition counted before it)` for every row.
  template <bool IsHashed, class Team, class Visit>
  STEPPE_PORTABLE void count_rows(Team team, int64_t begin, int64_t end, uint32_t* counts,
                                  Visit visit) const {
    team.for_each(count(), [&](int partition) { counts[partition] = 0; });
    team.sync();
    uint32_t trouble = 0;
    exec::for_each_batch<IsHashed ? 2 : 8>(team, begin, end, [&](auto rows) {
      auto const words = input.key_words<IsHashed>(reader, rows, false, trouble);
      rows.each([&](int k) {
        uint32_t const rank = words[k] == keys::no_key ? 0
                                                       : exec::atomic_add<exec::InScratch>(
                                                             counts + partition_of(words[k]), 1);
        if (rows.has(k)) visit(static_cast<int>(rows.row(k) - begin), words[k], rank);
      });
    });
    if (trouble != 0) exec::atomic_or(&progress->trouble, trouble);
    team.sync();
  }
};

template <bool IsHashed>
struct CountPartitions : Partitioning {
  static constexpr exec::Shape shape{.lanes = tuned(512, 64), .resident_teams = 2};
  struct Scratch {
    uint32_t counts[most_partitions];
  };

  int64_t rows_per_team;
  uint32_t* arrivals;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    int64_t const begin = number * rows_per_team;
    count_rows<IsHashed>(team, begin, lesser(begin + rows_per_team, input.row_count),
                         scratch.counts, [](int, uint64_t, uint32_t) {});
    team.for_each(count(), [&](int partition) {
      exec::atomic_add(sizes + partition, scratch.counts[partition]);
    });
    if (!team.arrives_last(arrivals, divide_up(input.row_count, rows_per_team))) return;
    int64_t const total = team.template scan<2>(
        count(),
        [&](int partition) { return static_cast<int64_t>(exec::load_fresh(sizes + partition)); },
        [](int, int64_t size) { return size; },
        [&](int partition, int64_t, int64_t before) { starts[partition] = before; });
    team.single([&] { starts[count()] = total; });
  }
};

template <bool IsHashed>
struct ScatterRows : Partitioning {
  static constexpr exec::Shape shape{.lanes = tuned(1024, 64), .resident_teams = 1};
  /// On an H100, two teams with tiles of half this size take half as long again for 2,048
  /// partitions.
  static constexpr int tile_rows = tuned(16384, 150);
  struct Scratch {
    uint64_t values[tile_rows];        ///< one column of the tile, in the order it came
    int64_t shifts[most_partitions];   ///< from a place in the sorted tile to one in the result
    uint32_t counts[most_partitions];  ///< then, where each partition starts in the sorted tile
    uint16_t sorted[tile_rows];        ///< the row at each place
    uint16_t labels[tile_rows];  ///< each row's rank in its partition; then, each place's partition
  };

  void* moved_keys;
  bool are_keys_narrow;
  int32_t carried_count;
  exec::Descriptors<Carried, 8> carried;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const begin = tile * tile_rows;
    auto const rows = static_cast<int>(lesser<int64_t>(input.row_count - begin, tile_rows));
    // The first column is on its way while the keys are sorted.
    if (Carried const next = carried[0]; carried_count > 0 && next.from.number < Number::bit) {
      auto const* const bytes =
          static_cast<std::byte const*>(next.from.values) + begin * next.from.width;
      team.for_each(rows * lesser(next.from.width, 16) / 64,
                    [&](int i) { exec::prefetch(bytes + 64 * i); });
    }
    int const live = sort(team, begin, rows, scratch);
    team.for_each(live, [&](int place) {
      uint64_t const word = scratch.values[scratch.sorted[place]];
      scratch.labels[place] = static_cast<uint16_t>(partition_of(word));
      int64_t const to = scratch.shifts[partition_of(word)] + place;
      if (are_keys_narrow) {
        static_cast<uint32_t*>(moved_keys)[to] =
            static_cast<uint32_t>(keys::unmix(word) ^ reader.seed);
      } else {
        static_cast<uint64_t*>(moved_keys)[to] = word;
      }
    });
    for (int c = 0; c < carried_count; ++c) {
      Carried const column = carried[c];
      team.sync();
      column.width() > 8 ? move_wide(team, column, begin, live, scratch)
                         : move(team, column, begin, rows, live, scratch);
    }
  }

  template <class Team>
  STEPPE_PORTABLE void move(Team team, Carried column, int64_t begin, int rows, int live,
                            Scratch& scratch) const {
    exec::for_each_batch<8>(team, begin, begin + rows, [&](auto batch) {
      auto const values = first_words(column.from, batch);
      batch.each([&](int k) {
        if (batch.has(k)) scratch.values[batch.row(k) - begin] = values[k];
      });
    });
    team.sync();
    exec::with_word_of(column.width(), [&]<class T>(T) {
      T* const to = reinterpret_cast<T*>(column.to);
      team.for_each(live, [&](int place) {
        to[scratch.shifts[scratch.labels[place]] + place] =
            static_cast<T>(scratch.values[scratch.sorted[place]]);
      });
    });
  }

  /// A tile of these does not fit in scratch, and writing them a word at a time would take twice as
  /// long as picking them out of the cache.
  template <class Team>
  STEPPE_PORTABLE void move_wide(Team team, Carried column, int64_t begin, int live,
                                 Scratch const& scratch) const {
    uint32_t const limbs = column.width() / 8;
    auto const* const from = static_cast<uint64_t const*>(column.from.values) + begin * limbs;
    auto* const to = reinterpret_cast<uint64_t*>(column.to);
    team.template for_each<8>(
        static_cast<int>(live * limbs),
        [&](uint32_t i) {
          return exec::load(from + (scratch.sorted[i / limbs] * limbs + i % limbs));
        },
        [&](uint32_t i, uint64_t word) {
          to[scratch.shifts[scratch.labels[i / limbs]] * limbs + i] = word;
        });
  }

  /// Fills all of the scratch but the later `labels`, and returns the rows that take part.
  template <class Team>
  STEPPE_PORTABLE int sort(Team team, int64_t begin, int rows, Scratch& scratch) const {
    count_rows<IsHashed>(team, begin, begin + rows, scratch.counts,
                         [&](int row, uint64_t word, uint32_t rank) {
                           scratch.values[row] = word;
                           scratch.labels[row] = static_cast<uint16_t>(rank);
                         });
    uint32_t const live = team.template scan<4>(
        count(), [&](int partition) { return scratch.counts[partition]; },
        [](int, uint32_t size) { return size; },
        [&](int partition, uint32_t size, uint32_t before) {
          scratch.counts[partition] = before;
          if (size == 0) return;
          auto const earlier = static_cast<int64_t>(exec::atomic_add(cursors + partition, size));
          scratch.shifts[partition] = starts[partition] + earlier - before;
        });
    team.sync();
    team.for_each(rows, [&](int row) {
      uint64_t const word = scratch.values[row];
      if (word == keys::no_key) return;
      scratch.sorted[scratch.counts[partition_of(word)] + scratch.labels[row]] =
          static_cast<uint16_t>(row);
    });
    team.sync();
    return static_cast<int>(live);
  }
};

/// The distinct columns that `steps` read, and where each goes.
class Cargo {
 public:
  explicit Cargo(std::span<Step const> steps) {
    for (Step const& step : steps) {
      if (step.fold != Fold::count) add(step.operand);
      if (step.present.bytes != nullptr) add(as_operand(step.present));
    }
  }

  [[nodiscard]] int64_t row_bytes() const {
    int64_t bytes = 0;
    for (Carried const& column : columns_) bytes += column.width();
    return bytes;
  }

  /// Of the columns as they came.
  [[nodiscard]] int64_t source_bits() const {
    int64_t bits = 0;
    for (auto const& [from, to] : columns_) {
      bits += from.number < Number::bit ? 8 * from.width : from.number == Number::bit ? 1 : 0;
    }
    return bits;
  }

  /// `memory` has room for `rows`, a multiple of 8, of each column.
  std::span<Carried const> place(std::byte* memory, int64_t rows) {
    for (Carried& column : columns_)
      column.to = std::exchange(memory, memory + rows * column.width());
    return columns_;
  }

  /// `step`, reading the partitioned columns.
  Step redirect(Step step) {
    if (step.fold != Fold::count) {
      Carried const& column = add(step.operand);
      Number const number =
          step.operand.number < Number::bit ? step.operand.number : Number::unsigned_integer;
      step.operand = {column.to, column.width(), number};
    }
    if (step.present.bytes != nullptr) {
      step.present_bytes = reinterpret_cast<uint8_t const*>(add(as_operand(step.present)).to);
    }
    return step;
  }

 private:
  static Operand as_operand(Bitmap bits) {
    return {bits.bytes, 1, Number::bit, static_cast<uint8_t>(bits.first_bit)};
  }

  Carried const& add(Operand from) {
    auto const [entry, is_new] = positions_.try_emplace(
        {from.values, from.width, from.number, from.first_bit}, columns_.size());
    if (is_new) columns_.push_back({from, nullptr});
    return columns_[entry->second];
  }

  std::vector<Carried> columns_;
  std::map<std::tuple<void const*, int32_t, Number, uint8_t>, std::size_t> positions_;
};

template <bool IsHashed>
void launch_both(exec::Call const& call, Partitioning const& work, uint32_t* arrivals,
                 void* moved_keys, bool are_keys_narrow, std::span<Carried const> carried) {
  int64_t const rows = work.input.row_count;
  int64_t const per_team =
      lesser<int64_t>(round_up(divide_up(rows, 2 * call.driver().processor_count()), 256), 1 << 30);
  Buffer storage;
  exec::launch(call, {divide_up(rows, per_team), rows * 8},
               CountPartitions<IsHashed>{work, per_team, arrivals});
  exec::launch(call, {divide_up(rows, ScatterRows<IsHashed>::tile_rows), rows * 32},
               ScatterRows<IsHashed>{work,
                                     moved_keys,
                                     are_keys_narrow,
                                     static_cast<int32_t>(carried.size()),
                                     {call, carried, storage}});
}

int moved_key_bytes(keys::Keys const& keys) { return keys.word_bits() <= 32 ? 4 : 8; }

}  // namespace

int64_t partitioned_row_bytes(keys::Keys const& keys, std::span<Step const> steps) {
  return moved_key_bytes(keys) + Cargo(steps).row_bytes();
}

int64_t read_row_bits(keys::Keys const& keys, std::span<Step const> steps) {
  return keys.least_row_bits() + Cargo(steps).source_bits();
}

std::optional<Partitioned> partition(exec::Call const& call, keys::Keys const& keys, Input input,
                                     std::span<Step const> steps, int partitions_log2,
                                     Progress* progress) {
  Cargo cargo(steps);
  int64_t const rows = round_up(input.row_count, 32);
  int const count = 1 << partitions_log2;
  int const key_bytes = moved_key_bytes(keys);
  // Three words for each partition, the end of the last, and a counter.
  int64_t const header_words = round_up(3 * count + 2, 32);
  Buffer storage = call.try_allocate(8 * header_words + rows * (key_bytes + cargo.row_bytes()));
  if (!storage) return std::nullopt;
  exec::clear(call, storage.slice(0, 8 * header_words));

  auto* const sizes = exec::writable<uint64_t>(storage);
  auto* const starts = reinterpret_cast<int64_t*>(sizes + count + count);
  auto* const arrivals = reinterpret_cast<uint32_t*>(starts + count + 1);
  auto* const moved_keys = reinterpret_cast<std::byte*>(sizes + header_words);
  bool const are_narrow = key_bytes == 4;
  keys::Reader const& reader = keys.reader();
  Partitioning const work{reader, input, partitions_log2, sizes, sizes + count, starts, progress};
  (reader.is_hashed() ? launch_both<true>
                      : launch_both<false>)(call, work, arrivals, moved_keys, are_narrow,
                                            cargo.place(moved_keys + rows * key_bytes, rows));

  Partitioned result{
      {input.row_count, {}, moved_keys, starts, count, are_narrow}, {}, std::move(storage)};
  for (Step const& step : steps) result.steps.push_back(cargo.redirect(step));
  return result;
}

}  // namespace steppe::aggregate
