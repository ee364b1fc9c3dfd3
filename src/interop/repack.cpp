#include "interop/repack.hpp"

#include "exec/launch.hpp"

namespace steppe::interop {
namespace {

constexpr int tile_rows = tuned(4096, 96);
constexpr int loads_in_flight = 4;

/// Calls `Step::run` for each tile of `count` rows.
template <class Step>
struct Tiled {
  static constexpr exec::Shape shape{};
  struct Scratch {};

  Step step;
  int64_t count;
  void* out;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch&) const {
    int64_t const first = tile * tile_rows;
    step.run(team, first, static_cast<int>(lesser<int64_t>(tile_rows, count - first)), out);
  }
};

template <class Step>
Buffer fill(exec::Call const& call, int64_t count, int64_t bytes, Step step) {
  Buffer out = call.allocate(bytes);
  exec::launch(call, {.tiles = divide_up(count, tile_rows), .bytes = count + bytes},
               Tiled<Step>{step, count, exec::writable(out)});
  return out;
}

struct PackValues {
  Strided from;

  template <class Team>
  STEPPE_PORTABLE void run(Team team, int64_t first, int rows, void* out) const {
    team.template for_each<loads_in_flight>(
        rows, [&](int i) { return from.values[(first + i) * from.stride]; },
        [&](int i, int64_t value) { store_integer(out, from.values.width, first + i, value); });
  }
};

struct UnpackBits {
  Bitmap bits;

  template <class Team>
  STEPPE_PORTABLE void run(Team team, int64_t first, int rows, void* out) const {
    team.template for_each<loads_in_flight>(
        rows, [&](int i) { return bits.fetch(first + i); },
        [&](int i, FetchedBit bit) { store_integer(out, 1, first + i, bit ? 1 : 0); });
  }
};

}  // namespace

Buffer pack_values(exec::Call const& call, Strided from) {
  return fill(call, from.count, from.count * from.values.width, PackValues{from});
}

Buffer unpack_bits(exec::Call const& call, Bitmap bits, int64_t count) {
  return fill(call, count, count, UnpackBits{bits});
}

}  // namespace steppe::interop
