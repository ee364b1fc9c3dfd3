// The model tokenisers. The cases under "text" are those that libcudf was timed on. Those under
// "sweep.text" add normalising, ids from BPE and padding, on other scripts and on one letter.
// compare_tokenizers.py has real vocabularies on real text.
#include "steppe/tokenizers.hpp"

#include "text.hpp"

namespace bench {
namespace {

using namespace steppe::text;
using steppe::Context;

Vocabulary const& vocabulary() {
  static Vocabulary const made(inputs::wordpiece_vocabulary());
  return made;
}

MergeList letter_merges() {
  MergeList merges;
  for (std::string const& merge : inputs::bpe_merges()) {
    auto const space = merge.find(' ');
    merges.emplace_back(merge.substr(0, space), merge.substr(space + 1));
  }
  return merges;
}

Merges const& merges() {
  static Merges const made(letter_merges());
  return made;
}

/// The same merges over bytes, after which each token may take the space before it.
BpeTokenizer byte_level(SplitRule split) {
  MergeList merges = letter_merges();
  std::vector<std::string> tokens;
  tokens.reserve(256 + 2 * merges.size());
  for (int byte = 0; byte < 256; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  for (auto const& [left, right] : merges) tokens.push_back(left + right);
  for (std::size_t i = 0, count = tokens.size(); i < count; ++i) {
    merges.emplace_back(" ", tokens[i]);
    tokens.push_back(" " + tokens[i]);
  }
  return {tokens, merges, {.split = split}};
}

template <SplitRule Split>
Table encode(Inputs const& in, Script /*script*/, Context const& context) {
  static BpeTokenizer const tokenizer = byte_level(Split);
  return as_table(bpe_encode(in[0], tokenizer, {}, context));
}

template <bool Normalizes>
Table subwords(Inputs const& in, Script /*script*/, Context const& context) {
  return as_table(subword_tokenize(in[0], vocabulary(), {.normalize = Normalizes}, context));
}

Table padded(Inputs const& in, Script /*script*/, Context const& context) {
  Table const all = subword_tokenize(in[0], vocabulary(), Padding{16, 0, true}, {}, context);
  return Table({{"input_ids", all["input_ids"]}, {"attention_mask", all["attention_mask"]}});
}

Table normalized(Inputs const& in, Script /*script*/, Context const& context) {
  return as_table(normalize_characters(in[0], true, {}, {}, context));
}

Table merged(Inputs const& in, Script /*script*/, Context const& context) {
  return as_table(byte_pair_encoding(in[0], merges(), " ", {}, context));
}

}  // namespace

void add_tokenizer_cases(std::vector<Case>& cases) {
  for (TextFunction const& function : {TextFunction{"normalize_characters", normalized},
                                       TextFunction{"subword_tokenize", subwords<false>},
                                       TextFunction{"byte_pair_encoding", merged}}) {
    add_text_cases(cases, "text.", function, libcudf_shapes());
    add_text_cases(cases, "sweep.text.", function, sweep_shapes());
  }
  for (TextFunction const& function :
       {TextFunction{"subword_tokenize_normalizing", subwords<true>},
        TextFunction{"bpe_encode_gpt2", encode<SplitRule::gpt2>},
        TextFunction{"bpe_encode_cl100k", encode<SplitRule::cl100k>}}) {
    add_text_cases(cases, "sweep.text.", function, sweep_shapes());
  }
  add_text_cases(cases, "sweep.text.", {"subword_tokenize_padded", padded}, {sweep_shapes()[0]});
}

}  // namespace bench
