#include "regex/set_passes.hpp"

#include <algorithm>
#include <cmath>

#include "exec/launch.hpp"
#include "regex/limits.hpp"
#include "segments/compose.hpp"
#include "segments/each.hpp"
#include "strings/masks.hpp"

namespace steppe::regex {
namespace {

constexpr int64_t word_bytes = sizeof(uint32_t);
constexpr int max_set_words = max_nodes / 32;
constexpr exec::Shape one_warp{.lanes = 32, .resident_teams = 32};

/// The set after a byte and the set before it, which change places at each step.
struct TwoSets {
  uint32_t words[2 * max_set_words];
};

STEPPE_PORTABLE bool has(uint32_t const* set, uint32_t node) {
  return (set[node / 32] >> node % 32 & 1) != 0;
}

/// The first from `position` on. The end of the text is one.
STEPPE_PORTABLE int64_t next_row_start(Reader const& reader, int64_t position) {
  STEPPE_NO_UNROLL
  while (reader.row_starts.from(position) == 0) position += chunk_bytes;
  return position + exec::lowest_one(reader.row_starts.from(position));
}

STEPPE_PORTABLE int64_t segment_start(Sets const& sets, int64_t segment) {
  int64_t const cut = lesser(segment * sets.segment_bytes, sets.reader.chars.end);
  return sets.at_segment_ends != nullptr ? cut : next_row_start(sets.reader, cut);
}

template <class Team>
STEPPE_PORTABLE void copy_set(Team team, Sets const& sets, uint32_t const* from, uint32_t* to) {
  team.for_each(sets.words, [&](int word) { to[word] = from[word]; });
}

/// Loads the set at the end of a segment. At the end of a row none is needed.
template <class Team>
STEPPE_PORTABLE void enter(Team team, Sets const& sets, int64_t segment, TwoSets& scratch) {
  if (sets.at_segment_ends == nullptr) return;
  copy_set(team, sets, sets.at_segment_ends + segment * sets.words, scratch.words);
}

/// Takes the set in `scratch` from `end` back to `begin`, and returns where it is then.
/// `visit(position, class, after, before)` sees the sets around each byte, and says whether to go
/// on. Without `with_matches`, only what follows from the first set is live.
template <class Team, class Visit>
STEPPE_PORTABLE uint32_t const* retreat(Team team, Sets const& sets, TwoSets& scratch,
                                        int64_t begin, int64_t end, bool with_matches,
                                        Visit visit) {
  Tables const& tables = sets.reader.tables;
  auto const step = [&](uint32_t of_character, uint32_t const* after, uint32_t* before) {
    team.sync();
    team.for_each(sets.words, [&](int word) { before[word] = 0; });
    team.sync();
    uint32_t const first = exec::load(tables.first_accepting + of_character);
    team.for_each(exec::load(tables.first_accepting + of_character + 1) - first, [&](int i) {
      Edge const edge = exec::load(tables.edges + exec::load(tables.accepting + first + i));
      if (edge.action == Edge::consume ? has(after, edge.target)
                                       : with_matches && edge.action == Edge::match) {
        exec::or_in_scratch(before + edge.source / 32, 1U << edge.source % 32);
      }
    });
    team.sync();
  };

  uint32_t* live = scratch.words;
  uint32_t* spare = live + sets.words;
  team.sync();
  for (int64_t position = end; position-- > begin;) {
    // No edge consumes the end of a row, so that step does not read the set that it overwrites.
    if (sets.reader.row_starts[position + 1]) step(row_end_class, live, live);
    uint32_t const of_byte = sets.reader.class_at(position);
    uint32_t* const after = live;
    if (of_byte != continuation_class) {
      step(of_byte, after, spare);
      live = spare;
      spare = after;
    }
    if (!visit(position, of_byte, after, live)) break;
  }
  return live;
}

/// Step 1. A segment has a set for each node, and then that for no node.
struct Transfer {
  static constexpr exec::Shape shape = one_warp;
  using Scratch = TwoSets;

  Sets sets;
  uint32_t* effects;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    uint32_t const nodes = sets.reader.tables.node_count;
    int64_t const segment = 1 + tile / (nodes + 1);
    uint32_t const node = tile % (nodes + 1);
    team.for_each(sets.words, [&](uint32_t word) {
      scratch.words[word] = node < nodes && word == node / 32 ? 1U << node % 32 : 0;
    });
    auto const survives = [&](int64_t position, uint32_t, uint32_t const*, uint32_t const* before) {
      if (node == nodes || position % 8 != 0) return true;
      int any = 0;
      team.for_each(sets.words, [&](int word) { any |= before[word] != 0; });
      return team.sum(any) != 0;
    };
    copy_set(team, sets,
             retreat(team, sets, scratch, segment_start(sets, segment),
                     segment_start(sets, segment + 1), node == nodes, survives),
             effects + tile * sets.words);
  }
};

/// Step 2.
struct Link {
  static constexpr exec::Shape shape = one_warp;
  struct Scratch {};

  Sets sets;
  uint32_t const* effects;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t /*tile*/, Scratch& /*scratch*/) const {
    int64_t const nodes = sets.reader.tables.node_count;
    uint32_t* after = sets.at_segment_ends + (sets.segment_count - 1) * sets.words;
    team.for_each(sets.words, [&](int word) { after[word] = 0; });
    for (int64_t segment = sets.segment_count - 1; segment > 0; --segment, after -= sets.words) {
      team.sync();
      team.for_each(sets.words, [&](int word) {
        uint32_t const* const effect = effects + (segment - 1) * (nodes + 1) * sets.words + word;
        uint32_t before = exec::load(effect + nodes * sets.words);
        for (int64_t w = 0; w < sets.words; ++w) {
          for (uint32_t rest = after[w]; rest != 0; rest &= rest - 1) {
            before |= exec::load(effect + (w * 32 + exec::lowest_one(rest)) * sets.words);
          }
        }
        after[word - sets.words] = before;
      });
    }
  }
};

struct FindHits {
  static constexpr exec::Shape shape = one_warp;
  using Scratch = TwoSets;

  Sets sets;
  bool only_at_row_start;
  uint32_t* hits;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t segment, Scratch& scratch) const {
    Reader const& reader = sets.reader;
    enter(team, sets, segment, scratch);
    retreat(
        team, sets, scratch, segment_start(sets, segment), segment_start(sets, segment + 1), true,
        [&](int64_t position, uint32_t of_byte, uint32_t const* after, uint32_t const* before) {
          bool const is_hit =
              (!only_at_row_start && has(after, exec::load(reader.tables.idle_after + of_byte))) ||
              (has(before, reader.tables.idle_at_row_start) && reader.row_starts[position]);
          if (is_hit && of_byte != continuation_class) {
            team.single([&] { strings::set_bit({hits}, position); });
          }
          return true;
        });
  }
};

/// Each segment has `walkers` nodes, which it takes from its start to its end: all nodes, or else
/// the true one, and then it writes the masks or the groups.
struct Walk {
  static constexpr exec::Shape shape{.lanes = 32, .resident_teams = 16};
  using Scratch = TwoSets;

  Sets sets;
  /// For each segment, the sets after the bytes of a block and at the ends of the blocks.
  uint32_t* kept;
  int walkers;
  int32_t* nodes;  ///< as `segments::compose` takes them
  int32_t const* entries;
  uint32_t* inside;
  uint32_t* begins;
  GroupWriter groups;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t segment, Scratch& scratch) const {
    team.for_each(walkers, [&](int walker) {
      nodes[walker * sets.segment_count + segment] = entries != nullptr           ? entries[segment]
                                                     : can_enter(segment, walker) ? walker
                                                                                  : 0;
    });
    int64_t const last = segment_start(sets, segment + 1);
    for (int64_t begin = segment_start(sets, segment); begin < last;) {
      int64_t const end =
          sets.at_segment_ends != nullptr
              ? last
              : next_row_start(sets.reader, lesser(begin + sets.block_bytes / 2, last));
      walk_stretch(team, segment, {begin, end}, scratch);
      begin = end;
    }
  }

  [[nodiscard]] STEPPE_PORTABLE bool can_enter(int64_t segment, int node) const {
    return node == 0 ||
           (segment > 0 && has(sets.at_segment_ends + (segment - 1) * sets.words, node));
  }

  template <class Team>
  STEPPE_PORTABLE void walk_stretch(Team team, int64_t segment, strings::Span stretch,
                                    Scratch& scratch) const {
    uint32_t* const after_byte =
        kept + segment * (sets.block_bytes + sets.stretch_blocks) * sets.words;
    uint32_t* const after_block = after_byte + int64_t{sets.block_bytes} * sets.words;
    int64_t const origin = stretch.begin - stretch.begin % chunk_bytes;
    auto const end_of = [&](int64_t block) {
      return lesser(origin + (block + 1) * sets.block_bytes, stretch.end);
    };
    int64_t const blocks = divide_up(stretch.end - origin, sets.block_bytes);

    int64_t block = blocks - 1;
    enter(team, sets, segment, scratch);
    retreat(team, sets, scratch, end_of(0) - 1, stretch.end, true,
            [&](int64_t position, uint32_t, uint32_t const* after, uint32_t const*) {
              if (position + 1 == end_of(block))
                copy_set(team, sets, after, after_block + block-- * sets.words);
              return true;
            });

    for (block = 0; block < blocks; ++block) {
      int64_t const first = origin + block * sets.block_bytes;
      team.sync();
      copy_set(team, sets, after_block + block * sets.words, scratch.words);
      retreat(team, sets, scratch, greater(first, stretch.begin), end_of(block), true,
              [&](int64_t position, uint32_t, uint32_t const* after, uint32_t const*) {
                copy_set(team, sets, after, after_byte + (position - first) * sets.words);
                return true;
              });
      team.sync();
      team.for_each(walkers, [&](int walker) {
        if (!can_enter(segment, walker)) return;
        int32_t& node = nodes[walker * sets.segment_count + segment];
        for (int64_t position = first; position < end_of(block); position += chunk_bytes) {
          node = static_cast<int32_t>(
              walk_chunk(position, stretch, after_byte + (position - first) * sets.words, node));
        }
      });
    }
  }

  STEPPE_PORTABLE uint32_t walk_chunk(int64_t position, strings::Span stretch,
                                      uint32_t const* after_byte, uint32_t node) const {
    Reader const& reader = sets.reader;
    Tables const& tables = reader.tables;
    auto const choose = [&](int i, uint32_t from) {
      uint32_t const of_character = reader.class_at(position + i);
      uint32_t const* edge = tables.accepting + exec::load(tables.first_accepting + of_character);
      uint32_t const* const end =
          tables.accepting + exec::load(tables.first_accepting + of_character + 1);
      uint32_t const first_own = exec::load(tables.first_edge + from);
      edge += last_where(static_cast<int>(end - edge),
                         [&](int k) { return exec::load(edge + k) <= first_own; });
      for (; edge < end; ++edge) {
        Edge const found = exec::load(tables.edges + exec::load(edge));
        if (found.source > from) break;
        bool const is_live =
            found.action != Edge::consume || has(after_byte + i * sets.words, found.target);
        if (found.source == from && is_live) return found;
      }
      return Edge{};
    };
    int64_t const chunk = position / chunk_bytes;
    Step const step = Walker(reader, chunk, unicode::leads_of(reader.chars.chunk(chunk)), node)
                          .cross_all(strings::bits_of(stretch, chunk), choose,
                                     [&](uint32_t tags, int i, uint32_t begun) {
                                       if (groups.bounds != nullptr)
                                         groups.write(tables, chunk, tags, i, begun);
                                     });
    if (inside != nullptr) {
      exec::atomic_or(inside + chunk, step.high);
      exec::atomic_or(begins + chunk, step.low);
    }
    return step.state;
  }
};

exec::Grid grid_of(Sets const& sets, int64_t tiles) {
  constexpr int64_t cost_of_byte = 64;
  return {tiles, sets.reader.chunk_count() * chunk_bytes * cost_of_byte,
          static_cast<int>(2 * (max_set_words - sets.words) * word_bytes)};
}

struct RowSize {
  strings::Rows rows;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return rows[row].size(); }
};

int64_t kept_bytes(Sets const& sets) {
  return word_bytes * sets.words * (sets.block_bytes + sets.stretch_blocks);
}

/// Returns the walkers' last nodes.
Buffer launch_walk(exec::Call const& call, Walk walk) {
  Sets& sets = walk.sets;
  if (sets.at_segment_ends == nullptr) {
    // Such cuts cost nothing, but each segment takes room.
    sets.segment_bytes = greater(sets.segment_bytes, 4 * kept_bytes(sets));
    sets.segment_count = divide_up(sets.reader.chars.end, sets.segment_bytes);
  }
  Buffer const kept = call.allocate(sets.segment_count * kept_bytes(sets));
  Buffer nodes = call.allocate(sets.segment_count * walk.walkers * word_bytes);
  walk.kept = exec::writable<uint32_t>(kept);
  walk.nodes = exec::writable<int32_t>(nodes);
  exec::launch(call, grid_of(sets, sets.segment_count), walk);
  return nodes;
}

}  // namespace

SetPasses::SetPasses(exec::Call const& call, Reader const& reader, strings::Rows rows)
    : call_(call), sets_{} {
  bool const is_host = call.device().is_host();
  int64_t const nodes = reader.tables.node_count;
  int64_t const words = divide_up(nodes, 32);
  int64_t const bytes = reader.chars.end;
  // Step 2 is serial, so there are few segments. The CPU needs even fewer.
  int64_t const share = greater<int64_t>(bytes / (is_host ? 256 : 4096), tuned(256, 50));
  int64_t const long_row = round_up(
      std::max<int64_t>({share, tuned(1024, 16) * words * words, tuned<int64_t>(4096, 128)}),
      chunk_bytes);
  int64_t const longest = segments::greatest(call, rows.count, RowSize{rows});
  // A cut can cost a run of the row for each node, which a few threads would not make up for.
  bool const cuts_rows =
      longest > long_row && (!is_host || nodes <= 4 * call.driver().processor_count());

  int64_t const segment_bytes = cuts_rows ? long_row : share;
  int64_t const count = divide_up(bytes, segment_bytes);
  int64_t const stretch = cuts_rows ? long_row : longest;
  int const block_bytes =
      round_up(greater(static_cast<int>(std::sqrt(stretch)), tuned(128, 32)), chunk_bytes);
  // A stretch has half a block more than its last row, and may start inside a chunk.
  auto const blocks = static_cast<int>(stretch / block_bytes + 3);
  sets_ = {reader, static_cast<int>(words), segment_bytes, count, nullptr, block_bytes, blocks};
  if (!cuts_rows) return;

  at_segment_ends_ = call.allocate(count * words * word_bytes);
  sets_.at_segment_ends = exec::writable<uint32_t>(at_segment_ends_);
  int64_t const effect_count = (count - 1) * (nodes + 1);
  Buffer const effects = call.allocate(effect_count * words * word_bytes);
  exec::launch(call, grid_of(sets_, effect_count),
               Transfer{sets_, exec::writable<uint32_t>(effects)});
  exec::launch(call, {1, 0}, Link{sets_, effects.data<uint32_t>()});
}

void SetPasses::find_hits(bool only_at_row_start, uint32_t* hits) const {
  exec::launch(call_, grid_of(sets_, sets_.segment_count),
               FindHits{sets_, only_at_row_start, hits});
}

void SetPasses::walk(uint32_t* inside, uint32_t* begins) {
  if (sets_.at_segment_ends != nullptr) {
    int const nodes = static_cast<int>(sets_.reader.tables.node_count);
    Buffer const maps =
        launch_walk(call_, {sets_, nullptr, nodes, nullptr, nullptr, nullptr, nullptr, {}});
    entry_nodes_ = segments::compose(call_, maps.data<int32_t>(), sets_.segment_count, nodes);
  }
  launch_walk(call_,
              {sets_, nullptr, 1, nullptr, entry_nodes_.data<int32_t>(), inside, begins, {}});
}

void SetPasses::find_groups(GroupWriter const& groups) const {
  launch_walk(call_,
              {sets_, nullptr, 1, nullptr, entry_nodes_.data<int32_t>(), nullptr, nullptr, groups});
}

}  // namespace steppe::regex
