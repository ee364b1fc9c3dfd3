// to_lower, to_upper, swapcase, capitalize, title and is_title.
#include <algorithm>

#include "exec/launch.hpp"
#include "strings/mark.hpp"
#include "strings/recode.hpp"
#include "strings/results.hpp"
#include "strings/sets.hpp"

namespace steppe::strings {
namespace {

using unicode::Case;
using unicode::Property;

enum class Target : uint8_t { lower, upper, title, swapped };

/// Adds the mappings to `target`, of all characters or of those with a `property`.
void add(Mapping& mapping, Case target, std::optional<Property> property = {}) {
  for (auto const& [from, to] : mappings_to(target)) {
    if (property) {
      auto const ranges = ranges_of(*property);
      auto const range = std::ranges::lower_bound(ranges, from, {}, &unicode::Range::last);
      if (range == ranges.end() || range->first > from) continue;
    }
    for (char32_t const code : to) mapping[from] += code != 0 ? unicode::encode(code) : "";
  }
}

Recoding recoding(exec::Call const& call, Target target) {
  static std::array<Lasting<OwnedRecoding>, 4> lasting;
  return lasting.at(static_cast<int>(target)).get(call, [&](exec::Call const& home) {
    Mapping mapping;
    if (target == Target::swapped) {
      add(mapping, Case::lower, Property::upper);
      add(mapping, Case::upper, Property::lower);
    } else {
      add(mapping, target == Target::lower   ? Case::lower
                   : target == Target::upper ? Case::upper
                                             : Case::title);
    }
    return OwnedRecoding(home, mapping, true);
  });
}

/// The characters that start a row, or follow one that has any of `flags`, or with `flip` none.
struct PieceStarts : Classified {
  uint32_t flags;
  uint32_t flip;
  Mask row_starts;

  STEPPE_PORTABLE uint32_t operator()(int64_t i, Tables const& table) const {
    Chunk const text = chars.chunk(i);
    uint32_t const follows = after_flagged(map(text, table), flags) ^ flip;
    return (follows & unicode::leads_of(text) & chars.own(i)) | row_starts.word(i);
  }
};

/// A sigma is final after a cased character and before none, skipping the case-ignorable ones.
/// Its second byte is marked, so that one mask can also hold `firsts`.
struct FinalSigmas {
  Chars chars;
  CharMap casing;
  Marks solid;   ///< the starts of the characters that are not skipped
  Marks bounds;  ///< of the context
  Mask firsts;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    // Capital sigma is CE A3.
    uint32_t const finals = exec::ones_where(exec::matches(chars.chunk(i), 0xa3, 1), [&](int bit) {
      int64_t const sigma = i * chunk_bytes + bit - 1;
      if (sigma < chars.begin || chars[sigma] != 0xce || (firsts && firsts[sigma])) return false;
      int64_t const before = solid.last({0, sigma});
      int64_t const after = solid.first({sigma + 1, chars.end});
      if (before < 0 || !is_cased(before) || bounds.count({before + 1, sigma + 1}) != 0)
        return false;
      return after == chars.end || !is_cased(after) || bounds.count({sigma + 1, after + 1}) != 0;
    });
    return finals | (firsts ? firsts.word(i) : 0);
  }

  [[nodiscard]] STEPPE_PORTABLE bool is_cased(int64_t position) const {
    return (casing(chars.word_at(position)) & cased) != 0;
  }
};

enum class SigmaContext : uint8_t { row, piece };

/// The characters at `firsts` take title case.
Column change_case(Job& job, Target target, Owned<Mask> firsts = {},
                   SigmaContext context = SigmaContext::row) {
  exec::Call const& call = job.call;
  Recode recode{job.chars, recoding(call, target), {}, firsts};
  if (firsts) recode.first = recoding(call, Target::title);
  Recoded recoded = recode_in_place(job, recode);
  if (recoded.changes == 0) return job.text_in_same_rows(recoded.bytes);

  recoded.bytes = {};
  if ((recoded.changes & lowers_sigma) != 0) {
    CharSet const skipped{{casing(call), {}}, case_ignorable};
    Owned<Marks> const bounds =
        ranked(call, context == SigmaContext::piece ? firsts : job.starts(), job.chars.end);
    Owned<Marks> const solid = starts_of(call, job.chars, skipped, Chosen::others);
    firsts = mask_of(
        mark(call, job.chars.end, FinalSigmas{job.chars, skipped.map, solid, bounds, firsts}));
    recode.final_sigmas = firsts;
    if (recode.firsts) recode.firsts = firsts;
  }
  return recode_with_specials(job, recode);
}

Column change_case(std::string_view name, Column const& input, Target target, Options options,
                   Context const& context) {
  Job job(name, input, context, options.widen);
  return job.for_each_row([&] { return change_case(job, target); });
}

/// Cased characters in the wrong case for their place, and all cased characters.
struct TitleFaults : Classified {
  Mask row_starts;

  STEPPE_PORTABLE Several<2> operator()(int64_t i, Tables const& table) const {
    Chunk const text = chars.chunk(i);
    Chunk const values = map(text, table);
    uint32_t const capitals = exec::top_bits([&](int j) { return values[j] << 7; });
    uint32_t const all = capitals | exec::top_bits([&](int j) { return values[j] << 6; });
    uint32_t const in_word =
        (all << 1 | ((values[-1] >> 24 & cased) != 0 ? 1 : 0)) & ~row_starts.word(i);
    return {{all & unicode::leads_of(text) & ~(capitals ^ in_word), all}};
  }
};

}  // namespace

Column to_lower(Column const& input, Options options, Context const& context) {
  return change_case("to_lower", input, Target::lower, options, context);
}

Column to_upper(Column const& input, Options options, Context const& context) {
  return change_case("to_upper", input, Target::upper, options, context);
}

Column swapcase(Column const& input, Options options, Context const& context) {
  return change_case("swapcase", input, Target::swapped, options, context);
}

Column capitalize(Column const& input, std::optional<std::string> const& delimiters,
                  Options options, Context const& context) {
  Job job("capitalize", input, context, options.widen);
  job.check_utf8("delimiters", delimiters.value_or(""));
  return job.for_each_row([&] {
    Owned<Mask> firsts = job.starts();
    if (delimiters) {
      CharSet const set = set_of(job.call, *delimiters);
      firsts = mask_of(
          mark(job.call, job.chars.end, PieceStarts{{job.chars, set.map}, set.flags, 0, firsts}));
    }
    return change_case(job, Target::lower, std::move(firsts), SigmaContext::piece);
  });
}

Column title(Column const& input, Options options, Context const& context) {
  Job job("title", input, context, options.widen);
  return job.for_each_row([&] {
    Owned<Mask> firsts =
        mask_of(mark(job.call, job.chars.end,
                     PieceStarts{{job.chars, casing(job.call)}, cased, ~0U, job.starts()}));
    return change_case(job, Target::lower, std::move(firsts));
  });
}

Column is_title(Column const& input, Context const& context) {
  Job job("is_title", input, context);
  return job.for_each_row([&] {
    auto const marks =
        mark(job.call, job.chars.end, TitleFaults{{job.chars, casing(job.call)}, job.starts()});
    return map_to_booleans(job, NoneButSome{job.rows, marks[0], marks[1]});
  });
}

}  // namespace steppe::strings
