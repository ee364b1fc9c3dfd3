// edit_distance_matrix. Each pair of rows is solved once, for both its entries.
//
// A short row is prepared once for many others. The CPU takes a group of them at a time, each in
// one element of a vector and in strips of 16 characters. Rows are put in the order of their
// strips, so that those of a group need equally many. Pairs with a longer row are solved as for
// edit_distance.
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "text/pairs.hpp"
#include "text/sums.hpp"

namespace steppe::text {
namespace {

struct Groups {
  int rows;
  int strip_rows;
  int longest;  ///< of a short row
  int columns;  ///< of all the other rows in one step

  STEPPE_PORTABLE static constexpr Groups on(bool is_host) {
    return is_host ? Groups{tuned(32, 4), 16, tuned(512, 128), tuned(2048, 512)}
                   : Groups{1, word_rows, word_rows, tuned(64, 5) * word_rows};
  }
};

struct RowLength : Pairs {
  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return length_of(row); }
};

/// Counting the rows before each costs little beside their distances. Rows with equally many strips
/// keep their order, and so their entries stay near one another.
struct PlaceRow {
  int32_t const* lengths;
  int32_t row_count;
  int32_t strip_rows;
  int32_t* order;

  STEPPE_PORTABLE void operator()(int64_t row) const {
    auto const key = [&](int64_t i) { return (greater(lengths[i], 1) - 1) | (strip_rows - 1); };
    int32_t const mine = key(row);
    int32_t place = 0;
    for (int32_t i = 0; i < row; ++i) place += key(i) <= mine ? 1 : 0;
    for (auto i = static_cast<int32_t>(row); i < row_count; ++i) place += key(i) < mine ? 1 : 0;
    order[place] = static_cast<int32_t>(row);
  }
};

/// A step compares a group of short rows with some that come no earlier in the order.
struct SolveShortRows : Pairs {
  static constexpr int most_others = 64;

  int32_t const* lengths;
  int32_t const* order;
  int32_t others;
  int32_t stride;  ///< no short row is longer

  struct Row {
    int64_t number;
    int32_t length;
  };

  [[nodiscard]] STEPPE_PORTABLE Row row_at(int64_t place) const {
    int32_t const number = exec::load(order + place);
    return {number, exec::load(lengths + number)};
  }

  template <class Team>
  STEPPE_PORTABLE void run(int64_t step) const {
    constexpr Groups groups = Groups::on(Team::lanes == 1);
    constexpr int count = groups.rows;
    constexpr int bits = groups.strip_rows;
    constexpr bool has_strips = groups.longest > bits;
    using Word = std::conditional_t<bits == 16, uint16_t, uint64_t>;
    Operand const& text = sides[0];
    int64_t const rows = text.rows.count;
    int64_t const first = step % divide_up(rows, count) * count;
    int64_t const from = step / divide_up(rows, count) * others;
    Span const places{greater(from, first), lesser(from + others, rows)};
    if (places.size() <= 0 || row_at(places.begin).length > short_length) return;

    Row group[count];
    CodeReader readers[count];
    int height = bits;
    for (int w = 0; w < count; ++w) {
      group[w] = row_at(lesser(first + w, places.end - 1));
      if (group[w].length > short_length) group[w].length = 0;
      readers[w] = text.reader(text.span(group[w].number));
      if (has_strips) height = greater(height, round_up(group[w].length, bits));
    }
    // How much less than 1 each step along the bottom of a strip is.
    RowBits<Word, count> savings[has_strips ? groups.columns : 1];
    for (int top = 0; top < height; top += bits) {
      Matches<Team, Word, count> matches;
      RowBits<Word, count> rising;
      for (int w = 0; w < count; ++w) {
        int const padding = clamped(height - top - group[w].length, 0, +bits);
        add_rows<Word>(matches, w, padding, readers[w]);
        rising.words[w] = Steps<Word>::rising(padding).up;
      }
      for (int64_t place = places.begin; place < places.end; ++place) {
        Row const other = row_at(place);
        if (other.length > short_length) break;
        auto* const mine = has_strips ? savings + (place - from) * stride : savings;
        if (has_strips && top == 0) memset(mine, 0, other.length * sizeof *mine);
        auto const saved = cross<has_strips>(matches, rising, text.reader(text.span(other.number)),
                                             other.length, mine);
        if (top + bits < height) continue;
        for (int w = 0; w < count && first + w <= place; ++w) {
          distances[other.number * rows + group[w].number] =
              distances[group[w].number * rows + other.number] =
                  capped(group[w].length + other.length - static_cast<int>(saved.words[w]));
        }
      }
    }
  }

  /// Takes `savings` from above a strip to under it, and returns their sums.
  template <bool HasStrips, class Matches, class Word, int Count>
  STEPPE_PORTABLE static RowBits<Word, Count> cross(Matches& matches, RowBits<Word, Count> up,
                                                    CodeReader text, int length,
                                                    RowBits<Word, Count>* __restrict__ savings) {
    RowBits<Word, Count> down{};
    RowBits<Word, Count> sums{};
    STEPPE_NO_UNROLL
    for (int k = 0; k < length; ++k) {
      auto const& equal = matches[text.next()];
      for (int w = 0; w < Count; ++w) {
        Word const above = HasStrips ? savings[k].words[w] : 0;
        Steps<Word> column{up.words[w], down.words[w]};
        Across<Word> across{static_cast<Word>(above - above / 2), static_cast<Word>(above / 2)};
        advance(column, equal.words[w], across);
        up.words[w] = column.up;
        down.words[w] = column.down;
        sums.words[w] += across.not_up + across.down;
        if (HasStrips) savings[k].words[w] = across.not_up + across.down;
      }
    }
    return sums;
  }
};

void solve_short_rows(exec::Call const& call, Pairs const& pairs, int64_t longest, int64_t bytes) {
  Groups const groups = Groups::on(call.device().is_host());
  auto const rows = static_cast<int32_t>(pairs.sides[0].rows.count);
  Buffer const lengths = segments::map_to_integers(call, rows, 4, RowLength{pairs});
  Buffer const order = call.allocate(lengths.size());
  segments::for_each_index(
      call, rows,
      PlaceRow{lengths.data<int32_t>(), rows, groups.strip_rows, exec::writable<int32_t>(order)},
      rows);
  auto const stride = static_cast<int32_t>(clamped<int64_t>(longest, 1, pairs.short_length));
  int32_t const others = lesser(groups.columns / stride, +SolveShortRows::most_others);
  for_each_step(
      call, int64_t{divide_up(rows, groups.rows)} * divide_up(rows, others), bytes,
      SolveShortRows{pairs, lengths.data<int32_t>(), order.data<int32_t>(), others, stride});
}

struct AreBothValid {
  Bitmap validity;
  exec::Divisor row_count;

  STEPPE_PORTABLE bool operator()(int64_t pair) const {
    auto const at = row_count.divide(pair);
    return validity[at.quotient] && validity[at.remainder];
  }
};

}  // namespace

Column edit_distance_matrix(Column const& input, std::optional<int64_t> limit, Options options,
                            Context const& context) {
  Job job("edit_distance_matrix", input, context, options.widen);
  exec::Call const& call = job.call;
  int32_t const most = job.checked_limit("limit", limit);
  int64_t const rows = input.row_count();
  exec::Divisor const row_count(greater<int64_t>(rows, 1));
  if (rows > row_count.divide(Column::max_rows).quotient) {
    call.fail<OverflowError>(rows, " rows would make more than 2^40 distances");
  }
  int64_t const cells = rows * rows;
  Type const type = job.list_type(TypeId::int32, cells);
  Buffer const distances = call.allocate(4 * cells);

  job.open(input);
  Owned<Operand> const text = operand_of(call, job.chars, job.rows);
  Bitmap const validity = job.validity().bitmap();
  // Under a small limit, most pairs of longer rows are settled by their first strip.
  int32_t const short_length =
      most < word_rows ? word_rows : Groups::on(call.device().is_host()).longest;
  Pairs const pairs{{text, text}, validity,  most,        cells, exec::writable<int32_t>(distances),
                    true,         row_count, short_length};
  int64_t const bytes = job.chars.size() + distances.size();
  int64_t const longest = segments::greatest(call, rows, RowLength{pairs});
  if (longest > short_length) {
    exec::clear(call, distances);
    solve(call, pairs, bytes);
  }
  solve_short_rows(call, pairs, longest, bytes);
  Buffer const are_valid =
      validity.bytes != nullptr
          ? segments::map_to_bits(call, cells, AreBothValid{validity, row_count})
          : Buffer{};
  return job.lists(type, multiples(call, rows + 1, rows, type.offset_width()),
                   numbers_column(call, TypeId::int32, cells, distances, are_valid));
}

}  // namespace steppe::text
