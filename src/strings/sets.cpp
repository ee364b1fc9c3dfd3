#include "strings/sets.hpp"

#include <algorithm>

#include "exec/launch.hpp"
#include "strings/mark.hpp"

namespace steppe::strings {
namespace {

using unicode::Property;

struct ChosenBytes : Classified {
  uint32_t flags;
  uint32_t flip;
  bool only_starts;

  STEPPE_PORTABLE uint32_t operator()(int64_t i, Tables const& table) const {
    Chunk const text = chars.chunk(i);
    uint32_t const wanted = only_starts ? unicode::leads_of(text) : ~0U;
    return (exec::flagged(map(text, table), flags) ^ flip) & wanted & chars.own(i);
  }
};

Owned<Marks> mark_chosen(exec::Call const& call, Chars chars, CharSet const& set, Chosen chosen,
                         bool only_starts) {
  uint32_t const flip = chosen == Chosen::members ? 0 : ~0U;
  return mark(call, chars.end, ChosenBytes{{chars, set.map}, set.flags, flip, only_starts});
}

}  // namespace

CharSet set_of(exec::Call const& call, CharacterType types) {
  static Lasting<Owned<CharMap>> lasting;
  auto const make = [](exec::Call const& home) {
    CharValues values;
    // CharacterType has the first seven properties, in their order.
    for (int bit = 0; bit < 7; ++bit) values.flag(ranges_of(static_cast<Property>(bit)), 1U << bit);
    return values.upload(home);
  };
  return {lasting.get(call, make), static_cast<uint32_t>(types)};
}

CharSet set_of(exec::Call const& call, Whitespace whitespace) {
  if (whitespace == Whitespace::unicode) return set_of(call, CharacterType::space);
  return set_of(call, {unicode::Range{0, ' '}});
}

CharSet set_of(exec::Call const& call, std::vector<unicode::Range> ranges) {
  std::ranges::sort(ranges, {}, &unicode::Range::first);
  std::vector<unicode::Range> merged;
  for (unicode::Range const range : ranges) {
    if (merged.empty() || range.first > merged.back().last + 1) merged.push_back(range);
    merged.back().last = std::max(merged.back().last, range.last);
  }
  CharValues values;
  values.flag(merged, 1);
  return {values.upload(call), 1};
}

CharSet set_of(exec::Call const& call, std::string_view characters) {
  std::vector<unicode::Range> ranges;
  for (char32_t const code : unicode::decode(characters).value_or(U""))
    ranges.push_back({code, code});
  return set_of(call, std::move(ranges));
}

CharMap casing(exec::Call const& call) {
  static Lasting<Owned<CharMap>> lasting;
  return lasting.get(call, [](exec::Call const& home) {
    CharValues values;
    values.flag(ranges_of(Property::upper), capital);
    values.flag(ranges_of(Property::title), capital);
    values.flag(ranges_of(Property::lower), small);
    values.flag(ranges_of(Property::case_ignorable), case_ignorable);
    return values.upload(home);
  });
}

Owned<Marks> bytes_of(exec::Call const& call, Chars chars, CharSet const& set, Chosen chosen) {
  return mark_chosen(call, chars, set, chosen, false);
}

Owned<Marks> starts_of(exec::Call const& call, Chars chars, CharSet const& set, Chosen chosen) {
  return mark_chosen(call, chars, set, chosen, true);
}

}  // namespace steppe::strings
