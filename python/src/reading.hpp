// Binds a C++ function by the types of its parameters:
//
//     define(module, "zfill", strings::zfill, required("data"), required("width"), nb::kw_only(),
//            defaulted("widen", true), context_keyword(), "The docstring.");
//
// An overload of `read` converts each argument, and its errors name the function and the argument.
// None stands for the default. The call runs without the GIL, and a column that it returns has the
// name of the first column that was read.
#pragma once

#include <array>
#include <tuple>

#include "binding.hpp"
#include "steppe/strings.hpp"

namespace steppe::python {

struct Parameter {
  char const* name;
  nb::object fallback;
};

struct Signature {
  char const* function;
  std::vector<Parameter> parameters{};
};

/// What the arguments of one call share.
struct Invocation {
  Signature const& signature;
  Context context{};
  std::optional<std::string> column_name{};
};

/// One argument, or an item of one.
struct Given {
  nb::handle object;
  char const* name;
  Invocation& invocation;

  /// For example "pad: fill".
  [[nodiscard]] std::string label() const;

  /// Throws TypeError: the argument "must be `wanted`", and is of another type.
  [[noreturn]] void refuse(std::string_view wanted) const;

  [[nodiscard]] Given item(nb::handle other) const { return {other, name, invocation}; }
};

template <class T>
using As = std::type_identity<T>;

bool read(Given const& given, As<bool>);
/// Clamps, as Python's slices do.
std::int64_t read(Given const& given, As<std::int64_t>);
/// A character or its number.
char32_t read(Given const& given, As<char32_t>);
std::string_view read(Given const& given, As<std::string_view>);
std::string read(Given const& given, As<std::string>);
Column read(Given const& given, As<Column>);
/// Several columns, or those of a table.
std::vector<Column> read(Given const& given, As<std::vector<Column>>);
Context read(Given const& given, As<Context>);
/// An Arrow type of any library, or the name of a type of numbers.
Type read(Given const& given, As<Type>);

strings::Text read(Given const& given, As<strings::Text>);
strings::Integer read(Given const& given, As<strings::Integer>);
/// From the argument `widen` alone.
strings::Options read(Given const& given, As<strings::Options>);

template <class T>
std::optional<T> read(Given const& given, As<std::optional<T>>) {
  if (given.object.is_none()) return {};
  return read(given, As<T>());
}

/// The member of `Enum` that the argument names. `words` name them all, in order.
template <class Enum>
Enum read_word(Given const& given, std::initializer_list<std::string_view> words) {
  return choose<Enum>(read(given, As<std::string_view>()), given.label(), words);
}

/// The items of an iterable other than a string. Else refuses it, as not `wanted`.
nb::tuple items_of(Given const& given, std::string_view wanted);

inline auto required(char const* name) { return nb::arg(name).none(); }

template <class T>
auto defaulted(char const* name, T fallback) {
  return nb::arg(name).none() = std::move(fallback);
}

inline auto defaulted(char const* name) { return defaulted(name, nb::none()); }

namespace reading {

template <class>
using Handle = nb::handle;

template <class Extra>
void note(Signature& signature, Extra const& extra) {
  if constexpr (requires { extra.value; }) {
    signature.parameters.push_back({extra.name_, extra.value});
  } else if constexpr (requires { extra.name_; }) {
    signature.parameters.push_back({extra.name_, nb::none()});
  }
}

/// The arguments of a call, which it hands out in order.
class Arguments {
 public:
  Arguments(Signature const& signature, std::span<nb::handle const> objects);

  Given next();

  [[nodiscard]] NamedColumn named(Column result) const;

 private:
  Invocation invocation_;
  std::span<nb::handle const> objects_;
  std::size_t taken_ = 0;
};

template <class Result, class... Parameters>
auto binding(Signature signature, Result (*function)(Parameters...)) {
  return [signature = std::move(signature), function](Handle<Parameters>... objects) {
    std::array const all{objects...};
    Arguments arguments(signature, all);
    std::tuple values{read(arguments.next(), As<std::remove_cvref_t<Parameters>>())...};
    nb::gil_scoped_release const no_gil;
    auto const held = std::move(values);  // releasing an imported column may block
    if constexpr (std::is_same_v<Result, Column>) {
      return arguments.named(std::apply(function, held));
    } else {
      return std::apply(function, held);
    }
  };
}

}  // namespace reading

/// `function` is a function, or a lambda that captures nothing. The rest is as in `module.def`.
template <class Function, class... Extra>
void define(nb::module_& module, char const* name, Function function, Extra const&... extra) {
  Signature signature{name};
  (reading::note(signature, extra), ...);
  module.def(name, reading::binding(std::move(signature), +function), extra...);
}

/// The submodule that `steppe.strings` re-exports.
inline nb::module_ strings_module(nb::module_& core) { return core.def_submodule("_strings"); }

}  // namespace steppe::python
