#include "unicode/database.hpp"

#include <algorithm>
#include <string>

#include "unicode/generated/cases.hpp"
#include "unicode/generated/categories.hpp"
#include "unicode/generated/decompositions.hpp"
#include "unicode/generated/properties.hpp"
#include "unicode/generated/scripts.hpp"

namespace steppe::unicode {
namespace {

using namespace tables;

std::vector<CaseMapping> expand(std::span<Shift const> shifts,
                                std::span<CaseMapping const> expansions = {}) {
  std::vector<CaseMapping> mappings(expansions.begin(), expansions.end());
  for (Shift const& shift : shifts) {
    for (char32_t from = shift.first; from <= shift.last; from += shift.step) {
      mappings.push_back({from, {from + shift.distance}});
    }
  }
  std::ranges::sort(mappings, {}, &CaseMapping::from);
  return mappings;
}

std::string loosely(std::string_view name) {
  std::string plain;
  for (char const c : name) {
    if (c != ' ' && c != '_' && c != '-') plain += c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  }
  return plain;
}

std::optional<std::vector<Range>> find(std::string_view wanted, std::span<Name const> names,
                                       std::span<Run const> runs) {
  std::string const plain = loosely(wanted);
  auto const name = std::ranges::find_if(names, [&](Name const& n) { return plain == n.text; });
  if (name == names.end()) return {};

  std::vector<Range> ranges;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    auto const [first, value] = runs[i];
    if (value < name->low || value > name->high) continue;
    if (ranges.empty() || ranges.back().last + 1 != first) ranges.push_back({first, first});
    ranges.back().last = i + 1 < runs.size() ? runs[i + 1].first - 1 : last_code_point;
  }
  return ranges;
}

std::u32string decompose(char32_t code) {
  auto const* const step = std::ranges::lower_bound(decompositions, code, {}, &Decomposition::from);
  if (step == std::end(decompositions) || step->from != code) return {code};
  return decompose(step->first) + (step->second == 0 ? U"" : decompose(step->second));
}

}  // namespace

std::span<Range const> ranges_of(Property property) {
  static constexpr std::span<Range const> all[] = {
      decimal, digit,          numeric,     alpha, space,       upper,          lower,
      title,   case_ignorable, white_space, word,  format_in_8, nonspacing_in_8};
  return all[static_cast<int>(property)];
}

std::optional<std::vector<Range>> general_category(std::string_view name) {
  return find(name, category_names, category_runs);
}

std::optional<std::vector<Range>> script(std::string_view name) {
  return find(name, script_names, script_runs);
}

std::span<CaseMapping const> mappings_to(Case target) {
  static std::vector<CaseMapping> const all[] = {
      expand(lower_shifts, lower_expansions), expand(upper_shifts, upper_expansions),
      expand(title_shifts, title_expansions), expand(folded_shifts)};
  return all[static_cast<int>(target)];
}

std::map<char32_t, std::u32string> canonical_decompositions() {
  std::map<char32_t, std::u32string> all;
  for (Decomposition const& step : decompositions) all[step.from] = decompose(step.from);
  // The syllables are numbered by their first consonant, their vowel, and any last consonant.
  char32_t syllable = 0xac00;
  for (char32_t first = 0x1100; first <= 0x1112; ++first) {
    for (char32_t vowel = 0x1161; vowel <= 0x1175; ++vowel) {
      all[syllable++] = {first, vowel};
      for (char32_t last = 0x11a8; last <= 0x11c2; ++last) all[syllable++] = {first, vowel, last};
    }
  }
  return all;
}

}  // namespace steppe::unicode
