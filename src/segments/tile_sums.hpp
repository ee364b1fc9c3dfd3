// Count, scan, write in two launches: the counting kernel also scans.
//
// A launch measures several series at once, such as the bytes of each string column, tile by tile.
// Each team publishes the size of its tile. The last team of a series to do so turns its sizes into
// starting positions, for the launch that writes, and posts its total and its largest tile to the
// host, which waits once for all series.
//
//     sizes 3 0 4 2   ->   starts 0 3 3 7 9, total 9, largest 4
//
// Cost: 8 bytes of scratch for each tile.
#pragma once

#include "exec/mailbox.hpp"
#include "exec/team.hpp"

namespace steppe::segments {

/// One series in a kernel.
struct Series {
  int64_t* starts;  ///< one for each tile, then the total
  int64_t* words;
  uint32_t* counter;
  int32_t tile_count;

  /// In the launch that counts: all lanes call this once, with the same `size`.
  template <class Team>
  STEPPE_PORTABLE void publish(Team team, int64_t tile, int64_t size) const {
    team.single([&] { starts[tile] = size; });
    finish(team, tile_count);
  }

  /// Instead of `publish`, where `team_count` teams have each put several sizes in `starts`.
  template <class Team>
  STEPPE_PORTABLE void finish(Team team, int team_count) const {
    if (!team.arrives_last(counter, team_count)) return;
    int64_t largest = 0;
    int64_t const total = team.template scan<6>(
        tile_count, [&](int i) { return exec::load_fresh(starts + i); },
        [](int, int64_t tile_size) { return tile_size; },
        [&](int i, int64_t tile_size, int64_t before) {
          starts[i] = before;
          largest = greater(largest, tile_size);
        });
    largest = team.reduce(largest, exec::Max{});
    team.single([&] {
      starts[tile_count] = total;
      exec::post(words, total);
      exec::post(words + 1, largest);
    });
  }

  /// In a later launch: the sum of the sizes before `tile`, which may be `tile_count`.
  [[nodiscard]] STEPPE_PORTABLE int64_t start(int64_t tile) const {
    return exec::load(starts + tile);
  }
};

/// All series, as a member of a kernel.
struct SeriesSet {
  int64_t* starts = nullptr;
  int64_t* words = nullptr;
  uint32_t* counters = nullptr;

  /// Series number `series`, whose `tile_count` tiles follow `tiles_before` of earlier series.
  [[nodiscard]] STEPPE_PORTABLE Series at(int64_t series, int64_t tiles_before,
                                          int64_t tile_count) const {
    return {starts + tiles_before + series, words + 2 * series, counters + series,
            static_cast<int32_t>(tile_count)};
  }
};

/// The host's side. Every series has at least one tile.
class TileSums {
 public:
  TileSums(exec::Call const& call, int64_t series_count, int64_t tiles_in_all)
      : starts_(call.allocate((tiles_in_all + series_count) * int64_t{sizeof(int64_t)})),
        mailbox_(call, 2 * series_count + 1),
        series_count_(series_count) {}

  [[nodiscard]] SeriesSet in_kernel() const {
    return {exec::writable<int64_t>(starts_), mailbox_.words(), mailbox_.counters()};
  }

  /// A word to which any team may `post_ahead`, before it publishes, to report bad input.
  [[nodiscard]] int64_t* alarm() const { return mailbox_.words() + 2 * series_count_; }

  void wait() { mailbox_.wait_for(2 * series_count_); }

  // After the wait:
  [[nodiscard]] int64_t total(int64_t series) const { return mailbox_[2 * series]; }
  [[nodiscard]] int64_t largest(int64_t series) const { return mailbox_[2 * series + 1]; }
  [[nodiscard]] bool is_alarmed() const { return *alarm() != exec::Mailbox::empty; }

 private:
  Buffer starts_;
  exec::Mailbox mailbox_;
  int64_t series_count_;
};

}  // namespace steppe::segments
