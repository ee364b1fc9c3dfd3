// Prefix sums of doubles in scratch, where Team::scan takes only integers.
#pragma once

#include "exec/block_team.hpp"

namespace steppe::exec {

/// Replaces each of `values` by its sum with all before it, for a team or a warp. If none is
/// negative the sums never fall, however they round. Ends with a `sync`.
///
///     running_sums([1, 2, 3]) == [1, 3, 6]
template <class Team>
STEPPE_PORTABLE void running_sums(Team team, double* values, int count) {
  // An odd length keeps the chunks in different banks.
  int const length = divide_up(count, lesser(+Team::lanes, +warp_lanes)) | 1;
  int const chunks = divide_up(count, length);
  auto const last_of = [&](int chunk) { return lesser((chunk + 1) * length, count) - 1; };
  team.for_each(chunks, [&](int chunk) {
    double sum = 0;
    for (int i = chunk * length; i <= last_of(chunk); ++i) values[i] = sum += values[i];
  });
  team.sync();
  if (chunks <= 1) return;
  team.single([&] {
    double sum = 0;
    for (int chunk = 0; chunk < chunks; ++chunk) {
      values[last_of(chunk)] = sum += values[last_of(chunk)];
    }
  });
  team.sync();
  team.for_each(chunks - 1, [&](int previous) {
    double const before = values[last_of(previous)];
    for (int i = last_of(previous) + 1; i < last_of(previous + 1); ++i) values[i] += before;
  });
  team.sync();
}

/// The sum of one double from each lane, which all lanes get.
template <class Team>
STEPPE_PORTABLE double sum_doubles(Team team, double mine) {
  return std::bit_cast<double>(team.reduce(std::bit_cast<int64_t>(mine), [](int64_t a, int64_t b) {
    return std::bit_cast<int64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
  }));
}

}  // namespace steppe::exec
