// The model tokenisers of steppe.text. Their classes are in _models.py, and each holds what one of
// the functions of `_core._tokenizers` compiles.
#include "steppe/tokenizers.hpp"

#include "string_arguments.hpp"

namespace steppe::python {

/// A column of text, and the name that a column made from it gets.
struct TokenizerInput {
  Column rows;
  std::string name;

  [[nodiscard]] Rows named(Column ids) const { return NamedColumn(std::move(ids), {name, {}}); }
};

struct ByteTokens : std::vector<std::string> {};
struct ByteMerges : text::MergeList {};

namespace {

/// What the argument's class has compiled. Anything else is first given to that class.
template <class Model>
Model compiled_by(Given const& given, char const* class_name, bool takes_lists) {
  nb::object const type = nb::module_::import_("steppe._models").attr(class_name);
  bool const is_instance = nb::isinstance(given.object, type);
  if (!is_instance && (!takes_lists || !nb::isinstance<nb::iterable>(given.object))) {
    given.refuse(std::string("a ") + class_name);
  }
  nb::object const holder = is_instance ? nb::borrow(given.object) : type(given.object);
  return nb::cast<Model>(holder.attr("_model"));
}

std::string bytes_in(Given const& given) {
  if (!nb::isinstance<nb::bytes>(given.object)) given.refuse("made of bytes");
  auto const bytes = nb::borrow<nb::bytes>(given.object);
  return {bytes.c_str(), bytes.size()};
}

template <class Part>
text::MergeList merges_in(Given const& given, Part part) {
  text::MergeList merges;
  for (nb::handle const merge : items_of(given, "a list of pairs")) {
    nb::tuple const pair = items_of(given.item(merge), "made of pairs");
    if (pair.size() != 2) throw ValueError(given.label() + " must be made of pairs");
    merges.emplace_back(part(given.item(pair[0])), part(given.item(pair[1])));
  }
  return merges;
}

std::int32_t id_in(Given const& given) {
  std::int64_t const id = read(given, As<std::int64_t>());
  if (!std::in_range<std::int32_t>(id)) throw ValueError(given.label() + " must fit in int32");
  return static_cast<std::int32_t>(id);
}

}  // namespace

TokenizerInput read(Given const& given, As<TokenizerInput> /*type*/) {
  return {read(given, As<Column>()), given.invocation.column_name.value_or("")};
}

text::Vocabulary read(Given const& given, As<text::Vocabulary> /*type*/) {
  return compiled_by<text::Vocabulary>(given, "Vocabulary", true);
}

text::Merges read(Given const& given, As<text::Merges> /*type*/) {
  return compiled_by<text::Merges>(given, "Merges", true);
}

text::BpeTokenizer read(Given const& given, As<text::BpeTokenizer> /*type*/) {
  return compiled_by<text::BpeTokenizer>(given, "BpeTokenizer", false);
}

text::SplitRule read(Given const& given, As<text::SplitRule> /*type*/) {
  return read_word<text::SplitRule>(given, {"gpt2", "cl100k", "llama3"});
}

text::MergeList read(Given const& given, As<text::MergeList> /*type*/) {
  return merges_in(given, [](Given const& part) { return read(part, As<std::string>()); });
}

ByteMerges read(Given const& given, As<ByteMerges> /*type*/) {
  return {merges_in(given, bytes_in)};
}

ByteTokens read(Given const& given, As<ByteTokens> /*type*/) {
  ByteTokens tokens;
  for (nb::handle const token : items_of(given, "a list of bytes")) {
    tokens.push_back(bytes_in(given.item(token)));
  }
  return tokens;
}

/// From the attributes of the object that is being compiled.
text::ExtraTokens read(Given const& given, As<text::ExtraTokens> /*type*/) {
  auto const member = [&](nb::handle object, char const* name, auto convert) {
    return convert(Given{nb::getattr(object, name), name, given.invocation});
  };
  auto const ids = [](Given const& list) {
    std::vector<std::int32_t> all;
    for (nb::handle const id : items_of(list, "a list of ids")) all.push_back(id_in(list.item(id)));
    return all;
  };
  auto const words = [](Given const& it) { return read(it, As<std::string>()); };
  auto const flag = [](Given const& it) { return read(it, As<bool>()); };
  text::ExtraTokens extra{{},
                          member(given.object, "before", ids),
                          member(given.object, "after", ids),
                          member(given.object, "pad_id", id_in)};
  for (nb::handle const token : given.object.attr("added_tokens")) {
    extra.added.push_back({member(token, "text", words), member(token, "id", id_in),
                           member(token, "special", flag), member(token, "normalized", flag),
                           member(token, "missing_step", words)});
  }
  return extra;
}

namespace {

void bind_models(nb::module_ module) {
  using Texts = std::vector<std::string>;
  nb::class_<text::Vocabulary> const vocabulary(module, "CompiledVocabulary");
  nb::class_<text::Merges> const merges(module, "CompiledMerges");
  nb::class_<text::BpeTokenizer> const tokenizer(module, "CompiledBpeTokenizer");
  define(
      module, "Vocabulary",
      [](Texts const& tokens, std::string const& unknown, std::string const& prefix,
         std::int64_t max_word_length, bool clean, bool isolate_chinese, bool lower,
         std::optional<bool> strip_accents, text::ExtraTokens const& extra) {
        return text::Vocabulary(tokens, {unknown,
                                         prefix,
                                         max_word_length,
                                         {clean, isolate_chinese, lower, strip_accents},
                                         extra});
      },
      required("tokens"), required("unknown"), required("prefix"), required("max_word_length"),
      required("clean"), required("isolate_chinese"), required("lower"), required("strip_accents"),
      required("extra"));
  define(
      module, "Merges", [](text::MergeList const& pairs) { return text::Merges(pairs); },
      required("pairs"));
  define(
      module, "BpeTokenizer",
      [](ByteTokens const& tokens, std::optional<ByteMerges> const& pairs, text::SplitRule split,
         bool ignore_merges, text::ExtraTokens const& extra) {
        return text::BpeTokenizer(tokens, pairs, {split, ignore_merges, extra});
      },
      required("tokens"), required("merges"), required("split"), required("ignore_merges"),
      required("extra"));
}

std::optional<text::Padding> padding_of(char const* function,
                                        std::optional<std::int64_t> max_length, std::int64_t stride,
                                        bool truncate, std::optional<std::int64_t> pad_id) {
  if (max_length) return text::Padding{*max_length, stride, truncate, pad_id};
  if (stride == 0 && !truncate && !pad_id) return {};
  throw ValueError(std::string(function) + ": stride, truncate and pad_id need a max_length");
}

}  // namespace

void bind_tokenizers(nb::module_& core) {
  using Count = std::optional<std::int64_t>;
  bind_models(core.def_submodule("_tokenizers"));
  nb::module_ module = core.def_submodule("_text");
  auto const widen = defaulted("widen", true);

  define(
      module, "normalize_characters",
      [](Column const& data, bool lower, std::optional<std::vector<std::string>> const& tokens,
         strings::Options options, Context const& context) {
        return text::normalize_characters(data, lower, tokens.value_or(std::vector<std::string>()),
                                          options, context);
      },
      required("data"), required("lower"), defaulted("special_tokens"), nb::kw_only(), widen,
      context_keyword(), R"(BERT's clean-up, which is neither NFC nor NFKC.

It drops control characters, turns whitespace into spaces, and puts a space on each side of
punctuation, CJK ideographs and `special_tokens`, which stay as they are. `lower` also removes
accents.)");

  define(
      module, "subword_tokenize",
      [](TokenizerInput const& data, text::Vocabulary const& vocabulary, std::optional<bool> lower,
         Count max_length, std::int64_t stride, bool truncate, Count pad_id, bool normalize,
         bool allow_special, bool add_special_tokens, bool may_widen,
         Context const& context) -> Rows {
        text::SubwordOptions const options{normalize, lower, allow_special, add_special_tokens,
                                           may_widen};
        auto const padding = padding_of("subword_tokenize", max_length, stride, truncate, pad_id);
        if (padding) return subword_tokenize(data.rows, vocabulary, *padding, options, context);
        return data.named(subword_tokenize(data.rows, vocabulary, options, context));
      },
      required("data"), required("vocabulary"), defaulted("lower"), defaulted("max_length"),
      defaulted("stride", 0), nb::kw_only(), defaulted("truncate", false), defaulted("pad_id"),
      defaulted("normalize", true), defaulted("allow_special", true),
      defaulted("add_special_tokens", false), widen, context_keyword(),
      R"(A list of each row's WordPiece ids, as int32.

`vocabulary` is a Vocabulary, or a list of tokens. The text is normalised first, unless `normalize`
is false; `lower` is by default the vocabulary's. `allow_special` gives special tokens in the text
their ids, and `add_special_tokens` puts [CLS] and [SEP] around each row.

With `max_length` the result is a table with a row for each window of that length: `input_ids`,
`attention_mask`, and `row`, the number of its source. A window repeats `stride` ids of the one
before, and `truncate` keeps only a row's first. `torch.from_dlpack` takes the first two columns as
matrices, with no copy.)");

  define(
      module, "byte_pair_encoding",
      [](Column const& data, text::Merges const& merges, std::string_view separator,
         strings::Whitespace whitespace, bool may_widen, Context const& context) {
        return text::byte_pair_encoding(data, merges, separator, {may_widen, whitespace}, context);
      },
      required("data"), required("merges"), defaulted("sep", " "), nb::kw_only(),
      defaulted("whitespace", "unicode"), widen, context_keyword(),
      R"(Each row's tokens with `sep` between them, and none of its whitespace.

Within each word the best pair of neighbours is merged, the leftmost of equals, until none is left.
`merges` is a Merges, or a list of pairs.

>>> text.byte_pair_encoding(pyarrow.array(["abc ab"]), ["b c", "a b"], "|")  # ["a|bc|ab"])");

  define(
      module, "bpe_encode",
      [](TokenizerInput const& data, text::BpeTokenizer const& tokenizer, Count max_length,
         std::int64_t stride, bool truncate, Count pad_id, bool allow_special,
         bool add_special_tokens, bool may_widen, Context const& context) -> Rows {
        text::EncodeOptions const options{allow_special, add_special_tokens, may_widen};
        auto const padding = padding_of("bpe_encode", max_length, stride, truncate, pad_id);
        if (padding) return bpe_encode(data.rows, tokenizer, *padding, options, context);
        return data.named(bpe_encode(data.rows, tokenizer, options, context));
      },
      required("data"), required("tokenizer"), defaulted("max_length"), defaulted("stride", 0),
      nb::kw_only(), defaulted("truncate", false), defaulted("pad_id"),
      defaulted("allow_special", false), defaulted("add_special_tokens", false), widen,
      context_keyword(), R"(A list of each row's ids under byte-level BPE, as int32.

Special tokens in the text are plain text unless `allow_special` is true. The other arguments are as
in `subword_tokenize`.)");
}

}  // namespace steppe::python
