#include "support/random.hpp"

#include <algorithm>
#include <cstring>

#include "exec/portable.hpp"
#include "support/columns.hpp"

namespace steppe::test {

using std::int64_t;

std::vector<int64_t> Random::rows(int64_t count, int64_t limit) {
  std::vector<int64_t> rows(count);
  for (int64_t& row : rows) row = below(limit);
  return rows;
}

std::vector<bool> Random::bits(int64_t count, double share, int64_t run_length) {
  std::vector<bool> bits(count);
  for (int64_t i = 0; i < count; ++i) {
    bits[i] = i % run_length == 0 ? std::bernoulli_distribution(share)(generator_) : bits[i - 1];
  }
  return bits;
}

Column Random::column(Type const& type, int64_t row_count, Recipe const& recipe) {
  int64_t const skipped_rows = recipe.is_sliced ? below(11) : 0;
  int64_t const spare_rows = recipe.is_sliced ? below(2) : 0;
  ColumnData data{.type = type,
                  .device = context_.device(),
                  .row_count = skipped_rows + row_count + spare_rows};
  if (type.has_validity() && recipe.null_share > 0) {
    data.validity = upload(context_, bits(data.row_count, 1 - recipe.null_share));
  }
  fill(data, recipe);
  return Column(data).slice(skipped_rows, row_count);
}

Type Random::wide_struct(int field_count) {
  std::vector<Type> const choices{TypeId::int8, TypeId::int64, TypeId::boolean, TypeId::string,
                                  list_type(TypeId::int32)};
  std::vector<Type> types(field_count);
  for (Type& type : types) type = choices[below(std::ssize(choices))];
  return struct_type(types);
}

std::vector<char> Random::letters(int64_t count) {
  std::vector<char> letters(count);
  for (int64_t i = 0; i < count; i += 8) {
    std::uint64_t const eight = (generator_() & 0x3F3F3F3F3F3F3F3F) | 0x4040404040404040;
    std::memcpy(&letters[i], &eight, std::min<int64_t>(8, count - i));
  }
  return letters;
}

std::vector<int64_t> Random::offsets(int64_t row_count, Recipe const& recipe) {
  std::vector<int64_t> offsets{recipe.is_sliced ? below(5) : 0};
  for (int64_t row = 0; row < row_count; ++row) {
    bool const is_long = below(row_count) < recipe.long_rows;
    offsets.push_back(offsets.back() +
                      below(1 + (is_long ? recipe.long_length : recipe.usual_length)));
  }
  return offsets;
}

Buffer Random::integers(std::vector<int64_t> const& values, int width) {
  std::vector<char> bytes(values.size() * width);
  for (std::size_t i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * width], &values[i], width);
  return upload(context_, bytes);
}

void Random::fill(ColumnData& data, Recipe const& recipe) {
  Type const& type = data.type;
  int64_t const row_count = data.row_count;
  auto const add_children = [&](int64_t child_rows) {
    for (Field const& field : type.fields()) {
      data.children.push_back(column(field.type, child_rows, recipe));
    }
  };
  switch (type.layout()) {
    case Layout::null:
      return;
    case Layout::bits:
      data.values = upload(context_, bits(row_count, 0.5));
      return;
    case Layout::fixed:
      data.values = upload(context_, letters(row_count * type.byte_width()));
      return;
    case Layout::bytes: {
      auto const starts = offsets(row_count, recipe);
      data.offsets = integers(starts, type.offset_width());
      data.values = upload(context_, letters(starts.back()));
      return;
    }
    case Layout::views:
      return fill_views(data, recipe);
    case Layout::list:
    case Layout::list_view:
      return fill_lists(data, recipe);
    case Layout::fixed_list:
      return add_children(row_count * type.parameters().size);
    case Layout::struct_:
      return add_children(row_count);
    case Layout::sparse_union:
    case Layout::dense_union:
      return fill_union(data, recipe);
    case Layout::run_end:
      return fill_runs(data, recipe);
    case Layout::dictionary:
      add_children(1 + below(20));
      data.values = integers(rows(row_count, data.children[0].row_count()), type.byte_width());
      return;
  }
}

void Random::fill_views(ColumnData& data, Recipe const& recipe) {
  constexpr int64_t inline_bytes = 12;
  std::vector<std::int32_t> words(data.row_count * 4);
  auto const text = letters(2 * (recipe.usual_length + inline_bytes));
  for (int64_t row = 0; row < data.row_count; ++row) {
    auto const start = static_cast<std::int32_t>(below(std::ssize(text) / 2));
    auto const length = static_cast<std::int32_t>(below(std::ssize(text) / 2));
    words[row * 4] = length;
    std::memcpy(&words[row * 4 + 1], &text[start], length <= inline_bytes ? length : 4);
    if (length > inline_bytes) words[row * 4 + 3] = start;
  }
  data.values = upload(context_, words);
  data.view_data = {upload(context_, text)};
}

void Random::fill_lists(ColumnData& data, Recipe recipe) {
  auto starts = offsets(data.row_count, recipe);
  int64_t const item_count = starts.back();
  int const width = data.type.offset_width();
  if (data.type.layout() == Layout::list_view) {
    std::vector<int64_t> sizes;
    for (int64_t row = 0; row < data.row_count; ++row) {
      sizes.push_back(starts[row + 1] - starts[row]);
      starts[row] = below(item_count - sizes.back() + 1);
    }
    data.values = integers(sizes, width);
  }
  data.offsets = integers(starts, width);
  recipe.usual_length = std::min<int64_t>(recipe.usual_length, 4);
  data.children = {column(data.type.fields()[0].type, item_count, recipe)};
}

void Random::fill_union(ColumnData& data, Recipe const& recipe) {
  auto const fields = data.type.fields();
  bool const is_dense = data.type.layout() == Layout::dense_union;
  std::vector<int64_t> codes;
  std::vector<int64_t> child_rows;
  std::vector<int64_t> used_rows(fields.size());
  for (int64_t const member : rows(data.row_count, std::ssize(fields))) {
    codes.push_back(data.type.parameters().type_codes[member]);
    child_rows.push_back(used_rows[member]++);
  }
  data.values = integers(codes, 1);
  if (is_dense) data.offsets = integers(child_rows, 4);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    data.children.push_back(
        column(fields[i].type, is_dense ? used_rows[i] : data.row_count, recipe));
  }
}

void Random::fill_runs(ColumnData& data, Recipe const& recipe) {
  std::vector<int64_t> ends;
  for (int64_t end = 0; end < data.row_count;) ends.push_back(end += 1 + below(6));
  Type const& end_type = data.type.fields()[0].type;
  data.children = {Column({.type = end_type,
                           .device = data.device,
                           .row_count = std::ssize(ends),
                           .values = integers(ends, end_type.byte_width())}),
                   column(data.type.fields()[1].type, std::ssize(ends), recipe)};
}

std::vector<int64_t> seam_sizes() {
  std::vector<int64_t> sizes{0, 1};
  for (int64_t seam = 8; seam <= tuned(32768, 1024); seam *= 2) {
    sizes.insert(sizes.end(), {seam - 1, seam, seam + 1});
  }
  return sizes;
}

std::vector<Type> every_width() {
  return {TypeId::int8,
          TypeId::int16,
          TypeId::int32,
          TypeId::int64,
          {TypeId::decimal128, {.precision = 38}},
          {TypeId::decimal256, {.precision = 76}},
          {TypeId::fixed_size_binary, {.size = 3}},
          {TypeId::fixed_size_binary, {.size = 52}}};
}

std::vector<Type> every_layout() {
  std::vector<Field> const members{{"number", TypeId::int16}, {"word", TypeId::string}};
  std::vector<Type> types{
      TypeId::null,
      TypeId::boolean,
      TypeId::int32,
      TypeId::string,
      TypeId::large_binary,
      TypeId::string_view,
      list_type(TypeId::int64),
      list_type(TypeId::boolean, TypeId::large_list),
      list_type(list_type(TypeId::string)),
      list_type(TypeId::int8, TypeId::list_view),
      list_type(TypeId::string, TypeId::large_list_view),
      {TypeId::fixed_size_list, {.fields = {{"item", TypeId::string}}, .size = 3}},
      struct_type({TypeId::int8, struct_type({TypeId::string, TypeId::boolean})}),
      {TypeId::sparse_union, {.fields = members, .type_codes = {5, 2}}},
      {TypeId::dense_union, {.fields = members, .type_codes = {5, 2}}},
      {TypeId::run_end_encoded,
       {.fields = {{"run_ends", TypeId::int32, false}, {"values", TypeId::string}}}},
      {TypeId::dictionary, {.fields = {{"values", TypeId::string}}, .index = TypeId::uint8}}};
  types.push_back(list_type(struct_type(types)));
  return types;
}

}  // namespace steppe::test
