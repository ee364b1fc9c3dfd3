// The functions of steppe.strings, apart from regular expressions.
#include "string_arguments.hpp"

namespace steppe::python {
namespace {

using namespace steppe::strings;
using MaybeText = std::optional<std::string>;

auto data() { return required("data"); }
auto widen_keyword() { return defaulted("widen", true); }
auto whitespace_keyword() { return defaulted("whitespace", "unicode"); }

/// For a function of a column, then the parameters `middle`, and last the context.
template <class Function, class... Middle>
void plain(nb::module_& module, char const* name, Function function, char const* doc,
           Middle const&... middle) {
  define(module, name, function, data(), middle..., nb::kw_only(), context_keyword(), doc);
}

/// The same with `widen` before the context.
template <class Function, class... Middle>
void widening(nb::module_& module, char const* name, Function function, char const* doc,
              Middle const&... middle) {
  define(module, name, function, data(), middle..., nb::kw_only(), widen_keyword(),
         context_keyword(), doc);
}

/// The same with `whitespace` before `widen`.
template <class Function, class... Middle>
void spacing(nb::module_& module, char const* name, Function function, char const* doc,
             Middle const&... middle) {
  define(module, name, function, data(), middle..., nb::kw_only(), whitespace_keyword(),
         widen_keyword(), context_keyword(), doc);
}

void bind_case(nb::module_& module) {
  widening(module, "to_lower", to_lower,
           "Each row as `str.lower` gives it: with full mappings, and 'ς' for a final 'Σ'.");
  widening(module, "to_upper", to_upper,
           "Each row as `str.upper` gives it: with full mappings, so 'ß' becomes 'SS'.");
  widening(module, "swapcase", swapcase, "Each row as `str.swapcase` gives it.");
  widening(module, "capitalize", capitalize,
           R"(The first character of each row in title case, and the others in lower case.

A new piece starts after each character of `delimiters`.

>>> strings.capitalize(pyarrow.array(["ab cD"]), " ")  # ["Ab Cd"])",
           defaulted("delimiters"));
  widening(module, "title", title,
           R"(Capitalises each run of cased characters, as `str.title`: "they're" is "They'Re".)");
  plain(module, "is_title", is_title, "Booleans, as `str.istitle`: false if nothing is cased.");
}

Column filter_by_type(Column const& input, std::optional<CharacterType> remove,
                      std::optional<CharacterType> keep, std::string_view replacement,
                      Options options, Context const& context) {
  if (keep && !remove) {
    return filter_characters_of_type(input, *keep, Listed::keep, replacement, options, context);
  }
  if (remove && !keep) {
    return filter_characters_of_type(input, *remove, Listed::remove, replacement, options, context);
  }
  throw ValueError("filter_characters_of_type: give exactly one of remove and keep");
}

void bind_classes(nb::module_& module) {
  plain(module, "all_characters_of_type", all_characters_of_type,
        R"(Booleans: whether each checked character has one of `types`, and some one is checked.

A type is "decimal", "digit", "numeric", "alpha", "space", "upper" or "lower"; a list combines them.
The characters that have a type in `verify` are checked, and by default all.

>>> strings.all_characters_of_type(pyarrow.array(["a1"]), "lower", ["upper", "lower"])  # [true])",
        required("types"), defaulted("verify"));
  define(module, "filter_characters_of_type", filter_by_type, data(), nb::kw_only(),
         defaulted("remove"), defaulted("keep"), defaulted("replacement", ""), widen_keyword(),
         context_keyword(),
         R"(Removes the characters of the types in `remove`, or all but those in `keep`.

Give exactly one of the two, as in `all_characters_of_type`. `replacement` is written once for each
character that goes.

>>> strings.filter_characters_of_type(pyarrow.array(["a1 b"]), keep="alpha")  # ["ab"])");
  plain(module, "count_characters", count_characters, "int32: the code points in each row.");
  plain(module, "count_bytes", count_bytes, "int32: the UTF-8 bytes in each row.");
}

void bind_finding(nb::module_& module) {
  plain(module, "find", find,
        R"(int32: the character position of the first `target` within [start, stop), or -1.

`target` is a str, or a column with one for each row. Negative bounds count from the end.

>>> strings.find(pyarrow.array(["€uro", "cent"]), "r")  # [2, -1])",
        required("target"), defaulted("start", 0), defaulted("stop"));
  plain(module, "rfind", rfind, "As `find`, for the last `target`.", required("target"),
        defaulted("start", 0), defaulted("stop"));
  plain(module, "contains", contains,
        "Booleans: whether each row holds `target`, a str or a column. An empty one is found.",
        required("target"));
  plain(module, "starts_with", starts_with, "As `contains`, at the start of the row.",
        required("target"));
  plain(module, "ends_with", ends_with, "As `contains`, at the end of the row.",
        required("target"));
  widening(module, "find_multiple", find_multiple,
           R"(list<int32>: the `find` of each of `targets`, a list or an Arrow array with no nulls.

>>> strings.find_multiple(pyarrow.array(["abc"]), ["c", "x", "ab"])  # [[2, -1, 0]])",
           required("targets"));
  plain(module, "like", like,
        R"(Booleans: whether the whole row matches `pattern`, a str or a column, as in SQL's LIKE.

`%` is any run of characters and `_` any one. `escape`, one character, makes the next one plain; a
pattern that ends in it raises ValueError.

>>> strings.like(pyarrow.array(["50%", "500"]), "_0!%", escape="!")  # [true, false])",
        required("pattern"), defaulted("escape"));
}

template <auto join, class Input>
Column joined(Input const& input, Text const& separator, Nulls nulls, MaybeText const& null_as,
              bool widen, Context const& context) {
  return join(input, separator, {nulls, null_as, widen}, context);
}

void bind_combining(nb::module_& module) {
  widening(module, "join_strings", join_strings,
           R"(One row of all the rows, with `sep` between them.

A null and its separator are skipped, unless `null_as` stands for it.

>>> strings.join_strings(pyarrow.array(["a", None, "b"]), "-")  # ["a-b"])",
           defaulted("sep", ""), defaulted("null_as"));
  define(module, "concatenate", joined<strings::concatenate, std::vector<Column>>,
         required("columns"), defaulted("sep", ""), defaulted("nulls", "propagate"),
         defaulted("null_as"), nb::kw_only(), widen_keyword(), context_keyword(),
         R"(Joins each row of `columns`, a list of them or a table, with `sep`, a str or a column.

A null value gives a null row. With `nulls="skip"` it is left out with its separator, and with
`nulls="replace"` the text `null_as` stands for it.

>>> strings.concatenate([pyarrow.array(["a", "b"]), pyarrow.array(["x", None])], "-", "skip")
... # ["a-x", "b"])");
  widening(module, "join_list_elements", joined<join_list_elements, Column>,
           R"(Joins the strings of each list. The arguments are those of `concatenate`.

>>> strings.join_list_elements(pyarrow.array([["a", "b"], [], None]), "-")  # ["a-b", "", null])",
           defaulted("sep", ""), defaulted("nulls", "propagate"), defaulted("null_as"));
  define(module, "repeat_string", repeat_string, required("text"), required("n"),
         "The str `text`, `n` times over. Zero or less gives ''.");
  widening(module, "repeat_strings", repeat_strings,
           "Each row `n` times over, where `n` is an integer or a column. Zero or less gives ''.",
           required("n"));
}

template <auto cut>
auto pieces(Column const& input, MaybeText const& separator, std::optional<std::int64_t> maxsplit,
            Whitespace whitespace, bool widen, Context const& context) {
  return cut(input, {separator, maxsplit, whitespace, widen}, context);
}

void bind_splitting(nb::module_& module) {
  plain(module, "slice_strings", slice_strings,
        R"(Python's `row[start:stop:step]`. `start` and `stop` may be columns of integers.

>>> strings.slice_strings(pyarrow.array(["añbc"]), 1, None, 2)  # ["ñc"])",
        defaulted("start"), defaulted("stop"), defaulted("step", 1));
  plain(module, "partition", partition,
        R"(A table of "before", "separator" and "after" the first `sep`, as `str.partition`.)",
        required("sep"));
  plain(module, "rpartition", rpartition,
        R"(As `partition`, around the last `sep`. Where there is none, the row is "after".)",
        required("sep"));

  auto const splitting = [&](char const* name, auto function, char const* doc) {
    spacing(module, name, function, doc, defaulted("sep"), defaulted("maxsplit"));
  };
  splitting("split_record", pieces<split_record>,
            R"(A list of the pieces of each row, cut at most `maxsplit` times, as `str.split`.

Without `sep`, runs of whitespace split and leave no empty piece. `whitespace="ascii"` makes that
every code point up to U+0020 and no other.

>>> strings.split_record(pyarrow.array(["a,,b", ""]), ",")  # [["a", "", "b"], [""]])");
  splitting("rsplit_record", pieces<rsplit_record>, "As `split_record`, cutting from the right.");
  splitting("split", pieces<split>,
            R"(The pieces of `split_record` as a table with columns "0", "1" and so on.

It is as wide as the longest row, and has at least one column. Shorter rows end in nulls.)");
  splitting("rsplit", pieces<rsplit>, "As `split`, cutting from the right.");
}

void bind_modifying(nb::module_& module) {
  widening(module, "pad", pad,
           R"(Adds the one character `fill` until a row has `width` characters. It never truncates.

`side` is where the fill goes: "left", "right" or "both", as `str.rjust`, `ljust` and `center`.

>>> strings.pad(pyarrow.array(["né"]), 4, "left", "·")  # ["··né"])",
           required("width"), defaulted("side", "right"), defaulted("fill", " "));
  widening(module, "zfill", zfill,
           "Pads with zeros, after any sign, to `width`: an integer or a column.",
           required("width"));
  plain(module, "reverse", reverse, "The code points of each row in reverse order.");
  spacing(
      module, "strip",
      [](Column const& input, Side side, MaybeText const& characters, Whitespace whitespace,
         bool widen, Context const& context) {
        return strip(input, side, characters, {widen, whitespace}, context);
      },
      R"(Removes any of `chars`, by default whitespace, from `side`: "left", "right" or "both".

>>> strings.strip(pyarrow.array(["-+a-"]), "left", "+-")  # ["a-"])",
      defaulted("side", "both"), defaulted("chars"));
  widening(module, "translate", translate,
           R"(Replaces each character that the dict `mapping` has, or deletes it where that is None.

Keys and values are characters or code points, so `str.maketrans` can make it.

>>> strings.translate(pyarrow.array(["é,a"]), {"é": "e", ",": None})  # ["ea"])",
           required("mapping"));
  widening(module, "filter_characters", filter_characters,
           R"(Keeps only the characters in `ranges`, or with `keep=False` removes them.

A range is an inclusive pair of characters or code points. `replacement` is written once for each
character that goes.

>>> strings.filter_characters(pyarrow.array(["a1B"]), [("a", "z")], replacement="_")  # ["a__"])",
           required("ranges"), defaulted("keep", true), defaulted("replacement", ""));
  spacing(
      module, "wrap",
      [](Column const& input, std::int64_t width, Whitespace whitespace, bool widen,
         Context const& context) { return wrap(input, width, {widen, whitespace}, context); },
      R"(Fills lines of at most `width` characters with the words of each row.

Words are joined by one space or one newline. A longer word stays whole, on a line of its own.

>>> strings.wrap(pyarrow.array([" to be  or not"]), 5)  # ["to be\nor\nnot"])",
      required("width"));
}

void bind_replacing(nb::module_& module) {
  widening(module, "replace", replace,
           R"(Replaces `target` from left to right, at most `max_count` times in a row.

`target` and `replacement` are each a str or a column. An empty target is found before each
character and at the end.

>>> strings.replace(pyarrow.array(["aaa"]), "aa", "b")  # ["ba"])",
           required("target"), required("replacement"), defaulted("max_count"));
  widening(
      module, "replace_multiple",
      [](Column const& input, std::vector<std::string> const& targets,
         Replacements const& replacements, Options options, Context const& context) {
        return replace_multiple(input, targets, replacements, options, context);
      },
      R"(Replaces all of `targets` in one pass: the leftmost wins, and then the one listed first.

Both arguments are lists or Arrow arrays. One replacement, or a str, serves all targets. No target
may be empty.

>>> strings.replace_multiple(pyarrow.array(["abc"]), ["b", "ab"], ["1", "2"])  # ["2c"])",
      required("targets"), required("replacements"));
  widening(module, "replace_slice", replace_slice,
           R"(Puts `replacement` in place of `row[start:stop]`, or at `start` if that is empty.

>>> strings.replace_slice(pyarrow.array(["secret"]), "*", 1, -1)  # ["s*t"])",
           required("replacement"), defaulted("start", 0), defaulted("stop"));
  plain(module, "is_valid_utf8", is_valid_utf8,
        "Booleans: whether each row of a string or binary column is well-formed UTF-8.");
  widening(module, "repair_utf8", repair_utf8,
           R"(A string or binary column as text, as `bytes.decode(errors="replace")` gives it.)");
}

}  // namespace

void bind_strings(nb::module_& module) {
  nb::module_ submodule = strings_module(module);
  for (auto const bind : {bind_case, bind_classes, bind_finding, bind_combining, bind_splitting,
                          bind_modifying, bind_replacing}) {
    bind(submodule);
  }
}

}  // namespace steppe::python
