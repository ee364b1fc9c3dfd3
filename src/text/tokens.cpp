// tokenize, count_tokens, character_tokenize and normalize_spaces.
#include "text/tokens.hpp"

#include <algorithm>

#include "exec/launch.hpp"
#include "strings/multiple.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"
#include "strings/sets.hpp"
#include "strings/words.hpp"
#include "text/splice.hpp"

namespace steppe::text {
namespace {

struct RowRank {
  Rows rows;
  Marks marks;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return marks.rank(rows.start(row)); }
};

/// The solid bytes that follow none, whatever their row.
struct Openings {
  Mask solid;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    return solid.word(i) & ~solid.from(i * chunk_bytes - 1);
  }
};

struct TokenCount {
  Rows rows;
  Mask solid;
  Marks openings;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    Span const span = rows[row];
    if (span.size() == 0) return 0;
    return (solid[span.begin] ? 1 : 0) + openings.count({span.begin + 1, span.end});
  }
};

struct CharacterBounds {
  Chars chars;
  Mask row_starts;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    return (unicode::leads_of(chars.chunk(i)) & chars.own(i)) | row_starts.word(i);
  }
};

/// Nearly every position has a mark, so each gets a lane and the stores coalesce as they are.
struct StorePositions {
  static constexpr exec::Shape shape{.resident_teams = 8};
  static constexpr int tile_words = tuned(256, 5);
  struct alignas(8) Word {
    uint32_t bits;
    int32_t before;
  };
  struct Scratch {
    Word words[tile_words];
  };

  Marks marks;
  Span all;
  void* positions;  ///< from the start of `all`
  int width;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const begin = tile * tile_words * 32;
    int64_t const first = marks.rank(begin);
    auto const words = static_cast<int>(lesser<int64_t>((all.end - begin) / 32 + 1, tile_words));
    team.for_each(words, [&](int i) {
      scratch.words[i] = {marks.word(begin / 32 + i),
                          static_cast<int32_t>(marks.rank(begin + 32 * i) - first)};
    });
    team.sync();
    auto const store_all = [&]<class Offset>(Offset* to) {
      auto const base = static_cast<Offset>(begin - all.begin);
      team.for_each(32 * words, [&](int x) {
        Word const word = scratch.words[x >> 5];
        uint32_t const through = word.bits << (~x & 31);
        if (through >> 31 != 0) {
          exec::store(to + (word.before + exec::count_ones(through) - 1), Offset{base + x});
        }
      });
    };
    if (width == 8) return store_all(exec::opaque(static_cast<uint64_t*>(positions) + first));
    store_all(exec::opaque(static_cast<uint32_t*>(positions) + first));
  }
};

/// The bytes that go, and the *joints*: the last byte of each gap between two tokens of a row.
struct Joints {
  RowFinder rows;
  Marks solid;
  bool are_kept;

  STEPPE_PORTABLE Several<2> operator()(int64_t i) const {
    uint32_t const gaps = ~solid.word(i) & bits_of(rows.all, i);
    uint32_t joints = 0;
    rows.for_each_part(i, [&](int64_t, Span row, uint32_t part) {
      uint32_t const mine = gaps & before_solid(solid, i, row, part);
      if (mine != 0) joints |= mine & bits_of({solid.first(row), row.end}, i);
    });
    return {{are_kept ? gaps & ~joints : gaps, joints}};
  }
};

struct PaintedJoints {
  Chars chars;
  Mask joints;
  uint32_t paint;

  STEPPE_PORTABLE Chunk operator()(int64_t i) const {
    Chunk text = chars.chunk(i);
    uint32_t const mine = joints.word(i);
    STEPPE_UNROLL
    for (int j = 0; j < Chunk::count; ++j)
      text[j] ^= (text[j] ^ paint) & exec::spread_bits(mine, j);
    return text;
  }
};

}  // namespace

void check_delimiters(Job const& job, Delimiters const& delimiters) {
  if (auto const* const set = std::get_if<std::string>(&delimiters)) {
    job.check_utf8("delimiters", *set);
  } else if (auto const* const list = std::get_if<std::vector<std::string>>(&delimiters)) {
    check_all(job, "delimiters", *list);
    job.expect(std::ranges::none_of(*list, &std::string::empty), "a delimiter cannot be empty");
  }
}

Owned<Marks> token_bytes(Job& job, Delimiters const& delimiters, Whitespace whitespace) {
  if (auto const* const list = std::get_if<std::vector<std::string>>(&delimiters)) {
    return bytes_outside(job, *list);
  }
  auto const* const set = std::get_if<std::string>(&delimiters);
  return bytes_of(job.call, job.chars,
                  set != nullptr ? set_of(job.call, *set) : set_of(job.call, whitespace),
                  Chosen::others);
}

Owned<Marks> character_bounds(Job& job) {
  return mark(job.call, job.chars.end, CharacterBounds{job.chars, job.starts()});
}

Buffer offsets_by_rank(Job const& job, Marks marks, Type const& list_type) {
  return segments::map_to_integers(job.call, job.rows.count + 1, list_type.offset_width(),
                                   RowRank{job.rows, marks});
}

Joined join_tokens(Job& job, Owned<Marks> solid, std::string_view separator) {
  // A separator of one byte takes the place of the joint, which is much cheaper than inserting it.
  bool const is_painted = separator.size() == 1;
  auto const masks = mark(job.call, job.chars.end, Joints{job.finder(), solid, is_painted});
  solid = {};
  Splice edit{job.chars, masks[0], masks[1]};
  if (is_painted) {
    PaintedJoints const bytes{job.chars, edit.hits,
                              exec::in_each_byte(unicode::first_bytes(separator))};
    return {rewrite(job, Removal{job.chars, edit.removed, 1}, bytes), edit, masks};
  }
  if (separator.empty() || count_marks(job.call, edit.hits, job.chars.end) == 0) {
    return {replace_hits(job, edit.removed, 1, ""), edit, masks};
  }
  edit.replacement = job.literal(separator);
  return {splice(job, edit), edit, masks};
}

Column tokenize(Column const& input, Delimiters const& delimiters, Options options,
                Context const& context) {
  Job job("tokenize", input, context, options.widen);
  check_delimiters(job, delimiters);
  return job.for_each_row([&] {
    job.drop_bytes_of_nulls();
    return list_words(job, token_bytes(job, delimiters, options.whitespace));
  });
}

Column count_tokens(Column const& input, Delimiters const& delimiters, Whitespace whitespace,
                    Context const& context) {
  Job job("count_tokens", input, context);
  check_delimiters(job, delimiters);
  return job.for_each_row([&] {
    Owned<Marks> const solid = token_bytes(job, delimiters, whitespace);
    return map_to_integers(
        job, TokenCount{job.rows, solid, mark(job.call, job.chars.end, Openings{solid})});
  });
}

Column character_tokenize(Column const& input, Options options, Context const& context) {
  Job job("character_tokenize", input, context, options.widen);
  return job.for_each_row([&] {
    exec::Call const& call = job.call;
    job.drop_bytes_of_nulls();
    Owned<Marks> const bounds = character_bounds(job);
    int64_t const count = count_marks(call, bounds, job.chars.end);
    Type const text = job.text_type(job.chars.size());
    Type const type = job.list_type(text, count);
    Buffer const offsets = call.allocate((count + 1) * text.offset_width());
    exec::launch(call, {job.chars.end / (32 * StorePositions::tile_words) + 1, offsets.size()},
                 StorePositions{bounds, job.chars, exec::writable(offsets), text.offset_width()});
    return job.lists(
        type, offsets_by_rank(job, bounds, type),
        text_column(text, call.device(), count, {}, offsets, job.unchanged().data().values));
  });
}

Column normalize_spaces(Column const& input, Options options, Context const& context) {
  Job job("normalize_spaces", input, context, options.widen);
  return job.for_each_row(
      [&] { return join_tokens(job, token_bytes(job, {}, options.whitespace), " ").text; });
}

}  // namespace steppe::text
