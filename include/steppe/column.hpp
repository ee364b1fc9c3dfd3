// One Arrow array on one device.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "steppe/context.hpp"
#include "steppe/memory.hpp"
#include "steppe/type.hpp"

namespace steppe {

struct ColumnData;

/// An immutable value: copies and slices share their buffers, also between threads.
class Column {
 public:
  /// A column, or a child of one, holds at most this many rows.
  static constexpr std::int64_t max_rows = std::int64_t{1} << 40;

  /// Checks that the buffers and children fit the type, the rows and the device in number, size
  /// and alignment, and throws ValueError if not. Their contents are taken on trust.
  explicit Column(ColumnData data);

  /// Skips those checks, for an operator that made the parts itself.
  static Column unchecked(ColumnData&& data);

  [[nodiscard]] ColumnData const& data() const;
  [[nodiscard]] Type const& type() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] std::int64_t row_count() const;

  /// False only when it is known, without counting, that the validity bitmap marks no null.
  [[nodiscard]] bool may_have_nulls() const;

  /// The nulls as Arrow counts them: 0 for unions and run_end. The first call may launch and wait.
  [[nodiscard]] std::int64_t null_count(Context const& context = {}) const;

  /// `null_count` if that needs no counting, or has been counted; else `ColumnData::unknown`.
  [[nodiscard]] std::int64_t known_null_count() const;

  /// Shares `row_count` rows from `first_row` on. Throws IndexError if they are not all there.
  [[nodiscard]] Column slice(std::int64_t first_row, std::int64_t row_count) const;

 private:
  friend std::vector<std::int64_t> null_counts(std::span<Column const>, Context const&);
  friend struct Extent;

  struct Node;

  explicit Column(std::shared_ptr<Node const> node) : node_(std::move(node)) {}

  std::shared_ptr<Node const> node_;
};

/// The parts of a column, exactly as Arrow lays them out. `Layout` says which ones a type uses.
struct ColumnData {
  static constexpr std::int64_t unknown = -1;

  Type type{};
  Device device{};
  std::int64_t row_count = 0;
  /// Rows to skip in the buffers, and in the children of structs, sparse unions and fixed-size
  /// lists. For run_end it counts logical rows.
  std::int64_t row_offset = 0;
  std::int64_t null_count = unknown;
  Buffer validity{};
  Buffer offsets{};
  Buffer values{};
  std::vector<Buffer> view_data{};
  std::vector<Column> children{};
};

/// `null_count` of each column, in at most one launch and one wait for them all.
std::vector<std::int64_t> null_counts(std::span<Column const> columns, Context const& context = {});

struct Column::Node {
  explicit Node(ColumnData&& parts) : data(std::move(parts)), null_count(data.null_count) {}

  ColumnData data;
  mutable std::atomic<std::int64_t> null_count;
  /// The first and last offsets, once they have been read.
  mutable std::atomic<std::int64_t> first_offset = 0;
  mutable std::atomic<std::int64_t> last_offset = ColumnData::unknown;
};

inline ColumnData const& Column::data() const { return node_->data; }
inline Type const& Column::type() const { return data().type; }
inline Device Column::device() const { return data().device; }
inline std::int64_t Column::row_count() const { return data().row_count; }
inline bool Column::may_have_nulls() const { return data().validity && data().null_count != 0; }

}  // namespace steppe
