#include "select/widening.hpp"

#include <algorithm>
#include <tuple>

namespace steppe::select {
namespace {

int value_bits(Type const& integer) {
  return 8 * integer.byte_width() - (integer.is_signed_integer() ? 1 : 0);
}

/// Whether two types agree in all but their widths and fields.
bool are_alike(Type const& type, Type const& other) {
  auto const essence = [](Type const& of) {
    auto const& it = of.parameters();
    return std::tuple_cat(
        std::tuple(of.widened().id(), it.fields.size(), Type(it.index).is_signed_integer()),
        std::tie(it.size, it.precision, it.scale, it.unit, it.timezone, it.type_codes, it.ordered,
                 it.extension_name, it.extension_metadata));
  };
  return essence(type) == essence(other);
}

class TypeJoiner {
 public:
  TypeJoiner(exec::Call const& call, std::size_t piece) : call_(call), piece_(piece) {}

  Type join(Type const& type, Type const& other) {
    if (type == other) return type;
    if (!are_alike(type, other)) fail(type.to_string(), other.to_string());
    // In TypeId, the wider of two kindred types comes later.
    TypeParameters parameters = type.parameters();
    parameters.index = std::max(parameters.index, other.parameters().index);
    for (std::size_t i = 0; i < parameters.fields.size(); ++i) {
      Field& field = parameters.fields[i];
      Field const& other_field = other.fields()[i];
      if (type.layout() == Layout::run_end && i == 0) {
        field.type = std::max(field.type.id(), other_field.type.id());
      } else {
        join_field(type.layout(), field, other_field);
      }
    }
    return {std::max(type.id(), other.id()), std::move(parameters)};
  }

 private:
  void join_field(Layout parent, Field& field, Field const& other) {
    bool const is_named = parent == Layout::struct_ || parent == Layout::sparse_union ||
                          parent == Layout::dense_union;
    if (is_named && field.name != other.name) {
      fail("a field '" + field.name + "'", "a field '" + other.name + "'");
    }
    std::size_t const parent_length = path_.size();
    path_ += (path_.empty() ? "" : ".") + field.name;
    if (field.nullable != other.nullable) {
      auto const describe = [](Field const& it) {
        return it.type.to_string() + (it.nullable ? "" : " not null");
      };
      fail(describe(field), describe(other));
    }
    field.type = join(field.type, other.type);
    // It may list one piece's categories, as Polars' does, and a reader would drop all others.
    if (field.type.id() == TypeId::dictionary && field.metadata != other.metadata) {
      field.metadata.clear();
    }
    path_.resize(parent_length);
  }

  [[noreturn]] void fail(std::string const& expected, std::string const& found) const {
    call_.fail<TypeError>(path_.empty() ? "" : "in '" + path_ + "', ", "piece ", piece_, " has ",
                          found, " where the pieces before it have ", expected);
  }

  exec::Call const& call_;
  std::size_t piece_;
  std::string path_;
};

}  // namespace

TypeId fit_to_integer(exec::Call const& call, TypeId id, int64_t largest, bool may_widen,
                      std::string_view role) {
  TypeId wide = id;
  while (value_bits(wide) < 63 && largest >= int64_t{1} << value_bits(wide)) {
    wide = static_cast<TypeId>(static_cast<int>(wide) + 1);
  }
  if (wide != id && !may_widen) {
    call.fail<OverflowError>("the result's ", role, " reach ", largest, ", too far for ",
                             Type(id).to_string(), ", and widen is off");
  }
  return wide;
}

Type common_type(exec::Call const& call, Type const& type, Type const& other, std::size_t piece) {
  return TypeJoiner(call, piece).join(type, other);
}

}  // namespace steppe::select
