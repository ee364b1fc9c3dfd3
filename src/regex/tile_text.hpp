// A tile of text in scratch, for lanes that each read a run of it.
//
// Were such lanes to read global memory, each load of a warp would touch 32 cache lines for 16
// bytes of each. Here the team fetches whole lines, all at once, and a lane then reads its run in
// scratch.
#pragma once

#include "strings/chars.hpp"

namespace steppe::regex {

/// Holds `Count` chunks and the word after them. A lane's run is four chunks.
template <int Count>
class TileText {
 public:
  /// As `Chars`, but for the word before a chunk.
  struct View {
    exec::Line const* lines;
    int64_t first;

    [[nodiscard]] STEPPE_PORTABLE exec::Chunk chunk(int64_t i) const {
      auto const line = 2 * static_cast<uint32_t>(i - first);
      exec::Line const low = lines[place_of(line)];
      exec::Line const high = lines[place_of(line) + 1];
      return {{0, low.words[0], low.words[1], low.words[2], low.words[3], high.words[0],
               high.words[1], high.words[2], high.words[3], lines[place_of(line + 2)].words[0]}};
    }

    STEPPE_PORTABLE void prefetch(int64_t /*i*/) const {}
  };

  /// The chunks from `first`, which may lie outside the text. The team must `sync` before it reads.
  template <class Team>
  STEPPE_PORTABLE View stage(Team team, strings::Chars const& chars, int64_t first) {
    if (first > 0 && (first + Count + 1) * exec::chunk_bytes <= chars.end) {
      auto const* const from = reinterpret_cast<exec::Line const*>(chars.bytes) + 2 * first;
      team.template for_each<divide_up(line_count, Team::lanes)>(
          line_count, [&](int i) { return exec::load_once(from + i); },
          [&](int i, exec::Line line) { lines_[place_of(i)] = line; });
    } else {
      team.for_each(line_count / 2, [&](int i) {
        exec::Chunk const chunk = chars.chunk(first + i);
        lines_[place_of(2 * i)] = {{chunk[0], chunk[1], chunk[2], chunk[3]}};
        lines_[place_of(2 * i + 1)] = {{chunk[4], chunk[5], chunk[6], chunk[7]}};
      });
    }
    return {lines_, first};
  }

 private:
  static constexpr int line_count = 2 * (Count + 1);

  /// A gap after each run puts those of neighbouring lanes in different banks.
  STEPPE_PORTABLE static constexpr uint32_t place_of(uint32_t line) { return line + line / 8; }

  exec::Line lines_[line_count + line_count / 8];
};

}  // namespace steppe::regex
