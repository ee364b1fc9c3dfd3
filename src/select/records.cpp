#include "select/records.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "exec/launch.hpp"

namespace steppe::select {
namespace {

/// What one random read fetches from memory anyway.
constexpr int most_record_bytes = 64;
constexpr int tile_rows = tuned(512, 64);

/// A warp moves this many rows of one field at a time.
constexpr int chunk_rows = tuned(256, 32);
constexpr int chunks = tile_rows / chunk_rows;

struct Slot {
  Leaf leaf;
  int32_t first_bit;  ///< in the record
};

/// A record's fields: first its values, widest first so that each is aligned, then its bits.
struct Record {
  exec::Line* lines;
  int32_t first_field;
  int16_t value_count;
  int16_t bit_count;
  int32_t lines_log2;
};

/// A tile of records, word by word, so that a field's rows lie side by side. The padding lets a
/// warp also reach whole lines without bank conflicts.
struct Words {
  uint32_t of[most_record_bytes / 4][tile_rows + 2];

  template <class T>
  STEPPE_PORTABLE T get(int row, int byte) const {
    if constexpr (sizeof(T) <= 4) {
      return static_cast<T>(of[byte / 4][row] >> (byte % 4 * 8));
    } else {
      uint32_t words[sizeof(T) / 4];
      STEPPE_UNROLL
      for (unsigned i = 0; i < sizeof(T) / 4; ++i) words[i] = of[byte / 4 + i][row];
      T value;
      memcpy(&value, words, sizeof value);
      return value;
    }
  }

  template <class T>
  STEPPE_PORTABLE void set(int row, int byte, T value) {
    if constexpr (sizeof(T) < 4) {
      auto* const bytes = reinterpret_cast<uint8_t*>(&of[byte / 4][row]) + byte % 4;
      STEPPE_UNROLL
      for (unsigned i = 0; i < sizeof(T); ++i) bytes[i] = static_cast<uint8_t>(value >> (8 * i));
    } else {
      uint32_t words[sizeof(T) / 4];
      memcpy(words, &value, sizeof value);
      STEPPE_UNROLL
      for (unsigned i = 0; i < sizeof(T) / 4; ++i) of[byte / 4 + i][row] = words[i];
    }
  }
};

struct RecordSet {
  exec::Descriptors<Record, 4> records;
  exec::Descriptors<Slot, 16> fields;

  /// `visit(warp, field, first row, row count)` for chunks of `field_count` fields from `first` on.
  template <class Team, class Visit>
  STEPPE_PORTABLE void for_each_chunk(Team team, int first, int field_count, int rows,
                                      Visit visit) const {
    team.for_each_warp(field_count * chunks, [&](auto warp, int i) {
      int const row = i % chunks * chunk_rows;
      if (row < rows) visit(warp, fields[first + i / chunks], row, lesser(rows - row, +chunk_rows));
    });
  }
};

struct PackRecords {
  static constexpr exec::Shape shape{.resident_teams = 5};
  using Scratch = Words;

  RecordSet set;
  int64_t row_count;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Words& words) const {
    JobTile const at(number, divide_up(row_count, +tile_rows));
    Record const record = set.records[at.job];
    int64_t const first = int64_t{at.tile} * tile_rows;
    auto const rows = static_cast<int>(lesser<int64_t>(row_count - first, tile_rows));
    set.for_each_chunk(
        team, record.first_field, record.value_count, rows,
        [&](auto warp, Slot field, int row, int count) {
          with_width(field.leaf.width_log2, [&]<class T>(T) {
            T const* const from =
                exec::opaque(static_cast<T const*>(field.leaf.from) + first + row);
            warp.template for_each<lesser<int>(8, 64 / sizeof(T))>(
                count, [&](int i) { return exec::load_once(from + i); },
                [&](int i, T value) { words.set(row + i, field.first_bit / 8, value); });
          });
        });
    pack_bits(team, record, first, rows, words);
    team.sync();
    int const last_line = (1 << record.lines_log2) - 1;
    exec::Line* const to = exec::opaque(record.lines + (first << record.lines_log2));
    team.for_each(rows << record.lines_log2, [&](int i) {
      to[i] = words.get<exec::Line>(i >> record.lines_log2, (i & last_line) * exec::line_bytes);
    });
  }

  /// A lane makes one byte of eight records, from up to eight bitmaps.
  template <class Team>
  STEPPE_PORTABLE void pack_bits(Team team, Record record, int64_t first, int rows,
                                 Words& words) const {
    int const bits_begin = record.first_field + record.value_count;
    constexpr int squares = tile_rows / 8;
    team.for_each(divide_up(+record.bit_count, 8) * squares, [&](int item) {
      int const group = item / squares;
      int const row = item % squares * 8;
      if (row >= rows) return;
      // Byte f of `square` is eight rows of field f; transposed, byte r is eight fields of row r.
      uint64_t square = 0;
      STEPPE_UNROLL
      for (int f = 0; f < 8; ++f) {
        Bitmap const bits =
            set.fields[bits_begin + lesser(group * 8 + f, record.bit_count - 1)].leaf.bitmap();
        square |= uint64_t{bits.word(first + row, lesser(rows - row, 8))} << (8 * f);
      }
      square = transposed(square);
      int const byte = set.fields[bits_begin].first_bit / 8 + group;
      STEPPE_UNROLL
      for (int r = 0; r < 8; ++r) words.set(row + r, byte, static_cast<uint8_t>(square >> (8 * r)));
    });
  }

  /// Mirrors 8 x 8 bits in their diagonal, by swapping the corners of ever larger squares.
  STEPPE_PORTABLE static uint64_t transposed(uint64_t square) {
    auto const swap = [&](int distance, uint64_t corner) {
      uint64_t const difference = (square ^ square >> distance) & corner;
      square ^= difference | difference << distance;
    };
    swap(7, 0x00aa00aa00aa00aa);
    swap(14, 0x0000cccc0000cccc);
    swap(28, 0x00000000f0f0f0f0);
    return square;
  }
};

struct GatherRecords {
  static constexpr exec::Shape shape{.resident_teams = 4};
  struct Scratch {
    int64_t rows[tile_rows];
    Words words;
  };

  RecordSet set;
  IndexMap map;
  int64_t* alarm;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    JobTile const at(number, divide_up(map.count, +tile_rows));
    Record const record = set.records[at.job];
    int64_t const first = int64_t{at.tile} * tile_rows;
    auto const rows = static_cast<int>(lesser<int64_t>(map.count - first, tile_rows));
    map.for_each<2>(team, first, rows, alarm, [&](int i, int64_t row) { scratch.rows[i] = row; });
    team.sync();
    int const last_line = (1 << record.lines_log2) - 1;
    team.template for_each<8>(
        rows << record.lines_log2,
        [&](int i) {
          int64_t const row = scratch.rows[i >> record.lines_log2];
          return row < 0 ? exec::Line{}
                         : exec::load(record.lines + (row << record.lines_log2) + (i & last_line));
        },
        [&](int i, exec::Line line) {
          scratch.words.set(i >> record.lines_log2, (i & last_line) * exec::line_bytes, line);
        });
    team.sync();
    set.for_each_chunk(team, record.first_field, record.value_count + record.bit_count, rows,
                       [&](auto warp, Slot field, int row, int count) {
                         unpack(warp, field, first + row, row, count, scratch.words);
                       });
  }

  template <class Warp>
  STEPPE_PORTABLE void unpack(Warp warp, Slot field, int64_t result_row, int row, int count,
                              Words const& words) const {
    if (field.leaf.kind == Leaf::Kind::bits) {
      uint32_t const* const of_row = words.of[field.first_bit / 32] + row;
      uint32_t* const to = static_cast<uint32_t*>(field.leaf.to) + result_row / 32;
      return warp.template pack_bits<chunk_rows / 32>(
          0, count, [&](int i) { return FetchedBit{of_row[i], 1U << (field.first_bit & 31)}; },
          [&](int word, uint32_t bits) { exec::store(to + word, bits); });
    }
    with_width(field.leaf.width_log2, [&]<class T>(T) {
      T* const to = exec::opaque(static_cast<T*>(field.leaf.to) + result_row);
      warp.template for_each<4>(
          count, [&](int i) { return words.get<T>(row + i, field.first_bit / 8); },
          [&](int i, T value) { exec::store(to + i, value); });
    });
  }
};

}  // namespace

RecordFit fit_record(std::span<Leaf const> leaves) {
  std::size_t count = 0;
  unsigned bits = 0;
  for (Leaf const& leaf : leaves) {
    // A row with no source is a record of zeros.
    bool const is_plain =
        leaf.kind == Leaf::Kind::bits || (leaf.kind == Leaf::Kind::values && leaf.fill == 0);
    if (!is_plain || bits + leaf.element_bits() > most_record_bytes * 8) break;
    bits += leaf.element_bits();
    ++count;
  }
  return {count, greater(static_cast<int>(std::bit_ceil(bits) / 8), exec::line_bytes)};
}

bool gather_by_records(exec::Call const& call, IndexMap const& map, int64_t* alarm,
                       std::span<std::span<Leaf const> const> leaves_of_records) {
  if (leaves_of_records.empty()) return true;
  int64_t bytes_per_row = 0;
  for (auto const leaves : leaves_of_records) bytes_per_row += fit_record(leaves).bytes;
  int64_t const padded_rows = round_up(map.source_rows, most_record_bytes / exec::line_bytes);
  Buffer const packed = call.try_allocate(bytes_per_row * padded_rows);
  if (!packed) return false;

  std::vector<Record> records;
  std::vector<Slot> fields;
  auto* lines = exec::writable<exec::Line>(packed);
  for (auto const leaves : leaves_of_records) {
    auto const line_count = static_cast<unsigned>(fit_record(leaves).bytes / exec::line_bytes);
    auto const bit_count = std::ranges::count(leaves, Leaf::Kind::bits, &Leaf::kind);
    records.push_back({lines, static_cast<int32_t>(fields.size()),
                       static_cast<int16_t>(std::ssize(leaves) - bit_count),
                       static_cast<int16_t>(bit_count), std::countr_zero(line_count)});
    lines += line_count * padded_rows;
    int first_bit = 0;
    for (int const bits : {128, 64, 32, 16, 8, 1}) {
      for (Leaf const& leaf : leaves) {
        if (leaf.element_bits() == bits)
          fields.push_back({leaf, std::exchange(first_bit, first_bit + bits)});
      }
    }
  }
  Buffer records_storage;
  Buffer fields_storage;
  RecordSet const set{{call, records, records_storage}, {call, fields, fields_storage}};
  int64_t const count = std::ssize(records);
  exec::launch(call, {count * divide_up(map.source_rows, tile_rows), 0},
               PackRecords{set, map.source_rows});
  exec::launch(call, {count * divide_up(map.count, tile_rows), 0}, GatherRecords{set, map, alarm});
  return true;
}

}  // namespace steppe::select
