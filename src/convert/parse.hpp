// The parsing driver. A type supplies the step for one row, over either kind of text (text.hpp):
//
//     struct ParseDigit {
//       template <class Text>
//       Parsed<uint64_t> operator()(Text const& text) const {
//         return good_if(text.size == 1 && text.digits_end(0) == 1, uint64_t{text[0] & 15});
//       }
//     };
//
// A team stages the bytes of up to 2,048 rows in scratch, and a lane parses a row. It leaves
// *undecided* a long row and the neighbours that it crowds out, and a step may do so too. Only if
// there are such rows does a second kernel run the step on LongText, which must decide.
//
// Cost: one launch, one wait, and two bits of scratch for each row. Undecided rows add a read of
// the column, three launches, and 5/16 of a byte for each byte.
#pragma once

#include "convert/text.hpp"
#include "segments/each.hpp"
#include "steppe/convert.hpp"
#include "strings/job.hpp"

namespace steppe::convert {

using strings::Job;

/// Each is a bit of its own. A GPU works on whole words, and would keep masking a narrower type.
// NOLINTNEXTLINE(performance-enum-size)
enum class Verdict : uint32_t { bad = 0, good = 1, undecided = 2 };

/// A value is the bits of any type of up to its size.
template <class Value>
struct Parsed {
  Value value = 0;
  Verdict verdict = Verdict::bad;
};

template <class Value>
STEPPE_PORTABLE Parsed<Value> good_if(bool holds, Value value) {
  return {value, holds ? Verdict::good : Verdict::bad};
}

/// What a parser makes of the rows that a job has open.
struct Attempt {
  /// Null where the input is null or bad.
  Column result;
  bool may_have_bad_rows;
};

/// The result of `attempt` for the job's input. If it may raise, a bad row "is not `wanted`".
Column checked(Job& job, OnError on_error, std::string const& wanted,
               std::function<Attempt()> const& attempt);

namespace detail {

template <class Predicate>
struct RowsFromMatch {
  Predicate holds;
  int64_t count;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return holds(row) ? count - row : 0; }
};

/// The rows, and where their results go.
struct Parsing {
  strings::Chars chars;
  strings::Rows rows;
  Bitmap validity;
  uint32_t* good;
  uint32_t* undecided;
  std::byte* values;
  uint32_t width;  ///< of a value, or 0 for none
};

/// The low `width` bytes.
template <class Value>
STEPPE_PORTABLE void store_value(std::byte* to, uint32_t width, Value value) {
  auto const store_if_as_wide = [&](auto narrowed) {
    if ((width & sizeof narrowed) == 0) return false;
    exec::store(reinterpret_cast<decltype(narrowed)*>(to), narrowed);
    return true;
  };
  if (store_if_as_wide(value)) return;
  if (sizeof value > 8 && store_if_as_wide(static_cast<uint64_t>(value))) return;
  if (store_if_as_wide(static_cast<uint32_t>(value))) return;
  if (!store_if_as_wide(static_cast<uint16_t>(value)))
    store_if_as_wide(static_cast<uint8_t>(value));
}

/// The bytes of a team's rows in scratch.
struct Stage {
  static constexpr int most_rows = tuned(2048, 128);
  static constexpr int lines = tuned(1920, 128);
  static constexpr int capacity = lines * 16;
  /// So many short rows fit, unless tiles are shrunk.
  static constexpr int fewest_rows = exec::Shape{}.lanes;

  std::byte margin[exec::number_reach];
  exec::Line bytes[lines + 1];
  exec::Line verdicts[most_rows / 16];  ///< a byte each
  uint32_t non_digits[lines / 2 + 3];

  /// The rows of a tile, such that it seldom overflows, and each lane has as many.
  static int rows_that_fit(int64_t row_count, int64_t byte_count) {
    int64_t const rows = std::min(capacity * 7 / 8 * row_count / (byte_count + 1),
                                  row_count / exec::saturating_tiles);
    return static_cast<int>(clamped<int64_t>(rows - rows % fewest_rows, fewest_rows, most_rows));
  }

  /// Takes as much of `span` as fits, from the line in which it begins.
  template <class Team>
  STEPPE_PORTABLE void fill(Team team, std::byte const* stream, segments::Span span) {
    auto const skew = static_cast<int>(span.begin & 15);
    auto const size = static_cast<int>(lesser<int64_t>(span.size(), capacity - skew));
    std::byte const* const source = exec::opaque(stream + (span.begin - skew));
    int const count = size == 0 ? 0 : (skew + size + 15) >> 4;
    team.for_each(count, [&](int i) {
      exec::start_copy(bytes + i, reinterpret_cast<exec::Line const*>(source) + i,
                       source + greater(16 * i, skew));
    });
    exec::finish_copies();
    team.for_each(count, [&](int i) {
      exec::Line const line = bytes[i];
      auto const bits = static_cast<uint16_t>(
          exec::top_bits<4>([&](int j) { return non_digit_flags(line.words[j]); }));
      memcpy(reinterpret_cast<uint16_t*>(non_digits) + i, &bits, sizeof bits);
    });
    team.sync();
  }

  /// As part of the whole stage, so that the margin may be read too.
  [[nodiscard]] STEPPE_PORTABLE void const* text() const {
    return reinterpret_cast<std::byte const*>(this) + offsetof(Stage, bytes);
  }

  /// Which of the 32 rows of a `word` have a verdict.
  [[nodiscard]] STEPPE_PORTABLE uint32_t rows_with(Verdict verdict, int word) const {
    return exec::top_bits([&](int j) {
      return verdicts[2 * word + j / 4].words[j % 4] * (0x80 / static_cast<uint32_t>(verdict));
    });
  }
};

/// Parses row `i` of a stage. As a lambda, it would cost the CPU a call for each row.
template <class Step>
struct ParseStaged {
  Step const& step;
  Stage& stage;
  std::byte const* offsets;
  std::byte* values;
  uint32_t offset_width;
  uint32_t value_width;
  /// The low halves of offsets, less this, tell where rows lie in the stage.
  uint32_t zero;
  /// The rows that end before this are there. It is 0 if they span 4 GiB, and the halves mislead.
  uint32_t room;

  STEPPE_PORTABLE void operator()(uint32_t i) const {
    std::byte const* const mine = offsets + uint64_t{i} * offset_width;
    uint32_t const begin = exec::load(reinterpret_cast<uint32_t const*>(mine)) - zero;
    uint32_t const end = exec::load(reinterpret_cast<uint32_t const*>(mine + offset_width)) - zero;
    decltype(step(std::declval<ShortText>())) parsed{0, Verdict::undecided};
    if (end < room && end - begin <= ShortText::most_bytes) {
      parsed = step(ShortText(stage.text(), stage.non_digits, begin, end));
    }
    store_value(values + uint64_t{i} * value_width, value_width, parsed.value);
    reinterpret_cast<uint8_t*>(stage.verdicts)[i] = static_cast<uint8_t>(parsed.verdict);
  }
};

template <class Step>
struct ParseTiles {
  /// The registers that six teams leave are too few for floats.
  static constexpr exec::Shape shape{.resident_teams = 5};
  using Scratch = Stage;

  Parsing in;
  int tile_rows;
  int64_t* has_undecided;  ///< words of a Mailbox
  int64_t* has_bad;        ///< null if that does not matter
  Step step;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Stage& stage) const {
    int64_t const first = tile * tile_rows;
    auto const count = static_cast<int>(lesser<int64_t>(in.rows.count - first, tile_rows));
    segments::Span span{in.rows.start(first), in.rows.start(first + count)};
    segments::detail::prefetch_rows(team, in, first, count);
    // Where rows are much longer than the column's average, the tile takes several turns.
    int const turn = span.size() > Stage::capacity - 16 ? +Stage::fewest_rows : count;
    STEPPE_NO_UNROLL
    for (int done = 0; done < count; done += turn, span.begin = span.end) {
      int const taken = lesser(count - done, turn);
      if (turn < count) span.end = in.rows.start(first + done + taken);
      take(team, stage, first + done, taken, span);
    }
  }

  /// The `count` rows from `first`, whose bytes are `span`.
  template <class Team>
  STEPPE_PORTABLE void take(Team team, Stage& stage, int64_t first, int count,
                            segments::Span span) const {
    stage.fill(team, in.chars.bytes, span);

    uint32_t const stride = exec::opaque(in.rows.is_wide ? 8 : 4);
    uint32_t const zero = exec::opaque(static_cast<int>((span.begin & -16) - in.rows.shift));
    uint32_t const room = exec::opaque((span.size() + 16) >> 32 == 0 ? Stage::capacity + 1 : 0);
    auto const* const offsets =
        exec::opaque(static_cast<std::byte const*>(in.rows.offsets) + first * stride);
    std::byte* const values = exec::opaque(in.values + first * in.width);
    team.for_each(count,
                  ParseStaged<Step>{step, stage, offsets, values, stride, in.width, zero, room});
    team.sync();

    // What lies under nulls has been parsed too, which is cheaper than asking for each row.
    team.for_each((count + 31) >> 5, [&](int word) {
      uint32_t const valid = in.validity.word(first + 32 * word, lesser(count - 32 * word, 32));
      uint32_t const good = valid & stage.rows_with(Verdict::good, word);
      uint32_t const undecided =
          good == valid ? 0 : valid & stage.rows_with(Verdict::undecided, word);
      in.good[(first >> 5) + word] = good;
      in.undecided[(first >> 5) + word] = undecided;
      if (undecided != 0) exec::post(has_undecided, 1);
      if (good != valid && has_bad != nullptr) exec::post(has_bad, 1);
    });
  }
};

template <class Step>
struct ParseRest {
  Parsing in;
  RunEnds ends;
  Step step;

  STEPPE_PORTABLE void operator()(int64_t row) const {
    uint32_t const bit = 1U << (row & 31);
    if ((exec::load(in.undecided + (row >> 5)) & bit) == 0) return;
    segments::Span const span = in.rows[row];
    auto const parsed =
        step(LongText{in.chars.bytes, &ends, span.begin, static_cast<int>(span.size())});
    if (parsed.verdict != Verdict::good) return;
    store_value(in.values + row * in.width, in.width, parsed.value);
    exec::atomic_or(in.good + (row >> 5), bit);
  }
};

/// Two launches.
std::array<strings::Owned<strings::Marks>, 2> mark_run_ends(Job const& job);

struct Outcome {
  Buffer good;
  Buffer values;
  bool may_have_bad_rows;  ///< false if nobody asked
};

template <class Step>
Outcome parse_rows(Job& job, Step const& step, uint32_t width, bool asks_for_bad_rows) {
  exec::Call const& call = job.call;
  int64_t const count = job.rows.count;
  Outcome out{call.allocate(bitmap_bytes(count)), call.allocate(count * width), false};
  Buffer const undecided = call.allocate(bitmap_bytes(count));
  Parsing const in{job.chars,
                   job.rows,
                   job.validity().bitmap(),
                   exec::writable<uint32_t>(out.good),
                   exec::writable<uint32_t>(undecided),
                   exec::writable(out.values),
                   width};
  exec::Mailbox flags(call, 2);
  int const tile_rows = Stage::rows_that_fit(count, job.chars.size());
  exec::launch(call, {divide_up(count, tile_rows), 128 * count},
               ParseTiles<Step>{in, tile_rows, flags.words(),
                                asks_for_bad_rows ? flags.words() + 1 : nullptr, step});
  flags.wait_for_stream();
  if (flags[0] != exec::Mailbox::empty) {
    auto const ends = mark_run_ends(job);
    segments::for_each_index(call, count, ParseRest<Step>{in, {ends[0], ends[1]}, step});
  }
  out.may_have_bad_rows = flags[1] != exec::Mailbox::empty;
  return out;
}

/// Booleans are parsed to a byte each.
Attempt attempt_of(Job& job, Type const& type, OnError on_error, Outcome outcome);

}  // namespace detail

/// The first row for which `holds(row)`, or -1. Waits for it.
template <class Predicate>
int64_t first_row_where(exec::Call const& call, int64_t count, Predicate const& holds) {
  int64_t const left =
      segments::greatest(call, count, detail::RowsFromMatch<Predicate>{holds, count});
  return left == 0 ? -1 : count - left;
}

/// A column of `type`. An error says that a row "is not `wanted`".
template <class Step>
Column parse(Job& job, Step const& step, Type const& type, OnError on_error,
             std::string const& wanted) {
  return checked(job, on_error, wanted, [&] {
    int const width = std::max(type.byte_width(), 1);
    return detail::attempt_of(job, type, on_error,
                              detail::parse_rows(job, step, width, on_error == OnError::raise));
  });
}

/// Booleans: where `parse` would succeed.
template <class Step>
Column can_parse(Job& job, Step const& step) {
  return job.for_each_row(
      [&] { return job.booleans(detail::parse_rows(job, step, 0, false).good); });
}

}  // namespace steppe::convert
