// A compiled pattern as kernels see it.
//
// The text is read as *classes* of characters that the pattern does not tell apart. The automaton
// is a graph with no empty moves and no assertions. A node is a place in the pattern, with the kind
// of the character before it where that matters, and its edges are in order of preference:
//
//     a+?b      idle: a -> 1, or pass       1: b -> 2, or a -> 1       2: match
//
// A node is *live* between two characters if the rest of the row leads from it to a match. A
// backward pass finds the live nodes everywhere. A forward *walk* then takes, at each character,
// the first edge that accepts it and is a match or has a live target. That is the edge on which a
// backtracking matcher would succeed, so the walk never backs up, and it finds the leftmost-first
// matches and their groups in one go.
#pragma once

#include "exec/intrinsics.hpp"

namespace steppe::regex {

/// What assertions can tell about a neighbour.
enum Kind : uint8_t {
  other_kind,
  word_kind,
  newline_kind,
  last_newline_kind,
  edge_kind,
  kind_count
};

/// A character's class stands at its first byte, and this one at the others.
constexpr uint32_t continuation_class = 0;
constexpr uint32_t row_end_class = 1;
constexpr uint32_t first_character_class = 2;

/// A class's *column* is four times its number: the bytes before it in a row of the DFA. This one,
/// in `Tables::column_of_byte`, says that the byte does not decide, or that the column is too high.
constexpr uint32_t undecided_column = 1;
constexpr int leaf_bits = 8;

struct alignas(16) Edge {
  enum Action : uint8_t {
    pass,     ///< no match starts at this character
    consume,  ///< the character is part of a match
    match,    ///< a match ends before this character
  };

  uint32_t source;
  uint32_t target;
  /// The last of the tags on the way, or 0.
  uint32_t tags;
  Action action;
  bool leaves_idle;
  /// For a match: the idle node from which the search goes on, at the same character.
  uint8_t restart;
};

/// Group g opens at slot 2 g and closes at the next. Group 0 is the whole match.
struct Tag {
  uint32_t slot;
  uint32_t previous;
};

constexpr uint32_t no_match = ~0U;

struct DfaShape {
  /// None if the DFA would be too large. The first is the state at the end of a row.
  uint32_t state_count = 0;
  uint32_t row_words = 0;
  /// A row's words for classes or for blocks.
  uint32_t columns = 0;
  /// 0 if rows have no blocks.
  int block_bits = 0;
  bool is_small = false;
};

/// The backward pass as a DFA, whose state is the first live edge of each node that has one. A
/// state is the offset of its row, which holds:
///
///     for each class   the state before a character of that class, and two flags
///     2 words          where its edges start in `choices`, and how many they are
///     for each node    the walk's next node, and two flags; only if the DFA is *small*
///
/// The flags are a word's top bits, which drop out when it becomes an address.
///
/// The rows of a long list of words are many, and nearly alike. There a row has, for each *block*
/// of 2^`block_bits` classes, only the place of their words, which rows share.
struct Dfa : DfaShape {
  /// Going backward: a match can start just after this character, or at it if it starts a row.
  /// Going forward: the byte is in a match, and a match begins at it.
  static constexpr uint32_t high_flag = 1U << 31;
  static constexpr uint32_t low_flag = 1U << 30;
  static constexpr uint32_t no_flags = low_flag - 1;
  /// A small DFA fits in scratch.
  static constexpr uint32_t max_small_words = tuned(13 << 10, 400);
  static constexpr int tag_bits = 15;

  uint32_t const* rows;
  uint32_t const* choices;
  /// Beside each of a small DFA's moves: the tags of a match that it ends, above its own, and
  /// `high_flag` if there are any.
  uint32_t const* move_tags;
};

struct Tables {
  uint8_t const* column_of_byte;
  /// By code point, in two levels. There are none if every byte decides.
  uint16_t const* leaf_of_block;
  uint16_t const* leaves;
  /// Each class as the character before: the idle node that follows it.
  uint8_t const* idle_after;
  uint32_t class_count;
  /// 0 unless the pattern tells a newline that ends a row from others.
  uint32_t last_newline_class;

  Edge const* edges;
  uint32_t const* first_edge;  ///< for each node, and then the count
  Tag const* tags;
  /// For each node, the tags of its match at the end of a row, or `no_match`.
  uint32_t const* at_row_end;
  uint32_t node_count;
  /// The first nodes are idle: outside any match, after each kind of character that matters.
  uint32_t idle_count;
  uint32_t idle_at_row_start;

  Dfa dfa;
  /// Without a DFA: the edges that accept each class, ascending.
  uint32_t const* accepting;
  uint32_t const* first_accepting;
};

/// What the walk does at one character.
struct Move {
  uint32_t node;
  bool begins_match;
  uint32_t tags_of_ended_match;
  uint32_t tags;
};

/// `choose(node)` is the node's first live edge. If it has none, which only a wrong guess of the
/// node can cause, it is `Edge{}`.
template <class Choose>
STEPPE_PORTABLE Move advance(uint32_t node, Choose choose) {
  Move move{};
  Edge edge = choose(node);
  bool const ends_match = edge.action == Edge::match && !edge.leaves_idle;
  if (ends_match) {
    move.tags_of_ended_match = edge.tags;
    edge = choose(uint32_t{edge.restart});
  }
  // An empty match that touches the one before is dropped.
  bool const is_taken = edge.action == Edge::consume || (edge.action == Edge::match && !ends_match);
  move.node = edge.target;
  move.begins_match = is_taken && edge.leaves_idle;
  move.tags = is_taken ? edge.tags : 0;
  return move;
}

}  // namespace steppe::regex
