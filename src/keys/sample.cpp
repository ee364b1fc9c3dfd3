#include "keys/sample.hpp"

#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "keys/table.hpp"

namespace steppe::keys {
namespace {

/// Tells up to about 200,000 evenly spread keys, and takes one team 10 µs on an H100.
constexpr int draws = tuned(4096, 128);
constexpr int per_lane = 4;

/// A batch reaches its rows with 32-bit strides, so the sample sees only this many of them.
constexpr int64_t most_rows = int64_t{1} << 32;

/// The words that the kernel posts. Word `at_least + n` counts the keys drawn more than n times.
enum Tally : uint8_t {
  live,
  repeats,
  reserved_words,
  long_texts,
  at_least,
  tally_count = at_least + 4
};

struct DrawRows {
  static constexpr exec::Shape shape{.lanes = tuned(1024, 64), .resident_teams = 1};
  static constexpr int slots = 2 * draws;
  struct Scratch {
    uint32_t hashes[slots];
    uint32_t counts[slots];
  };

  Reader reader;
  Bitmap where;
  uint32_t stretch_rows;
  int64_t* words;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t /*tile*/, Scratch& scratch) const {
    team.for_each(slots, [&](int slot) { scratch.hashes[slot] = scratch.counts[slot] = 0; });
    team.sync();
    uint64_t tallies[2] = {};  // four to a word, so that one sum adds them all
    auto const tally = [&](int which, bool holds) {
      tallies[which / 4] += uint64_t{holds} << (which % 4 * 16);
    };
    uint32_t trouble = 0;
    team.for_each(draws / per_lane, [&](int draw) {
      auto const rows = drawn(draw);
      auto const hashes = hashes_of(rows, trouble);
      auto const next_hashes = hashes_of({rows.first + 1, rows.stride}, trouble);
      auto const takes_part = rows.bits(where);
      rows.each([&](int k) {
        if (takes_part[k]) {
          tally(live, true);
          tally(repeats, hashes[k] == next_hashes[k]);
          uint32_t const earlier = count(static_cast<uint32_t>(hashes[k] >> 32) | 1, scratch);
          STEPPE_UNROLL
          for (int n = 0; n < tally_count - at_least; ++n)
            tally(at_least + n, earlier == uint32_t(n));
        }
        rows.converge();
      });
    });
    tally(reserved_words, (trouble & reserved_word) != 0);
    tally(long_texts, (trouble & long_text) != 0);
    uint64_t const low = team.sum(tallies[0]);
    uint64_t const high = team.sum(tallies[1]);
    team.for_each(tally_count, [&](int which) {
      exec::post(words + which,
                 static_cast<uint16_t>((which < 4 ? low : high) >> (which % 4 * 16)));
    });
  }

  /// One row from each of `per_lane` stretches, at random places so that no period hides a key.
  [[nodiscard]] STEPPE_PORTABLE exec::Batch<per_lane> drawn(int draw) const {
    uint64_t const chance = mix(draw + 1);
    uint32_t const drift = scaled(static_cast<uint32_t>(chance), stretch_rows / 2 / per_lane);
    int64_t const first = int64_t{stretch_rows} * draw +
                          scaled(chance >> 32, stretch_rows - 1 - drift * (per_lane - 1));
    return {first, stretch_rows * (draws / per_lane) + drift};
  }

  STEPPE_PORTABLE exec::Array<uint64_t, per_lane> hashes_of(exec::Batch<per_lane> rows,
                                                            uint32_t& trouble) const {
    return reader.is_hashed() ? reader.hashes(rows, trouble) : reader.words<false>(rows, trouble);
  }

  /// Counts a draw of `hash`, and returns the earlier ones.
  STEPPE_PORTABLE static uint32_t count(uint32_t hash, Scratch& scratch) {
    uint32_t slot = scaled(hash, slots);
    while (true) {
      uint32_t seen = exec::peek<exec::InScratch>(scratch.hashes + slot);
      if (seen == 0) seen = exec::atomic_cas<exec::InScratch>(scratch.hashes + slot, 0, hash);
      if (seen == 0 || seen == hash) break;
      slot = (slot + 1) % slots;
    }
    if (exec::peek<exec::InScratch>(scratch.counts + slot) >= tally_count - at_least) return draws;
    return exec::atomic_add<exec::InScratch>(scratch.counts + slot, 1);
  }
};

}  // namespace

Sample sample_keys(exec::Call& call, Keys& keys, Bitmap where,
                   std::function<void()> const& meanwhile) {
  if (keys.row_count() < int64_t{2} * draws) return {.distinct = keys.row_count()};
  exec::Mailbox tallies(call, tally_count);
  exec::launch(call, {1, 0},
               DrawRows{keys.reader(), where,
                        static_cast<uint32_t>(std::min(keys.row_count(), most_rows) / draws),
                        tallies.words()});
  meanwhile();
  tallies.wait_for(tally_count);
  if (tallies[reserved_words] + tallies[long_texts] != 0) {
    keys.recover(tallies[long_texts] != 0 ? long_text : reserved_word);
    return sample_keys(call, keys, where, [] {});
  }

  double const drawn = std::max(static_cast<double>(tallies[live]), 1.0);
  auto const seen = [&](int times) {
    return static_cast<double>(tallies[at_least + times - 1] - tallies[at_least + times]);
  };
  Sample sample{.live_share = drawn / draws,
                .hot_share = 1 - (seen(1) + 2 * seen(2) + 3 * seen(3)) / drawn,
                .repeat_share = static_cast<double>(tallies[repeats]) / drawn};
  // Chao's estimate holds where the rare keys are equally rare. Then their counts are Poisson, and
  // 3 f1 f3 = 2 f2^2; a long tail makes the left side far greater.
  bool const has_few_unseen = seen(1) < drawn / 100;
  bool const is_even =
      seen(2) >= tuned(40, 5) && 3 * seen(1) * (seen(3) - 3) < 3 * seen(2) * seen(2);
  if (has_few_unseen || is_even) {
    double const unseen = seen(1) * seen(1) / (2 * seen(2) + 2);
    // Beside hot keys the rare ones tend to be uneven too, which makes the estimate low.
    sample.distinct = tallies[at_least] + static_cast<int64_t>(unseen * (1 + sample.hot_share));
  }
  return sample;
}

}  // namespace steppe::keys
