#include "string_arguments.hpp"

#include "protocols.hpp"

namespace steppe::python {
namespace {

using namespace steppe::strings;

std::vector<std::string> strings_in(Column const& column, Given const& given) {
  nb::gil_scoped_release const no_gil;
  Column plain = to_host(column);
  try {
    // Joined with nothing, text of any layout comes out as offsets and bytes.
    plain = strings::concatenate(std::span(&plain, 1));
  } catch (TypeError const&) {
    throw TypeError(given.label() + " must hold strings, not " + column.type().to_string());
  }
  if (plain.null_count() != 0) throw ValueError(given.label() + " must not hold a null");

  ColumnData const& data = plain.data();
  auto const offset = [&](std::int64_t row) {
    return data.type.offset_width() == 4 ? data.offsets.data<std::int32_t>()[data.row_offset + row]
                                         : data.offsets.data<std::int64_t>()[data.row_offset + row];
  };
  std::vector<std::string> rows(data.row_count);
  for (std::int64_t row = 0; row < data.row_count; ++row) {
    rows[row].assign(data.values.data<char>() + offset(row), offset(row + 1) - offset(row));
  }
  return rows;
}

}  // namespace

Side read(Given const& given, As<Side> /*type*/) {
  return read_word<Side>(given, {"left", "right", "both"});
}

Nulls read(Given const& given, As<Nulls> /*type*/) {
  return read_word<Nulls>(given, {"propagate", "skip", "replace"});
}

Whitespace read(Given const& given, As<Whitespace> /*type*/) {
  return read_word<Whitespace>(given, {"unicode", "ascii"});
}

Listed read(Given const& given, As<Listed> /*type*/) {
  return read(given, As<bool>()) ? Listed::keep : Listed::remove;
}

CharacterType read(Given const& given, As<CharacterType> /*type*/) {
  nb::tuple const names = nb::isinstance<nb::str>(given.object)
                              ? nb::make_tuple(given.object)
                              : items_of(given, "the name of a type, or a list of them");
  int bits = 0;
  for (nb::handle const name : names) {
    bits |= 1 << read_word<int>(given.item(name), {"decimal", "digit", "numeric", "alpha", "space",
                                                   "upper", "lower"});
  }
  return static_cast<CharacterType>(bits);
}

Mapping read(Given const& given, As<Mapping> /*type*/) {
  if (!nb::hasattr(given.object, "keys")) given.refuse("a dict");
  Mapping mapping;
  for (nb::handle const from : items_of(given, "a dict")) {
    char32_t const key = read(given.item(from), As<char32_t>());
    nb::object const to = given.object[from];
    mapping[key] = read(given.item(to), As<std::optional<char32_t>>());
  }
  return mapping;
}

Ranges read(Given const& given, As<Ranges> /*type*/) {
  Ranges ranges;
  for (nb::handle const range : items_of(given, "a list of (first, last) pairs")) {
    nb::tuple const ends = items_of(given.item(range), "made of (first, last) pairs");
    if (ends.size() != 2) {
      throw ValueError(given.label() + " holds " + nb::repr(range).c_str() + ", not a pair");
    }
    char32_t const first = read(given.item(ends[0]), As<char32_t>());
    ranges.emplace_back(first, read(given.item(ends[1]), As<char32_t>()));
  }
  return ranges;
}

Replacements read(Given const& given, As<Replacements> /*type*/) {
  if (nb::isinstance<nb::str>(given.object)) return {{read(given, As<std::string>())}};
  return {read(given, As<std::vector<std::string>>())};
}

std::vector<std::string> read(Given const& given, As<std::vector<std::string>> /*type*/) {
  // A NumPy array of strings offers DLPack and then refuses it, so only Arrow is asked.
  if (auto const data = import_arrow(given.object, given.invocation.context)) {
    return strings_in(data->rows(), given);
  }
  std::vector<std::string> texts;
  for (nb::handle const text : items_of(given, "a list or an Arrow array of strings")) {
    if (text.is_none()) throw ValueError(given.label() + " must not hold a null");
    if (!nb::isinstance<nb::str>(text)) given.item(text).refuse("made of strings");
    texts.push_back(read(given.item(text), As<std::string>()));
  }
  return texts;
}

}  // namespace steppe::python
