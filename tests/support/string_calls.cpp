#include "support/string_calls.hpp"

#include <algorithm>
#include <array>

#include "support/columns.hpp"
#include "support/oracle.hpp"

namespace steppe::test {
namespace {

namespace s = strings;
using namespace text;
using s::Side;
using std::int64_t;
using unicode::Property;
using Rows = std::vector<std::optional<TextRow>>;

Rows draw(Context const& context, Texts const& texts, double null_share) {
  Random random(context, 1);
  std::vector<bool> const is_null = random.bits(std::ssize(texts), null_share);
  Rows rows(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    Text const& text = texts[i];
    if (is_null[i] && text.size() < 100) continue;
    Text const needle = text.substr(random.below(std::ssize(text) + 1), random.below(5));
    rows[i] = {text, random.below(4) == 0 ? needle + U'é' : needle, random.below(8) - 3};
  }
  return rows;
}

Column text_column(Context const& context, Rows const& rows, Text (*part)(TextRow const&)) {
  std::vector<std::optional<std::string>> values;
  for (auto const& row : rows) values.push_back(row ? std::optional(utf8(part(*row))) : null);
  ColumnData data = strings_of(context, values).data();
  data.null_count = std::ranges::count_if(rows, [](auto const& row) { return !row; });
  if (data.null_count == 0) data.validity = {};
  return Column(data);
}

Column number_column(Context const& context, Rows const& rows) {
  std::vector<std::optional<std::int32_t>> values;
  for (auto const& row : rows) values.push_back(row ? std::optional<int>(row->number) : null);
  return nullable_of(context, values);
}

Column list_column(Context const& context, Rows const& rows) {
  std::vector<std::optional<std::string>> items;
  std::vector<std::int32_t> offsets{0};
  std::vector<bool> is_valid;
  for (auto const& row : rows) {
    for (Text const& item : split(row ? row->text : U"hid den", U" "))
      items.emplace_back(utf8(item));
    offsets.push_back(static_cast<std::int32_t>(items.size()));
    is_valid.push_back(row.has_value());
  }
  return with_validity(context, lists_of(context, offsets, strings_of(context, items)), is_valid);
}

std::string show(Text const& value) { return '"' + utf8(value) + '"'; }
std::string show(bool value) { return value ? "true" : "false"; }
std::string show(int64_t value) { return std::to_string(value); }

template <class T>
std::string show(std::vector<T> const& values, char const* brackets = "[]") {
  std::string shown;
  for (T const& value : values) shown += (shown.empty() ? "" : ", ") + show(value);
  return brackets[0] + shown + brackets[1];
}

std::string fields(Texts const& values) { return values.empty() ? "{null}" : show(values, "{}"); }

bool is_lower(char32_t c) { return has(c, Property::lower); }
bool is_alpha(char32_t c) { return has(c, Property::alpha); }
bool has_case(char32_t c) { return is_lower(c) || has(c, Property::upper); }
bool is_any(char32_t /*c*/) { return true; }
Text without_space(char32_t c) { return has(c, Property::space) ? Text() : Text{c}; }
Text only_alpha(char32_t c) { return is_alpha(c) ? Text{c} : U"<€>"; }
Text only_latin(char32_t c) { return c >= U'a' && c <= U'é' ? Text{c} : Text(); }
Text translated(char32_t c) {
  return c == U',' ? Text() : c == U'a' ? U"😀" : c == U'é' ? U"e" : Text{c};
}
Text same_length(char32_t c) { return {c == U'a' ? U'b' : c}; }

// Longer than any halo, and present only where a row repeats a letter.
constexpr int long_needle = 300;

using enum s::CharacterType;
using enum s::Listed;
constexpr std::nullopt_t none = std::nullopt;

// `call` has the columns `in` and the context `c`; `value` has a row `r` and its text `t`.
#define CALL(call, value, ...)                                                      \
  StringCall {                                                                      \
    #call, [](TextInput const& in, Context const& c) -> Column { return s::call; }, \
        [](TextRow const& r) {                                                      \
          [[maybe_unused]] Text const& t = r.text;                                  \
          return value;                                                             \
        },                                                                          \
        __VA_ARGS__                                                                 \
  }

// clang-format off
constexpr StringCall calls[] = {
  CALL(to_lower(in.text, {}, c), show(recase(t, Recasing::lower))),
  CALL(to_upper(in.text, {}, c), show(recase(t, Recasing::upper))),
  CALL(swapcase(in.text, {}, c), show(recase(t, Recasing::swap))),
  CALL(capitalize(in.text, none, {}, c), show(recase(t, Recasing::capitalize))),
  CALL(capitalize(in.text, " ", {}, c), show(capitalize_words(t))),
  CALL(title(in.text, {}, c), show(recase(t, Recasing::title))),
  CALL(is_title(in.text, c), show(is_title(t))),

  CALL(all_characters_of_type(in.text, alpha, none, c), show(all(t, is_alpha, is_any))),
  CALL(all_characters_of_type(in.text, lower, upper | lower, c), show(all(t, is_lower, has_case))),
  CALL(filter_characters_of_type(in.text, space, remove, "", {}, c),
       show(rewrite(t, without_space))),
  CALL(filter_characters_of_type(in.text, alpha, keep, "<€>", {}, c), show(rewrite(t, only_alpha))),
  CALL(count_characters(in.text, c), show(std::ssize(t))),
  CALL(count_bytes(in.text, c), show(std::ssize(utf8(t)))),

  CALL(find(in.text, "ab", 0, none, c), show(find(t, U"ab", false))),
  CALL(find(in.text, "a", 3, -2, c), show(find(t, U"a", false, 3, -2))),
  CALL(find(in.text, "", 3, none, c), show(find(t, U"", false, 3))),
  CALL(find(in.text, in.needles, 1, none, c), show(find(t, r.needle, false, 1))),
  CALL(rfind(in.text, "é", 0, none, c), show(find(t, U"é", true))),
  CALL(rfind(in.text, "aa", 1, 900, c), show(find(t, U"aa", true, 1, 900))),
  CALL(rfind(in.text, in.needles, 0, -1, c), show(find(t, r.needle, true, 0, -1))),
  CALL(contains(in.text, "ab a", c), show(find(t, U"ab a", false) >= 0)),
  CALL(contains(in.text, std::string(long_needle, 'a'), c),
       show(find(t, Text(long_needle, U'a'), false) >= 0)),
  CALL(contains(in.text, in.needles, c), show(find(t, r.needle, false) >= 0)),
  CALL(starts_with(in.text, "a", c), show(t.starts_with(U"a"))),
  CALL(starts_with(in.text, in.needles, c), show(t.starts_with(r.needle))),
  CALL(starts_with(in.text, in.text, c), show(true)),
  CALL(ends_with(in.text, "é", c), show(t.ends_with(U"é"))),
  CALL(ends_with(in.text, in.needles, c), show(t.ends_with(r.needle))),
  CALL(find_multiple(in.text, {"aa", "", "é"}, {}, c),
       show(std::vector{find(t, U"aa", false), int64_t{0}, find(t, U"é", false)})),
  CALL(like(in.text, "%ab%, %", none, c), show(like(t, U"%ab%, %"))),
  CALL(like(in.text, "_%a_b%!a_", "!", c), show(like(t, U"_%a_b%a_"))),
  CALL(like(in.text, "a%", none, c), show(t.starts_with(U"a"))),
  CALL(like(in.text, in.patterns, none, c), show(find(t, r.needle, false) >= 0)),

  CALL(concatenate(std::array{in.text, in.text}, "-", {}, c), show(t + U'-' + t)),
  CALL(concatenate(std::array{in.text, in.text}, in.needles, {}, c), show(t + r.needle + t)),
  CALL(concatenate(std::array{in.needles, in.text}, "-", {s::Nulls::skip}, c),
       show(r.needle + U'-' + t), R"("")"),
  CALL(concatenate(std::array{in.text, in.needles}, "", {s::Nulls::replace, "?"}, c),
       show(t + r.needle), R"("??")"),
  CALL(join_list_elements(in.lists, " ", {}, c), show(t)),
  CALL(join_list_elements(in.lists, in.needles, {s::Nulls::skip}, c),
       show(join(split(t, U" "), r.needle))),
  CALL(repeat_strings(in.text, 3, {}, c), show(repeat(t, 3))),
  CALL(repeat_strings(in.text, in.numbers, {}, c), show(repeat(t, r.number))),

  CALL(slice_strings(in.text, 2, -2, 1, c), show(slice(t, 2, -2))),
  CALL(slice_strings(in.text, -700, 9000, 1, c), show(slice(t, -700, 9000))),
  CALL(slice_strings(in.text, 1, none, 3, c), show(slice(t, 1, none, 3))),
  CALL(slice_strings(in.text, -2, 0, -1, c), show(slice(t, -2, 0, -1))),
  CALL(slice_strings(in.text, none, in.numbers, -2, c), show(slice(t, none, r.number, -2))),
  CALL(slice_strings(in.text, in.numbers, none, 1, c), show(slice(t, r.number, none))),
  CALL(partition(in.text, ", ", c).rows(), fields(partition(t, U", ", false)), "{null}"),
  CALL(rpartition(in.text, "aa", c).rows(), fields(partition(t, U"aa", true)), "{null}"),
  CALL(split(in.text, {" ", 3}, c).rows(), fields(split(t, U" ", 3)), "{null}"),
  CALL(rsplit(in.text, {none, 2}, c).rows(), fields(rsplit(t, U"", 2)), "{null}"),
  CALL(split_record(in.text, {" "}, c), show(split(t, U" "))),
  CALL(split_record(in.text, {"aa"}, c), show(split(t, U"aa"))),
  CALL(split_record(in.text, {}, c), show(split(t, U""))),
  CALL(split_record(in.text, {none, 2}, c), show(split(t, U"", 2))),
  CALL(rsplit_record(in.text, {"aa"}, c), show(rsplit(t, U"aa"))),
  CALL(rsplit_record(in.text, {"é", 2}, c), show(rsplit(t, U"é", 2))),

  CALL(pad(in.text, 21, Side::both, "€", {}, c), show(pad(t, 21, Side::both, U'€'))),
  CALL(pad(in.text, 12, Side::left, " ", {}, c), show(pad(t, 12, Side::left, U' '))),
  CALL(pad(in.text, 40, Side::right, " ", {}, c), show(pad(t, 40, Side::right, U' '))),
  CALL(zfill(in.text, 9, {}, c), show(zfill(t, 9))),
  CALL(zfill(in.text, in.numbers, {}, c), show(zfill(t, r.number))),
  CALL(reverse(in.text, c), show(reversed(t))),
  CALL(strip(in.text, Side::both, none, {}, c), show(strip(t, Side::both))),
  CALL(strip(in.text, Side::left, "aé", {}, c), show(strip(t, Side::left, U"aé"))),
  CALL(strip(in.text, Side::right, "a ", {}, c), show(strip(t, Side::right, U"a "))),
  CALL(translate(in.text, {{U',', none}, {U'a', U'😀'}, {U'é', U'e'}}, {}, c),
       show(rewrite(t, translated))),
  CALL(translate(in.text, {{U'a', U'b'}}, {}, c), show(rewrite(t, same_length))),
  CALL(filter_characters(in.text, {{U'a', U'é'}}, keep, "", {}, c), show(rewrite(t, only_latin))),
  CALL(wrap(in.text, 10, {}, c), show(wrap(t, 10))),
  CALL(wrap(in.text, 900, {}, c), show(wrap(t, 900))),

  CALL(replace(in.text, ", ", " - ", none, {}, c), show(replace(t, {U", "}, {U" - "}))),
  CALL(replace(in.text, "aa", "é", none, {}, c), show(replace(t, {U"aa"}, {U"é"}))),
  CALL(replace(in.text, "a", "", 2, {}, c), show(replace(t, {U"a"}, {U""}, 2))),
  CALL(replace(in.text, "", "-", none, {}, c), show(replace(t, {U""}, {U"-"}))),
  CALL(replace(in.text, std::string(long_needle, 'a'), std::string(90, 'b'), none, {}, c),
       show(replace(t, {Text(long_needle, U'a')}, {Text(90, U'b')}))),
  CALL(replace(in.text, in.needles, "<>", none, {}, c), show(replace(t, {r.needle}, {U"<>"}))),
  CALL(replace(in.text, " ", in.needles, 3, {}, c), show(replace(t, {U" "}, {r.needle}, 3))),
  CALL(replace_multiple(in.text, {"ab", "aaa", "é"}, {"1", "", "€€"}, {}, c),
       show(replace(t, {U"ab", U"aaa", U"é"}, {U"1", U"", U"€€"}))),
  CALL(replace_slice(in.text, "**", 2, 6, {}, c),
       show(slice(t, none, 2) + U"**" + slice(t, 6, none))),

  CALL(is_valid_utf8(in.text, c), show(true)),
  CALL(repair_utf8(in.text, {}, c), show(t)),
};
// clang-format on

}  // namespace

TextInput::TextInput(Context const& context, Texts const& texts, double null_share)
    : TextInput(context, draw(context, texts, null_share)) {}

TextInput::TextInput(Context const& context, Rows drawn)
    : rows(std::move(drawn)),
      text(text_column(context, rows, [](TextRow const& r) { return r.text; })),
      needles(text_column(context, rows, [](TextRow const& r) { return r.needle; })),
      patterns(text_column(context, rows, [](TextRow const& r) { return U'%' + r.needle + U'%'; })),
      numbers(number_column(context, rows)),
      lists(list_column(context, rows)) {}

std::span<StringCall const> string_calls() { return calls; }

testing::AssertionResult holds_expected_rows(Column const& result, StringCall const& call,
                                             TextInput const& input) {
  std::vector<std::string> shown = to_texts(result);
  if (shown.size() != input.rows.size()) {
    return testing::AssertionFailure() << call.name << " gives " << shown.size() << " rows";
  }
  for (std::size_t i = 0; i < shown.size(); ++i) {
    auto const& row = input.rows[i];
    std::string& actual = shown[i];
    while (actual.ends_with(", null}")) actual.replace(actual.size() - 7, 7, "}");
    std::string const expected = row ? call.expected(*row) : call.if_null;
    if (actual == expected) continue;
    int64_t const byte = std::ranges::mismatch(actual, expected).in1 - actual.begin();
    int64_t const from = std::max<int64_t>(byte - 20, 0);
    return testing::AssertionFailure()
           << call.name << " differs in row " << i << " at byte " << byte << ": "
           << actual.substr(from, 60) << " is not " << expected.substr(from, 60);
  }
  return testing::AssertionSuccess();
}

}  // namespace steppe::test
