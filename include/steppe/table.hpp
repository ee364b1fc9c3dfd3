// Named columns of equal length on one device.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "steppe/column.hpp"

namespace steppe {

/// An immutable value that is cheap to copy. It has a row count even with no columns.
class Table {
 public:
  /// Throws ValueError if the columns differ in length or device.
  explicit Table(std::vector<std::pair<std::string, Column>> const& columns);

  /// The fields of a struct column as a table. Throws TypeError for any other type, and ValueError
  /// if the struct itself has null rows.
  explicit Table(Column const& rows, Metadata metadata = {});

  /// The table as a struct column with no validity, no offset, and children of its own length.
  [[nodiscard]] Column const& rows() const { return rows_; }

  /// A table of `rows` with this one's metadata.
  [[nodiscard]] Table with_rows(Column const& rows) const;

  [[nodiscard]] Device device() const { return rows_.device(); }
  [[nodiscard]] std::int64_t row_count() const { return rows_.row_count(); }
  [[nodiscard]] std::span<Field const> fields() const { return rows_.type().fields(); }
  [[nodiscard]] std::span<Column const> columns() const { return rows_.data().children; }
  [[nodiscard]] Metadata const& metadata() const;

  /// The position of the one column called `name`. Throws KeyError if there is none, or several.
  [[nodiscard]] std::size_t find(std::string_view name) const;
  Column const& operator[](std::string_view name) const { return columns()[find(name)]; }

  /// Shares `row_count` rows from `first_row` on. Throws IndexError if they are not all there.
  [[nodiscard]] Table slice(std::int64_t first_row, std::int64_t row_count) const;

 private:
  Column rows_;
  std::shared_ptr<Metadata const> metadata_;
};

}  // namespace steppe
