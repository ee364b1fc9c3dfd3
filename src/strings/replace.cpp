#include "exec/launch.hpp"
#include "strings/hits.hpp"
#include "strings/jumps.hpp"
#include "strings/parts.hpp"
#include "strings/rewrite.hpp"

namespace steppe::strings {
namespace {

struct LengthsByRow {
  RowFinder rows;
  Texts targets;
  int32_t longest;

  [[nodiscard]] STEPPE_PORTABLE Kind kind(int64_t i, uint32_t hits) const {
    int64_t const row = rows.rare_row_around(i * chunk_bytes + exec::lowest_one(hits));
    return {hits & bits_of(rows[row], i), targets[row].size};
  }
};

struct ReplaceByRow : Parts {
  struct Item {
    int64_t size;
    int64_t chunk;
    uint32_t kept;
    uint32_t hits;
    Run replacement;
    /// An empty target is also found at the end of its row, which is no position of a mask.
    bool has_hit_at_end;
  };

  Marks hits;
  Texts targets;
  Texts replacements;
  int32_t limit;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    Part const mine = part(i);
    if (!validity[mine.row]) return {};
    int const length = targets[mine.row].size;
    int64_t const first = mine.chunk * chunk_bytes;
    Span const near{greater(first - length + 1, mine.span.begin), first};
    int64_t const earlier = hits.last(near);
    int const carried = earlier < near.begin ? 0 : static_cast<int>(earlier - first) + length;
    uint32_t const found = hits.word(mine.chunk) & mine.bits();
    uint32_t const kept = mine.bits() & ~taken_by(found, length) & ~exec::low_bits(carried);
    bool const at_end = length == 0 && mine.is_last() && hits.count(mine.span) < limit;
    Run const run = replacements[mine.row];
    int64_t const inserted = int64_t{run.size} * (exec::count_ones(found) + (at_end ? 1 : 0));
    return {exec::count_ones(kept) + inserted, mine.chunk, kept, found, run, at_end};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item const& item, int64_t position, Window const& window) const {
    if (!window.overlaps({position, position + item.size})) return;
    Run const run = item.replacement;
    window.template put_kept<true>(position, chars.chunk(item.chunk), item.kept, item.hits,
                                   [&](int) { return run.size; });
    if (run.size == 0) return;
    Literal const literal{run, exec::load_bytes(run.bytes, run.size)};
    if (item.has_hit_at_end) window.put(position + item.size - run.size, literal);
    exec::for_each_one(item.hits, [&](int bit) {
      window.put(position + exec::count_ones(item.kept & exec::low_bits(bit)), literal);
      position += run.size;
    });
  }
};

Owned<Marks> disjoint_hits_by_row(Job& job, Texts targets, int32_t limit) {
  LengthsByRow const lengths{job.finder(), targets, longest_of(job, targets)};
  Owned<Marks> hits = hits_by_row(job, targets, lengths.longest);
  if (lengths.longest > 1) {
    int64_t const size = job.chars.end;
    Owned<Mask> const chosen = without_overlaps(job.call, std::exchange(hits, {}), size, lengths);
    hits = ranked(job.call, chosen, size);
  }
  return limited(job, std::move(hits), From::left, limit);
}

}  // namespace

Column replace(Column const& input, Text const& target, Text const& replacement,
               std::optional<int64_t> max_count, Options options, Context const& context) {
  Job job("replace", input, context, options.widen);
  job.check("target", target);
  job.check("replacement", replacement);
  int32_t const limit = job.checked_limit("max_count", max_count);
  auto const* const needle = std::get_if<std::string>(&target);
  auto const* const literal = std::get_if<std::string>(&replacement);
  if (literal != nullptr) job.check_replacement_size(std::ssize(*literal));
  return job.for_each_row([&] {
    if (needle != nullptr && !needle->empty() && literal != nullptr) {
      return replace_hits(job, disjoint_hits(job, *needle, From::left, limit),
                          static_cast<int32_t>(needle->size()), *literal);
    }
    Texts const targets = job.texts(target);
    Texts const replacements = job.texts(replacement);
    job.check_replacement_size(longest_of(job, replacements));
    Owned<Marks> const hits = needle != nullptr ? disjoint_hits(job, *needle, From::left, limit)
                                                : disjoint_hits_by_row(job, targets, limit);
    return map_parts_to_text(job, ReplaceByRow{parts_of(job), hits, targets, replacements, limit});
  });
}

}  // namespace steppe::strings
