// Counting, testing and filtering characters by their class.
#include "exec/launch.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"
#include "strings/sets.hpp"

namespace steppe::strings {
namespace {

struct ByteCount {
  Rows rows;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return rows[row].size(); }
};

struct MarkCount {
  Rows rows;
  Marks marks;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return marks.count(rows[row]); }
};

/// The checked characters that lack the types, and all the checked ones.
struct TypeFaults : Classified {
  uint32_t types;
  uint32_t verified;  ///< 0 for all

  STEPPE_PORTABLE Several<2> operator()(int64_t i, Tables const& table) const {
    Chunk const values = map(chars.chunk(i), table);
    uint32_t const checked = verified == 0 ? ~0U : exec::flagged(values, verified);
    return {{checked & ~exec::flagged(values, types), checked}};
  }
};

struct ReplaceCharacter {
  static constexpr int longest = 4;

  Chars chars;
  Literal replacement;

  [[nodiscard]] STEPPE_PORTABLE int length(int64_t hit) const {
    return unicode::character_size(chars.word_at(hit));
  }

  [[nodiscard]] STEPPE_PORTABLE int size(int64_t /*hit*/) const { return replacement.size; }

  template <class Window>
  STEPPE_PORTABLE int insert(int64_t /*hit*/, int64_t position, Window const& window) const {
    window.put(position, replacement);
    return replacement.size;
  }
};

Column filter(Job& job, CharSet const& set, Listed listed, std::string_view replacement) {
  Chosen const leaving = listed == Listed::remove ? Chosen::members : Chosen::others;
  if (replacement.empty())
    return replace_hits(job, bytes_of(job.call, job.chars, set, leaving), 1, "");
  return substitute(job, starts_of(job.call, job.chars, set, leaving),
                    ReplaceCharacter{job.chars, job.literal(replacement)}, SameBytes{job.chars});
}

void check_types(Job const& job, std::string_view name, CharacterType types) {
  auto const bits = static_cast<int>(types);
  job.expect(bits > 0 && bits < 128, name, " must name at least one type of character");
}

}  // namespace

Column count_bytes(Column const& input, Context const& context) {
  Job job("count_bytes", input, context);
  return job.for_each_row([&] { return map_to_integers(job, ByteCount{job.rows}); });
}

Column count_characters(Column const& input, Context const& context) {
  Job job("count_characters", input, context);
  return job.for_each_row([&] {
    return map_to_integers(job, MarkCount{job.rows, character_starts(job.call, job.chars)});
  });
}

Column all_characters_of_type(Column const& input, CharacterType types,
                              std::optional<CharacterType> verify, Context const& context) {
  Job job("all_characters_of_type", input, context);
  check_types(job, "types", types);
  if (verify) check_types(job, "verify", *verify);
  return job.for_each_row([&] {
    CharSet const set = set_of(job.call, types);
    uint32_t const verified = verify ? static_cast<uint32_t>(*verify) : 0;
    auto const marks =
        mark(job.call, job.chars.end, TypeFaults{{job.chars, set.map}, set.flags, verified});
    return map_to_booleans(job, NoneButSome{job.rows, marks[0], marks[1]});
  });
}

Column filter_characters_of_type(Column const& input, CharacterType types, Listed listed,
                                 std::string_view replacement, Options options,
                                 Context const& context) {
  Job job("filter_characters_of_type", input, context, options.widen);
  check_types(job, "types", types);
  job.check_replacement(replacement);
  return job.for_each_row(
      [&] { return filter(job, set_of(job.call, types), listed, replacement); });
}

Column filter_characters(Column const& input,
                         std::vector<std::pair<char32_t, char32_t>> const& ranges, Listed listed,
                         std::string_view replacement, Options options, Context const& context) {
  Job job("filter_characters", input, context, options.widen);
  job.check_replacement(replacement);
  std::vector<unicode::Range> checked;
  for (auto const& [first, last] : ranges) {
    job.expect(first <= last && last <= unicode::last_code_point, "range ", checked.size(),
               " must ascend, and end by U+10FFFF");
    checked.push_back({first, last});
  }
  return job.for_each_row(
      [&] { return filter(job, set_of(job.call, checked), listed, replacement); });
}

}  // namespace steppe::strings
