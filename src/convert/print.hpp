// The printing driver. A type supplies the step for one row:
//
//     struct PrintDigit : Values {
//       struct Item { int size; int64_t digit; };               // zeroed, it is empty
//       int most_bytes() const { return 1; }
//       Item item(int64_t row) const { return {1, values[row]}; }
//       void write(Item item, auto& pen) const { pen.put_digits(item.digit, 1); }
//     };
//
// `segments::measure` finds where each group of 32 rows starts. A team then asks for its items
// again, writes them into scratch and stores whole lines. Rows are short, so unlike the Copy engine
// this tiles by rows, needs no cuts, and counts in 32 bits.
//
// Cost: two launches and one wait, and a quarter of a byte of scratch for each row.
#pragma once

#include "convert/pen.hpp"
#include "segments/assemble.hpp"
#include "steppe/convert.hpp"
#include "strings/job.hpp"

namespace steppe::convert {

/// A job for a column that is not text.
struct PrintJob : strings::Job {
  PrintJob(std::string_view name, Column const& column, PrintOptions options,
           Context const& context)
      : Job(name, column, context, options.widen, Input::checked_by_caller) {
    rows.count = column.row_count();
    read_buffers(call, column.data());
    add_nulls_of(column);
  }

  void expect_input(bool holds, std::string_view wanted) const {
    if (!holds) {
      call.fail<TypeError>("the input must be ", wanted, ", not ", input.type().to_string());
    }
  }
};

/// A base for steps: the bits of the input, read as integers.
struct Values {
  Integers values;

  /// For eight rows.
  STEPPE_PORTABLE void prefetch(int64_t row) const {
    auto const* const first = static_cast<std::byte const*>(values.data) + row * values.width;
    STEPPE_NO_UNROLL
    for (int at = 0; at < 8 * values.width; at += 32) exec::prefetch(first + at);
  }
};

/// Any type of 4 or 8 bytes reads as signed.
inline Values signed_values(Column const& column) {
  Integers values = Integers::values_of(column);
  values.is_signed = true;
  return {values};
}

namespace detail {

template <class Step>
struct SkippingNulls : Step {
  Bitmap validity;

  [[nodiscard]] STEPPE_PORTABLE typename Step::Item item(int64_t row) const {
    if (validity.bytes != nullptr && !validity[static_cast<uint64_t>(row)]) return {};
    return Step::item(row);
  }
};

template <class Step>
struct PrintTiles {
  static constexpr exec::Shape shape{.resident_teams = 6};
  static constexpr int most_groups = tuned(64, 3);
  static constexpr int capacity = 32 << 10;
  struct Scratch {
    /// The text starts within the first line, and a pen may touch 11 bytes past it.
    exec::Line canvas[capacity / 16 + 2];
  };

  int64_t row_count;
  int64_t byte_count;
  int tile_groups;
  segments::GroupStarts starts;
  void* offsets;
  int offset_width;
  std::byte* output;
  SkippingNulls<Step> step;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first_group = tile * tile_groups;
    int64_t const first = 32 * first_group;
    // The end of the last row has an offset too.
    auto const rows = static_cast<int>(lesser<int64_t>(row_count - first, 32 * tile_groups));
    bool const is_last = rows < 32 * tile_groups;
    segments::detail::prefetch_rows(team, step, first, rows);
    int64_t const begin = starts(first_group);
    int64_t const zero = begin & -16;
    auto const end =
        static_cast<int>((is_last ? byte_count : starts(first_group + tile_groups)) - zero);
    int const lines = divide_up(end, 16);
    if constexpr (Team::lanes > 1) team.for_each(lines, [&](int i) { scratch.canvas[i] = {}; });
    team.sync();

    team.for_each_warp(is_last ? rows / 32 + 1 : tile_groups, [&](auto warp, int group) {
      auto start = static_cast<int>(starts(first_group + group) - zero);
      exec::for_each_of_32(warp, [&](int k) {
        int const i = 32 * group + k;
        int64_t const row = exec::opaque_index(first + i);
        typename Step::Item item{};
        if (i < rows) item = step.item(row);
        int const at = start + warp.sum_before(item.size);
        start += item.size;
        if (i <= rows) store_integer(offsets, offset_width == 8 ? 8 : 4, row, zero + at);
        Pen<Team> pen(scratch.canvas, at);
        if (item.size > 0) step.write(item, pen);
      });
    });
    team.sync();

    std::byte* const to = exec::opaque(output + zero);
    auto const skew = static_cast<int>(begin - zero);
    team.for_each(lines, [&](int i) {
      exec::store_line_part(to + 16 * i, scratch.canvas[i], i == 0 ? skew : 0,
                            lesser(end - 16 * i, 16));
    });
  }
};

}  // namespace detail

/// `measuring` gives the same sizes as `step`, once for each valid row, and may leave it notes.
template <class Step, class Measuring>
Column print(PrintJob& job, Step const& step, Measuring const& measuring) {
  using Kernel = detail::PrintTiles<Step>;
  exec::Call const& call = job.call;
  int const group_bytes = 32 * std::max(step.most_bytes(), 1);
  job.expect(group_bytes <= Kernel::capacity, "the format is too long");
  int64_t const count = job.rows.count;
  Bitmap const validity = job.validity().bitmap();
  segments::Measured const measured =
      segments::measure(call, count, detail::SkippingNulls<Measuring>{measuring, validity});
  Type const type = job.text_type(measured.total);
  Buffer const offsets = call.allocate((count + 1) * type.offset_width());
  Buffer const bytes = call.allocate(measured.total);

  // Each warp takes as many groups, if it can.
  constexpr int warps = Kernel::shape.lanes / 32;
  int const fitting = Kernel::capacity / group_bytes;
  int const groups =
      lesser(fitting > warps ? fitting - fitting % warps : fitting, +Kernel::most_groups);
  exec::launch(call,
               {divide_up(measured.group_count(), groups), 128 * count,
                Kernel::capacity - groups * group_bytes},
               Kernel{count,
                      measured.total,
                      groups,
                      measured.starts,
                      exec::writable(offsets),
                      type.offset_width(),
                      exec::writable(bytes),
                      {step, validity}});
  return job.text(type, offsets, bytes);
}

template <class Step>
Column print(PrintJob& job, Step const& step) {
  return print(job, step, step);
}

}  // namespace steppe::convert
