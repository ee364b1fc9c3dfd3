// Assembles an output from items of any size, such as the rows of a result, that a rule describes
// on demand:
//
//     struct Rule {
//       struct Item { int64_t size; ... };                      // zeroed, it is empty
//       Item item(int64_t i) const;
//       void put(Item item, int64_t position, auto const& window) const;
//     };
//
// `measure` sums the sizes of each group of 32 items. `assemble` tiles the output; a team asks for
// the items of its tile again, and fills one Window. A rule may also have:
//
//     Source source;                where its pieces come from, if not from `Runs`
//     int64_t slot(int64_t i)       the offset that is the start of item i, or -1; by default i
//     Stripes stripes;              if several items read the same input
//     bool Item::is_valid           for a validity bitmap
//
// Cost: three launches and one wait, and a quarter of a byte of scratch for each item.
#pragma once

#include "exec/warp.hpp"
#include "segments/tiling.hpp"
#include "segments/window.hpp"

namespace steppe::segments {

constexpr int group_items = 32;

/// The bytes that a group counts for in a tile, beyond its own.
constexpr int group_weight = tuned(128, 40);

/// Items come in `count` stripes of `size`, and those at one place in each read the same input.
/// Tiles then run in the order of those places, so that the input is fetched once.
struct Stripes {
  int64_t size;
  int64_t count;
};

/// Larger sizes must be capped at this, and a total that reaches it is refused.
constexpr int64_t too_many_bytes = int64_t{1} << 41;

inline void check_size(exec::Call const& call, int64_t bytes) {
  if (bytes >= too_many_bytes) call.fail<OverflowError>("the result would have 2 TiB or more");
}

/// Where each group starts.
struct GroupStarts {
  static constexpr int tile_groups = tuned(128, 4);

  int64_t const* in_tile;
  int64_t const* of_tile;

  STEPPE_PORTABLE int64_t operator()(int64_t group) const {
    return exec::load(of_tile + static_cast<uint64_t>(group) / tile_groups) +
           exec::load(in_tile + group);
  }
};

/// Measured items. After them comes an empty one, which starts where the output ends.
struct Measured {
  int64_t item_count;
  int64_t total;
  bool has_small_groups;  ///< so that sums within one fit in 32 bits
  Buffer storage;
  GroupStarts starts;
  Buffer validity;

  [[nodiscard]] int64_t group_count() const { return item_count / group_items + 1; }
};

namespace detail {

template <class Rule>
constexpr bool has_validity = requires(typename Rule::Item item) { item.is_valid; };

template <class Rule>
struct MeasureItems {
  /// The cells of a table would spill from the registers that six teams leave them.
  static constexpr exec::Shape shape{.resident_teams = has_validity<Rule> ? 4 : 6};
  static constexpr int tile_groups = GroupStarts::tile_groups;
  struct Scratch {
    int64_t sizes[tile_groups];
  };

  Rule rule;
  int64_t item_count;
  int64_t* in_tile;
  Series series;
  uint32_t* validity;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * tile_groups;
    auto const groups =
        static_cast<int>(lesser<int64_t>(item_count / group_items + 1 - first, tile_groups));
    prefetch_rows(team, rule, first * group_items, groups * group_items);
    team.for_each_warp(groups, [&](auto warp, int group) {
      int64_t size = 0;
      uint32_t valid = 0;
      exec::for_each_of_32(warp, [&](int k) {
        int64_t const i = exec::opaque_index((first + group) * group_items + k);
        if (i >= item_count) return;
        auto const item = rule.item(i);
        size += item.size;
        if constexpr (has_validity<Rule>) valid |= uint32_t{item.is_valid} << k;
      });
      // Sums of 32 bits take half the instructions.
      constexpr int64_t small = tuned(1 << 26, 200);
      uint32_t const capped = exec::sum_of_32(warp, static_cast<uint32_t>(lesser(size, +small)));
      size = capped < small ? capped : warp.sum(size);
      if constexpr (has_validity<Rule>) valid = exec::sum_of_32(warp, valid);
      warp.single([&] {
        scratch.sizes[group] = size;
        if (has_validity<Rule>) validity[first + group] = valid;
      });
    });
    team.sync();
    int64_t const total = team.template scan<1>(
        groups, [&](int group) { return scratch.sizes[group]; },
        [](int, int64_t size) { return size; },
        [&](int group, int64_t, int64_t before) { in_tile[first + group] = before; });
    series.publish(team, tile, lesser(total, +too_many_bytes));
  }
};

/// A rule's measured items, in a kernel.
template <class Rule>
struct Items {
  Rule rule;
  int64_t count;
  GroupStarts starts;
  bool has_small_groups;
  void* offsets;
  int offset_width;

  Items(Rule const& items, Measured const& measured, Buffer const& to, int width)
      : rule(items),
        count(measured.item_count),
        starts(measured.starts),
        has_small_groups(measured.has_small_groups),
        offsets(exec::writable(to)),
        offset_width(width) {}

  /// `visit(i, item, position)` for all 32 items of `group`.
  template <class Warp, class Visit>
  STEPPE_PORTABLE void for_each(Warp warp, int64_t group, Visit visit) const {
    int64_t start = starts(group);
    exec::for_each_of_32(warp, [&](int k) {
      int64_t const i = exec::opaque_index(group * group_items + k);
      typename Rule::Item item{};
      if (i < count) item = rule.item(i);
      visit(i, item,
            start + (has_small_groups ? warp.sum_before(static_cast<uint32_t>(item.size))
                                      : warp.sum_before(int64_t{item.size})));
      start += item.size;
    });
  }

  STEPPE_PORTABLE void store_offset(int64_t i, int64_t position) const {
    if (i > count) return;
    if constexpr (requires { rule.slot(i); }) i = rule.slot(i);
    if (i >= 0) store_integer(offsets, offset_width == 8 ? 8 : 4, i, position);
  }
};

template <class Rule>
struct StoreOffsets {
  static constexpr exec::Shape shape{};
  static constexpr int tile_groups = tuned(32, 3);
  struct Scratch {};

  Items<Rule> items;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_groups;
    int64_t const groups = lesser<int64_t>(items.count / group_items + 1 - first, tile_groups);
    team.for_each_warp(static_cast<int>(groups), [&](auto warp, int group) {
      items.for_each(warp, first + group, [&](int64_t i, auto const&, int64_t position) {
        items.store_offset(i, position);
      });
    });
  }
};

template <class Rule, class Source>
struct AssembleTiles {
  static constexpr exec::Shape shape{.resident_teams = 5};
  using Scratch = WindowScratch<Source>;

  Items<Rule> items;
  Source source;
  Cut const* cuts;
  int32_t const* order;  ///< of the tiles, or null
  std::byte* output;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    if (order != nullptr) number = exec::load(order + number);
    Tile const tile = Tile::between(cuts, number);
    Window<Team, Source> const window(team, scratch, source, output, tile.bytes);
    prefetch_rows(team, items.rule, tile.units.begin * group_items,
                  static_cast<int>(tile.units.size()) * group_items);
    team.sync();
    team.for_each_warp(static_cast<int>(tile.units.size()), [&](auto warp, int group) {
      items.for_each(warp, tile.units.begin + group,
                     [&](int64_t i, typename Rule::Item const& item, int64_t position) {
                       if (group > 0 || number == 0) items.store_offset(i, position);
                       if (item.size > 0) items.rule.put(item, position, window);
                     });
    });
    window.finish(team);
  }
};

/// No buffer where the order would not pay.
Buffer order_tiles(exec::Call const& call, Measured const& measured, Tiling const& tiling,
                   Stripes stripes);

Tiling tile(exec::Call const& call, Measured const& measured);

template <class Rule>
auto source_of(Rule const& rule) {
  if constexpr (requires { rule.source; }) {
    return rule.source;
  } else {
    return Runs{};
  }
}

}  // namespace detail

/// Throws OverflowError if the total is `too_many_bytes`.
template <class Rule>
Measured measure(exec::Call const& call, int64_t item_count, Rule const& rule) {
  Measured measured{item_count, 0, false, {}, {}, {}};
  int64_t const groups = measured.group_count();
  int64_t const tiles = divide_up(groups, GroupStarts::tile_groups);
  measured.storage = call.allocate(8 * (groups + tiles + 1));
  if (detail::has_validity<Rule>) measured.validity = call.allocate(4 * groups);
  auto* const in_tile = exec::writable<int64_t>(measured.storage);
  measured.starts = {in_tile, in_tile + groups};

  exec::Mailbox mailbox(call, 2);
  Series const series{in_tile + groups, mailbox.words(), mailbox.counters(),
                      static_cast<int32_t>(tiles)};
  exec::launch(call, {tiles, item_count * detail::row_step_bytes},
               detail::MeasureItems<Rule>{rule, item_count, in_tile, series,
                                          exec::writable<uint32_t>(measured.validity)});
  mailbox.wait_for(2);
  measured.total = mailbox[0];
  measured.has_small_groups = mailbox[1] < tuned<int64_t>(int64_t{1} << 32, 4000);
  check_size(call, measured.total);
  return measured;
}

/// Only the offsets of the items, and the end: integers of `width` bytes.
template <class Rule>
Buffer offsets_of(exec::Call const& call, Measured const& measured, Rule const& rule, int width) {
  using Kernel = detail::StoreOffsets<Rule>;
  Buffer offsets = call.allocate((measured.item_count + 1) * width);
  exec::launch(call,
               {divide_up(measured.group_count(), Kernel::tile_groups),
                measured.item_count * detail::row_step_bytes},
               Kernel{{rule, measured, offsets, width}});
  return offsets;
}

/// The bytes. Also fills `offsets`, with integers of `width` bytes.
template <class Rule>
Buffer assemble(exec::Call const& call, Measured const& measured, Rule const& rule,
                Buffer const& offsets, int width) {
  auto const source = detail::source_of(rule);
  Tiling const tiling = detail::tile(call, measured);
  Buffer order;
  if constexpr (requires { rule.stripes; })
    order = detail::order_tiles(call, measured, tiling, rule.stripes);
  Buffer bytes = call.allocate(measured.total);
  exec::launch(
      call, {tiling.tile_count, 2 * measured.total + measured.item_count * detail::row_step_bytes},
      detail::AssembleTiles<Rule, std::remove_const_t<decltype(source)>>{
          {rule, measured, offsets, width},
          source,
          tiling.cuts.data<Cut>(),
          order.data<int32_t>(),
          exec::writable(bytes)});
  return bytes;
}

}  // namespace steppe::segments
