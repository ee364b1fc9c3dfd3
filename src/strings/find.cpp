// find, rfind, contains, starts_with and ends_with.
#include "exec/launch.hpp"
#include "strings/characters.hpp"
#include "strings/hits.hpp"
#include "strings/results.hpp"

namespace steppe::strings {
namespace {

/// Rows only need the sizes of their targets.
struct Search {
  Texts targets;
  Owned<Marks> hits;
  Owned<Marks> leads;

  Search(Job& job, Text const& target, bool needs_leads) {
    auto const* const needle = std::get_if<std::string>(&target);
    if (needle == nullptr) {
      targets = job.texts(target);
      hits = hits_by_row(job, targets, longest_of(job, targets));
    } else if (targets.size = static_cast<int32_t>(needle->size());
               !needle->empty() && needs_leads) {
      auto const both = hits_and_leads(job, *needle);
      hits = both[0];
      leads = both[1];
    } else if (!needle->empty()) {
      hits = hits_of(job, *needle);
    }
    if (needs_leads && !leads) leads = character_starts(job.call, job.chars);
  }
};

struct Contains {
  Rows rows;
  Texts targets;
  Marks hits;

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    int const size = targets[row].size;
    if (size == 0) return true;
    Span const span = rows[row];
    return hits.count({span.begin, greater(span.end - size + 1, span.begin)}) > 0;
  }
};

struct Find {
  Contains search;
  Characters characters;
  int32_t start;
  int32_t stop;
  From from;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    Span const span = search.rows[row];
    int const size = search.targets[row].size;
    Span starts{span.begin, span.end - size + 1};
    if (start != 0 || stop != beyond_any_row) starts = bounded(characters, span, start, stop, size);
    if (starts.size() <= 0 || (size > 0 && search.hits.count(starts) == 0)) return -1;
    int64_t const first = from == From::left ? starts.begin : starts.end - 1;
    return characters.leads.count(
        {span.begin, size == 0 ? first : hit_in(search.hits, starts, from)});
  }

  STEPPE_PORTABLE static int64_t hit_in(Marks hits, Span starts, From from) {
    return from == From::left ? hits.first(starts) : hits.last(starts);
  }

  STEPPE_RARE static Span bounded(Characters characters, Span row, int start, int stop, int size) {
    if (start > characters.leads.count(row)) return {};
    return {characters.position(row, start), characters.position(row, stop) - size + 1};
  }
};

Column find_from(From from, Column const& input, Text const& target, int64_t start,
                 std::optional<int64_t> stop, Context const& context) {
  Job job(from == From::left ? "find" : "rfind", input, context);
  job.check("target", target);
  return job.for_each_row([&] {
    Search const search(job, target, true);
    return map_to_integers(job, Find{{job.rows, search.targets, search.hits},
                                     {job.chars, search.leads},
                                     as_position(start),
                                     as_position(stop.value_or(beyond_any_row)),
                                     from});
  });
}

/// A lane compares up to this many bytes of an affix.
constexpr int stretch = tuned(256, 8);

struct Affix {
  Chars chars;
  Texts targets;
  From from;

  /// Whether the target fits in the row, and agrees with it as far as it lies in `window(place)`.
  template <class Window>
  [[nodiscard]] STEPPE_PORTABLE bool agrees(int64_t row, Span span, Window window) const {
    Run const target = targets[row];
    if (target.size > span.size()) return false;
    int64_t const place = from == From::left ? span.begin : span.end - target.size;
    int64_t const first = window(place);
    int64_t const begin = greater(first, place);
    auto const size = static_cast<int>(lesser(first + stretch, place + target.size) - begin);
    return size <= 0 || exec::same_bytes(chars.bytes + begin, target.bytes + (begin - place), size);
  }
};

struct AffixStart : Affix {
  Rows rows;

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    return agrees(row, rows[row], [](int64_t place) { return place; });
  }
};

/// What `AffixStart` leaves lies in stretches that start inside the row.
struct AffixRest : Affix {
  RowFinder rows;
  uint32_t* results;

  STEPPE_PORTABLE void operator()(int64_t number) const {
    int64_t const first = number * stretch;
    if (first < chars.begin) return;
    int64_t const row = rows.row_around(first);
    if (targets[row].size <= stretch || agrees(row, rows[row], [&](int64_t) { return first; }))
      return;
    uint32_t const bit = 1U << (row & 31);
    if ((exec::peek(results + (row >> 5)) & bit) != 0)
      exec::atomic_write_bits(results + (row >> 5), 0, bit);
  }
};

Column has_affix(From from, Column const& input, Text const& target, Context const& context) {
  Job job(from == From::left ? "starts_with" : "ends_with", input, context);
  job.check("target", target);
  return job.for_each_row([&] {
    Affix const affix{job.chars, job.texts(target), from};
    Buffer const results =
        segments::map_to_bits(job.call, job.rows.count, AffixStart{affix, job.rows});
    if (affix.targets.is_column() || affix.targets.size > stretch) {
      segments::for_each_index(job.call, divide_up(job.chars.end, stretch),
                               AffixRest{affix, job.finder(), exec::writable<uint32_t>(results)},
                               stretch);
    }
    return job.booleans(results);
  });
}

}  // namespace

Column find(Column const& input, Text const& target, int64_t start, std::optional<int64_t> stop,
            Context const& context) {
  return find_from(From::left, input, target, start, stop, context);
}

Column rfind(Column const& input, Text const& target, int64_t start, std::optional<int64_t> stop,
             Context const& context) {
  return find_from(From::right, input, target, start, stop, context);
}

Column contains(Column const& input, Text const& target, Context const& context) {
  Job job("contains", input, context);
  job.check("target", target);
  return job.for_each_row([&] {
    Search const search(job, target, false);
    return map_to_booleans(job, Contains{job.rows, search.targets, search.hits});
  });
}

Column starts_with(Column const& input, Text const& target, Context const& context) {
  return has_affix(From::left, input, target, context);
}

Column ends_with(Column const& input, Text const& target, Context const& context) {
  return has_affix(From::right, input, target, context);
}

}  // namespace steppe::strings
