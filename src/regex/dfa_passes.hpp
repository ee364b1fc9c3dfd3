// The two passes by table look-up, a lane to a segment: see tables.hpp and sweep.hpp.
//
// The backward pass keeps its state only between chunks. The forward pass runs it again through
// each chunk in which there is something to find, and then walks that chunk.
#pragma once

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

STEPPE_PORTABLE Lookup<exec::InGlobal> lookup_in(Tables const& tables) {
  return {tables.column_of_byte, {tables.dfa.rows}, tables.dfa.block_bits};
}

/// The two flags of 32 words, which come in descending order of `bit`.
class Flags {
 public:
  STEPPE_PORTABLE void add(int bit, uint32_t word) {
    pairs_[bit % 2] = exec::funnel_shift(word, pairs_[bit % 2], 30);
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t high() const {
    return (pairs_[1] & odd) | (pairs_[0] >> 1 & ~odd);
  }
  [[nodiscard]] STEPPE_PORTABLE uint32_t low() const {
    return (pairs_[1] << 1 & odd) | (pairs_[0] & ~odd);
  }

 private:
  static constexpr uint32_t odd = 0xaaaaaaaa;
  uint32_t pairs_[2]{};
};

/// The DFA on its way from the end of a chunk to its start.
template <class Scope>
struct Retreat {
  /// For each byte its column, and once it is crossed the biased state before it, with flags.
  uint32_t words[chunk_bytes];
  uint32_t leads;
  uint32_t row_ends;
  uint32_t state;

  STEPPE_PORTABLE void enter(Reader const& reader, Lookup<Scope> lookup, int64_t chunk,
                             exec::Chunk const& bytes, uint32_t entry) {
    leads = unicode::leads_of(bytes);
    row_ends = reader.row_ends(chunk);
    state = entry + lookup.rows.bias();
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

  STEPPE_PORTABLE uint32_t cross(Lookup<Scope> lookup, int i) {
    if ((row_ends >> i & 1) != 0) state = lookup.rows.bias();
    return words[i] = state = lookup.before(state, words[i]);
  }

  STEPPE_PORTABLE void cross_all(Lookup<Scope> lookup) {
    STEPPE_UNROLL_EVERYWHERE
    for (int i = chunk_bytes - 1; i >= 0; --i) cross(lookup, i);
  }

  /// Once all bytes are crossed, walks them by a small DFA's moves. `visit(i, before, after)` sees
  /// the biased nodes around each, with flags.
  template <class Visit>
  STEPPE_PORTABLE Step walk_moves(Reader const& reader, Lookup<Scope> lookup, int64_t chunk,
                                  uint32_t node, Visit visit) const {
    uint32_t const bias = lookup.rows.bias();
    uint32_t const moves = reader.tables.class_count + 2 - bias;
    uint32_t const at_row_start = reader.tables.idle_at_row_start + bias;
    uint32_t const row_starts = reader.row_starts.word(chunk);
    node = (reader.entering(chunk, node) + bias) | (node != 0 ? Dfa::high_flag : 0);
    Flags flags;
    STEPPE_UNROLL_EVERYWHERE
    for (int i = 0; i < chunk_bytes; ++i) {
      uint32_t const before = (row_starts >> i & 1) != 0 ? at_row_start : node;
      uint32_t const after = lookup.rows.at(4 * (words[i] + moves + before));
      node = (leads >> i & 1) != 0 ? after : before;
      visit(i, before, node);
      flags.add(chunk_bytes - 1 - i, node);
    }
    return {reader.leaving(chunk, (node & Dfa::no_flags) - bias), exec::reverse_bits(flags.high()),
            exec::reverse_bits(flags.low()) & leads};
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
  [[nodiscard]] int staged_bytes() const { return 256 + 4 * round_up(staged_words(), 4); }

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
    if constexpr (IsSmall) {
      return {staged.column_of_byte, {staged.rows}};
    } else {
      return lookup_in(reader.tables);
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
  STEPPE_PORTABLE void step(typename Base::Staged const& staged, Text const& text,
                            int64_t const (&chunks)[Ways], Step (&steps)[Ways]) const {
    auto const lookup = this->lookup(staged);
    Retreat<typename Base::Scope> retreats[Ways];
    Flags flags[Ways];
    for (int w = 0; w < Ways; ++w) {
      text.prefetch(chunks[w] - 2);
      retreats[w].enter(reader, lookup, chunks[w], text.chunk(chunks[w]), steps[w].state);
    }
    STEPPE_UNROLL_EVERYWHERE
    for (int i = chunk_bytes - 1; i >= 0; --i) {
      for (int w = 0; w < Ways; ++w) flags[w].add(i, retreats[w].cross(lookup, i));
    }
    for (int w = 0; w < Ways; ++w) {
      uint32_t const at_row_start = flags[w].low() & reader.row_starts.word(chunks[w]);
      steps[w] = {(retreats[w].state & Dfa::no_flags) - lookup.rows.bias(),
                  (only_at_row_start ? 0 : flags[w].high()) | at_row_start, 0};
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

  STEPPE_PORTABLE void step(typename Base::Staged const& staged, strings::Chars const& text,
                            int64_t const (&chunks)[1], Step (&steps)[1]) const {
    int64_t const chunk = chunks[0];
    uint32_t const node = steps[0].state;
    if (node == 0 &&
        !may_begin(chunk > 0 ? exec::load(hits + chunk - 1) : 0, exec::load(hits + chunk))) {
      return;
    }

    auto const lookup = this->lookup(staged);
    Retreat<typename Base::Scope> retreat;
    retreat.enter(reader, lookup, chunk, text.chunk(chunk), exec::load(backward_states + chunk));
    retreat.cross_all(lookup);
    if constexpr (IsSmall) {
      steps[0] = retreat.walk_moves(reader, lookup, chunk, node, [](int, uint32_t, uint32_t) {});
    } else {
      steps[0] = Walker(reader, chunk, retreat.leads, node)
                     .cross_all(~0U, Choices{reader.tables, retreat.words}, IgnoreTags{});
    }
  }
};

}  // namespace steppe::regex
