// What the ways to split have in common.
//
// The cells of a table, column after column, are the items of one long column, of which the table's
// are slices. So the launches do not grow with the columns.
#pragma once

#include "strings/results.hpp"

namespace steppe::strings {

/// Returns the limit on the splits in a row.
int32_t check_split(Job const& job, SplitOptions const& options);

/// "0", "1" and so on, at least one. Throws OverflowError if there are too many.
std::vector<std::string> numbered_columns(Job const& job, int64_t most_pieces);

/// Gives a null cell.
constexpr Span no_piece{1, 0};

/// The ends of the first pieces of a short row, worked out once so that its cells need not.
struct Sketch {
  static constexpr int pieces = 4;
  static constexpr int most_row_bytes = tuned(64, 20);
  static constexpr uint32_t absent = 127;

  /// With its top bit set, seven bits for each end. Without, it is a row's own to interpret.
  uint32_t word = ~0U;

  [[nodiscard]] STEPPE_PORTABLE bool is_drawn() const { return word >> 31 != 0; }
  [[nodiscard]] STEPPE_PORTABLE int end(int number) const {
    return static_cast<int>(word >> 7 * number & absent);
  }
  STEPPE_PORTABLE void set_end(int number, int end) { word ^= (absent ^ end) << 7 * number; }
};

struct Sketches {
  Sketch const* of_rows = nullptr;
  int32_t gap = 0;  ///< from the end of a piece to the start of the next
};

/// `Pieces` has `piece(row, its span, number)`, a span of the input.
template <class Pieces>
struct Cells : ValidRows {
  struct Item : Run {
    bool is_valid;
  };

  Pieces pieces;
  Sketches sketches;
  exec::Divisor row_count;
  segments::Stripes stripes;

  STEPPE_PORTABLE void prefetch(int64_t i) const {
    int64_t const row = row_count.divide(i).remainder;
    if (sketches.of_rows != nullptr) exec::prefetch(sketches.of_rows + row);
  }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    auto const at = row_count.divide(i);
    int64_t const row = at.remainder;
    auto const number = static_cast<int>(at.quotient);
    Sketch const sketch = sketches.of_rows != nullptr && number < Sketch::pieces
                              ? exec::load(sketches.of_rows + row)
                              : Sketch{0};
    if (!sketch.is_drawn()) return in_full(*this, row, number);
    int const end = sketch.end(number);
    int const begin = number == 0 ? 0 : sketch.end(number - 1) + sketches.gap;
    bool const is_valid = end != Sketch::absent;
    return {{chars.bytes + (rows.start(row) + begin), is_valid ? end - begin : 0}, is_valid};
  }

  STEPPE_RARE static Item in_full(Cells const& cells, int64_t row, int number) {
    if (cells.is_null(row)) return {};
    Span const span = cells.pieces.piece(row, cells.rows[row], number);
    return span.size() < 0 ? Item{} : Item{cells.chars.run(span), true};
  }
};

Table table_of_cells(Job const& job, std::vector<std::string> const& names, Assembled const& cells);

template <class Pieces>
Table table_of(Job& job, std::vector<std::string> const& names, Pieces const& pieces,
               Sketches sketches = {}) {
  int64_t const rows = job.rows.count;
  int64_t const count = rows * std::ssize(names);
  Cells<Pieces> const cells{ValidRows(job),
                            pieces,
                            sketches,
                            exec::Divisor(greater<int64_t>(rows, 1)),
                            {rows, std::ssize(names)}};
  return table_of_cells(job, names, assemble_text(job, count, count, cells));
}

}  // namespace steppe::strings
