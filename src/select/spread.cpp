#include "select/spread.hpp"

#include <algorithm>
#include <cmath>

#include "exec/launch.hpp"
#include "select/buckets.hpp"
#include "select/records.hpp"

namespace steppe::select {
namespace {

/// With fewer indices, the further launches cost more than any plan saves.
constexpr int64_t least_indices = tuned(1 << 16, 1100);

// Picoseconds on an H100, from the benchmark's sweep.gather cases.
constexpr double ps_per_byte = 0.37;
constexpr double ps_for_a_plan = tuned(25e6, 0.0);

double ps_per_random_read(double within_bytes) {
  if (within_bytes <= tuned(128 << 10, 64)) return 3;
  return within_bytes <= cached_bytes ? 11 : 36 - 25 * cached_bytes / within_bytes;
}

/// Adds up how many bits the distance between neighbouring indices has, over a sample.
struct SampleGaps {
  static constexpr int pairs = tuned(256, 16);
  static constexpr exec::Shape shape{};
  struct Scratch {};

  IndexMap map;
  int64_t* gap_bits;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t /*tile*/, Scratch& /*scratch*/) const {
    int bits = 0;
    team.for_each(pairs, [&](int pair) {
      int64_t const i = (map.count - 1) * pair / pairs;
      int64_t const gap = map.resolve(map.indices[i]) - map.resolve(map.indices[i + 1]);
      for (int64_t rest = map.validity[i] ? greater(gap, -gap) : 0; rest > 0; rest >>= 1) ++bits;
    });
    bits = team.sum(bits);
    team.single([&] { exec::post(gap_bits, bits); });
  }
};

/// About how many rows the indices wander over at a time.
double sample_span(exec::Call const& call, IndexMap const& map) {
  exec::Mailbox gap_bits(call, 1);
  exec::launch(call, {1, 0}, SampleGaps{map, gap_bits.words()});
  gap_bits.wait_for(1);
  // The geometric mean of the gaps in a uniform span is 0.22 of it, and a bit count rounds up.
  double const span = 3.2 * std::exp2(static_cast<double>(gap_bits[0]) / SampleGaps::pairs);
  return std::min(span, static_cast<double>(map.source_rows));
}

struct Choice {
  std::vector<std::span<Leaf const>> records;
  std::vector<Leaf> bucketed;
  std::vector<Leaf> direct;
  double saved_ps = 0;  ///< for each index
};

/// The cheapest plan for each leaf, if indices wander over `span` rows.
Choice choose(std::span<Leaf const> leaves, IndexMap const& map, double span) {
  double const rows_per_index =
      static_cast<double>(map.source_rows) / static_cast<double>(map.count);
  auto const bytes = [](Leaf const& leaf) { return leaf.element_bits() / 8.0; };
  auto const direct_ps = [&](Leaf const& leaf) {
    return ps_per_random_read(span * bytes(leaf)) + bytes(leaf) * ps_per_byte;
  };
  auto const bucketed_ps = [&](Leaf const& leaf) {
    if (!fits_buckets(leaf, map.source_rows)) return direct_ps(leaf);
    return ps_per_random_read(cached_bytes) +
           (8 + bytes(leaf) * (2 + rows_per_index)) * ps_per_byte;
  };

  Choice choice;
  while (!leaves.empty()) {
    auto const [count, record_bytes] = fit_record(leaves);
    auto const fields = leaves.first(greater<std::size_t>(count, 1));
    leaves = leaves.subspan(fields.size());
    double apart_ps = 0;
    double packed_ps =
        ps_per_random_read(span * record_bytes) + record_bytes * rows_per_index * ps_per_byte;
    for (Leaf const& leaf : fields) {
      choice.saved_ps += direct_ps(leaf);
      apart_ps += std::min(direct_ps(leaf), bucketed_ps(leaf));
      packed_ps += 1 + bytes(leaf) * (1 + rows_per_index) * ps_per_byte;
    }
    choice.saved_ps -= count > 1 ? std::min(apart_ps, packed_ps) : apart_ps;
    if (count > 1 && packed_ps < apart_ps) {
      choice.records.push_back(fields);
      continue;
    }
    for (Leaf const& leaf : fields) {
      (bucketed_ps(leaf) < direct_ps(leaf) ? choice.bucketed : choice.direct).push_back(leaf);
    }
  }
  return choice;
}

}  // namespace

void gather_scattered(exec::Call const& call, IndexMap const& map, int64_t* alarm,
                      std::vector<Leaf>& leaves) {
  if (call.device().is_host() || map.count < least_indices) return;
  auto const is_worthwhile = [&](Choice const& choice) {
    return choice.saved_ps * static_cast<double>(map.count) > ps_for_a_plan;
  };
  if (!is_worthwhile(choose(leaves, map, static_cast<double>(map.source_rows)))) return;
  Choice choice = choose(leaves, map, sample_span(call, map));
  if (!is_worthwhile(choice)) return;

  auto const fall_back = [&](std::span<Leaf const> refused) {
    choice.direct.insert(choice.direct.end(), refused.begin(), refused.end());
  };
  if (!gather_by_records(call, map, alarm, choice.records))
    std::ranges::for_each(choice.records, fall_back);
  if (!gather_by_buckets(call, map, alarm, choice.bucketed)) fall_back(choice.bucketed);
  leaves = std::move(choice.direct);
}

}  // namespace steppe::select
