// strip. A row is read only at its ends, unless some row has so much to lose that the whole column
// must be marked.
#include "exec/launch.hpp"
#include "strings/results.hpp"
#include "strings/sets.hpp"

namespace steppe::strings {
namespace {

/// The bytes that go from each end of a row.
struct alignas(2) Trim {
  static constexpr int most = tuned(128, 8);

  uint8_t left;
  uint8_t right;
};

/// Returns 1 for a row that loses too much for a Trim.
struct MeasureTrim : ValidRows {
  CharMap map;
  uint32_t flags;
  Side side;
  Trim* trims;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    if (is_null(row)) return 0;
    Span const span = rows[row];
    auto const size = static_cast<int>(span.size());
    int left = 0;
    int right = 0;
    while (side != Side::right && left < lesser(size, +Trim::most)) {
      int const step = member_at(span.begin + left);
      if (step == 0) break;
      left = lesser(left + step, size);
    }
    while (side != Side::left && right < lesser(size - left, +Trim::most)) {
      int step = 1;
      while (step < lesser(size - left - right, 4) &&
             (chars[span.end - right - step] & 0xc0) == 0x80)
        ++step;
      if (member_at(span.end - right - step) == 0) break;
      right += step;
    }
    trims[row] = {static_cast<uint8_t>(left), static_cast<uint8_t>(right)};
    return greater(left, right) >= Trim::most ? 1 : 0;
  }

  /// The size of the character at `position` if it is to go, or else 0.
  [[nodiscard]] STEPPE_PORTABLE int member_at(int64_t position) const {
    uint32_t const lead = chars[position];
    if (lead < 0xc0) return (map(lead) & flags) != 0 ? 1 : 0;
    uint32_t const bytes = chars.word_at(position);
    return (map.of_wide(bytes) & flags) != 0 ? unicode::character_size(bytes) : 0;
  }
};

struct Strip : ValidRows {
  using Item = Run;

  Trim const* trims;
  Marks solid;  ///< instead, if there are such marks
  Side side;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    if (is_null(row)) return {};
    Span const span = rows[row];
    if (solid) return chars.run(by_marks(solid, span, side));
    Trim const trim = exec::load(trims + row);
    return chars.run({span.begin + trim.left, span.end - trim.right});
  }

  STEPPE_RARE static Span by_marks(Marks solid, Span span, Side side) {
    if (side != Side::right) span.begin = solid.first(span);
    if (side != Side::left) span.end = solid.last(span) + 1;
    return span;
  }
};

}  // namespace

Column strip(Column const& input, Side side, std::optional<std::string> const& characters,
             Options options, Context const& context) {
  Job job("strip", input, context, options.widen);
  job.check_utf8("characters", characters.value_or(""));
  return job.for_each_row([&] {
    exec::Call const& call = job.call;
    CharSet const set = characters ? set_of(call, *characters) : set_of(call, options.whitespace);
    Buffer const trims = call.allocate(job.rows.count * int64_t{sizeof(Trim)});
    MeasureTrim const measure{ValidRows(job), set.map, set.flags, side,
                              exec::writable<Trim>(trims)};
    Owned<Marks> solid;
    if (segments::greatest(call, job.rows.count, measure) != 0)
      solid = bytes_of(call, job.chars, set, Chosen::others);
    return map_to_text(job, Strip{ValidRows(job), trims.data<Trim>(), solid, side});
  });
}

}  // namespace steppe::strings
