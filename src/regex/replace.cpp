// The functions that replace matches, as an edit of the Rewrite engine.
#include <algorithm>

#include "exec/launch.hpp"
#include "regex/search.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"

namespace steppe::strings {
namespace {

using regex::Search;

/// A group in a replacement.
struct Reference {
  int32_t text_before;
  int32_t place;  ///< among `Template::groups`
};

struct Template {
  /// All that is not a group.
  std::string text;
  std::vector<Reference> references{};
  std::vector<int> groups{};
};

Template parse_template(Job const& job, Regex const& pattern, std::string_view source) {
  job.check_utf8("the template", source);
  auto const& names = pattern.group_names();
  Template parsed;
  auto const refer_to = [&](std::string_view name) {
    int group = static_cast<int>(std::ranges::find(names, name) - names.begin()) + 1;
    if (!name.empty() && name.size() < 9 && name.find_first_not_of("0123456789") == name.npos) {
      group = std::stoi(std::string(name));
    }
    job.expect(group <= std::ssize(names), "the template refers to group '", name,
               "', which the pattern lacks");
    auto const place = std::ranges::find(parsed.groups, group) - parsed.groups.begin();
    if (place == std::ssize(parsed.groups)) parsed.groups.push_back(group);
    parsed.references.push_back(
        {static_cast<int32_t>(parsed.text.size()), static_cast<int32_t>(place)});
  };

  for (std::size_t taken = 0; !source.empty(); source.remove_prefix(taken)) {
    taken = 1;
    if (source.starts_with("${")) {
      taken = source.find('}') + 1;
      job.expect(taken != 0, "the template has a ${ with no }");
      refer_to(source.substr(2, taken - 3));
    } else if (source.starts_with("\\\\") || source.starts_with("\\$")) {
      parsed.text += source[taken++];
    } else if (source[0] == '\\') {
      taken = std::min(
          {source.substr(0, 3).find_first_not_of("0123456789", 1), source.size(), std::size_t{3}});
      job.expect(taken > 1,
                 "a backslash in the template must come before a digit, a backslash or $");
      refer_to(source.substr(1, taken - 1));
    } else {
      parsed.text += source[0];
    }
  }
  job.check_replacement_size(std::ssize(parsed.text) + chunk_bytes * std::ssize(parsed.references));
  return parsed;
}

/// The groups that go into each match's replacement.
struct Referred {
  struct Item {
    int64_t size;
  };

  regex::Groups groups{};
  Reference const* references = nullptr;
  int count = 0;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t match) const {
    int64_t size = 0;
    for (int i = 0; i < count; ++i) size += groups.span(match, references[i].place).size();
    return {lesser(size, +segments::too_many_bytes)};
  }

  STEPPE_PORTABLE int64_t operator()(int64_t match) const { return item(match).size; }
};

/// See edits.hpp.
struct Substitution {
  static constexpr bool inserts = true;

  Chars chars;
  Marks hits;
  Marks inside;
  /// The template's text.
  Literal replacement;
  Referred referred{};
  /// The bytes of groups that the replacements before each match have.
  Rows referred_bytes{};

  [[nodiscard]] STEPPE_PORTABLE int64_t position(int64_t x) const {
    int64_t const match = hits.rank(x);
    return clamped(x, chars.begin, chars.end) - chars.begin - inside.rank(x) +
           match * replacement.size + (referred.count > 0 ? referred_bytes.start(match) : 0);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t position_between(int64_t x) const { return position(x); }

  [[nodiscard]] STEPPE_PORTABLE Step step(int64_t i) const {
    return {position(i * chunk_bytes), ~inside.word(i) & chars.own(i), hits.word(i)};
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t size(int64_t hit) const {
    return replacement.size +
           (referred.count > 0 ? static_cast<int32_t>(referred_bytes[hits.rank(hit)].size()) : 0);
  }

  [[nodiscard]] STEPPE_PORTABLE bool puts_pieces() const {
    return replacement.size > 4 || referred.count > 0;
  }

  template <class Window>
  STEPPE_PORTABLE int64_t insert(int64_t hit, int64_t at, Window const& window) const {
    if (referred.count == 0) {
      window.put(at, replacement);
      return replacement.size;
    }
    int64_t const match = hits.rank(hit);
    int64_t size = 0;
    int32_t text_done = 0;
    // Text and groups by turns, with text at both ends.
    STEPPE_NO_UNROLL
    for (int i = 0; i <= 2 * referred.count; ++i) {
      Reference const next =
          i < 2 * referred.count ? referred.references[i / 2] : Reference{replacement.size, 0};
      Run const run = i % 2 == 0 ? Run{replacement.bytes + text_done, next.text_before - text_done}
                                 : chars.run(referred.groups.span(match, next.place));
      window.put(at + size, run);
      size += run.size;
      text_done = next.text_before;
    }
    return size;
  }
};

/// Replaces the empty matches at the ends of rows, whose groups are empty too.
struct AddAtEnd {
  /// A replaced row may be too long for a Run.
  struct Item {
    int64_t size;
    Span row;
  };

  regex::RowMatches matches;
  std::byte const* replaced;
  Rows rows;
  Run text;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    Span const span = rows[row];
    return {span.size() + (matches.has_one_at_end(matches.rows[row]) ? text.size : 0), span};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item item, int64_t position, Window const& window) const {
    window.put(position, item.row.size(), replaced + item.row.begin);
    if (item.size > item.row.size()) window.put(position + item.row.size(), text);
  }
};

Column replace_matches(Job& job, regex::Program const& program, Template const& filler,
                       int32_t limit) {
  bool const has_groups = !filler.groups.empty();
  Search const search(job, program, has_groups ? Search::Wanted::groups : Search::Wanted::matches,
                      limit);
  Substitution edit{job.chars,
                    search.matches().begins,
                    search.matches().inside,
                    {job.upload(filler.text), unicode::first_bytes(filler.text)}};
  Owned<regex::Groups> groups;
  if (has_groups) {
    groups = search.groups(filler.groups);
    Buffer const references = job.keep(job.call.upload<Reference>(filler.references));
    edit.referred = {groups, references.data<Reference>(),
                     static_cast<int>(filler.references.size())};
    auto const measured = segments::measure(job.call, groups.match_count, edit.referred);
    // The Rewrite engine counts a chunk's output in 32 bits. Only its last match can be long.
    constexpr int64_t too_long = int64_t{1} << 30;
    if (measured.total >= too_long &&
        segments::greatest(job.call, groups.match_count, edit.referred) >= too_long) {
      job.call.fail<OverflowError>("the groups in one replacement have 1 GiB or more");
    }
    Buffer const referred_bytes =
        job.keep(segments::offsets_of(job.call, measured, edit.referred, 8));
    edit.referred_bytes = {referred_bytes.data(), 0, groups.match_count, true};
  }
  Column replaced = rewrite(job, edit, SameBytes{job.chars});
  if (!program.may_match_empty || filler.text.empty()) return replaced;
  return map_to_text(job, AddAtEnd{search.matches(), replaced.data().values.data(),
                                   rows_of(replaced, 0), edit.replacement});
}

}  // namespace

Column replace_re(Column const& input, Regex const& pattern, std::string_view replacement,
                  std::optional<int64_t> max_count, Options options, Context const& context) {
  Job job("replace_re", input, context, options.widen);
  job.check_replacement(replacement);
  int32_t const limit = job.checked_limit("max_count", max_count);
  Template const filler{std::string(replacement)};
  if (auto const& literal = pattern.program().literal) {
    return replace(input, *literal, filler.text, max_count, options, context);
  }
  return job.for_each_row([&] { return replace_matches(job, pattern.program(), filler, limit); });
}

Column replace_with_backrefs(Column const& input, Regex const& pattern,
                             std::string_view replacement, Options options,
                             Context const& context) {
  Job job("replace_with_backrefs", input, context, options.widen);
  Template const filler = parse_template(job, pattern, replacement);
  return job.for_each_row(
      [&] { return replace_matches(job, pattern.program(), filler, beyond_any_row); });
}

}  // namespace steppe::strings
