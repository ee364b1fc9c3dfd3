// find_multiple and replace_multiple: many targets in one pass.
//
// A bitmap in scratch, of hashes of the targets' first few bytes, rules out most positions. From
// each of the others a lane walks a trie of the targets, once for all that are alike.
#include "strings/multiple.hpp"

#include <algorithm>
#include <bit>

#include "exec/launch.hpp"
#include "strings/jumps.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"
#include "unicode/utf8.hpp"

namespace steppe::strings {
namespace {

constexpr uint32_t multiplier = 0x9e3779b1;
constexpr int filter_bits_log2 = tuned(16, 7);
constexpr int none = std::numeric_limits<int32_t>::max();

/// A slot of the trie's hash table. The root is node 0.
struct alignas(16) Edge {
  int32_t parent = -1;  ///< -1 in a free slot
  int32_t byte = 0;
  int32_t child = 0;
  int32_t target = none;  ///< the first that ends at the child
};

struct Trie {
  Edge const* edges;
  int32_t slots_log2;

  /// Where the edge is, or would go.
  STEPPE_PORTABLE uint32_t slot_of(int parent, int byte, Edge& edge) const {
    uint32_t slot = (parent * multiplier + byte) * multiplier >> (32 - slots_log2);
    for (;; slot = (slot + 1) & exec::low_bits(slots_log2)) {
      edge = edges[slot];
      if (edge.parent < 0 || (edge.parent == parent && edge.byte == byte)) return slot;
    }
  }

  /// `visit(target, size)` for those that start at `start`, and end by `end` and any of `stops`.
  /// Returns the number of bytes that it read.
  template <class Visit>
  STEPPE_PORTABLE int walk(Chars chars, int64_t start, int64_t end, Mask stops, Visit visit) const {
    int read = 0;
    Edge edge;
    for (int64_t at = start; at < end && (!stops || at == start || !stops[at]); ++at) {
      slot_of(edge.child, chars[at], edge);
      ++read;
      if (edge.parent < 0) break;
      if (edge.target != none) visit(edge.target, read);
    }
    return read;
  }
};

struct Targets {
  struct Tables {
    uint32_t filter[1 << (filter_bits_log2 - 5)];
  };

  Chars chars;
  Trie trie;
  uint32_t const* filter;
  /// For a target's first two words. They also shift out the bytes that the shortest one lacks.
  uint32_t multipliers[2];
  int32_t longest;
  Mask row_starts{};

  [[nodiscard]] STEPPE_PORTABLE uint32_t filter_bit(uint32_t first, uint32_t second) const {
    return (first * multipliers[0] + second * multipliers[1]) >> (32 - filter_bits_log2);
  }

  template <class Team>
  STEPPE_PORTABLE void stage(Team team, Tables& tables) const {
    team.for_each(sizeof tables / 4, [&](int i) { tables.filter[i] = exec::load(filter + i); });
  }

  [[nodiscard]] STEPPE_PORTABLE uint32_t candidates(int64_t i, Chunk const& text,
                                                    Tables const& tables) const {
    int64_t const beyond = (i + 1) * chunk_bytes + 4;
    uint32_t const last = beyond < chars.end ? chars.word_at(beyond) : 0;
    uint32_t found = 0;
    STEPPE_UNROLL
    for (int k = 0; k < chunk_bytes; ++k) {
      uint32_t const bit =
          filter_bit(text.from(k / 4, k % 4), k < 28 ? text.from(k / 4 + 1, k % 4)
                                                     : exec::funnel_shift(text[8], last, 8 * k));
      found = exec::funnel_shift(found, tables.filter[bit / 32] >> bit % 32, 1);
    }
    return found & chars.own(i);
  }

  struct Best {
    uint32_t hits;
    int target = none;
    int size = 0;
  };

  /// The first listed of the targets that start at the lowest of `among`, bits of chunk `i`, and
  /// the hits among those for which the same holds.
  STEPPE_RARE static Best best_of(Trie trie, Chars chars, Mask row_starts, int64_t i,
                                  uint32_t among) {
    int64_t const position = i * chunk_bytes + exec::lowest_one(among);
    Best best{among & -among};
    int const read = trie.walk(chars, position, chars.end, row_starts, [&](int target, int size) {
      if (target < best.target) best = {best.hits, target, size};
    });
    if (exec::count_ones(among) <= few_positions) return best;
    // The others must have as many bytes left in this row.
    uint32_t const stops = row_starts.from(position + read);
    if (stops != 0) among &= bits_of({position, position + exec::lowest_one(stops) + 1}, i);
    best.hits = alike(chars, i, among, read);
    return best;
  }

  [[nodiscard]] STEPPE_PORTABLE Best best_of(int64_t i, uint32_t among) const {
    return best_of(trie, chars, row_starts, i, among);
  }

  [[nodiscard]] STEPPE_PORTABLE Best best_at(int64_t hit) const {
    return best_of(hit >> 5, 1U << (hit & 31));
  }

  [[nodiscard]] STEPPE_PORTABLE int length(int64_t hit) const { return best_at(hit).size; }
};

template <class T>
T const* upload(Job& job, std::vector<T> const& items) {
  return job.keep(job.call.upload<T>(items)).template data<T>();
}

/// `same_as` gets the next equal target of each. Empty ones are left out.
Targets compile(Job& job, std::vector<std::string> const& texts, std::vector<int32_t>& same_as) {
  std::size_t bytes = 1;
  std::size_t shortest = 8;
  std::size_t longest = 1;
  for (std::string const& text : texts) {
    bytes += text.size();
    if (!text.empty()) shortest = std::min(shortest, text.size());
    longest = std::max(longest, text.size());
  }
  auto const for_first = [](uint32_t odd, std::size_t size) {
    return odd << 8 * (4 - std::min<std::size_t>(size, 4));
  };
  std::vector<Edge> edges(std::bit_ceil(2 * bytes));
  std::vector<uint32_t> filter(sizeof(Targets::Tables) / 4);
  Targets targets{
      job.chars,
      {edges.data(), std::countr_zero(edges.size())},
      nullptr,
      {for_first(multiplier, shortest), shortest > 4 ? for_first(0x85ebca6b, shortest - 4) : 0},
      static_cast<int32_t>(longest)};
  int32_t node_count = 0;
  same_as.assign(texts.size(), none);
  for (auto target = static_cast<int>(texts.size()); target-- > 0;) {
    if (texts[target].empty()) continue;
    Edge edge;
    uint32_t slot = 0;
    for (unsigned char const byte : texts[target]) {
      int const node = edge.child;
      slot = targets.trie.slot_of(node, byte, edge);
      if (edge.parent < 0) edge = edges[slot] = {node, byte, ++node_count};
    }
    same_as[target] = std::exchange(edges[slot].target, target);
    std::string_view const text = texts[target];
    uint32_t const bit = targets.filter_bit(
        unicode::first_bytes(text),
        unicode::first_bytes(text.substr(std::min<std::size_t>(text.size(), 4))));
    filter[bit / 32] |= 1U << bit % 32;
  }
  targets.trie.edges = upload(job, edges);
  targets.filter = upload(job, filter);
  return targets;
}

struct CandidatesAndLeads : Targets {
  STEPPE_PORTABLE Several<2> operator()(int64_t i, Tables const& tables) const {
    Chunk const text = chars.chunk(i);
    return {{candidates(i, text, tables), unicode::leads_of(text)}};
  }
};

struct NothingFound {
  exec::Divisor target_count;
  uint8_t const* is_empty;  ///< null if none is

  STEPPE_PORTABLE int64_t operator()(int64_t i) const {
    return is_empty == nullptr ? -1 : is_empty[target_count.divide(i).remainder] - 1;
  }
};

struct RecordFirsts {
  Chars chars;
  Trie trie;
  RowFinder rows;
  Mask candidates;
  Marks leads;
  int32_t const* same_as;
  int64_t target_count;
  uint32_t* positions;  ///< -1 is the greatest

  STEPPE_PORTABLE void operator()(int64_t i) const {
    uint32_t const mine = candidates.word(i);
    if (mine == 0) return;
    rows.for_each_part(i, [&](int64_t row, Span span, uint32_t part) {
      STEPPE_NO_UNROLL
      for (uint32_t rest = mine & part; rest != 0;) {
        int64_t const start = i * chunk_bytes + exec::lowest_one(rest);
        int const read = trie.walk(chars, start, span.end, {}, [&](int target, int) {
          auto const position = static_cast<uint32_t>(leads.count({span.begin, start}));
          for (; target != none; target = same_as[target]) {
            exec::atomic_min(positions + row * target_count + target, position);
          }
        });
        rest &= ~alike(chars, i, rest, read);
      }
    });
  }
};

struct TargetHits : Targets {
  /// A length of 0 is no hit.
  [[nodiscard]] STEPPE_PORTABLE Kind kind(int64_t i, uint32_t among) const {
    Best const best = best_of(i, among);
    return {best.hits, best.size};
  }

  STEPPE_PORTABLE uint32_t operator()(int64_t i, Tables const& tables) const {
    uint32_t hits = 0;
    for_each_kind(*this, i, candidates(i, chars.chunk(i), tables),
                  [&](Kind kind) { hits |= kind.length > 0 ? kind.hits : 0; });
    return hits;
  }
};

struct ReplaceTarget : Targets {
  Texts replacements;

  [[nodiscard]] STEPPE_PORTABLE Run replacement(int64_t hit) const {
    return replacements[replacements.is_column() ? best_at(hit).target : 0];
  }

  [[nodiscard]] STEPPE_PORTABLE Kind kind(int64_t i, uint32_t among) const {
    Best const best = best_of(i, among);
    return {best.hits, best.size, replacements[best.target].size};
  }

  [[nodiscard]] STEPPE_PORTABLE int size(int64_t hit) const { return replacement(hit).size; }

  template <class Window>
  STEPPE_PORTABLE int insert(int64_t hit, int64_t position, Window const& window) const {
    Run const run = replacement(hit);
    window.put(position, run);
    return run.size;
  }
};

struct DisjointTargets {
  Targets compiled;
  Owned<Mask> row_starts;  ///< which `compiled` points into
  Owned<Marks> hits;
};

DisjointTargets disjoint_targets(Job& job, std::vector<std::string> const& targets) {
  int64_t const size = job.chars.end;
  std::vector<int32_t> same_as;
  Targets compiled = compile(job, targets, same_as);
  Owned<Mask> const starts = job.starts();
  compiled.row_starts = starts;
  TargetHits const hits{compiled};
  Owned<Mask> const chosen = without_overlaps(job.call, mark(job.call, size, hits), size, hits);
  return {compiled, starts, ranked(job.call, chosen, size)};
}

struct Untaken {
  Targets targets;
  Marks hits;
  uint32_t flip = 0;  ///< all ones for the bytes that are taken

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    auto const length = [&](int64_t hit) { return targets.length(hit); };
    return targets.chars.own(i) & (untaken(hits, i, targets.longest, length) ^ flip);
  }
};

}  // namespace

void check_all(Job const& job, std::string_view name, std::vector<std::string> const& texts) {
  std::size_t bytes = 0;
  for (std::string const& text : texts) bytes += text.size() + 1;
  if (bytes > 1 << 26) job.call.fail<OverflowError>(name, " have more than 64 MiB");
  for (std::string const& text : texts) job.check_utf8(name, text);
}

void check_replacements(Job const& job, std::vector<std::string> const& targets,
                        std::vector<std::string> const& replacements) {
  check_all(job, "targets", targets);
  check_all(job, "replacements", replacements);
  for (std::string const& text : replacements) job.check_replacement_size(std::ssize(text));
  job.expect(std::ranges::none_of(targets, &std::string::empty), "a target cannot be empty");
  job.expect(replacements.size() == targets.size() || replacements.size() == 1, "there are ",
             targets.size(), " targets but ", replacements.size(), " replacements");
}

Texts upload_texts(Job& job, std::vector<std::string> const& texts) {
  if (texts.size() == 1) return job.texts(texts[0]);
  std::string bytes;
  std::vector<int32_t> offsets{0};
  for (std::string const& text : texts)
    offsets.push_back(static_cast<int32_t>((bytes += text).size()));
  return {job.upload(bytes).bytes, upload(job, offsets)};
}

Owned<Marks> bytes_outside(Job& job, std::vector<std::string> const& targets) {
  auto const [compiled, starts, hits] = disjoint_targets(job, targets);
  return mark(job.call, job.chars.end, Untaken{compiled, hits});
}

Occurrences find_targets(Job& job, std::vector<std::string> const& targets) {
  if (targets.empty()) return {};
  auto const [compiled, starts, hits] = disjoint_targets(job, targets);
  if (count_marks(job.call, hits, job.chars.end) == 0) return {};
  return {mask_of(hits), mask_of(mark(job.call, job.chars.end, Untaken{compiled, hits, ~0U}))};
}

Column find_multiple(Column const& input, std::vector<std::string> const& targets, Options options,
                     Context const& context) {
  Job job("find_multiple", input, context, options.widen);
  check_all(job, "targets", targets);
  return job.for_each_row([&] {
    exec::Call const& call = job.call;
    int64_t const count = std::ssize(targets);
    int64_t const cells = job.rows.count * count;
    Type const type = job.list_type(TypeId::int32, cells);
    std::vector<uint8_t> is_empty;
    is_empty.reserve(count);
    for (std::string const& target : targets) is_empty.push_back(target.empty() ? 1 : 0);
    bool const has_empty = std::ranges::count(is_empty, 1) > 0;
    std::vector<int32_t> same_as;
    Targets const compiled = compile(job, targets, same_as);
    int32_t const* const equals = upload(job, same_as);

    auto const marks = mark(call, job.chars.end, CandidatesAndLeads{compiled});
    Buffer const positions =
        segments::map_to_integers(call, cells, 4,
                                  NothingFound{exec::Divisor(greater<int64_t>(count, 1)),
                                               has_empty ? upload(job, is_empty) : nullptr});
    segments::for_each_index(
        call, divide_up(job.chars.end, chunk_bytes),
        RecordFirsts{job.chars, compiled.trie, job.finder(), marks[0], marks[1], equals, count,
                     exec::writable<uint32_t>(positions)});
    return job.lists(type, multiples(call, job.rows.count + 1, count, type.offset_width()),
                     Column::unchecked({.type = TypeId::int32,
                                        .device = call.device(),
                                        .row_count = cells,
                                        .null_count = 0,
                                        .values = positions}));
  });
}

Column replace_multiple(Column const& input, std::vector<std::string> const& targets,
                        std::vector<std::string> const& replacements, Options options,
                        Context const& context) {
  Job job("replace_multiple", input, context, options.widen);
  check_replacements(job, targets, replacements);
  return job.for_each_row([&] {
    auto const [compiled, starts, hits] = disjoint_targets(job, targets);
    return substitute(job, hits, ReplaceTarget{compiled, upload_texts(job, replacements)},
                      SameBytes{job.chars});
  });
}

}  // namespace steppe::strings
