// concatenate, join_list_elements and join_strings. Each value is an item of its own, with the
// separator before it, so the time does not depend on how many of them a row has.
#include "strings/join.hpp"

#include "column/extent.hpp"
#include "exec/launch.hpp"
#include "strings/interleave.hpp"
#include "strings/results.hpp"

namespace steppe::strings {
namespace {

struct Values {
  Texts texts;
  Bitmap validity;
};

struct Joining {
  struct Item {
    int64_t size;
    Run separator;
    Run value;
  };

  Texts separators;
  Literal separator;  ///< if there is just one
  Nulls nulls;
  Run null_as;

  /// `row()` is asked only for a column of separators.
  template <class Row, class IsFirst>
  [[nodiscard]] STEPPE_PORTABLE Item joined(Values values, int64_t i, Row row,
                                            IsFirst is_first) const {
    bool const is_valid = values.validity.bytes == nullptr || values.validity[i];
    if (!is_valid && nulls != Nulls::replace) return {};
    Run const value = is_valid ? values.texts[i] : null_as;
    Run const before = is_first() ? Run{} : separators[separators.is_column() ? row() : 0];
    return {int64_t{before.size} + value.size, before, value};
  }

  template <class Window>
  STEPPE_PORTABLE void put(Item const& item, int64_t position, Window const& window) const {
    if (separators.is_column()) {
      window.put(position, item.separator);
    } else if (item.separator.size > 0) {
      window.put(position, separator);
    }
    window.put(position + item.separator.size, item.value);
  }
};

struct JoinColumns : Joining {
  Values const* columns;
  exec::Divisor column_count;
  Bitmap validity;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    auto const at = column_count.divide(i);
    int64_t const row = at.quotient;
    if (validity.bytes != nullptr && !validity[row]) return {};
    return joined(
        columns[at.remainder], row, [&] { return row; },
        [&] {
          int64_t earlier = at.remainder;
          while (nulls == Nulls::skip && earlier > 0 && !columns[earlier - 1].validity[row])
            --earlier;
          return earlier == 0;
        });
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t slot(int64_t i) const {
    auto const at = column_count.divide(i);
    return at.remainder == 0 ? at.quotient : -1;
  }
};

/// The element that starts each row's text.
struct SetFirst {
  Rows rows;
  Marks valid;  ///< if nulls are skipped
  Mask firsts;

  STEPPE_PORTABLE void operator()(int64_t row) const {
    Span const span = rows[row];
    int64_t const first = valid ? valid.first(span) : span.begin;
    if (first < span.end) set_bit(firsts, first);
  }
};

struct JoinElements : Joining {
  Values elements;
  int64_t element_count;
  Marks firsts;
  RowFinder lists;  ///< for a column of separators

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    return joined(elements, i, [&] { return lists.rare_row_around(i); }, [&] { return firsts[i]; });
  }

  /// Rows with no first element have no slot.
  [[nodiscard]] STEPPE_PORTABLE int64_t slot(int64_t i) const {
    return i == element_count || firsts[i] ? firsts.rank(i) : -1;
  }
};

struct ListStart {
  Rows rows;
  Marks firsts;
  Rows slots;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    return slots.start(firsts.rank(rows.start(row)));
  }
};

struct InterleavedStart {
  Rows rows;
  Interleaving job;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return job(rows.start(row)); }
};

struct HasNoNull {
  Rows rows;
  Marks valid;

  STEPPE_PORTABLE bool operator()(int64_t row) const {
    Span const span = rows[row];
    return valid.count(span) == span.size();
  }
};

Values values_of(Column const& column) { return {texts_of(column), Bitmap::validity_of(column)}; }

void check(Job& job, Text const& separator, JoinOptions const& options) {
  job.check("separator", separator);
  job.check_utf8("null_as", options.null_as.value_or(""));
  job.expect(options.null_as.has_value() == (options.nulls == Nulls::replace),
             "null_as goes with nulls=replace, and only with that");
}

Joining joining(Job& job, Text const& separator, JoinOptions const& options) {
  Run const null_as = job.upload(options.null_as.value_or(""));
  auto const* const text = std::get_if<std::string>(&separator);
  if (text == nullptr) return {job.texts(separator), {}, options.nulls, null_as};
  Literal const literal = job.literal(*text);
  return {{literal.bytes, nullptr, literal.size}, literal, options.nulls, null_as};
}

Column interleaved(Job& job, Rows lists, Column const& elements, Marks firsts, Literal separator) {
  exec::Call& call = job.call;
  int64_t const count = elements.row_count();
  Extent const extent = Extent::of(call, elements);
  Interleaving const work{elements.data().values.data() + extent.begin,
                          rows_of(elements, -extent.begin), firsts, separator};
  int64_t const size = extent.size() + (count - count_marks(call, firsts, count)) * separator.size;
  Type const type = job.text_type(size);
  Buffer const offsets = segments::map_to_integers(call, lists.count + 1, type.offset_width(),
                                                   InterleavedStart{lists, work});
  return job.text(type, offsets, interleave(call, work, size));
}

}  // namespace

std::optional<Type> item_type(Type const& type) {
  TypeId const id = type.id();
  if (id != TypeId::list && id != TypeId::large_list && id != TypeId::fixed_size_list) return {};
  return type.fields()[0].type;
}

Lists open_lists(Job& job) {
  ColumnData const& data = job.input.data();
  read_buffers(job.call, data);
  job.add_nulls_of(job.input);
  bool const is_fixed = data.type.id() == TypeId::fixed_size_list;
  int64_t const size = is_fixed ? data.type.parameters().size : 0;
  Extent const extent =
      is_fixed ? Extent{data.row_offset * size, (data.row_offset + data.row_count) * size}
               : Extent::of(job.call, job.input);
  Rows const rows = is_fixed
                        ? Rows{job.keep(multiples(job.call, data.row_count + 1, size, 8)).data(), 0,
                               data.row_count, true}
                        : rows_of(job.input, -extent.begin);
  return {rows, data.children[0].slice(extent.begin, extent.size())};
}

Column join_elements(Job& job, Rows lists, Column const& given, Text const& separator,
                     JoinOptions const& options) {
  exec::Call& call = job.call;
  Column const elements = with_offsets(call, given);
  int64_t const count = elements.row_count();
  job.rows.count = lists.count;
  job.keep_width_of(given.type());
  JoinElements rule{joining(job, separator, options), values_of(elements), count, {}, {}};

  Owned<Marks> valid;
  if (elements.may_have_nulls() && options.nulls != Nulls::replace)
    valid = ranked(call, rule.elements.validity, count);
  if (valid && options.nulls == Nulls::propagate) {
    job.add_nulls_of(Column::unchecked(
        {.type = TypeId::boolean,
         .device = call.device(),
         .row_count = lists.count,
         .validity = segments::map_to_bits(call, lists.count, HasNoNull{lists, valid})}));
  }
  Owned<Mask> const unranked = cleared_mask(call, count);
  segments::for_each_index(call, lists.count, SetFirst{lists, valid, unranked});
  Owned<Marks> const firsts = ranked(call, unranked, count);
  if (!call.device().is_host() && !elements.may_have_nulls() && !rule.separators.is_column() &&
      rule.separator.size <= 4) {
    return interleaved(job, lists, elements, firsts, rule.separator);
  }
  rule.firsts = firsts;
  Owned<RowFinder> const finder =
      rule.separators.is_column() ? row_finder(call, lists, {0, count}) : Owned<RowFinder>{};
  rule.lists = finder;

  Assembled const made = assemble_text(job, count, lists.count, rule);
  int const width = made.type.offset_width();
  ListStart const starts{lists, firsts, {made.offsets.data(), 0, lists.count, width == 8}};
  return job.text(made.type, segments::map_to_integers(call, lists.count + 1, width, starts),
                  made.bytes);
}

Column concatenate(std::span<Column const> columns, Text const& separator,
                   JoinOptions const& options, Context const& context) {
  if (columns.empty()) throw ValueError("concatenate: there must be at least one column");
  Job job("concatenate", columns[0], context, options.widen);
  for (std::size_t i = 1; i < columns.size(); ++i)
    job.check_text("column " + std::to_string(i), columns[i]);
  check(job, separator, options);

  job.rows.count = columns[0].row_count();
  std::vector<Column> plain;
  std::vector<Values> values;
  for (Column const& given : columns) {
    Column const& column = plain.emplace_back(with_offsets(job.call, given));
    values.push_back(values_of(column));
    job.keep_width_of(given.type());
    if (options.nulls == Nulls::propagate) job.add_nulls_of(column);
  }
  JoinColumns const rule{joining(job, separator, options),
                         job.keep(job.call.upload<Values>(values)).data<Values>(),
                         exec::Divisor(std::ssize(columns)), job.validity().bitmap()};
  Assembled const made =
      assemble_text(job, job.rows.count * std::ssize(columns), job.rows.count, rule);
  return job.text(made.type, made.offsets, made.bytes);
}

Column join_list_elements(Column const& lists, Text const& separator, JoinOptions const& options,
                          Context const& context) {
  Job job("join_list_elements", lists, context, options.widen, Job::Input::checked_by_caller);
  std::optional<Type> const item = item_type(lists.type());
  if (!item || !is_text(*item)) {
    job.call.fail<TypeError>("the input must be lists of text, not ", lists.type().to_string());
  }
  check(job, separator, options);
  auto const [rows, elements] = open_lists(job);
  return join_elements(job, rows, elements, separator, options);
}

Column join_strings(Column const& input, std::string_view separator,
                    std::optional<std::string> const& null_as, Options options,
                    Context const& context) {
  Job job("join_strings", input, context, options.widen);
  JoinOptions const joined{null_as ? Nulls::replace : Nulls::skip, null_as};
  Text const between = std::string(separator);
  check(job, between, joined);
  Rows const one_list{job.keep(multiples(job.call, 2, input.row_count(), 8)).data(), 0, 1, true};
  return join_elements(job, one_list, input, between, joined);
}

}  // namespace steppe::strings
