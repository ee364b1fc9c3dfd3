#include "steppe/type.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <string_view>

#include "steppe/error.hpp"

namespace steppe {
namespace {

/// What follows from a type's id alone.
struct Traits {
  std::string_view name;
  Layout layout;
  std::uint8_t byte_width = 0;
  std::uint8_t offset_width = 0;
};

// In the order of TypeId.
constexpr auto all_traits = std::to_array<Traits>({
    {"null", Layout::null},
    {"bool", Layout::bits},
    {"int8", Layout::fixed, 1},
    {"int16", Layout::fixed, 2},
    {"int32", Layout::fixed, 4},
    {"int64", Layout::fixed, 8},
    {"uint8", Layout::fixed, 1},
    {"uint16", Layout::fixed, 2},
    {"uint32", Layout::fixed, 4},
    {"uint64", Layout::fixed, 8},
    {"float16", Layout::fixed, 2},
    {"float32", Layout::fixed, 4},
    {"float64", Layout::fixed, 8},
    {"decimal32", Layout::fixed, 4},
    {"decimal64", Layout::fixed, 8},
    {"decimal128", Layout::fixed, 16},
    {"decimal256", Layout::fixed, 32},
    {"date32", Layout::fixed, 4},
    {"date64", Layout::fixed, 8},
    {"time32", Layout::fixed, 4},
    {"time64", Layout::fixed, 8},
    {"timestamp", Layout::fixed, 8},
    {"duration", Layout::fixed, 8},
    {"interval_months", Layout::fixed, 4},
    {"interval_day_time", Layout::fixed, 8},
    {"interval_month_day_nano", Layout::fixed, 16},
    {"fixed_size_binary", Layout::fixed},
    {"binary", Layout::bytes, 0, 4},
    {"large_binary", Layout::bytes, 0, 8},
    {"binary_view", Layout::views, 16},
    {"string", Layout::bytes, 0, 4},
    {"large_string", Layout::bytes, 0, 8},
    {"string_view", Layout::views, 16},
    {"list", Layout::list, 0, 4},
    {"large_list", Layout::list, 0, 8},
    {"list_view", Layout::list_view, 4, 4},
    {"large_list_view", Layout::list_view, 8, 8},
    {"fixed_size_list", Layout::fixed_list},
    {"map", Layout::list, 0, 4},
    {"struct", Layout::struct_},
    {"sparse_union", Layout::sparse_union, 1},
    {"dense_union", Layout::dense_union, 1, 4},
    {"run_end_encoded", Layout::run_end},
    {"dictionary", Layout::dictionary},
});
static_assert(all_traits.size() == static_cast<std::size_t>(TypeId::dictionary) + 1);

Traits const& traits(TypeId id) { return all_traits.at(static_cast<std::size_t>(id)); }

bool is_between(TypeId id, TypeId first, TypeId last) { return id >= first && id <= last; }
bool is_decimal(TypeId id) { return is_between(id, TypeId::decimal32, TypeId::decimal256); }
bool has_unit(TypeId id) { return is_between(id, TypeId::time32, TypeId::duration); }
bool is_nested(TypeId id) { return id >= TypeId::list; }
bool is_union(TypeId id) { return is_between(id, TypeId::sparse_union, TypeId::dense_union); }

bool needs_parameters(TypeId id) {
  return is_decimal(id) || has_unit(id) || is_nested(id) || id == TypeId::fixed_size_binary;
}

void expect(bool holds, TypeId id, std::string_view rule) {
  if (!holds) throw TypeError("Type: " + std::string(traits(id).name) + " " + std::string(rule));
}

void check_fields(TypeId id, std::span<Field const> fields) {
  if (!is_nested(id)) {
    expect(fields.empty(), id, "has no fields");
  } else if (id == TypeId::run_end_encoded) {
    expect(fields.size() == 2 && is_between(fields[0].type.id(), TypeId::int16, TypeId::int64), id,
           "needs two fields: run ends of int16, int32 or int64, and values");
  } else if (id != TypeId::struct_ && !is_union(id)) {
    expect(fields.size() == 1, id, "needs exactly one field");
  }
  if (id == TypeId::map) {
    Type const& entries = fields[0].type;
    expect(entries.id() == TypeId::struct_ && entries.fields().size() == 2, id,
           "needs a struct of a key and a value as its field");
  }
}

void check_type_codes(TypeId id, TypeParameters const& parameters) {
  std::bitset<128> used;
  for (std::int8_t const code : parameters.type_codes) {
    expect(code >= 0, id, "needs type codes from 0 to 127");
    used.set(static_cast<std::size_t>(code));
  }
  expect(used.count() == parameters.fields.size() && used.count() == parameters.type_codes.size(),
         id, "needs a different type code for each field");
}

void check(TypeId id, TypeParameters const& parameters) {
  check_fields(id, parameters.fields);
  if (is_union(id)) check_type_codes(id, parameters);
  expect(parameters.size >= 0, id, "cannot have a negative size");
  if (is_decimal(id)) {
    constexpr std::array most_digits{9, 18, 38, 76};
    int const most = most_digits.at(static_cast<int>(id) - static_cast<int>(TypeId::decimal32));
    expect(parameters.precision >= 1 && parameters.precision <= most, id,
           "needs a precision from 1 to " + std::to_string(most));
  }
  bool const is_coarse = parameters.unit <= TimeUnit::millisecond;
  expect(id != TypeId::time32 || is_coarse, id, "counts seconds or milliseconds");
  expect(id != TypeId::time64 || !is_coarse, id, "counts microseconds or nanoseconds");
  expect(is_between(parameters.index, TypeId::int8, TypeId::uint64), id, "needs integer indices");
}

std::string describe_fields(TypeId id, TypeParameters const& parameters) {
  std::string text;
  for (std::size_t i = 0; i < parameters.fields.size(); ++i) {
    Field const& field = parameters.fields[i];
    text += (i == 0 ? "" : ", ") + field.name + ": " + field.type.to_string();
    if (!field.nullable) text += " not null";
    if (is_union(id)) text += "=" + std::to_string(parameters.type_codes[i]);
  }
  return text;
}

/// What follows the name of a type.
std::string describe_parameters(TypeId id, TypeParameters const& parameters) {
  std::string size = "[" + std::to_string(parameters.size) + "]";
  if (id == TypeId::fixed_size_binary) return size;
  if (is_decimal(id)) {
    return "(" + std::to_string(parameters.precision) + ", " + std::to_string(parameters.scale) +
           ")";
  }
  if (has_unit(id)) {
    constexpr std::array units{"[s", "[ms", "[us", "[ns"};
    return units.at(static_cast<std::size_t>(parameters.unit)) +
           (parameters.timezone.empty() ? "" : ", tz=" + parameters.timezone) + "]";
  }
  if (id == TypeId::dictionary) {
    return "<values: " + parameters.fields[0].type.to_string() +
           ", indices: " + std::string(traits(parameters.index).name) +
           (parameters.ordered ? ", ordered>" : ">");
  }
  if (!is_nested(id)) return "";
  return "<" + describe_fields(id, parameters) + (parameters.ordered ? ", keys sorted>" : ">") +
         (id == TypeId::fixed_size_list ? size : "");
}

}  // namespace

Type::Type(TypeId id)
    : byte_width_(traits(id).byte_width),
      id_(id),
      layout_(traits(id).layout),
      offset_width_(traits(id).offset_width) {
  if (needs_parameters(id)) expect(false, id, "needs parameters");
}

Type::Type(TypeId id, TypeParameters parameters)
    : byte_width_(traits(id).byte_width),
      id_(id),
      layout_(traits(id).layout),
      offset_width_(traits(id).offset_width) {
  check(id, parameters);
  if (id == TypeId::fixed_size_binary) byte_width_ = parameters.size;
  if (id == TypeId::dictionary) byte_width_ = traits(parameters.index).byte_width;
  for (Field const& field : parameters.fields) {
    depth_ = std::max<std::uint8_t>(depth_, field.type.depth_ + 1);
  }
  if (depth_ > max_depth) {
    expect(false, id, "nests deeper than " + std::to_string(max_depth) + " levels");
  }
  // A type that shares nothing is copied with no atomic operation.
  if (parameters != TypeParameters{}) {
    parameters_ = std::make_shared<TypeParameters const>(std::move(parameters));
  }
}

TypeParameters const& Type::parameters() const {
  static TypeParameters const none;
  return parameters_ ? *parameters_ : none;
}

std::span<Field const> Type::fields() const {
  return parameters_ ? parameters_->fields : std::span<Field const>{};
}

Type Type::widened() const {
  if (offset_width_ != 4 || id_ == TypeId::map || id_ == TypeId::dense_union) return *this;
  // In TypeId, each large form comes right after its small one.
  Type large = *this;
  large.id_ = static_cast<TypeId>(static_cast<int>(id_) + 1);
  large.byte_width_ = traits(large.id_).byte_width;
  large.offset_width_ = traits(large.id_).offset_width;
  return large;
}

std::string Type::to_string() const {
  std::string const storage =
      std::string(traits(id_).name) + describe_parameters(id_, parameters());
  std::string const& extension = parameters().extension_name;
  return extension.empty() ? storage : "extension<" + extension + ": " + storage + ">";
}

}  // namespace steppe
