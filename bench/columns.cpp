#include "columns.hpp"

#include <cstring>
#include <map>
#include <numeric>
#include <stdexcept>

namespace bench {
namespace {

using steppe::Buffer;
using steppe::ColumnData;
using steppe::Layout;

Column int_lists(int64_t rows) {
  return lists(rows, [](int64_t n) { return uniform<int32_t>(TypeId::int32, n, million, 6); });
}

bool bit(Buffer const& bits, int64_t i) {
  return (bits.data<std::uint8_t>()[i / 8] >> i % 8 & 1) != 0;
}

std::pair<int64_t, int64_t> range(ColumnData const& data, int64_t row) {
  if (data.type.layout() == Layout::fixed_list) {
    return {row * data.type.parameters().size, data.type.parameters().size};
  }
  auto const at = [&](int64_t i) {
    return data.type.offset_width() == 4 ? data.offsets.data<int32_t>()[i]
                                         : data.offsets.data<int64_t>()[i];
  };
  return {at(row), at(row + 1) - at(row)};
}

}  // namespace

std::string_view prose() {
  static std::string const text = inputs::prose(256 << 20);
  return text;
}

Column const& remembered(std::string const& name, int64_t rows,
                         std::function<Column()> const& make) {
  static std::map<std::pair<std::string, int64_t>, Column> made;
  auto const found = made.find({name, rows});
  return found != made.end() ? found->second
                             : made.emplace(std::pair(name, rows), make()).first->second;
}

Column mask_of(std::vector<std::int8_t> const& keeps) {
  std::vector<std::uint8_t> bits((keeps.size() + 7) / 8);
  for (std::size_t i = 0; i < keeps.size(); ++i) bits[i / 8] |= keeps[i] << i % 8;
  return Column({.type = TypeId::boolean,
                 .row_count = std::ssize(keeps),
                 .values = buffer_of(std::move(bits))});
}

Column one_in_eight_null(Column const& column, int seed) {
  ColumnData data = column.data();
  data.validity =
      buffer_of(inputs::column<std::uint32_t>((data.row_count + 31) / 32, seed, [](auto& random) {
        return random.next() | random.next() | random.next();
      }));
  data.null_count = ColumnData::unknown;
  return Column(std::move(data));
}

Column prose_rows(int64_t rows, int mean, int outliers) {
  return remembered("prose " + std::to_string(mean) + " " + std::to_string(outliers), rows, [=] {
    auto const size =
        static_cast<std::size_t>(static_cast<double>(rows * mean) * 1.02) + 4096 + (outliers << 20);
    auto const text = prose().substr(prose().find(' '), size);
    auto offsets = inputs::row_offsets(text, mean, outliers);
    offsets.resize(rows + 1, offsets.back());
    Buffer const bytes =
        steppe::Context::default_for({}).adopt(text.data(), offsets.back(), nullptr);
    return Column({.type = TypeId::string,
                   .row_count = rows,
                   .offsets = buffer_of(std::move(offsets)),
                   .values = bytes});
  });
}

Column lists(int64_t rows, std::function<Column(int64_t)> const& elements) {
  auto offsets = inputs::column<int32_t>(rows + 1, 5, [](auto& random) { return random.below(9); });
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
  Column const child = elements(offsets.back());
  return Column({.type{TypeId::list, {.fields{{"item", child.type()}}}},
                 .row_count = rows,
                 .offsets = buffer_of(std::move(offsets)),
                 .children{child}});
}

Column mixed(int64_t rows, int i) {
  if (i % 4 == 0) return one_in_eight_null(uniform<int64_t>(TypeId::int64, rows, million, i));
  if (i % 4 == 1) return prose_rows(rows, 32);
  if (i % 4 == 2) return remembered("int lists", rows, [=] { return int_lists(rows); });
  return uniform<double>(TypeId::float64, rows, million, i);
}

Column nested(int64_t rows) {
  return remembered("nested", rows, [=] {
    return lists(rows,
                 [](int64_t n) { return table_of(3, [=](int i) { return mixed(n, i); }).rows(); });
  });
}

Table table_of(int count, std::function<Column(int)> const& make) {
  std::vector<std::pair<std::string, Column>> columns;
  columns.reserve(count);
  for (int i = 0; i < count; ++i) columns.emplace_back("c" + std::to_string(i), make(i));
  return Table(columns);
}

Column place(Column const& column, steppe::Context const& context) {
  ColumnData data = column.data();
  data.device = context.device();
  for (Buffer* buffer : {&data.validity, &data.offsets, &data.values}) {
    if (*buffer)
      *buffer = context.copy_from_host({buffer->data(), static_cast<std::size_t>(buffer->size())});
  }
  for (Column& child : data.children) child = place(child, context);
  return Column(std::move(data));
}

int64_t bytes_of(Column const& column) {
  ColumnData const& data = column.data();
  int64_t bytes = data.validity.size() + data.offsets.size() + data.values.size();
  for (Column const& child : data.children) bytes += bytes_of(child);
  return bytes;
}

bool same_row(Column const& a, int64_t i, Column const& b, int64_t j) {
  ColumnData const& x = a.data();
  ColumnData const& y = b.data();
  i += x.row_offset;
  j += y.row_offset;
  bool const is_valid = !x.validity || bit(x.validity, i);
  if (is_valid != (!y.validity || bit(y.validity, j))) return false;
  if (!is_valid) return true;
  switch (x.type.layout()) {
    case Layout::bits:
      return bit(x.values, i) == bit(y.values, j);
    case Layout::fixed: {
      int const width = x.type.byte_width();
      return std::memcmp(x.values.data() + i * width, y.values.data() + j * width, width) == 0;
    }
    case Layout::bytes: {
      auto const [first, size] = range(x, i);
      auto const [other_first, other_size] = range(y, j);
      return size == other_size &&
             std::memcmp(x.values.data() + first, y.values.data() + other_first, size) == 0;
    }
    case Layout::list:
    case Layout::fixed_list: {
      auto const [first, size] = range(x, i);
      auto const [other_first, other_size] = range(y, j);
      bool is_same = size == other_size;
      for (int64_t k = 0; is_same && k < size; ++k) {
        is_same = same_row(x.children[0], first + k, y.children[0], other_first + k);
      }
      return is_same;
    }
    case Layout::struct_:
      return std::ranges::equal(x.children, y.children,
                                [=](auto& p, auto& q) { return same_row(p, i, q, j); });
    default:
      throw std::logic_error("no benchmark has a column of " + x.type.to_string());
  }
}

}  // namespace bench
