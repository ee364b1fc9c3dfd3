#include "strings/job.hpp"

#include "column/extent.hpp"
#include "column/view.hpp"
#include "exec/launch.hpp"
#include "segments/assemble.hpp"
#include "steppe/select.hpp"
#include "strings/parts.hpp"
#include "unicode/utf8.hpp"

namespace steppe::strings {
namespace {

bool is_dictionary(Type const& type) { return type.id() == TypeId::dictionary; }

TypeId value_id(Type const& type) {
  return is_dictionary(type) ? value_id(type.fields()[0].type) : type.id();
}

Column indices_of(Column const& dictionary) {
  ColumnData indices = dictionary.data();
  indices.type = dictionary.type().parameters().index;
  indices.children.clear();
  return Column::unchecked(std::move(indices));
}

struct ViewedBytes {
  using Item = Run;

  std::byte const* views;
  std::byte const* const* buffers;
  Bitmap validity;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (!validity[row]) return {};
    std::byte const* const at = views + row * int64_t{sizeof(View)};
    auto const word = [&](int i) { return exec::load(reinterpret_cast<int32_t const*>(at) + i); };
    View const view{word(0), {}, static_cast<uint32_t>(word(2)), word(3)};
    return {view.is_inline() ? at + 4 : exec::load(buffers + view.buffer) + view.offset, view.size};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item item, int64_t position, Window const& window) const {
    window.put(position, item);
  }
};

Column from_views(exec::Call const& call, Column const& column) {
  ColumnData const& data = column.data();
  std::vector<std::byte const*> addresses;
  addresses.reserve(data.view_data.size());
  for (Buffer const& buffer : data.view_data) addresses.push_back(buffer.data());
  Buffer const buffers = call.upload<std::byte const*>(addresses);
  ViewedBytes const rule{data.values.data() + data.row_offset * int64_t{sizeof(View)},
                         buffers.data<std::byte const*>(), Bitmap::validity_of(column)};
  auto const measured = segments::measure(call, data.row_count, rule);
  Type const type = fit_to_elements(call, TypeId::string, measured.total, true);
  Buffer const offsets = call.allocate((data.row_count + 1) * type.offset_width());
  Buffer const bytes = segments::assemble(call, measured, rule, offsets, type.offset_width());
  return text_column(type, data.device, data.row_count, Validity::of(call, {&column, 1}), offsets,
                     bytes);
}

/// For a row that is too long, the rows from it to the end.
struct TooLong {
  Rows rows;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    return rows[row].size() > beyond_any_row ? rows.count - row : 0;
  }
};

struct AllValid {
  Bitmap const* bitmaps;
  int64_t count;
  int64_t row_count;

  STEPPE_PORTABLE uint32_t operator()(int64_t word) const {
    auto const bits = static_cast<int>(lesser<int64_t>(row_count - 32 * word, 32));
    uint32_t valid = ~0U;
    for (int64_t i = 0; i < count; ++i) valid &= bitmaps[i].word(32 * word, bits);
    return valid;
  }
};

struct RowStart {
  Rows rows;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return rows.start(row); }
};

struct ValidBytes : ValidRows {
  using Item = Run;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    return is_null(row) ? Run{} : chars.run(rows[row]);
  }
};

struct SetFirstPart {
  Rows rows;
  Mask firsts;

  STEPPE_PORTABLE void operator()(int64_t row) const {
    set_bit(firsts, row + (rows.start(row) >> 5));
  }
};

struct Multiple {
  int64_t step;

  STEPPE_PORTABLE int64_t operator()(int64_t i) const { return i * step; }
};

}  // namespace

Buffer multiples(exec::Call const& call, int64_t count, int64_t step, int width) {
  return segments::map_to_integers(call, count, width, Multiple{step});
}

Owned<Parts> parts_of(Job& job) {
  Parts parts{job.chars, job.rows, job.validity().bitmap(), {}};
  Owned<Mask> const bits = cleared_mask(job.call, parts.count());
  segments::for_each_index(job.call, job.rows.count + 1, SetFirstPart{job.rows, bits});
  Owned<Marks> const firsts = ranked(job.call, bits, parts.count());
  parts.firsts = firsts;
  return {parts, firsts.storage};
}

bool is_text(Type const& type) {
  TypeId const id = value_id(type);
  return id == TypeId::string || id == TypeId::large_string || id == TypeId::string_view;
}

Rows rows_of(Column const& column, int64_t shift) {
  Integers const offsets = Integers::offsets_of(column);
  return {offsets.data, shift, column.row_count(), offsets.width == 8};
}

Column with_offsets(exec::Call& call, Column const& column) {
  if (is_dictionary(column.type())) {
    return with_offsets(call,
                        gather(column.data().children[0], indices_of(column), {}, call.context()));
  }
  read_buffers(call, column.data());
  if (column.type().layout() == Layout::views) return from_views(call, column);
  if (column.type().offset_width() == 8 && column.data().values.size() > beyond_any_row) {
    int64_t const rows = column.row_count();
    if (int64_t const left = segments::greatest(call, rows, TooLong{rows_of(column, 0)})) {
      call.fail<OverflowError>("row ", rows - left, " has 2 GiB or more");
    }
  }
  return column;
}

Texts texts_of(Column const& with_offsets) {
  Rows const rows = rows_of(with_offsets, 0);
  return {with_offsets.data().values.data(), rows.offsets, 0, rows.is_wide};
}

Validity Validity::of(exec::Call const& call, std::span<Column const> columns) {
  std::vector<Bitmap> bitmaps;
  Column const* last = nullptr;
  for (Column const& column : columns) {
    if (column.known_null_count() == 0) continue;
    bitmaps.push_back(Bitmap::validity_of(column));
    last = &column;
  }
  if (last == nullptr) return {};
  int64_t const rows = last->row_count();
  int64_t const nulls = bitmaps.size() == 1 ? last->known_null_count() : ColumnData::unknown;
  if (bitmaps.size() == 1 && bitmaps[0].first_bit == 0) {
    return {last->data().validity.slice(last->data().row_offset / 8, divide_up(rows, 8)), nulls};
  }
  Buffer const uploaded = call.upload<Bitmap>(bitmaps);
  AllValid const rule{uploaded.data<Bitmap>(), std::ssize(bitmaps), rows};
  return {segments::map_to_integers(call, divide_up(rows, 32), 4, rule), nulls};
}

Job::Job(std::string_view name, Column given, Context const& context, bool widen, Input kind)
    : call(name, context, given.device()), input(std::move(given)), widen_(widen) {
  keep_width_of(input.type());
  TypeId const id = value_id(input.type());
  bool const is_binary = id >= TypeId::binary && id <= TypeId::binary_view;
  if (kind == Input::checked_by_caller || is_text(input.type())) return;
  if (kind == Input::text_or_binary && is_binary) return;
  call.fail<TypeError>("the input must be text", kind == Input::text ? "" : " or binary", ", not ",
                       input.type().to_string());
}

void Job::check_utf8(std::string_view name, std::string_view text) const {
  if (std::ssize(text) > beyond_any_row) call.fail<OverflowError>(name, " has 2 GiB or more");
  expect(unicode::decode(text).has_value(), name, " is not UTF-8");
}

void Job::check_character(std::string_view name, std::string_view text) const {
  check_utf8(name, text);
  expect(unicode::decode(text).value_or(U"").size() == 1, name, " must be one character");
}

void Job::check_rows(std::string_view name, Column const& column) const {
  call.expect_device(name, column.device());
  expect(column.row_count() == input.row_count(), name, " has ", column.row_count(),
         " rows, but the input has ", input.row_count());
}

void Job::check_text(std::string_view name, Column const& column) const {
  if (!is_text(column.type())) {
    call.fail<TypeError>(name, " must be text, not ", column.type().to_string());
  }
  check_rows(name, column);
}

void Job::check(std::string_view name, Text const& argument) {
  if (auto const* const text = std::get_if<std::string>(&argument)) return check_utf8(name, *text);
  check_text(name, std::get<Column>(argument));
  has_column_arguments_ = true;
}

void Job::check(std::string_view name, Integer const& argument) {
  auto const* const column = std::get_if<Column>(&argument);
  if (column == nullptr) return;
  if (!column->type().is_integer()) {
    call.fail<TypeError>(name, " must be integers, not ", column->type().to_string());
  }
  check_rows(name, *column);
  has_column_arguments_ = true;
}

void Job::check_replacement(std::string_view text) const {
  check_replacement_size(std::ssize(text));
  check_utf8("replacement", text);
}

void Job::check_replacement_size(int64_t size) const {
  if (size >= segments::most_room) call.fail<OverflowError>("a replacement has 32 MiB or more");
}

int32_t Job::checked_limit(std::string_view name, std::optional<int64_t> limit) const {
  expect(limit.value_or(0) >= 0, name, " cannot be negative; leave it out for no limit");
  return static_cast<int32_t>(std::min(limit.value_or(beyond_any_row), beyond_any_row));
}

Column Job::for_each_row(std::function<Column()> const& work) {
  Column const given = input;
  bool const shares_work = is_dictionary(given.type()) && !has_column_arguments_ &&
                           given.data().children[0].row_count() <= given.row_count();
  open(shares_work ? given.data().children[0] : given);
  if (!shares_work) return work();
  return gather(work(), indices_of(given), {.widen = widen_}, call.context());
}

void Job::open(Column const& column) {
  input = with_offsets(call, column);
  Extent const extent = Extent::of(call, input);
  // Kernels work out addresses around even an empty column, which they may not do from null.
  Buffer const& bytes = input.data().values;
  std::byte const* const first = bytes ? bytes.data() + extent.begin : input.data().offsets.data();
  auto const skew = static_cast<int64_t>(reinterpret_cast<std::uintptr_t>(first) % 16);
  chars = {{skew, skew + extent.size()}, first - skew};
  rows = rows_of(input, skew - extent.begin);
  finder_.reset();
  add_nulls_of(input);
}

void Job::drop_bytes_of_nulls() {
  ValidBytes const rule{ValidRows(*this)};
  if (rule.validity.bytes == nullptr) return;
  segments::Measured const measured = segments::measure(call, rows.count, rule);
  if (measured.total == chars.size()) return;
  int const width = input.type().offset_width();
  Buffer const offsets = call.allocate((rows.count + 1) * width);
  open(text(input.type(), offsets, segments::assemble(call, measured, rule, offsets, width)));
}

Texts Job::texts(Text const& argument) {
  if (auto const* const text = std::get_if<std::string>(&argument)) {
    Run const run = upload(*text);
    return {run.bytes, nullptr, run.size};
  }
  add_nulls_of(with_offsets(call, std::get<Column>(argument)));
  return texts_of(nullable_.back());
}

Numbers Job::numbers(Integer const& argument) {
  auto const* const column = std::get_if<Column>(&argument);
  if (column == nullptr) return {.value = std::get<int64_t>(argument)};
  read_buffers(call, column->data());
  add_nulls_of(*column);
  return {Integers::values_of(*column)};
}

Run Job::upload(std::string_view bytes) {
  if (bytes.empty()) return {};
  return {keep(call.upload<char>(bytes)).data(), static_cast<int32_t>(bytes.size())};
}

Literal Job::literal(std::string_view bytes) {
  Run const run =
      bytes.size() > 4 ? upload(bytes) : Run{nullptr, static_cast<int32_t>(bytes.size())};
  return {run, unicode::first_bytes(bytes)};
}

void Job::add_nulls_of(Column const& column) { nullable_.push_back(column); }

Validity const& Job::validity() {
  if (!validity_) validity_ = Validity::of(call, nullable_);
  return *validity_;
}

RowFinder const& Job::finder() {
  if (!finder_) finder_ = row_finder(call, rows, chars);
  return *finder_;
}

void Job::keep_width_of(Type const& type) {
  is_large_ |= value_id(type) == TypeId::large_string || value_id(type) == TypeId::large_binary;
}

Type Job::text_type(int64_t byte_count) const {
  return fit_to_elements(call, is_large_ ? TypeId::large_string : TypeId::string, byte_count,
                         widen_);
}

Type Job::list_type(Type const& item, int64_t child_count) const {
  Type const type(is_large_ ? TypeId::large_list : TypeId::list, {.fields = {{"item", item}}});
  return fit_to_elements(call, type, child_count, widen_);
}

Column Job::result(ColumnData data) {
  data.device = call.device();
  data.row_count = rows.count;
  data.null_count = validity().null_count;
  data.validity = validity().bits;
  return Column::unchecked(std::move(data));
}

Column Job::booleans(Buffer values) {
  return result({.type = TypeId::boolean, .values = std::move(values)});
}

Column Job::integers(Buffer values) {
  return result({.type = TypeId::int32, .values = std::move(values)});
}

Column Job::text(Type type, Buffer offsets, Buffer bytes) {
  return text_column(std::move(type), call.device(), rows.count, validity(), std::move(offsets),
                     std::move(bytes));
}

Column Job::lists(Type type, Buffer offsets, Column children) {
  Extent const extent{0, children.row_count()};
  Column made = result(
      {.type = std::move(type), .offsets = std::move(offsets), .children = {std::move(children)}});
  extent.remember_for(made);
  return made;
}

Column Job::text_in_same_rows(Buffer bytes) {
  Type const type = text_type(chars.size());
  int const width = type.offset_width();
  ColumnData const& data = input.data();
  Rows from_zero = rows;
  from_zero.shift -= chars.begin;
  Buffer offsets =
      from_zero.shift == 0 && width == data.type.offset_width()
          ? data.offsets.slice(data.row_offset * width, (rows.count + 1) * width)
          : segments::map_to_integers(call, rows.count + 1, width, RowStart{from_zero});
  return text(type, std::move(offsets), std::move(bytes));
}

Column Job::unchanged() {
  Buffer const& bytes = input.data().values;
  return text_in_same_rows(bytes ? bytes.slice(chars.begin - rows.shift, chars.size())
                                 : call.allocate(0));
}

Column text_column(Type type, Device device, int64_t row_count, Validity validity, Buffer offsets,
                   Buffer bytes) {
  Extent const extent{0, bytes.size()};
  Column made = Column::unchecked({.type = std::move(type),
                                   .device = device,
                                   .row_count = row_count,
                                   .null_count = validity.null_count,
                                   .validity = std::move(validity.bits),
                                   .offsets = std::move(offsets),
                                   .values = std::move(bytes)});
  extent.remember_for(made);
  return made;
}

}  // namespace steppe::strings
