// Comparisons of text, in which no lane reads more than two stretches however long the rows are.
//
// The column's bytes are cut into stretches. One pass marks each that starts inside a long row and
// differs from the other side. A row then compares its first bytes, and its first marked stretch.
#include "compute/order.hpp"
#include "exec/byte_order.hpp"
#include "exec/launch.hpp"
#include "strings/results.hpp"

namespace steppe::compute {
namespace {

using strings::Run;
using strings::Span;

constexpr int stretch = tuned(256, 8);

struct TextPair {
  strings::Chars chars;
  strings::Texts others;

  /// For the stretch from `first`, a position in the row, as far as both sides reach.
  [[nodiscard]] STEPPE_PORTABLE int order_from(int64_t first, Span span, Run other) const {
    int64_t const end = lesser(span.end, span.begin + other.size);
    if (first >= end) return 0;
    return exec::order_of_bytes(chars.bytes + first, other.bytes + (first - span.begin),
                                static_cast<int>(lesser<int64_t>(end - first, stretch)));
  }
};

struct StretchDiffers : TextPair {
  strings::RowFinder finder;

  STEPPE_PORTABLE bool operator()(int64_t number) const {
    int64_t const first = number * stretch;
    if (first < chars.begin) return false;
    int64_t const row = finder.row_around(first);
    Span const span = finder[row];
    return span.size() > stretch && order_from(first, span, others[row]) != 0;
  }
};

struct RowHolds : TextPair {
  strings::Rows rows;
  strings::Marks differing;
  Wanted wanted;
  bool is_swapped;

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    Span const span = rows[row];
    Run const other = others[row];
    auto const size = static_cast<int32_t>(span.size());
    if (!wanted.less && size != other.size) return wanted.is_negated;
    int order = order_from(span.begin, span, other);
    if (order == 0 && lesser(size, other.size) > stretch) {
      int64_t const number =
          differing.first({divide_up(span.begin, stretch), divide_up(span.end, stretch)});
      order = order_from(number * stretch, span, other);
    }
    if (order == 0) order = size - other.size;
    return is_swapped ? wanted(0, order) : wanted(order, 0);
  }
};

}  // namespace

Column compare_text(Operands const& operands, Wanted wanted) {
  bool const is_swapped = operands.left.column() == nullptr;
  Argument const& other = is_swapped ? operands.left : operands.right;
  Column const& given = *(is_swapped ? operands.right : operands.left).column();
  strings::Job job("compare", given, operands.call.context(), true,
                   strings::Job::Input::checked_by_caller);

  auto const with = [&](strings::Text const& others) {
    TextPair const pair{job.chars, job.texts(others)};
    strings::Owned<strings::Marks> differing;
    if (pair.others.is_column() || pair.others.size > stretch) {
      int64_t const count = divide_up(job.chars.end, stretch);
      Buffer const bits =
          segments::map_to_bits(job.call, count, StretchDiffers{pair, job.finder()});
      differing = strings::ranked(job.call, Bitmap::of(bits, 0), count);
    }
    return strings::map_to_booleans(job, RowHolds{pair, job.rows, differing, wanted, is_swapped});
  };
  if (other.column() != nullptr) {
    job.open(decoded(job.call, given));
    return with(decoded(job.call, *other.column()));
  }
  if (std::ssize(other.scalar()->bytes) > strings::beyond_any_row)
    job.call.fail<OverflowError>("a scalar has 2 GiB or more");
  // A dictionary of plain text has each of its values compared once.
  auto const& children = given.data().children;
  if (given.type().id() != TypeId::dictionary || !children[0].data().children.empty())
    job.input = decoded(job.call, given);
  return job.for_each_row([&] { return with(other.scalar()->bytes); });
}

}  // namespace steppe::compute
