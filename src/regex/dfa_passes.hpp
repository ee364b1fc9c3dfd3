// The two passes by table look-up, a lane to a segment: see tables.hpp and sweep.hpp.
//
// The backward pass keeps its state only between chunks. The forward pass runs it again through
// each chunk in which there is something to find, and then walks that chunk.
//
// Each look-up waits for the one before. A GPU has other warps to run meanwhile, and a CPU thread
// takes several chunks in step: its *ways*.
#pragma once

#include "exec/launch.hpp"
#include "exec/lookup.hpp"
#include "regex/reader.hpp"

namespace steppe::regex {

template <class Scope>
struct Lookup {
  uint8_t const* column_of_byte;
  exec::BiasedWords<Scope> rows;
  int block_bits = 0;

  /// The biased state before a byte, with flags.
  [[nodiscard]] STEPPE_PORTABLE uint32_t before(uint32_t state, uint32_t column) const {
    uint32_t const row = 4U * exec::opaque(static_cast<int>(state));
    if (block_bits == 0) return rows.at(row + column);
    if (column == 4 * continuation_class) return row / 4;
    return rows.at(4 * rows.at(row + (column >> block_bits & ~3U)) +
                   (column & ((4U << block_bits) - 1)));
  }
};

template <class Team>
constexpr int ways_of = Team::lanes == 1 ? 4 : 1;

/// A word for each byte of a chunk: first its column, then the biased state before it, and last the
/// biased node after it. States and nodes have their flags.
using ByteWords = uint32_t[chunk_bytes];

template <class Scope>
STEPPE_PORTABLE void find_columns(Reader const& reader, Lookup<Scope> lookup, int64_t chunk,
                                  exec::Chunk const& bytes, ByteWords& words) {
  uint32_t all = 0;
  STEPPE_UNROLL_EVERYWHERE
  for (int i = 0; i < chunk_bytes; ++i) {
    all |= words[i] = exec::look_up_byte<Scope>(lookup.column_of_byte, bytes[i / 4], i % 4);
  }
  if ((exec::opaque(static_cast<int>(all)) & undecided_column) == 0) return;
  STEPPE_UNROLL
  for (int word = 0; word < exec::Chunk::count; ++word) {
    uint32_t* const four = words + 4 * word;
    uint32_t const packed = four[0] + (four[1] << 8) + (four[2] << 16) + (four[3] << 24);
    exec::for_each_one(packed & exec::in_each_byte(undecided_column), [&](int shift) {
      uint32_t const column =
          4 * reader.decide(chunk * chunk_bytes + 4 * word + shift / 8,
                            exec::funnel_shift(bytes[word], bytes[word + 1], shift));
      STEPPE_UNROLL
      for (int k = 0; k < 4; ++k) four[k] = shift == 8 * k ? column : four[k];
    });
  }
}

/// The DFA, taken from the end of some chunks to their starts.
template <int Ways>
struct Retreat {
  ByteWords words[Ways];
  uint32_t leads[Ways];

  /// `entry(way)` is the state after that chunk.
  template <class Scope, class Text, class Entry>
  STEPPE_PORTABLE Retreat(Reader const& reader, Lookup<Scope> lookup, Text const& text,
                          int64_t const (&chunks)[Ways], Entry entry) {
    uint32_t states[Ways];
    uint32_t row_ends[Ways];
    STEPPE_UNROLL_EVERYWHERE
    for (int w = 0; w < Ways; ++w) {
      exec::Chunk const bytes = text.chunk(chunks[w]);
      leads[w] = unicode::leads_of(bytes);
      row_ends[w] = reader.row_ends(chunks[w]);
      states[w] = entry(w) + lookup.rows.bias();
      find_columns(reader, lookup, chunks[w], bytes, words[w]);
    }
    STEPPE_UNROLL_EVERYWHERE
    for (int i = chunk_bytes - 1; i >= 0; --i) {
      STEPPE_UNROLL_EVERYWHERE
      for (int w = 0; w < Ways; ++w) {
        if ((row_ends[w] >> i & 1) != 0) states[w] = lookup.rows.bias();
        words[w][i] = states[w] = lookup.before(states[w], words[w][i]);
      }
    }
  }
};

/// For a Walker: a node's first live edge before byte i, by a search of the state's choices.
struct Choices {
  Tables const& tables;
  uint32_t const* states;

  STEPPE_PORTABLE Edge operator()(int i, uint32_t node) const {
    auto const* const span = tables.dfa.rows + (states[i] & Dfa::no_flags) + tables.dfa.columns;
    auto const* const choices = tables.dfa.choices + exec::load(span);
    uint32_t place = node;
    if (node >= tables.idle_count) {
      uint32_t const end = exec::load(tables.first_edge + node + 1);
      place = last_where(exec::load(span + 1),
                         [&](uint32_t k) { return exec::load(choices + k) < end; });
    }
    Edge const edge = exec::load(tables.edges + exec::load(choices + place));
    return edge.source == node ? edge : Edge{};
  }
};

struct IgnoreTags {
  STEPPE_PORTABLE void operator()(int /*way*/, uint32_t /*tags*/, int /*byte*/,
                                  uint32_t /*begun*/) const {}
};

/// What both passes share. A small DFA goes to scratch, and any other is left to the cache.
template <bool IsSmall>
struct DfaPass {
  using Scope = std::conditional_t<IsSmall, exec::InScratch, exec::InGlobal>;
  struct Staged {
    alignas(16) uint8_t column_of_byte[256];
    uint32_t rows[IsSmall ? Dfa::max_small_words : 4];
  };

  Reader reader;

  [[nodiscard]] STEPPE_PORTABLE int64_t chunk_count() const { return reader.chunk_count(); }

  [[nodiscard]] STEPPE_PORTABLE int staged_words() const {
    return IsSmall ? static_cast<int>(reader.tables.dfa.state_count * reader.tables.dfa.row_words)
                   : 0;
  }

  /// For a kernel over all the text, whose Scratch ends with a Staged.
  [[nodiscard]] exec::Grid grid(int64_t tiles) const {
    constexpr int64_t cost_of_byte = 8;
    int const unused = static_cast<int>(sizeof(Staged::rows)) - 4 * round_up(staged_words(), 4);
    return {tiles, chunk_count() * chunk_bytes * cost_of_byte, unused};
  }

  template <class Team>
  STEPPE_PORTABLE void stage(Team team, Staged& staged) const {
    if constexpr (IsSmall) {
      Tables const& tables = reader.tables;
      uint32_t const bias = lookup(staged).rows.bias();
      team.for_each(
          256, [&](int i) { staged.column_of_byte[i] = exec::load(tables.column_of_byte + i); });
      team.template for_each<4>(
          staged_words(), [&](int i) { return exec::load(tables.dfa.rows + i); },
          [&](int i, uint32_t word) { staged.rows[i] = word + bias; });
    }
  }

  [[nodiscard]] STEPPE_PORTABLE Lookup<Scope> lookup(Staged const& staged) const {
    Tables const& tables = reader.tables;
    if constexpr (IsSmall) {
      return {staged.column_of_byte, {staged.rows}};
    } else {
      return {tables.column_of_byte, {tables.dfa.rows}, tables.dfa.block_bits};
    }
  }
};

/// `high` marks the *hits*: a character after which a match can start, or the first of a row that
/// starts with one.
template <bool IsSmall>
struct Backward : DfaPass<IsSmall> {
  static constexpr bool is_backward = true;
  using Base = DfaPass<IsSmall>;
  using Base::reader;

  bool only_at_row_start;

  [[nodiscard]] STEPPE_PORTABLE uint32_t state_count() const {
    return reader.tables.dfa.state_count;
  }
  [[nodiscard]] STEPPE_PORTABLE uint32_t state_stride() const {
    return reader.tables.dfa.row_words;
  }

  template <int Ways, class Text>
  STEPPE_FLATTENED void step(typename Base::Staged const& staged, Text const& text,
                             int64_t const (&chunks)[Ways], Step (&steps)[Ways]) const {
    auto const lookup = this->lookup(staged);
    for (int w = 0; w < Ways; ++w) text.prefetch(chunks[w] - 2);
    Retreat<Ways> const retreat(reader, lookup, text, chunks,
                                [&](int w) { return steps[w].state; });
    for (int w = 0; w < Ways; ++w) {
      exec::WordPair const flags = exec::top_two_bits(retreat.words[w]);
      uint32_t const at_row_start = flags.low & reader.row_starts.word(chunks[w]);
      steps[w] = {(retreat.words[w][0] & Dfa::no_flags) - lookup.rows.bias(),
                  (only_at_row_start ? 0 : flags.high) | at_row_start, 0};
    }
  }
};

/// `high` marks the bytes inside matches, and `low` where matches begin.
template <bool IsSmall>
struct Forward : DfaPass<IsSmall> {
  static constexpr bool is_backward = false;
  using Base = DfaPass<IsSmall>;
  using Base::reader;

  uint32_t const* backward_states;
  uint32_t const* hits;

  [[nodiscard]] STEPPE_PORTABLE uint32_t state_count() const { return reader.tables.node_count; }
  [[nodiscard]] STEPPE_PORTABLE uint32_t state_stride() const { return 1; }

  /// A hit stands up to four bytes before its match.
  STEPPE_PORTABLE static bool may_begin(uint32_t hits_before, uint32_t own_hits) {
    return (hits_before >> 28 | own_hits) != 0;
  }

  /// A bit for each chunk of a group in which a match may begin.
  [[nodiscard]] STEPPE_PORTABLE uint32_t beginnings(int64_t group) const {
    exec::Line const own =
        exec::load(reinterpret_cast<exec::Line const*>(hits) + greater<int64_t>(group, 0));
    uint32_t before = exec::load(hits + greater<int64_t>(4 * group - 1, 0));
    uint32_t bits = 0;
    STEPPE_UNROLL
    for (int k = 0; k < 4; before = own.words[k++]) {
      bits |= uint32_t{may_begin(before, own.words[k])} << k;
    }
    return group < 0 ? 0 : bits;
  }

  STEPPE_PORTABLE void prefetch(int64_t chunk) const {
    reader.chars.prefetch(chunk);
    reader.row_starts.prefetch(chunk);
    exec::prefetch(backward_states + chunk);
  }

  template <int Ways>
  STEPPE_PORTABLE void step(typename Base::Staged const& staged, strings::Chars const& /*text*/,
                            int64_t const (&chunks)[Ways], Step (&steps)[Ways]) const {
    uint32_t busy_ways = 0;
    for (int w = 0; w < Ways; ++w) {
      uint32_t const* const own = hits + chunks[w];
      bool const is_busy = steps[w].state != 0 ||
                           may_begin(chunks[w] > 0 ? exec::load(own - 1) : 0, exec::load(own));
      busy_ways |= uint32_t{is_busy} << w;
    }
    if (busy_ways == 0) return;
    walk(staged, chunks, steps, IgnoreTags{});
    for (int w = 0; w < Ways; ++w) {
      if ((busy_ways >> w & 1) == 0) steps[w] = {};
    }
  }

  /// `tag(way, tags, i, begun)` is as for a Walker, but hears of tags in any order.
  template <int Ways, class OnTags>
  STEPPE_FLATTENED void walk(typename Base::Staged const& staged, int64_t const (&chunks)[Ways],
                             Step (&steps)[Ways], OnTags tag) const {
    auto const lookup = this->lookup(staged);
    Retreat<Ways> retreat(reader, lookup, reader.chars, chunks,
                          [&](int w) { return exec::load(backward_states + chunks[w]); });
    if constexpr (IsSmall) {
      walk_by_moves(lookup, retreat, chunks, steps, tag);
    } else {
      STEPPE_NO_UNROLL
      for (int w = 0; w < Ways; ++w) {
        steps[w] =
            Walker(reader, chunks[w], retreat.leads[w], steps[w].state)
                .cross_all(~0U, Choices{reader.tables, retreat.words[w]},
                           [&](uint32_t tags, int i, uint32_t begun) { tag(w, tags, i, begun); });
      }
    }
  }

 private:
  template <int Ways, class OnTags>
  STEPPE_PORTABLE void walk_by_moves(Lookup<typename Base::Scope> lookup, Retreat<Ways>& retreat,
                                     int64_t const (&chunks)[Ways], Step (&steps)[Ways],
                                     OnTags tag) const {
    constexpr bool wants_tags = !std::is_same_v<OnTags, IgnoreTags>;
    Tables const& tables = reader.tables;
    uint32_t const bias = lookup.rows.bias();
    uint32_t const moves = tables.class_count + 2 - bias;
    uint32_t const at_row_start = tables.idle_at_row_start + bias;
    uint32_t nodes[Ways];
    uint32_t row_starts[Ways];
    ByteWords tags[Ways];
    STEPPE_UNROLL_EVERYWHERE
    for (int w = 0; w < Ways; ++w) {
      uint32_t const entry = steps[w].state;
      nodes[w] = (reader.entering(chunks[w], entry) + bias) | (entry != 0 ? Dfa::high_flag : 0);
      row_starts[w] = reader.row_starts.word(chunks[w]);
    }
    STEPPE_UNROLL_EVERYWHERE
    for (int i = 0; i < chunk_bytes; ++i) {
      STEPPE_UNROLL_EVERYWHERE
      for (int w = 0; w < Ways; ++w) {
        uint32_t const before = (row_starts[w] >> i & 1) != 0 ? at_row_start : nodes[w];
        uint32_t const move = 4 * (retreat.words[w][i] + moves + before);
        uint32_t const after = lookup.rows.at(move);
        if constexpr (wants_tags) {
          tags[w][i] = exec::BiasedWords<exec::InGlobal>{tables.dfa.move_tags}.at(move - 4 * bias);
        }
        retreat.words[w][i] = nodes[w] = (retreat.leads[w] >> i & 1) != 0 ? after : before;
      }
    }
    STEPPE_NO_UNROLL
    for (int w = 0; w < Ways; ++w) {
      auto const node_after = [&](int i) { return (retreat.words[w][i] & Dfa::no_flags) - bias; };
      exec::WordPair const flags = exec::top_two_bits(retreat.words[w]);
      uint32_t const begins = flags.low & retreat.leads[w];
      steps[w] = {reader.leaving(chunks[w], node_after(chunk_bytes - 1)), flags.high, begins};
      if constexpr (wants_tags) {
        uint32_t const own = reader.chars.own(chunks[w]);
        exec::for_each_one(exec::top_two_bits(tags[w]).high & retreat.leads[w] & own, [&](int i) {
          uint32_t const both = tags[w][i] & Dfa::no_flags;
          tag(w, both >> Dfa::tag_bits, i, begins & exec::low_bits(i));
          tag(w, both % (1 << Dfa::tag_bits), i, begins & exec::low_bits(i + 1));
        });
        exec::for_each_one(flags.high & reader.row_ends(chunks[w]) & own, [&](int i) {
          uint32_t const last = exec::load(tables.at_row_end + node_after(i));
          if (last != no_match) tag(w, last, i + 1, begins & exec::low_bits(i + 1));
        });
      }
    }
  }
};

}  // namespace steppe::regex
