#include "steppe/type.hpp"

#include "steppe/error.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"

namespace steppe::test {
namespace {

Type map_type() {
  return {TypeId::map,
          {.fields = {{"entries", struct_type({TypeId::string, TypeId::int8}), false}}}};
}

Type union_type(TypeId id, std::vector<int8_t> codes = {3, 1}) {
  return {id,
          {.fields = {{"a", TypeId::int8}, {"b", TypeId::string}}, .type_codes = std::move(codes)}};
}

TEST(Type, KnowsItsNameLayoutAndWidths) {
  struct Case {
    Type type;
    std::string text;
    Layout layout;
    int byte_width;
    int offset_width;
  };
  std::vector<Case> const cases{
      {TypeId::null, "null", Layout::null, 0, 0},
      {TypeId::boolean, "bool", Layout::bits, 0, 0},
      {TypeId::uint16, "uint16", Layout::fixed, 2, 0},
      {TypeId::interval_month_day_nano, "interval_month_day_nano", Layout::fixed, 16, 0},
      {{TypeId::decimal256, {.precision = 40, .scale = -2}},
       "decimal256(40, -2)",
       Layout::fixed,
       32,
       0},
      {{TypeId::timestamp, {.unit = TimeUnit::microsecond, .timezone = "UTC"}},
       "timestamp[us, tz=UTC]",
       Layout::fixed,
       8,
       0},
      {{TypeId::time32, {}}, "time32[s]", Layout::fixed, 4, 0},
      {{TypeId::fixed_size_binary, {.size = 300}}, "fixed_size_binary[300]", Layout::fixed, 300, 0},
      {TypeId::large_string, "large_string", Layout::bytes, 0, 8},
      {{TypeId::string, {.extension_name = "arrow.json"}},
       "extension<arrow.json: string>",
       Layout::bytes,
       0,
       4},
      {TypeId::binary_view, "binary_view", Layout::views, 16, 0},
      {list_type(TypeId::string), "list<item: string>", Layout::list, 0, 4},
      {list_type(TypeId::int8, TypeId::large_list_view), "large_list_view<item: int8>",
       Layout::list_view, 8, 8},
      {{TypeId::fixed_size_list, {.fields = {{"x", TypeId::int8}}, .size = 3}},
       "fixed_size_list<x: int8>[3]",
       Layout::fixed_list,
       0,
       0},
      {map_type(), "map<entries: struct<f0: string, f1: int8> not null>", Layout::list, 0, 4},
      {struct_type({}), "struct<>", Layout::struct_, 0, 0},
      {union_type(TypeId::dense_union), "dense_union<a: int8=3, b: string=1>", Layout::dense_union,
       1, 4},
      {{TypeId::dictionary,
        {.fields = {{"", TypeId::string}}, .index = TypeId::uint16, .ordered = true}},
       "dictionary<values: string, indices: uint16, ordered>",
       Layout::dictionary,
       2,
       0},
  };
  for (auto const& [type, text, layout, byte_width, offset_width] : cases) {
    EXPECT_EQ(type.to_string(), text);
    EXPECT_EQ(type.layout(), layout) << text;
    EXPECT_EQ(type.byte_width(), byte_width) << text;
    EXPECT_EQ(type.offset_width(), offset_width) << text;
  }
}

TEST(Type, WidensWhereArrowHasALargeForm) {
  EXPECT_EQ(Type(TypeId::string).widened(), TypeId::large_string);
  EXPECT_EQ(Type(TypeId::binary).widened(), TypeId::large_binary);
  EXPECT_EQ(list_type(TypeId::string).widened(), list_type(TypeId::string, TypeId::large_list));
  EXPECT_EQ(list_type(TypeId::int8, TypeId::list_view).widened().byte_width(), 8);
  for (Type const& type : {Type(TypeId::large_string), Type(TypeId::int32), map_type(),
                           union_type(TypeId::dense_union)}) {
    EXPECT_EQ(type.widened(), type) << type.to_string();
  }
}

TEST(Type, ComparesParametersByValue) {
  auto const list_of = [](Field field) {
    return Type(TypeId::list, {.fields = {std::move(field)}});
  };
  Type const plain = list_of({"item", TypeId::int8});
  EXPECT_EQ(plain, list_of({"item", TypeId::int8}));
  EXPECT_NE(plain, list_of({"item", TypeId::uint8}));
  EXPECT_NE(plain, list_of({"element", TypeId::int8}));
  EXPECT_NE(plain, list_of({"item", TypeId::int8, false}));
  EXPECT_NE(plain, list_of({"item", TypeId::int8, true, {{"unit", "m"}}}));
  EXPECT_EQ(Type(TypeId::int8, {}), TypeId::int8);
}

TEST(Type, RefusesParametersThatDoNotFit) {
  struct Case {
    TypeId id;
    TypeParameters parameters;
    std::string complaint;
  };
  Field const byte{"x", TypeId::int8};
  std::vector<Case> const cases{
      {TypeId::int8, {.fields = {byte}}, "int8 has no fields"},
      {TypeId::list, {}, "exactly one field"},
      {TypeId::map, {.fields = {byte}}, "a key and a value"},
      {TypeId::run_end_encoded, {.fields = {byte, byte}}, "run ends of int16"},
      {TypeId::sparse_union,
       {.fields = {byte, byte}, .type_codes = {1, 1}},
       "a different type code"},
      {TypeId::dense_union, {.fields = {byte}, .type_codes = {-1}}, "from 0 to 127"},
      {TypeId::dictionary, {.fields = {byte}, .index = TypeId::float32}, "integer indices"},
      {TypeId::fixed_size_binary, {.size = -1}, "negative size"},
      {TypeId::decimal64, {.precision = 19}, "from 1 to 18"},
      {TypeId::time32, {.unit = TimeUnit::nanosecond}, "seconds or milliseconds"},
      {TypeId::time64, {}, "microseconds or nanoseconds"},
  };
  for (Case const& bad : cases) {
    EXPECT_THAT([&] { return Type(bad.id, bad.parameters); }, Raises<TypeError>(bad.complaint));
  }
  EXPECT_THAT([] { return Type(TypeId::timestamp); }, Raises<TypeError>("needs parameters"));
}

TEST(Type, NestsNoDeeperThanItsLimit) {
  Type type = TypeId::int8;
  for (int depth = 0; depth < Type::max_depth; ++depth) type = list_type(type);
  EXPECT_THAT([&] { return list_type(type); }, Raises<TypeError>("deeper than 64"));
}

}  // namespace
}  // namespace steppe::test
