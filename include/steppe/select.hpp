// Choosing and appending rows, for every Arrow type at any nesting.
//
// All columns share the same few launches. Dictionaries, the data of views and the children of
// list views are shared with the input and not copied. Inputs on different devices, or on another
// device than `context`, throw ValueError.
#pragma once

#include <cstdint>
#include <span>

#include "steppe/column.hpp"
#include "steppe/context.hpp"
#include "steppe/table.hpp"

namespace steppe {

/// What an index out of range does.
enum class Bounds : std::uint8_t {
  raise,      ///< throws IndexError, naming the first such index
  null,       ///< gives a null row
  unchecked,  ///< gives an unspecified row, and may save a wait; nothing is read out of bounds
};

enum class Negative : std::uint8_t {
  invalid,  ///< a negative index is out of range
  wrap,     ///< -1 is the last row
};

/// What a null in a mask does.
enum class NullMask : std::uint8_t {
  drop,  ///< drops the row, as SQL does
  emit,  ///< gives a null row
};

struct GatherOptions {
  Bounds bounds = Bounds::raise;
  Negative negative = Negative::invalid;
  /// Whether a result that outgrows its offsets, run ends or dictionary indices takes a wider
  /// type. If not, or if Arrow has none (as for maps), it throws OverflowError.
  bool widen = true;
};

struct FilterOptions {
  NullMask null_mask = NullMask::drop;
};

struct ConcatenateOptions {
  /// As in GatherOptions.
  bool widen = true;
};

/// One row for each of `indices`, which may have any integer type and may repeat.
/// A null index gives a null row.
///
///     gather([a, b, c], [2, null, 0]) == [c, null, a]
Column gather(Column const& column, Column const& indices, GatherOptions options = {},
              Context const& context = {});
Table gather(Table const& table, Column const& indices, GatherOptions options = {},
             Context const& context = {});

/// The rows where `mask` is true, in order. The mask is boolean, or int8 or uint8 with any non-zero
/// byte true. A mask of another length throws ValueError. An all-true mask returns the input.
///
///     filter([a, b, c], [true, null, true]) == [a, c]
Column filter(Column const& column, Column const& mask, FilterOptions options = {},
              Context const& context = {});
Table filter(Table const& table, Column const& mask, FilterOptions options = {},
             Context const& context = {});

/// The ascending int64 positions where `mask` is true. Gathering by them equals `filter`.
///
///     filter_indices([true, null, true]) == [0, 2]
Column filter_indices(Column const& mask, Context const& context = {});

/// The rows of all pieces, in order. Their types must match, or it throws TypeError; metadata comes
/// from the first, except that a dictionary field keeps it only if all pieces agree. Differing
/// dictionaries keep their values. No pieces at all throws ValueError.
///
///     concatenate([[a, b], [c]]) == [a, b, c]
Column concatenate(std::span<Column const> columns, ConcatenateOptions options = {},
                   Context const& context = {});
Table concatenate(std::span<Table const> tables, ConcatenateOptions options = {},
                  Context const& context = {});

}  // namespace steppe
