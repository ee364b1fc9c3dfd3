#include "select/buckets.hpp"

#include <algorithm>
#include <bit>

#include "exec/atomics.hpp"
#include "exec/launch.hpp"

namespace steppe::select {
namespace {

/// Two buckets are in the cache at a time, as teams move from one to the next.
constexpr int64_t bucket_bytes = tuned<int64_t>(8 << 20, 256);
constexpr int bucket_tile_rows = tuned(8192, 200);
constexpr int most_buckets = tuned(511, 15);

/// The indices, sorted by bucket within each tile. Rows with no source come last, as one more
/// bucket.
struct Sorted {
  uint32_t* rows;   ///< counted from the start of their bucket
  uint16_t* slots;  ///< for each index, its place in its tile
  uint16_t* ends;   ///< for each bucket and then each tile, the slot after its last
  int64_t index_count;
  int32_t tile_count;
  int32_t bucket_count;  ///< with the one for missing rows
  int32_t bucket_log2;

  [[nodiscard]] STEPPE_PORTABLE int rows_in(int64_t tile) const {
    return static_cast<int>(
        lesser<int64_t>(index_count - tile * bucket_tile_rows, bucket_tile_rows));
  }

  [[nodiscard]] STEPPE_PORTABLE uint16_t* end_of(int bucket, int64_t tile) const {
    return ends + int64_t{bucket} * tile_count + tile;
  }
};

struct SortTiles {
  static constexpr exec::Shape shape{.lanes = tuned(512, 64), .resident_teams = 3};
  struct Scratch {
    uint32_t rows[bucket_tile_rows];
    uint32_t next_slot[most_buckets + 1];
  };

  IndexMap map;
  int64_t* alarm;
  Sorted sorted;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * bucket_tile_rows;
    int const count = sorted.rows_in(tile);
    auto const take_slot = [&](int64_t row) {
      int64_t const bucket = row < 0 ? sorted.bucket_count - 1 : row >> sorted.bucket_log2;
      return exec::atomic_add<exec::InScratch>(scratch.next_slot + bucket, 1);
    };
    team.for_each(sorted.bucket_count, [&](int bucket) { scratch.next_slot[bucket] = 0; });
    team.sync();
    map.for_each<8>(team, first, count, alarm, [&](int, int64_t row) { take_slot(row); });
    team.sync();
    team.template scan<1>(
        sorted.bucket_count, [&](int bucket) { return scratch.next_slot[bucket]; },
        [](int, uint32_t size) { return size; },
        [&](int bucket, uint32_t size, uint32_t before) {
          scratch.next_slot[bucket] = before;
          *sorted.end_of(bucket, tile) = static_cast<uint16_t>(before + size);
        });
    team.sync();
    map.for_each<8>(team, first, count, nullptr, [&](int i, int64_t row) {
      uint32_t const slot = take_slot(row);
      scratch.rows[slot] = static_cast<uint32_t>(row) & exec::low_bits(sorted.bucket_log2);
      exec::store(sorted.slots + first + i, static_cast<uint16_t>(slot));
    });
    team.sync();
    team.for_each(count, [&](int i) { exec::store(sorted.rows + first + i, scratch.rows[i]); });
  }
};

using Leaves = exec::Descriptors<Leaf, 16>;

/// Runs leaf by leaf and bucket by bucket. A warp takes one tile's indices into the bucket.
struct GatherBuckets {
  static constexpr exec::Shape shape{.resident_teams = 8};
  static constexpr int tiles_per_team = tuned(8, 3);
  struct Scratch {};

  Sorted sorted;
  Leaves leaves;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& /*scratch*/) const {
    JobTile const group(number, divide_up(sorted.tile_count, +tiles_per_team));
    JobTile const of_leaf(group.job, sorted.bucket_count);
    Leaf const leaf = leaves[of_leaf.job];
    int const bucket = of_leaf.tile;
    int const first_tile = group.tile * tiles_per_team;
    team.for_each_warp(
        lesser(sorted.tile_count - first_tile, +tiles_per_team), [&](auto warp, int i) {
          int64_t const tile = first_tile + i;
          int const begin = bucket > 0 ? exec::load(sorted.end_of(bucket - 1, tile)) : 0;
          int const count = exec::load(sorted.end_of(bucket, tile)) - begin;
          with_width(leaf.width_log2, [&]<class T>(T) {
            move<T>(warp, leaf, bucket, tile * bucket_tile_rows + begin, count);
          });
        });
  }

  template <class T, class Warp>
  STEPPE_PORTABLE void move(Warp warp, Leaf leaf, int bucket, int64_t first, int count) const {
    T* const to = exec::opaque(static_cast<T*>(leaf.to) + first);
    if (bucket == sorted.bucket_count - 1) {
      return warp.for_each(count, [&](int i) { exec::store(to + i, filled_with<T>(leaf.fill)); });
    }
    T const* const from =
        exec::opaque(static_cast<T const*>(leaf.from) + (int64_t{bucket} << sorted.bucket_log2));
    uint32_t const* const rows = exec::opaque(sorted.rows + first);
    warp.template for_each<4>(
        count, [&](int i) { return exec::load_once(rows + i); },
        [&](int, uint32_t row) { return exec::load(from + row); },
        [&](int i, T value) { exec::store(to + i, value); });
  }
};

struct RestoreOrder {
  static constexpr exec::Shape shape{.lanes = tuned(512, 64), .resident_teams = 3};
  struct Scratch {
    uint64_t values[bucket_tile_rows];
  };

  Sorted sorted;
  int32_t leaf_count;
  Leaves leaves;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    JobTile const at(number, leaf_count);  // a tile's leaves run together, and share its slots
    Leaf const leaf = leaves[at.tile];
    int64_t const first = int64_t{at.job} * bucket_tile_rows;
    int const count = sorted.rows_in(at.job);
    uint16_t const* const slots = exec::opaque(sorted.slots + first);
    with_width(leaf.width_log2, [&]<class T>(T) {
      // Values too wide for the scratch go in two halves.
      using Part = std::conditional_t<std::is_integral_v<T>, T, uint64_t>;
      constexpr int parts = std::is_integral_v<T> ? 1 : 2;
      auto* const staged = reinterpret_cast<Part*>(scratch.values);
      for (int part = 0; part < parts; ++part) {
        Part* const values = exec::opaque(static_cast<Part*>(leaf.to) + first * parts + part);
        team.template for_each<8>(
            count, [&](int i) { return exec::load_once(values + i * parts); },
            [&](int i, Part value) { staged[i] = value; });
        team.sync();
        team.template for_each<16>(
            count, [&](int i) { return exec::load(slots + i); },
            [&](int i, uint16_t slot) { exec::store(values + i * parts, staged[slot]); });
        if (part + 1 < parts) team.sync();
      }
    });
  }
};

}  // namespace

bool fits_buckets(Leaf const& leaf, int64_t source_rows) {
  return leaf.kind == Leaf::Kind::values &&
         source_rows << leaf.width_log2 <= 2 * bucket_bytes * most_buckets;
}

bool gather_by_buckets(exec::Call const& call, IndexMap const& map, int64_t* alarm,
                       std::span<Leaf const> leaves) {
  if (leaves.empty()) return true;
  int const widest_log2 = std::ranges::max(leaves, {}, &Leaf::width_log2).width_log2;
  int bucket_log2 = std::countr_zero(uint64_t{bucket_bytes}) - widest_log2;
  auto const bucket_count = [&] { return divide_up(map.source_rows, int64_t{1} << bucket_log2); };
  if (bucket_count() > most_buckets) ++bucket_log2;

  int64_t const tiles = divide_up(map.count, bucket_tile_rows);
  int64_t const buckets = bucket_count() + 1;
  Buffer const scratch = call.try_allocate(map.count * 6 + tiles * buckets * 2);
  if (!scratch) return false;
  auto* const rows = exec::writable<uint32_t>(scratch);
  auto* const slots = reinterpret_cast<uint16_t*>(rows + map.count);
  Sorted const sorted{rows,
                      slots,
                      slots + map.count,
                      map.count,
                      static_cast<int32_t>(tiles),
                      static_cast<int32_t>(buckets),
                      bucket_log2};

  Buffer storage;
  Leaves const on_device(call, leaves, storage);
  auto const count = static_cast<int32_t>(leaves.size());
  exec::launch(call, {tiles, 0}, SortTiles{map, alarm, sorted});
  exec::launch(call, {count * buckets * divide_up(tiles, GatherBuckets::tiles_per_team), 0},
               GatherBuckets{sorted, on_device});
  exec::launch(call, {count * tiles, 0}, RestoreOrder{sorted, count, on_device});
  return true;
}

}  // namespace steppe::select
