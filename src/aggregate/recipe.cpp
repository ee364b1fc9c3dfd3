#include "aggregate/recipe.hpp"

#include <bit>

namespace steppe::aggregate {
namespace {

using Outputs = std::vector<Output>;

/// The least subnormal, and the largest double 2^63 times with room to end on a whole byte.
constexpr BitRange exact_bounds{-1074, 1100};

template <class T>
T const* values_of(Column const& column) {
  return static_cast<T const*>(Integers::values_of(column).data);
}

/// No integer or unscaled decimal of `type` is larger than two to this power.
int magnitude_bits(Type const& type) {
  if (is_decimal(type)) return divide_up(type.parameters().precision * 3322, 1000);
  return type.id() == TypeId::boolean ? 1 : 8 * type.byte_width();
}

class Recipe {
 public:
  Recipe(Pass& pass, Source const& source, bool gives_state)
      : pass_(pass), source_(source), spec_(source.spec), gives_state_(gives_state) {}

  Description describe() {
    switch (spec_.function) {
      case Aggregate::count:
      case Aggregate::count_all:
        return {{count(source_.values ? valid(values()) : source_.filter)}};
      case Aggregate::count_distinct:
        return count_distinct();
      case Aggregate::sum:
      case Aggregate::mean:
        return {total()};
      case Aggregate::min:
      case Aggregate::all:
        return {{extreme(Fold::minimum)}};
      case Aggregate::max:
      case Aggregate::any:
        return {{extreme(Fold::maximum)}};
      case Aggregate::arg_min:
      case Aggregate::arg_max:
        return {best_row()};
      case Aggregate::variance:
      case Aggregate::stddev:
        return {spread()};
      case Aggregate::first:
      case Aggregate::last:
        return {outermost()};
      default:  // digests.hpp has the others
        return {};
    }
  }

 private:
  // What the recipes share.

  template <class... Parts>
  [[noreturn]] void reject(Parts const&... parts) const {
    pass_.call().fail<ValueError>("the state of '", spec_.name, "' needs a field ", parts...);
  }

  [[nodiscard]] Column field(std::string_view name, Type const& type) const {
    std::optional<Column> const found =
        source_.state ? field_of(*source_.state, name) : std::nullopt;
    if (found && found->type().id() == type.id()) return *found;
    if (found && type.id() == TypeId::large_binary && is_text(found->type())) return *found;
    reject("'", name, "' of type ", type.to_string());
  }

  [[nodiscard]] Column const& checked(std::optional<Column> const& column) const {
    if (column && source_.column && accepts(spec_.function, source_.column->type())) return *column;
    reject("'value' of a type that ", to_string(spec_.function), " takes");
  }

  [[nodiscard]] Column const& original() const { return checked(source_.column); }
  [[nodiscard]] Column const& values() const { return checked(source_.values); }

  [[nodiscard]] Conditions valid(Column const& column) const {
    return and_valid(source_.filter, column);
  }

  /// An update to tell the groups with no `present` row by, if there may be any.
  int witness(Bitmap present) {
    return pass_.may_be_empty(present) ? pass_.fold({.present = present}) : no_update;
  }

  /// The same for an `update` that no row leaves at zero.
  [[nodiscard]] int own_witness(int update, Bitmap present) const {
    return pass_.may_be_empty(present) ? update : no_update;
  }

  /// The row that `fold` chooses, by `ranking` if it is `best_row`.
  Output choose_row(Fold fold, Conditions const& conditions, Ranking const& ranking = {}) {
    Bitmap const present = pass_.all_of(conditions);
    int const update = pass_.fold({.fold = fold, .present = present, .ranking = ranking});
    return {"row", TypeId::int64, Form::row, update,
            fold == Fold::maximum ? witness(present) : own_witness(update, present)};
  }

  static Output pick(std::string_view field, Column const& column, Output row) {
    row.field = field;
    row.picks_from = column;
    return row;
  }

  /// The number that `row` has in the whole input.
  [[nodiscard]] Output numbered(Output row) const {
    if (source_.state) return pick("row", field("row", TypeId::int64), std::move(row));
    row.number = source_.first_row.value_or(0);
    return row;
  }

  Ranking ranking_of(Column const& column, bool prefers_greater) {
    Ranking ranking{.is_text = is_text(column.type()), .prefers_greater = prefers_greater};
    if (ranking.is_text) {
      ranking.text = pass_.text_of(column);
    } else {
      ranking.numbers = Operand::of(column);
    }
    return ranking;
  }

  // The recipes.

  /// Of the rows that meet `conditions`; or from a state, the sum of its counts.
  Output count(Conditions const& conditions) {
    if (!source_.state) {
      return {"count", TypeId::int64, Form::word,
              pass_.fold({.present = pass_.all_of(conditions)})};
    }
    Column const counts = field("count", TypeId::int64);
    return {"count", TypeId::int64, Form::word,
            pass_.fold({Fold::add_integer, Operand::of(counts), pass_.all_of(valid(counts))})};
  }

  Description count_distinct() {
    Conditions const conditions = valid(values());
    auto [rows, columns] = pass_.members_of(original(), conditions, gives_state_);
    if (gives_state_) return {.members = std::move(columns)};
    return {{{.type = TypeId::int64, .update = pass_.fold({.present = rows})}}};
  }

  Output extreme(Fold fold) {
    Column const& column = values();
    bool const is_logical = spec_.function == Aggregate::any || spec_.function == Aggregate::all;
    Type const type = is_logical ? TypeId::boolean : original().type();
    bool const is_in_word = !is_text(column.type()) && column.type().byte_width() <= 8;
    if (!is_logical && (!is_in_word || type.id() != column.type().id())) {
      Ranking const ranking = ranking_of(column, fold == Fold::maximum);
      return pick("value", original(), choose_row(Fold::best_row, valid(column), ranking));
    }
    Operand const operand = Operand::of(column);
    Bitmap const present = pass_.all_of(valid(column));
    int const update = pass_.fold({fold, operand, present});
    bool const is_never_zero =
        operand.number == Number::floating ||
        (operand.width < 8 && (operand.number == Number::signed_integer || fold == Fold::minimum));
    return {"value", type, Form::extreme, update,
            is_never_zero ? own_witness(update, present) : witness(present)};
  }

  Outputs best_row() {
    Ranking ranking = ranking_of(values(), spec_.function == Aggregate::arg_max);
    Conditions conditions = valid(values());
    if (source_.state) {
      Column const rows = field("row", TypeId::int64);
      ranking.ties = values_of<int64_t>(rows);
      conditions = and_valid(conditions, rows);
    }
    Output const row = choose_row(Fold::best_row, conditions, ranking);
    if (!gives_state_) return {numbered(row)};
    return {pick("value", original(), row), numbered(row)};
  }

  /// first and last. A state that does not number its rows relies on their order.
  Outputs outermost() {
    bool const is_last = spec_.function == Aggregate::last;
    Column const& column = values();
    bool const is_numbered =
        source_.state ? field_of(*source_.state, "row").has_value() : source_.first_row.has_value();
    Output row;
    if (source_.state && is_numbered) {
      Column const rows = field("row", TypeId::int64);
      row = choose_row(Fold::best_row, valid(rows), ranking_of(rows, is_last));
    } else {
      row = choose_row(is_last ? Fold::maximum : Fold::minimum,
                       source_.state ? and_true(source_.filter, field("found", TypeId::boolean))
                       : source_.skip_nulls ? valid(column)
                                            : source_.filter);
    }
    Output const value = pick("value", original(), row);
    if (!gives_state_) return {value};
    if (is_numbered) return {value, numbered(row)};
    return {value, {"found", TypeId::boolean, Form::found, row.update, row.witness}};
  }

  Outputs spread() {
    Update update{.fold = Fold::moments, .word_count = 4};
    int32_t scale = 0;
    if (source_.state) {
      Column const counts = field("count", TypeId::int64);
      Column const means = field("mean", TypeId::float64);
      Column const deviations = field("squared_deviations", TypeId::float64);
      update.fold = Fold::merge_moments;
      update.present = pass_.all_of(and_valid(and_valid(valid(counts), means), deviations));
      update.summaries = {values_of<int64_t>(counts), values_of<double>(means),
                          values_of<double>(deviations)};
    } else {
      update.operand = pass_.narrowed(Operand::of(values()));
      update.present = pass_.all_of(valid(values()));
      if (is_decimal(values().type())) scale = values().type().parameters().scale;
    }
    int const moments = pass_.fold(update);
    auto const output = [&](std::string_view field, Form form, int ddof = 0) {
      return Output{.field = field,
                    .type = TypeId::float64,
                    .form = form,
                    .update = moments,
                    .number = ddof,
                    .scale = scale};
    };
    if (gives_state_) {
      return {{"count", TypeId::int64, Form::word, moments},
              output("mean", Form::mean),
              output("squared_deviations", Form::squared_deviations)};
    }
    bool const is_root = spec_.function == Aggregate::stddev;
    return {output({}, is_root ? Form::stddev : Form::variance, spec_.parameter)};
  }

  /// sum and mean.
  Outputs total() {
    bool const is_plain = spec_.arithmetic == Arithmetic::float64;
    Column const addends = source_.state
                               ? field("total", is_plain ? TypeId::float64 : TypeId::large_binary)
                               : values();
    Bitmap const present = pass_.all_of(valid(addends));
    Output total{"total", TypeId::float64};
    total.is_mean = spec_.function == Aggregate::mean;
    Outputs fields;
    if (total.is_mean) fields.push_back(count(valid(addends)));
    total.witness = total.is_mean ? fields[0].update : witness(present);

    if (is_plain) {
      total.update = pass_.fold({Fold::add_float, Operand::of(addends), present});
      if (total.is_mean && !gives_state_) total.form = Form::float_mean;
    } else if (spec_.arithmetic == Arithmetic::exact) {
      add_exactly(total, addends, present);
    } else {
      add_integers(total, addends, present);
    }
    if (!gives_state_) return {total};

    fields.push_back({"total", is_plain ? TypeId::float64 : TypeId::large_binary,
                      is_plain ? Form::word : Form::digits, total.update, total.witness});
    if (spec_.arithmetic == Arithmetic::exact) {
      fields.push_back({"exponent", TypeId::int32, Form::exponent, total.update});
      fields.push_back({"nonfinite", TypeId::float64, Form::word, total.nonfinite});
    }
    return fields;
  }

  void add_exactly(Output& total, Column const& addends, Bitmap present) {
    total.form = Form::rounded;
    if (!source_.state) {
      total.update = pass_.fold_exactly({present, Operand::of(addends)}, exact_bounds, spec_.name);
      total.nonfinite = total.update;
      return;
    }
    Column const exponents = field("exponent", TypeId::int32);
    Column const nonfinite = field("nonfinite", TypeId::float64);
    total.update =
        pass_.fold_exactly({present, {}, pass_.text_of(addends), values_of<int32_t>(exponents)},
                           exact_bounds, spec_.name);
    total.nonfinite = pass_.fold({Fold::add_float, Operand::of(nonfinite), present});
  }

  void add_integers(Output& total, Column const& addends, Bitmap present) {
    bool const is_wide = spec_.arithmetic == Arithmetic::decimal256;
    bool const of_decimals = is_wide || spec_.arithmetic == Arithmetic::decimal128;
    int const most_bits = !of_decimals ? 127 : is_wide ? 319 : 191;
    // From the type and the row count alone, which often rules out an overflow and saves a word.
    int const value_bits = source_.state ? most_bits : magnitude_bits(addends.type());
    int const total_bits = value_bits + std::bit_width(static_cast<uint64_t>(pass_.row_count()));
    int word_count = divide_up(total_bits + 1, 64);

    if (of_decimals) {
      int const precision = is_wide ? 76 : 38;
      total.form = Form::decimal;
      total.number =
          total.is_mean ? clamped<int64_t>(precision - int64_t{spec_.parameter}, 0, 4) : 0;
      auto const scale = static_cast<int32_t>(spec_.parameter + total.number);
      total.type = Type(is_wide ? TypeId::decimal256 : TypeId::decimal128,
                        {.precision = precision, .scale = scale});
      // 10^4 is below 2^14, and 10^38 above 2^126.
      int const result_bits = total.is_mean ? value_bits + 14 : total_bits;
      if (result_bits > (is_wide ? 252 : 126)) total.overflow = spec_.overflow;
    } else if (total.is_mean) {
      total.form = Form::rounded;
    } else {
      total.form = Form::integer;
      total.type = spec_.arithmetic == Arithmetic::duration
                       ? Type(TypeId::duration, {.unit = static_cast<TimeUnit>(spec_.parameter)})
                   : spec_.arithmetic == Arithmetic::int64 ? TypeId::int64
                                                           : TypeId::uint64;
      if (spec_.overflow != Overflow::wrap && word_count > 1) total.overflow = spec_.overflow;
      if (spec_.overflow == Overflow::wrap && !gives_state_) word_count = 1;
    }

    if (source_.state) {
      total.update =
          pass_.fold_exactly({present, {}, pass_.text_of(addends)}, {0, most_bits}, spec_.name);
    } else {
      Operand const operand = Operand::of(addends);
      total.update =
          pass_.fold({Fold::add_integer, operand, present, greater(word_count, operand.width / 8)});
    }
  }

  Pass& pass_;
  Source const& source_;
  Spec const& spec_;
  bool gives_state_;
};

}  // namespace

bool reads_values(Aggregate function) {
  return function > Aggregate::count_distinct && function != Aggregate::first &&
         function != Aggregate::last;
}

std::optional<Column> field_of(Column const& state, std::string_view name) {
  auto const fields = state.type().fields();
  auto const found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) return {};
  ColumnData const& data = state.data();
  return data.children[found - fields.begin()].slice(data.row_offset, data.row_count);
}

Description describe(Pass& pass, Source const& source, bool gives_state) {
  Description description = Recipe(pass, source, gives_state).describe();
  for (Output& output : description.outputs) output.owner = source.spec.name;
  return description;
}

}  // namespace steppe::aggregate
