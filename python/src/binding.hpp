// What every binding file uses. An operator is bound in a few lines:
//
//     module.def(
//         "filter",
//         [](Data data, Mask mask, ContextArgument const& context) {
//           return data.apply(context, [&](auto const& rows) {
//             return filter(rows, mask.beside(rows.device(), context), {}, context);
//           });
//         },
//         "data"_a, "mask"_a, nb::kw_only(), context_keyword(), WithoutGil(), "The docstring.");
//
// Steppe's own objects are unwrapped as the arguments are read. Anything else is imported inside
// the call, which takes the GIL back only to ask the producer for its capsule.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <initializer_list>

#include "steppe/steppe.hpp"

namespace steppe::python {

namespace nb = nanobind;
using namespace nb::literals;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// What Python calls a Table and a Column.
using Rows = std::variant<Table, NamedColumn>;

/// A Context or None.
struct ContextArgument : Context {};

inline auto context_keyword() { return "context"_a.none() = nb::none(); }

/// An argument that holds rows. Its functions must be called without the GIL.
class Argument {
 public:
  Argument() = default;

  /// Needs the GIL. `object` must outlive this.
  explicit Argument(nb::handle object);

 protected:
  /// What a Python list may stand for.
  enum class Role : std::uint8_t { data, indices, mask };

  [[nodiscard]] Rows load(Role role, Context const& context) const;
  [[nodiscard]] Column load_column(Role role, Device device, Context const& context) const;

  nb::handle object_;
  Table const* table_ = nullptr;
  NamedColumn const* column_ = nullptr;
};

/// Gives one chunk at a time, then nothing. It must be called without the GIL.
using Chunks = std::function<std::optional<Rows>()>;

/// A table or a column.
struct Data : Argument {
  using Argument::Argument;

  [[nodiscard]] Rows load(Context const& context) const {
    return Argument::load(Role::data, context);
  }

  /// As `load`, but a stream's chunks stay apart.
  [[nodiscard]] Chunks chunks() const;

  /// `operation(rows)`, where `rows` is a Table or a Column. A column's result keeps its name.
  template <class Operation>
  [[nodiscard]] Rows apply(Context const& context, Operation operation) const {
    Rows const input = load(context);
    if (auto const* const table = std::get_if<Table>(&input)) return operation(*table);
    auto const& column = std::get<NamedColumn>(input);
    return column.with_rows(operation(column.rows()));
  }
};

// These two may also be lists, which have no device of their own and go to `device`.

struct Indices : Argument {
  using Argument::Argument;

  [[nodiscard]] Column beside(Device device, Context const& context) const {
    return load_column(Role::indices, device, context);
  }
};

struct Mask : Argument {
  using Argument::Argument;

  [[nodiscard]] Column beside(Device device, Context const& context) const {
    return load_column(Role::mask, device, context);
  }
};

/// An option that is one of a few words, or None for the first of them.
using Word = std::optional<std::string_view>;

/// The position of `word` in `words`. Throws ValueError, naming `option`, if it is not there.
std::size_t position_of(Word word, std::string_view option,
                        std::initializer_list<std::string_view> words);

/// `words` name the members of `Enum`, in order.
template <class Enum>
Enum choose(Word word, std::string_view option, std::initializer_list<std::string_view> words) {
  return static_cast<Enum>(position_of(word, option, words));
}

void bind_compute(nb::module_& module);
void bind_context(nb::module_& module);
void bind_convert(nb::module_& module);
void bind_data(nb::module_& module);
void bind_group_by(nb::module_& module);
void bind_regex(nb::module_& module);
void bind_select(nb::module_& module);
void bind_strings(nb::module_& module);
void bind_tdigest(nb::module_& module);
void bind_text(nb::module_& module);
void bind_tokenizers(nb::module_& module);

}  // namespace steppe::python

namespace nanobind::detail {

template <class T>
struct type_caster<T, enable_if_t<std::is_base_of_v<steppe::python::Argument, T>>> {
  NB_TYPE_CASTER(T, const_name("object"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value = T(source);
    return true;
  }
};

template <>
struct type_caster<steppe::python::ContextArgument> {
  NB_TYPE_CASTER(steppe::python::ContextArgument, const_name<steppe::Context>())

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    return source.is_none() || try_cast<steppe::Context>(source, value);
  }
};

}  // namespace nanobind::detail
