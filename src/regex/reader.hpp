// A column's text as the automata read it: classes of characters, and the edges of rows.
#pragma once

#include "regex/tables.hpp"
#include "strings/marks.hpp"
#include "unicode/database.hpp"
#include "unicode/utf8.hpp"

namespace steppe::regex {

using strings::chunk_bytes;

/// Of the character that starts `bytes`.
STEPPE_PORTABLE uint32_t code_point_of(uint32_t bytes) {
  int const size = 31 - exec::highest_one(~(bytes << 24));
  uint32_t const all_four = (bytes & 0x7f >> size) << 18 | (bytes & 0x3f00) << 4 |
                            (bytes >> 10 & 0xfc0) | (bytes >> 24 & 0x3f);
  return all_four >> 6 * (4 - clamped(size, 1, 4));
}

/// The class of the character that starts `bytes`, if its first byte does not decide.
template <class EndsRow>
STEPPE_PORTABLE uint32_t decide(Tables const& tables, uint32_t bytes, EndsRow ends_row) {
  uint32_t const code = lesser<uint32_t>(code_point_of(bytes), unicode::last_code_point);
  if (code == '\n' && tables.last_newline_class != 0 && ends_row())
    return tables.last_newline_class;
  uint32_t const leaf = exec::load(tables.leaf_of_block + (code >> leaf_bits));
  return exec::load(tables.leaves + (leaf << leaf_bits | code % (1 << leaf_bits)));
}

struct Reader {
  strings::Chars chars;
  strings::Mask row_starts;
  Tables tables;

  [[nodiscard]] STEPPE_PORTABLE int64_t chunk_count() const { return (chars.end >> 5) + 1; }

  /// Marks the last byte of each row.
  [[nodiscard]] STEPPE_PORTABLE uint32_t row_ends(int64_t chunk) const {
    return exec::funnel_shift(row_starts.word(chunk), row_starts.word(chunk + 1), 1);
  }

  /// 0 outside the text.
  [[nodiscard]] STEPPE_PORTABLE uint32_t byte_at(int64_t position) const {
    return position >= chars.begin && position < chars.end ? chars[position] : 0;
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t decide(int64_t position, uint32_t bytes) const {
    return regex::decide(tables, bytes, [&] { return row_starts[position + 1]; });
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t class_at(int64_t position) const {
    uint32_t const found = exec::load(tables.column_of_byte + byte_at(position));
    if (found != undecided_column) return found / 4;
    return decide(position, byte_at(position) == 0 ? 0 : chars.word_at(position));
  }

  /// The idle node for a search that reaches `position` from within a row.
  [[nodiscard]] STEPPE_PORTABLE uint32_t idle_before(int64_t position) const {
    if (tables.idle_count == 1) return 0;
    int back = 1;
    STEPPE_NO_UNROLL
    while (back < 4 && (byte_at(position - back) & 0xc0) == 0x80) ++back;
    return exec::load(tables.idle_after + class_at(position - back));
  }

  /// Between chunks, all idle nodes are known as 0: it makes that a good guess, and lets a pass
  /// skip a chunk without reading it. These two convert.
  [[nodiscard]] STEPPE_PORTABLE uint32_t entering(int64_t chunk, uint32_t node) const {
    return node < tables.idle_count ? idle_before(chunk * chunk_bytes) : node;
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t leaving(int64_t chunk, uint32_t node) const {
    return node < tables.idle_count || (row_starts.word(chunk + 1) & 1) != 0 ? 0 : node;
  }
};

/// What a pass makes of one chunk: its state on leaving, and two masks.
struct Step {
  uint32_t state;
  uint32_t high;
  uint32_t low;
};

/// Walks a chunk edge by edge. `choose(i, node)` is the node's first live edge at byte i.
/// `tag(tags, i, begun)` hears of tags before byte i, which belong to the latest match; `begun`
/// marks the chunk's matches so far.
class Walker {
 public:
  STEPPE_PORTABLE Walker(Reader const& reader, int64_t chunk, uint32_t leads, uint32_t entry)
      : node_(reader.entering(chunk, entry)),
        reader_(reader),
        chunk_(chunk),
        leads_(leads),
        row_starts_(reader.row_starts.word(chunk)),
        row_ends_(reader.row_ends(chunk)) {}

  /// Crosses these `bytes`. `high` marks those inside matches, and `low` their beginnings.
  template <class Choose, class OnTags>
  STEPPE_PORTABLE Step cross_all(uint32_t bytes, Choose choose, OnTags tag) {
    exec::for_each_one(bytes & reader_.chars.own(chunk_), [&](int i) { cross(i, choose, tag); });
    return {reader_.leaving(chunk_, node_), inside_, begins_};
  }

 private:
  template <class Choose, class OnTags>
  STEPPE_PORTABLE void cross(int i, Choose choose, OnTags tag) {
    Tables const& tables = reader_.tables;
    uint32_t const bit = 1U << i;
    if ((row_starts_ & bit) != 0) node_ = tables.idle_at_row_start;
    Move move{node_, false, 0, 0};
    if ((leads_ & bit) != 0) move = advance(node_, [&](uint32_t from) { return choose(i, from); });
    tag(move.tags_of_ended_match, i, begins_);
    if (move.begins_match) begins_ |= bit;
    tag(move.tags, i, begins_);
    node_ = move.node;
    if (node_ < tables.idle_count) return;
    inside_ |= bit;
    if ((row_ends_ & bit) == 0) return;
    if (uint32_t const tags = exec::load(tables.at_row_end + node_); tags != no_match) {
      tag(tags, i + 1, begins_);
    }
  }

  uint32_t node_;
  Reader const& reader_;
  int64_t chunk_;
  uint32_t leads_;
  uint32_t row_starts_;
  uint32_t row_ends_;
  uint32_t inside_ = 0;
  uint32_t begins_ = 0;
};

}  // namespace steppe::regex
