#include "regex/syntax.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "regex/scanner.hpp"

namespace steppe::regex {
namespace {

using Kind = Term::Kind;

/// The flags that `(?imsU)` changes, up to the end of the enclosing group.
struct Mode {
  bool ignore_case;
  bool multiline;
  bool dot_all;
  bool is_lazy = false;
};

bool is_group_name(std::string_view name) {
  auto const is_digit = [](char c) { return c >= '0' && c <= '9'; };
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, [&](char c) {
    return is_digit(c) || c == '_' || (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  });
}

class Parser {
 public:
  Parser(std::string_view pattern, strings::RegexFlags flags)
      : scanner_(pattern, flags.ascii), flags_(flags) {}

  Syntax parse() && {
    syntax_.root = choice({flags_.ignore_case, flags_.multiline, flags_.dot_all}, 0);
    if (!scanner_.is_done()) throw Refusal{"an unopened parenthesis", scanner_.at()};
    return std::move(syntax_);
  }

 private:
  Term make(Kind kind, int start, int value = 0) {
    terms_.spend(1, start);
    return {kind, start, value};
  }

  Term choice(Mode mode, int depth) {
    Term result = make(Kind::choice, scanner_.at());
    do {
      Term& sequence = result.parts.emplace_back(make(Kind::sequence, scanner_.at()));
      while (!scanner_.is_done() && scanner_.rest()[0] != '|' && scanner_.rest()[0] != ')') {
        extend(sequence.parts, mode, depth);
      }
    } while (scanner_.take("|"));
    return result;
  }

  /// Reads one item of a sequence, and any repeat of it.
  void extend(std::vector<Term>& parts, Mode& mode, int depth) {
    int const start = scanner_.at();
    auto const size_before = parts.size();
    if (counts()) throw Refusal{"nothing to repeat", start};
    if (scanner_.take("\\Q")) {
      while (!scanner_.is_done() && !scanner_.take("\\E")) {
        int const at = scanner_.at();
        parts.push_back(literal(scanner_.take_plain(), mode, at));
      }
    } else if (scanner_.take("(")) {
      if (auto inner = group(mode, depth + 1, start)) parts.push_back(std::move(*inner));
    } else {
      parts.push_back(atom(mode, start));
    }
    if (parts.size() == size_before) return;

    int const operator_start = scanner_.at();
    if (auto const wanted = counts()) {
      Term repeat = make(Kind::repeat, operator_start);
      repeat.min_count = wanted->min;
      repeat.max_count = wanted->max.value_or(Term::unbounded);
      repeat.is_greedy = scanner_.take("?") == mode.is_lazy;
      repeat.parts.push_back(std::move(parts.back()));
      parts.back() = std::move(repeat);
    }
  }

  std::optional<Scanner::Counts> counts() {
    if (scanner_.take("*")) return {{0, {}}};
    if (scanner_.take("+")) return {{1, {}}};
    if (scanner_.take("?")) return {{0, 1}};
    return scanner_.take_counts();
  }

  /// After its opening parenthesis. Nothing if it only changes `outer`.
  std::optional<Term> group(Mode& outer, int depth, int start) {
    if (depth > max_nesting) {
      throw Refusal{"groups nested more than " + std::to_string(max_nesting) + " deep", start};
    }
    for (auto const* const opener : {"?=", "?!", "?<=", "?<!"}) {
      if (scanner_.take(opener)) throw Refusal{"a look-around, which is not supported,", start};
    }
    if (scanner_.take("?P=")) throw Refusal{"a back-reference, which is not supported,", start};

    Mode mode = outer;
    auto& names = syntax_.group_names;
    int number = static_cast<int>(names.size()) + 1;
    if (scanner_.take("?P<") || scanner_.take("?<")) {
      names.emplace_back(group_name());
    } else if (scanner_.take("?")) {
      number = 0;
      mode = changed(mode, start);
      if (scanner_.take(")")) {
        outer = mode;
        return {};
      }
      scanner_.take(":");
    } else {
      names.push_back(std::to_string(number));
    }

    Term body = choice(mode, depth);
    if (!scanner_.take(")")) throw Refusal{"an unclosed parenthesis", start};
    if (number == 0) return body;
    Term result = make(Kind::group, start, number);
    result.parts.push_back(std::move(body));
    return result;
  }

  std::string_view group_name() {
    int const start = scanner_.at();
    while (!scanner_.is_done() && scanner_.rest()[0] != '>') scanner_.take_plain();
    auto const name = scanner_.since(start);
    if (!scanner_.take(">") || !is_group_name(name)) throw Refusal{"a bad group name", start};
    if (!names_.insert(name).second) throw Refusal{"a repeated group name", start};
    return name;
  }

  /// Reads flags up to a colon or a closing parenthesis.
  Mode changed(Mode mode, int start) {
    bool is_on = true;
    bool needs_letter = scanner_.rest().starts_with(')');
    while (needs_letter ||
           !(scanner_.rest().starts_with(':') || scanner_.rest().starts_with(')'))) {
      if (scanner_.is_done()) throw Refusal{"an unclosed parenthesis", start};
      needs_letter = false;
      if (scanner_.take("i")) {
        mode.ignore_case = is_on;
      } else if (scanner_.take("m")) {
        mode.multiline = is_on;
      } else if (scanner_.take("s")) {
        mode.dot_all = is_on;
      } else if (scanner_.take("U")) {
        mode.is_lazy = is_on;
      } else if (is_on && scanner_.take("-")) {
        is_on = false;
        needs_letter = true;
      } else {
        throw Refusal{"an unknown flag", scanner_.at()};
      }
    }
    return mode;
  }

  Term atom(Mode mode, int start) {
    if (auto const found = assertion(mode)) {
      syntax_.assertions |= 1U << static_cast<int>(*found);
      return make(Kind::assertion, start, static_cast<int>(*found));
    }
    if (scanner_.take(".")) {
      return character(complement(mode.dot_all ? CharSet{} : CharSet{{'\n', '\n'}}), start);
    }
    // A long list of words may have `\w` in each, and that is some 800 ranges. No class starts with
    // another, so only the last one that sorts before the rest of the pattern can come next.
    auto& classes = classes_[mode.ignore_case];
    if (auto const known = std::make_reverse_iterator(classes.upper_bound(scanner_.rest()));
        known != classes.rend() && scanner_.take(known->first)) {
      return make(Kind::character, start, known->second);
    }
    auto set = scanner_.take_class(mode.ignore_case);
    if (!set) return literal(scanner_.take_character(), mode, start);
    Term result = character(std::move(*set), start);
    classes.emplace(scanner_.since(start), result.value);
    return result;
  }

  std::optional<Assertion> assertion(Mode mode) {
    using enum Assertion;
    if (scanner_.take("^")) return mode.multiline ? line_start : row_start;
    if (scanner_.take("$")) {
      return mode.multiline ? line_end : flags_.dollar_newline ? row_end_or_last_newline : row_end;
    }
    if (scanner_.take("\\A")) return row_start;
    if (scanner_.take("\\z")) return row_end;
    if (scanner_.take("\\b")) return word_boundary;
    if (scanner_.take("\\B")) return no_word_boundary;
    return {};
  }

  Term literal(char32_t code, Mode mode, int start) {
    auto const [known, is_new] = literals_.try_emplace(code * 2 + mode.ignore_case);
    if (!is_new) return make(Kind::character, start, known->second);
    CharSet const set{{code, code}};
    Term result = character(mode.ignore_case ? normalised(with_other_cases(set)) : set, start);
    known->second = result.value;
    return result;
  }

  Term character(CharSet set, int start) {
    std::u32string key;
    for (auto const range : set) key += {range.first, range.last};
    auto const [known, is_new] = sets_.try_emplace(std::move(key), std::ssize(syntax_.sets));
    if (is_new) {
      distinct_sets_.spend(1, start);
      syntax_.sets.push_back({std::move(set), start});
    }
    return make(Kind::character, start, known->second);
  }

  Scanner scanner_;
  strings::RegexFlags flags_;
  Syntax syntax_{};
  std::unordered_map<std::u32string, int> sets_;
  std::unordered_map<char32_t, int> literals_;
  std::map<std::string_view, int> classes_[2];
  std::unordered_set<std::string_view> names_;
  Budget terms_{max_terms, "terms"};
  Budget distinct_sets_{max_sets, "distinct characters and classes"};
};

}  // namespace

Syntax parse(std::string_view pattern, strings::RegexFlags flags) {
  if (pattern.size() > max_pattern_bytes) throw Refusal{"more than 1 MiB", max_pattern_bytes};
  return Parser(pattern, flags).parse();
}

}  // namespace steppe::regex
