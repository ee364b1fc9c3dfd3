#include "convert/parse.hpp"

#include "column/byte_mask.hpp"
#include "column/extent.hpp"
#include "exec/launch.hpp"
#include "strings/mark.hpp"
#include "unicode/utf8.hpp"

namespace steppe::convert {
namespace {

struct FindRunEnds {
  strings::Chars chars;

  STEPPE_PORTABLE strings::Several<2> operator()(int64_t i) const {
    exec::Chunk const chunk = chars.chunk(i);
    return {{exec::top_bits([&](int j) { return non_digit_flags(chunk[j]); }),
             ~exec::matches(chunk, '0', 1)}};
  }
};

struct IsLost {
  Bitmap before;
  Bitmap after;

  STEPPE_PORTABLE bool operator()(int64_t row) const { return before[row] && !after[row]; }
};

/// The start of a row, fit for a message.
std::string shown(exec::Call& call, Column const& input, int64_t row) {
  constexpr int64_t most_bytes = 64;
  Column const text = strings::with_offsets(call, input.slice(row, 1));
  Extent const extent = Extent::of(call, text);
  std::string bytes(std::min(extent.size(), most_bytes + 1), '\0');
  if (!bytes.empty()) {
    call.copy(bytes.data(), text.data().values.data() + extent.begin, std::ssize(bytes),
              exec::Direction::to_host);
    call.wait();
  }
  bool const is_cut = extent.size() > most_bytes;
  if (is_cut) {
    while (bytes.size() > most_bytes - 2 && (bytes.back() & 0xc0) == 0x80) bytes.pop_back();
    bytes.pop_back();
  }
  bool const is_utf8 = unicode::decode(bytes).has_value();
  std::string quoted = "\"";
  for (uint8_t const byte : bytes) {
    if (byte < ' ' || byte == 0x7f || (byte > 0x7f && !is_utf8)) {
      quoted += {'\\', 'x', static_cast<char>(hex_digits(byte >> 4)),
                 static_cast<char>(hex_digits(byte & 15))};
    } else {
      quoted += static_cast<char>(byte);
    }
  }
  return quoted + (is_cut ? "\"... (" + std::to_string(extent.size()) + " bytes)" : "\"");
}

}  // namespace

Column checked(Job& job, OnError on_error, std::string const& wanted,
               std::function<Attempt()> const& attempt) {
  Column const given = job.input;
  bool may_have_bad_rows = false;
  Column result = job.for_each_row([&] {
    Attempt made = attempt();
    may_have_bad_rows = made.may_have_bad_rows;
    return std::move(made.result);
  });
  if (on_error == OnError::null || !may_have_bad_rows) return result;

  // It is a dictionary's rows that count, and not its values, of which some may be unused. Their
  // sizes have the same nulls, and are far cheaper to spell out.
  bool const is_dictionary = given.type().id() == TypeId::dictionary;
  Column const rows = is_dictionary ? strings::count_bytes(given, job.call.context()) : job.input;
  int64_t const row = first_row_where(
      job.call, rows.row_count(), IsLost{Bitmap::validity_of(rows), Bitmap::validity_of(result)});
  if (row >= 0) {
    job.call.fail<ValueError>("row ", row, " is not ", wanted, ": ", shown(job.call, given, row));
  }
  // The nulls are the input's after all, so they need no counting.
  ColumnData data = result.data();
  data.null_count = rows.known_null_count();
  if (data.null_count == 0) data.validity = {};
  Column counted = Column::unchecked(std::move(data));
  if (strings::is_text(result.type())) Extent::of(job.call, result).remember_for(counted);
  return counted;
}

std::array<strings::Owned<strings::Marks>, 2> detail::mark_run_ends(Job const& job) {
  return strings::mark(job.call, job.chars.end, FindRunEnds{job.chars});
}

Attempt detail::attempt_of(Job& job, Type const& type, OnError on_error, Outcome outcome) {
  if (type.id() == TypeId::boolean) {
    outcome.values = pack_bytes(job.call, outcome.values.data(), job.rows.count);
  }
  strings::Validity validity = job.validity();
  if (on_error == OnError::null || outcome.may_have_bad_rows) {
    validity = {std::move(outcome.good), ColumnData::unknown};
  }
  return {Column::unchecked({.type = type,
                             .device = job.call.device(),
                             .row_count = job.rows.count,
                             .null_count = validity.null_count,
                             .validity = std::move(validity.bits),
                             .values = std::move(outcome.values)}),
          outcome.may_have_bad_rows};
}

}  // namespace steppe::convert
