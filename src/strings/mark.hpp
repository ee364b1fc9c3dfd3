// The Mark engine: makes Marks from a rule that gives the mask of one chunk.
//
//     struct Commas {
//       Chars chars;
//       uint32_t operator()(int64_t i) const { return matches(chars.chunk(i), ',', 1); }
//     };
//     Owned<Marks> const commas = mark(call, chars.end, Commas{chars});
//
// A rule may read the text, other masks, or both. It may return a `Several` for several masks from
// one read. If it has a `Tables` type, it fills those in scratch with `stage(team, tables)` and
// gets them as a second argument. If it has `chars`, the engine prefetches them; for other input it
// may have `prefetch(i)`.
//
// Cost: one read of what the rule reads, two launches and no wait.
#pragma once

#include <array>

#include "exec/launch.hpp"
#include "strings/masks.hpp"

namespace steppe::strings {

template <int Count>
struct Several {
  uint32_t words[Count];
};

/// Hides whether a rule has tables.
template <class Rule>
struct Staged {
  template <class Team>
  STEPPE_PORTABLE void stage(Team /*team*/, Rule const& /*rule*/) {}
  STEPPE_PORTABLE auto operator()(Rule const& rule, int64_t i) const { return rule(i); }
};

template <class Rule>
  requires requires { typename Rule::Tables; }
struct Staged<Rule> {
  typename Rule::Tables tables;

  template <class Team>
  STEPPE_PORTABLE void stage(Team team, Rule const& rule) {
    rule.stage(team, tables);
  }
  STEPPE_PORTABLE auto operator()(Rule const& rule, int64_t i) const { return rule(i, tables); }
};

template <class Rule>
STEPPE_PORTABLE void prefetch(Rule const& rule, int64_t i) {
  if constexpr (requires { rule.chars; }) rule.chars.prefetch(i);
  if constexpr (requires { rule.prefetch(i); }) rule.prefetch(i);
}

/// `visit(i)` for `count` chunks from `first`, each lane fetching its next one meanwhile.
template <class Team, class Rule, class Visit>
STEPPE_PORTABLE void for_each_chunk(Team team, Rule const& rule, int64_t first, int count,
                                    Visit visit) {
  team.for_each(count, [&](int k) {
    if (Team::lanes > 1 && k + Team::lanes < count) prefetch(rule, first + k + Team::lanes);
    visit(first + k);
  });
}

namespace detail {

template <class Rule>
constexpr int mask_count =
    sizeof(decltype(std::declval<Staged<Rule>>()(std::declval<Rule>(), 0))) / 4;

template <class Rule>
struct MarkTiles {
  static constexpr exec::Shape shape{};
  static constexpr int count = mask_count<Rule>;
  static constexpr int tile_words = Marks::tile_words;
  struct Scratch {
    uint8_t ones[count][tile_words];
    Staged<Rule> staged;
  };

  Rule rule;
  int64_t word_count;
  Marks marks[count];

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * tile_words;
    auto const words = static_cast<int>(lesser<int64_t>(word_count - first, tile_words));
    scratch.staged.stage(team, rule);
    team.sync();
    for_each_chunk(team, rule, first, words, [&](int64_t i) {
      Several<count> const masks{scratch.staged(rule, i)};
      STEPPE_UNROLL
      for (int m = 0; m < count; ++m) {
        const_cast<uint32_t*>(marks[m].words)[i] = masks.words[m];
        scratch.ones[m][i - first] = static_cast<uint8_t>(exec::count_ones(masks.words[m]));
      }
    });
    team.sync();
    STEPPE_NO_UNROLL
    for (int m = 0; m < count; ++m) {
      uint16_t* const in_tile = const_cast<uint16_t*>(marks[m].in_tile) + first / 2;
      int const total = team.template scan<4>(
          words / 2,
          [&](int pair) { return scratch.ones[m][2 * pair] + scratch.ones[m][2 * pair + 1]; },
          [](int, int ones) { return ones; },
          [&](int pair, int, int before) { in_tile[pair] = static_cast<uint16_t>(before); });
      team.single([&] { const_cast<int64_t*>(marks[m].of_tile)[tile] = total; });
    }
  }
};

}  // namespace detail

/// Marks for positions up to `size`: an `Owned<Marks>`, or for a rule of several an array of them.
template <class Rule>
auto mark(exec::Call const& call, int64_t size, Rule const& rule) {
  using Kernel = detail::MarkTiles<Rule>;
  std::array<Owned<Marks>, Kernel::count> all;
  Kernel kernel{rule, Mask::word_count(size), {}};
  for (int m = 0; m < Kernel::count; ++m) kernel.marks[m] = all[m] = allocate_marks(call, size);
  exec::launch(call, {divide_up(kernel.word_count, Marks::tile_words), 2 * size}, kernel);
  finish_marks(call, kernel.marks, size);
  if constexpr (Kernel::count == 1) {
    return std::move(all[0]);
  } else {
    return all;
  }
}

}  // namespace steppe::strings
