// The groups go into an index whose entries have only four bytes, so that it stays in the cache: a
// group's number, and as much of a fingerprint as fits beside it. Every row's key is in the index,
// so the first entry with its fingerprint is its own, unless another group with that fingerprint
// has been put behind it. Such an entry is marked, and only there are keys compared.
#include "aggregate/membership.hpp"

#include <bit>

#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "keys/table.hpp"

namespace steppe::aggregate {
namespace {

struct Index {
  static constexpr exec::Shape shape{.resident_teams = 5};
  static constexpr int tile_rows = tuned(1024, 96);
  struct Scratch {};

  keys::Reader reader;
  uint64_t const* group_words;
  uint32_t* entries;
  uint32_t capacity;
  /// The bits below this hold the number plus one, and those above it the fingerprint.
  uint32_t doubt_bit;

  [[nodiscard]] STEPPE_PORTABLE uint32_t home(uint64_t word) const {
    return keys::scaled(static_cast<uint32_t>(word >> reader.row_bits << reader.row_bits >> 32),
                        capacity);
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t after(uint32_t slot) const {
    return slot + 1 == capacity ? 0 : slot + 1;
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t print_bits() const { return 0 - 2 * doubt_bit; }

  [[nodiscard]] STEPPE_PORTABLE uint32_t print(uint64_t word) const {
    // Test builds keep one bit, so that fingerprints do collide.
    return static_cast<uint32_t>(word >> reader.row_bits) * tuned(0x9e3779b1U, 1U << 31) &
           print_bits();
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t group_in(uint32_t entry) const {
    return (entry & (doubt_bit - 1)) - 1;
  }
};

struct IndexGroups : Index {
  int64_t group_count;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * shape.lanes;
    team.for_each(static_cast<int>(lesser<int64_t>(group_count - first, shape.lanes)), [&](int i) {
      uint64_t const word = exec::load(group_words + first + i);
      uint32_t const entry = print(word) | static_cast<uint32_t>(first + i + 1);
      for (uint32_t slot = home(word);; slot = after(slot)) {
        uint32_t const held = exec::atomic_cas(entries + slot, 0, entry);
        if (held == 0) return;
        if (((held ^ entry) & print_bits()) == 0) exec::atomic_or(entries + slot, doubt_bit);
      }
    });
  }
};

template <bool IsHashed>
struct FindGroups : Index {
  Bitmap where;
  int64_t row_count;
  uint32_t* groups;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_rows;
    int64_t const end = lesser(first + tile_rows, row_count);
    exec::for_each_batch<IsHashed ? 2 : 4>(team, first, end, [&](auto rows) {
      uint32_t trouble = 0;  // none is left once the groups are found
      auto const words = reader.words<IsHashed>(rows, trouble);
      auto const takes_part = rows.bits(where);
      typename decltype(rows)::template Of<uint32_t> seen;
      rows.each([&](int k) { seen[k] = exec::load(entries + home(words[k])); });
      uint32_t const unsure = rows.those(
          [&](int k) { return takes_part[k] && (seen[k] & ~(doubt_bit - 1)) != print(words[k]); });
      rows.each_of(unsure, [&](int k) { rows.set(seen, k, search(rows.at(words, k))); });
      rows.each([&](int k) {
        if (rows.has(k)) groups[rows.row(k)] = takes_part[k] ? group_in(seen[k]) : ~uint32_t{0};
      });
    });
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t search(uint64_t word) const {
    for (uint32_t slot = home(word);; slot = after(slot)) {
      uint32_t const entry = exec::load(entries + slot);
      if ((entry & print_bits()) != print(word)) continue;
      if ((entry & doubt_bit) == 0 ||
          reader.same<IsHashed>(exec::load(group_words + group_in(entry)), word)) {
        return entry;
      }
    }
  }
};

}  // namespace

Buffer groups_of_rows(exec::Call const& call, keys::Keys const& keys, Bitmap where,
                      Groups const& groups) {
  // A small index is cheap to make sparse.
  int64_t const capacity = greater<int64_t>(3 * groups.count, tuned(4096, 4));
  Buffer const entries = call.allocate(4 * capacity);
  exec::clear(call, entries);
  Index const index{keys.reader(), groups.keys.data<uint64_t>(), exec::writable<uint32_t>(entries),
                    static_cast<uint32_t>(capacity),
                    std::bit_ceil(static_cast<uint32_t>(groups.count) + 1)};
  exec::launch(call, {divide_up(groups.count, Index::shape.lanes), 64 * groups.count},
               IndexGroups{index, groups.count});

  int64_t const rows = keys.row_count();
  Buffer result = call.allocate(4 * rows);
  exec::Grid const grid{divide_up(rows, Index::tile_rows), rows * (keys.row_bytes() + 8)};
  auto* const to = exec::writable<uint32_t>(result);
  if (keys.reader().is_hashed()) {
    exec::launch(call, grid, FindGroups<true>{index, where, rows, to});
  } else {
    exec::launch(call, grid, FindGroups<false>{index, where, rows, to});
  }
  return result;
}

}  // namespace steppe::aggregate
