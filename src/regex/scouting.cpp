#include "regex/scouting.hpp"

#include "exec/launch.hpp"
#include "exec/lookup.hpp"
#include "regex/reader.hpp"
#include "strings/results.hpp"

namespace steppe::regex {
namespace {

/// A row's *horizon* is the bytes that settle the answer yes, or else this.
constexpr int32_t no_horizon = -1;

struct FindHorizons {
  static constexpr exec::Shape shape{};
  /// In bytes and rows together.
  static constexpr int tile_weight = tuned(32 << 10, 200);
  static constexpr int burst = 8;
  struct Scratch {};

  strings::Chars chars;
  strings::Rows rows;
  Tables tables;
  ScoutStates scout;
  uint32_t const* next_states;
  /// A scout gives up this far into a row.
  int64_t reach;
  uint64_t* has_given_up;
  int32_t* horizons;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    auto const first_row_of = [&](int64_t number) {
      return last_where(rows.count + 1, [&](int64_t row) {
        return row == 0 || rows.start(row - 1) + row - 1 < number * tile_weight;
      });
    };
    int64_t const first = first_row_of(tile);
    team.for_each(static_cast<int>(first_row_of(tile + 1) - first),
                  [&](int i) { horizons[first + i] = horizon_of(rows[first + i]); });
  }

  [[nodiscard]] STEPPE_PORTABLE int32_t horizon_of(strings::Span row) const {
    int64_t const stop = lesser(row.end, row.begin + reach);
    int64_t at = row.begin;
    uint32_t state = scout.start;
    // Attempts to skip grow rarer while they gain nothing.
    for (int64_t steps = 0; at < stop && state > scout.yes;) {
      int64_t const from = at;
      if (state == scout.idle) at = skip_idle(at, stop);
      steps = at > from ? burst : lesser<int64_t>(steps + burst, 32 * burst);
      for (int64_t const end = lesser(at + steps, stop); at < end && state > scout.yes; ++at) {
        uint32_t column = tables.column_of_byte[chars[at]];
        if (column == undecided_column) {
          column = 4 * decide(tables, chars.word_at(at), [&] { return at + 1 == row.end; });
        }
        state = exec::BiasedWords<exec::InGlobal>{next_states + state}.at(column);
      }
    }
    if (state > scout.yes && stop < row.end) exec::poke(has_given_up, 1);
    if (next_states[state + row_end_class] == ScoutStates::no) return no_horizon;
    // The last character read must stay whole, and must not become the row's last.
    at = lesser(at + 4, row.end);
    while (at < row.end && (chars[at] & 0xc0) == 0x80) ++at;
    return static_cast<int32_t>(at - row.begin);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t skip_idle(int64_t at, int64_t stop) const {
    if (scout.only_waker >= 0) {
      return at + exec::find_byte(chars.bytes + at, stop - at, scout.only_waker);
    }
    for (; at + burst <= stop; at += burst) {
      bool wakes = false;
      STEPPE_UNROLL_EVERYWHERE
      for (int i = 0; i < burst; ++i) wakes |= scout.wakes[chars[at + i]];
      if (wakes) break;
    }
    return at;
  }
};

struct HasHorizon {
  int32_t const* horizons;

  STEPPE_PORTABLE bool operator()(int64_t row) const { return horizons[row] != no_horizon; }
};

struct UpToHorizon {
  struct Item : strings::Run {
    bool is_valid;
  };

  strings::Chars chars;
  strings::Rows rows;
  int32_t const* horizons;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    return {{chars.bytes + rows.start(row), greater(horizons[row], 0)},
            horizons[row] != no_horizon};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item item, int64_t position, Window const& window) const {
    window.put(position, item);
  }
};

std::optional<Buffer> find_horizons(strings::Job const& job, Program const& program,
                                    Question question) {
  constexpr int64_t least_mean_row = tuned(64, 8);
  constexpr int64_t least_reach = tuned(64 << 10, 100);
  std::optional<Scout> const& scout = program.scouts[static_cast<int>(question)];
  int64_t const size = job.chars.size();
  int64_t const rows = job.rows.count;
  if (!scout || !job.call.device().is_host()) return {};
  bool const is_quick = !scout->searches || scout->only_waker >= 0;
  if (!is_quick && size < least_mean_row * rows) return {};

  // The other threads wait for one row only a part of the time that they would need for all.
  int64_t const other_threads = job.call.driver().processor_count() - 1;
  int64_t const reach = greater(size / (1 + 4 * other_threads), +least_reach);
  Buffer horizons = job.call.allocate(rows * int64_t{sizeof(int32_t)});
  uint64_t has_given_up = 0;
  exec::launch(job.call, {divide_up(job.chars.end + rows, FindHorizons::tile_weight), size},
               FindHorizons{job.chars, job.rows, program.tables, *scout, scout->rows.data(), reach,
                            &has_given_up, exec::writable<int32_t>(horizons)});
  if (has_given_up != 0) return {};
  return horizons;
}

}  // namespace

std::optional<Column> ask_scout(strings::Job& job, Program const& program, Question question) {
  std::optional<Buffer> const horizons = find_horizons(job, program, question);
  if (!horizons) return {};
  return strings::map_to_booleans(job, HasHorizon{horizons->data<int32_t>()});
}

void cut_behind_first_match(strings::Job& job, Program const& program) {
  auto const horizons = find_horizons(job, program, Question::extent_of_first_match);
  if (!horizons) return;
  int64_t const rows = job.rows.count;
  UpToHorizon const rule{job.chars, job.rows, horizons->data<int32_t>()};
  segments::Measured const measured = segments::measure(job.call, rows, rule);
  if (2 * measured.total > job.chars.size()) return;
  Type const type = job.input.type();
  Buffer const offsets = job.call.allocate((rows + 1) * type.offset_width());
  Buffer const bytes = segments::assemble(job.call, measured, rule, offsets, type.offset_width());
  job.open(strings::text_column(type, job.call.device(), rows,
                                {measured.validity, ColumnData::unknown}, offsets, bytes));
}

}  // namespace steppe::regex
