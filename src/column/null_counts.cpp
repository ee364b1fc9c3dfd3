// Counts the nulls of many columns in one launch. Each bitmap is cut into tiles of equal size, so
// one long column and a thousand short ones keep the device equally busy.
#include "column/bitmap.hpp"
#include "exec/descriptors.hpp"
#include "exec/launch.hpp"
#include "exec/mailbox.hpp"

namespace steppe {
namespace {

struct CountedBitmap {
  Bitmap validity;
  int64_t row_count;
  int64_t first_tile;
};

struct CountValid {
  static constexpr exec::Shape shape{};
  static constexpr int tile_rows = tuned(1 << 18, 128);
  struct Scratch {};

  exec::Descriptors<CountedBitmap, 16> bitmaps;
  int64_t bitmap_count;
  int32_t* valid_in_tile;
  int64_t* valid_in_bitmap;
  uint32_t* arrivals;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const number =
        last_where(bitmap_count, [&](int64_t i) { return bitmaps[i].first_tile <= tile; });
    CountedBitmap const bitmap = bitmaps[number];
    int64_t const first_row = (tile - bitmap.first_tile) * tile_rows;
    auto const rows = static_cast<int>(lesser<int64_t>(bitmap.row_count - first_row, tile_rows));

    int32_t valid = 0;
    team.template for_each<4>(
        divide_up(rows, 32),
        [&](int i) { return bitmap.validity.word(first_row + i * 32, lesser(rows - i * 32, 32)); },
        [&](int, uint32_t word) { valid += exec::count_ones(word); });
    valid = team.sum(valid);
    team.single([&] { valid_in_tile[tile] = valid; });

    auto const tile_count = static_cast<int>(divide_up(bitmap.row_count, tile_rows));
    if (!team.arrives_last(arrivals + number, tile_count)) return;
    int64_t total = 0;
    team.for_each(tile_count,
                  [&](int i) { total += exec::load_fresh(valid_in_tile + bitmap.first_tile + i); });
    total = team.sum(total);
    team.single([&] { exec::post(valid_in_bitmap + number, total); });
  }
};

/// The nulls in each of `columns`, which have rows and a validity bitmap.
std::vector<int64_t> count_nulls(std::span<Column const> columns, Context const& context) {
  exec::Call call("null_count", context, columns.front().device());
  std::vector<CountedBitmap> bitmaps;
  exec::Grid grid{0, 0};
  for (Column const& column : columns) {
    call.expect_device("another column", column.device());
    call.read(column.data().validity);
    bitmaps.push_back({Bitmap::validity_of(column), column.row_count(), grid.tiles});
    grid.tiles += divide_up(column.row_count(), CountValid::tile_rows);
    grid.bytes += column.row_count() / 8;
  }

  Buffer const valid_in_tile = call.allocate(grid.tiles * int64_t{sizeof(int32_t)});
  Buffer storage;
  exec::Mailbox valid(call, std::ssize(bitmaps));
  exec::launch(call, grid,
               CountValid{{call, bitmaps, storage},
                          std::ssize(bitmaps),
                          exec::writable<int32_t>(valid_in_tile),
                          valid.words(),
                          valid.counters()});
  valid.wait_for(std::ssize(bitmaps));

  std::vector<int64_t> nulls;
  for (Column const& column : columns)
    nulls.push_back(column.row_count() - valid[std::ssize(nulls)]);
  return nulls;
}

}  // namespace

std::vector<int64_t> null_counts(std::span<Column const> columns, Context const& context) {
  std::vector<int64_t> nulls;
  std::vector<Column> uncounted;
  for (Column const& column : columns) {
    nulls.push_back(column.known_null_count());
    if (nulls.back() == ColumnData::unknown) uncounted.push_back(column);
  }
  if (uncounted.empty()) return nulls;

  std::vector<int64_t> const counted = count_nulls(uncounted, context);
  for (std::size_t i = 0, next = 0; i < nulls.size(); ++i) {
    if (nulls[i] != ColumnData::unknown) continue;
    nulls[i] = counted[next++];
    columns[i].node_->null_count.store(nulls[i], std::memory_order_relaxed);
  }
  return nulls;
}

}  // namespace steppe
