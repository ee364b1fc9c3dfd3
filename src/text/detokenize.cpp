// detokenize. Tokens in the order of their indices are lists, to be joined as any others. Indices
// that do not ascend are first put in order by a radix sort, which keeps equal ones as they were.
#include <bit>

#include "exec/launch.hpp"
#include "steppe/select.hpp"
#include "strings/join.hpp"
#include "text/sums.hpp"
#include "text/tokens.hpp"

namespace steppe::text {
namespace {

/// The indices in some order.
struct Ordered {
  Numbers indices;
  int64_t count;
  Rows order{};  ///< by default as they are

  [[nodiscard]] STEPPE_PORTABLE int64_t token(int64_t place) const {
    return order.offsets != nullptr ? order.start(place) : place;
  }

  STEPPE_PORTABLE int64_t operator[](int64_t place) const { return indices[token(place)]; }
};

struct Survey {
  enum class Question : uint8_t { is_negative, is_falling, index };

  Numbers indices;
  Question question;

  STEPPE_PORTABLE int64_t operator()(int64_t i) const {
    int64_t const index = indices[i];
    // The greatest indices are refused all the same, and this keeps their sum in range.
    if (question == Question::index) return lesser(index, +Column::max_rows);
    return index < (question == Question::is_falling && i > 0 ? indices[i - 1] : 0) ? 1 : 0;
  }
};

/// One pass of the sort. A warp takes a run of tokens, and has a bucket of its own for each digit.
/// It runs twice: to size the buckets, and once they have their places to fill them.
struct Deal {
  static constexpr exec::Shape shape{};
  static constexpr int digit_bits = tuned(8, 2);
  static constexpr int digits = 1 << digit_bits;
  static constexpr int run_tokens = tuned(2048, 64);
  static constexpr int tile_runs = shape.lanes / 32;
  struct Buckets {
    int32_t sizes[digits];
    uint32_t arrivals[digits];  ///< of 32 tokens
    uint8_t digit_of[32];
  };
  struct Scratch {
    Buckets of_run[tile_runs];
  };

  Ordered tokens;
  int shift;
  int64_t run_count;
  int32_t* sizes;
  Rows places{};
  void* order = nullptr;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    auto const runs = static_cast<int>(lesser<int64_t>(run_count - tile * tile_runs, tile_runs));
    team.for_each_warp(runs, [&](auto warp, int k) {
      int64_t const run = tile * tile_runs + k;
      Buckets& buckets = scratch.of_run[k];
      warp.for_each(digits, [&](int digit) { buckets.arrivals[digit] = buckets.sizes[digit] = 0; });
      warp.sync();
      int64_t const end = lesser((run + 1) * run_tokens, tokens.count);
      for (int64_t first = run * run_tokens; first < end; first += 32) {
        deal(warp, run, first, static_cast<int>(lesser<int64_t>(end - first, 32)), buckets);
      }
      if (order != nullptr) return;
      warp.for_each(digits,
                    [&](int digit) { sizes[digit * run_count + run] = buckets.sizes[digit]; });
    });
  }

  template <class Warp>
  STEPPE_PORTABLE void deal(Warp warp, int64_t run, int64_t first, int count,
                            Buckets& buckets) const {
    warp.for_each(count, [&](int k) {
      buckets.digit_of[k] = static_cast<uint8_t>(tokens[first + k] >> shift & (digits - 1));
      exec::or_in_scratch(buckets.arrivals + buckets.digit_of[k], 1U << k);
    });
    warp.sync();
    warp.for_each(order != nullptr ? count : 0, [&](int k) {
      int const digit = buckets.digit_of[k];
      int64_t const place = places.start(digit * run_count + run) + buckets.sizes[digit] +
                            exec::count_ones(buckets.arrivals[digit] & exec::low_bits(k));
      store_integer(order, places.is_wide ? 8 : 4, place, tokens.token(first + k));
    });
    warp.sync();
    warp.for_each(count, [&](int k) {
      exec::atomic_add<exec::InScratch>(buckets.sizes + buckets.digit_of[k], 1);
      exec::atomic_add<exec::InScratch>(buckets.arrivals + buckets.digit_of[k], -(1U << k));
    });
    warp.sync();
  }
};

struct BucketSize : Sized {
  int32_t const* sizes;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const { return {exec::load(sizes + i)}; }
};

/// Sets `tokens.order`, and returns it as a column.
Column sort(exec::Call const& call, Ordered& tokens, int64_t greatest_index) {
  int64_t const runs = divide_up(tokens.count, Deal::run_tokens);
  exec::Grid const grid{divide_up(runs, Deal::tile_runs), 32 * tokens.count};
  Buffer const sizes = call.allocate(4 * runs * Deal::digits);
  Buffer order;
  for (int shift = 0; greatest_index >> shift != 0; shift += Deal::digit_bits) {
    Deal pass{tokens, shift, runs, exec::writable<int32_t>(sizes)};
    exec::launch(call, grid, pass);
    Sums const sums = sums_of(call, runs * Deal::digits, BucketSize{{}, pass.sizes});
    Buffer const next = call.allocate(tokens.count * (sums.starts.is_wide ? 8 : 4));
    pass.places = sums.starts;
    pass.order = exec::writable(next);
    exec::launch(call, grid, pass);
    order = next;
    tokens.order = {order.data(), 0, tokens.count, sums.starts.is_wide};
  }
  return numbers_column(call, tokens.order.is_wide ? TypeId::int64 : TypeId::int32, tokens.count,
                        order);
}

struct TokensBefore {
  Ordered tokens;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    return last_where(tokens.count + 1, [&](int64_t count) { return tokens[count - 1] < row; });
  }
};

}  // namespace

Column detokenize(Column const& tokens, Column const& row_indices, std::string_view separator,
                  Options options, Context const& context) {
  Job job("detokenize", tokens, context, options.widen);
  exec::Call& call = job.call;
  job.check("row_indices", Integer(row_indices));
  job.check_utf8("separator", separator);
  job.expect(row_indices.null_count(context) == 0, "row_indices must not hold a null");

  read_buffers(call, row_indices.data());
  Ordered ordered{{Integers::values_of(row_indices)}, tokens.row_count()};
  auto const survey = [&](Survey::Question question) {
    return segments::greatest(call, ordered.count, Survey{ordered.indices, question});
  };
  bool const is_falling = survey(Survey::Question::is_falling) != 0;
  job.expect(!is_falling || survey(Survey::Question::is_negative) == 0,
             "row_indices must not be negative");
  int64_t const rows = ordered.count == 0 ? 0 : survey(Survey::Question::index) + 1;
  if (rows > Column::max_rows) call.fail<OverflowError>("a row index is 2^40 or more");

  std::optional<Column> order;
  if (is_falling) order = sort(call, ordered, rows - 1);
  Buffer const offsets = segments::map_to_integers(call, rows + 1, 8, TokensBefore{ordered});
  Column const sorted =
      order ? gather(tokens, *order, {.bounds = Bounds::unchecked}, context) : tokens;
  order.reset();
  return join_elements(job, {offsets.data(), 0, rows, true}, sorted, std::string(separator),
                       {.nulls = Nulls::skip});
}

}  // namespace steppe::text
