// Tokens, n-grams, edit distance and MinHash. The cases under "text" are those that libcudf was
// timed on; those under "sweep.text" add the other functions, arguments and shapes.
#include "steppe/text.hpp"

#include "text.hpp"

namespace bench {
namespace {

using steppe::Context;
namespace text = steppe::text;

/// `run` takes the one input and the context.
template <class Run>
TextFunction of_one_column(std::string name, Run const& run,
                           decltype(TextFunction::derive) derive = {}) {
  auto const adapted = [run](Inputs const& in, Script /*script*/, Context const& context) {
    return as_table(run(in[0], context));
  };
  return {std::move(name), adapted, std::move(derive)};
}

template <class Word>
std::vector<Word> coefficients(int count, int seed) {
  return inputs::column<Word>(count, seed, [](auto& random) { return random.next(); });
}

TextFunction signing(std::string name, int count, int width) {
  return of_one_column(std::move(name), [width, a = coefficients<uint32_t>(count, 13),
                                         b = coefficients<uint32_t>(count, 14)](auto& in, auto& c) {
    return text::minhash(in, 0, a, b, width, {}, c);
  });
}

std::vector<TextFunction> libcudf_token_functions() {
  auto const words = inputs::vocabulary();
  std::vector<std::string> const common(words.begin(), words.begin() + 8);
  std::vector<std::string> const rare(words.end() - 8, words.end());
  // clang-format off
  return {
    of_one_column("normalize_spaces", [](auto& in, auto& c) {
      return text::normalize_spaces(in, {}, c); }),
    of_one_column("count_tokens", [](auto& in, auto& c) {
      return text::count_tokens(in, {}, {}, c); }),
    of_one_column("tokenize", [](auto& in, auto& c) { return text::tokenize(in, {}, {}, c); }),
    of_one_column("character_tokenize", [](auto& in, auto& c) {
      return text::character_tokenize(in, {}, c); }),
    of_one_column("filter_tokens", [](auto& in, auto& c) {
      return text::filter_tokens(in, 4, "", {}, {}, c); }),
    of_one_column("replace_tokens", [=](auto& in, auto& c) {
      return text::replace_tokens(in, common, rare, {}, {}, c); }),
    of_one_column("ngrams_tokenize", [](auto& in, auto& c) {
      return text::ngrams_tokenize(in, 2, {}, "_", {}, c); }),
    of_one_column("generate_character_ngrams", [](auto& in, auto& c) {
      return text::generate_character_ngrams(in, 3, {}, c); }),
    of_one_column("porter_stemmer_measure", [](auto& in, auto& c) {
      return text::porter_stemmer_measure(in, c); }),
    signing("minhash", 128, 5)};
  // clang-format on
}

Inputs token_lists(Column const& rows, Script /*script*/, Context const& context) {
  return {text::tokenize(rows, {}, {}, context)};
}

std::vector<TextFunction> other_token_functions() {
  auto const narrow = coefficients<uint32_t>(128, 13);
  auto const wide = coefficients<uint64_t>(64, 13);
  // clang-format off
  return {
    of_one_column("tokenize_by_list", [](auto& in, auto& c) {
      return text::tokenize(in, std::vector<std::string>{", ", "aa", " "}, {}, c); }),
    of_one_column("ngrams_tokenize_13", [](auto& in, auto& c) {
      return text::ngrams_tokenize(in, 13, {}, " ", {}, c); }),
    of_one_column("is_letter", [](auto& in, auto& c) {
      return text::is_letter(in, text::Letter::vowel, int64_t{-1}, c); }),
    of_one_column("minhash64", [=](auto& in, auto& c) {
      return text::minhash64(in, 0, wide, wide, 5, {}, c); }),
    of_one_column("minhash_ngrams", [=](auto& in, auto& c) {
      return text::minhash_ngrams(in, 5, 0, narrow, narrow, {}, c); }, token_lists)};
  // clang-format on
}

/// Rows of the prose, paired with others from 100 MB further on.
void add_distances(std::vector<Case>& cases, std::string const& op, int64_t pairs, int mean,
                   std::optional<int64_t> limit = {}) {
  auto const rows_from = [=](int64_t skipped) {
    auto const size = static_cast<std::size_t>(static_cast<double>(pairs * mean) * 1.02 + 4096);
    std::string_view const bytes = prose().substr(prose().find(' ', skipped), size);
    return cut(bytes, mean).slice(0, pairs);
  };
  TextFunction const function{op,
                              [=](Inputs const& in, Script, Context const& context) {
                                return as_table(text::edit_distance(in[0], in[1], limit, context));
                              },
                              [=](Column const& rows, Script, Context const& context) -> Inputs {
                                return {rows, place(rows_from(100 * million), context)};
                              }};
  std::string const name = std::to_string(pairs) + "_pairs_" + std::to_string(mean) + "B";
  add_text_cases(cases, "", function, {{name, Script::english, [=] { return rows_from(0); }}});
}

}  // namespace

void add_token_cases(std::vector<Case>& cases) {
  for (TextFunction const& function : libcudf_token_functions()) {
    add_text_cases(cases, "text.", function, libcudf_shapes());
    add_text_cases(cases, "sweep.text.", function, sweep_shapes());
  }
  for (TextFunction const& function : other_token_functions()) {
    add_text_cases(cases, "sweep.text.", function, sweep_shapes());
  }
  add_text_cases(cases, "sweep.text.", signing("minhash_260_of_24", 260, 24),
                 {libcudf_shapes()[1], libcudf_shapes()[2], libcudf_shapes()[3]});
  add_distances(cases, "text.edit_distance", 4 * million, 32);
  add_distances(cases, "text.edit_distance", 200'000, 256);
  add_distances(cases, "text.edit_distance", 1000, 8192);
  add_distances(cases, "sweep.text.edit_distance", 50'000, 1024);
  add_distances(cases, "sweep.text.edit_distance", 1, 200'000);
  add_distances(cases, "sweep.text.edit_distance_within_16", 50'000, 1024, 16);
}

}  // namespace bench
