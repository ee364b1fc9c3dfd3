#include "aggregate/extract.hpp"

#include "aggregate/jobs.hpp"
#include "aggregate/wide.hpp"
#include "exec/batch.hpp"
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

struct Value {
  uint64_t bits = 0;
  bool is_valid = true;
  bool fits = true;
};

/// Takes `words` from the order of `ordered` back to the bits of their numbers.
template <class Groups, class Words>
STEPPE_PORTABLE void unorder(Extraction const& job, Groups groups, Words& words) {
  if (job.operand == Number::signed_integer) groups.each([&](int k) { words[k] ^= sign_bit; });
  if (job.operand != Number::floating) return;
  groups.each([&](int k) { words[k] ^= ~sign_fill(words[k]) | sign_bit; });
  if (job.width == 2) groups.each([&](int k) { words[k] = half_of(words[k]); });
  if (job.width != 4) return;
  groups.each([&](int k) {
    words[k] = std::bit_cast<uint32_t>(static_cast<float>(exec::to_double(words[k])));
  });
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
    bool const has_bitmaps = job.validity != nullptr || job.width == 0;
    auto const note = [&](int64_t group, Value value) {
      bool const is_lost = !value.fits && job.overflow != Overflow::wrap;
      has_overflowed |= is_lost && value.is_valid;
      if (!has_bitmaps) return;
      scratch.is_valid[group - tile.first] = value.is_valid && !is_lost;
      scratch.is_true[group - tile.first] = (value.bits & 1) != 0;
    };
    if (job.form <= Form::float_mean) {
      exec::for_each_batch<4>(team, tile.first, tile.first + tile.count,
                              [&](auto groups) { from_first_word(job, groups, note); });
    } else {
      team.for_each(tile.count, [&](int i) {
        Value const value = from_words({*this, job, tile.first + i});
        note(tile.first + i, value);
        if (job.width > 8) return;
        store_integer(job.values, job.width, tile.first + i, static_cast<int64_t>(value.bits));
      });
    }
    if (has_overflowed && job.alarm != nullptr) exec::post_ahead(job.alarm, 1);
    if (!has_bitmaps) return;

    team.sync();
    auto const pack = [&](bool const* flags, uint32_t* bitmap) {
      team.template pack_bits<4>(
          0, tile.count, [&](int i) { return flags[i]; },
          [&](int word, uint32_t bits) { bitmap[tile.first / 32 + word] = bits; });
    };
    if (job.validity != nullptr) pack(scratch.is_valid, job.validity);
    if (job.width == 0) pack(scratch.is_true, static_cast<uint32_t*>(job.values));
  }

  /// The forms up to `float_mean`, which are cheap enough to need several loads in flight.
  template <class Groups, class Note>
  STEPPE_PORTABLE void from_first_word(Extraction const& job, Groups groups, Note note) const {
    // The values may replace the first word, which a batch that only pads its warp must not read.
    if (!groups.has(0)) return;
    typename Groups::template Of<uint64_t> bits{};
    auto high = bits;
    auto witness = bits;
    groups.each([&](int k) { witness[k] = 1; });
    bool const is_checked = job.form == Form::integer && job.may_overflow;
    if (job.values != nullptr) groups.load(words[job.first_word], 8, bits);
    if (job.witness != nullptr) groups.load(job.witness, 8, witness);
    // `high` ends up zero for a total that fits.
    if (is_checked && job.word_count > 1) {
      groups.load(words[job.first_word + 1], 8, high);
    } else if (is_checked) {
      groups.each([&](int k) { high[k] = sign_fill(bits[k]); });
    }
    if (is_checked && job.is_signed) groups.each([&](int k) { high[k] ^= sign_fill(bits[k]); });

    if (job.fold == Fold::minimum) groups.each([&](int k) { bits[k] = ~bits[k]; });
    if (job.form == Form::extreme) {
      unorder(job, groups, bits);
    } else if (job.form == Form::row) {
      int64_t const shift = job.number - (job.fold == Fold::best_row ? 1 : 0);
      groups.each([&](int k) { bits[k] = witness[k] != 0 ? bits[k] + shift : ~uint64_t{0}; });
    } else if (job.form == Form::found) {
      groups.each([&](int k) { bits[k] = witness[k] != 0 ? 1 : 0; });
    } else if (job.form == Form::float_mean) {
      groups.each([&](int k) {
        bits[k] = bits_of(exec::to_double(bits[k]) / static_cast<double>(witness[k]));
      });
    }

    groups.each([&](int k) { note(groups.row(k), {bits[k], witness[k] != 0, high[k] == 0}); });
    if (job.values == nullptr || job.width == 0) return;
    exec::with_word_of(job.width, [&]<class T>(T) {
      T* const values = static_cast<T*>(job.values);
      groups.each([&](int k) { exec::store(values + groups.row(k), static_cast<T>(bits[k])); });
    });
  }

  /// Stores a value itself if it is wider than a word.
  STEPPE_PORTABLE static Value from_words(Group group) {
    Extraction const& job = group.job;
    uint64_t const witness = job.witness == nullptr ? 1 : job.witness[group.number];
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
