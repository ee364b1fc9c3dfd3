#include "exec/clear.hpp"

#include "exec/launch.hpp"

namespace steppe::exec {
namespace {

struct Clear {
  static constexpr Shape shape{.resident_teams = 8};
  static constexpr int tile_lines = tuned(2048, 100);
  struct Scratch {};

  Line* lines;
  int64_t line_count;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_lines;
    team.for_each(static_cast<int>(lesser<int64_t>(line_count - first, tile_lines)),
                  [&](int i) { lines[first + i] = {}; });
  }
};

}  // namespace

void clear(Call const& call, Buffer const& buffer) {
  int64_t const lines = divide_up(buffer.size(), int64_t{sizeof(Line)});
  launch(call, {divide_up(lines, Clear::tile_lines), buffer.size()},
         Clear{writable<Line>(buffer), lines});
}

}  // namespace steppe::exec
