// byte_pair_encoding and bpe_encode. Both cut their pieces into *fragments* wherever two bytes are
// in no token together, which in most scripts leaves little to merge.
#include <algorithm>
#include <set>

#include "exec/host_vectors.hpp"
#include "exec/launch.hpp"
#include "exec/lookup.hpp"
#include "strings/rewrite.hpp"
#include "strings/sets.hpp"
#include "text/framing.hpp"
#include "text/merge_tables.hpp"
#include "text/normalizer.hpp"
#include "text/pieces.hpp"
#include "text/splice.hpp"
#include "text/split_rules.hpp"

namespace steppe::text {
namespace model {

struct BytePairs {
  BytePairs(std::vector<std::string> const& tokens, std::optional<MergeList> const& merges,
            BpeOptions given)
      : options(std::move(given)),
        tables("BpeTokenizer", tokens, merges, options.ignore_merges || !merges,
               added_entries("BpeTokenizer", options.extra)) {}

  BpeOptions options;
  MergeTables tables;
};

namespace {

struct FragmentStarts {
  using Tables = Junctions;

  Chars chars;
  Junctions const* junctions;
  Mask bounds;
  Mask pieces{};
  Mask added{};
  Mask solid{};  ///< if each byte of whitespace is a fragment

  template <class Team>
  STEPPE_PORTABLE void stage(Team team, Tables& tables) const {
    team.for_each(sizeof tables / 4,
                  [&](int i) { tables.words[i] = exec::load(junctions->words + i); });
  }

  STEPPE_PORTABLE uint32_t operator()(int64_t i, Tables const& tables) const {
    Chunk const text = chars.chunk(i);
    uint32_t joined = 0;
    exec::with_host_vectors([&] {
      uint32_t first = text[-1] >> 24;
      STEPPE_UNROLL_EVERYWHERE
      for (int k = 0; k < chunk_bytes; ++k) {
        uint32_t const second = text[k / 4] >> 8 * (k % 4) & 255;
        joined |= (tables.words[Junctions::word_of(first, second)] >> second % 32 & 1) << k;
        first = second;
      }
    });
    if (pieces) joined &= ~pieces.word(i);
    if (solid) joined &= solid.word(i) & solid.from(i * chunk_bytes - 1);
    if (added) joined |= added.word(i);
    return (~joined & chars.own(i)) | bounds.word(i);
  }
};

struct SetFirstSolid {
  Rows rows;
  Marks solid;
  Mask firsts;

  STEPPE_PORTABLE void operator()(int64_t row) const {
    Span const span = rows[row];
    if (int64_t const first = solid.first(span); first < span.end) set_bit(firsts, first);
  }
};

/// The bytes that go, and those that get a separator.
struct SeparatedTokens {
  Chars chars;
  Mask solid;
  Mask fragments;
  Mask inner;
  Mask row_firsts;

  STEPPE_PORTABLE Several<2> operator()(int64_t i) const {
    // A character that no merge knows is left in pieces.
    uint32_t const starts = (fragments.word(i) | inner.word(i)) & unicode::leads_of(chars.chunk(i));
    return {{~solid.word(i) & chars.own(i), starts & solid.word(i) & ~row_firsts.word(i)}};
  }
};

std::array<Owned<Marks>, 2> separate_tokens(Job& job, MergeTables const& tables,
                                            Whitespace whitespace) {
  exec::Call& call = job.call;
  int64_t const size = job.chars.end;
  Owned<Marks> const solid = bytes_of(call, job.chars, set_of(call, whitespace), Chosen::others);
  Owned<Marks> const fragments =
      mark(call, size,
           FragmentStarts{job.chars, tables.junctions.on(call), job.starts(), {}, {}, solid});
  Owned<Mask> const inner =
      merge_fragments(call, {job.chars, fragments, fragments, {}}, tables.on(call, {}));
  Owned<Mask> const row_firsts = cleared_mask(call, size);
  segments::for_each_index(call, job.rows.count, SetFirstSolid{job.rows, solid, row_firsts});
  return mark(call, size, SeparatedTokens{job.chars, solid, fragments, inner, row_firsts});
}

Column byte_pair_ids(Job& job, BytePairs const& model, Sought const& sought) {
  exec::Call& call = job.call;
  job.drop_bytes_of_nulls();
  Occurrences const added = find_added(job, sought.normalized, find_added(job, sought.raw));
  Owned<Mask> const bounds = piece_bounds(job, added);
  Owned<Mask> const pieces = split_pieces(job, bounds, model.options.split);
  Owned<Marks> const starts =
      mark(call, job.chars.end,
           FragmentStarts{job.chars, model.tables.junctions.on(call), bounds, pieces, added.bytes});
  Pieces const fragments{job.chars, starts, starts, added.bytes};
  Merging const merging = model.tables.on(call, pieces);
  return list_ids(job, fragments, merge_fragments(call, fragments, merging), {merging.lexicon});
}

}  // namespace
}  // namespace model

Merges::Merges(MergeList const& pairs) {
  // Characters are merged from their bytes first, so that one search serves both kinds of BPE.
  std::set<char32_t> characters;
  std::vector<std::string> tokens;
  for (auto const& [left, right] : pairs) {
    for (std::string const& part : {left, right}) {
      auto const codes = unicode::decode(part);
      if (!codes || part.empty()) throw ValueError("Merges: a part is empty, or is not UTF-8");
      characters.insert(codes->begin(), codes->end());
    }
    tokens.push_back(left + right);
  }
  MergeList all;
  for (char32_t const code : characters) {
    std::string const bytes = unicode::encode(code);
    for (std::size_t size = 1; size < bytes.size(); ++size) {
      all.emplace_back(bytes.substr(0, size), bytes.substr(size, 1));
      tokens.push_back(bytes.substr(0, size + 1));
    }
  }
  all.insert(all.end(), pairs.begin(), pairs.end());
  // A part that nothing makes is a token too, though it never occurs.
  std::set<std::string> known(tokens.begin(), tokens.end());
  for (auto const& [left, right] : pairs) {
    for (std::string const& part : {left, right}) {
      if (known.insert(part).second) tokens.push_back(part);
    }
  }
  model_ = std::make_shared<model::MergeTables>("Merges", tokens, all, false);
}

BpeTokenizer::BpeTokenizer(std::vector<std::string> const& tokens,
                           std::optional<MergeList> const& merges, BpeOptions options) {
  std::array<bool, 256> is_token{};
  for (std::string const& token : tokens) {
    if (token.size() == 1) is_token.at(static_cast<uint8_t>(token[0])) = true;
  }
  for (int byte = 0; byte <= 0xf4; ++byte) {
    if (is_token.at(byte) || byte == 0xc0 || byte == 0xc1) continue;
    throw ValueError("BpeTokenizer: byte " + std::to_string(byte) +
                     " is no token, so some text would have no ids");
  }
  model_ = std::make_shared<model::BytePairs>(tokens, merges, std::move(options));
}

Column byte_pair_encoding(Column const& input, Merges const& merges, std::string_view separator,
                          Options options, Context const& context) {
  Job job("byte_pair_encoding", input, context, options.widen);
  job.check_utf8("separator", separator);
  job.check_replacement_size(std::ssize(separator));
  return job.for_each_row([&] {
    auto const [removed, hits] = model::separate_tokens(job, merges.model(), options.whitespace);
    if (count_marks(job.call, hits, job.chars.end) == 0) return replace_hits(job, removed, 1, "");
    return splice(job, {job.chars, removed, hits, job.literal(separator)});
  });
}

Column bpe_encode(Column const& input, BpeTokenizer const& tokenizer, EncodeOptions options,
                  Context const& context) {
  Job job("bpe_encode", input, context, options.widen);
  model::BytePairs const& model = tokenizer.model();
  model::Sought const tokens(job, model.options.extra, options.allow_special);
  model::Framing const framing(model.options.extra, options.add_special_tokens);
  return job.for_each_row(
      [&] { return framing.around(job, model::byte_pair_ids(job, model, tokens)); });
}

Table bpe_encode(Column const& input, BpeTokenizer const& tokenizer, Padding padding,
                 EncodeOptions options, Context const& context) {
  Job job("bpe_encode", input, context);
  model::Framing const framing(tokenizer.model().options.extra,
                               std::exchange(options.add_special_tokens, false));
  return framing.padded(job, padding,
                        [&] { return bpe_encode(input, tokenizer, options, context); });
}

}  // namespace steppe::text
