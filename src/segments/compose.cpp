#include "segments/compose.hpp"

#include "exec/bits.hpp"
#include "exec/launch.hpp"
#include "segments/each.hpp"

namespace steppe::segments {
namespace {

constexpr int group_segments = tuned(32, 3);

struct Exits {
  int32_t const* exits;
  int64_t segment_count;

  /// Takes `state` through a group of segments, with `visit(segment, state)` before each.
  template <class Visit>
  STEPPE_PORTABLE int32_t cross(int64_t group, int32_t state, Visit visit) const {
    int64_t const end = lesser((group + 1) * group_segments, segment_count);
    STEPPE_NO_UNROLL
    for (int64_t segment = group * group_segments; segment < end; ++segment) {
      visit(segment, state);
      state = exec::load(exits + state * segment_count + segment);
    }
    return state;
  }
};

struct ComposeGroup : Exits {
  exec::Divisor group_count;
  int32_t* group_exits;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    auto const at = group_count.divide(i);
    group_exits[i] =
        cross(at.remainder, static_cast<int32_t>(at.quotient), [](int64_t, int32_t) {});
  }
};

struct EnterGroup : Exits {
  int32_t const* group_entries;  ///< null for a single group
  int32_t* entries;

  STEPPE_PORTABLE void operator()(int64_t group) const {
    cross(group, group == 0 ? 0 : group_entries[group],
          [&](int64_t segment, int32_t state) { entries[segment] = state; });
  }
};

}  // namespace

Buffer compose(exec::Call const& call, int32_t const* exits, int64_t segment_count,
               int64_t state_count) {
  Exits const all{exits, segment_count};
  int64_t const groups = divide_up(segment_count, group_segments);
  constexpr int64_t group_bytes = 8 * group_segments;
  Buffer group_entries;
  if (groups > 1) {
    Buffer const group_exits = call.allocate(4 * groups * state_count);
    for_each_index(call, groups * state_count,
                   ComposeGroup{all, exec::Divisor(groups), exec::writable<int32_t>(group_exits)},
                   group_bytes);
    group_entries = compose(call, group_exits.data<int32_t>(), groups, state_count);
  }
  Buffer entries = call.allocate(4 * segment_count);
  for_each_index(call, groups,
                 EnterGroup{all, group_entries.data<int32_t>(), exec::writable<int32_t>(entries)},
                 group_bytes);
  return entries;
}

}  // namespace steppe::segments
