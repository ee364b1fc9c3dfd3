// Key columns to parts, and words back to key columns.
#include <limits>
#include <numeric>

#include "column/runs.hpp"
#include "column/view.hpp"
#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "keys/keys.hpp"
#include "keys/number.hpp"
#include "select/encoded.hpp"
#include "select/extents.hpp"

namespace steppe::keys {
namespace {

constexpr int part_tile_rows = tuned(2048, 96);
static_assert(part_tile_rows % 32 == 0, "a tile writes whole words of a bitmap");

template <class T, class Make>
struct Tabulate {
  static constexpr exec::Shape shape{};
  struct Scratch {};

  Make make;
  T* items;
  int64_t count;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * part_tile_rows;
    team.for_each(static_cast<int>(lesser<int64_t>(count - first, part_tile_rows)),
                  [&](int i) { items[first + i] = make(first + i); });
  }
};

/// An array of `make(i)` for each i below `count`.
template <class Make>
Buffer tabulate(exec::Call const& call, int64_t count, Make const& make) {
  using T = decltype(make(0));
  Buffer items = call.allocate(count * int64_t{sizeof(T)});
  exec::launch(call, {divide_up(count, part_tile_rows), 2 * items.size()},
               Tabulate<T, Make>{make, exec::writable<T>(items), count});
  return items;
}

struct BothBits {
  Bitmap a;
  Bitmap b;
  int64_t bit_count;

  STEPPE_PORTABLE uint32_t operator()(int64_t word) const {
    auto const count = static_cast<int>(lesser<int64_t>(bit_count - word * 32, 32));
    return a.word(word * 32, count) & b.word(word * 32, count);
  }
};

struct CodeOfEntry {
  int64_t const* numbers;
  Bitmap validity;
  int leading_nulls;

  STEPPE_PORTABLE uint32_t operator()(int64_t entry) const {
    if (!validity[entry]) return 0;
    return static_cast<uint32_t>(exec::load(numbers + leading_nulls + entry) + 1 - leading_nulls);
  }
};

/// A uint32 for each of `values`: 0 if it is null, or one more than the first row of its equal.
Buffer code_values(exec::Call& call, Column values) {
  int64_t const count = values.row_count();
  if (count >= std::numeric_limits<uint32_t>::max()) {
    call.fail<OverflowError>(count, " encoded values are too many for a key");
  }
  // Nulls that no bitmap shows are found as the equals of a null that is put in front.
  bool const hides_nulls = is_encoded(values.type());
  if (hides_nulls) {
    std::vector<int64_t> rows(count + 1);
    std::iota(rows.begin(), rows.end(), -1);
    select::Picks const picks{values, call.upload<int64_t>(rows), count + 1, true};
    values = select::gather_children(call, {&picks, 1}, true).front();
  }
  Buffer const numbers = number_rows(call, {&values, 1}, values.row_count());
  return tabulate(
      call, count,
      CodeOfEntry{numbers.data<int64_t>(), Bitmap::validity_of(values, hides_nulls), hides_nulls});
}

/// For each child that holds values, its rows that `column` refers to.
std::vector<select::Extent> child_extents(exec::Call const& call, Column const& column) {
  ColumnData const& data = column.data();
  bool const is_fixed_list = data.type.layout() == Layout::fixed_list;
  if (is_fixed_list || data.type.layout() == Layout::sparse_union) {
    int64_t const size = is_fixed_list ? data.type.parameters().size : 1;
    return {data.children.size(),
            {data.row_offset * size, (data.row_offset + data.row_count) * size}};
  }
  auto const rows = select::Rows::all_of(column);
  return select::find_extents(call, {&rows, 1});
}

/// A list as a view of the bytes of its elements, which lie in one array.
struct ViewOfList {
  /// A view's offset has 31 bits, so the array poses as buffers that start this far apart.
  static constexpr int64_t buffer_bytes = tuned(1 << 30, 256);

  Integers offsets;  ///< none in a fixed-size list
  Integers sizes;    ///< only in a list view
  int64_t fixed_size;
  std::byte const* elements;
  int64_t first_element;
  int element_bytes;
  int64_t* too_long;

  STEPPE_PORTABLE exec::Line operator()(int64_t row) const {
    int64_t at = row * fixed_size;
    int64_t size = fixed_size;
    if (offsets.width != 0) {
      at = offsets[row] - first_element;
      size = sizes.width != 0 ? sizes[row] : offsets[row + 1] - offsets[row];
    }
    if (size <= 0) return {};
    at *= element_bytes;
    size *= element_bytes;
    if (size > std::numeric_limits<int32_t>::max()) exec::post(too_long, size / element_bytes);
    auto const word = [](int64_t value) { return static_cast<uint32_t>(value); };
    if (size > View::most_inline_bytes) {
      return {{word(size), 0, word(at / buffer_bytes), word(at % buffer_bytes)}};
    }
    exec::Line const bytes = Text{elements + at, size}.line(0);
    return {{word(size), bytes.words[0], bytes.words[1], bytes.words[2]}};
  }
};

struct CodeOfRun {
  Runs runs;
  uint32_t const* codes;

  STEPPE_PORTABLE uint32_t operator()(int64_t row) const {
    return exec::load(codes + (runs.find(row) - runs.first));
  }
};

/// For the rows of a union that have one type code. The others are null to this member.
struct CodeOfMember {
  Integers type_codes;
  Integers offsets;  ///< none in a sparse union
  int8_t type_code;
  uint32_t const* codes;
  int64_t first_coded_row;

  STEPPE_PORTABLE uint32_t operator()(int64_t row) const {
    if (type_codes[row] != type_code) return 0;
    return exec::load(codes + (offsets.width != 0 ? offsets[row] - first_coded_row : row));
  }
};

/// A key column that is rebuilt from the bits of one part.
struct Plain {
  Part part;
  uint64_t value_mask;
  void* values;
  uint32_t* validity;
};

struct Decode {
  static constexpr exec::Shape shape{};
  struct Scratch {
    /// The bits of a packed key, or the row of a hashed one.
    uint64_t keys[part_tile_rows];
  };

  Reader reader;
  exec::Descriptors<Plain, 4> columns;
  int64_t column_count;
  uint64_t const* words;
  int64_t count;
  int64_t* rows;  ///< if any column is not plain

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * part_tile_rows;
    auto const size = static_cast<int>(lesser<int64_t>(count - first, part_tile_rows));
    team.template for_each<8>(
        size, [&](int i) { return exec::load_once(words + first + i); },
        [&](int i, uint64_t word) {
          scratch.keys[i] = reader.is_hashed() ? reader.row_of(word) : unmix(word) ^ reader.seed;
          if (rows != nullptr) rows[first + i] = reader.row_of(word);
        });
    team.sync();

    for (int64_t c = 0; c < column_count; ++c) {
      Plain const column = columns[c];
      Part const& part = column.part;
      bool const is_coded = part.kind == Part::Kind::coded;
      auto const row = [&](int i) { return static_cast<int64_t>(scratch.keys[i]); };
      auto const bits = [&](int i) {
        if (reader.is_hashed()) return part.bits(exec::one_row(row(i)))[0];
        return scratch.keys[i] >> part.shift & column.value_mask;
      };
      auto const is_valid = [&](int i) {
        if (is_coded) return bits(i) != 0;
        if (reader.is_hashed()) return part.validity[row(i)];
        if (part.null_shift == Part::null_is_word) return row(i) != null_bits();
        return (scratch.keys[i] >> part.null_shift & 1) == 0;
      };
      auto const write_bitmap = [&](void* bitmap, auto bit) {
        team.template pack_bits<4>(0, size, bit, [&](int word, uint32_t packed) {
          exec::store(static_cast<uint32_t*>(bitmap) + first / 32 + word, packed);
        });
      };
      if (column.validity != nullptr) write_bitmap(column.validity, is_valid);
      if (part.kind == Part::Kind::bits) {
        write_bitmap(column.values, bits);
        continue;
      }
      team.for_each(size, [&](int i) {
        auto const value = static_cast<int64_t>(bits(i));
        store_integer(column.values, part.width, first + i, value - (is_coded && value > 0));
      });
    }
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t null_bits() const {
    constexpr uint64_t unmixed = unmix(null_key);
    return static_cast<int64_t>(unmixed ^ reader.seed);
  }
};

}  // namespace

/// Adds the parts of `column`, all of which are null where `outer_validity` is clear.
void Keys::add(Column const& column, Bitmap outer_validity) {
  ColumnData const& data = column.data();
  Bitmap validity = column.may_have_nulls() ? Bitmap::validity_of(column) : outer_validity;
  if (column.may_have_nulls() && outer_validity.bytes != nullptr) {
    BothBits const both{validity, outer_validity, row_count_};
    validity = {keep<uint8_t>(tabulate(call_, divide_up(row_count_, 32), both))};
  }
  int const width = data.type.byte_width();
  Part part{.values = Integers::values_of(column).data, .validity = validity, .width = width};
  auto const add_bits = [&](Bitmap bits, Bitmap bits_validity) {
    parts_.push_back({.values = bits.bytes,
                      .validity = bits_validity,
                      .kind = Part::Kind::bits,
                      .first_bit = static_cast<uint8_t>(bits.first_bit)});
  };

  switch (data.type.layout()) {
    case Layout::null:
      return;
    case Layout::bits:
      return add_bits(Bitmap::of(data.values, data.row_offset), validity);
    case Layout::fixed:
      if (is_floating(data.type)) {
        part.kind = Part::Kind::floating;
      } else if (width == 0 || 8 % width != 0 ||
                 reinterpret_cast<std::uintptr_t>(part.values) % width != 0) {
        part.kind = Part::Kind::fixed_text;
      }
      return parts_.push_back(part);
    case Layout::bytes:
      return parts_.push_back({data.values.data(), Integers::offsets_of(column).data, validity,
                               data.type.offset_width(), Part::Kind::text});
    case Layout::views: {
      std::vector<std::byte const*> buffers;
      buffers.reserve(data.view_data.size());
      for (Buffer const& buffer : data.view_data) buffers.push_back(buffer.data());
      return add_views(part.values, buffers, validity);
    }
    case Layout::dictionary:
      part.kind = Part::Kind::coded;
      part.extra = keep(code_values(call_, data.children[0]));
      return parts_.push_back(part);
    case Layout::struct_:
      if (column.may_have_nulls()) add_bits(validity, {});
      for (Column const& child : data.children) {
        add(child.slice(data.row_offset, row_count_), validity);
      }
      return;
    case Layout::list:
    case Layout::list_view:
    case Layout::fixed_list:
      return add_lists(column, validity);
    case Layout::run_end:
    case Layout::sparse_union:
    case Layout::dense_union:
      return add_codes(column, validity);
  }
}

/// Gives each row the code of its run's value, or a code for each member of its union.
void Keys::add_codes(Column const& column, Bitmap validity) {
  ColumnData const& data = column.data();
  bool const has_runs = data.type.layout() == Layout::run_end;
  for (std::size_t i = has_runs ? 1 : 0; auto const extent : child_extents(call_, column)) {
    Buffer const codes = code_values(call_, data.children[i].slice(extent.begin, extent.size()));
    Buffer const of_rows =
        has_runs
            ? tabulate(
                  call_, row_count_,
                  CodeOfRun{{Runs::of(column).ends, data.row_offset, extent.begin, extent.size()},
                            codes.data<uint32_t>()})
            : tabulate(call_, row_count_,
                       CodeOfMember{Integers::values_of(column), Integers::offsets_of(column),
                                    data.type.parameters().type_codes[i], codes.data<uint32_t>(),
                                    extent.begin});
    parts_.push_back({.values = keep(of_rows), .validity = validity, .width = sizeof(uint32_t)});
    ++i;
  }
}

/// A list is text: the bytes of its elements, or of their numbers where bytes do not tell equality.
void Keys::add_lists(Column const& column, Bitmap validity) {
  select::Extent const extent = child_extents(call_, column).front();
  Column const elements = column.data().children[0].slice(extent.begin, extent.size());
  bool const is_as_stored = elements.type().layout() == Layout::fixed &&
                            elements.type().byte_width() > 0 && !is_floating(elements.type()) &&
                            !elements.may_have_nulls();
  int const width = is_as_stored ? elements.type().byte_width() : int{sizeof(int64_t)};
  auto const* const bytes = static_cast<std::byte const*>(
      is_as_stored ? Integers::values_of(elements).data
                   : keep(number_rows(call_, {&elements, 1}, extent.size())));

  exec::Mailbox too_long(call_, 1);
  ViewOfList const view{Integers::offsets_of(column),
                        Integers::values_of(column),
                        column.type().parameters().size,
                        bytes,
                        extent.begin,
                        width,
                        too_long.words()};
  void const* const views = keep(tabulate(call_, row_count_, view));
  too_long.wait_for_stream();
  if (too_long[0] != exec::Mailbox::empty) {
    call_.fail<OverflowError>("a list of ", too_long[0], " elements is too long for a key");
  }
  std::vector<std::byte const*> buffers;
  for (int64_t at = 0; at < extent.size() * width; at += ViewOfList::buffer_bytes) {
    buffers.push_back(bytes + at);
  }
  add_views(views, buffers, validity);
}

void Keys::add_views(void const* views, std::span<std::byte const* const> buffers,
                     Bitmap validity) {
  parts_.push_back({views, keep(call_.upload(buffers)), validity, sizeof(View), Part::Kind::views});
}

std::vector<Column> Keys::decode(Buffer const& words, int64_t count) const {
  // The values and the validity of each plain column.
  std::vector<int64_t> sizes;
  for (auto const plain : plain_parts_) {
    if (!plain) continue;
    Part const& part = parts_[*plain];
    sizes.push_back(part.kind == Part::Kind::bits ? bitmap_bytes(count) : count * part.width);
    sizes.push_back(part.marks_nulls() || part.kind == Part::Kind::coded ? bitmap_bytes(count) : 0);
  }
  std::vector<Buffer> const buffers = call_.allocate_all(sizes);
  Buffer const rows = sizes.size() < 2 * columns_.size() ? call_.allocate(count * 8) : Buffer{};

  std::vector<Column> decoded;
  std::vector<Plain> plains;
  std::vector<select::Picks> picks;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    Column const& column = columns_[i];
    auto const plain = plain_parts_[i];
    if (!plain) {
      picks.push_back({column, rows, count, false});
      continue;
    }
    std::size_t const at = 2 * plains.size();
    ColumnData data{.type = column.type(),
                    .device = column.device(),
                    .row_count = count,
                    .null_count = sizes[at + 1] > 0 ? ColumnData::unknown : 0,
                    .validity = sizes[at + 1] > 0 ? buffers[at + 1] : Buffer{},
                    .values = buffers[at],
                    .children = column.data().children};
    plains.push_back({parts_[*plain], ~uint64_t{0} >> (64 - value_bits(column)),
                      exec::writable(data.values), exec::writable<uint32_t>(data.validity)});
    decoded.push_back(Column::unchecked(std::move(data)));
  }
  if (columns_.empty()) return decoded;

  Buffer storage;
  exec::launch(call_, {divide_up(count, part_tile_rows), count * (8 + row_bytes())},
               Decode{reader_,
                      {call_, plains, storage},
                      std::ssize(plains),
                      words.data<uint64_t>(),
                      count,
                      exec::writable<int64_t>(rows)});
  std::vector<Column> const gathered = select::gather_children(call_, picks, false);
  auto next = gathered.begin();
  for (int64_t i = 0; i < std::ssize(columns_); ++i) {
    if (!plain_parts_[i]) decoded.insert(decoded.begin() + i, *next++);
  }
  return decoded;
}

}  // namespace steppe::keys
