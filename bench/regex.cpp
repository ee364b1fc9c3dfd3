// Regular expressions. The cases under "regex" are those that libcudf was timed on. Those under
// "sweep.regex" are patterns that people write, and ones that are hard to match in parallel, each
// on short rows and on one row of 100 MB.
#include "steppe/regex.hpp"

#include "text.hpp"

namespace bench {
namespace {

using namespace steppe::strings;
using steppe::Context;

using Run = Table (*)(Column const&, Regex const&, Context const&);

struct Function {
  char const* name;
  Run run;
  char const* libcudf_pattern;
};

template <auto Call>
Table plain(Column const& text, Regex const& pattern, Context const& context) {
  return as_table(Call(text, pattern, context));
}

// clang-format off
constexpr Function functions[] = {
    {"contains_re", plain<contains_re>, R"(\d{3}-\d{2}-\d{4})"},
    {"count_re", plain<count_re>, "[A-Z][a-z]+"},
    {"find_all", [](Column const& text, Regex const& pattern, Context const& context) {
       return as_table(find_all(text, pattern, {}, context)); }, R"(\d+)"},
    {"replace_re", [](Column const& text, Regex const& pattern, Context const& context) {
       return as_table(replace_re(text, pattern, "<email>", {}, {}, context)); },
     R"([a-z0-9._]+@[a-z]+\.[a-z]{2,})"},
    {"replace_with_backrefs", [](Column const& text, Regex const& pattern, Context const& context) {
       char const* const filler = pattern.group_names().size() < 2 ? R"([\0])" : R"(\2 \1)";
       return as_table(replace_with_backrefs(text, pattern, filler, {}, context)); },
     R"((\d+) ([a-z]+))"},
    {"split_record_re", [](Column const& text, Regex const& pattern, Context const& context) {
       return as_table(split_record_re(text, pattern, {}, {}, context)); }, "[,.] +"}};

constexpr std::pair<char const*, char const*> everyday_patterns[] = {
    {"url", R"(https?://[^\s"<>]+)"},
    {"url_parts", R"((\w+)://([\w.-]+)(?::\d+)?(/\S*)?)"},
    {"email", R"([\w.+-]+@[\w-]+\.[\w.-]+)"},
    {"ipv4", R"(\b(?:\d{1,3}\.){3}\d{1,3}\b)"},
    {"access_log", R"re((\S+) - - \[([^\]]+)\] "(GET|POST) (\S+) [^"]*" (\d{3}))re"},
    {"error_line", R"((?m)^.*\bERROR\b.*$)"},
    {"key_value", R"((\w+)=(\w+))"},
    {"iso_date", R"((\d{4})-(\d{2})-(\d{2}))"},
    {"written_date", R"((?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w* \d{1,2}, \d{4})"},
    {"time", R"(\b([01]\d|2[0-3]):([0-5]\d)(?::[0-5]\d)?\b)"},
    {"html_tag", "<[^>]+>"},
    {"html_link", R"re(<a\s+href="([^"]*)"[^>]*>(.*?)</a>)re"},
    {"uuid", "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"},
    {"number", R"([-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"},
    {"phone", R"(\(?\d{3}\)?[-. ]\d{3}[-. ]\d{4})"},
    {"spaces", R"(\s{2,})"},
    {"unicode_name", R"(\p{Lu}\p{Ll}+)"},
    {"unicode_scripts", R"([\p{Cyrillic}\p{Han}]+)"},
    {"any_case_words", R"((?i)\b(?:error|warning|fatal|timeout)\b)"},
    {"any_case_suffix", R"((?i)\b\w+ing\b)"}};

/// Each stands among a few lines of prose.
constexpr char const* finds[] = {
    "10.2.0.71 - - [02/Jan/2027:12:30:59] \"GET /a/b.html?page=7 HTTP/1.1\" 200\n",
    R"(<a href="https://example.org:8080/docs/start" class="x">Getting started</a> <br>)",
    "\n2027-01-02 08:15 ERROR Timeout id=3f2b8c1e-9a4d-4c6b-8e2f-0a1b2c3d4e5f load=-1.5e3\n",
    "on March 3, 2026 call (555) 010-4477 or write to ann.lee@example.org",
    "Степь 草原 Émile"};
// clang-format on

constexpr int64_t sweep_bytes = 100 * million;

/// Prose with something for each everyday pattern to find.
std::string mixed_text() {
  constexpr int64_t sample_bytes = 4 * million;
  std::string_view rest = prose();
  inputs::Random random(5);
  std::string text;
  while (std::ssize(text) < sample_bytes) {
    auto const size = rest.find(' ', 100 + random.below(400)) + 1;
    ((text += rest.substr(0, size)) += finds[random.below(std::size(finds))]) += ' ';
    rest.remove_prefix(size);
  }
  return text;
}

/// `sample` over and over, in 32-byte rows and in one.
std::vector<Shape> shapes_of(std::string const& name, std::function<std::string()> const& sample) {
  auto const make = [=](bool is_one_row) {
    std::string const once = sample();
    std::string text = once;
    while (std::ssize(text) < sweep_bytes) text += text;
    auto size = sweep_bytes;
    while ((text[size] & 0xc0) == 0x80) --size;
    text.resize(size);
    auto offsets =
        is_one_row ? std::vector{0, static_cast<int32_t>(size)} : inputs::row_offsets(text, 32);
    return Column({.type = TypeId::string,
                   .row_count = std::ssize(offsets) - 1,
                   .offsets = buffer_of(std::move(offsets)),
                   .values = buffer_of(std::vector(text.begin(), text.end()))});
  };
  return {{name + "_32B", Script::english, [=] { return make(false); }},
          {name + "_one_row", Script::english, [=] { return make(true); }}};
}

/// Words of the prose, other than its most common.
std::string blocklist() {
  auto const words = inputs::vocabulary();
  std::string pattern = R"(\b(?:)";
  for (int i = 1; i <= 5000; ++i) pattern += words[100 + 5 * i] + (i < 5000 ? "|" : R"()\b)");
  return pattern;
}

void add(std::vector<Case>& cases, std::string const& name, Function const& function,
         std::function<std::string()> const& pattern, std::vector<Shape> const& shapes) {
  // The call that is checked compiles the pattern.
  auto const compiled = std::make_shared<std::optional<Regex>>();
  auto const run = [=](Inputs const& in, Script /*script*/, Context const& context) {
    if (!*compiled) *compiled = pattern();
    return function.run(in[0], **compiled, context);
  };
  add_text_cases(cases, "", {name, run}, shapes);
}

}  // namespace

void add_regex_cases(std::vector<Case>& cases) {
  for (Function const& function : functions) {
    add(
        cases, std::string("regex.") + function.name, function,
        [&] { return function.libcudf_pattern; }, libcudf_shapes());
  }

  auto const sweep = [&](std::string const& name, std::function<std::string()> const& pattern,
                         std::vector<Shape> const& shapes) {
    for (Function const& function : functions) {
      add(cases, "sweep.regex." + name + "." + function.name, function, pattern, shapes);
    }
  };
  auto const mixed = shapes_of("mixed", mixed_text);
  for (auto const& it : everyday_patterns) sweep(it.first, [&] { return it.second; }, mixed);
  sweep("quoted", [] { return R"("[^"]*")"; }, mixed);
  sweep(
      "even_run", [] { return "(aa)*b"; },
      shapes_of("runs_of_a", [] { return std::string(10 * million, 'a') + "b"; }));
  sweep(
      "far_ahead", [] { return ".*a|b"; }, shapes_of("runs_of_b", [] {
        return std::string(5 * million, 'b') + "a" + std::string(5 * million, 'b') + "\n";
      }));
  sweep("blocklist", blocklist, mixed);
  sweep("no_dfa", [] { return "[A-Z].{24}x"; }, mixed);
}

}  // namespace bench
