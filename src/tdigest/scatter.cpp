// A team orders a tile by segment in its scratch, reserves room in each segment with one atomic,
// and writes runs. Segments share `most_bins` bins, first come first served. So a common segment
// gets one, and the points of a rare one that does not go to their places one by one.
//
// Such lone writes are slow once they miss the cache. Many points in many segments are therefore
// first scattered by the high bits of their labels, after which a tile has few segments.
#include <bit>

#include "exec/batch.hpp"
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "tdigest/segments.hpp"

namespace steppe::digest {
namespace {

/// The points that the last-level cache of an H100 can take in any order.
constexpr int64_t cached_points = tuned(2 << 20, 5000);

struct Scatter {
  static constexpr exec::Shape shape{.lanes = tuned(1024, 64), .resident_teams = 1};

  /// A point's bin, and its rank there or later its place in the tile.
  struct alignas(4) Ticket {
    uint16_t bin;
    uint16_t place;
  };
  static constexpr uint16_t dropped = 0xffff;
  static constexpr uint16_t unstaged = 0xfffe;

  struct Scratch {
    uint64_t staged[tile_points];
    int64_t shifts[most_bins];  ///< from a place in the tile to one in the result
    uint32_t owners[most_bins];
    uint32_t counts[most_bins];  ///< then, where each bin starts in the tile
    Ticket tickets[tile_points];
    uint16_t bin_at[tile_points];
  };

  Points from;
  Labels labels;
  int32_t bins;
  /// A *target* is the segments whose numbers agree but for this many low bits.
  int32_t ignored_bits;
  int64_t const* starts;
  uint64_t* cursors;
  double* values;
  double* weights;
  uint32_t* moved_labels;  ///< only if bits are ignored

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    int64_t const first = number * tile_points;
    Tile tile{first, static_cast<int32_t>(lesser<int64_t>(from.count - first, tile_points)), bins,
              0};
    if (labels.tiles != nullptr) tile = labels.tiles[number];
    uint32_t const* const mine = labels.segments + first;
    team.for_each(tile.count / 8, [&](int line) {
      exec::prefetch(from.values + tile.first + 8 * line);
      if (weights != nullptr) exec::prefetch(from.weights + tile.first + 8 * line);
    });
    count(team, tile, mine, scratch);
    int const staged_count = reserve(team, tile.bins, scratch);
    place(team, tile, mine, scratch);

    auto const move = [&]<class T>(T const* source, T* to) {
      team.template for_each<8>(
          tile.count, [&](int i) { return exec::load_once(source + i); },
          [&](int i, T item) {
            Ticket const ticket = scratch.tickets[i];
            if (ticket.bin < unstaged) scratch.staged[ticket.place] = item;
          });
      team.sync();
      team.for_each(staged_count, [&](int place) {
        to[scratch.shifts[scratch.bin_at[place]] + place] = static_cast<T>(scratch.staged[place]);
      });
      team.sync();
    };
    auto const move_doubles = [&](double const* source, double* to) {
      move(reinterpret_cast<uint64_t const*>(source + tile.first), reinterpret_cast<uint64_t*>(to));
    };
    move_doubles(from.values, values);
    if (weights != nullptr) move_doubles(from.weights, weights);
    if (moved_labels != nullptr) move(mine, moved_labels);
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE bool is_wanted(uint32_t target) const {
    return labels.tiles == nullptr ||
           exec::load(starts + target + 1) != exec::load(starts + target);
  }

  /// The first of `count` places in the result.
  [[nodiscard]] STEPPE_PORTABLE int64_t take(uint32_t target, uint32_t count) const {
    return exec::load(starts + (int64_t{target} << ignored_bits)) +
           static_cast<int64_t>(exec::atomic_add(cursors + target, count));
  }

  template <class Team>
  STEPPE_PORTABLE void count(Team team, Tile tile, uint32_t const* mine, Scratch& scratch) const {
    team.for_each(tile.bins, [&](int bin) {
      scratch.owners[bin] = no_segment;
      scratch.counts[bin] = 0;
    });
    team.sync();
    team.template for_each<8>(
        tile.count, [&](int i) { return exec::load(mine + i); },
        [&](int i, uint32_t label) {
          Ticket ticket{dropped, 0};
          if (label != no_segment) {
            uint32_t const target = label >> ignored_bits;
            ticket.bin = static_cast<uint16_t>(target & (tile.bins - 1));
            uint32_t* const owner = scratch.owners + ticket.bin;
            uint32_t held = exec::peek<exec::InScratch>(owner);
            if (held == no_segment) held = exec::atomic_cas<exec::InScratch>(owner, held, target);
            if (held == no_segment || held == target) {
              ticket.place = static_cast<uint16_t>(
                  exec::atomic_add<exec::InScratch>(scratch.counts + ticket.bin, 1));
            } else {
              ticket.bin = unstaged;
            }
          }
          scratch.tickets[i] = ticket;
        });
    team.sync();
  }

  /// Returns the points that are staged.
  template <class Team>
  STEPPE_PORTABLE int reserve(Team team, int bin_count, Scratch& scratch) const {
    exec::for_each_batch<4>(team, 0, bin_count, [&](auto batch) {
      uint32_t const wanted = batch.those([&](int k) {
        return batch.has(k) && scratch.counts[batch.row(k)] != 0 &&
               is_wanted(scratch.owners[batch.row(k)]);
      });
      typename decltype(batch)::template Of<int64_t> places{};
      batch.each([&](int k) {
        if ((wanted >> k & 1) == 0) return;
        places[k] = take(scratch.owners[batch.row(k)], scratch.counts[batch.row(k)]);
      });
      batch.each([&](int k) {
        if (!batch.has(k)) return;
        scratch.shifts[batch.row(k)] = places[k];
        if ((wanted >> k & 1) == 0) scratch.counts[batch.row(k)] = 0;
      });
    });
    team.sync();
    uint32_t const total = team.template scan<4>(
        bin_count, [&](int bin) { return scratch.counts[bin]; },
        [](int, uint32_t count) { return count; },
        [&](int bin, uint32_t count, uint32_t before) {
          scratch.counts[bin] = count == 0 ? dropped : before;
          if (count != 0) scratch.shifts[bin] -= before;
        });
    team.sync();
    return static_cast<int>(total);
  }

  /// Gives staged points their places in the tile, and moves the others.
  template <class Team>
  STEPPE_PORTABLE void place(Team team, Tile tile, uint32_t const* mine, Scratch& scratch) const {
    team.for_each(tile.count, [&](int i) {
      Ticket& ticket = scratch.tickets[i];
      if (ticket.bin == unstaged) {
        uint32_t const label = exec::load(mine + i);
        double const value = exec::load(from.values + tile.first + i);
        int64_t const to = take(label >> ignored_bits, 1);
        values[to] = value;
        if (weights != nullptr) weights[to] = exec::load(from.weights + tile.first + i);
        if (moved_labels != nullptr) moved_labels[to] = label;
      } else if (ticket.bin != dropped) {
        uint32_t const start = scratch.counts[ticket.bin];
        ticket = {start == dropped ? dropped : ticket.bin,
                  static_cast<uint16_t>(start + ticket.place)};
        if (start != dropped) scratch.bin_at[ticket.place] = ticket.bin;
      }
    });
    team.sync();
  }
};

/// Runs `kernel` into new points.
OwnedPoints run(exec::Call const& call, Scatter kernel, int64_t count, int64_t targets) {
  int const columns = kernel.from.weights != nullptr ? 2 : 1;
  Buffer storage = call.allocate(8 * columns * count);
  kernel.bins = static_cast<int32_t>(std::bit_ceil(lesser<uint64_t>(targets, most_bins)));
  kernel.values = exec::writable<double>(storage);
  kernel.weights = columns == 2 ? kernel.values + count : nullptr;
  int64_t const tiles = kernel.labels.tiles != nullptr ? kernel.labels.tile_count
                                                       : divide_up(kernel.from.count, tile_points);
  if (count > 0) exec::launch(call, {tiles, 20 * columns * kernel.from.count}, kernel);
  return {{kernel.values, kernel.weights, count}, std::move(storage)};
}

}  // namespace

OwnedPoints scatter(exec::Call const& call, Points points, Labels labels,
                    Segments const& segments) {
  Scatter fine{points, labels, 0, 0, segments.starts, segments.cursors, nullptr, nullptr, nullptr};
  int64_t const count = segments.point_count;
  if (segments.count <= most_bins || count <= cached_points || labels.tiles != nullptr ||
      labels.come_in_runs) {
    return run(call, fine, count, segments.count);
  }

  auto const bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(segments.count - 1)));
  Scatter coarse = fine;
  coarse.ignored_bits = greater(bits / 2, bits - std::countr_zero(uint32_t{most_bins}));
  int64_t const targets = divide_up(segments.count, int64_t{1} << coarse.ignored_bits);
  Buffer const cursors = call.allocate(8 * targets);
  exec::clear(call, cursors);
  Buffer const moved_labels = call.allocate(4 * count);
  coarse.cursors = exec::writable<uint64_t>(cursors);
  coarse.moved_labels = exec::writable<uint32_t>(moved_labels);
  OwnedPoints const halfway = run(call, coarse, count, targets);
  fine.from = halfway;
  fine.labels = {coarse.moved_labels};
  return run(call, fine, count, int64_t{4} << coarse.ignored_bits);
}

}  // namespace steppe::digest
