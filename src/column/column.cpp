#include "steppe/column.hpp"

#include <algorithm>
#include <sstream>
#include <string_view>

#include "exec/allocation.hpp"
#include "steppe/error.hpp"

namespace steppe {
namespace {

/// What the natural type of one entry of `values` is aligned to.
int value_alignment(Type const& type) {
  if (type.id() == TypeId::fixed_size_binary) return 1;
  if (type.id() == TypeId::interval_day_time || type.layout() == Layout::views) return 4;
  return std::clamp(type.byte_width(), 1, 8);
}

/// Checks all that can be known of a column without reading its buffers.
class Checker {
 public:
  explicit Checker(ColumnData const& data) : data_(data), layout_(data.type.layout()) {}

  void check() const {
    expect(data_.row_count >= 0 && data_.row_offset >= 0 &&
               data_.row_count <= Column::max_rows - std::min(data_.row_offset, Column::max_rows),
           "cannot have ", data_.row_count, " rows at offset ", data_.row_offset);
    check_validity();
    check_offsets();
    check_values();
    check_children();
  }

 private:
  template <class... Parts>
  void expect(bool holds, Parts const&... parts) const {
    if (holds) return;
    std::ostringstream message;
    ((message << "Column: " << data_.type.to_string() << " ") << ... << parts);
    throw ValueError(message.str());
  }

  /// The rows that the buffers must hold, skipped ones included.
  [[nodiscard]] int64_t end_row() const { return data_.row_offset + data_.row_count; }

  void expect_none(std::string_view name, Buffer const& buffer) const {
    expect(!buffer, "has no ", name, " buffer");
  }

  void expect_buffer(std::string_view name, Buffer const& buffer, int64_t entries = 0,
                     int width = 1, int alignment = 1) const {
    int64_t const size = buffer ? buffer.size() : 0;
    expect(width == 0 || size / width >= entries, "needs ", entries, " x ", width, " bytes in its ",
           name, " buffer, which has ", size);
    if (!buffer) return;
    expect(reinterpret_cast<std::uintptr_t>(buffer.data()) % alignment == 0, "needs its ", name,
           " buffer aligned to ", alignment, " bytes");
    expect_device(name, buffer.allocation() ? buffer.allocation()->home().device : Device{});
  }

  void expect_device(std::string_view name, Device device) const {
    if (device == data_.device) return;
    expect(false, "is on ", data_.device.to_string(), " but has ", name, " on ",
           device.to_string());
  }

  void check_validity() const {
    bool const can_be_null = data_.validity || layout_ == Layout::null;
    expect(data_.null_count >= ColumnData::unknown && data_.null_count <= data_.row_count,
           "cannot have ", data_.null_count, " nulls in ", data_.row_count, " rows");
    expect(can_be_null || data_.null_count <= 0, "has nulls but no validity buffer");
    if (!data_.type.has_validity()) expect_none("validity", data_.validity);
    if (data_.validity) expect_buffer("validity", data_.validity, divide_up(end_row(), 8));
  }

  void check_offsets() const {
    int const width = data_.type.offset_width();
    if (width == 0) return expect_none("offsets", data_.offsets);
    bool const marks_end = layout_ == Layout::bytes || layout_ == Layout::list;
    expect_buffer("offsets", data_.offsets, end_row() + (marks_end ? 1 : 0), width, width);
  }

  void check_values() const {
    int const width = data_.type.byte_width();
    if (layout_ == Layout::bits) {
      expect_buffer("values", data_.values, divide_up(end_row(), 8));
    } else if (width > 0 || layout_ == Layout::fixed || layout_ == Layout::bytes) {
      expect_buffer("values", data_.values, end_row(), width, value_alignment(data_.type));
    } else {
      expect_none("values", data_.values);
    }
    expect(layout_ == Layout::views || data_.view_data.empty(), "has no view data");
    for (Buffer const& buffer : data_.view_data) expect_buffer("view data", buffer);
  }

  void check_children() const {
    auto const fields = data_.type.fields();
    expect(data_.children.size() == fields.size(), "needs ", fields.size(), " children, not ",
           data_.children.size());
    int64_t const rows_a_row = layout_ == Layout::fixed_list ? data_.type.parameters().size
                               : layout_ == Layout::struct_ || layout_ == Layout::sparse_union ? 1
                                                                                               : 0;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      Column const& child = data_.children[i];
      if (child.type() != fields[i].type) {
        expect(false, "cannot take a child of type ", child.type().to_string(), " as field ", i);
      }
      expect_device("a child", child.device());
      expect(rows_a_row == 0 || child.row_count() / rows_a_row >= end_row(), "needs ", end_row(),
             " x ", rows_a_row, " rows in child ", i, ", which has ", child.row_count());
    }
    if (layout_ == Layout::run_end) check_runs(data_.children[0], data_.children[1]);
  }

  void check_runs(Column const& run_ends, Column const& values) const {
    expect(run_ends.data().null_count <= 0, "cannot have null run ends");
    expect(run_ends.row_count() > 0 || data_.row_count == 0, "has rows but no runs");
    expect(values.row_count() >= run_ends.row_count(), "has fewer values than runs");
    expect(end_row() >> (8 * run_ends.type().byte_width() - 1) == 0, "cannot reach row ", end_row(),
           " with its run ends");
  }

  ColumnData const& data_;
  Layout layout_;
};

ColumnData&& checked(ColumnData&& data) {
  Checker(data).check();
  if (!data.validity) data.null_count = data.type.layout() == Layout::null ? data.row_count : 0;
  return std::move(data);
}

}  // namespace

Column::Column(ColumnData data) : node_(std::make_shared<Node>(checked(std::move(data)))) {}

Column Column::slice(int64_t first_row, int64_t row_count) const {
  int64_t const rows = this->row_count();
  if (first_row < 0 || row_count < 0 || row_count > rows - first_row) {
    throw IndexError("slice: " + std::to_string(row_count) + " rows from row " +
                     std::to_string(first_row) + " exceed the " + std::to_string(rows) +
                     " there are");
  }
  if (row_count == rows) return *this;

  ColumnData part = data();
  part.row_offset += first_row;
  part.row_count = row_count;
  int64_t const nulls = known_null_count();
  part.null_count = nulls == 0 || row_count == 0 ? 0
                    : nulls == rows              ? row_count
                                                 : ColumnData::unknown;
  return unchecked(std::move(part));
}

int64_t Column::known_null_count() const {
  if (type().layout() == Layout::null) return row_count();
  if (!data().validity || row_count() == 0) return 0;
  return node_->null_count.load(std::memory_order_relaxed);
}

int64_t Column::null_count(Context const& context) const {
  int64_t const known = known_null_count();
  return known != ColumnData::unknown ? known : null_counts({this, 1}, context).front();
}

}  // namespace steppe
