#include "support/oracle.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "support/columns.hpp"

namespace steppe::test {
namespace {

using std::int64_t;
using Bytes = std::vector<char>;

bool bit(Bytes const& bitmap, int64_t i) { return ((bitmap.at(i / 8) >> (i % 8)) & 1) != 0; }

int64_t integer(Bytes const& bytes, int64_t i, int width, bool is_signed = true) {
  std::uint64_t value = 0;
  std::memcpy(&value, &bytes.at((i + 1) * width - 1) - (width - 1), width);
  int const spare_bits = is_signed ? 64 - 8 * width : 0;
  return static_cast<int64_t>(value << spare_bits) >> spare_bits;
}

/// A host copy of a column.
class Snapshot {
 public:
  explicit Snapshot(Column const& column)
      : data_(Column(column.data()).data()),
        validity_(download<char>(data_.validity)),
        offsets_(download<char>(data_.offsets)),
        values_(download<char>(data_.values)) {
    for (Buffer const& buffer : data_.view_data) view_data_.push_back(download<char>(buffer));
    for (Column const& child : data_.children) children_.emplace_back(child);
    validate();
  }

  void print(int64_t row, std::string& out) const {
    require(row >= 0 && row < data_.row_count, "a row that its parent refers to is missing");
    int64_t const i = data_.row_offset + row;
    if (!is_valid(i)) {
      out += "null";
      return;
    }
    int64_t const list_size = type().parameters().size;
    switch (type().layout()) {
      case Layout::null:
        return;
      case Layout::bits:
        out += bit(values_, i) ? "true" : "false";
        return;
      case Layout::fixed:
        return print_fixed(i, out);
      case Layout::bytes:
        return print_bytes(values_, offset(i), offset(i + 1) - offset(i), out);
      case Layout::views:
        return print_view(i, out);
      case Layout::list:
        return children_[0].print_list(offset(i), offset(i + 1) - offset(i), out);
      case Layout::list_view:
        return children_[0].print_list(offset(i), value(i), out);
      case Layout::fixed_list:
        return children_[0].print_list(i * list_size, list_size, out);
      case Layout::struct_:
        return print_struct(i, out);
      case Layout::sparse_union:
        return print_member(value(i), i, out);
      case Layout::dense_union:
        return print_member(value(i), offset(i), out);
      case Layout::run_end:
        return children_[1].print(std::ranges::upper_bound(run_ends_, i) - run_ends_.begin(), out);
      case Layout::dictionary:
        return children_[0].print(value(i, Type(type().parameters().index).is_signed_integer()),
                                  out);
    }
  }

  void print_list(int64_t first_row, int64_t count, std::string& out) const {
    out += '[';
    for (int64_t i = 0; i < count; ++i) {
      if (i > 0) out += ", ";
      print(first_row + i, out);
    }
    out += ']';
  }

 private:
  [[nodiscard]] Type const& type() const { return data_.type; }

  [[nodiscard]] bool is_valid(int64_t i) const {
    return type().layout() != Layout::null && (validity_.empty() || bit(validity_, i));
  }

  [[nodiscard]] int64_t offset(int64_t i) const {
    return integer(offsets_, i, type().offset_width());
  }

  [[nodiscard]] int64_t value(int64_t i, bool is_signed = true) const {
    return integer(values_, i, type().byte_width(), is_signed);
  }

  void require(bool holds, char const* complaint) const {
    if (!holds) throw std::logic_error("invalid " + type().to_string() + ": " + complaint);
  }

  void validate() {
    int64_t const first = data_.row_offset;
    int64_t const end = first + data_.row_count;
    if (data_.validity && data_.null_count != ColumnData::unknown) {
      int64_t nulls = 0;
      for (int64_t i = first; i < end; ++i) nulls += is_valid(i) ? 0 : 1;
      require(nulls == data_.null_count, "its null count is wrong");
    }
    if (type().layout() == Layout::bytes || type().layout() == Layout::list) {
      for (int64_t i = first; i < end; ++i) require(offset(i) <= offset(i + 1), "offsets fall");
      int64_t const limit = children_.empty() ? std::ssize(values_) : children_[0].data_.row_count;
      require(offset(first) >= 0 && offset(end) <= limit, "offsets are out of range");
    }
    if (type().layout() == Layout::run_end) {
      Snapshot const& ends = children_[0];
      for (int64_t run = 0; run < ends.data_.row_count; ++run) {
        run_ends_.push_back(ends.value(ends.data_.row_offset + run));
        require(run_ends_[run] > (run == 0 ? 0 : run_ends_[run - 1]), "a run is empty");
      }
    }
  }

  void print_fixed(int64_t i, std::string& out) const {
    if (type().is_signed_integer()) {
      out += std::to_string(value(i));
    } else if (type().is_integer()) {
      out += std::to_string(static_cast<std::uint64_t>(value(i, false)));
    } else {
      print_bytes(values_, i * type().byte_width(), type().byte_width(), out);
    }
  }

  void print_bytes(Bytes const& bytes, int64_t first, int64_t count, std::string& out) const {
    require(first >= 0 && count >= 0 && first + count <= std::ssize(bytes), "bytes are missing");
    out += '"';
    out.append(bytes.data() + first, count);
    out += '"';
  }

  void print_view(int64_t i, std::string& out) const {
    auto const word = [&](int k) { return integer(values_, i * 4 + k, 4); };
    if (word(0) <= 12) return print_bytes(values_, i * 16 + 4, word(0), out);
    print_bytes(view_data_.at(word(2)), word(3), word(0), out);
  }

  void print_struct(int64_t i, std::string& out) const {
    out += '{';
    for (Snapshot const& field : children_) {
      if (&field != children_.data()) out += ", ";
      field.print(i, out);
    }
    out += '}';
  }

  void print_member(int64_t code, int64_t row, std::string& out) const {
    auto const& codes = type().parameters().type_codes;
    std::string member;
    children_.at(std::ranges::find(codes, code) - codes.begin()).print(row, member);
    out += member == "null" ? member : std::to_string(code) + ':' + member;
  }

  ColumnData data_;
  Bytes validity_;
  Bytes offsets_;
  Bytes values_;
  std::vector<Bytes> view_data_;
  std::vector<Snapshot> children_;
  std::vector<int64_t> run_ends_;
};

}  // namespace

std::string to_text(Column const& column) {
  std::string text;
  Snapshot(column).print_list(0, column.row_count(), text);
  return text;
}

std::vector<std::string> to_texts(Column const& column) {
  Snapshot const rows(column);
  std::vector<std::string> texts(column.row_count());
  for (int64_t row = 0; row < column.row_count(); ++row) rows.print(row, texts[row]);
  return texts;
}

std::vector<int64_t> kept_rows(std::vector<bool> const& mask) {
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < std::ssize(mask); ++row) {
    if (mask[row]) rows.push_back(row);
  }
  return rows;
}

testing::AssertionResult holds_rows(Column const& actual, Column const& source,
                                    std::span<int64_t const> rows) {
  if (actual.type() != source.type() || actual.row_count() != std::ssize(rows)) {
    return testing::AssertionFailure()
           << "expected " << rows.size() << " rows of " << source.type().to_string() << ", not "
           << actual.row_count() << " of " << actual.type().to_string();
  }
  Snapshot const actual_rows(actual);
  Snapshot const source_rows(source);
  std::string found;
  std::string expected;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    found.clear();
    actual_rows.print(i, found);
    expected = rows[i] == null_row ? "null" : "";
    if (rows[i] != null_row) source_rows.print(rows[i], expected);
    if (found == expected) continue;
    auto const differs_at = std::ranges::mismatch(found, expected).in1 - found.begin();
    auto const near = [&](std::string const& text) {
      return testing::PrintToString(text.substr(std::max<int64_t>(differs_at - 40, 0), 120));
    };
    return testing::AssertionFailure()
           << "row " << i << " of " << rows.size() << " in " << source.type().to_string()
           << " should be row " << rows[i] << " of " << source.row_count() << "; near character "
           << differs_at << " it is " << near(found) << ", not " << near(expected);
  }
  return testing::AssertionSuccess();
}

}  // namespace steppe::test
