// From positions in characters to positions in bytes, within a row.
#pragma once

#include "strings/job.hpp"
#include "unicode/utf8.hpp"

namespace steppe::strings {

/// Positions near a row's ends are found in the text itself, so that the rest is never read. Any
/// others need `leads`.
struct Characters {
  static constexpr int near = tuned(64, 6);

  Chars chars;
  Marks leads{};

  /// Whether a position or a width needs `leads`.
  static bool is_far(Integer const& number) {
    auto const* const value = std::get_if<int64_t>(&number);
    if (value == nullptr) return true;
    return (*value > near && *value < beyond_any_row) ||
           (*value < -near && *value > -beyond_any_row);
  }

  static Owned<Characters> of(Job const& job, bool needs_leads) {
    if (!needs_leads) return {{job.chars}, {}};
    Owned<Marks> const leads = character_starts(job.call, job.chars);
    return {{job.chars, leads}, leads.storage};
  }

  /// Where character `index` starts. As in a slice, it may count from the end and is clamped.
  [[nodiscard]] STEPPE_PORTABLE int64_t position(Span row, int index) const {
    if (index == 0 || index <= -row.size()) return row.begin;
    if (index >= row.size()) return row.end;
    return index > 0 ? forward(row, index) : backward(row, -1 - index);
  }

  /// Where it ends.
  [[nodiscard]] STEPPE_PORTABLE int64_t position_after(Span row, int index) const {
    return index == -1 || index == beyond_any_row ? row.end : position(row, index + 1);
  }

  /// The characters of a row, or any number from `enough` up if it has that many.
  [[nodiscard]] STEPPE_PORTABLE int64_t count(Span row, int64_t enough) const {
    if (leads) return leads.count(row);
    if (row.size() >= 4 * enough) return enough;
    int found = 0;
    STEPPE_NO_UNROLL
    for (int64_t at = row.begin & -16; at < row.end && found < enough && row.size() > 0; at += 16) {
      found += exec::count_ones(leads_in_line(row, at));
    }
    return found;
  }

 private:
  /// For a line that has some of the row's bytes.
  [[nodiscard]] STEPPE_PORTABLE uint32_t leads_in_line(Span row, int64_t at) const {
    exec::Line const line = exec::load_around(reinterpret_cast<exec::Line const*>(chars.bytes + at),
                                              chars.bytes + greater(at, row.begin));
    return exec::top_bits<4>([&](int j) { return unicode::lead_flags(line.words[j]); }) &
           exec::low_bits(static_cast<int>(lesser<int64_t>(row.end - at, 16))) &
           ~exec::low_bits(static_cast<int>(row.begin - at));
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t forward(Span row, int skipped) const {
    if (leads) return leads.nth(row, skipped);
    // Valid text has the character by here.
    row.end = lesser(row.end, row.begin + 4 * int64_t{skipped} + 1);
    STEPPE_NO_UNROLL
    for (int64_t at = row.begin & -16; at < row.end; at += 16) {
      uint32_t const bits = leads_in_line(row, at);
      if (exec::count_ones(bits) > skipped) return at + exec::nth_one<16>(bits, skipped);
      skipped -= exec::count_ones(bits);
    }
    return row.end;
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t backward(Span row, int skipped) const {
    if (leads) return greater(leads.nth_last(row, skipped), row.begin);
    row.begin = greater(row.begin, row.end - 4 * int64_t{skipped} - 4);
    STEPPE_NO_UNROLL
    for (int64_t at = (row.end - 1) & -16; at + 16 > row.begin; at -= 16) {
      uint32_t const bits = leads_in_line(row, at);
      skipped -= exec::count_ones(bits);
      if (skipped < 0) return at + exec::nth_one<16>(bits, -1 - skipped);
    }
    return row.begin;
  }
};

}  // namespace steppe::strings
