// A Team is the lanes that work on one tile: a thread block on a GPU, one thread on the CPU.
//
// A kernel is a run of phases over logical items. It never asks which lane it is:
//
//     int64_t bytes = 0;                                    // each lane has its own
//     team.for_each(rows, [&](int row) { bytes += length[row]; });
//     bytes = team.sum(bytes);                              // now all agree
//
// All lanes must make the same calls with the same counts. What one phase writes to scratch, the
// next may read only after `sync`. SerialTeam below is the CPU's team and the plain statement of
// what each phase means; BlockTeam gives the same results with many lanes.
#pragma once

#include "exec/intrinsics.hpp"

namespace steppe::exec {

struct Sum {
  template <class T>
  STEPPE_PORTABLE T operator()(T a, T b) const {
    return a + b;
  }
};

struct Min {
  template <class T>
  STEPPE_PORTABLE T operator()(T a, T b) const {
    return lesser(a, b);
  }
};

struct Max {
  template <class T>
  STEPPE_PORTABLE T operator()(T a, T b) const {
    return greater(a, b);
  }
};

class SerialTeam {
 public:
  static constexpr int lanes = 1;

  /// Makes the team's writes so far visible to all its lanes.
  STEPPE_PORTABLE void sync() const {}

  /// Runs `act()` on one lane.
  template <class Act>
  STEPPE_PORTABLE void single(Act act) const {
    act();
  }

  /// `visit(i)` for each i in [0, count). A lane sees its items in ascending order.
  template <class Visit>
  STEPPE_PORTABLE void for_each(int count, Visit visit) const {
    for (int i = 0; i < count; ++i) visit(i);
  }

  /// `use(i, fetch(i))` for each i, with up to `InFlight` fetches issued by a lane before its first
  /// use. An item may be fetched again after its use, so a phase must not update in place. A fetch
  /// should only load, and not branch: any arithmetic on what it loads would stall the next.
  template <int InFlight, class Fetch, class Use>
  STEPPE_PORTABLE void for_each(int count, Fetch fetch, Use use) const {
    for (int i = 0; i < count; ++i) use(i, fetch(i));
  }

  /// The same with two loads in a row: `use(i, follow(i, fetch(i)))`.
  template <int InFlight, class Fetch, class Follow, class Use>
  STEPPE_PORTABLE void for_each(int count, Fetch fetch, Follow follow, Use use) const {
    for (int i = 0; i < count; ++i) use(i, follow(i, fetch(i)));
  }

  /// `visit(warp, i)` for each i, where `warp` is a team of some of the lanes. It has every phase
  /// but `scan` and `arrives_last`. For many jobs that are each too small for the whole team.
  template <class Visit>
  STEPPE_PORTABLE void for_each_warp(int count, Visit visit) const {
    for (int i = 0; i < count; ++i) visit(*this, i);
  }

  /// Combines one 32- or 64-bit integer from each lane, and gives all lanes the result.
  template <class T, class Combine>
  STEPPE_PORTABLE T reduce(T mine, Combine /*combine*/) const {
    return mine;
  }

  template <class T>
  STEPPE_PORTABLE T sum(T mine) const {
    return mine;
  }

  /// Only in a warp: the sum of `mine` over the lanes that take earlier items.
  template <class T>
  STEPPE_PORTABLE T sum_before(T /*mine*/) const {
    return 0;
  }

  /// An exclusive prefix sum. With item = `fetch(i)`, calls `emit(i, item, before)`, where `before`
  /// is the sum of the integer `weigh(j, item j)` over j < i. Returns the sum over all items.
  /// A lane holds `PerLane` items at a time. `emit` may overwrite what earlier fetches read.
  template <int PerLane, class Fetch, class Weigh, class Emit>
  STEPPE_PORTABLE auto scan(int count, Fetch fetch, Weigh weigh, Emit emit) const {
    decltype(weigh(0, fetch(0))) total = 0;
    for (int i = 0; i < count; ++i) {
      auto const item = fetch(i);
      auto const weight = weigh(i, item);
      emit(i, item, total);
      total += weight;
    }
    return total;
  }

  /// Packs `bool(fetch(i))` for each i in [first, end) into bit i mod 32 of word i / 32, and calls
  /// `emit(word number, word)` once for each word. `first` is below 32 and `end`; other bits
  /// are zero.
  template <int InFlight, class Fetch, class Emit>
  STEPPE_PORTABLE void pack_bits(int first, int end, Fetch fetch, Emit emit) const {
    for (int start = 0; start < end; start += 32) {
      uint32_t word = 0;
      for (int i = lesser(start + 32, end); i-- > greater(start, first);) {
        word = word * 2 + static_cast<uint32_t>(static_cast<bool>(fetch(i)));
      }
      emit(start / 32, word << greater(first - start, 0));
    }
  }

  /// True for the last of `expected` teams to call this with `counter`, a Mailbox counter. That
  /// team may `load_fresh` all that the others wrote before.
  STEPPE_PORTABLE bool arrives_last(uint32_t* counter, uint32_t expected) const {
    return expected == 1 || arrive(counter, expected);
  }
};

}  // namespace steppe::exec
