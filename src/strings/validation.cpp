// is_valid_utf8 and repair_utf8.
#include "exec/launch.hpp"
#include "strings/results.hpp"
#include "strings/rewrite.hpp"
#include "unicode/utf8.hpp"

namespace steppe::strings {
namespace {

/// `later_starts` has the row starts after the first of `bytes`.
STEPPE_PORTABLE unicode::Sequence sequence_in_row(uint32_t bytes, uint32_t later_starts) {
  return unicode::sequence_at(bytes, 1 + exec::lowest_one(later_starts | 8));
}

/// The first byte of each stretch that becomes one U+FFFD.
struct Faults {
  Chars chars;
  Mask row_starts;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    Chunk const text = chars.chunk(i);
    uint64_t const starts = row_starts.from(i * chunk_bytes - 3) |
                            uint64_t{row_starts.from(i * chunk_bytes + 29)} << 32;
    Chunk explained{};
    unicode::add_wide_values(text, explained, [&](uint32_t bytes, int at) {
      unicode::Sequence const found =
          sequence_in_row(bytes, static_cast<uint32_t>(starts >> (at + 4)));
      return exec::low_bits(8 * found.size) & (found.is_valid ? ~0U : ~255U);
    });
    return exec::top_bits([&](int j) { return text[j] & ~explained[j]; });
  }
};

struct Repair {
  static constexpr int longest = 3;

  Chars chars;
  Mask row_starts;

  [[nodiscard]] STEPPE_PORTABLE int length(int64_t hit) const {
    return sequence_in_row(chars.word_at(hit), row_starts.from(hit + 1)).size;
  }

  STEPPE_PORTABLE static int size(int64_t /*hit*/) { return 3; }

  template <class Window>
  STEPPE_PORTABLE int insert(int64_t /*hit*/, int64_t position, Window const& window) const {
    constexpr uint32_t replacement_character = 0xbdbfef;
    window.put_word(position, replacement_character, 3);
    return 3;
  }
};

}  // namespace

Column is_valid_utf8(Column const& input, Context const& context) {
  Job job("is_valid_utf8", input, context, true, Job::Input::text_or_binary);
  return job.for_each_row([&] {
    Owned<Marks> const faults = mark(job.call, job.chars.end, Faults{job.chars, job.starts()});
    return map_to_booleans(job, NoneButSome{job.rows, faults, {}});
  });
}

Column repair_utf8(Column const& input, Options options, Context const& context) {
  Job job("repair_utf8", input, context, options.widen, Job::Input::text_or_binary);
  return job.for_each_row([&] {
    Owned<Mask> const starts = job.starts();
    Owned<Marks> const faults = mark(job.call, job.chars.end, Faults{job.chars, starts});
    if (count_marks(job.call, faults, job.chars.end) == 0) return job.unchanged();
    return substitute(job, faults, Repair{job.chars, starts}, SameBytes{job.chars});
  });
}

}  // namespace steppe::strings
