#include "select/splicer.hpp"

#include "column/view.hpp"
#include "exec/descriptors.hpp"
#include "exec/launch.hpp"
#include "exec/line.hpp"

namespace steppe::select {
namespace {

/// Chunks are 8 KiB: enough that finding a chunk's piece costs little beside copying it.
constexpr int log_chunk_bits = tuned(16, 9);

STEPPE_PORTABLE int log_chunk_items(Splice const& splice) {
  return log_chunk_bits - exec::lowest_one(splice.item_bits);
}

/// The Copy engine for a single piece, where no line has to search for its source.
template <class Team>
STEPPE_PORTABLE void copy_bytes(Team team, std::byte* to, std::byte const* from, int count) {
  if constexpr (Team::lanes == 1) {
    memcpy(to, from, count);
  } else {
    constexpr int line_bytes = exec::line_bytes;
    int const skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(to) % line_bytes);
    team.template for_each<4>(
        divide_up(skew + count, line_bytes),
        [&](int line) {
          int const at = line * line_bytes - skew;
          return exec::fetch_line_part(from + at, greater(-at, 0), lesser(count - at, line_bytes));
        },
        [&](int line, exec::FetchedLine fetched) {
          int const at = line * line_bytes - skew;
          exec::store_line_part(to + at, fetched.line(), greater(-at, 0),
                                lesser(count - at, line_bytes));
        });
  }
}

/// The part of a splice that lies in one chunk.
struct Chunk {
  Splice splice;
  int64_t begin;    ///< in the result
  int64_t skipped;  ///< of the splice's items
  int count;

  STEPPE_PORTABLE static Chunk of(Splice const& splice, int64_t chunk) {
    int const log_items = log_chunk_items(splice);
    int64_t const in_result = (splice.begin >> log_items) + chunk - splice.first_chunk;
    int64_t const begin = greater(in_result << log_items, splice.begin);
    int64_t const end = lesser((in_result + 1) << log_items, splice.end);
    return {splice, begin, begin - splice.begin, static_cast<int>(end - begin)};
  }

  template <class T>
  [[nodiscard]] STEPPE_PORTABLE T const* from() const {
    return static_cast<T const*>(splice.from.data) + skipped;
  }

  template <class T>
  [[nodiscard]] STEPPE_PORTABLE T* to() const {
    return reinterpret_cast<T*>(splice.result) + begin;
  }

  template <class Warp>
  STEPPE_PORTABLE void write(Warp warp, int64_t const* tables) const {
    switch (splice.kind) {
      case Splice::Kind::zero:
        return warp.single([&] { store_integer(splice.result, splice.item_bits / 8, begin, 0); });
      case Splice::Kind::bytes:
        return write_bytes(warp);
      case Splice::Kind::bits:
        return write_bits(warp);
      case Splice::Kind::offsets:
        return splice.item_bits == 32 ? write_offsets<int32_t>(warp) : write_offsets<int64_t>(warp);
      case Splice::Kind::recoded:
        return write_recoded(warp, tables);
      case Splice::Kind::union_offsets:
        return write_union_offsets(warp, tables + splice.recoding.table);
      case Splice::Kind::views:
        return write_views(warp);
    }
  }

  template <class Warp>
  STEPPE_PORTABLE void write_bytes(Warp warp) const {
    int const width = splice.item_bits / 8;
    copy_bytes(warp, splice.result + begin * width,
               static_cast<std::byte const*>(splice.from.data) + skipped * width, count * width);
  }

  template <class Warp>
  STEPPE_PORTABLE void write_bits(Warp warp) const {
    Bitmap const bits{static_cast<uint8_t const*>(splice.from.data), splice.first_bit};
    BitmapPart const part(splice.result, begin, begin + count,
                          splice.ends_result ? splice.end : -1);
    // Only the words at either end may be shared with other pieces.
    int const head = lesser(count, -part.first() & 31);
    int const tail = (count - head) % 32;
    warp.single([&] {
      if (head > 0) part.write(0, bits.word(skipped, head) << part.first());
      if (tail > 0) part.write(part.word_count() - 1, bits.word(skipped + count - tail, tail));
    });
    Bitmap const middle = bits.from_bit(skipped + head);
    auto* const words = reinterpret_cast<uint32_t*>(splice.result) + (begin + head) / 32;
    warp.template for_each<4>((count - head) / 32,
                              [=](int i) { return middle.word(int64_t{32} * i, 32); },
                              [=](int i, uint32_t word) { exec::store(words + i, word); });
  }

  template <class Offset, class Warp>
  STEPPE_PORTABLE void write_offsets(Warp warp) const {
    auto const shift = static_cast<Offset>(splice.recoding.shift);
    auto const* const source = from<Offset>();
    auto* const target = to<Offset>();
    warp.template for_each<8>(
        count, [&](int i) { return exec::load_once(source + i); },
        [&](int i, Offset offset) { exec::store<Offset>(target + i, offset + shift); });
  }

  template <class Warp>
  STEPPE_PORTABLE void write_recoded(Warp warp, int64_t const* tables) const {
    Recoding const recoding = splice.recoding;
    auto const* const table =
        recoding.table == Recoding::no_table ? nullptr : tables + recoding.table;
    int const width = splice.item_bits / 8;
    std::byte* const target = splice.result + begin * width;
    auto const write = [=](int i, int64_t value) {
      // Garbage beneath a null may overflow, which only unsigned numbers may do.
      value = static_cast<int64_t>(static_cast<uint64_t>(value) + recoding.shift);
      value = clamped(value, recoding.least, recoding.most);
      store_integer(target, width, i, table != nullptr ? exec::load(table + value) : value);
    };
    splice.from.typed([&](auto const* source) {
      source += skipped;
      warp.template for_each<4>(count, [=](int i) { return exec::load_once(source + i); }, write);
    });
  }

  template <class Warp>
  STEPPE_PORTABLE void write_union_offsets(Warp warp, int64_t const* shift_for_code) const {
    struct Row {
      int32_t offset;
      int8_t code;
    };
    warp.template for_each<4>(
        count,
        [&](int i) {
          return Row{exec::load_once(from<int32_t>() + i),
                     exec::load_once(splice.type_codes + skipped + i)};
        },
        [&](int i, Row row) {
          exec::store(to<int32_t>() + i,
                      static_cast<int32_t>(row.offset + exec::load(shift_for_code + row.code)));
        });
  }

  template <class Warp>
  STEPPE_PORTABLE void write_views(Warp warp) const {
    auto const shift = static_cast<uint32_t>(splice.recoding.shift);
    // Arrow aligns a view only to its members.
    auto const* const source = reinterpret_cast<std::byte const*>(from<View>());
    warp.template for_each<4>(
        count,
        [&](int i) { return exec::fetch_line_part(source + i * sizeof(View), 0, sizeof(View)); },
        [&](int i, exec::FetchedLine fetched) {
          auto view = std::bit_cast<View>(fetched.line());
          if (!view.is_inline()) view.buffer += shift;
          exec::store(to<exec::Line>() + i, std::bit_cast<exec::Line>(view));
        });
  }
};

struct WriteSplices {
  static constexpr exec::Shape shape{};
  static constexpr int tile_chunks = tuned(8, 3);
  struct Scratch {};

  exec::Descriptors<Splice, 16> splices;
  int64_t splice_count;
  int64_t chunk_count;
  int64_t const* tables;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_chunks;
    auto const count = static_cast<int>(lesser<int64_t>(chunk_count - first, tile_chunks));
    team.for_each_warp(count, [&](auto warp, int i) {
      int64_t const splice =
          last_where(splice_count, [&](int64_t k) { return splices[k].first_chunk <= first + i; });
      Chunk::of(splices[splice], first + i).write(warp, tables);
    });
  }
};

}  // namespace

void Splicer::start(Buffer& result, int item_bits) { results_.push_back({&result, item_bits}); }

void Splicer::append(Splice splice, int64_t count) {
  if (count == 0) return;
  Result& result = results_.back();
  splice.item_bits = static_cast<uint8_t>(result.item_bits);
  splice.begin = result.item_count;
  splice.end = result.item_count += count;
  splice.first_chunk = chunk_count_;
  int const log_items = log_chunk_items(splice);
  chunk_count_ += ((splice.end - 1) >> log_items) - (splice.begin >> log_items) + 1;
  splices_.push_back(splice);
  ++result.splice_count;
}

void Splicer::append_bytes(void const* from, int64_t byte_count) {
  append({.kind = Splice::Kind::bytes, .from = {from}}, byte_count);
}

void Splicer::append_bits(Bitmap from, int64_t count) {
  append({.kind = Splice::Kind::bits,
          .first_bit = static_cast<int8_t>(from.first_bit),
          .from = {from.bytes}},
         count);
}

void Splicer::append_zero() { append({.kind = Splice::Kind::zero}, 1); }

void Splicer::append_offsets(Integers from, int64_t count, int64_t shift) {
  auto const kind = from.width * 8 != results_.back().item_bits ? Splice::Kind::recoded
                    : shift == 0                                ? Splice::Kind::bytes
                                                                : Splice::Kind::offsets;
  append({.kind = kind, .from = from, .recoding = {shift}}, count);
}

void Splicer::append_recoded(Integers from, int64_t count, Recoding recoding) {
  append({.kind = Splice::Kind::recoded, .from = from, .recoding = recoding}, count);
}

void Splicer::append_union_offsets(Integers from, int8_t const* type_codes, int64_t count,
                                   int64_t shifts) {
  append({.kind = Splice::Kind::union_offsets,
          .from = from,
          .type_codes = type_codes,
          .recoding = {.table = shifts}},
         count);
}

void Splicer::append_views(void const* from, int64_t count, int64_t buffer_shift) {
  auto const kind = buffer_shift == 0 ? Splice::Kind::bytes : Splice::Kind::views;
  append({.kind = kind, .from = {from}, .recoding = {buffer_shift}}, count);
}

int64_t Splicer::add_table(std::span<int64_t const> entries) {
  tables_.insert(tables_.end(), entries.begin(), entries.end());
  return std::ssize(tables_) - std::ssize(entries);
}

void Splicer::run(exec::Call const& call) {
  std::vector<int64_t> sizes;
  exec::Grid grid{divide_up(chunk_count_, WriteSplices::tile_chunks), 0};
  for (Result const& result : results_) {
    sizes.push_back(result.item_bits == 1 ? bitmap_bytes(result.item_count)
                                          : result.item_count * (result.item_bits / 8));
    grid.bytes += 2 * sizes.back();
  }
  std::vector<Buffer> buffers = call.allocate_all(sizes);
  auto splice = splices_.begin();
  for (std::size_t i = 0; i < results_.size(); ++i) {
    for (int64_t left = results_[i].splice_count; left > 0; --left, ++splice) {
      splice->result = exec::writable(buffers[i]);
      splice->ends_result = left == 1;
    }
    *results_[i].buffer = std::move(buffers[i]);
  }

  Buffer const tables = tables_.empty() ? Buffer{} : call.upload<int64_t>(tables_);
  Buffer storage;
  exec::launch(
      call, grid,
      WriteSplices{
          {call, splices_, storage}, std::ssize(splices_), chunk_count_, tables.data<int64_t>()});
}

}  // namespace steppe::select
