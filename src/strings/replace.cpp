#include "exec/launch.hpp"
#include "strings/chain.hpp"
#include "strings/hits.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"

namespace steppe::strings {
namespace {

struct ReplaceByRow {
  RowFinder rows;
  Texts targets;
  Texts replacements;
  int32_t longest;
  Bitmap validity{};

  [[nodiscard]] STEPPE_PORTABLE int length(int64_t hit) const {
    return at(rows, targets, hit).size;
  }
  [[nodiscard]] STEPPE_PORTABLE int size(int64_t hit) const { return replacement(hit).size; }

  template <class Window>
  STEPPE_PORTABLE int insert(int64_t hit, int64_t position, Window const& window) const {
    Run const run = replacement(hit);
    window.put(position, run);
    return run.size;
  }

  /// What lies under a null may have any size.
  [[nodiscard]] STEPPE_PORTABLE Run replacement(int64_t hit) const {
    if (!replacements.is_column()) return replacements[0];
    int64_t const row = rows.rare_row_around(hit);
    return validity[row] ? replacements[row] : Run{};
  }

  STEPPE_PORTABLE static Run at(RowFinder const& rows, Texts texts, int64_t hit) {
    return texts[texts.is_column() ? rows.rare_row_around(hit) : 0];
  }
};

/// An empty target is also found at the end of its row, which is no position of a mask.
struct ReplaceAtEnd : ValidRows {
  struct Item {
    int64_t size;
    Run text;
    Run ending;
  };

  Texts replaced;
  Texts targets;
  Texts replacements;
  Marks hits;
  int32_t limit;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (is_null(row)) return {};
    bool const is_found = targets[row].size == 0 && hits.count(rows[row]) < limit;
    Item item{0, replaced[row], is_found ? replacements[row] : Run{}};
    item.size = int64_t{item.text.size} + item.ending.size;
    return item;
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item const& item, int64_t position, Window const& window) const {
    window.put(position, item.text);
    window.put(position + item.text.size, item.ending);
  }
};

struct IsEmpty {
  Texts targets;
  Bitmap validity;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    return validity[row] && targets[row].size == 0;
  }
};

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
    exec::Call& call = job.call;
    if (needle != nullptr && !needle->empty() && literal != nullptr) {
      return replace_hits(job, disjoint_hits(job, *needle, From::left, limit),
                          static_cast<int32_t>(needle->size()), *literal);
    }
    Texts const targets = job.texts(target);
    ReplaceByRow const rule{job.finder(), targets, job.texts(replacement), longest_of(job, targets),
                            job.validity().bitmap()};
    job.check_replacement_size(longest_of(job, rule.replacements));
    Owned<Marks> hits = needle != nullptr ? disjoint_hits(job, *needle, From::left, limit)
                                          : hits_by_row(job, targets, rule.longest);
    if (needle == nullptr) {
      if (rule.longest > 1)
        hits = ranked(call, without_overlaps(call, hits, job.chars.end, rule), job.chars.end);
      hits = limited(job, std::move(hits), From::left, limit);
    }
    Column replaced = substitute(job, hits, rule, SameBytes{job.chars});
    bool const has_empty = needle != nullptr
                               ? needle->empty()
                               : segments::greatest(call, job.rows.count,
                                                    IsEmpty{targets, job.validity().bitmap()}) != 0;
    if (!has_empty) return replaced;
    return map_to_text(job, ReplaceAtEnd{ValidRows(job), texts_of(with_offsets(call, replaced)),
                                         targets, rule.replacements, hits, limit});
  });
}

}  // namespace steppe::strings
