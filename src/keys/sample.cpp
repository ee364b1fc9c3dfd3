#include "keys/sample.hpp"

#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "keys/table.hpp"

namespace steppe::keys {
namespace {

/// Tells up to about 200,000 evenly spread keys, and takes one team 10 µs on an H100.
constexpr int draws = tuned(4096, 100);

/// The words that the kernel posts. Word `at_least + n` counts the keys drawn more than n times.
enum Tally : uint8_t { live, repeats, troubles, at_least, tally_count = at_least + 4 };

struct DrawRows {
  static constexpr exec::Shape shape{.lanes = tuned(1024, 64), .resident_teams = 1};
  static constexpr int slots = 2 * draws;
  struct Scratch {
    uint32_t hashes[slots];
    uint32_t counts[slots];
    uint32_t tallies[tally_count];
  };

  Reader reader;
  Bitmap where;
  int64_t row_count;
  int64_t* words;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t /*tile*/, Scratch& scratch) const {
    team.for_each(slots, [&](int slot) { scratch.hashes[slot] = scratch.counts[slot] = 0; });
    team.for_each(tally_count, [&](int tally) { scratch.tallies[tally] = 0; });
    team.sync();
    auto const tally = [&](int which) {
      exec::atomic_add<exec::InScratch>(scratch.tallies + which, 1);
    };
    uint32_t trouble = 0;
    int64_t const stride = row_count / draws;
    team.for_each(draws, [&](int draw) {
      // One pair of neighbours from each stretch, at a random place so that no period hides a key.
      int64_t const row = row_count * draw / draws + scaled(mix(draw + 1) >> 32, stride - 1);
      exec::Batch<2> const pair{row, 1};
      auto const hashes =
          reader.is_hashed() ? reader.hashes(pair, trouble) : reader.words<false>(pair, trouble);
      if (!where[row]) return;
      tally(live);
      if (hashes[0] == hashes[1]) tally(repeats);
      uint32_t const earlier = count(static_cast<uint32_t>(hashes[0] >> 32) | 1, scratch);
      if (earlier < tally_count - at_least) tally(at_least + static_cast<int>(earlier));
    });
    if (trouble != 0) exec::atomic_or(scratch.tallies + troubles, trouble);
    team.sync();
    team.for_each(tally_count,
                  [&](int which) { exec::post(words + which, scratch.tallies[which]); });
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

Sample sample_keys(exec::Call& call, Keys& keys, Bitmap where) {
  if (keys.row_count() < int64_t{2} * draws) return {.distinct = keys.row_count()};
  exec::Mailbox tallies(call, tally_count);
  exec::launch(call, {1, 0}, DrawRows{keys.reader(), where, keys.row_count(), tallies.words()});
  tallies.wait_for(tally_count);
  if (tallies[troubles] != 0) {
    keys.recover(static_cast<uint32_t>(tallies[troubles]));
    return sample_keys(call, keys, where);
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
    sample.distinct =
        tallies[at_least] + static_cast<int64_t>(seen(1) * seen(1) / (2 * seen(2) + 2));
  }
  return sample;
}

}  // namespace steppe::keys
