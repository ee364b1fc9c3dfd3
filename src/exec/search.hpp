// A search through global memory by a whole team, which waits for three loads and not for twenty.
#pragma once

#include "exec/team.hpp"

namespace steppe::exec {

/// As `last_where`, with all lanes making the same call.
template <class Team, class Predicate>
STEPPE_PORTABLE int64_t search_together(Team team, int64_t count, Predicate holds) {
  constexpr int ways = greater(lesser(+Team::lanes, 128), 2);
  int64_t found = 0;
  while (count > 1) {
    int64_t const step = divide_up(count, ways);
    int passed = 0;
    team.for_each(ways - 1, [&](int i) {
      if ((i + 1) * step < count && holds(found + (i + 1) * step)) ++passed;
    });
    int64_t const skipped = team.sum(passed) * step;
    found += skipped;
    count = lesser(step, count - skipped);
  }
  return found;
}

}  // namespace steppe::exec
