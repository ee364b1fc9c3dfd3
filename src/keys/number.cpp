// Rows are numbered through a hash table that keeps the first row of each key.
//
// Long values are cut into pieces, and a warp takes a piece whichever row it belongs to:
//
//     sizes 9000 12 null 5000   ->   pieces (row, first byte) 0:0 0:4096 0:8192 3:0 3:4096
//
// A value's hash is a sum over its lines, each mixed with its position, so pieces add to it in any
// order. The hashes are numbered, and each value is then compared with the first that shares its
// hash, in the same pieces. A difference starts all over with another seed.
#include "keys/number.hpp"

#include <limits>

#include "exec/atomics.hpp"
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "exec/saturation.hpp"
#include "keys/distinct.hpp"
#include "keys/table.hpp"
#include "segments/tile_sums.hpp"

namespace steppe::keys {
namespace {

constexpr int tile_rows = tuned(2048, 96);
static_assert(tile_rows % 32 == 0, "a tile writes whole words of a bitmap");

STEPPE_PORTABLE int rows_in_tile(int64_t tile, int64_t row_count) {
  return static_cast<int>(lesser<int64_t>(row_count - tile * tile_rows, tile_rows));
}

/// A slot is a word, then the complement of its first row, which an atomic maximum finds from zero.
constexpr int slot_words = 2;

/// Mailbox words, which are posted to only if something is amiss.
enum Alarm : uint8_t { table_full, reader_trouble, alarm_count };

template <bool IsHashed>
struct InsertRows {
  static constexpr exec::Shape shape{};
  struct Scratch {};

  Reader reader;
  Table table;
  int64_t first_tile;
  int64_t row_count;
  int32_t* slot_of_row;
  int64_t* alarms;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = (first_tile + tile) * tile_rows;
    uint32_t trouble = 0;
    bool is_full = false;
    exec::for_each_batch<4>(team, first, lesser(first + tile_rows, row_count), [&](auto rows) {
      auto const words = reader.words<IsHashed>(rows, trouble);
      rows.each_of(rows.those([&](int k) { return rows.has(k); }), [&](int k) {
        if (trouble != 0 || is_full) return;
        uint64_t const word = rows.at(words, k);
        int const slot = table.find_or_insert<IsHashed>(reader, word).slot;
        is_full = slot < 0;
        if (is_full) return;
        exec::atomic_max(table.at(slot) + 1, ~static_cast<uint64_t>(rows.row(k)));
        exec::store(slot_of_row + rows.row(k), slot);
      });
    });
    trouble = team.reduce(trouble, exec::Max{});
    is_full = team.reduce(uint32_t{is_full}, exec::Max{}) != 0;
    team.single([&] {
      if (trouble != 0) exec::post(alarms + reader_trouble, trouble);
      if (is_full) exec::post(alarms + table_full, 1);
    });
  }
};

struct SlotsToFirstRows {
  static constexpr exec::Shape shape{};
  struct Scratch {};

  Table table;
  int32_t const* slot_of_row;
  int64_t row_count;
  int64_t* numbers;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_rows;
    team.template for_each<8>(
        rows_in_tile(tile, row_count),
        [&](int i) { return exec::load_once(slot_of_row + first + i); },
        [&](int, int slot) { return exec::load(table.at(slot) + 1); },
        [&](int i, uint64_t earliest) {
          exec::store(numbers + first + i, static_cast<int64_t>(~earliest));
        });
  }
};

constexpr int piece_bytes = tuned(4096, 48);

/// The long values of a text part, and where their pieces are.
struct LongText {
  Part text;
  int64_t row_count;
  segments::Series tiles;  ///< counts pieces
  int32_t* pieces_before;  ///< for each row, within its tile
  uint64_t* hashes;

  /// Any value that is not long reads as empty.
  STEPPE_PORTABLE Text operator[](int64_t row) const {
    Text const value = text.validity[row] ? text.text(row) : Text{};
    return value.size > most_text_bytes ? value : Text{};
  }
};

struct CountPieces {
  static constexpr exec::Shape shape{};
  struct Scratch {
    int32_t pieces[tile_rows];
  };

  LongText values;
  uint32_t* is_short;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * tile_rows;
    int const count = rows_in_tile(tile, values.row_count);
    team.for_each(count, [&](int i) {
      int64_t const size = values[first + i].size;
      scratch.pieces[i] = static_cast<int32_t>(divide_up(size, piece_bytes));
      // Pieces add even terms, so the hash of a long value is never that of the others.
      values.hashes[first + i] = size == 0 ? 0 : 2 * size + 1;
    });
    team.sync();
    team.template pack_bits<4>(
        0, count, [&](int i) { return scratch.pieces[i] == 0 && values.text.validity[first + i]; },
        [&](int word, uint32_t bits) { is_short[first / 32 + word] = bits; });
    int32_t const total = team.template scan<4>(
        count, [&](int i) { return scratch.pieces[i]; }, [](int, int32_t pieces) { return pieces; },
        [&](int i, int32_t, int32_t before) { values.pieces_before[first + i] = before; });
    values.tiles.publish(team, tile, total);
  }
};

/// Hashes pieces or, given `numbers`, compares them.
struct ReadPieces {
  static constexpr exec::Shape shape{};
  static constexpr int most_tile_pieces = shape.lanes;

  struct Piece {
    Text text;
    std::byte const* counterpart;  ///< in the first value with this hash
    int64_t row;
    int64_t first_byte;
  };
  struct Scratch {
    Piece pieces[most_tile_pieces];
  };

  LongText values;
  int64_t piece_count;
  int tile_pieces;
  uint64_t seed;
  int64_t const* numbers = nullptr;
  int64_t* mismatch = nullptr;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * tile_pieces;
    auto const count = static_cast<int>(lesser<int64_t>(piece_count - first, tile_pieces));
    team.for_each(count, [&](int i) { scratch.pieces[i] = find(first + i); });
    team.sync();
    team.for_each_warp(count, [&](auto warp, int i) {
      numbers == nullptr ? hash(warp, scratch.pieces[i]) : compare(warp, scratch.pieces[i]);
    });
  }

  [[nodiscard]] STEPPE_PORTABLE Piece find(int64_t piece) const {
    int64_t const tile =
        last_where(values.tiles.tile_count, [&](int t) { return values.tiles.start(t) <= piece; });
    piece -= values.tiles.start(tile);
    int32_t const* const before = values.pieces_before + tile * tile_rows;
    int const in_tile = last_where(rows_in_tile(tile, values.row_count),
                                   [&](int i) { return exec::load(before + i) <= piece; });
    int64_t const row = tile * tile_rows + in_tile;
    int64_t const at = (piece - exec::load(before + in_tile)) * piece_bytes;
    Text const value = values[row];
    Text const text{value.bytes + at, lesser<int64_t>(value.size - at, piece_bytes)};
    if (numbers == nullptr) return {text, nullptr, row, at};

    Text const other = values[exec::load(numbers + row)];
    if (other.size != value.size) exec::post(mismatch, 1);
    if (other.size != value.size || other.bytes == value.bytes) return {};
    return {text, other.bytes + at, row, at};
  }

  template <class Warp>
  STEPPE_PORTABLE void hash(Warp warp, Piece const piece) const {
    uint64_t sum = 0;
    warp.template for_each<4>(
        line_count(piece), [&](int i) { return piece.text.line(i * exec::line_bytes); },
        [&](int i, exec::Line line) {
          auto const [low, high] = exec::Halves::of(line);
          uint64_t const position = (seed + piece.first_byte + i * exec::line_bytes) * seed;
          sum += mix(mix(position ^ low) ^ high);
        });
    // Test builds start with a hash so weak that values do collide.
    sum = warp.sum(sum) << (seed == first_seed ? tuned(1, 62) : 1);
    warp.single([&] { exec::atomic_add(values.hashes + piece.row, sum); });
  }

  template <class Warp>
  STEPPE_PORTABLE void compare(Warp warp, Piece const piece) const {
    Text const other{piece.counterpart, piece.text.size};
    uint32_t difference = 0;
    warp.template for_each<2>(
        line_count(piece),
        [&](int i) {
          int const at = i * exec::line_bytes;
          return exec::Array<exec::Line, 2>{{piece.text.line(at), other.line(at)}};
        },
        [&](int, exec::Array<exec::Line, 2> lines) {
          STEPPE_UNROLL
          for (int w = 0; w < 4; ++w) difference |= lines[0].words[w] ^ lines[1].words[w];
        });
    if (difference != 0) exec::post(mismatch, 1);
  }

  STEPPE_PORTABLE static int line_count(Piece const& piece) {
    return static_cast<int>(divide_up(piece.text.size, exec::line_bytes));
  }
};

}  // namespace

Buffer number_rows(exec::Call& call, std::span<Column const> columns, int64_t row_count) {
  // Up to here, room for every row costs less than an estimate.
  constexpr int64_t few_rows = tuned(1 << 16, 50);
  // Rows that go first and alone, so that the rest find common keys in place and do not all fight
  // over their slots.
  constexpr int64_t leading_tiles = tuned(4, 1);

  Keys keys(call, columns, row_count);
  Buffer numbers = call.allocate(row_count * int64_t{sizeof(int64_t)});
  if (row_count == 0) return numbers;
  int64_t const tiles = divide_up(row_count, tile_rows);
  int64_t const key_count = row_count <= few_rows ? row_count : estimate_distinct(call, keys, {});
  Buffer const slot_of_row = call.allocate(row_count * int64_t{sizeof(int32_t)});
  for (int64_t capacity = tuned(2, 1) * key_count + 16;;) {
    if (capacity > std::numeric_limits<int32_t>::max()) {
      call.fail<OverflowError>("about ", key_count, " distinct values are too many to number");
    }
    Buffer const slots = call.allocate(capacity * slot_words * int64_t{sizeof(uint64_t)});
    exec::clear(call, slots);
    Table const table{exec::writable<uint64_t>(slots), static_cast<uint32_t>(capacity), slot_words};
    exec::Mailbox alarms(call, alarm_count);
    auto const insert = [&](int64_t first, int64_t end) {
      auto const launch = [&]<bool IsHashed> {
        exec::launch(call, {end - first, (end - first) * tile_rows * (keys.row_bytes() + 24)},
                     InsertRows<IsHashed>{keys.reader(), table, first, row_count,
                                          exec::writable<int32_t>(slot_of_row), alarms.words()});
      };
      keys.reader().is_hashed() ? launch.template operator()<true>()
                                : launch.template operator()<false>();
    };
    insert(0, lesser(tiles, leading_tiles));
    insert(lesser(tiles, leading_tiles), tiles);
    alarms.wait_for_stream();

    if (alarms[reader_trouble] != exec::Mailbox::empty) {
      keys.recover(static_cast<uint32_t>(alarms[reader_trouble]));
    } else if (alarms[table_full] != exec::Mailbox::empty) {
      capacity *= 2;
      keys.reseed();
    } else {
      exec::launch(call, {tiles, 3 * numbers.size()},
                   SlotsToFirstRows{table, slot_of_row.data<int32_t>(), row_count,
                                    exec::writable<int64_t>(numbers)});
      return numbers;
    }
  }
}

std::optional<LongValues> number_long_values(exec::Call& call, Part const& text,
                                             int64_t row_count) {
  if (row_count == 0) return std::nullopt;
  int64_t const tiles = divide_up(row_count, tile_rows);
  Buffer const is_short = call.allocate(bitmap_bytes(row_count));
  Buffer const pieces_before = call.allocate(row_count * int64_t{sizeof(int32_t)});
  Column const hashes = Column::unchecked({.type = TypeId::uint64,
                                           .device = call.device(),
                                           .row_count = row_count,
                                           .values = call.allocate(row_count * 8)});
  for (uint64_t seed = first_seed;; seed = next_seed(seed)) {
    segments::TileSums sums(call, 1, tiles);
    LongText const values{text, row_count, sums.in_kernel().at(0, 0, tiles),
                          exec::writable<int32_t>(pieces_before),
                          exec::writable<uint64_t>(hashes.data().values)};
    exec::launch(call, {tiles, row_count * 16},
                 CountPieces{values, exec::writable<uint32_t>(is_short)});
    sums.wait();
    int64_t const piece_count = sums.total(0);
    if (piece_count == 0) return std::nullopt;

    auto const tile_pieces = static_cast<int>(
        clamped<int64_t>(piece_count / exec::enough_teams(call), 8, ReadPieces::most_tile_pieces));
    exec::Grid const grid{divide_up(piece_count, tile_pieces), piece_count * piece_bytes};
    exec::launch(call, grid, ReadPieces{values, piece_count, tile_pieces, seed});
    Buffer const numbers = number_rows(call, {&hashes, 1}, row_count);
    exec::Mailbox mismatch(call, 1);
    exec::launch(call, grid,
                 ReadPieces{values, piece_count, tile_pieces, seed, numbers.data<int64_t>(),
                            mismatch.words()});
    mismatch.wait_for_stream();
    if (mismatch[0] == exec::Mailbox::empty) return LongValues{is_short, numbers};
  }
}

}  // namespace steppe::keys
