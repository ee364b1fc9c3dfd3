#include "tdigest/assemble.hpp"

#include "exec/launch.hpp"
#include "tdigest/format.hpp"

namespace steppe::digest {
namespace {

constexpr int tile_words = tuned(256, 3);
constexpr int tile_slots = 32 * tile_words;

/// Thirty-two slots.
struct alignas(8) Word {
  uint32_t are_filled;
  uint32_t filled_before;  ///< in its tile
};

struct Census {
  Slots slots;
  int64_t slot_count;
  Word* words;
  segments::Series tiles;

  [[nodiscard]] STEPPE_PORTABLE int slots_in(int64_t tile) const {
    return static_cast<int>(lesser<int64_t>(slot_count - tile * tile_slots, tile_slots));
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t filled_before(int64_t slot) const {
    if (slot == slot_count) return tiles.start(tiles.tile_count);
    Word const word = exec::load(words + slot / 32);
    return tiles.start(slot / tile_slots) + word.filled_before +
           exec::count_ones(word.are_filled & exec::low_bits(static_cast<int>(slot % 32)));
  }
};

struct CountFilled : Census {
  static constexpr exec::Shape shape{.resident_teams = 6};
  struct Scratch {
    uint32_t are_filled[tile_words];
  };

  /// Raised by a weight that a merge has taken past the format's limit.
  int64_t* alarm;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int const count = slots_in(tile);
    bool is_too_heavy = false;
    team.template pack_bits<8>(
        0, count,
        [&](int i) {
          double const weight = exec::load(slots.weights + tile * tile_slots + i);
          is_too_heavy |= weight > most_weight;
          return weight;
        },
        [&](int word, uint32_t bits) { scratch.are_filled[word] = bits; });
    if (is_too_heavy) exec::post_ahead(alarm, 1);
    team.sync();
    uint32_t const total = team.template scan<1>(
        divide_up(count, 32), [&](int word) { return scratch.are_filled[word]; },
        [](int, uint32_t bits) { return static_cast<uint32_t>(exec::count_ones(bits)); },
        [&](int word, uint32_t bits, uint32_t before) {
          words[tile * tile_words + word] = {bits, before};
        });
    tiles.publish(team, tile, total);
  }
};

/// The first tiles finish the groups, and any others move the centroids together.
struct Finish : Census {
  static constexpr exec::Shape shape{.resident_teams = 6};
  static constexpr int tile_groups = tuned(512, 70);
  struct Scratch {};

  Segments groups;
  int64_t group_tiles;
  void* offsets;
  int32_t offset_width;
  double* means;
  double* weights;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    if (tile >= group_tiles) return move_centroids(team, tile - group_tiles);
    int64_t const first = tile * tile_groups;
    team.for_each(static_cast<int>(lesser<int64_t>(groups.count - first, tile_groups)), [&](int i) {
      int64_t const group = first + i;
      int64_t const begin = filled_before(exec::load(groups.slot_starts + group));
      int64_t const end = filled_before(exec::load(groups.slot_starts + group + 1));
      Extremes const extremes = slots.extremes.of(group);
      double const low = begin == end ? 0 : extremes.low();
      double const high = begin == end ? 0 : extremes.high();
      *extremes.low_word = exec::to_bits(low);
      *extremes.high_word = exec::to_bits(high);
      if (group == 0) store_integer(offsets, offset_width, 0, 0);
      store_integer(offsets, offset_width, group + 1, end);
    });
  }

  template <class Team>
  STEPPE_PORTABLE void move_centroids(Team team, int64_t tile) const {
    struct Slot {
      double mean;
      double weight;
    };
    int64_t const first = tile * tile_slots;
    team.template for_each<4>(
        slots_in(tile),
        [&](int i) {
          return Slot{exec::load_once(slots.means + first + i),
                      exec::load_once(slots.weights + first + i)};
        },
        [&](int i, Slot slot) {
          if (slot.weight == 0) return;
          int64_t const to = filled_before(first + i);
          exec::store(means + to, slot.mean);
          exec::store(weights + to, slot.weight);
        });
  }
};

}  // namespace

Column assemble(exec::Call const& call, Draft const& draft, Segments const& groups) {
  int64_t const tiles = divide_up(groups.slot_count, tile_slots);
  segments::TileSums sums(call, 1, tiles);
  Buffer const words = call.allocate(tiles * tile_words * int64_t{sizeof(Word)});
  Census const census{draft.slots(), groups.slot_count, exec::writable<Word>(words),
                      sums.in_kernel().at(0, 0, tiles)};
  exec::launch(call, {tiles, 8 * groups.slot_count}, CountFilled{census, sums.alarm()});
  sums.wait();
  if (sums.is_alarmed()) call.fail<OverflowError>("the weights of a centroid add up to over 1e200");

  int64_t const count = sums.total(0);
  bool const has_gaps = count < groups.slot_count;
  Buffer const means = has_gaps ? call.allocate(8 * count) : draft.means;
  Buffer const weights = has_gaps ? call.allocate(8 * count) : draft.weights;
  Column centroids = centroids_of(doubles_of(call, means, count), doubles_of(call, weights, count));
  ColumnData lists{list_type(call, centroids), call.device(), groups.count, 0, 0};
  lists.offsets = call.allocate((groups.count + 1) * lists.type.offset_width());
  lists.children = {std::move(centroids)};
  int64_t const group_tiles = divide_up(groups.count, Finish::tile_groups);
  exec::launch(
      call, {group_tiles + (has_gaps ? tiles : 0), 48 * groups.count + 32 * count},
      Finish{census, groups, group_tiles, exec::writable(lists.offsets), lists.type.offset_width(),
             exec::writable<double>(means), exec::writable<double>(weights)});
  return digests_of(Column::unchecked(std::move(lists)), doubles_of(call, draft.min, groups.count),
                    doubles_of(call, draft.max, groups.count));
}

}  // namespace steppe::digest
