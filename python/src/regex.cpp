// The regular expressions of steppe.strings.
#include "string_arguments.hpp"

namespace steppe::python {

using strings::Regex;

/// A Regex, or a pattern to compile.
Regex read(Given const& given, As<Regex> /*type*/) {
  if (nb::isinstance<Regex>(given.object)) return nb::cast<Regex const&>(given.object);
  if (!nb::isinstance<nb::str>(given.object)) given.refuse("a str or a Regex");
  auto const pattern = read(given, As<std::string_view>());
  try {
    nb::gil_scoped_release const no_gil;
    return pattern;
  } catch (ValueError const& error) {
    throw ValueError(given.label() + ": " + error.what());
  }
}

namespace {

using namespace steppe::strings;

constexpr std::pair<char const*, bool RegexFlags::*> flag_names[] = {
    {"ignore_case", &RegexFlags::ignore_case},
    {"multiline", &RegexFlags::multiline},
    {"dot_all", &RegexFlags::dot_all},
    {"ascii", &RegexFlags::ascii},
    {"dollar_newline", &RegexFlags::dollar_newline}};

void bind_class(nb::module_& module) {
  nb::class_<Regex> type(module, "Regex", R"(A compiled pattern, for any thread and any device.

The syntax is RE2's, with Unicode classes. `ignore_case`, `multiline` and `dot_all` are the flags
`(?i)`, `(?m)` and `(?s)`. With `ascii`, `\d`, `\s`, `\w` and `\b` know only ASCII. With
`dollar_newline`, `$` also matches before a newline that ends the row.

A pattern that is malformed or too large, or has a back-reference or a look-around, raises
ValueError with the position.)");
  type.attr("__module__") = "steppe.strings";
  type.def(
      "__init__",
      [](Regex* self, std::string_view pattern, bool ignore_case, bool multiline, bool dot_all,
         bool ascii, bool dollar_newline) {
        new (self) Regex(pattern, {ignore_case, multiline, dot_all, ascii, dollar_newline});
      },
      "pattern"_a, nb::kw_only(), "ignore_case"_a = false, "multiline"_a = false,
      "dot_all"_a = false, "ascii"_a = false, "dollar_newline"_a = false, WithoutGil());
  type.def_prop_ro("pattern", &Regex::pattern);
  type.def_prop_ro("group_names", &Regex::group_names,
                   "Of groups 1, 2 and so on. A group with no name has its number.");
  for (auto const& [name, flag] : flag_names) {
    type.def_prop_ro(name, [flag = flag](Regex const& self) { return self.flags().*flag; });
  }

  auto const flags_set = [](Regex const& self) {
    nb::dict set;
    for (auto const& [name, flag] : flag_names) {
      if (self.flags().*flag) set[name] = true;
    }
    return set;
  };
  type.def("__reduce__", [=](Regex const& self) {
    auto const partial = nb::module_::import_("functools").attr("partial");
    return nb::make_tuple(partial(nb::type<Regex>(), **flags_set(self)),
                          nb::make_tuple(self.pattern()));
  });
  type.def("__repr__", [=](Regex const& self) {
    nb::str text = nb::str("Regex({!r}").format(self.pattern());
    for (auto const& [name, value] : flags_set(self))
      text = nb::str("{}, {}=True").format(text, name);
    return nb::str("{})").format(text);
  });
  type.def(
      "__eq__",
      [](Regex const& a, Regex const& b) {
        return a.pattern() == b.pattern() && a.flags() == b.flags();
      },
      nb::is_operator());
  type.def("__hash__", [](Regex const& self) { return nb::hash(nb::cast(self.pattern())); });
}

/// For a function of a column, a pattern, the parameters `middle`, and last the context.
template <class Function, class... Middle>
void searching(nb::module_& module, char const* name, Function function, char const* doc,
               Middle const&... middle) {
  define(module, name, function, required("data"), required("pattern"), middle...,
         context_keyword(), doc);
}

}  // namespace

void bind_regex(nb::module_& core) {
  nb::module_ module = strings_module(core);
  bind_class(module);
  auto const widen = defaulted("widen", true);

  searching(module, "contains_re", contains_re, "Booleans: whether a row has a match anywhere.",
            nb::kw_only());
  searching(module, "matches_re", matches_re,
            "Booleans: whether a match starts where the row does. It need not reach the end.",
            nb::kw_only());
  define(module, "contains_any", contains_any, required("data"), required("literals"),
         nb::kw_only(), context_keyword(), "Booleans: whether a row holds any of `literals`.");
  searching(module, "count_re", count_re,
            "The matches in each row, as int32. An empty one counts unless it touches the last.",
            nb::kw_only());
  searching(module, "find_all", find_all, R"(A list of each row's matches, whatever their groups.

>>> strings.find_all(pyarrow.array(["a1 b22", "c"]), r"[a-z]\d+")  # [["a1", "b22"], []])",
            nb::kw_only(), widen);
  searching(module, "extract", extract, R"(A table of the groups of each row's first match.

A column has the name of its group, or its number. A value is null if the row has no match, or the
group no part in it.)",
            nb::kw_only());
  searching(module, "replace_re", replace_re,
            R"(Puts `replacement`, as it is, in place of a row's first `max_count` matches, or all.

>>> strings.replace_re(pyarrow.array(["axb"]), "x*", "-")  # ["-a-b-"])",
            required("replacement"), defaulted("max_count"), nb::kw_only(), widen);
  searching(module, "replace_with_backrefs", replace_with_backrefs,
            R"(Replaces every match by `template`, filled in from its groups.

`\0` to `\99`, `${n}` and `${name}` stand for a group, and `\\` for a backslash. A group gives its
last pass, or nothing if it had none.)",
            required("template"), nb::kw_only(), widen);
  searching(module, "split_record_re", split_record_re,
            "A list of what lies between a row's first `maxsplit` matches, or all.",
            defaulted("maxsplit"), nb::kw_only(), widen);
  searching(module, "split_re", split_re,
            "The pieces of `split_record_re` as a table, laid out as by `split`.",
            defaulted("maxsplit"), nb::kw_only(), widen);
}

}  // namespace steppe::python
