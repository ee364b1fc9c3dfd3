// WordPiece: BERT's words, each cut into the longest tokens that cover it.
#include <algorithm>

#include "exec/launch.hpp"
#include "strings/mark.hpp"
#include "strings/sets.hpp"
#include "text/cut_pieces.hpp"
#include "text/framing.hpp"
#include "text/normalizer.hpp"

namespace steppe::text {
namespace model {

struct WordPiece {
  VocabularyOptions options;
  int32_t unknown_id = 0;
  OwnedLexicon lexicon;
  OwnedTrie trie;
};

namespace {

enum BertClass : uint8_t { between_words = 1, own_word = 2 };

CharMap bert_classes(exec::Call const& call, bool isolates_chinese) {
  static auto& maps = *new std::array<Lasting<Owned<CharMap>>, 2>;
  return maps.at(isolates_chinese ? 1 : 0).get(call, [&](exec::Call const& own) {
    CharValues values;
    values.flag(ranges_of(unicode::Property::white_space), between_words);
    values.flag(isolated_characters(isolates_chinese), own_word);
    return values.upload(own);
  });
}

/// The first byte of each word, and the positions that end one.
struct BertWords : Classified {
  Mask bounds;
  Mask added;

  STEPPE_PORTABLE Several<2> operator()(int64_t i, Tables const& table) const {
    Chunk const text = chars.chunk(i);
    Chunk const classes = map(text, table);
    uint32_t const whole = added ? added.word(i) : 0;
    uint32_t const breaks = exec::flagged(classes, between_words | own_word);
    uint32_t const after_break = breaks << 1 | static_cast<uint32_t>(classes[-1] >> 24 != 0);
    uint32_t const stops =
        ((breaks | after_break) & unicode::leads_of(text) & ~whole) | bounds.word(i);
    return {{stops & (~exec::flagged(classes, between_words) | whole) & chars.own(i), stops}};
  }
};

/// Leaves a word uncut if it is too long or the tokens cannot cover it, which makes it unknown.
struct LongestFirst {
  Chars chars;
  Trie trie;
  Mask inner;
  int32_t max_word_length;

  [[nodiscard]] STEPPE_PORTABLE bool handles(int64_t position, int size) const {
    if (size <= lesser(max_word_length, +short_piece)) return false;
    cut_long(*this, position, size);
    return true;
  }

  [[nodiscard]] STEPPE_PORTABLE uint64_t cuts(int64_t position, int size) const {
    uint64_t found = 0;
    return cover(position, size, [&](int at) { found |= uint64_t{1} << at; }) ? found : 0;
  }

 private:
  /// `visit(offset)` for each token, until one is missing.
  template <class Visit>
  STEPPE_PORTABLE bool cover(int64_t position, int size, Visit visit) const {
    STEPPE_NO_UNROLL
    for (int at = 0; at < size;) {
      int const taken = trie.longest(chars.bytes + position + at, size - at, at > 0).size;
      if (taken == 0) return false;
      visit(at);
      at += taken;
    }
    return true;
  }

  STEPPE_RARE static void cut_long(LongestFirst const& self, int64_t position, int size) {
    if (size > 4 * self.max_word_length) return;
    int length = 0;
    STEPPE_NO_UNROLL
    for (int at = 0; at < size; ++at) length += (self.chars[position + at] & 0xc0) != 0x80;
    if (length > self.max_word_length || !self.cover(position, size, [](int) {})) return;
    self.cover(position, size, [&](int at) {
      if (at > 0) set_bit(self.inner, position + at);
    });
  }
};

Column word_piece_ids(Job& job, WordPiece const& model, SubwordOptions options,
                      Sought const& sought) {
  exec::Call& call = job.call;
  job.drop_bytes_of_nulls();
  Occurrences added = find_added(job, sought.raw);
  Normalization steps = model.options.normalization;
  steps.lower = options.lower.value_or(steps.lower);
  if (options.normalize) normalize_input(job, steps, added);
  added = find_added(job, sought.normalized, std::move(added));

  CharMap const classes = bert_classes(call, options.normalize && steps.isolate_chinese);
  auto const words = mark(call, job.chars.end,
                          BertWords{{job.chars, classes}, piece_bounds(job, added), added.bytes});
  added.firsts = {};
  Pieces const pieces{job.chars, words[0], words[1], added.bytes};
  Owned<Mask> const inner = cleared_mask(call, job.chars.end);
  Lexicon const lexicon = model.lexicon.on(call);
  cut_pieces(call, {pieces, lexicon}, inner,
             LongestFirst{job.chars, model.trie.on(call), inner,
                          static_cast<int32_t>(model.options.max_word_length)});
  return list_ids(job, pieces, inner, {lexicon, model.unknown_id, true});
}

}  // namespace
}  // namespace model

Vocabulary::Vocabulary(std::vector<std::string> const& tokens, VocabularyOptions options) {
  using model::Role;
  auto const made = std::make_shared<model::WordPiece>();
  made->options = std::move(options);
  auto const& [unknown, prefix, max_word_length, normalization, extra] = made->options;
  model::check_sizes("Vocabulary", tokens);
  if (max_word_length < 1 || max_word_length > 1024) {
    throw ValueError("Vocabulary: max_word_length must be from 1 to 1024, not " +
                     std::to_string(max_word_length));
  }
  auto const found = std::find(tokens.rbegin(), tokens.rend(), unknown);
  if (found == tokens.rend()) {
    throw ValueError("Vocabulary: the unknown token " + unknown + " is not among the tokens");
  }
  made->unknown_id = static_cast<int32_t>(tokens.rend() - found - 1);

  std::vector<model::Entry> entries = model::added_entries("Vocabulary", extra);
  for (uint32_t id = 0; id < tokens.size(); ++id) {
    std::string_view const token = tokens[id];
    auto const characters = unicode::decode(token);
    if (!characters) throw ValueError("Vocabulary: token " + std::to_string(id) + " is not UTF-8");
    bool const continues = token.size() > prefix.size() && token.starts_with(prefix);
    if (continues) entries.push_back({token.substr(prefix.size()), Role::continuing, id});
    // No word is longer than the limit, and none goes on after a "#".
    if (!token.empty() && std::ssize(*characters) <= max_word_length && !token.starts_with("##")) {
      entries.push_back({token, Role::first, id});
    }
  }
  made->lexicon.build(entries);
  made->trie.build("Vocabulary", std::move(entries));
  model_ = made;
}

Column subword_tokenize(Column const& input, Vocabulary const& vocabulary, SubwordOptions options,
                        Context const& context) {
  strings::Job job("subword_tokenize", input, context, options.widen);
  model::WordPiece const& model = vocabulary.model();
  model::Sought const tokens(job, model.options.extra, options.allow_special);
  model::Framing const framing(model.options.extra, options.add_special_tokens);
  return job.for_each_row(
      [&] { return framing.around(job, model::word_piece_ids(job, model, options, tokens)); });
}

Table subword_tokenize(Column const& input, Vocabulary const& vocabulary, Padding padding,
                       SubwordOptions options, Context const& context) {
  strings::Job job("subword_tokenize", input, context);
  model::Framing const framing(vocabulary.model().options.extra,
                               std::exchange(options.add_special_tokens, false));
  return framing.padded(job, padding,
                        [&] { return subword_tokenize(input, vocabulary, options, context); });
}

}  // namespace steppe::text
