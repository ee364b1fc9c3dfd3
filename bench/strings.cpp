// The string functions. The cases under "strings" are those that libcudf was timed on; those under
// "sweep.strings" put every function through the shapes where a cliff could hide.
#include "steppe/strings.hpp"

#include <stdexcept>

#include "steppe/interop.hpp"
#include "text.hpp"

namespace bench {
namespace {

using namespace steppe::strings;
using steppe::Context;

/// Arguments that suit a script.
struct Words {
  std::string absent;
  std::vector<std::string> rare;
  std::string pattern;
  std::string mark;       ///< in few rows
  std::string comma;      ///< in many rows
  std::string separator;  ///< several times in a row
  std::map<char32_t, std::optional<char32_t>> mapping;
  std::pair<char32_t, char32_t> letters;
};

std::vector<std::string> rarest_words() {
  auto const words = inputs::vocabulary();
  return {words.end() - 8, words.end()};
}

Words const& words_for(Script script) {
  // clang-format off
  static Words const all[] = {
      {"the zebra", rarest_words(),
       "%special%requests%", "@", ", ", " ", {{U'a', U'A'}, {U',', {}}, {U'é', U'e'}}, {U'a', U'z'}},
      {"эта зебра", {"степь", "ковыль", "ветер", "табун", "курган", "полынь", "закат", "дорога"},
       "%особые%запросы%", "?", ", ", " ", {{U'о', U'О'}, {U',', {}}, {U'ё', U'e'}}, {U'а', U'я'}},
      {"这匹斑马", {"草原", "骏马", "大风", "牧人", "落日", "道路", "河流", "星空"},
       "%特殊%请求%", "？", "。", "，", {{U'的', U'之'}, {U'，', {}}, {U'。', U'.'}}, {U'一', U'鿿'}},
      {"aaaaaaaab", {"ab", "aab", "aaab", "ba", "baa", "aba", "aabaa", "aa"},
       "%aaaa%aaab%", "aa", "aa", "aa", {{U'a', U'A'}, {U',', {}}, {U'é', U'e'}}, {U'a', U'z'}}};
  // clang-format on
  return all[static_cast<int>(script)];
}

using In = Inputs const&;
using W = Words const&;
using C = Context const&;
using Derive = decltype(TextFunction::derive);

template <class Run>
TextFunction function(std::string name, Run run, Derive derive = {},
                      std::optional<int64_t> bytes_a_row = {}) {
  auto const adapted = [run](In in, Script script, C context) {
    return as_table(run(in, words_for(script), context));
  };
  return {std::move(name), adapted, std::move(derive), bytes_a_row};
}

// Inputs other than the text itself

Inputs titled(Column const& text, Script /*script*/, C c) { return {title(text, {}, c)}; }
Inputs lowered(Column const& text, Script /*script*/, C c) { return {to_lower(text, {}, c)}; }

Inputs pieces(Column const& text, Script script, C c) {
  return {split_record(text, {words_for(script).separator}, c)};
}

/// For each row, three characters from near its end.
Inputs with_targets(Column const& text, Script /*script*/, C c) {
  return {text, slice_strings(text, int64_t{-6}, int64_t{-3}, 1, c)};
}

Inputs with_patterns(Column const& text, Script script, C c) {
  return {text, pad(with_targets(text, script, c)[1], 5, Side::both, "%", {}, c)};
}

/// For each row, a number from `least` to `least + 2`.
Derive with_numbers(int least) {
  return [=](Column const& text, Script /*script*/, C c) -> Inputs {
    auto const draw = [=](auto& random) { return least + random.below(3); };
    auto numbers = inputs::column<int32_t>(text.row_count(), 17, draw);
    return {text, place(column_of(TypeId::int32, std::move(numbers)), c)};
  };
}

Column joined(Column const& text, C c = {}) { return join_strings(text, ",", {}, {}, c); }

/// The one row must start as the first rows join, and end as the last ones do.
void check_joined(In in, Table const& result) {
  auto const bytes = [](Column const& row) { return row.data().values; };
  int64_t const count = std::max<int64_t>(in[0].row_count() / 256, 1);
  steppe::Buffer const all = bytes(result["result"]);
  for (bool const at_end : {false, true}) {
    Column const rows = in[0].slice(at_end ? in[0].row_count() - count : 0, count);
    steppe::Buffer const expected = bytes(joined(steppe::to_host(rows)));
    std::vector<std::byte> actual(expected.size());
    Context::default_for(result.device())
        .copy_to_host(all.slice(at_end ? all.size() - expected.size() : 0, expected.size()),
                      actual);
    if (!std::ranges::equal(actual, std::span(expected.data(), actual.size()))) {
      throw std::runtime_error("wrong result");
    }
  }
}

std::vector<TextFunction> libcudf_functions() {
  using enum CharacterType;
  TextFunction join = function("join_strings", [](In in, W, C c) { return joined(in[0], c); });
  join.check = check_joined;
  // clang-format off
  return {
    function("to_lower", [](In in, W, C c) { return to_lower(in[0], {}, c); }),
    function("swapcase", [](In in, W, C c) { return swapcase(in[0], {}, c); }),
    function("capitalize", [](In in, W, C c) { return capitalize(in[0], {}, {}, c); }),
    function("title", [](In in, W, C c) { return title(in[0], {}, c); }),
    function("is_title", [](In in, W, C c) { return is_title(in[0], c); }, titled),
    function("all_characters_of_type", [](In in, W, C c) {
      return all_characters_of_type(in[0], lower, upper | lower, c); }, lowered),
    function("filter_characters_of_type", [](In in, W, C c) {
      return filter_characters_of_type(in[0], space, Listed::remove, "", {}, c); }),
    function("count_characters", [](In in, W, C c) { return count_characters(in[0], c); }),
    join,
    function("concatenate", [](In in, W, C c) {
      return concatenate(Inputs{in[0], in[0]}, "-", {}, c); }),
    function("join_list_elements", [](In in, W, C c) {
      return join_list_elements(in[0], "_", {}, c); }, pieces),
    function("repeat_strings", [](In in, W, C c) { return repeat_strings(in[0], 2, {}, c); }),
    function("slice_strings", [](In in, W, C c) { return slice_strings(in[0], 2, -2, 1, c); }),
    function("contains", [](In in, W w, C c) { return contains(in[0], w.absent, c); }),
    function("find", [](In in, W w, C c) { return find(in[0], w.absent, 0, {}, c); }),
    function("rfind", [](In in, W w, C c) { return rfind(in[0], w.absent, 0, {}, c); }),
    function("find_multiple", [](In in, W w, C c) { return find_multiple(in[0], w.rare, {}, c); }),
    function("like", [](In in, W w, C c) { return like(in[0], w.pattern, {}, c); }),
    function("pad", [](In in, W, C c) { return pad(in[0], 40, Side::right, " ", {}, c); }),
    function("reverse", [](In in, W, C c) { return reverse(in[0], c); }),
    function("strip", [](In in, W, C c) { return strip(in[0], Side::both, {}, {}, c); }),
    function("translate", [](In in, W w, C c) { return translate(in[0], w.mapping, {}, c); }),
    function("filter_characters", [](In in, W w, C c) {
      return filter_characters(in[0], {w.letters, {U' ', U' '}}, Listed::keep, "", {}, c); }),
    function("wrap", [](In in, W, C c) { return wrap(in[0], 20, {}, c); }),
    function("replace", [](In in, W w, C c) { return replace(in[0], w.comma, " - ", {}, {}, c); }),
    function("replace_slice", [](In in, W, C c) {
      return replace_slice(in[0], "***", 2, 6, {}, c); }),
    function("partition", [](In in, W w, C c) { return partition(in[0], w.mark, c); }),
    function("split", [](In in, W w, C c) { return split(in[0], {w.separator, 3}, c); }),
    function("split_record", [](In in, W w, C c) { return split_record(in[0], {w.separator}, c); }),
  };
  // clang-format on
}

/// The functions that libcudf was not timed on, and the forms that take other paths.
std::vector<TextFunction> other_functions() {
  // clang-format off
  return {
    function("to_upper", [](In in, W, C c) { return to_upper(in[0], {}, c); }),
    function("capitalize_words", [](In in, W, C c) { return capitalize(in[0], " -", {}, c); }),
    function("count_bytes", [](In in, W, C c) { return count_bytes(in[0], c); }, {}, 0),
    function("starts_with", [](In in, W w, C c) {
      return starts_with(in[0], w.absent, c); }, {}, 32),
    function("ends_with", [](In in, W w, C c) { return ends_with(in[0], w.absent, c); }, {}, 32),
    function("find_common", [](In in, W w, C c) { return find(in[0], w.separator, 3, -3, c); }),
    function("like_any_one", [](In in, W w, C c) {
      return like(in[0], "%" + w.separator + "__q_" + w.comma + "%", {}, c); }),
    function("slice_stepped", [](In in, W, C c) { return slice_strings(in[0], 1, {}, 2, c); }),
    function("slice_backwards", [](In in, W, C c) { return slice_strings(in[0], -2, {}, -3, c); }),
    function("rpartition", [](In in, W w, C c) { return rpartition(in[0], w.mark, c); }),
    function("rsplit", [](In in, W w, C c) { return rsplit(in[0], {w.separator, 3}, c); }),
    function("rsplit_record", [](In in, W w, C c) {
      return rsplit_record(in[0], {w.separator}, c); }),
    function("split_record_whitespace", [](In in, W, C c) { return split_record(in[0], {}, c); }),
    function("zfill", [](In in, W, C c) { return zfill(in[0], 40, {}, c); }),
    function("strip_chars", [](In in, W w, C c) {
      return strip(in[0], Side::both, w.absent, {}, c); }),
    function("wrap_wide", [](In in, W, C c) { return wrap(in[0], 1000, {}, c); }),
    function("replace_limited", [](In in, W w, C c) {
      return replace(in[0], w.separator, "__", 2, {}, c); }),
    function("replace_empty", [](In in, W, C c) { return replace(in[0], "", "-", {}, {}, c); }),
    function("replace_multiple", [](In in, W w, C c) {
      return replace_multiple(in[0], {w.rare[0], w.rare[1], w.comma, w.mark}, {"<>"}, {}, c); }),
    function("is_valid_utf8", [](In in, W, C c) { return is_valid_utf8(in[0], c); }),
    function("repair_utf8", [](In in, W, C c) { return repair_utf8(in[0], {}, c); }),

    function("find_each", [](In in, W, C c) { return find(in[0], in[1], 0, {}, c); }, with_targets),
    function("rfind_each", [](In in, W, C c) {
      return rfind(in[0], in[1], 0, {}, c); }, with_targets),
    function("contains_each", [](In in, W, C c) {
      return contains(in[0], in[1], c); }, with_targets),
    function("starts_with_each", [](In in, W, C c) {
      return starts_with(in[0], in[1], c); }, with_targets, 32),
    function("ends_with_each", [](In in, W, C c) {
      return ends_with(in[0], in[1], c); }, with_targets, 32),
    function("like_each", [](In in, W, C c) { return like(in[0], in[1], {}, c); }, with_patterns),
    function("replace_each", [](In in, W, C c) {
      return replace(in[0], in[1], in[1], {}, {}, c); }, with_targets),
    function("concatenate_each", [](In in, W, C c) {
      return concatenate(Inputs{in[0], in[0]}, in[1], {}, c); }, with_targets),
    function("join_list_elements_each", [](In in, W, C c) {
      return join_list_elements(in[0], in[1], {}, c); }, [](Column const& text, Script s, C c) {
      return Inputs{pieces(text, s, c)[0], with_targets(text, s, c)[1]}; }),
    function("repeat_strings_each", [](In in, W, C c) {
      return repeat_strings(in[0], in[1], {}, c); }, with_numbers(1)),
    function("slice_strings_each", [](In in, W, C c) {
      return slice_strings(in[0], in[1], {}, 1, c); }, with_numbers(1)),
    function("zfill_each", [](In in, W, C c) {
      return zfill(in[0], in[1], {}, c); }, with_numbers(39)),
  };
  // clang-format on
}

}  // namespace

void add_string_cases(std::vector<Case>& cases) {
  auto const timed_on_libcudf = libcudf_functions();
  for (auto const& it : timed_on_libcudf) add_text_cases(cases, "strings.", it, libcudf_shapes());
  for (auto const& functions : {timed_on_libcudf, other_functions()}) {
    for (auto const& it : functions) add_text_cases(cases, "sweep.strings.", it, sweep_shapes());
  }
}

}  // namespace bench
