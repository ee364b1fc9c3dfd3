#include "aggregate/prepare.hpp"

#include "aggregate/jobs.hpp"
#include "aggregate/wide.hpp"
#include "column/byte_mask.hpp"
#include "exec/batch.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {
namespace {

struct Combine : Worker {
  static constexpr int tile_rows = tuned(1 << 14, 96);

  exec::Descriptors<Condition, 32> conditions;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Conjunction job, Tile tile,
                                  Scratch& /*scratch*/) const {
    team.for_each(divide_up(tile.count, 32), [&](int word) {
      int64_t const row = tile.first + word * 32;
      int const count = lesser(tile.count - word * 32, 32);
      uint32_t all = ~0U;
      for (int i = job.first; i < job.end; ++i) {
        Condition const condition = conditions[i];
        all &= condition.bytes == nullptr ? condition.bits.word(row, count)
                                          : nonzero_bytes(condition.bytes + row, count);
      }
      job.to[row / 32] = all;
    });
  }
};

struct FindValueRows : Worker {
  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Decoding const& job, Tile tile,
                                  Scratch& /*scratch*/) const {
    bool const has_runs = job.indices.data == nullptr;
    Runs const runs = has_runs ? job.runs.around(tile.first, tile.first + tile.count - 1) : Runs{};
    team.for_each(tile.count, [&](int i) {
      int64_t const row = tile.first + i;
      job.to[row] = has_runs ? runs.find(row) : job.validity[row] ? job.indices[row] : -1;
    });
  }
};

struct FindUnionNulls : Worker {
  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, UnionNulls const& job, Tile tile,
                                  Scratch& /*scratch*/) const {
    team.template pack_bits<1>(
        0, tile.count,
        [&](int i) {
          int64_t const row = tile.first + i;
          return job.members[job.codes[row]][job.offsets == nullptr ? row : job.offsets[row]];
        },
        [&](int word, uint32_t bits) { job.to[tile.first / 32 + word] = bits; });
  }
};

struct Round : Worker {
  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Rounding job, Tile tile, Scratch& /*scratch*/) const {
    int const word_count = job.integers.width / 8;
    team.for_each(tile.count, [&](int i) {
      int64_t const row = tile.first + i;
      auto const* const words =
          static_cast<uint64_t const*>(job.integers.values) + row * word_count;
      job.to[row] = nearest_double(word_count, [&](int w) { return exec::load(words + w); }, 0);
    });
  }
};

/// One total of a state, with zeros below its bytes and its sign above them.
class Total {
 public:
  STEPPE_PORTABLE Total(Addends const& addends, int64_t row)
      : text_(addends.totals[row]),
        exponent_(addends.exponents == nullptr ? 0 : exec::load(addends.exponents + row)) {
    if (text_.size > 0 && byte(text_.size - 1) >= 128) fill_ = 255;
  }

  [[nodiscard]] STEPPE_PORTABLE BitRange range() const {
    int64_t begin = 0;
    int64_t end = text_.size;
    while (begin < end && byte(begin) == 0) ++begin;
    if (begin == end) return {};
    while (end > begin && byte(end - 1) == fill_) --end;
    auto const position = [&](int64_t at) {
      return static_cast<int32_t>(clamped<int64_t>(exponent_ + 8 * at, -(1 << 20), 1 << 20));
    };
    return {position(begin), position(end)};
  }

  /// The 64 bits from the one that is worth 2^`exponent` up.
  [[nodiscard]] STEPPE_PORTABLE uint64_t word(int exponent) const {
    int64_t const bit = exponent - exponent_;
    uint64_t above = 0;
    for (int i = 8; i > 0; --i) above = above << 8 | byte((bit >> 3) + i);
    return above << (8 - (bit & 7)) | byte(bit >> 3) >> (bit & 7);
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE uint32_t byte(int64_t at) const {
    if (at < 0) return 0;
    return at < text_.size ? static_cast<uint32_t>(exec::load(text_.bytes + at)) : fill_;
  }

  keys::Text text_;
  int64_t exponent_;
  uint32_t fill_ = 0;
};

STEPPE_PORTABLE BitRange range_of_float(uint64_t bits, int width) {
  int const fraction_bits = width == 8 ? 52 : width == 4 ? 23 : 10;
  int const bias = width == 8 ? 1023 : width == 4 ? 127 : 15;
  int const field = static_cast<int>(bits >> fraction_bits) & (2 * bias + 1);
  uint64_t const one = uint64_t{1} << fraction_bits;
  uint64_t const significand = (bits & (one - 1)) | (field != 0 ? one : 0);
  if (significand == 0 || field == 2 * bias + 1) return {};
  auto const low_half = static_cast<uint32_t>(significand);
  int const zeros = low_half != 0 ? exec::lowest_one(low_half)
                                  : 32 + exec::lowest_one(static_cast<uint32_t>(significand >> 32));
  int const exponent = greater(field, 1) - bias;
  return {exponent - fraction_bits + zeros, exponent + 1};
}

STEPPE_PORTABLE BitRange hull(BitRange a, BitRange b) {
  return {lesser(a.low, b.low), greater(a.high, b.high)};
}

struct Measure : Worker {
  static constexpr int tile_rows = tuned(1 << 14, 96);

  BitRange* of_tile;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Addends const& job, Tile tile,
                                  Scratch& /*scratch*/) const {
    BitRange range;
    if (job.floats.values == nullptr) {
      team.for_each(tile.count, [&](int i) {
        if (job.present[tile.first + i]) range = hull(range, Total(job, tile.first + i).range());
      });
    } else {
      exec::for_each_batch<8>(team, tile.first, tile.first + tile.count, [&](auto rows) {
        typename decltype(rows)::template Of<uint64_t> bits;
        rows.load(job.floats.values, job.floats.width, bits);
        auto const present = rows.bits(job.present);
        rows.each([&](int k) {
          if (present[k]) range = hull(range, range_of_float(bits[k], job.floats.width));
        });
      });
    }
    range.low = team.reduce(range.low, exec::Min{});
    range.high = team.reduce(range.high, exec::Max{});
    team.single([&] { of_tile[tile.number] = range; });
  }
};

struct Align : Worker {
  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Alignment const& job, Tile tile,
                                  Scratch& /*scratch*/) const {
    team.for_each(tile.count * job.word_count, [&](int i) {
      int64_t const row = tile.first + i / job.word_count;
      int const exponent = job.exponent + 64 * (i % job.word_count);
      job.to[tile.first * job.word_count + i] =
          job.addends.present[row] ? Total(job.addends, row).word(exponent) : 0;
    });
  }
};

}  // namespace

void combine(exec::Call const& call, std::span<Conjunction const> jobs,
             std::span<Condition const> conditions, int64_t row_count) {
  Buffer storage;
  launch_jobs(call, jobs, row_count, Combine{{}, {call, conditions, storage}});
}

void find_value_rows(exec::Call const& call, std::span<Decoding const> jobs, int64_t row_count) {
  launch_jobs(call, jobs, row_count, FindValueRows{});
}

void find_union_nulls(exec::Call const& call, std::span<UnionNulls const> jobs, int64_t row_count) {
  launch_jobs(call, jobs, row_count, FindUnionNulls{});
}

void round_to_doubles(exec::Call const& call, std::span<Rounding const> jobs, int64_t row_count) {
  launch_jobs(call, jobs, row_count, Round{});
}

std::vector<BitRange> measure(exec::Call const& call, std::span<Addends const> jobs,
                              int64_t row_count) {
  std::vector<BitRange> ranges(jobs.size());
  std::size_t const tiles_per_job = divide_up(row_count, Measure::tile_rows);
  std::vector<BitRange> of_tile(jobs.size() * tiles_per_job);
  if (of_tile.empty()) return ranges;
  Buffer const found = call.allocate(std::ssize(of_tile) * int64_t{sizeof(BitRange)});
  launch_jobs(call, jobs, row_count, Measure{{}, exec::writable<BitRange>(found)});
  call.copy(of_tile.data(), found.data(), found.size(), exec::Direction::to_host);
  call.wait();
  for (std::size_t tile = 0; tile < of_tile.size(); ++tile) {
    ranges[tile / tiles_per_job] = hull(ranges[tile / tiles_per_job], of_tile[tile]);
  }
  return ranges;
}

void align(exec::Call const& call, std::span<Alignment const> jobs, int64_t row_count) {
  launch_jobs(call, jobs, row_count, Align{});
}

}  // namespace steppe::aggregate
