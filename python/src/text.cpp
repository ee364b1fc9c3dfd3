// The functions of steppe.text, apart from the model tokenisers.
#include "steppe/text.hpp"

#include "string_arguments.hpp"

namespace steppe::python {

/// The seed of a hash or a coefficient of a permutation, which must not be clamped.
template <class Word>
struct HashWord {
  Word value;
};

template <class Word>
struct HashWords : std::vector<Word> {};

template <class Word>
HashWord<Word> read(Given const& given, As<HashWord<Word>> /*type*/) {
  read(given, As<std::int64_t>());
  Word value = 0;
  if (!nb::try_cast(nb::int_(given.object), value)) {
    throw ValueError(given.label() + " holds " + nb::str(given.object).c_str() +
                     ", which is not a uint" + std::to_string(8 * sizeof value));
  }
  return {value};
}

template <class Word>
HashWords<Word> read(Given const& given, As<HashWords<Word>> /*type*/) {
  HashWords<Word> words;
  for (nb::handle const item : items_of(given, "a sequence of integers")) {
    words.push_back(read(given.item(item), As<HashWord<Word>>()).value);
  }
  return words;
}

text::Delimiters read(Given const& given, As<text::Delimiters> /*type*/) {
  if (given.object.is_none()) return {};
  if (nb::isinstance<nb::str>(given.object)) return read(given, As<std::string>());
  return read(given, As<std::vector<std::string>>());
}

text::Letter read(Given const& given, As<text::Letter> /*type*/) {
  return read_word<text::Letter>(given, {"vowel", "consonant"});
}

namespace {

using text::Delimiters;

/// For a function of `data`, then the parameters `middle`, and by keyword `keywords` and the
/// context.
template <class... Keywords>
auto text_definer(nb::module_& module, Keywords... keywords) {
  return [=](char const* name, auto function, char const* doc, auto const&... middle) mutable {
    define(module, name, function, required("data"), middle..., nb::kw_only(), keywords...,
           context_keyword(), doc);
  };
}

/// `Function`, with its options as the two arguments `whitespace` and `widen`.
template <auto Function, class... Middle>
Column with_whitespace(Column const& input, Middle const&... middle, text::Whitespace whitespace,
                       bool widen, Context const& context) {
  return Function(input, middle..., {widen, whitespace}, context);
}

template <auto Function, class Word>
Column signature_of(Column const& input, HashWord<Word> seed, HashWords<Word> const& a,
                    HashWords<Word> const& b, std::int64_t width, text::Options options,
                    Context const& context) {
  return Function(input, seed.value, a, b, width, options, context);
}

Column signature_of_tokens(Column const& tokens, std::int64_t n, HashWord<std::uint32_t> seed,
                           HashWords<std::uint32_t> const& a, HashWords<std::uint32_t> const& b,
                           text::Options options, Context const& context) {
  return text::minhash_ngrams(tokens, n, seed.value, a, b, options, context);
}

void bind_tokens(nb::module_& module) {
  using Strings = std::vector<std::string>;
  auto const whitespace = defaulted("whitespace", "unicode");
  auto spacing = text_definer(module, whitespace, defaulted("widen", true));
  auto widening = text_definer(module, defaulted("widen", true));
  spacing("tokenize", &with_whitespace<text::tokenize, Delimiters>,
          R"(A list of each row's tokens: the non-empty runs between delimiters.

`delimiters` is None for whitespace, a str for any one of its characters, or a list of strings that
are tried in order.

>>> text.tokenize(pyarrow.array([" to  be", "\t"]))  # [["to", "be"], []])",
          defaulted("delimiters"));
  text_definer(module, whitespace)("count_tokens", text::count_tokens,
                                   "int32: the tokens that `tokenize` finds in each row.",
                                   defaulted("delimiters"));
  widening("character_tokenize", text::character_tokenize,
           "A list of each row's code points, as `list(row)`.");
  widening("detokenize", text::detokenize,
           R"(Joins the tokens in `data` that have the same index, in their order.

There is a row for each index from 0 to the greatest. Null tokens are skipped, and a null or negative
index raises ValueError.

>>> text.detokenize(pyarrow.array(["a", "b", "c"]), pyarrow.array([2, 0, 2]))  # ["b", "", "a c"])",
           required("row_indices"), defaulted("sep", " "));
  spacing("replace_tokens",
          &with_whitespace<text::replace_tokens, Strings, Replacements, Delimiters>,
          R"(Replaces the tokens that equal a target, and leaves the delimiters.

Both arguments are lists or Arrow arrays. One replacement, or a str, serves all targets. No target
may be empty, and of equal ones the first counts.

>>> text.replace_tokens(pyarrow.array(["the theme"]), ["the"], ["a"])  # ["a theme"])",
          required("targets"), required("replacements"), defaulted("delimiters"));
  spacing("filter_tokens",
          &with_whitespace<text::filter_tokens, std::int64_t, std::string_view, Delimiters>,
          R"(Replaces the tokens of fewer than `min_length` characters, and leaves the delimiters.

>>> text.filter_tokens(pyarrow.array(["to the sea"]), 3, "_")  # ["_ the sea"])",
          required("min_length"), defaulted("replacement", ""), defaulted("delimiters"));
  spacing("normalize_spaces", &with_whitespace<text::normalize_spaces>,
          R"(Each row as `" ".join(row.split())` gives it.)");

  widening("generate_ngrams", text::generate_ngrams,
           R"(Joins each `n` neighbouring rows, once the null and empty ones are dropped.

>>> text.generate_ngrams(pyarrow.array(["a", "", "b", "c"]))  # ["a_b", "b_c"])",
           defaulted("n", 2), defaulted("sep", "_"));
  widening("generate_character_ngrams", text::generate_character_ngrams,
           R"(A list of each row's windows of `n` code points.

>>> text.generate_character_ngrams(pyarrow.array(["abc", "a"]))  # [["ab", "bc"], []])",
           defaulted("n", 2));
  spacing("ngrams_tokenize",
          &with_whitespace<text::ngrams_tokenize, std::int64_t, Delimiters, std::string_view>,
          R"(A list of each row's windows of `n` tokens, joined by `sep`.

>>> text.ngrams_tokenize(pyarrow.array(["a b  c"]))  # [["a_b", "b_c"]])",
          defaulted("n", 2), defaulted("delimiters"), defaulted("sep", "_"));
}

void bind_similarity(nb::module_& module) {
  auto exact = text_definer(module);
  auto widening = text_definer(module, defaulted("widen", true));
  exact("is_letter", text::is_letter,
        R"(Booleans: whether the character at `index` is a "vowel" or a "consonant", as for Porter.

The vowels are a, e, i, o, u, and y after a consonant. `index` may be a column. A negative one counts
from the end, and one out of range gives false.)",
        required("kind"), required("index"));
  exact("porter_stemmer_measure", text::porter_stemmer_measure,
        "int32: how often a consonant follows a vowel in each row, a word in lower case.");

  exact("edit_distance", text::edit_distance,
        R"(int32: the Levenshtein distance, on code points, to a str or to each row of a column.

A distance over `limit` comes out as `limit + 1`, which saves time on long rows.

>>> text.edit_distance(pyarrow.array(["naïve", "😀"]), "naive")  # [1, 5])",
        required("targets"), defaulted("limit"));
  widening("edit_distance_matrix", text::edit_distance_matrix,
           "For each row, a list of its `edit_distance` to every row. A null row is null in each.",
           defaulted("limit"));

  auto const signing = [&](char const* name, auto function, char const* doc) {
    widening(name, function, doc, required("hash_seed"), required("a"), required("b"),
             required("width"));
  };
  signing("minhash", &signature_of<text::minhash, std::uint32_t>,
          R"(A signature for each row: a list with a uint32 for each pair of `a` and `b`.

It is the least `(h * a + b) % 2**32`, where h is the MurmurHash3 of a window of `width` code points.
A shorter row is one window, and an empty row gives zeros. The values are libcudf's.)");
  signing("minhash64", &signature_of<text::minhash64, std::uint64_t>,
          "As `minhash`, with uint64: the least `(h * a + b) % 2**64 % (2**61 - 1)`.");
  widening("minhash_ngrams", signature_of_tokens,
           R"(As `minhash`, for lists of tokens, over each `n` of them joined by a space.

Null tokens are skipped.)",
           required("n"), required("hash_seed"), required("a"), required("b"));
  exact("lsh_bands", text::lsh_bands,
        R"(Cuts each signature into `bands` equal parts, and hashes each with its number.

The table has `bands` rows for each signature that is not null: its position "row" and a "hash". Rows
that share a hash are candidates for being alike.

>>> steppe.group_by(text.lsh_bands(signatures, 20), "hash", [("row", "min")]))",
        required("bands"));
}

}  // namespace

void bind_text(nb::module_& module) {
  nb::module_ submodule = module.def_submodule("_text");
  bind_tokens(submodule);
  bind_similarity(submodule);
}

}  // namespace steppe::python
