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

/// `Pieces` has `piece(row, its span, number)`, a span of the input.
template <class Pieces>
struct Cells : ValidRows {
  struct Item : Run {
    bool is_valid;
  };

  Pieces pieces;
  exec::Divisor row_count;
  segments::Stripes stripes;

  STEPPE_PORTABLE void prefetch(int64_t i) const { rows.prefetch(row_count.divide(i).remainder); }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    auto const at = row_count.divide(i);
    if (is_null(at.remainder)) return {};
    Span const span = pieces.piece(at.remainder, rows[at.remainder], static_cast<int>(at.quotient));
    return span.size() < 0 ? Item{} : Item{chars.run(span), true};
  }
};

Table table_of_cells(Job const& job, std::vector<std::string> const& names, Assembled const& cells);

template <class Pieces>
Table table_of(Job& job, std::vector<std::string> const& names, Pieces const& pieces) {
  int64_t const rows = job.rows.count;
  int64_t const count = rows * std::ssize(names);
  Cells<Pieces> const cells{
      ValidRows(job), pieces, exec::Divisor(greater<int64_t>(rows, 1)), {rows, std::ssize(names)}};
  return table_of_cells(job, names, assemble_text(job, count, count, cells));
}

}  // namespace steppe::strings
