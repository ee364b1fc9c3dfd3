// How each Fold changes a group's state: by a row, and by another state of the same group.
#pragma once

#include <bit>

#include "aggregate/update.hpp"
#include "exec/batch.hpp"

namespace steppe::aggregate {

/// The folds that need few registers. A kernel that has no others runs twice the lanes.
STEPPE_PORTABLE bool is_plain(Fold fold) {
  return fold == Fold::count || fold == Fold::add_integer || fold == Fold::add_float ||
         fold == Fold::maximum || fold == Fold::minimum;
}

/// What a kernel needs of an Update for every batch of rows.
struct Step {
  Operand operand;
  Bitmap present;
  /// If not null, in place of `present`: a byte for each row, as partitioning leaves it.
  uint8_t const* present_bytes;
  int32_t first_word;
  int16_t word_count;
  int16_t exponent;
  Fold fold;
  /// If not 0, a cache keeps this integer sum *short*: as one int64, which cannot overflow while no
  /// addend has more than this many bits besides its sign.
  uint8_t short_bits;
  /// As `first_word`, in a cache.
  int32_t first_cached_word;
};

/// With the bits of `keys::Trouble`: an addend had more than `Step::short_bits`.
constexpr uint32_t long_addend = 1U << 29;

/// What only the folds that go by row number need.
struct ByRow {
  Ranking ranking;
  Summaries summaries;
};

/// One update's words of one group, in scratch or in global memory.
template <class Scope>
struct State {
  static constexpr bool is_global = !exec::is_scratch<Scope>;

  uint64_t* first;
  int stride;

  STEPPE_PORTABLE uint64_t* operator[](int word) const { return first + word * stride; }
  [[nodiscard]] STEPPE_PORTABLE State from(int word) const { return {(*this)[word], stride}; }

  STEPPE_PORTABLE void add_count(uint64_t rows) const { exec::add_count<Scope>(first, rows); }
  STEPPE_PORTABLE void add_float(double amount) const { exec::add_double<Scope>(first, amount); }
  STEPPE_PORTABLE void raise(uint64_t value) const { exec::atomic_max<Scope>(first, value); }

  /// Adds the integer whose words are `limb(i)` for i below `limbs`, and then copies of its sign.
  /// Carries travel as further additions, so lanes need no lock, and most stop at the first word.
  /// It starts at word `i`, with `carry` from the one before.
  template <class Limb>
  STEPPE_PORTABLE void add_integer(int word_count, int limbs, bool is_negative, Limb limb,
                                   int i = 0, bool carry = false) const {
    STEPPE_NO_UNROLL
    for (; i < word_count && (i < limbs || carry != is_negative); ++i) {
      uint64_t const amount = (i < limbs ? limb(i) : is_negative ? ~uint64_t{0} : 0) + carry;
      carry = amount == 0 ? carry : exec::add_carrying<Scope>((*this)[i], amount);
    }
  }

  STEPPE_PORTABLE void add_exact(Step const& step, double value) const {
    uint64_t const bits = exec::to_bits(value);
    auto const biased = static_cast<int>(bits >> 52 & 0x7ff);
    if (biased == 0x7ff) return add_float(value);
    uint64_t magnitude = (bits & ~(~uint64_t{0} << 52)) | uint64_t{biased != 0} << 52;
    if (magnitude == 0) return;
    int shift = greater(biased, 1) - 1075 - step.exponent;
    magnitude >>= greater(-shift, 0);
    shift = greater(shift, 0);
    int64_t const signed_value =
        value < 0 ? -static_cast<int64_t>(magnitude) : static_cast<int64_t>(magnitude);
    int const first_word = 1 + shift / 64;
    from(first_word).add_integer(step.word_count - first_word, 2, value < 0, [&](int i) {
      return i == 0 ? static_cast<uint64_t>(signed_value) << shift % 64
                    : static_cast<uint64_t>(signed_value >> 1 >> (63 - shift % 64));
    });
  }

  /// Adds `count` values whose deviations from `pivot` have this `sum` and these `squares`.
  STEPPE_PORTABLE void add_moments(uint64_t count, double pivot, double sum, double squares) const {
    if (count == 0) return;
    uint64_t const offered = ~exec::to_bits(pivot);
    uint64_t chosen = exec::peek<Scope>((*this)[Moments::pivot]);
    if (chosen == 0) chosen = exec::atomic_cas<Scope>((*this)[Moments::pivot], 0, offered);
    double const shift = pivot - exec::to_double(~(chosen == 0 ? offered : chosen));
    double const total_shift = static_cast<double>(count) * shift;
    exec::add_carrying<Scope>((*this)[Moments::count], count);
    from(Moments::sum).add_float(sum + total_shift);
    from(Moments::squares).add_float(squares + shift * (2 * sum + total_shift));
  }

  /// Moves the pivot to the mean, so that one that was an outlier does no more harm. No other lane
  /// may be using the state.
  STEPPE_PORTABLE void centre_moments() const {
    auto const count = static_cast<double>(*(*this)[Moments::count]);
    if (count == 0) return;
    double const pivot = exec::to_double(~*(*this)[Moments::pivot]);
    double const sum = exec::to_double(*(*this)[Moments::sum]);
    double const squares = exec::to_double(*(*this)[Moments::squares]);
    double const shift = (pivot + sum / count) - pivot;
    double const rest = sum - count * shift;
    *(*this)[Moments::pivot] = ~exec::to_bits(pivot + shift);
    *(*this)[Moments::sum] = exec::to_bits(rest);
    *(*this)[Moments::squares] = exec::to_bits(squares - shift * (sum + rest));
  }

  STEPPE_PORTABLE void offer_row(Ranking const& ranking, int64_t row) const;

  /// Takes in what a team has gathered in its scratch.
  template <bool IsPlain, class GetRanking>
  STEPPE_PORTABLE void merge(Step const& step, State<exec::InScratch> other,
                             GetRanking ranking) const {
    uint64_t const word = *other[0];
    if (step.fold == Fold::count) return add_count(word);
    if (step.fold == Fold::maximum || step.fold == Fold::minimum) return raise(word);
    if (!IsPlain && step.fold == Fold::best_row) {
      if (word != 0) offer_row(ranking(), static_cast<int64_t>(word) - 1);
    } else if (!IsPlain && (step.fold == Fold::moments || step.fold == Fold::merge_moments)) {
      other.centre_moments();
      add_moments(word, exec::to_double(~*other[Moments::pivot]),
                  exec::to_double(*other[Moments::sum]), exec::to_double(*other[Moments::squares]));
    } else {
      int const floats = step.fold == Fold::add_integer ? 0 : 1;
      if (floats != 0 && word != 0) add_float(exec::to_double(word));
      bool const is_short = step.short_bits != 0;
      int const limbs = is_short ? 1 : step.word_count - floats;
      from(floats).add_integer(is_global ? step.word_count - floats : limbs, limbs,
                               is_short && word >> 63 != 0,
                               [&](int i) { return *other[floats + i]; });
    }
  }
};

/// Word `i` of the number in `row`, extended with zeros.
STEPPE_PORTABLE uint64_t word_of(Operand operand, int64_t row, int i) {
  if (operand.number == Number::row_number) return row;
  if (operand.number == Number::bit) {
    return Bitmap{static_cast<uint8_t const*>(operand.values), operand.first_bit}[row];
  }
  exec::Array<uint64_t, 1> bits;
  exec::one_row(row * divide_up(operand.width, 8) + i)
      .load(operand.values, lesser(operand.width, 8), bits);
  return bits[0];
}

/// Whether `ranking` puts row `a` before row `b`.
STEPPE_PORTABLE bool prefers(Ranking const& ranking, int64_t a, int64_t b) {
  int order = 0;
  if (ranking.is_text) {
    order = keys::compare_text(ranking.text[a], ranking.text[b]);
  } else {
    int const top = (ranking.numbers.width - 1) / 8;
    STEPPE_NO_UNROLL
    for (int i = top; i >= 0 && order == 0; --i) {
      auto const rank = [&](int64_t row) {
        uint64_t const word = word_of(ranking.numbers, row, i);
        return i == top ? ordered(ranking.numbers, word) : word;
      };
      uint64_t const of_a = rank(a);
      uint64_t const of_b = rank(b);
      order = (of_a > of_b) - (of_a < of_b);
    }
  }
  if (order != 0) return (order > 0) == ranking.prefers_greater;
  if (ranking.ties != nullptr && ranking.ties[a] != ranking.ties[b])
    return ranking.ties[a] < ranking.ties[b];
  return a < b;
}

template <class Scope>
STEPPE_PORTABLE void State<Scope>::offer_row(Ranking const& ranking, int64_t row) const {
  uint64_t seen = exec::peek<Scope>(first);
  while (seen == 0 || prefers(ranking, row, static_cast<int64_t>(seen) - 1)) {
    uint64_t const held = exec::atomic_cas<Scope>(first, seen, row + 1);
    if (held == seen) return;
    seen = held;
  }
}

/// The first word of the operand of each of `rows`, extended with zeros.
template <class Rows>
STEPPE_PORTABLE auto first_words(Operand operand, Rows rows) {
  typename Rows::template Of<uint64_t> words;
  if (operand.number < Number::bit && operand.width <= 8) {
    rows.load(operand.values, operand.width, words);
  } else if (operand.number == Number::row_number) {
    rows.each([&](int k) { words[k] = rows.row(k); });
  } else if (operand.number == Number::bit) {
    auto const bits =
        rows.bits(Bitmap{static_cast<uint8_t const*>(operand.values), operand.first_bit});
    rows.each([&](int k) { words[k] = static_cast<bool>(bits[k]); });
  } else {
    auto const* const all = static_cast<uint64_t const*>(operand.values);
    int const limbs = operand.width / 8;
    rows.each([&](int k) {
      uint64_t const* const mine = all + rows.row(k) * limbs;
      if (rows.ahead != 0) exec::prefetch(mine + rows.ahead * limbs);
      words[k] = exec::load(mine);
    });
  }
  return words;
}

/// `fold_rows` for `add_integer`, given the operand's first `words`. Most rows change only the
/// first word of their state.
template <class Rows, class Targets, class Words, class WithState>
STEPPE_PORTABLE void add_integers(Step const& step, Rows rows, Targets const& targets, Words& words,
                                  WithState with_state, uint32_t& trouble) {
  Operand const operand = step.operand;
  int const limbs = divide_up(operand.width, 8);
  auto const limb = [&](int k, int i) {
    return exec::load(static_cast<uint64_t const*>(operand.values) + rows.row(k) * limbs + i);
  };
  // Top words are read now, while they are still in the nearest cache with the first.
  uint32_t negatives = 0;
  uint32_t of_many_words = 0;
  rows.each([&](int k) {
    words[k] = as_integer(operand, words[k]);
    uint64_t const top = limbs == 1 ? words[k] : limb(k, limbs - 1);
    bool const is_negative = operand.number == Number::signed_integer && top >> 63 != 0;
    uint64_t const sign = 0 - uint64_t{is_negative};
    bool const is_one_word = limbs == 1 || (limbs == 2 && top == sign);
    negatives |= uint32_t{is_negative} << k;
    of_many_words |= uint32_t{!is_one_word} << k;
    if (step.short_bits != 0 && targets[k] > 0 &&
        (!is_one_word || (words[k] ^ sign) >> step.short_bits != 0)) {
      trouble |= long_addend;
    }
  });
  // Global memory is slow to say what a word held, so all rows ask before any waits.
  Words held;
  rows.each([&](int k) {
    held[k] = 0;
    with_state(targets[k], [&](auto state) {
      if (state.is_global) held[k] = exec::atomic_add(state.first, words[k]);
    });
  });
  rows.each([&](int k) {
    bool const is_negative = (negatives >> k & 1) != 0;
    bool carry = false;
    with_state(targets[k], [&](auto state) {
      carry = state.is_global ? held[k] + words[k] < words[k]
                              : exec::add_carrying<exec::InScratch>(state.first, words[k]);
    });
    if ((of_many_words >> k & 1) != 0 || carry != is_negative) {
      with_state(targets[k], [&](auto state) {
        if (!state.is_global && step.short_bits != 0) return;
        state.add_integer(
            step.word_count, limbs, is_negative, [&](int i) { return limb(k, i); }, 1, carry);
      });
    }
    rows.converge();
  });
}

/// Folds in a batch of rows. `with_state(target, visit)` visits the state that a row's entry of
/// `targets` stands for, if any. The first word of that state is at least the row's `glimpses`.
/// `IsAlone` says that the team has one lane.
template <bool IsPlain, bool IsAlone, class Rows, class Targets, class WithState, class GetByRow>
STEPPE_PORTABLE void fold_rows(Step const& step, Rows rows, Targets const& targets,
                               typename Rows::template Of<uint64_t> const& glimpses,
                               WithState with_state, GetByRow by_row, uint32_t& trouble) {
  auto const each = [&](auto visit) {
    rows.each([&](int k) {
      with_state(targets[k], [&](auto state) { visit(k, state); });
      rows.converge();
    });
  };
  if (step.fold == Fold::count) return each([](int, auto state) { state.add_count(1); });

  Operand const operand = step.operand;
  auto words = first_words(operand, rows);
  if (step.fold == Fold::maximum || step.fold == Fold::minimum) {
    uint64_t const flip = step.fold == Fold::minimum ? ~uint64_t{0} : 0;
    if (operand.number == Number::floating) {
      rows.each([&](int k) { words[k] = ordered(operand, words[k]) ^ flip; });
    } else {
      uint64_t const zero = ordered(operand, 0) ^ flip;
      rows.each([&](int k) { words[k] = as_integer(operand, words[k]) ^ zero; });
    }
    return each([&](int k, auto state) {
      if (IsAlone || words[k] > glimpses[k]) state.raise(words[k]);
    });
  }
  if (step.fold == Fold::add_integer)
    return add_integers(step, rows, targets, words, with_state, trouble);
  bool const is_by_row =
      !IsPlain && (step.fold == Fold::best_row || step.fold == Fold::merge_moments);
  if (!is_by_row && (operand.number != Number::floating || operand.width != 8)) {
    rows.each([&](int k) { words[k] = exec::to_bits(as_double(operand, words[k])); });
  }
  if (IsPlain || step.fold == Fold::add_float) {
    return each([&](int k, auto state) { state.add_float(exec::to_double(words[k])); });
  }

  rows.each_of(rows.those([&](int k) { return targets[k] != 0; }), [&](int k) {
    uint64_t const word = rows.at(words, k);
    with_state(rows.at(targets, k), [&](auto state) {
      if (step.fold == Fold::add_exact) return state.add_exact(step, exec::to_double(word));
      if (step.fold == Fold::best_row)
        return state.offer_row(by_row().ranking, static_cast<int64_t>(word));
      Summaries const parts = is_by_row ? by_row().summaries : Summaries{};
      state.add_moments(is_by_row ? parts.counts[word] : 1,
                        is_by_row ? parts.means[word] : exec::to_double(word), 0,
                        is_by_row ? parts.squared_deviations[word] : 0);
      // A GPU spreads a group over replicas. One thread would add all its rows to one state.
      if constexpr (IsAlone && !decltype(state)::is_global) {
        if (std::has_single_bit(*state[Moments::count])) state.centre_moments();
      }
    });
  });
}

}  // namespace steppe::aggregate
