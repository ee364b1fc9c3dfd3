// slice_strings, reverse and replace_slice.
#include "exec/launch.hpp"
#include "strings/characters.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"

namespace steppe::strings {
namespace {

struct Slice : ValidRows {
  using Item = Run;

  Characters characters;
  Numbers starts;
  Numbers stops;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (is_null(row)) return {};
    Span const span = rows[row];
    int64_t const begin = characters.position(span, as_position(starts[row]));
    return chars.run({begin, greater(characters.position(span, as_position(stops[row])), begin)});
  }
};

/// Pieces that run backwards from a position, character by character.
struct Backwards {
  using Origin = int64_t;

  struct Fetched {
    exec::Surrounded<4> text;

    [[nodiscard]] STEPPE_PORTABLE exec::Line line() const {
      // Each character is turned round first, so that turning the line puts it right again.
      exec::Surrounded<4> changes{};
      unicode::add_wide_values(text, changes, [](uint32_t bytes, int) {
        int const bits = 8 * unicode::character_size(bytes);
        return (exec::reverse_bytes(bytes) >> (32 - bits) ^ bytes) & exec::low_bits(bits);
      });
      exec::Line turned;
      STEPPE_UNROLL
      for (int j = 0; j < 4; ++j) turned.words[3 - j] = exec::reverse_bytes(text[j] ^ changes[j]);
      return turned;
    }
  };

  Chars chars;

  STEPPE_PORTABLE static Origin skip(Origin origin, int64_t skipped) { return origin - skipped; }

  [[nodiscard]] STEPPE_PORTABLE Fetched fetch(Origin origin, int at, int /*first*/,
                                              int /*end*/) const {
    return {chars.words_from<4>(origin - at - exec::line_bytes)};
  }
};

/// A slice with a step of -1.
struct Reversed : ValidRows {
  struct Item {
    int64_t size;
    int64_t end;
  };

  Characters characters;
  Numbers starts{.value = beyond_any_row};
  Numbers stops{.value = -beyond_any_row};
  Backwards source{chars};

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (is_null(row)) return {};
    Span const span = rows[row];
    int64_t const end = characters.position_after(span, as_position(starts[row]));
    return {greater<int64_t>(end - characters.position_after(span, as_position(stops[row])), 0),
            end};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item item, int64_t position, Window const& window) const {
    window.put(position, item.size, item.end);
  }
};

/// The bytes that a slice with any other step leaves out.
struct SteppedOver {
  RowFinder rows;
  Marks leads;
  Numbers starts;
  Numbers stops;
  int32_t step;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    uint32_t dropped = 0;
    rows.for_each_part(i, [&](int64_t row, Span span, uint32_t part) {
      int64_t const before_row = leads.rank(span.begin);
      auto const length = static_cast<int>(leads.rank(span.end) - before_row);
      int const shift = step < 0 ? 1 : 0;
      // Characters [low, high) are in the slice.
      auto const bound = [&](int index) {
        return (index < 0 ? greater(index + length, -shift) : lesser(index, length - shift)) +
               shift;
      };
      int const start = bound(as_position(starts[row]));
      int const stop = bound(as_position(stops[row]));
      int const low = step < 0 ? stop : start;
      int const high = step < 0 ? start : stop;
      int const stride = step < 0 ? -step : step;

      // This starts with the character before the part, which may reach into it.
      int index =
          static_cast<int>(leads.rank(greater(i * chunk_bytes, span.begin)) - before_row) - 1;
      int phase = (index - (start - shift)) % stride;
      if (phase < 0) phase += stride;
      uint32_t const own_leads = leads.word(i) & part;
      for (uint32_t rest = part, later = own_leads; rest != 0; later &= later - 1) {
        uint32_t const bytes = rest & exec::below_lowest_one(later);
        if (phase != 0 || index < low || index >= high) dropped |= bytes;
        rest ^= bytes;
        ++index;
        phase = phase + 1 == stride ? 0 : phase + 1;
      }
    });
    return dropped;
  }
};

struct ReplaceSlice : ValidRows {
  struct Item {
    int64_t size;
    Run head;
    Run tail;
  };

  Characters characters;
  int32_t start;
  int32_t stop;
  Literal replacement;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (is_null(row)) return {};
    Span const span = rows[row];
    int64_t const begin = characters.position(span, start);
    int64_t const end = greater(characters.position(span, stop), begin);
    return {span.size() - (end - begin) + replacement.size, chars.run({span.begin, begin}),
            chars.run({end, span.end})};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item const& item, int64_t position, Window const& window) const {
    window.put(position, item.head);
    window.put(position + item.head.size, replacement);
    window.put(position + item.size - item.tail.size, item.tail);
  }
};

Column reverse_rows(Job& job) { return map_to_text(job, Reversed{ValidRows(job), {job.chars}}); }

}  // namespace

Column slice_strings(Column const& input, std::optional<Integer> const& start,
                     std::optional<Integer> const& stop, int64_t step, Context const& context) {
  Job job("slice_strings", input, context);
  job.expect(step != 0, "step cannot be 0");
  Integer const first = start.value_or(step > 0 ? 0 : beyond_any_row);
  Integer const last = stop.value_or(step > 0 ? beyond_any_row : -beyond_any_row);
  job.check("start", first);
  job.check("stop", last);
  return job.for_each_row([&] {
    Numbers const starts = job.numbers(first);
    Numbers const stops = job.numbers(last);
    if (step == 1 || step == -1) {
      auto const characters =
          Characters::of(job, Characters::is_far(first) || Characters::is_far(last));
      return step == 1 ? map_to_text(job, Slice{ValidRows(job), characters, starts, stops})
                       : map_to_text(job, Reversed{ValidRows(job), characters, starts, stops});
    }
    Owned<Marks> dropped = mark(job.call, job.chars.end,
                                SteppedOver{job.finder(), character_starts(job.call, job.chars),
                                            starts, stops, as_position(step)});
    Column chosen = replace_hits(job, std::exchange(dropped, {}), 1, "");
    if (step > 0) return chosen;
    job.open(chosen);
    return reverse_rows(job);
  });
}

Column reverse(Column const& input, Context const& context) {
  Job job("reverse", input, context);
  return job.for_each_row([&] { return reverse_rows(job); });
}

Column replace_slice(Column const& input, std::string_view replacement, int64_t start,
                     std::optional<int64_t> stop, Options options, Context const& context) {
  Job job("replace_slice", input, context, options.widen);
  job.check_utf8("replacement", replacement);
  int64_t const end = stop.value_or(beyond_any_row);
  return job.for_each_row([&] {
    auto const characters =
        Characters::of(job, Characters::is_far(start) || Characters::is_far(end));
    return map_to_text(job, ReplaceSlice{ValidRows(job), characters, as_position(start),
                                         as_position(end), job.literal(replacement)});
  });
}

}  // namespace steppe::strings
