#include "regex/charset.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace steppe::regex {
namespace {

using namespace std::string_view_literals;
using unicode::Range;

/// From the first and last character of each range: "09af".
CharSet from_bounds(std::string_view bounds) {
  CharSet set;
  for (std::size_t i = 0; i < bounds.size(); i += 2) {
    set.push_back({static_cast<char32_t>(bounds[i]), static_cast<char32_t>(bounds[i + 1])});
  }
  return set;
}

using CasePair = std::pair<char32_t, char32_t>;

/// Every two code points that fold alike, both ways round, ascending.
std::vector<CasePair> case_pairs() {
  std::map<char32_t, std::vector<char32_t>> folding_to;
  for (auto const& mapping : unicode::mappings_to(unicode::Case::folded)) {
    folding_to[mapping.to[0]].push_back(mapping.from);
  }
  std::vector<CasePair> pairs;
  for (auto& [folded, family] : folding_to) {
    family.push_back(folded);
    for (char32_t const one : family) {
      for (char32_t const other : family) {
        if (one != other) pairs.emplace_back(one, other);
      }
    }
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace

CharSet normalised(CharSet set) {
  // A class is mostly a few sorted runs, on which quicksort does badly.
  std::ranges::stable_sort(set, {}, &Range::first);
  CharSet merged;
  for (Range const range : set) {
    if (!merged.empty() && range.first <= merged.back().last + 1) {
      merged.back().last = std::max(merged.back().last, range.last);
    } else {
      merged.push_back(range);
    }
  }
  return merged;
}

CharSet complement(CharSet const& set) {
  CharSet gaps;
  char32_t next = 0;
  for (Range const range : set) {
    if (range.first > next) gaps.push_back({next, range.first - 1});
    next = range.last + 1;
  }
  if (next <= unicode::last_code_point) gaps.push_back({next, unicode::last_code_point});
  return gaps;
}

CharSet with_other_cases(CharSet set) {
  static std::vector<CasePair> const pairs = case_pairs();
  for (Range const range : normalised(set)) {
    auto pair = std::ranges::lower_bound(pairs, range.first, {}, &CasePair::first);
    for (; pair != pairs.end() && pair->first <= range.last; ++pair) {
      set.push_back({pair->second, pair->second});
    }
  }
  return set;
}

CharSet perl_class(char letter, bool ascii) {
  using unicode::Property;
  auto const choose = [&](std::string_view bounds, Property property) {
    auto const ranges = unicode::ranges_of(property);
    return ascii ? from_bounds(bounds) : CharSet(ranges.begin(), ranges.end());
  };
  if (letter == 'd') return choose("09", Property::decimal);
  if (letter == 's') return choose("\t\n\f\r  ", Property::white_space);
  return choose("09AZ__az", Property::word);
}

std::optional<CharSet> posix_class(std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> classes[] = {
      {"alnum", "09AZaz"},
      {"alpha", "AZaz"},
      {"ascii", "\0\177"sv},
      {"blank", "\t\t  "},
      {"cntrl", "\0\37\177\177"sv},
      {"digit", "09"},
      {"graph", "!~"},
      {"lower", "az"},
      {"print", " ~"},
      {"punct", "!/:@[`{~"},
      {"space", "\t\r  "},
      {"upper", "AZ"},
      {"word", "09AZ__az"},
      {"xdigit", "09AFaf"}};
  for (auto const& [known, bounds] : classes) {
    if (known == name) return from_bounds(bounds);
  }
  return {};
}

std::optional<CharSet> unicode_class(std::string_view name) {
  auto category = unicode::general_category(name);
  return category ? std::move(category) : unicode::script(name);
}

}  // namespace steppe::regex
