// The functions of steppe.convert.
#include "steppe/convert.hpp"

#include "reading.hpp"

namespace steppe::python {

using namespace steppe::convert;

static OnError read(Given const& given, As<OnError> /*type*/) {
  return read_word<OnError>(given, {"raise", "null"});
}

static Unit read(Given const& given, As<Unit> /*type*/) {
  return read_word<Unit>(given, {"s", "ms", "us", "ns", "D"});
}

/// From the argument `widen`.
static PrintOptions read(Given const& given, As<PrintOptions> /*type*/) {
  return {read(given, As<bool>())};
}

static Separators read(Given const& given, As<Separators> /*type*/) {
  nb::tuple const all = items_of(given, "three strings");
  if (all.size() != 3) throw ValueError(given.label() + " must be (between, open, close)");
  auto const text = [&](int i) { return read(given.item(all[i]), As<std::string>()); };
  return {text(0), text(1), text(2)};
}

void bind_convert(nb::module_& core) {
  nb::module_ module = core.def_submodule("_convert");
  auto const parser = [&](char const* name, auto function, char const* doc, auto const&... middle) {
    define(module, name, function, required("data"), middle..., nb::kw_only(),
           defaulted("on_error", "raise"), context_keyword(), doc);
  };
  auto const test = [&](char const* name, auto function, char const* doc, auto const&... middle) {
    define(module, name, function, required("data"), middle..., nb::kw_only(), context_keyword(),
           doc);
  };
  auto const printer = [&](char const* name, auto function, char const* doc,
                           auto const&... middle) {
    define(module, name, function, required("data"), middle..., nb::kw_only(),
           defaulted("widen", true), context_keyword(), doc);
  };
  auto const integers = defaulted("type", "int64");
  auto const format = required("format");
  auto const unit = defaulted("unit", "us");

  parser("to_integers", to_integers, R"(Reads an optional sign, then digits, that fit `type`.

>>> convert.to_integers(pyarrow.array(["-12", "+007"]), "int8")  # [-12, 7])",
         integers);
  test("is_integer", is_integer, "Booleans: where `to_integers` would succeed.", integers);
  printer("from_integers", from_integers, "Integers of any width, as `str` gives them.");

  parser("hex_to_integers", hex_to_integers,
         R"(Reads an optional "0x", then digits in either case, as the bits of a `type`.

>>> convert.hex_to_integers(pyarrow.array(["0x1f", "FF"]), "int8")  # [31, -1])",
         integers);
  test("is_hex", is_hex, "Booleans: where `hex_to_integers` would succeed.", integers);
  printer("integers_to_hex", integers_to_hex,
          R"(Whole bytes in upper case, from the first that is not zero: 1234 is "04D2".)");

  parser("ipv4_to_integers", ipv4_to_integers,
         R"(uint32, from four fields of 0 to 255 with no leading zeros: "0.0.1.2" is 258.)");
  test("is_ipv4", is_ipv4, "Booleans: where `ipv4_to_integers` would succeed.");
  printer("integers_to_ipv4", integers_to_ipv4, R"(uint32 as addresses: 258 is "0.0.1.2".)");

  parser("to_booleans", to_booleans, "Reads two words. Any other text is an error.",
         defaulted("true", "true"), defaulted("false", "false"));
  printer("from_booleans", from_booleans, "One of two words for each boolean.",
          defaulted("true", "true"), defaulted("false", "false"));

  parser("to_floats", to_floats,
         R"(The nearest float32 or float64, for any number of digits.

Also reads "inf", "infinity" and "nan", in any case. What is too large is infinite.)",
         defaulted("type", "float64"));
  test("is_float", is_float, "Booleans: where `to_floats` would succeed.");
  printer("from_floats", from_floats,
          R"(The fewest digits that read back exactly, as `repr`: "1.0", "1e+16", "-0.0".)");

  parser("to_fixed_point", to_fixed_point,
         R"(Decimals of 32, 64 or 128 `bits`. Further digits round half away from zero.

>>> convert.to_fixed_point(pyarrow.array(["1.005", "2e1"]), 5, 2)  # [1.01, 20.00])",
         required("precision"), required("scale"), defaulted("bits", 128));
  test("is_fixed_point", is_fixed_point, "Booleans: where `to_fixed_point` would succeed.",
       required("precision"), required("scale"));
  printer("from_fixed_point", from_fixed_point, "Decimals with all the digits of their scale.");

  parser("to_timestamps", to_timestamps,
         R"(Timestamps as by `datetime.strptime`, in a `unit` of "s", "ms", "us" or "ns".

The unit "D" gives date32. With "%z" the result is in UTC.

>>> convert.to_timestamps(pyarrow.array(["2 Jan 1970"]), "%d %b %Y", "D")  # [1970-01-02])",
         format, unit);
  test("is_timestamp", is_timestamp, "Booleans: where `to_timestamps` would succeed.", format,
       unit);
  printer("from_timestamps", from_timestamps,
          "Dates, and timestamps with no zone, in UTC or at a fixed offset, as by `strftime`.",
          format);

  parser("to_durations", to_durations,
         R"(Durations, from a format of %D, %H, %M and %S. The largest field has no limit.

>>> convert.to_durations(pyarrow.array(["-30:00:01.5"]), "%T", "ms")  # [-108001500])",
         format, unit);
  test("is_duration", is_duration, "Booleans: where `to_durations` would succeed.", format, unit);
  printer("from_durations", from_durations,
          "Durations with one leading minus. Seconds show the fraction that the unit has.", format);

  printer("url_encode", url_encode, R"(Escapes every byte but letters, digits and "-._~".)");
  parser("url_decode", url_decode,
         R"(Undoes escapes, but leaves "+" and broken ones. The result must be UTF-8.)");
  printer("format_list_column", format_list_column,
          R"(Lists of text, nested to any depth. `null_as` stands for a null inside a row.

`separators` are what goes between items, before a list and after it.

>>> convert.format_list_column(pyarrow.array([[["a", None], []]]))  # ["[[a,null],[]]"])",
          defaulted("null_as", "null"), defaulted("separators", nb::make_tuple(",", "[", "]")));
}

}  // namespace steppe::python
