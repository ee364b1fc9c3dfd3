// Tokens, n-grams, Porter's letters, edit distance and MinHash.
//
// The rules at the top of strings.hpp hold here too. A *token* is a non-empty run of characters
// between delimiters, within one row. Too few items for an n-gram give none, and never an error.
#pragma once

#include "steppe/strings.hpp"

namespace steppe::text {

using strings::Options;
using strings::Whitespace;

/// Whitespace by default; or any one of the characters of a string; or any of a list of strings,
/// none of them empty, which are tried in order at each position.
using Delimiters = std::variant<std::monostate, std::string, std::vector<std::string>>;

// Tokens

/// A list of the tokens of each row.
///
///     tokenize([" to  be", "\t"]) == [["to", "be"], []]
Column tokenize(Column const& input, Delimiters const& delimiters = {}, Options options = {},
                Context const& context = {});

/// int32.
Column count_tokens(Column const& input, Delimiters const& delimiters = {},
                    Whitespace whitespace = Whitespace::unicode, Context const& context = {});

/// A list of the code points of each row, each a string.
Column character_tokenize(Column const& input, Options options = {}, Context const& context = {});

/// Joins the tokens that have the same index, in their order. There is a row for each index from 0
/// to the greatest. Null tokens are skipped; a null or negative index throws ValueError.
///
///     detokenize(["a", "b", "c"], [2, 0, 2]) == ["b", "", "a c"]
Column detokenize(Column const& tokens, Column const& row_indices, std::string_view separator = " ",
                  Options options = {}, Context const& context = {});

/// Replaces the tokens that equal a target, and leaves the delimiters. One replacement may serve
/// all targets. No target is empty, and of equal ones the first counts.
///
///     replace_tokens(["the theme"], {"the"}, {"a"}) == ["a theme"]
Column replace_tokens(Column const& input, std::vector<std::string> const& targets,
                      std::vector<std::string> const& replacements,
                      Delimiters const& delimiters = {}, Options options = {},
                      Context const& context = {});

/// Replaces the tokens of fewer than `min_length` characters, and leaves the delimiters.
///
///     filter_tokens(["to the sea"], 3) == [" the sea"]
Column filter_tokens(Column const& input, std::int64_t min_length,
                     std::string_view replacement = "", Delimiters const& delimiters = {},
                     Options options = {}, Context const& context = {});

/// Trims whitespace from both ends, and turns each other run of it into one space.
Column normalize_spaces(Column const& input, Options options = {}, Context const& context = {});

// N-grams. `n` is at least 1.

/// Joins each `n` neighbouring rows, once the null and empty ones are dropped.
///
///     generate_ngrams(["a", "", "b", "c"]) == ["a_b", "b_c"]
Column generate_ngrams(Column const& input, std::int64_t n = 2, std::string_view separator = "_",
                       Options options = {}, Context const& context = {});

/// A list of each row's windows of `n` code points.
///
///     generate_character_ngrams(["abc", "a"]) == [["ab", "bc"], []]
Column generate_character_ngrams(Column const& input, std::int64_t n = 2, Options options = {},
                                 Context const& context = {});

/// A list of each row's windows of `n` tokens.
///
///     ngrams_tokenize(["a b  c"]) == [["a_b", "b_c"]]
Column ngrams_tokenize(Column const& input, std::int64_t n = 2, Delimiters const& delimiters = {},
                       std::string_view separator = "_", Options options = {},
                       Context const& context = {});

// Stemming. Each row is a word in lower case.

/// The vowels are a, e, i, o, u, and y after a consonant. Any other character is a consonant.
enum class Letter : std::uint8_t { vowel, consonant };

/// Boolean. A negative index counts from the end, and one out of range gives false.
Column is_letter(Column const& input, Letter kind, strings::Integer const& index,
                 Context const& context = {});

/// int32: how often a consonant follows a vowel.
///
///     porter_stemmer_measure(["tree", "trouble", "private"]) == [0, 1, 2]
Column porter_stemmer_measure(Column const& input, Context const& context = {});

// Edit distance: Levenshtein's, on code points. A distance over `limit` comes out as `limit + 1`,
// and the time then follows the length times the limit and not the product of the lengths.

/// int32.
///
///     edit_distance(["naïve", "😀"], "naive") == [1, 5]
Column edit_distance(Column const& input, strings::Text const& targets,
                     std::optional<std::int64_t> limit = {}, Context const& context = {});

/// For each row, a list of its int32 distances to all rows. A null row is null in those lists too.
Column edit_distance_matrix(Column const& input, std::optional<std::int64_t> limit = {},
                            Options options = {}, Context const& context = {});

// MinHash. A signature is a list with a value for each pair of `a` and `b`, which are equally long
// and not empty. docs/formats.md fixes every bit of it.

/// uint32, over the windows of `width` code points. A shorter row is one window, and an empty row
/// gives zeros.
Column minhash(Column const& input, std::uint32_t hash_seed, std::vector<std::uint32_t> const& a,
               std::vector<std::uint32_t> const& b, std::int64_t width, Options options = {},
               Context const& context = {});

/// The same with uint64.
Column minhash64(Column const& input, std::uint64_t hash_seed, std::vector<std::uint64_t> const& a,
                 std::vector<std::uint64_t> const& b, std::int64_t width, Options options = {},
                 Context const& context = {});

/// As `minhash`, for lists of tokens, over each `n` of them joined by a space. Null tokens are
/// skipped.
Column minhash_ngrams(Column const& tokens, std::int64_t n, std::uint32_t hash_seed,
                      std::vector<std::uint32_t> const& a, std::vector<std::uint32_t> const& b,
                      Options options = {}, Context const& context = {});

/// Cuts each signature into `bands` equal parts, and hashes each with its number. The table has
/// `bands` rows for each signature that is not null: its position `row` (int64) and a `hash`
/// (uint64). Rows that share a hash are candidates for being alike.
///
/// Throws ValueError unless the signatures hold no null and have one length, which `bands` divides.
Table lsh_bands(Column const& signatures, std::int64_t bands, Context const& context = {});

}  // namespace steppe::text
