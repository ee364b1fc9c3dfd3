// Conversions from text to text, which are rules for the string engines: URLs and lists.
#include "convert/parse.hpp"
#include "exec/launch.hpp"
#include "strings/join.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"

namespace steppe::convert {
namespace {

using namespace steppe::strings;

/// The bytes that a URL must escape.
struct Reserved {
  Chars chars;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    Chunk const chunk = chars.chunk(i);
    return chars.own(i) & ~exec::top_bits([&](int j) {
             uint32_t const word = chunk[j];
             return in_range(word | in_each_byte(0x20), 'a', 'z') | ~non_digit_flags(word) |
                    in_range(word, '-', '.') | in_range(word, '_', '_') | in_range(word, '~', '~');
           });
  }
};

/// Each hit is one byte, and becomes three.
struct Escaping : Replacement {
  template <class Window>
  STEPPE_PORTABLE int32_t insert(int64_t hit, int64_t position, Window const& window) const {
    uint32_t const byte = chars[hit];
    window.put_word(position, '%' | (hex_digits(byte >> 4 | (byte & 15) << 8) & 0xffff) << 8, 3);
    return 3;
  }
};

/// The "%" and the first digit of each escape that lies within a row. Escapes cannot overlap.
struct EscapeHeads {
  Chars chars;
  Mask row_starts;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    Chunk const chunk = chars.chunk(i);
    // These masks run from four bytes before the chunk to four after it.
    auto const around = [&](auto flags) {
      auto const of = [&](int j) { return flags(chunk[j]); };
      uint32_t const ends = exec::top_bits<4>([&](int k) { return k < 2 ? of(9 * k - 1) : 0; });
      return (ends & 15) | uint64_t{exec::top_bits(of)} << 4 | uint64_t{ends >> 4} << 36;
    };
    uint64_t const percents = around([](uint32_t word) { return in_range(word, '%', '%'); });
    if (percents == 0) return 0;
    uint64_t const starts = row_starts.word(i - 1) >> 28 | uint64_t{row_starts.word(i)} << 4 |
                            uint64_t{row_starts.word(i + 1)} << 36;
    uint64_t const digits = around([](uint32_t word) { return hex_flags(word); }) & ~starts;
    uint64_t const escapes = percents & digits >> 1 & digits >> 2;
    return static_cast<uint32_t>((escapes | escapes << 1) >> 4);
  }
};

/// Puts each escape's value in place of its second digit.
struct Unescaped {
  Chars chars;
  Mask heads;

  STEPPE_PORTABLE Chunk operator()(int64_t i) const {
    Chunk chunk = chars.chunk(i);
    uint32_t const after_heads = heads.from(i * chunk_bytes - 1);
    if (after_heads == 0) return chunk;
    uint32_t before = hex_values(chunk[-1]);
    STEPPE_UNROLL
    for (int j = 0; j < Chunk::count; ++j) {
      uint32_t const mine = hex_values(chunk[j]);
      uint32_t const values = exec::shifted_in(before, mine, 8) << 4 | mine;
      chunk[j] ^= (chunk[j] ^ values) & exec::spread_bits(after_heads, j);
      before = mine;
    }
    return chunk;
  }
};

struct Bracketed : ValidRows {
  struct Item {
    int64_t size;
    Run text;
  };

  Literal open;
  Literal close;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (is_null(row)) return {};
    Run const text = chars.run(rows[row]);
    return {int64_t{open.size} + text.size + close.size, text};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item const& item, int64_t position, Window const& window) const {
    window.put(position, open);
    window.put(position + open.size, item.text);
    window.put(position + open.size + item.text.size, close);
  }
};

bool holds_text(Type const& type) {
  std::optional<Type> const item = item_type(type);
  return item && (is_text(*item) || holds_text(*item));
}

}  // namespace

Column url_encode(Column const& input, PrintOptions options, Context const& context) {
  Job job("url_encode", input, context, options.widen);
  return job.for_each_row([&] {
    Owned<Marks> const hits = mark(job.call, job.chars.end, Reserved{job.chars});
    return rewrite(job, Escaping{{job.chars, hits, 1, job.literal("%00")}}, SameBytes{job.chars});
  });
}

Column url_decode(Column const& input, OnError on_error, Context const& context) {
  Job job("url_decode", input, context);
  return checked(job, on_error, "UTF-8 once decoded", [&]() -> Attempt {
    exec::Call const& call = job.call;
    Owned<Marks> const heads = mark(call, job.chars.end, EscapeHeads{job.chars, job.starts()});
    Column const decoded = rewrite(job, Removal{job.chars, heads, 1}, Unescaped{job.chars, heads});
    // The answers serve as the validity of a column, which makes it null where they are false.
    std::array const both{
        decoded, Column::unchecked({.type = TypeId::boolean,
                                    .device = call.device(),
                                    .row_count = job.rows.count,
                                    .validity = is_valid_utf8(decoded, context).data().values})};
    ColumnData const& data = decoded.data();
    return {text_column(data.type, data.device, data.row_count, Validity::of(call, both),
                        data.offsets, data.values),
            true};
  });
}

Column format_list_column(Column const& input, std::string_view null_as,
                          Separators const& separators, PrintOptions options,
                          Context const& context) {
  Job job("format_list_column", input, context, options.widen, Job::Input::checked_by_caller);
  if (!holds_text(input.type())) {
    job.call.fail<TypeError>("the input must be lists of text, not ", input.type().to_string());
  }
  job.check_utf8("null_as", null_as);
  for (auto const* const it : {&separators.between, &separators.open, &separators.close}) {
    job.check_utf8("a separator", *it);
  }
  Lists lists = open_lists(job);
  if (!is_text(lists.elements.type())) {
    lists.elements = format_list_column(lists.elements, null_as, separators, options, context);
  }
  job.open(join_elements(job, lists.rows, lists.elements, separators.between,
                         {Nulls::replace, std::string(null_as)}));
  return map_to_text(
      job, Bracketed{ValidRows(job), job.literal(separators.open), job.literal(separators.close)});
}

}  // namespace steppe::convert
