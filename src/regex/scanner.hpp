// Reads the parts of a pattern that do not nest: characters, escapes, classes and counts.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "regex/charset.hpp"
#include "regex/limits.hpp"

namespace steppe::regex {

class Scanner {
 public:
  Scanner(std::string_view pattern, bool ascii) : pattern_(pattern), ascii_(ascii) {}

  [[nodiscard]] int at() const { return at_; }
  [[nodiscard]] std::string_view rest() const { return pattern_.substr(at_); }
  [[nodiscard]] bool is_done() const { return rest().empty(); }
  [[nodiscard]] std::string_view since(int start) const {
    return pattern_.substr(start, at_ - start);
  }

  /// Moves past `text` if that comes next.
  bool take(std::string_view text) {
    if (!rest().starts_with(text)) return false;
    at_ += static_cast<int>(text.size());
    return true;
  }

  /// The text before the next `closer`, and moves past both.
  std::optional<std::string_view> take_until(char closer);

  /// `{n}`, `{n,}` or `{n,m}`. Any other brace is a plain character.
  struct Counts {
    int min;
    std::optional<int> max;
  };
  std::optional<Counts> take_counts();

  /// One code point, as it stands.
  char32_t take_plain();

  /// One code point, which may be escaped.
  char32_t take_character();

  /// A class in brackets, or one such as `\d` or `\p{Greek}`, normalised.
  std::optional<CharSet> take_class(bool ignore_case);

 private:
  std::optional<int> take_number(int base, int min_digits, int max_digits);
  std::optional<CharSet> take_named_class(bool ignore_case, bool in_brackets);
  CharSet take_brackets(bool ignore_case, int start);
  CharSet finish(CharSet set, bool ignore_case, bool negate, int start);

  std::string_view pattern_;
  bool ascii_;
  int at_ = 0;
  Budget ranges_{max_ranges, "ranges in classes"};
};

}  // namespace steppe::regex
