// The pairs of texts whose edit distances are wanted. myers.hpp has the method.
//
// A lane takes a whole pair if the shorter text is short, or the band narrow (edit_distance.cpp).
// Other pairs are shared among lanes (edit_squares.cpp).
#pragma once

#include "exec/host_vectors.hpp"
#include "exec/launch.hpp"
#include "text/myers.hpp"
#include "text/tokens.hpp"

namespace steppe::text {

/// The most columns that one lane crosses in full. A square has half as many.
STEPPE_PORTABLE constexpr int lane_columns(bool is_host) {
  return is_host ? tuned(4096, 512) : tuned(256, 128);
}

/// One side of the pairs.
struct Operand {
  Chars chars;
  Rows rows;  ///< without offsets, each is all of `chars`
  Marks leads;

  [[nodiscard]] STEPPE_PORTABLE Span span(int64_t row) const {
    return rows.offsets != nullptr ? rows[row] : Span{chars};
  }

  [[nodiscard]] STEPPE_PORTABLE CodeReader reader(Span span) const {
    return {reinterpret_cast<uint8_t const*>(chars.bytes) + span.end,
            static_cast<int32_t>(-span.size())};
  }

  /// From the character that has `skipped` others before it.
  [[nodiscard]] STEPPE_PORTABLE CodeReader reader(Span span, int skipped) const {
    return reader({leads.nth(span, skipped), span.end});
  }

  [[nodiscard]] STEPPE_PORTABLE bool is_in_character(Span span, int64_t position) const {
    return position < span.end && !leads[position];
  }
};

/// A pair, without what its texts have in common at their ends.
struct Problem {
  Span longer;
  Span shorter;
  Band band;
  int32_t longer_side;
};

struct Pairs {
  Operand sides[2];
  Bitmap validity;
  int32_t limit;
  int64_t count;
  /// Until a pair in squares is solved, its distance is minus the number of its lanes.
  int32_t* distances;
  /// In a matrix, pair `a * rows + b` is of rows a and b.
  bool is_matrix = false;
  exec::Divisor row_count{1};
  /// Another kernel solves a matrix's pairs of two rows that have at most this many characters.
  int32_t short_length = 0;

  /// Of a matrix.
  [[nodiscard]] STEPPE_PORTABLE int64_t length_of(int64_t row) const {
    return validity[row] ? sides[0].leads.count(sides[0].span(row)) : 0;
  }

  /// Whether another pair or kernel stores the distance.
  [[nodiscard]] STEPPE_PORTABLE bool is_left_out(int64_t pair) const {
    if (!is_matrix) return false;
    auto const at = row_count.divide(pair);
    return at.quotient > at.remainder ||
           greater(length_of(at.quotient), length_of(at.remainder)) <= short_length;
  }

  [[nodiscard]] STEPPE_PORTABLE Problem problem(int64_t pair) const {
    auto const at = is_matrix ? row_count.divide(pair) : exec::Divisor::Result{pair, pair};
    if (!validity[at.quotient] || !validity[at.remainder]) return {};
    Span a = sides[0].span(at.quotient);
    Span b = sides[1].span(at.remainder);
    trim(a, b);
    auto const in_a = static_cast<int32_t>(sides[0].leads.count(a));
    auto const in_b = static_cast<int32_t>(sides[1].leads.count(b));
    if (in_a >= in_b) return {a, b, {in_a, in_b, lesser(limit, in_a)}, 0};
    return {b, a, {in_b, in_a, lesser(limit, in_b)}, 1};
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t capped(int64_t distance) const {
    return static_cast<int32_t>(lesser(distance, int64_t{limit} + 1));
  }

  STEPPE_PORTABLE void store(int64_t pair, int64_t distance) const {
    distances[pair] = capped(distance);
    if (!is_matrix) return;
    auto const at = row_count.divide(pair);
    distances[at.remainder * sides[0].rows.count + at.quotient] = capped(distance);
  }

 private:
  STEPPE_PORTABLE void trim(Span& a, Span& b) const {
    auto const difference = [&](int64_t in_a, int64_t in_b, int count) {
      return exec::load_bytes(sides[0].chars.bytes + in_a, count) ^
             exec::load_bytes(sides[1].chars.bytes + in_b, count);
    };
    auto const most = static_cast<int>(lesser(a.size(), b.size()));
    int head = 0;
    for (uint32_t bits = 0; bits == 0 && head < most;) {
      int const count = lesser(most - head, 4);
      bits = difference(a.begin + head, b.begin + head, count);
      head += bits == 0 ? count : exec::lowest_one(bits) / 8;
    }
    while (head > 0 && (sides[0].is_in_character(a, a.begin + head) ||
                        sides[1].is_in_character(b, b.begin + head))) {
      --head;
    }
    int tail = 0;
    for (uint32_t bits = 0; bits == 0 && head + tail < most;) {
      int const count = lesser(most - head - tail, 4);
      bits = difference(a.end - tail - count, b.end - tail - count, count);
      tail += bits == 0 ? count : count - 1 - exec::highest_one(bits) / 8;
    }
    while (sides[0].is_in_character(a, a.end - tail)) --tail;
    a = {a.begin + head, a.end - tail};
    b = {b.begin + head, b.end - tail};
  }
};

/// `work.run<Team>(i)` for each i. Steps are long, so threads take fewer than a GPU's team.
template <class Work>
struct EachStep {
  static constexpr exec::Shape shape{.lanes = tuned(128, 32)};
  struct Scratch {};

  Work work;
  int64_t count;
  int tile_size;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    exec::with_host_vectors([&] {
      team.for_each(static_cast<int>(lesser<int64_t>(count - tile * tile_size, tile_size)),
                    [&](int k) { work.template run<Team>(tile * tile_size + k); });
    });
  }
};

template <class Work>
void for_each_step(exec::Call const& call, int64_t count, int64_t bytes, Work const& work) {
  constexpr int lanes = EachStep<Work>::shape.lanes;
  auto const tile_size = static_cast<int>(
      call.device().is_host() ? clamped<int64_t>(count / exec::saturating_tiles, 1, lanes) : lanes);
  // Each byte meets many others.
  exec::launch(call, {divide_up(count, tile_size), 64 * bytes},
               EachStep<Work>{work, count, tile_size});
}

Owned<Operand> operand_of(exec::Call const& call, Chars chars, Rows rows);

/// Stores the distances that are not left out. `bytes` of input and result bound the scratch.
void solve(exec::Call const& call, Pairs const& pairs, int64_t bytes);

/// The same for the pairs that `solve` has found too large for a lane.
void solve_in_squares(exec::Call const& call, Pairs const& pairs, int64_t bytes);

}  // namespace steppe::text
