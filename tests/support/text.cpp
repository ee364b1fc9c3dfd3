#include "support/text.hpp"

#include <algorithm>
#include <array>

namespace steppe::test::text {
namespace {

using std::int64_t;
using strings::Side;
using unicode::Case;
using unicode::Property;

bool is_cased(char32_t c) {
  return has(c, Property::lower) || has(c, Property::upper) || has(c, Property::title);
}

bool has_cased_neighbour(Text const& text, int64_t i, int direction) {
  for (i += direction; i >= 0 && i < std::ssize(text); i += direction) {
    if (!has(text[i], Property::case_ignorable)) return is_cased(text[i]);
  }
  return false;
}

void append_in_case(Text& out, Text const& text, int64_t i, Case target) {
  if (text[i] == U'Σ' && target == Case::lower) {
    out += has_cased_neighbour(text, i, -1) && !has_cased_neighbour(text, i, 1) ? U'ς' : U'σ';
    return;
  }
  auto const mappings = unicode::mappings_to(target);
  auto const found = std::ranges::lower_bound(mappings, text[i], {}, &unicode::CaseMapping::from);
  if (found == mappings.end() || found->from != text[i]) {
    out += text[i];
  } else {
    out.append(found->to.begin(), std::ranges::find(found->to, 0));
  }
}

bool holds_at(Text const& text, std::size_t i, Text const& target) {
  return text.compare(i, target.size(), target) == 0;
}

}  // namespace

std::string utf8(Text const& text) {
  std::string bytes;
  for (char32_t const c : text) {
    int const rest = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
    bytes += static_cast<char>(std::array{0U, 0xc0U, 0xe0U, 0xf0U}[rest] | c >> 6 * rest);
    for (int i = rest - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | (c >> 6 * i & 0x3f));
  }
  return bytes;
}

Text random_text(Random& random, int64_t bytes, bool is_ascii) {
  constexpr std::u32string_view ascii = U"aaaaabbbeoxAB019-,,.'     \n";
  constexpr std::u32string_view others = U"ééÉжЖΣΣσßİǆȺɐﬁ²€中😀𐐀\u0301\u00a0\u3000";
  Text text;
  while (bytes > 0) {
    auto const alphabet = is_ascii || random.below(3) != 0 ? ascii : others;
    text += alphabet[random.below(std::ssize(alphabet))];
    bytes -= text.back() < 0x80 ? 1 : text.back() < 0x800 ? 2 : 3;
  }
  return text;
}

bool has(char32_t c, Property property) {
  auto const ranges = unicode::ranges_of(property);
  auto const found = std::ranges::lower_bound(ranges, c, {}, &unicode::Range::last);
  return found != ranges.end() && found->first <= c;
}

Text recase(Text const& text, Recasing how) {
  Text out;
  for (int64_t i = 0; i < std::ssize(text); ++i) {
    bool const swaps = how == Recasing::swap;
    if (how == Recasing::upper || (swaps && has(text[i], Property::lower))) {
      append_in_case(out, text, i, Case::upper);
    } else if (swaps && !has(text[i], Property::upper)) {
      out += text[i];
    } else {
      bool const starts = (how == Recasing::capitalize && i == 0) ||
                          (how == Recasing::title && (i == 0 || !is_cased(text[i - 1])));
      append_in_case(out, text, i, starts ? Case::title : Case::lower);
    }
  }
  return out;
}

Text capitalize_words(Text const& text) {
  Texts words = split(text, U" ");
  for (Text& word : words) word = recase(word, Recasing::capitalize);
  return join(words, U" ");
}

bool is_title(Text const& text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    bool const is_in_word = i > 0 && is_cased(text[i - 1]);
    if (is_cased(text[i]) && has(text[i], Property::lower) != is_in_word) return false;
  }
  return std::ranges::any_of(text, is_cased);
}

bool all(Text const& text, bool (*passes)(char32_t), bool (*is_checked)(char32_t)) {
  return std::ranges::any_of(text, is_checked) &&
         std::ranges::all_of(text, [&](char32_t c) { return !is_checked(c) || passes(c); });
}

Text rewrite(Text const& text, Text (*rule)(char32_t)) {
  Text out;
  for (char32_t const c : text) out += rule(c);
  return out;
}

int64_t find(Text const& text, Text const& target, bool is_last, int64_t start, Bound stop) {
  Text const head = slice(text, {}, stop);
  if (start > std::ssize(head)) return -1;
  auto const found = static_cast<int64_t>(is_last ? head.rfind(target) : head.find(target, start));
  return found < start ? -1 : found;
}

bool like(Text const& text, Text const& pattern) {
  // Entry i is whether the pattern so far can match the first i characters.
  std::vector<char> reached(text.size() + 1);
  reached[0] = 1;
  for (char32_t const p : pattern) {
    if (p == U'%') {
      std::fill(std::ranges::find(reached, 1), reached.end(), 1);
      continue;
    }
    for (std::size_t i = text.size(); i > 0; --i) {
      reached[i] = p == U'_' || p == text[i - 1] ? reached[i - 1] : 0;
    }
    reached[0] = 0;
  }
  return reached.back() != 0;
}

Text slice(Text const& text, Bound start, Bound stop, int64_t step) {
  int64_t const low = step > 0 ? 0 : -1;
  int64_t const high = low + std::ssize(text);
  auto const place = [&](Bound bound, int64_t otherwise) {
    return bound ? std::clamp(*bound + (*bound < 0 ? std::ssize(text) : 0), low, high) : otherwise;
  };
  int64_t const end = place(stop, step > 0 ? high : low);
  Text out;
  for (int64_t i = place(start, step > 0 ? low : high); (end - i) * step > 0; i += step) {
    out += text[i];
  }
  return out;
}

Text reversed(Text text) {
  std::ranges::reverse(text);
  return text;
}

Text repeat(Text const& text, int64_t count) {
  return join(Texts(std::max<int64_t>(count, 0), text), U"");
}

Text pad(Text const& text, int64_t width, Side side, char32_t fill) {
  int64_t const spare = std::max<int64_t>(width - std::ssize(text), 0);
  int64_t const left = side == Side::both   ? (spare + width % 2) / 2
                       : side == Side::left ? spare
                                            : 0;
  return Text(left, fill) + text + Text(spare - left, fill);
}

Text zfill(Text const& text, int64_t width) {
  int const sign = text.starts_with(U'+') || text.starts_with(U'-') ? 1 : 0;
  return text.substr(0, sign) + pad(text.substr(sign), width - sign, Side::left, U'0');
}

Text strip(Text const& text, Side side, Text const& characters) {
  auto const goes = [&](char32_t c) {
    return characters.empty() ? has(c, Property::space) : characters.find(c) != Text::npos;
  };
  auto first = text.begin();
  auto last = text.end();
  while (side != Side::right && first != last && goes(*first)) ++first;
  while (side != Side::left && first != last && goes(last[-1])) --last;
  return {first, last};
}

Text wrap(Text const& text, int64_t width) {
  Texts lines;
  for (Text const& word : split(text, U"")) {
    if (lines.empty() || std::ssize(lines.back()) + 1 + std::ssize(word) > width) {
      lines.push_back(word);
    } else {
      lines.back() += U' ' + word;
    }
  }
  return join(lines, U"\n");
}

Texts split(Text const& text, Text const& separator, int64_t limit) {
  Texts pieces;
  for (std::size_t start = 0;;) {
    std::size_t end = start;
    if (separator.empty()) {
      while (start < text.size() && has(text[start], Property::space)) ++start;
      if (start == text.size()) return pieces;
      for (end = start; end < text.size() && !has(text[end], Property::space);) ++end;
    } else {
      end = text.find(separator, start);
    }
    if (std::ssize(pieces) == limit) end = text.size();
    pieces.push_back(text.substr(start, end - start));
    if (end >= text.size()) return pieces;
    start = end + separator.size();
  }
}

Texts rsplit(Text const& text, Text const& separator, int64_t limit) {
  Texts pieces = split(reversed(text), reversed(separator), limit);
  std::ranges::reverse(pieces);
  for (Text& piece : pieces) piece = reversed(piece);
  return pieces;
}

Texts partition(Text const& text, Text const& separator, bool is_last) {
  Texts const sides = (is_last ? rsplit : split)(text, separator, 1);
  if (sides.size() == 2) return {sides[0], separator, sides[1]};
  return is_last ? Texts{U"", U"", text} : Texts{text, U"", U""};
}

Text join(Texts const& pieces, Text const& separator) {
  Text out;
  for (Text const& piece : pieces) {
    if (&piece != pieces.data()) out += separator;
    out += piece;
  }
  return out;
}

Text replace(Text const& text, Texts const& targets, Texts const& replacements, int64_t limit) {
  Text out;
  for (std::size_t i = 0; i <= text.size();) {
    auto const hit = std::ranges::find_if(targets, [&](auto& t) { return holds_at(text, i, t); });
    bool const is_replaced = hit != targets.end() && limit != 0;
    if (is_replaced) {
      out += replacements[hit - targets.begin()];
      i += hit->size();
      --limit;
    }
    if (!is_replaced || hit->empty()) out.append(text, i++, 1);
  }
  return out;
}

}  // namespace steppe::test::text
