// A team orders a tile by segment in its scratch, reserves room in each segment with one atomic,
// and writes runs. Segments share the team's bins, first come first served. So a common segment
// gets one, and the points of a rare one that does not go to their places one by one.
//
// Such lone writes are slow once they miss the cache. Many points in many segments are therefore
// first scattered by the high bits of their labels, after which a tile has few segments.
#include <bit>

#include "exec/batch.hpp"
#include "exec/launch.hpp"
#include "tdigest/segments.hpp"

namespace steppe::digest {
namespace {

/// The points that the last-level cache of an H100 can take in any order.
constexpr int64_t cached_points = tuned(2 << 20, 5000);

struct Scattering {
  Points from;
  Labels labels;
  /// The next free place of each *target*: the segments whose numbers agree but for `ignored_bits`.
  uint64_t* cursors;
  int32_t ignored_bits = 0;
  int32_t bins = 0;
  double* values = nullptr;
  double* weights = nullptr;
  uint32_t* moved_labels = nullptr;  ///< only if bits are ignored
  /// About the teams that run at once.
  int32_t wave = 0;
};

/// `Parts` teams share a tile. Small teams hide one another's waits, and large ones write longer
/// runs to many bins.
template <int Parts>
struct Scatter : Scattering {
  static constexpr exec::Shape shape{.lanes = tuned(1024 / Parts, 64),
                                     .resident_teams = Parts == 1 ? 1 : 3};
  static constexpr int my_points = tile_points / Parts;
  static constexpr int my_bins = most_bins / Parts / Parts;

  /// A point's bin, and its rank there.
  struct alignas(4) Ticket {
    uint16_t bin;
    uint16_t rank;
  };
  static constexpr uint16_t dropped = 0xffff;
  static constexpr uint16_t unstaged = 0xfffe;

  struct Scratch {
    uint64_t staged[my_points];
    int64_t shifts[my_bins];  ///< from a place among the staged to one in the result
    uint32_t owners[my_bins];
    uint32_t counts[my_bins];  ///< then, where each bin starts among the staged
    Ticket tickets[my_points];
    uint16_t bin_at[my_points];
  };

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    Tile const tile = part_of_tile(number);
    if (tile.count <= 0) return;
    uint32_t const* const mine = labels.segments + number * my_points;
    if constexpr (Team::lanes > 1) {
      team.for_each(tile.count / 8, [&](int line) {
        exec::prefetch(from.values + tile.first + 8 * line);
        if (weights != nullptr) exec::prefetch(from.weights + tile.first + 8 * line);
        if (line % 2 == 0) exec::prefetch(mine + wave * my_points + 8 * line);
      });
    }
    bool const has_unstaged = count(team, tile, mine, scratch);
    int const staged_count = reserve(team, tile, scratch);
    if (labels.tiles == nullptr && team.reduce(int{has_unstaged}, exec::Max{}) != 0) {
      move_unstaged(team, tile, mine, scratch);
    }

    auto const move = [&]<class T>(T const* source, T* to) {
      team.template for_each<8>(
          tile.count, [&](int i) { return exec::load_once(source + i); },
          [&](int i, T item) {
            Ticket const ticket = scratch.tickets[i];
            if (ticket.bin >= unstaged) return;
            uint32_t const place = scratch.counts[ticket.bin] + ticket.rank;
            scratch.staged[place] = item;
            scratch.bin_at[place] = ticket.bin;
          });
      team.sync();
      team.template for_each<4>(
          staged_count, [&](int place) { return scratch.shifts[scratch.bin_at[place]]; },
          [&](int place, int64_t shift) {
            to[shift + place] = static_cast<T>(scratch.staged[place]);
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
  [[nodiscard]] STEPPE_PORTABLE Tile part_of_tile(int64_t number) const {
    if (labels.tiles == nullptr) {
      int64_t const first = number * my_points;
      return {first, static_cast<int32_t>(lesser<int64_t>(from.count - first, my_points)), bins};
    }
    Tile tile = labels.tiles[number / Parts];
    int const skipped = static_cast<int>(number % Parts) * my_points;
    tile.first += skipped;
    tile.count = lesser(tile.count - skipped, +my_points);
    return tile;
  }

  /// Gives each point its ticket. Returns whether this lane met one that found no bin.
  template <class Team>
  STEPPE_PORTABLE bool count(Team team, Tile tile, uint32_t const* mine, Scratch& scratch) const {
    // In a listed tile each segment has its own bin, and one that is not wanted stays unowned.
    bool const is_listed = labels.tiles != nullptr;
    team.template for_each<4>(
        tile.bins,
        [&](int bin) {
          return is_listed ? exec::load(labels.are_wanted + tile.first_segment + bin) : false;
        },
        [&](int bin, bool is_wanted) {
          scratch.owners[bin] = is_wanted ? bin : no_segment;
          scratch.counts[bin] = 0;
        });
    team.sync();
    bool has_unstaged = false;
    team.template for_each<8>(
        tile.count, [&](int i) { return exec::load(mine + i); },
        [&](int i, uint32_t label) {
          Ticket ticket{dropped, 0};
          if (label != no_segment) {
            uint32_t const target = label >> ignored_bits;
            uint32_t const bin = target & (tile.bins - 1);
            uint32_t owner = exec::peek<exec::InScratch>(scratch.owners + bin);
            if (owner == no_segment && !is_listed) {
              owner = exec::atomic_cas<exec::InScratch>(scratch.owners + bin, no_segment, target);
              if (owner == no_segment) owner = target;
            }
            if (owner == target) {
              uint32_t const rank = exec::atomic_add<exec::InScratch>(scratch.counts + bin, 1);
              ticket = {static_cast<uint16_t>(bin), static_cast<uint16_t>(rank)};
            } else {
              ticket.bin = unstaged;
              has_unstaged = true;
            }
          }
          scratch.tickets[i] = ticket;
        });
    team.sync();
    return has_unstaged;
  }

  /// Returns the points that are staged.
  template <class Team>
  STEPPE_PORTABLE int reserve(Team team, Tile tile, Scratch& scratch) const {
    exec::for_each_batch<4>(team, 0, tile.bins, [&](auto batch) {
      typename decltype(batch)::template Of<uint64_t> places{};
      batch.each([&](int k) {
        uint32_t const count = batch.has(k) ? scratch.counts[batch.row(k)] : 0;
        if (count == 0) return;
        places[k] =
            exec::atomic_add(cursors + tile.first_segment + scratch.owners[batch.row(k)], count);
      });
      batch.each([&](int k) {
        if (batch.has(k)) scratch.shifts[batch.row(k)] = static_cast<int64_t>(places[k]);
      });
    });
    team.sync();
    uint32_t const total = team.template scan<4>(
        tile.bins, [&](int bin) { return scratch.counts[bin]; },
        [](int, uint32_t count) { return count; },
        [&](int bin, uint32_t count, uint32_t before) {
          if (count == 0) return;
          scratch.counts[bin] = before;
          scratch.shifts[bin] -= before;
        });
    team.sync();
    return static_cast<int>(total);
  }

  template <class Team>
  STEPPE_PORTABLE void move_unstaged(Team team, Tile tile, uint32_t const* mine,
                                     Scratch const& scratch) const {
    exec::for_each_batch<4>(team, 0, tile.count, [&](auto batch) {
      uint32_t const are_unstaged = batch.those(
          [&](int k) { return batch.has(k) && scratch.tickets[batch.row(k)].bin == unstaged; });
      auto const each = [&](auto visit) {
        batch.each([&](int k) {
          if (are_unstaged >> k & 1) visit(k, batch.row(k));
        });
      };
      typename decltype(batch)::template Of<uint64_t> places{};
      auto const copy = [&]<class T>(T const* source, T* to) {
        typename decltype(batch)::template Of<T> items{};
        each([&](int k, int64_t i) { items[k] = exec::load(source + i); });
        each([&](int k, int64_t) { to[places[k]] = items[k]; });
      };
      each([&](int k, int64_t i) { places[k] = exec::load(mine + i) >> ignored_bits; });
      each([&](int k, int64_t) { places[k] = exec::atomic_add(cursors + places[k], 1); });
      copy(from.values + tile.first, values);
      if (weights != nullptr) copy(from.weights + tile.first, weights);
      if (moved_labels != nullptr) copy(mine, moved_labels);
    });
  }
};

/// Starts each target where its first segment does.
struct StartTargets {
  static constexpr exec::Shape shape{};
  struct Scratch {};

  int64_t const* starts;
  int32_t ignored_bits;
  int32_t count;
  uint64_t* cursors;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t /*tile*/, Scratch& /*scratch*/) const {
    team.for_each(count,
                  [&](int i) { cursors[i] = exec::load(starts + (int64_t{i} << ignored_bits)); });
  }
};

/// Into `count` new points. A tile has about so many `targets`.
OwnedPoints run(exec::Call const& call, Scattering work, int64_t count, int64_t targets) {
  int64_t const columns = work.from.weights != nullptr ? 2 : 1;
  Buffer storage = call.allocate(8 * columns * count);
  work.values = exec::writable<double>(storage);
  work.weights = columns == 2 ? work.values + count : nullptr;
  auto const launch = [&]<int Parts>(Scatter<Parts> kernel) {
    kernel.bins = static_cast<int32_t>(std::bit_ceil(lesser<uint64_t>(targets, kernel.my_bins)));
    kernel.wave = call.driver().processor_count() * kernel.shape.resident_teams;
    int64_t const teams = work.labels.tiles != nullptr
                              ? work.labels.tile_count * Parts
                              : divide_up(work.from.count, +kernel.my_points);
    if (count > 0) exec::launch(call, {teams, 20 * columns * work.from.count}, kernel);
  };
  // Points that fit the cache, or come in runs, gain little from a large team.
  bool const is_small =
      work.labels.tiles == nullptr && (count <= cached_points || work.labels.come_in_runs);
  if (targets <= Scatter<2>::my_bins / 2 || is_small) {
    launch(Scatter<2>{work});
  } else {
    launch(Scatter<1>{work});
  }
  return {{work.values, work.weights, count}, std::move(storage)};
}

}  // namespace

OwnedPoints scatter(exec::Call const& call, Points points, Labels labels,
                    Segments const& segments) {
  Scattering fine{points, labels, segments.cursors};
  int64_t const count = segments.point_count;
  if (labels.tiles != nullptr) return run(call, fine, count, labels.most_tile_bins);
  if (segments.count <= most_bins || count <= cached_points || labels.come_in_runs) {
    return run(call, fine, count, segments.count);
  }

  auto const bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(segments.count - 1)));
  int const ignored_bits = greater(bits / 2, bits - std::countr_zero(uint32_t{most_bins}));
  int64_t const targets = divide_up(segments.count, int64_t{1} << ignored_bits);
  Buffer const cursors = call.allocate(8 * targets);
  Buffer const moved_labels = call.allocate(4 * count);
  Scattering coarse{points, labels, exec::writable<uint64_t>(cursors), ignored_bits};
  coarse.moved_labels = exec::writable<uint32_t>(moved_labels);
  exec::launch(
      call, {1, 0},
      StartTargets{segments.starts, ignored_bits, static_cast<int32_t>(targets), coarse.cursors});
  OwnedPoints const halfway = run(call, coarse, count, targets);
  fine.from = halfway;
  fine.labels = {coarse.moved_labels};
  return run(call, fine, count, int64_t{4} << ignored_bits);
}

}  // namespace steppe::digest
