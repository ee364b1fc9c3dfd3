// The Rewrite engine: copies the stream through an edit (edits.hpp).
//
//     text     a , b | , c      hits on the commas, replaced by "--"
//     output   a - - b | - - c
//
// A lane takes a chunk, whose place in the output the edit knows, and packs what stays of it into
// the team's Window. Rows play no part: their new offsets are the positions of their old ones.
// `Bytes` may change the bytes that stay. It is a rule as for Mark, that returns a Chunk.
//
// Cost: one read of the text and one write, up to four launches, and one wait for the size.
#pragma once

#include "strings/edits.hpp"
#include "strings/job.hpp"
#include "strings/mark.hpp"

namespace steppe::strings {

struct SameBytes {
  Chars chars;

  STEPPE_PORTABLE Chunk operator()(int64_t i) const { return chars.chunk(i); }
};

namespace detail {

template <class Edit, class Bytes>
struct RewriteTiles {
  static constexpr exec::Shape shape{.resident_teams = Edit::inserts ? 4 : 5};
  static constexpr int tile_chunks = segments::window_bytes / chunk_bytes;
  using Source = std::conditional_t<Edit::inserts, segments::Runs, segments::NoPieces>;
  struct Scratch {
    segments::WindowScratch<Source> window;
    Staged<Bytes> staged;
  };

  Edit edit;
  Bytes bytes;
  int64_t chunk_count;
  segments::Cut const* cuts;  ///< only an edit that inserts needs them to bound a tile's output
  std::byte* output;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    segments::Tile const tile = tile_at(team, number);
    Source const source{};
    segments::Window<Team, Source> const window(team, scratch.window, source, output, tile.bytes);
    scratch.staged.stage(team, bytes);
    team.sync();
    for_each_chunk(
        team, bytes, tile.units.begin, static_cast<int>(tile.units.size()), [&](int64_t i) {
          Chunk const chunk = scratch.staged(bytes, i);
          Step const step = edit.step(i);
          int64_t const first = i * chunk_bytes;
          window.template put_kept<Edit::inserts>(step.position, chunk, step.kept, step.hits,
                                                  [&](int bit) { return edit.size(first + bit); });
          if constexpr (Edit::inserts) {
            int64_t inserted = step.position;
            exec::for_each_one(step.hits, [&](int bit) {
              int const kept = exec::count_ones(step.kept & exec::low_bits(bit));
              inserted += edit.insert(first + bit, inserted + kept, window);
            });
          }
        });
    window.finish(team, edit.puts_pieces());
  }

  template <class Team>
  STEPPE_PORTABLE segments::Tile tile_at(Team team, int64_t number) const {
    if constexpr (Edit::inserts) return segments::Tile::between(cuts, number);
    Span const chunks{number * tile_chunks, lesser((number + 1) * tile_chunks, chunk_count)};
    if constexpr (Team::lanes > 1) {
      team.for_each(lesser(static_cast<int>(chunks.size()), +Team::lanes),
                    [&](int k) { bytes.chars.prefetch(chunks.begin + k); });
    }
    int64_t const end = lesser(chunks.end * chunk_bytes, bytes.chars.end);
    return {chunks, {edit.position(chunks.begin * chunk_bytes), edit.position(end)}};
  }
};

template <class Edit>
struct ChunkStart {
  Edit edit;

  STEPPE_PORTABLE int64_t operator()(int64_t i) const { return edit.position(i * chunk_bytes); }
};

template <class Edit>
struct NewOffset {
  Edit edit;
  Rows rows;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    return edit.position_between(rows.start(row));
  }
};

/// One more than the size of the output, or 0 if there is no hit.
template <class Edit>
struct OutputSize {
  Edit edit;
  int64_t end;

  STEPPE_PORTABLE int64_t operator()(int64_t /*only*/) const {
    int64_t const hits = edit.hits.rank(end);
    if constexpr (requires { edit.replacement; }) {
      if (hits > segments::too_many_bytes / (int64_t{edit.replacement.size} + 1)) {
        return segments::too_many_bytes + 1;
      }
    }
    return hits == 0 ? 0 : edit.position_between(end) + 1;
  }
};

}  // namespace detail

/// The bytes that `edit` leaves, or nothing if it has no hit. Waits for them.
template <class Edit>
std::optional<int64_t> output_size(Job const& job, Edit const& edit) {
  int64_t const size =
      segments::greatest(job.call, 1, detail::OutputSize<Edit>{edit, job.chars.end}) - 1;
  segments::check_size(job.call, size);
  return size < 0 ? std::nullopt : std::optional(size);
}

/// The `size` bytes of output.
template <class Edit, class Bytes>
Buffer rewrite_bytes(Job const& job, Edit const& edit, Bytes const& bytes, int64_t size) {
  using Kernel = detail::RewriteTiles<Edit, Bytes>;
  int64_t const chunks = job.chars.end / chunk_bytes + 1;
  std::optional<segments::Tiling> tiling;
  if constexpr (Edit::inserts) {
    // With this weight, a tile whose size changes little has a chunk for each lane.
    tiling.emplace(job.call, detail::ChunkStart<Edit>{edit}, chunks, size, chunk_bytes + 1,
                   segments::window_bytes);
  }
  Buffer output = job.call.allocate(size);
  exec::launch(job.call,
               {tiling ? tiling->tile_count : divide_up(chunks, Kernel::tile_chunks),
                job.chars.size() + size},
               Kernel{edit, bytes, chunks, tiling ? tiling->cuts.data<segments::Cut>() : nullptr,
                      exec::writable(output)});
  return output;
}

template <class Edit, class Bytes>
Column rewrite(Job& job, Edit const& edit, Bytes const& bytes) {
  std::optional<int64_t> const changed = output_size(job, edit);
  if (!changed && std::is_same_v<Bytes, SameBytes>) return job.unchanged();
  int64_t const size = changed.value_or(job.chars.size());
  Type const type = job.text_type(size);
  Buffer const offsets = segments::map_to_integers(
      job.call, job.rows.count + 1, type.offset_width(), detail::NewOffset<Edit>{edit, job.rows});
  return job.text(type, offsets, rewrite_bytes(job, edit, bytes, size));
}

/// For hits that differ: see UnevenEdit.
template <class Rule, class Bytes>
Column substitute(Job& job, Marks hits, Rule const& rule, Bytes const& bytes) {
  return rewrite<UnevenEdit<Rule>>(job, uneven_edit(job.call, job.chars, hits, rule), bytes);
}

// These are compiled once, in rewrite.cpp.

/// Replaces the `length` bytes at each hit.
Column replace_hits(Job& job, Marks hits, int32_t length, std::string_view replacement);

/// The bytes that `edit` leaves.
Buffer remaining_bytes(Job const& job, Removal const& edit, int64_t size);

}  // namespace steppe::strings
