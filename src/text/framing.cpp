#include "text/framing.hpp"

#include <algorithm>

#include "exec/launch.hpp"
#include "text/sums.hpp"
#include "unicode/utf8.hpp"

namespace steppe::text::model {
namespace {

constexpr int64_t id_limit = 1 << 24;
constexpr int64_t longest_window = 1 << 24;

/// The windows that the lists of ids are cut into. By default each row is one.
struct Windowing {
  Rows rows;
  Bitmap validity;
  int64_t capacity = segments::too_many_bytes;
  int64_t step = 0;  ///< from the start of a window to that of the next, or 0 to truncate

  [[nodiscard]] STEPPE_PORTABLE bool is_null(int64_t row) const {
    return validity.bytes != nullptr && !validity[row];
  }

  // For `sums_of`, a row's size is its number of windows.

  using Item = Sized::Item;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    int64_t const excess = rows[row].size() - capacity;
    return {1 + (excess > 0 && step > 0 && !is_null(row) ? divide_up(excess, step) : 0)};
  }
};

struct SourceRow {
  Rows first_windows;

  STEPPE_PORTABLE int64_t operator()(int64_t window) const {
    return last_where(first_windows.count,
                      [&](int64_t row) { return first_windows.start(row) <= window; });
  }
};

/// The bytes of the ids of each window, or of its mask.
struct Frames {
  struct Item {
    int64_t size;
    int64_t used;  ///< those that are not padding
    std::byte const* ids;
  };

  Windowing windowing;
  std::byte const* ids;
  Run before;
  Run after;
  // The rest is only for padding.
  Rows first_windows{};
  int64_t const* source_rows = nullptr;
  /// A window of padding; or for the mask one of ones, and then one of zeros.
  std::byte const* filler = nullptr;
  int64_t window_size = 0;
  bool is_mask = false;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t window) const {
    int64_t const row = source_rows != nullptr ? exec::load(source_rows + window) : window;
    if (windowing.is_null(row)) return {window_size, 0, nullptr};
    Span span = windowing.rows[row];
    if (source_rows != nullptr) span.begin += (window - first_windows.start(row)) * windowing.step;
    int64_t const used = before.size + 4 * lesser(span.size(), windowing.capacity) + after.size;
    return {greater(used, window_size), used, ids + 4 * span.begin};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item item, int64_t position, Window const& window) const {
    if (is_mask) return window.put(position, item.size, filler + (window_size - item.used));
    window.put(position + item.used, item.size - item.used, filler);
    if (item.used == 0) return;
    window.put(position, before);
    window.put(position + before.size, item.used - before.size - after.size, item.ids);
    window.put(position + item.used - after.size, after);
  }
};

struct IdOffset {
  Rows byte_offsets;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return byte_offsets.start(row) / 4; }
};

Run upload_ids(Job& job, std::span<int32_t const> ids) {
  return job.upload({reinterpret_cast<char const*>(ids.data()), ids.size_bytes()});
}

Frames frames_of(Job& job, Column const& lists, std::span<int32_t const> before,
                 std::span<int32_t const> after) {
  auto const* const ids = Integers::values_of(lists.data().children[0]).data;
  return {{rows_of(lists, 0), Bitmap::validity_of(lists)},
          static_cast<std::byte const*>(ids),
          upload_ids(job, before),
          upload_ids(job, after)};
}

struct Framed {
  Column ids;
  Buffer byte_offsets;
};

Framed assemble_frames(exec::Call const& call, int64_t count, Frames const& frames) {
  segments::Measured const measured = segments::measure(call, count, frames);
  Buffer const offsets = call.allocate(8 * (count + 1));
  Buffer const ids = segments::assemble(call, measured, frames, offsets, 8);
  return {numbers_column(call, TypeId::int32, measured.total / 4, ids), offsets};
}

}  // namespace

std::vector<Entry> added_entries(std::string_view owner, ExtraTokens const& extra) {
  auto const check_id = [&](int32_t id) {
    if (id >= 0 && id < id_limit) return;
    throw ValueError(std::string(owner) + ": an id is from 0 to 2^24 - 1, not " +
                     std::to_string(id));
  };
  std::ranges::for_each(extra.before, check_id);
  std::ranges::for_each(extra.after, check_id);
  std::vector<std::string> texts;
  std::vector<Entry> entries;
  for (AddedToken const& token : extra.added) {
    check_id(token.id);
    if (token.text.empty() || !unicode::decode(token.text)) {
      throw ValueError(std::string(owner) + ": an added token is empty, or is not UTF-8");
    }
    texts.push_back(token.text);
    entries.push_back({token.text, Role::added, static_cast<uint32_t>(token.id)});
  }
  check_sizes(owner, texts);
  return entries;
}

Sought::Sought(Job const& job, ExtraTokens const& extra, bool allows_special) {
  for (AddedToken const& token : extra.added) {
    if (token.is_special && !allows_special) continue;
    job.expect(token.missing_step.empty(), "finding the token ", token.text, " needs ",
               token.missing_step, ", which Steppe lacks",
               token.is_special ? "; turn allow_special off to read it as plain text" : "");
    (token.is_normalized ? normalized : raw).push_back(token.text);
  }
}

Framing::Framing(ExtraTokens const& extra, bool adds_special_tokens) : pad_id_(extra.pad_id) {
  if (!adds_special_tokens) return;
  before_ = extra.before;
  after_ = extra.after;
}

Column Framing::around(Job& job, Column const& ids) const {
  if (before_.empty() && after_.empty()) return ids;
  int64_t const rows = ids.row_count();
  Framed const framed = assemble_frames(job.call, rows, frames_of(job, ids, before_, after_));
  Type const type = job.list_type(TypeId::int32, framed.ids.row_count());
  IdOffset const offset{{framed.byte_offsets.data(), 0, rows, true}};
  return job.lists(type, segments::map_to_integers(job.call, rows + 1, type.offset_width(), offset),
                   framed.ids);
}

Table Framing::padded(Job& job, Padding padding, std::function<Column()> const& encode) const {
  int64_t const length = padding.max_length;
  int64_t const specials = std::ssize(before_) + std::ssize(after_);
  job.expect(length > specials && length <= longest_window, "max_length must be from ",
             specials + 1, " to ", longest_window, ", not ", length);
  int64_t const capacity = length - specials;
  job.expect(padding.stride >= 0 && padding.stride < capacity, "stride must be from 0 to ",
             capacity - 1, ", not ", padding.stride);
  int64_t const pad_id = padding.pad_id.value_or(pad_id_);
  job.expect(std::in_range<int32_t>(pad_id), "pad_id must fit in int32");

  exec::Call const& call = job.call;
  Column const ids = encode();
  Frames frames = frames_of(job, ids, before_, after_);
  frames.windowing.capacity = capacity;
  frames.windowing.step = padding.truncate ? 0 : capacity - padding.stride;
  Sums const windows = sums_of(call, ids.row_count(), frames.windowing);
  int64_t const count = windows.total;
  Buffer const source_rows = segments::map_to_integers(call, count, 8, SourceRow{windows.starts});
  frames.first_windows = windows.starts;
  frames.source_rows = source_rows.data<int64_t>();
  frames.window_size = 4 * length;

  auto const matrix = [&](bool is_mask) {
    std::vector filler(length, static_cast<int32_t>(is_mask ? 1 : pad_id));
    if (is_mask) filler.resize(2 * length);
    frames.filler = upload_ids(job, filler).bytes;
    frames.is_mask = is_mask;
    Type const type(TypeId::fixed_size_list,
                    {.fields = {{"item", TypeId::int32}}, .size = static_cast<int32_t>(length)});
    return Column::unchecked({.type = type,
                              .device = call.device(),
                              .row_count = count,
                              .null_count = 0,
                              .children = {assemble_frames(call, count, frames).ids}});
  };
  return Table({{"input_ids", matrix(false)},
                {"attention_mask", matrix(true)},
                {"row", numbers_column(call, TypeId::int64, count, source_rows)}});
}

}  // namespace steppe::text::model
