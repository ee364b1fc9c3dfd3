#include "regex/scanner.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "unicode/utf8.hpp"

namespace steppe::regex {
namespace {

constexpr int any_length = max_pattern_bytes;

bool is_alphanumeric(char32_t c) {
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

}  // namespace

std::optional<std::string_view> Scanner::take_until(char closer) {
  auto const length = rest().find(closer);
  if (length == std::string_view::npos) return {};
  auto const text = rest().substr(0, length);
  at_ += static_cast<int>(length) + 1;
  return text;
}

std::optional<int> Scanner::take_number(int base, int min_digits, int max_digits) {
  auto const text = rest().substr(0, max_digits);
  // A number that overflows leaves this as it is, and fails the caller's check of its range.
  unsigned value = std::numeric_limits<int>::max();
  auto const digits =
      std::from_chars(text.data(), text.data() + text.size(), value, base).ptr - text.data();
  if (digits < min_digits) return {};
  at_ += static_cast<int>(digits);
  return std::min<unsigned>(value, std::numeric_limits<int>::max());
}

std::optional<Scanner::Counts> Scanner::take_counts() {
  int const start = at_;
  if (!take("{")) return {};
  auto const min = take_number(10, 1, any_length);
  auto const max = take(",") ? take_number(10, 1, any_length) : min;
  if (!min || !take("}")) {
    at_ = start;
    return {};
  }
  if (std::max(*min, max.value_or(0)) > max_repeat) {
    throw Refusal{"a repeat count above " + std::to_string(max_repeat), start};
  }
  if (max && *max < *min) throw Refusal{"repeat counts in the wrong order", start};
  return Counts{*min, max};
}

char32_t Scanner::take_plain() {
  auto const head = rest().substr(0, 4);
  auto const [size, is_valid] = unicode::sequence_at(unicode::first_bytes(head), std::ssize(head));
  if (!is_valid) throw Refusal{"invalid UTF-8", at_};
  at_ += size;
  return size == 1 ? head[0] : unicode::decode(head.substr(0, size)).value_or(U"").front();
}

char32_t Scanner::take_character() {
  int const start = at_;
  if (!take("\\")) return take_plain();
  if (is_done()) throw Refusal{"a backslash at the end", start};

  // One digit alone, other than 0, refers to a group.
  if (auto const octal = take_number(8, rest()[0] == '0' ? 1 : 2, 3)) return *octal;
  if (take("x")) {
    bool const is_braced = take("{");
    auto const code = is_braced ? take_number(16, 1, any_length) : take_number(16, 2, 2);
    if (!code || (is_braced && !take("}")) || *code > static_cast<int>(unicode::last_code_point)) {
      throw Refusal{"a bad hexadecimal escape", start};
    }
    return *code;
  }
  char32_t const escaped = take_plain();
  if (escaped < 0x80 && !is_alphanumeric(escaped)) return escaped;
  if (auto const i = std::u32string_view(U"afnrtv").find(escaped); i != std::string_view::npos) {
    return U"\a\f\n\r\t\v"[i];
  }
  if ((escaped >= '1' && escaped <= '9') || escaped == 'g' || escaped == 'k') {
    throw Refusal{"a back-reference, which is not supported,", start};
  }
  throw Refusal{"an unknown escape", start};
}

std::optional<CharSet> Scanner::take_class(bool ignore_case) {
  int const start = at_;
  return take("[") ? take_brackets(ignore_case, start) : take_named_class(ignore_case, false);
}

std::optional<CharSet> Scanner::take_named_class(bool ignore_case, bool in_brackets) {
  int const start = at_;
  if (in_brackets && take("[:")) {
    bool const negate = take("^");
    auto const name = rest().substr(0, rest().find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    if (take(name) && take(":]")) {
      auto set = posix_class(name);
      if (!set) throw Refusal{"an unknown class", start};
      return finish(std::move(*set), ignore_case, negate, start);
    }
    at_ = start;
  }
  if (rest().size() < 2 || rest()[0] != '\\') return {};
  char const letter = static_cast<char>(rest()[1] | 0x20);
  if (std::string_view("dswp").find(letter) == std::string_view::npos) return {};
  bool negate = rest()[1] != letter;
  at_ += 2;
  // Unicode's three classes have all their cases already.
  if (letter != 'p')
    return finish(perl_class(letter, ascii_), ignore_case && ascii_, negate, start);

  std::optional name = rest().substr(0, 1);
  if (take("{")) {
    negate ^= take("^");
    name = take_until('}');
  } else {
    take(*name);
  }
  auto set = name ? unicode_class(*name) : std::nullopt;
  if (!set) throw Refusal{"an unknown Unicode class", start};
  constexpr int cost_of_looking_up = 200;
  ranges_.spend(cost_of_looking_up, start);
  return finish(std::move(*set), ignore_case, negate, start);
}

CharSet Scanner::take_brackets(bool ignore_case, int start) {
  bool const negate = take("^");
  CharSet set;
  // A closing bracket that comes first is a member.
  do {
    int const item = at_;
    if (is_done()) throw Refusal{"an unclosed bracket", start};
    auto members = take_named_class(ignore_case, true);
    if (!members) {
      char32_t const first = take_character();
      bool const is_range = rest().size() > 1 && !rest().starts_with("-]") && take("-");
      char32_t const last = is_range ? take_character() : first;
      if (last < first) throw Refusal{"a range in the wrong order", item};
      members = finish({{first, last}}, ignore_case, false, item);
    }
    set.insert(set.end(), members->begin(), members->end());
  } while (!take("]"));
  set = normalised(std::move(set));
  return negate ? complement(set) : set;
}

CharSet Scanner::finish(CharSet set, bool ignore_case, bool negate, int start) {
  if (ignore_case) set = with_other_cases(std::move(set));
  ranges_.spend(std::ssize(set), start);
  if (ignore_case) set = normalised(std::move(set));
  return negate ? complement(set) : set;
}

}  // namespace steppe::regex
