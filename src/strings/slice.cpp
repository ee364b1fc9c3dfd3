// slice_strings, reverse and replace_slice.
#include "exec/launch.hpp"
#include "strings/characters.hpp"
#include "strings/parts.hpp"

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

/// A slice with any other step. A character goes with the chunk of its first byte.
struct Stepped : Parts {
  struct Item {
    int64_t size;
    int64_t first;    ///< the position of the chunk
    uint64_t bounds;  ///< from there: where characters start, and where the row ends
    uint32_t chosen;

    [[nodiscard]] STEPPE_PORTABLE int size_at(int bit) const {
      return exec::lowest_one(static_cast<uint32_t>(bounds >> (bit + 1)) | 8) + 1;
    }
  };

  Marks leads;
  Numbers starts;
  Numbers stops;
  int32_t step;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    Part const mine = step < 0 ? part(i).mirrored() : part(i);
    if (!validity[mine.row]) return {};
    int64_t const first = mine.chunk * chunk_bytes;
    int64_t const left = mine.span.end - first;
    Item item{0, first,
              leads.word(mine.chunk) | uint64_t{leads.word(mine.chunk + 1)} << 32 |
                  (left < 64 ? uint64_t{1} << left : 0),
              chosen_in(mine)};
    exec::for_each_one(item.chosen, [&](int bit) { item.size += item.size_at(bit); });
    return item;
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item const& item, int64_t position, Window const& window) const {
    if (step < 0) position += item.size;
    exec::for_each_one(item.chosen, [&](int bit) {
      int const size = item.size_at(bit);
      if (step < 0) position -= size;
      window.put_word(position, exec::load_bytes(chars.bytes + item.first + bit, size), size);
      if (step > 0) position += size;
    });
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE uint32_t chosen_in(Part mine) const {
    int64_t const before_row = leads.rank(mine.span.begin);
    auto const length = static_cast<int>(leads.rank(mine.span.end) - before_row);
    int const shift = step < 0 ? 1 : 0;
    auto const bound = [&](int index) {
      return (index < 0 ? greater(index + length, -shift) : lesser(index, length - shift)) + shift;
    };
    int const start = bound(as_position(starts[mine.row]));
    int const stop = bound(as_position(stops[mine.row]));
    int const stride = step < 0 ? -step : step;
    // Characters [low, high) are in the slice.
    int const low = step < 0 ? stop : start;
    int const high = step < 0 ? start : stop;

    auto index = static_cast<int>(leads.rank(greater(mine.chunk * chunk_bytes, mine.span.begin)) -
                                  before_row);
    int phase = (index - (start - shift)) % stride;
    if (phase < 0) phase += stride;
    uint32_t chosen = 0;
    STEPPE_NO_UNROLL
    for (uint32_t rest = leads.word(mine.chunk) & mine.bits(); rest != 0 && index < high;
         rest &= rest - 1, ++index) {
      if (phase == 0 && index >= low) chosen |= rest & -rest;
      phase = phase + 1 == stride ? 0 : phase + 1;
    }
    return chosen;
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
    return map_parts_to_text(job, Stepped{parts_of(job), character_starts(job.call, job.chars),
                                          starts, stops, as_position(step)});
  });
}

Column reverse(Column const& input, Context const& context) {
  Job job("reverse", input, context);
  return job.for_each_row([&] { return map_to_text(job, Reversed{ValidRows(job), {job.chars}}); });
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
