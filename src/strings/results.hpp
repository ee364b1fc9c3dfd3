// A job's result from a rule for one row.
#pragma once

#include "segments/assemble.hpp"
#include "strings/job.hpp"

namespace steppe::strings {

/// `rule(row)` for each row.
template <class Rule>
Column map_to_booleans(Job& job, Rule const& rule) {
  return job.booleans(segments::map_to_bits(job.call, job.rows.count, rule));
}

template <class Rule>
Column map_to_integers(Job& job, Rule const& rule) {
  return job.integers(segments::map_to_integers(job.call, job.rows.count, 4, rule));
}

/// Whether a row has no `faults`, and some of `wanted` if there are such marks.
struct NoneButSome {
  Rows rows;
  Marks faults;
  Marks wanted;

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    Span const span = rows[row];
    bool const has_some = !wanted || wanted.count(span) > 0;
    return faults.count(span) == 0 && has_some;
  }
};

struct Assembled {
  Type type;
  Buffer offsets;
  Buffer bytes;
  Buffer validity;  ///< if the rule's items have one
};

/// The text of `item_count` items, with offsets for `row_count` rows. See segments/assemble.hpp.
template <class Rule>
Assembled assemble_text(Job const& job, int64_t item_count, int64_t row_count, Rule const& rule) {
  segments::Measured const measured = segments::measure(job.call, item_count, rule);
  Type const type = job.text_type(measured.total);
  Buffer const offsets = job.call.allocate((row_count + 1) * type.offset_width());
  return {type, offsets, segments::assemble(job.call, measured, rule, offsets, type.offset_width()),
          measured.validity};
}

/// An item for each row.
template <class Rule>
Column map_to_text(Job& job, Rule const& rule) {
  Assembled const made = assemble_text(job, job.rows.count, job.rows.count, rule);
  return job.text(made.type, made.offsets, made.bytes);
}

/// The input of such a rule.
struct ValidRows {
  Chars chars;
  Rows rows;
  Bitmap validity;

  explicit ValidRows(Job& job)
      : chars(job.chars), rows(job.rows), validity(job.validity().bitmap()) {}

  [[nodiscard]] STEPPE_PORTABLE bool is_null(int64_t row) const {
    return validity.bytes != nullptr && !validity[static_cast<uint64_t>(row)];
  }

  /// For a rule whose items are runs.
  template <class Window>
  STEPPE_PORTABLE void put(Run run, int64_t position, Window const& window) const {
    window.put(position, run);
  }
};

}  // namespace steppe::strings
