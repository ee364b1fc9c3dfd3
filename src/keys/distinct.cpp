// Each key's hash picks a register, which keeps the greatest *rank* it sees: one more than the zero
// bits that a hash ends in. A team fills registers in its scratch and merges them into the global
// ones, and the last to do so posts the two sums that the estimate needs. Registers do not depend
// on the order of rows, so every back end gives the same answer.
#include "keys/distinct.hpp"

#include <cmath>
#include <numbers>

#include "exec/atomics.hpp"
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "exec/mailbox.hpp"
#include "steppe/distinct.hpp"

namespace steppe {
namespace keys {
namespace {

/// The standard error is 1.04 over the root of the number of registers.
constexpr int register_bits = 14;
constexpr int register_count = 1 << register_bits;
constexpr int highest_rank = 32;

/// The words of the mailbox.
enum Posted : uint8_t {
  empty_registers,
  weight,  ///< the sum of 2^(highest_rank - rank) over the other registers
  posted_trouble,
  posted_count,
};

template <bool IsHashed>
struct FillRegisters {
  static constexpr exec::Shape shape{.lanes = tuned(1024, 64), .resident_teams = 1};
  static constexpr int per_lane = IsHashed ? 4 : 8;
  static constexpr int64_t tile_rows = shape.lanes * per_lane;
  struct Scratch {
    uint32_t registers[register_count];
  };

  Reader reader;
  Bitmap where;
  uint64_t ignored_hash;
  int64_t row_count;
  int team_count;
  int one_tile_in;
  uint32_t* registers;  ///< zeroed, with one more for the trouble
  int64_t* posted;
  uint32_t* counter;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t number, Scratch& scratch) const {
    team.for_each(register_count, [&](int r) { scratch.registers[r] = 0; });
    team.sync();
    uint32_t trouble = 0;
    int64_t const step = tile_rows * one_tile_in;
    for (int64_t first = number * step; first < row_count; first += team_count * step) {
      exec::for_each_batch<per_lane>(team, first, lesser(first + tile_rows, row_count),
                                     [&](auto rows) { add(rows, scratch, trouble); });
    }
    // A word that is reserved in a table counts like any other here.
    if (IsHashed && trouble != 0) exec::atomic_or(registers + register_count, trouble);
    team.sync();
    team.template for_each<8>(
        register_count, [&](int r) { return exec::peek(registers + r); },
        [&](int r, uint32_t seen) { exec::atomic_max(registers + r, scratch.registers[r], seen); });
    if (team.arrives_last(counter, team_count)) post_sums(team);
  }

  /// A row that a batch repeats changes nothing, so needs no guard.
  template <class Rows>
  STEPPE_PORTABLE void add(Rows rows, Scratch& scratch, uint32_t& trouble) const {
    auto const hashes =
        IsHashed ? reader.hashes(rows, trouble) : reader.words<false>(rows, trouble);
    auto const is_wanted = rows.bits(where);
    rows.each([&](int k) {
      // A word's top bits are uniform, but its middle needs another round: without one, some
      // arithmetic progressions are 6% off.
      uint64_t const hash = (hashes[k] ^ hashes[k] >> 32) * first_multiplier;
      uint32_t* const mine = scratch.registers + (hash >> (64 - register_bits));
      auto const bits = static_cast<uint32_t>(hash >> (32 - register_bits));
      uint32_t const rank = exec::lowest_one(bits | 1U << (highest_rank - 1)) + 1;
      if (is_wanted[k] && hashes[k] != ignored_hash) exec::atomic_max<exec::InScratch>(mine, rank);
    });
  }

  template <class Team>
  STEPPE_PORTABLE void post_sums(Team team) const {
    int64_t empty = 0;
    int64_t sum = 0;
    team.template for_each<8>(
        register_count, [&](int r) { return exec::load_fresh(registers + r); },
        [&](int, uint32_t rank) {
          empty += rank == 0;
          sum += rank == 0 ? 0 : int64_t{1} << (highest_rank - rank);
        });
    empty = team.sum(empty);
    sum = team.sum(sum);
    team.single([&] {
      exec::post(posted + empty_registers, empty);
      exec::post(posted + weight, sum);
      exec::post(posted + posted_trouble, exec::load_fresh(registers + register_count));
    });
  }
};

/// Ertl, "New cardinality estimation algorithms for HyperLogLog sketches" (2017): a series stands
/// in for the empty registers, which removes the bias of small counts. The like term for full ones
/// matters only far beyond the rows that a column can have.
double estimate_from(int64_t empty, int64_t sum) {
  if (empty == register_count) return 0;
  double power = static_cast<double>(empty) / register_count;
  double series = power;
  for (int k = 0; power > 0; ++k) {
    power *= power;
    series += std::ldexp(power, k);
  }
  double const mean = series + std::ldexp(static_cast<double>(sum), -highest_rank) / register_count;
  return register_count / (2 * std::numbers::ln2 * mean);
}

int64_t estimate(exec::Call& call, Keys& keys, Bitmap where, uint64_t ignored_hash,
                 int one_tile_in = 1) {
  int64_t const row_count = keys.row_count();
  if (row_count == 0) return 0;
  // A team should have as many rows to read as registers to merge.
  auto const team_count = static_cast<int>(
      lesser<int64_t>(divide_up(row_count, one_tile_in * tuned(register_count, 600)),
                      call.driver().processor_count()));
  Buffer const registers = call.allocate((register_count + 1) * int64_t{sizeof(uint32_t)});
  while (true) {
    exec::clear(call, registers);
    exec::Mailbox mailbox(call, posted_count);
    auto const fill = [&]<bool IsHashed> {
      exec::launch(call, {team_count, row_count * keys.row_bytes()},
                   FillRegisters<IsHashed>{
                       keys.reader(), where, ignored_hash, row_count, team_count, one_tile_in,
                       exec::writable<uint32_t>(registers), mailbox.words(), mailbox.counters()});
    };
    keys.reader().is_hashed() ? fill.template operator()<true>()
                              : fill.template operator()<false>();
    mailbox.wait_for(posted_count);
    if (mailbox[posted_trouble] == 0) {
      return lesser<int64_t>(std::llround(estimate_from(mailbox[empty_registers], mailbox[weight])),
                             row_count);
    }
    keys.recover(static_cast<uint32_t>(mailbox[posted_trouble]));
  }
}

}  // namespace

int64_t estimate_distinct(exec::Call& call, Keys& keys, Bitmap where) {
  return estimate(call, keys, where, no_key);
}

int64_t extrapolate_distinct(exec::Call& call, Keys& keys, Bitmap where, double live_share) {
  constexpr int one_tile_in = 8;
  double const rows = static_cast<double>(keys.row_count()) * live_share;
  // Erring upward by the sketch's error costs a little room; erring downward may cost a pass.
  double const seen = 1.01 * static_cast<double>(estimate(call, keys, where, no_key, one_tile_in));
  auto const met = [](double key_count, double draws) {
    return -key_count * std::expm1(-draws / key_count);
  };
  double key_count = greater(seen, 1.0);
  while (met(key_count, rows / one_tile_in) < seen && key_count < 100 * rows) key_count *= 1.02;
  return std::llround(met(key_count, rows));
}

}  // namespace keys

int64_t approx_count_distinct(Column const& column, Context const& context) {
  exec::Call call("approx_count_distinct", context, column.device());
  keys::Keys keys(call, {&column, 1}, column.row_count());
  // The nulls that no bitmap shows are known by their hash, which is that of nothing but zeros.
  uint64_t null_hash = keys.reader().seed;
  for (int part = 0; part < keys.reader().part_count; ++part) null_hash = keys::mix(null_hash);
  return keys::estimate(call, keys, Bitmap::validity_of(column),
                        keys::is_encoded(column.type()) ? null_hash : keys::no_key);
}

int64_t approx_count_distinct(Table const& table, Context const& context) {
  exec::Call call("approx_count_distinct", context, table.device());
  keys::Keys keys(call, table.columns(), table.row_count());
  return keys::estimate_distinct(call, keys, {});
}

}  // namespace steppe
