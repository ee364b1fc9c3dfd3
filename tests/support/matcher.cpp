#include "support/matcher.hpp"

#include <algorithm>
#include <functional>

#include "regex/thompson.hpp"
#include "support/columns.hpp"
#include "support/oracle.hpp"
#include "unicode/utf8.hpp"

namespace steppe::test {
namespace {

using regex::Assertion;
using Op = regex::Instruction::Op;
using Texts = std::vector<std::string>;

/// Where each group opened and closed, or -1.
using Match = std::vector<int>;

bool has(regex::CharSet const& set, char32_t code) {
  auto const range = std::ranges::lower_bound(set, code, {}, &unicode::Range::last);
  return range != set.end() && range->first <= code;
}

class Backtracker {
 public:
  explicit Backtracker(strings::Regex const& pattern)
      : syntax_(regex::parse(pattern.pattern(), pattern.flags())),
        code_(regex::make_thompson(syntax_.root)),
        words_(regex::perl_class('w', pattern.flags().ascii)) {}

  std::vector<Match> matches(std::u32string const& text) {
    text_ = text;
    has_failed_.assign((text.size() + 1) * code_.instructions.size(), false);
    std::vector<Match> found;
    for (int start = 0; start <= std::ssize(text);) {
      auto const match = match_at(start);
      bool const is_empty = !match || (*match)[1] == start;
      bool const touches = !found.empty() && found.back()[1] == start;
      if (match && !(is_empty && touches)) found.push_back(*match);
      start = is_empty ? start + 1 : (*match)[1];
    }
    return found;
  }

 private:
  [[nodiscard]] bool holds(Assertion assertion, int at) const {
    int const size = static_cast<int>(text_.size());
    auto const is_word = [&](int i) { return i >= 0 && i < size && has(words_, text_[i]); };
    bool const before_newline = at < size && text_[at] == '\n';
    if (assertion == Assertion::row_start) return at == 0;
    if (assertion == Assertion::row_end) return at == size;
    if (assertion == Assertion::line_start) return at == 0 || text_[at - 1] == '\n';
    if (assertion == Assertion::line_end) return at == size || before_newline;
    if (assertion == Assertion::word_boundary) return is_word(at - 1) != is_word(at);
    if (assertion == Assertion::no_word_boundary) return is_word(at - 1) == is_word(at);
    return at == size || (at == size - 1 && before_newline);
  }

  std::optional<Match> match_at(int start) {
    // An entry with no instruction restores a slot.
    struct Pending {
      int instruction, at, slot;
    };
    Match match(2 * syntax_.group_names.size() + 2, -1);
    std::vector<Pending> pending{{code_.start, start, 0}};
    auto const size = static_cast<std::ptrdiff_t>(code_.instructions.size());
    while (!pending.empty()) {
      auto const [instruction, at, slot] = pending.back();
      pending.pop_back();
      if (instruction < 0) match[slot] = at;
      if (instruction < 0 || has_failed_[at * size + instruction]) continue;
      has_failed_[at * size + instruction] = true;
      auto const [op, value, next, _] = code_.instructions[instruction];
      if (op == Op::match) {
        // The next search starts here, where what was tried last has not failed.
        std::fill_n(has_failed_.begin() + at * size, size, false);
        return match;
      }
      if (op == Op::fork) pending.push_back({value, at, 0});
      if (op == Op::tag) pending.push_back({-1, std::exchange(match[value], at), value});
      if (op == Op::assertion && !holds(Assertion(value), at)) continue;
      if (op != Op::character) {
        pending.push_back({next, at, 0});
      } else if (at < std::ssize(text_) && has(syntax_.sets[value].members, text_[at])) {
        pending.push_back({next, at + 1, 0});
      }
    }
    return {};
  }

  regex::Syntax syntax_;
  regex::Thompson code_;
  regex::CharSet words_;
  std::u32string text_;
  std::vector<bool> has_failed_;
};

std::string in_quotes(std::string const& text) { return '"' + text + '"'; }

std::string listed(Texts const& items) {
  std::string text = "[";
  for (std::string const& item : items) text += (text.size() > 1 ? ", " : "") + item;
  return text + "]";
}

struct Row {
  std::u32string text;
  std::vector<Match> matches;

  [[nodiscard]] std::string part(int begin, int end) const {
    std::string bytes;
    for (int i = begin; i < end; ++i) bytes += unicode::encode(text[i]);
    return bytes;
  }

  [[nodiscard]] std::string group(std::size_t match, std::size_t number) const {
    return part(matches[match][2 * number], matches[match][2 * number + 1]);
  }

  [[nodiscard]] Texts gaps(std::size_t limit) const {
    Texts found;
    int begin = 0;
    for (std::size_t i = 0; i < std::min(limit, matches.size()); ++i) {
      found.push_back(part(std::exchange(begin, matches[i][1]), matches[i][0]));
    }
    found.push_back(part(begin, static_cast<int>(text.size())));
    return found;
  }

  [[nodiscard]] std::string split(std::size_t limit) const {
    Texts pieces = gaps(limit);
    std::ranges::transform(pieces, pieces.begin(), in_quotes);
    return listed(pieces);
  }

  [[nodiscard]] std::string replaced(std::size_t limit,
                                     std::function<std::string(std::size_t)> const& with) const {
    Texts const pieces = gaps(limit);
    std::string result = pieces[0];
    for (std::size_t i = 1; i < pieces.size(); ++i) result += with(i - 1) + pieces[i];
    return in_quotes(result);
  }
};

}  // namespace

testing::AssertionResult agrees_with_backtracking(Context const& context, MaybeTexts const& rows,
                                                  strings::Regex const& pattern) {
  using namespace strings;
  constexpr std::size_t all = -1;
  std::size_t const groups = pattern.group_names().size();
  Backtracker backtracker(pattern);
  std::vector<Row> searched;
  for (auto const& row : rows) {
    auto const text = unicode::decode(row.value_or("")).value();
    searched.push_back({text, backtracker.matches(text)});
  }

  std::string fault;
  auto const check = [&](char const* name, Column const& result,
                         std::function<std::string(Row const&)> const& expect) {
    Texts const actual = to_texts(result);
    for (std::size_t i = 0; i < rows.size() && fault.empty(); ++i) {
      std::string const expected = rows[i] ? expect(searched[i]) : "null";
      if (actual.at(i) == expected) continue;
      auto const same = std::ranges::mismatch(actual[i], expected).in2 - expected.begin();
      auto const near = [&](std::string const& text) {
        return text.substr(std::max(same, 30L) - 30, 90);
      };
      fault = std::string(name) + " in row " + std::to_string(i) + " gives " + near(actual[i]) +
              ", not " + near(expected);
    }
  };

  Column const text = strings_of(context, rows);
  check("contains_re", contains_re(text, pattern, context),
        [](Row const& row) { return row.matches.empty() ? "false" : "true"; });
  check("matches_re", matches_re(text, pattern, context), [](Row const& row) {
    return !row.matches.empty() && row.matches[0][0] == 0 ? "true" : "false";
  });
  check("count_re", count_re(text, pattern, context),
        [](Row const& row) { return std::to_string(row.matches.size()); });
  check("find_all", find_all(text, pattern, {}, context), [](Row const& row) {
    Texts found;
    for (std::size_t i = 0; i < row.matches.size(); ++i)
      found.push_back(in_quotes(row.group(i, 0)));
    return listed(found);
  });
  check("split_record_re", split_record_re(text, pattern, {}, {}, context),
        [](Row const& row) { return row.split(all); });
  check("split_record_re twice", split_record_re(text, pattern, 2, {}, context),
        [](Row const& row) { return row.split(2); });
  check("replace_re", replace_re(text, pattern, "<é>", 3, {}, context),
        [](Row const& row) { return row.replaced(3, [](std::size_t) { return "<é>"; }); });

  // Rows of thousands of pieces would make too large a table.
  Table const split = split_re(text, pattern, 3, {}, context);
  for (std::size_t i = 0; i < split.columns().size(); ++i) {
    check("split_re", split.columns()[i], [&](Row const& row) {
      Texts const gaps = row.gaps(3);
      return i < gaps.size() ? in_quotes(gaps[i]) : "null";
    });
  }

  std::string filler = "<";
  for (std::size_t g = groups + 1; g-- > 0;) filler += "${" + std::to_string(g) + "}|";
  check("replace_with_backrefs", replace_with_backrefs(text, pattern, filler, {}, context),
        [&](Row const& row) {
          return row.replaced(all, [&](std::size_t match) {
            std::string filled = "<";
            for (std::size_t g = groups + 1; g-- > 0;) filled += row.group(match, g) + "|";
            return filled;
          });
        });
  if (groups > 0) {
    Table const extracted = extract(text, pattern, context);
    for (std::size_t g = 1; g <= groups; ++g) {
      check("extract", extracted.columns()[g - 1], [&](Row const& row) {
        return row.matches.empty() || row.matches[0][2 * g] < 0 ? "null"
                                                                : in_quotes(row.group(0, g));
      });
    }
  }
  if (fault.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << pattern.pattern().substr(0, 200) << ": " << fault;
}

std::string drawn_text(Random& random, Texts const& pieces, std::int64_t count) {
  std::string text;
  while (count-- > 0) text += pieces[random.below(std::ssize(pieces))];
  return text;
}

std::string drawn_pattern(Random& random, int depth) {
  auto const one_of = [&](Texts const& choices) { return drawn_text(random, choices, 1); };
  if (depth == 0) {
    return one_of({"a", "a", "b", "b", "é", " ", ".", "[^a]", "\\w", "\\s", "", "^", "$", "\\b",
                   "\\B", "(?m:^)", "(?m:$)"});
  }
  std::string const first = drawn_pattern(random, depth - 1);
  auto const shape = random.below(4);
  if (shape < 2) return first + drawn_pattern(random, depth - 1);
  std::string const opener = one_of({"(", "(?:"});
  if (shape == 2) return opener + first + "|" + drawn_pattern(random, depth - 1) + ")";
  return opener + first +
         one_of({")*", ")+", ")?", ")*?", ")+?", ")??", "){2}", "){1,3}", "){2,}?"});
}

}  // namespace steppe::test
