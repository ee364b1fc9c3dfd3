// Team's phases for a block of 32-lane warps. team.hpp says what each one means.
//
// CUDA and the emulator both run this code. They differ only in `Hardware`, which supplies:
//
//     int lane()                       this lane's number in the block
//     void sync_block(), sync_warp()   barriers
//     uint32_t ballot(bool)            a bit from each lane of the warp
//     T warp_inclusive_sum(T)          T is a 32- or 64-bit integer
//     T warp_reduce(T, Combine)        the result reaches every lane
#pragma once

#include "exec/team.hpp"

namespace steppe::exec {

constexpr int warp_lanes = 32;

/// The shared memory through which a block's warps exchange their partial results.
struct Exchange {
  int64_t of_warp[32];
};

/// The phases that a warp and a block have in common.
template <class Hardware, int Lanes>
class LaneGroup {
 public:
  static constexpr int lanes = Lanes;

  template <class Act>
  STEPPE_PORTABLE void single(Act act) const {
    if (lane() == 0) act();
  }

  template <class Visit>
  STEPPE_PORTABLE void for_each(int count, Visit visit) const {
    STEPPE_NO_UNROLL
    for (int i = lane(); i < count; i += Lanes) visit(i);
  }

  template <int InFlight, class Fetch, class Use>
  STEPPE_PORTABLE void for_each(int count, Fetch fetch, Use use) const {
    for_each<InFlight>(count, fetch, [](int, auto item) { return item; }, use);
  }

  template <int InFlight, class Fetch, class Follow, class Use>
  STEPPE_PORTABLE void for_each(int count, Fetch fetch, Follow follow, Use use) const {
    STEPPE_NO_UNROLL
    for (int next = lane(); next < count; next += Lanes * InFlight) {
      int const first = opaque(next);
      // Fetching the last item again is cheaper than a branch around each fetch.
      auto const item = [&](int k) { return lesser(first + k * Lanes, count - 1); };
      decltype(fetch(0)) fetched[InFlight];
      decltype(follow(0, fetch(0))) followed[InFlight];
      STEPPE_UNROLL
      for (int k = 0; k < InFlight; ++k) fetched[k] = fetch(item(k));
      STEPPE_UNROLL
      for (int k = 0; k < InFlight; ++k) followed[k] = follow(item(k), fetched[k]);
      STEPPE_UNROLL
      for (int k = 0; k < InFlight; ++k) {
        if (k == 0 || first + k * Lanes < count) use(first + k * Lanes, followed[k]);
      }
    }
  }

  /// A warp takes `InFlight` neighbouring words, so that it emits them in one store.
  template <int InFlight, class Fetch, class Emit>
  STEPPE_PORTABLE void pack_bits(int first, int end, Fetch fetch, Emit emit) const {
    int const bit = lane() % warp_lanes;
    STEPPE_NO_UNROLL
    for (int start = (lane() - bit) * InFlight; start < end; start += Lanes * InFlight) {
      int const my_first = opaque(start + bit);
      decltype(fetch(0)) items[InFlight];
      STEPPE_UNROLL
      for (int k = 0; k < InFlight; ++k) {
        int const i = my_first + k * warp_lanes;
        items[k] = fetch(lesser(k == 0 ? greater(i, first) : i, end - 1));
      }
      uint32_t mine = 0;
      STEPPE_UNROLL
      for (int k = 0; k < InFlight; ++k) {
        uint32_t const word = Hardware::ballot(static_cast<bool>(items[k]));
        if (bit == k) mine = word;
      }
      int const my_start = start + bit * warp_lanes;
      mine &= low_bits(end - my_start) & ~low_bits(first - my_start);
      if (bit < InFlight && my_start < end) emit(my_start / warp_lanes, mine);
    }
  }

 protected:
  STEPPE_PORTABLE static int lane() { return static_cast<unsigned>(Hardware::lane()) % Lanes; }
};

template <class Hardware>
class WarpTeam : public LaneGroup<Hardware, warp_lanes> {
 public:
  STEPPE_PORTABLE void sync() const { Hardware::sync_warp(); }

  template <class T, class Combine>
  STEPPE_PORTABLE T reduce(T mine, Combine combine) const {
    return Hardware::warp_reduce(mine, combine);
  }

  template <class T>
  STEPPE_PORTABLE T sum(T mine) const {
    return reduce(mine, Sum{});
  }

  template <class T>
  STEPPE_PORTABLE T sum_before(T mine) const {
    return Hardware::warp_inclusive_sum(mine) - mine;
  }
};

template <class Hardware, int Lanes>
class BlockTeam : public LaneGroup<Hardware, Lanes> {
  static_assert(Lanes % warp_lanes == 0);
  static constexpr int warps = Lanes / warp_lanes;
  using LaneGroup<Hardware, Lanes>::lane;

 public:
  STEPPE_PORTABLE explicit BlockTeam(Exchange& exchange) : exchange_(exchange) {}

  STEPPE_PORTABLE void sync() const { Hardware::sync_block(); }

  template <class Visit>
  STEPPE_PORTABLE void for_each_warp(int count, Visit visit) const {
    STEPPE_NO_UNROLL
    for (int i = lane() / warp_lanes; i < count; i += warps) visit(WarpTeam<Hardware>{}, i);
  }

  template <class T, class Combine>
  STEPPE_PORTABLE T reduce(T mine, Combine combine) const {
    share(Hardware::warp_reduce(mine, combine));
    auto all = static_cast<T>(exchange_.of_warp[0]);
    STEPPE_UNROLL
    for (int warp = 1; warp < warps; ++warp) {
      all = combine(all, static_cast<T>(exchange_.of_warp[warp]));
    }
    return all;
  }

  template <class T>
  STEPPE_PORTABLE T sum(T mine) const {
    return reduce(mine, Sum{});
  }

  /// A lane takes `PerLane` neighbouring items, so that one warp scan serves them all.
  template <int PerLane, class Fetch, class Weigh, class Emit>
  STEPPE_PORTABLE auto scan(int count, Fetch fetch, Weigh weigh, Emit emit) const {
    using T = decltype(weigh(0, fetch(0)));
    T total = 0;
    STEPPE_NO_UNROLL
    for (int start = 0; start < count; start += Lanes * PerLane) {
      int const first = opaque(start + lane() * PerLane);
      decltype(fetch(0)) items[PerLane]{};
      if (first < count) {
        STEPPE_UNROLL
        for (int k = 0; k < PerLane; ++k) items[k] = fetch(lesser(first + k, count - 1));
      }
      T weights[PerLane];
      T mine = 0;
      STEPPE_UNROLL
      for (int k = 0; k < PerLane; ++k) {
        weights[k] = first + k < count ? weigh(first + k, items[k]) : T{0};
        mine += weights[k];
      }
      T const through_mine = Hardware::warp_inclusive_sum(mine);
      share(through_mine);
      T before = total + through_mine - mine;
      STEPPE_UNROLL
      for (int warp = 0; warp < warps; ++warp) {
        auto const of_warp = static_cast<T>(exchange_.of_warp[warp]);
        if (warp < lane() / warp_lanes) before += of_warp;
        total += of_warp;
      }
      STEPPE_UNROLL
      for (int k = 0; k < PerLane; ++k) {
        if (first + k < count) emit(first + k, items[k], before);
        before += weights[k];
      }
    }
    return total;
  }

  STEPPE_PORTABLE bool arrives_last(uint32_t* counter, uint32_t expected) const {
    sync();
    if (expected == 1) return true;
    if (lane() == 0) exchange_.of_warp[0] = arrive(counter, expected);
    sync();
    return exchange_.of_warp[0] != 0;
  }

 private:
  /// Shows all lanes the value that each warp's last lane holds.
  template <class T>
  STEPPE_PORTABLE void share(T value) const {
    sync();
    if (lane() % warp_lanes == warp_lanes - 1) {
      exchange_.of_warp[lane() / warp_lanes] = static_cast<int64_t>(value);
    }
    sync();
  }

  Exchange& exchange_;
};

}  // namespace steppe::exec
