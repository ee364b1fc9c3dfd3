// The Two-Way search of Crochemore and Perrin (1991): linear time, and no table.
#pragma once

#include "exec/bits.hpp"
#include "segments/span.hpp"

namespace steppe::strings {

class TwoWay {
 public:
  /// For a needle that is not empty.
  STEPPE_PORTABLE explicit TwoWay(segments::Run needle)
      : needle_(reinterpret_cast<uint8_t const*>(needle.bytes)), size_(needle.size) {
    Suffix const ascending = greatest_suffix(0);
    Suffix const descending = greatest_suffix(255);
    right_ = ascending.start > descending.start ? ascending : descending;
    is_periodic_ = exec::same_bytes(needle.bytes, needle.bytes + right_.period, right_.start);
    if (!is_periodic_) right_.period = greater(right_.start, size_ - right_.start) + 1;
  }

  /// `found(position)` for each of `starts` at which the needle is in `text`, which has room for
  /// it.
  template <class Found>
  STEPPE_PORTABLE void search(std::byte const* text, segments::Span starts, Found found) const {
    int known = 0;  // bytes at the start that match already
    for (int64_t at = starts.begin; at < starts.end;) {
      auto const agrees = [&](int i) {
        return exec::load(needle_ + i) ==
               exec::load(reinterpret_cast<uint8_t const*>(text) + at + i);
      };
      int i = greater(right_.start, known);
      while (i < size_ && agrees(i)) ++i;
      if (i < size_) {
        at += i - right_.start + 1;
        known = 0;
        continue;
      }
      for (i = right_.start; i > known && agrees(i - 1);) --i;
      if (i <= known) found(at);
      at += right_.period;
      known = is_periodic_ ? size_ - right_.period : 0;
    }
  }

 private:
  struct Suffix {
    int start;
    int period;
  };

  /// In the order of the bytes XOR `flip`.
  [[nodiscard]] STEPPE_PORTABLE Suffix greatest_suffix(int flip) const {
    Suffix best{0, 1};
    for (int rival = 1, agreed = 0; agreed < size_ - rival;) {
      int const order = (needle_[rival + agreed] ^ flip) - (needle_[best.start + agreed] ^ flip);
      ++agreed;
      if (order == 0 && agreed < best.period) continue;
      if (order > 0) {
        best = {rival++, 1};
      } else {
        rival += agreed;
        if (order < 0) best.period = rival - best.start;
      }
      agreed = 0;
    }
    return best;
  }

  uint8_t const* needle_;
  int size_;
  Suffix right_{};
  bool is_periodic_;
};

}  // namespace steppe::strings
