// pad, zfill and repeat_strings.
#include "exec/launch.hpp"
#include "strings/characters.hpp"
#include "strings/results.hpp"

namespace steppe::strings {
namespace {

using segments::too_many_bytes;

struct Pad : ValidRows {
  struct Item {
    int64_t size;
    int64_t fill_before;  ///< bytes
    Run text;
  };

  Characters characters;
  Numbers widths;
  Side side;
  bool keeps_sign;
  int32_t fill_size;
  /// The fill, over and over, for as long as a window or the widest row.
  std::byte const* fills;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (is_null(row)) return {};
    Span const span = rows[row];
    int64_t const width = clamped<int64_t>(widths[row], 0, too_many_bytes);
    int64_t const missing = greater<int64_t>(width - characters.count(span, width), 0);
    int64_t const before = side == Side::left    ? missing
                           : side == Side::right ? 0
                                                 : missing / 2 + (missing & width & 1);
    return {span.size() + missing * fill_size, before * fill_size, chars.run(span)};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item item, int64_t position, Window const& window) const {
    int64_t const end = position + item.size;
    if (keeps_sign && item.text.size > 0) {
      auto const first = static_cast<uint8_t>(*item.text.bytes);
      if (first == '+' || first == '-') {
        window.put_word(position++, first, 1);
        item.text = {item.text.bytes + 1, item.text.size - 1};
      }
    }
    if (side != Side::right) fill(position, position + item.fill_before, window);
    position += item.fill_before;
    window.put(position, item.text);
    if (side != Side::left) fill(position + item.text.size, end, window);
  }

  template <class Window>
  STEPPE_PORTABLE void fill(int64_t begin, int64_t end, Window const& window) const {
    // Twelve bytes are a whole number of fills.
    if (begin < window.begin()) begin += (window.begin() - begin) / 12 * 12;
    window.put(begin, end - begin, fills);
  }
};

Column pad_rows(Job& job, Integer const& width, Side side, std::string_view fill, bool keeps_sign) {
  return job.for_each_row([&] {
    Numbers const widths = job.numbers(width);
    constexpr int64_t most_fills = segments::window_bytes + 12;
    int64_t const fills = widths.is_column() ? most_fills : std::min(widths.value, most_fills);
    bool const is_far = widths.is_column() || widths.value > Characters::near;
    return map_to_text(
        job, Pad{ValidRows(job), Characters::of(job, is_far), widths, side, keeps_sign,
                 static_cast<int32_t>(fill.size()), job.upload(repeat_string(fill, fills)).bytes});
  });
}

/// Pieces that are a run over and over.
struct Repeated {
  struct Origin {
    std::byte const* bytes;
    uint32_t period;
    int32_t start;  ///< a position at which a copy starts, no later than any that is asked for
  };

  struct Fetched {
    exec::Line bytes;

    [[nodiscard]] STEPPE_PORTABLE exec::Line line() const { return bytes; }
  };

  STEPPE_PORTABLE static Origin skip(Origin origin, int64_t skipped) {
    origin.start = static_cast<int32_t>(skipped > 0 ? -(skipped % origin.period) : -skipped);
    return origin;
  }

  STEPPE_PORTABLE static Fetched fetch(Origin origin, int at, int first, int end) {
    uint32_t phase =
        (static_cast<uint32_t>(at + first) - static_cast<uint32_t>(origin.start)) % origin.period;
    exec::Line line{};
    STEPPE_NO_UNROLL
    for (; first < end; phase = 0) {
      int const next =
          first + static_cast<int>(lesser<uint32_t>(origin.period - phase, end - first));
      line = exec::splice(line, exec::load_line_part(origin.bytes + phase - first, first, next),
                          first);
      first = next;
    }
    return {line};
  }
};

/// Up to this many copies of a row are cheaper as pieces of their own.
constexpr int few_copies = 4;

template <class Source>
struct Repeat : ValidRows {
  struct Item {
    int64_t size;
    Run text;
  };

  Numbers counts;
  Source source{};

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (is_null(row)) return {};
    Run const text = chars.run(rows[row]);
    int64_t const count =
        clamped<int64_t>(counts[row], 0, text.size < 1024 ? too_many_bytes : int64_t{1} << 31);
    return {lesser(count * text.size, +too_many_bytes), text};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item item, int64_t position, Window const& window) const {
    if constexpr (std::is_same_v<Source, Repeated>) {
      window.put(position, item.size, {item.text.bytes, static_cast<uint32_t>(item.text.size), 0});
    } else {
      STEPPE_NO_UNROLL
      for (int64_t at = 0; at < item.size; at += item.text.size)
        window.put(position + at, item.text);
    }
  }
};

}  // namespace

Column pad(Column const& input, int64_t width, Side side, std::string_view fill, Options options,
           Context const& context) {
  Job job("pad", input, context, options.widen);
  job.check_character("fill", fill);
  return pad_rows(job, width, side, fill, false);
}

Column zfill(Column const& input, Integer const& width, Options options, Context const& context) {
  Job job("zfill", input, context, options.widen);
  job.check("width", width);
  return pad_rows(job, width, Side::left, "0", true);
}

std::string repeat_string(std::string_view text, int64_t count) {
  if (!unicode::decode(text)) throw ValueError("repeat_string: text is not UTF-8");
  if (text.empty() || count <= 0) return {};
  if (count > beyond_any_row / std::ssize(text)) {
    throw OverflowError("repeat_string: the result would have 2 GiB or more");
  }
  std::size_t const size = text.size() * count;
  std::string result(text);
  result.reserve(size);
  while (result.size() < size) result.append(result, 0, size - result.size());
  return result;
}

Column repeat_strings(Column const& input, Integer const& count, Options options,
                      Context const& context) {
  Job job("repeat_strings", input, context, options.widen);
  job.check("count", count);
  return job.for_each_row([&] {
    Numbers const counts = job.numbers(count);
    return !counts.is_column() && counts.value <= few_copies
               ? map_to_text(job, Repeat<segments::Runs>{ValidRows(job), counts})
               : map_to_text(job, Repeat<Repeated>{ValidRows(job), counts});
  });
}

}  // namespace steppe::strings
