// Regular expressions, in time linear in the text and whatever the length of a row.
//
// The syntax is RE2's, with Unicode classes: docs/regex.md. Of the matches that start leftmost, the
// one that a backtracking matcher would find first wins. Successive matches do not overlap, and an
// empty one that touches the one before is dropped. Inputs, nulls and results are as in
// strings.hpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "steppe/strings.hpp"

namespace steppe::regex {
struct Program;
}

namespace steppe::strings {

struct RegexFlags {
  bool ignore_case = false;  ///< as `(?i)`
  bool multiline = false;    ///< as `(?m)`: `^` and `$` also match at the ends of lines
  bool dot_all = false;      ///< as `(?s)`: `.` also matches a newline
  /// `\d`, `\s`, `\w` and `\b` know only ASCII, as in RE2.
  bool ascii = false;
  /// `$` also matches before a newline that ends the row, as in Python.
  bool dollar_newline = false;

  bool operator==(RegexFlags const&) const = default;
};

/// A compiled pattern: a cheap, immutable value that any thread may use on any device. A string
/// converts to one, and the latest compilations are cached.
class Regex {
 public:
  /// Throws ValueError, with the position, for a pattern that is malformed or too large, or that
  /// has a back-reference or a look-around.
  explicit Regex(std::string_view pattern, RegexFlags flags);

  template <std::convertible_to<std::string_view> Pattern>
  Regex(Pattern const& pattern) : Regex(pattern, {}) {}

  /// Matches any of `literals`: the leftmost, and then the one listed first.
  static Regex any_of(std::vector<std::string> const& literals, RegexFlags flags = {});

  [[nodiscard]] std::string const& pattern() const;
  [[nodiscard]] RegexFlags flags() const;

  /// Of groups 1, 2 and so on. A group with no name has its number.
  [[nodiscard]] std::vector<std::string> const& group_names() const;

  [[nodiscard]] regex::Program const& program() const { return *program_; }

 private:
  std::shared_ptr<regex::Program const> program_;
};

/// Boolean: whether the row has a match anywhere.
Column contains_re(Column const& input, Regex const& pattern, Context const& context = {});

/// Boolean: whether a match starts where the row does. It need not reach the end.
Column matches_re(Column const& input, Regex const& pattern, Context const& context = {});

/// Boolean: whether the row holds any of `literals`.
Column contains_any(Column const& input, std::vector<std::string> const& literals,
                    Context const& context = {});

/// int32. Empty matches count.
Column count_re(Column const& input, Regex const& pattern, Context const& context = {});

/// A list of each row's matches, whole, whatever their groups.
///
///     find_all(["a1 b22", "c"], "[a-z](\\d+)") == [["a1", "b22"], []]
Column find_all(Column const& input, Regex const& pattern, Options options = {},
                Context const& context = {});

/// The groups of each row's first match, in columns named by `group_names`. A value is null if the
/// row has no match or the group no part in it. A pattern with no groups throws ValueError.
Table extract(Column const& input, Regex const& pattern, Context const& context = {});

/// Puts `replacement`, as it is, in place of the first `max_count` matches of a row, or of all.
///
///     replace_re(["axb"], "x*", "-") == ["-a-b-"]
Column replace_re(Column const& input, Regex const& pattern, std::string_view replacement,
                  std::optional<std::int64_t> max_count = {}, Options options = {},
                  Context const& context = {});

/// Replaces every match. In `replacement`, `\0` to `\99`, `${n}` and `${name}` stand for a group,
/// and `\\` for a backslash. A group gives its last pass, or nothing if it had none. An unknown
/// group or escape throws ValueError.
///
///     replace_with_backrefs(["3 pears"], "(\\d+) (\\w+)", "\\2: \\1") == ["pears: 3"]
Column replace_with_backrefs(Column const& input, Regex const& pattern,
                             std::string_view replacement, Options options = {},
                             Context const& context = {});

/// A list of what lies between the first `maxsplit` matches of a row, or all, empty pieces
/// included.
Column split_record_re(Column const& input, Regex const& pattern,
                       std::optional<std::int64_t> maxsplit = {}, Options options = {},
                       Context const& context = {});

/// The same pieces, laid out as by `split`.
Table split_re(Column const& input, Regex const& pattern, std::optional<std::int64_t> maxsplit = {},
               Options options = {}, Context const& context = {});

}  // namespace steppe::strings
