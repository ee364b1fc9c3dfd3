// The tokenisers of language models: BERT's normaliser, WordPiece and byte-pair encoding.
//
// Inputs, nulls and errors are as in strings.hpp. A Vocabulary, Merges or BpeTokenizer is a cheap,
// immutable value that any thread may use on any device, to which its first use copies it. In a
// list of tokens the id is the position, an empty token leaves its id unused, and of equal tokens
// the last counts. Tokens have at most 4,096 bytes each and 16 MiB in all. docs/tokenizers.md has
// the rules in full.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "steppe/strings.hpp"

namespace steppe::text {

namespace model {
struct WordPiece;
struct MergeTables;
struct BytePairs;
}  // namespace model

/// A token that is found in the text as it stands, before anything is normalised or split.
struct AddedToken {
  std::string text;
  std::int32_t id;
  /// Whether a call may choose to read it as plain text.
  bool is_special = true;
  /// Whether `text` is normalised, and is found after that step. It must not overlap the others.
  bool is_normalized = false;
  /// A step that finding it takes and Steppe lacks. A call that looks for it throws ValueError.
  std::string missing_step{};
};

/// What a tokeniser has beside its model.
struct ExtraTokens {
  std::vector<AddedToken> added{};
  /// What `add_special_tokens` puts around a row, such as the ids of [CLS] and [SEP].
  std::vector<std::int32_t> before{};
  std::vector<std::int32_t> after{};
  std::int32_t pad_id = 0;
};

/// The steps of BERT's normaliser.
struct Normalization {
  bool clean = true;            ///< drop control characters
  bool isolate_chinese = true;  ///< make each CJK ideograph a word
  bool lower = true;
  std::optional<bool> strip_accents{};  ///< by default, as `lower`
};

struct VocabularyOptions {
  std::string unknown = "[UNK]";
  std::string prefix = "##";  ///< of the tokens that continue a word
  /// A word of more characters is unknown. At most 1,024.
  std::int64_t max_word_length = 100;
  Normalization normalization{};
  ExtraTokens extra{};
};

/// The tokens of a WordPiece model.
class Vocabulary {
 public:
  /// Throws ValueError unless the tokens are UTF-8 and the unknown one is among them.
  explicit Vocabulary(std::vector<std::string> const& tokens, VocabularyOptions options = {});

  [[nodiscard]] model::WordPiece const& model() const { return *model_; }

 private:
  std::shared_ptr<model::WordPiece const> model_;
};

/// Pairs of tokens to merge, the best first. Of equal pairs the last counts.
using MergeList = std::vector<std::pair<std::string, std::string>>;

/// Merges of characters, and of what earlier ones have made.
class Merges {
 public:
  /// Throws ValueError for a part that is empty or not UTF-8.
  explicit Merges(MergeList const& pairs);

  [[nodiscard]] model::MergeTables const& model() const { return *model_; }

 private:
  std::shared_ptr<model::MergeTables const> model_;
};

/// How byte-level BPE cuts text into the pieces within which it merges.
enum class SplitRule : std::uint8_t {
  gpt2,    ///< also tiktoken's r50k and p50k
  cl100k,  ///< as tiktoken has it
  llama3,  ///< the same, but whitespace that ends a row is cut after its last line break
};

struct BpeOptions {
  SplitRule split = SplitRule::gpt2;
  /// A piece that is a token is taken whole, even if no merges lead to it. Ranks imply this.
  bool ignore_merges = false;
  ExtraTokens extra{};
};

/// A byte-level BPE model. Its tokens and merges are raw bytes.
class BpeTokenizer {
 public:
  /// Without `merges` the ids are ranks, as in tiktoken: any two tokens merge into the one that
  /// they spell, the lowest first. Throws ValueError if a byte of UTF-8 is no token, or a merge
  /// takes or makes one that is not listed.
  BpeTokenizer(std::vector<std::string> const& tokens, std::optional<MergeList> const& merges,
               BpeOptions options = {});

  [[nodiscard]] model::BytePairs const& model() const { return *model_; }

 private:
  std::shared_ptr<model::BytePairs const> model_;
};

/// BERT's clean-up: drops control characters, turns whitespace into spaces, and puts a space on
/// each side of punctuation, CJK ideographs and `special_tokens`, which stay as they are. `lower`
/// also removes accents.
///
///     normalize_characters(["Él,\t[SEP]"], true, {"[SEP]"}) == ["el ,   [SEP] "]
Column normalize_characters(Column const& input, bool lower,
                            std::vector<std::string> const& special_tokens = {},
                            strings::Options options = {}, Context const& context = {});

/// Cuts each row's ids into windows of one length. The result has a row for each window:
/// `input_ids` and `attention_mask`, fixed-size lists of int32 that `to_dlpack` shares as matrices,
/// and `row`, the int64 number of its source. A null row has one window, all padding.
struct Padding {
  std::int64_t max_length;               ///< with any special tokens
  std::int64_t stride = 0;               ///< the ids that a window repeats from the one before
  bool truncate = false;                 ///< keep only the first window of a row
  std::optional<std::int64_t> pad_id{};  ///< by default, the tokeniser's
};

struct SubwordOptions {
  /// Without it, the text is only split at whitespace and around punctuation.
  bool normalize = true;
  std::optional<bool> lower{};  ///< by default, as the vocabulary has it
  bool allow_special = true;    ///< whether special tokens in the text get their ids
  bool add_special_tokens = false;
  bool widen = true;
};

/// A list of int32 ids: the longest token at each step of each word. A word that the tokens cannot
/// cover is one unknown token.
///
///     subword_tokenize(["Unfit x"], Vocabulary({"[UNK]", "un", "##fit"})) == [[1, 2, 0]]
Column subword_tokenize(Column const& input, Vocabulary const& vocabulary,
                        SubwordOptions options = {}, Context const& context = {});
Table subword_tokenize(Column const& input, Vocabulary const& vocabulary, Padding padding,
                       SubwordOptions options = {}, Context const& context = {});

/// Within each word, merges the best pair of neighbours, the leftmost of equals, until none is
/// left. The result is a row's tokens with `separator` between them, and none of its whitespace.
///
///     byte_pair_encoding(["abcd ab"], Merges({{"b", "c"}, {"a", "b"}}), "|") == ["a|bc|d|ab"]
Column byte_pair_encoding(Column const& input, Merges const& merges,
                          std::string_view separator = " ", strings::Options options = {},
                          Context const& context = {});

struct EncodeOptions {
  bool allow_special = false;  ///< whether special tokens in the text get their ids
  bool add_special_tokens = false;
  bool widen = true;
};

/// A list of int32 ids: the text is cut by the tokeniser's rule, and each piece's bytes are merged.
Column bpe_encode(Column const& input, BpeTokenizer const& tokenizer, EncodeOptions options = {},
                  Context const& context = {});
Table bpe_encode(Column const& input, BpeTokenizer const& tokenizer, Padding padding,
                 EncodeOptions options = {}, Context const& context = {});

}  // namespace steppe::text
