#include "select/dictionary.hpp"

#include <bit>
#include <deque>
#include <optional>
#include <queue>
#include <string_view>
#include <utility>

#include "column/access.hpp"
#include "column/bitmap.hpp"
#include "column/view.hpp"
#include "select/encoded.hpp"

namespace steppe::select {
namespace {

/// A value as its bytes, or nothing for a null.
using Key = std::optional<std::string_view>;

/// The values of a flat column with no row offset, where the host can read them.
class HostValues {
 public:
  /// Enqueues the transfers, which the caller must wait for.
  HostValues(exec::Call const& call, ColumnData const& data)
      : type_(data.type),
        validity_{reinterpret_cast<uint8_t const*>(fetch(call, data.validity))},
        offsets_{fetch(call, data.offsets), static_cast<int8_t>(data.type.offset_width())},
        values_(fetch(call, data.values)) {
    for (Buffer const& buffer : data.view_data) view_data_.push_back(fetch(call, buffer));
  }

  Key operator[](int64_t row) const {
    if (type_.layout() == Layout::null || !validity_[row]) return std::nullopt;
    switch (type_.layout()) {
      case Layout::bits:
        return Bitmap{reinterpret_cast<uint8_t const*>(values_)}[row] ? "1" : "0";
      case Layout::bytes:
        return std::string_view(values_ + offsets_[row], values_ + offsets_[row + 1]);
      case Layout::views: {
        auto const* const view = reinterpret_cast<View const*>(values_) + row;
        return std::string_view(
            view->is_inline() ? view->prefix : view_data_[view->buffer] + view->offset, view->size);
      }
      default:
        return std::string_view(values_ + row * type_.byte_width(), type_.byte_width());
    }
  }

 private:
  char const* fetch(exec::Call const& call, Buffer const& buffer) {
    if (call.device().is_host() || !buffer) return buffer.data<char>();
    char* const copy = copies_.emplace_back(buffer.size()).data();
    call.copy(copy, buffer.data(), buffer.size(), exec::Direction::to_host);
    return copy;
  }

  std::vector<std::vector<char>> copies_;
  Type type_;
  Bitmap validity_;
  Integers offsets_;
  char const* values_;
  std::vector<char const*> view_data_;
};

/// The distinct values of a column, numbered.
struct Numbering {
  std::vector<int64_t> number_of_row;
  std::vector<int64_t> row_of_number;
};

Numbering number_by_first_appearance(HostValues const& values, int64_t row_count) {
  constexpr int64_t vacant = -1;
  std::vector<int64_t> slots(std::bit_ceil(static_cast<uint64_t>(2 * row_count)), vacant);
  std::size_t const mask = slots.size() - 1;
  Numbering numbering;
  auto& [number_of_row, row_of_number] = numbering;
  number_of_row.reserve(row_count);
  for (int64_t row = 0; row < row_count; ++row) {
    Key const key = values[row];
    std::size_t slot = std::hash<Key>{}(key)&mask;
    while (slots[slot] != vacant && values[row_of_number[slots[slot]]] != key) {
      slot = (slot + 1) & mask;
    }
    if (slots[slot] == vacant) {
      slots[slot] = std::ssize(row_of_number);
      row_of_number.push_back(row);
    }
    number_of_row.push_back(slots[slot]);
  }
  return numbering;
}

/// Renumbers the values so that each dictionary's ascend: a topological sort in which a value
/// follows its neighbour in any dictionary, and ties go to the lower old number. Changes nothing
/// and returns false if the orders conflict.
bool renumber_in_order(Numbering& numbering, std::span<int64_t const> starts) {
  auto& [number_of_row, row_of_number] = numbering;
  std::vector<std::vector<int64_t>> followers(row_of_number.size());
  std::vector<int64_t> unplaced_leaders(row_of_number.size());
  std::vector<int64_t> last_seen_at(row_of_number.size(), -1);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    int64_t const end = i + 1 < starts.size() ? starts[i + 1] : std::ssize(number_of_row);
    std::optional<int64_t> leader;
    for (int64_t row = starts[i]; row < end; ++row) {
      int64_t const number = number_of_row[row];
      // A value that repeats within a dictionary ranks where it first appears.
      if (std::exchange(last_seen_at[number], row) >= starts[i]) continue;
      if (leader) {
        followers[*leader].push_back(number);
        ++unplaced_leaders[number];
      }
      leader = number;
    }
  }

  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> ready;
  for (int64_t number = 0; number < std::ssize(row_of_number); ++number) {
    if (unplaced_leaders[number] == 0) ready.push(number);
  }
  std::vector<int64_t> new_number(row_of_number.size());
  std::vector<int64_t> rows_in_order;
  while (!ready.empty()) {
    int64_t const number = ready.top();
    ready.pop();
    new_number[number] = std::ssize(rows_in_order);
    rows_in_order.push_back(row_of_number[number]);
    for (int64_t const follower : followers[number]) {
      if (--unplaced_leaders[follower] == 0) ready.push(follower);
    }
  }
  if (rows_in_order.size() < row_of_number.size()) return false;
  row_of_number = std::move(rows_in_order);
  for (int64_t& number : number_of_row) number = new_number[number];
  return true;
}

}  // namespace

std::vector<MergedDictionary> merge_dictionaries(exec::Call& call,
                                                 std::span<JoinedDictionaries const> joined,
                                                 OrderConflict on_conflict) {
  std::deque<HostValues> on_host;
  for (auto const& dictionaries : joined) on_host.emplace_back(call, dictionaries.values.data());
  call.wait();

  std::vector<std::vector<int64_t>> new_rows;
  std::vector<Picks> picks;
  for (auto const& [values, starts, is_ordered] : joined) {
    Numbering numbering = number_by_first_appearance(on_host[picks.size()], values.row_count());
    if (is_ordered && !renumber_in_order(numbering, starts) &&
        on_conflict == OrderConflict::raise) {
      call.fail<ValueError>("the pieces have ordered dictionaries whose orders conflict");
    }
    new_rows.push_back(std::move(numbering.number_of_row));
    picks.push_back({values, call.upload<int64_t>(numbering.row_of_number),
                     std::ssize(numbering.row_of_number), false});
  }

  std::vector<MergedDictionary> merged;
  for (Column& values : gather_children(call, picks, false)) {
    merged.push_back({std::move(values), std::move(new_rows[merged.size()])});
  }
  return merged;
}

}  // namespace steppe::select
