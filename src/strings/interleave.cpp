#include "strings/interleave.hpp"

#include "exec/launch.hpp"
#include "segments/assemble.hpp"

namespace steppe::strings {
namespace {

using segments::group_items;

/// A bit for each position of a window, and a count of those before each word.
struct Holes {
  static constexpr int word_count = segments::window_bytes / 32 + 2;

  uint32_t words[word_count];
  uint16_t before[word_count];
  /// For each set of holes in a word, the permutation that spreads bytes around them.
  uint16_t spreadings[16];
};

/// The one piece of a window.
struct AroundHoles {
  using Origin = std::byte const*;

  struct Fetched {
    exec::FetchedLine packed;
    uint32_t holes;
    uint16_t const* spreadings;

    [[nodiscard]] STEPPE_PORTABLE exec::Line line() const {
      exec::Line rest = packed.line();
      exec::Line spread{};
      if (spreadings == nullptr) return spread;
      STEPPE_UNROLL
      for (int j = 0; j < 4; ++j) {
        uint32_t const mine = holes >> 4 * j & 15;
        spread.words[j] = exec::permute_bytes(rest.words[0], spreadings[mine]);
        int const unused = 8 * exec::count_ones(mine);
        STEPPE_UNROLL
        for (int k = 0; k < 3 - j; ++k) {
          rest.words[k] = exec::shifted_in(rest.words[k], rest.words[k + 1], unused);
        }
      }
      return spread;
    }
  };

  Holes const* holes;

  STEPPE_PORTABLE static Origin skip(Origin origin, int64_t skipped) { return origin + skipped; }

  [[nodiscard]] STEPPE_PORTABLE Fetched fetch(Origin origin, int at, int first, int end) const {
    uint32_t const word = holes->words[at >> 5];
    uint32_t const mine = word >> (at & 31) & 0xffff;
    int const before = holes->before[at >> 5] + exec::count_ones(word & exec::low_bits(at & 31));
    end -= exec::count_ones(mine);
    if (end <= first) return {};
    return {exec::fetch_line_part(origin + (at - before), first, end), mine, holes->spreadings};
  }
};

struct GroupStart {
  Interleaving job;

  STEPPE_PORTABLE int64_t operator()(int64_t group) const { return job(group * group_items); }
};

struct InterleaveTiles {
  static constexpr exec::Shape shape{.resident_teams = 5};
  struct Scratch {
    segments::WindowScratch<AroundHoles> window;
    Holes holes;
  };

  Interleaving job;
  segments::Cut const* cuts;
  std::byte* output;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    auto const tile = segments::Tile::between(cuts, number);
    Holes& holes = scratch.holes;
    AroundHoles const source{&holes};
    segments::Window<Team, AroundHoles> const window(team, scratch.window, source, output,
                                                     tile.bytes);
    team.for_each(Holes::word_count, [&](int i) { holes.words[i] = 0; });
    team.for_each(16, [&](int set) {
      uint32_t selector = 0;
      STEPPE_UNROLL
      for (int k = 0; k < 4; ++k)
        selector |= (set >> k & 1 ? 4 : exec::count_ones(~set & exec::low_bits(k))) << 4 * k;
      holes.spreadings[set] = static_cast<uint16_t>(selector);
    });
    int64_t const first_value = tile.units.begin * group_items;
    auto const groups = static_cast<int>(tile.units.size());
    team.for_each(groups * group_items / 8,
                  [&](int i) { job.values.prefetch(first_value + 8 * i); });
    team.sync();

    int const size = job.separator.size;
    auto const count =
        static_cast<int>(lesser<int64_t>(job.values.count - first_value, groups * group_items));
    int earlier = 0;
    team.for_each(count, [&](int k) {
      int64_t const position = job(first_value + k);
      if (job.firsts[first_value + k] || position >= tile.bytes.end) return;
      auto const hidden = static_cast<int>(clamped<int64_t>(tile.bytes.begin - position, 0, size));
      earlier += hidden;
      if (hidden == size) return;
      window.put_word(position, job.separator.head, size);
      int const at = window.place_of(position);
      uint32_t const bits = exec::low_bits(lesser(window.place_of(tile.bytes.end) - at, size)) &
                            ~exec::low_bits(hidden);
      exec::or_in_scratch(holes.words + (at >> 5), bits << (at & 31));
      if (size > 1) exec::or_in_scratch(holes.words + (at >> 5) + 1, exec::shifted_out(bits, at));
    });
    team.sync();
    earlier = team.sum(earlier);
    team.template scan<4>(
        Holes::word_count, [&](int i) { return exec::count_ones(holes.words[i]); },
        [](int, int ones) { return ones; },
        [&](int i, int, int before) { holes.before[i] = static_cast<uint16_t>(before); });
    team.sync();
    team.single([&] {
      window.put(tile.bytes.begin, tile.bytes.size(),
                 job.bytes + (tile.bytes.begin - job.holes_before(first_value) - earlier));
    });
    window.finish(team);
  }
};

}  // namespace

Buffer interleave(exec::Call const& call, Interleaving const& job, int64_t size) {
  segments::Tiling const tiling(call, GroupStart{job}, job.values.count / group_items + 1, size,
                                segments::group_weight, segments::window_bytes);
  Buffer output = call.allocate(size);
  exec::launch(call, {tiling.tile_count, 2 * size},
               InterleaveTiles{job, tiling.cuts.data<segments::Cut>(), exec::writable(output)});
  return output;
}

}  // namespace steppe::strings
