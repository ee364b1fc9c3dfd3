#include "column/byte_mask.hpp"

#include "column/bitmap.hpp"
#include "exec/launch.hpp"

namespace steppe {
namespace {

struct PackBytes {
  static constexpr exec::Shape shape{.resident_teams = 8};
  static constexpr int tile_rows = tuned(16384, 256);
  struct Scratch {};

  std::byte const* bytes;
  uint32_t* words;
  int64_t row_count;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_rows;
    auto const rows = static_cast<int>(lesser<int64_t>(row_count - first, tile_rows));
    team.for_each(divide_up(rows, 32), [&](int word) {
      words[first / 32 + word] =
          nonzero_bytes(bytes + first + word * 32, lesser(rows - word * 32, 32));
    });
  }
};

}  // namespace

Buffer pack_bytes(exec::Call const& call, std::byte const* bytes, int64_t count) {
  Buffer bits = call.allocate(bitmap_bytes(count));
  exec::launch(call, {divide_up(count, PackBytes::tile_rows), count},
               PackBytes{bytes, exec::writable<uint32_t>(bits), count});
  return bits;
}

}  // namespace steppe
