#include "aggregate/extract.hpp"

#include "aggregate/jobs.hpp"
#include "aggregate/wide.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {
namespace {

constexpr uint64_t sign_bit = uint64_t{1} << 63;
constexpr uint64_t infinity_bits = uint64_t{0x7ff} << 52;
constexpr uint64_t nan_bits = uint64_t{0xfff} << 51;

/// Processors differ in the NaN that they make, so all become one.
STEPPE_PORTABLE uint64_t bits_of(double value) {
  auto const bits = exec::to_bits(value);
  return (bits & ~sign_bit) > infinity_bits ? nan_bits : bits;
}

/// The float16 that a double was widened from.
STEPPE_PORTABLE uint64_t half_of(uint64_t bits) {
  uint64_t const sign = bits >> 63 << 15;
  bits &= ~sign_bit;
  if (bits >= infinity_bits) return sign | (bits == infinity_bits ? 0x7c00 : 0x7e00);
  if (exec::to_double(bits) < 0x1p-14)
    return sign | static_cast<uint64_t>(exec::to_double(bits) * 0x1p24);
  return sign | ((bits >> 42) - ((1023 - 15) << 10));
}

/// The inverse of `ordered`.
STEPPE_PORTABLE uint64_t unordered(Number number, int width, uint64_t word) {
  if (number == Number::signed_integer) return word ^ sign_bit;
  if (number != Number::floating) return word;
  uint64_t const bits = (word & sign_bit) != 0 ? word ^ sign_bit : ~word;
  if (width == 4) return std::bit_cast<uint32_t>(static_cast<float>(exec::to_double(bits)));
  return width == 2 ? half_of(bits) : bits;
}

struct Value {
  uint64_t bits = 0;
  bool is_valid = true;
  bool fits = true;
};

/// All that the forms up to `float_mean` need of a group.
struct Head {
  uint64_t low;
  uint64_t high;
  uint64_t witness;
};

STEPPE_PORTABLE Value from_head(Extraction const& job, Head head) {
  bool const is_valid = head.witness != 0;
  uint64_t const best = job.fold == Fold::minimum ? ~head.low : head.low;
  switch (job.form) {
    case Form::integer: {
      uint64_t const high = job.word_count > 1 ? head.high : sign_fill(head.low);
      return {head.low, is_valid, high == (job.is_signed ? sign_fill(head.low) : 0)};
    }
    case Form::extreme:
      return {unordered(job.operand, job.width, best), is_valid};
    case Form::row: {
      uint64_t const row = job.fold == Fold::best_row ? best - 1 : best;
      return {is_valid ? row + job.number : ~uint64_t{0}, is_valid};
    }
    case Form::found:
      return {static_cast<uint64_t>(is_valid)};
    case Form::float_mean:
      return {bits_of(exec::to_double(head.low) / static_cast<double>(head.witness)), is_valid};
    default:
      return {head.low, is_valid};
  }
}

struct Finish : Worker {
  struct Scratch {
    bool is_valid[tile_rows];
    bool is_true[tile_rows];
  };

  exec::Descriptors<uint64_t const*, 32> words;

  /// The words of one job for one group.
  struct Group {
    Finish const& kernel;
    Extraction const& job;
    int64_t number;

    STEPPE_PORTABLE uint64_t operator()(int word) const {
      return kernel.words[job.first_word + word][number];
    }
  };

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, Extraction const& job, Tile tile,
                                  Scratch& scratch) const {
    bool has_overflowed = false;
    auto const emit = [&](int i, Value value) {
      bool const is_lost = job.may_overflow && job.overflow != Overflow::wrap && !value.fits;
      has_overflowed |= is_lost && value.is_valid;
      scratch.is_valid[i] = value.is_valid && !is_lost;
      if (job.width == 0) {
        scratch.is_true[i] = (value.bits & 1) != 0;
      } else if (job.width <= 8 && job.values != nullptr) {
        store_integer(job.values, job.width, tile.first + i, static_cast<int64_t>(value.bits));
      }
    };
    if (job.form <= Form::float_mean) {
      // Plain loads, since the values may replace these words.
      uint64_t const* const low = job.values ? words[job.first_word] + tile.first : nullptr;
      bool const has_high = job.may_overflow && job.word_count > 1;
      uint64_t const* const high = has_high ? words[job.first_word + 1] + tile.first : nullptr;
      team.template for_each<4>(
          tile.count,
          [&](int i) {
            return Head{low ? low[i] : 0, high ? high[i] : 0, witness_of(job, tile.first + i)};
          },
          [&](int i, Head head) { emit(i, from_head(job, head)); });
    } else {
      team.for_each(tile.count, [&](int i) { emit(i, from_words({*this, job, tile.first + i})); });
    }
    if (has_overflowed && job.alarm != nullptr) exec::post_ahead(job.alarm, 1);

    team.sync();
    auto const pack = [&](bool const* flags, uint32_t* bitmap) {
      team.template pack_bits<4>(
          0, tile.count, [&](int i) { return flags[i]; },
          [&](int word, uint32_t bits) { bitmap[tile.first / 32 + word] = bits; });
    };
    if (job.validity != nullptr) pack(scratch.is_valid, job.validity);
    if (job.width == 0) pack(scratch.is_true, static_cast<uint32_t*>(job.values));
  }

  STEPPE_PORTABLE static uint64_t witness_of(Extraction const& job, int64_t group) {
    return job.witness == nullptr ? 1 : job.witness[group];
  }

  /// Stores a value itself if it is wider than a word.
  STEPPE_PORTABLE static Value from_words(Group group) {
    Extraction const& job = group.job;
    uint64_t const witness = witness_of(job, group.number);
    uint64_t const divisor = job.is_mean && witness != 0 ? witness : 1;
    switch (job.form) {
      case Form::rounded:
        return {bits_of(rounded(group, static_cast<double>(divisor))), witness != 0};
      case Form::decimal:
        return {0, witness != 0, store_decimal(group, divisor)};
      case Form::digits:
        store_digits(group);
        return {0, witness != 0};
      case Form::exponent:
        return {static_cast<uint64_t>(job.exponent)};
      default:
        return from_moments(group);
    }
  }

  STEPPE_PORTABLE static double rounded(Group group, double divisor) {
    Extraction const& job = group.job;
    if (job.nonfinite != nullptr && job.nonfinite[group.number] != 0) {
      return job.nonfinite[group.number];
    }
    double const total = nearest_double(job.word_count, group, job.exponent);
    if ((bits_of(total) & ~sign_bit) != infinity_bits) return total / divisor;
    // A mean is finite even where its total is not.
    return nearest_double(job.word_count, group, job.exponent - 64) / divisor * 0x1p64;
  }

  /// Returns whether it fitted.
  STEPPE_PORTABLE static bool store_decimal(Group group, uint64_t divisor) {
    Extraction const& job = group.job;
    uint64_t const fill = sign_fill(group(job.word_count - 1));
    Magnitude value;
    Negation to_magnitude(fill != 0);
    STEPPE_UNROLL
    for (int i = 0; i < Magnitude::word_count; ++i) {
      value.words[i] = to_magnitude(i < job.word_count ? group(i) : fill);
    }
    if (job.is_mean) {
      uint64_t factor = 1;
      for (int i = 0; i < job.number; ++i) factor *= 10;
      value.multiply_add(factor, divisor / 2);
      value.divide(divisor);
    }
    int const word_count = job.width / 8;
    bool const fits = !job.may_overflow || value < Magnitude::limit_of(word_count);
    if (!fits) value.wrap(word_count);
    auto* const to = static_cast<uint64_t*>(job.values) + group.number * word_count;
    Negation to_signed(fill != 0);
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i < word_count) to[i] = to_signed(value.words[i]);
    }
    return fits;
  }

  STEPPE_PORTABLE static void store_digits(Group group) {
    Extraction const& job = group.job;
    int64_t const first = group.number * job.word_count;
    for (int i = 0; i < job.word_count; ++i) {
      static_cast<uint64_t*>(job.values)[first + i] = group(i);
    }
    if (group.number == 0) job.offsets[0] = 0;
    job.offsets[group.number + 1] = (first + job.word_count) * 8;
  }

  STEPPE_PORTABLE static Value from_moments(Group group) {
    Extraction const& job = group.job;
    auto const count = static_cast<int64_t>(group(Moments::count));
    if (count <= job.number) return {0, false};
    double const sum = exec::to_double(group(Moments::sum));
    double const drift = sum / static_cast<double>(count);
    if (job.form == Form::mean) {
      return {bits_of((exec::to_double(~group(Moments::pivot)) + drift) / job.unit)};
    }
    // Rounding may leave a little below zero. A NaN stays.
    double const squares = greater(exec::to_double(group(Moments::squares)) - sum * drift, 0.0);
    double const deviations = squares / job.unit / job.unit;
    if (job.form == Form::squared_deviations) return {bits_of(deviations)};
    double const variance = deviations / static_cast<double>(count - job.number);
    return {bits_of(job.form == Form::stddev ? sqrt(variance) : variance)};
  }
};

}  // namespace

void extract(exec::Call const& call, std::span<Extraction const> jobs,
             std::span<uint64_t const* const> words, int64_t group_count) {
  if (jobs.empty()) return;
  Buffer storage;
  launch_jobs(call, jobs, group_count, Finish{{}, {call, words, storage}});
}

}  // namespace steppe::aggregate
