#include "select/concatenate.hpp"

#include "steppe/select.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"
#include "support/resource.hpp"

namespace steppe::test {
namespace {

using Pieces = std::vector<Column>;

STEPPE_DEVICE_SUITE(Concatenate);

std::vector<Type> every_type() {
  std::vector<Type> types = every_layout();
  for (Type const& type : every_width()) types.push_back(type);
  return types;
}

Pieces random_pieces(Random& random, Type const& type, std::vector<int64_t> const& lengths) {
  Pieces pieces;
  for (int64_t const length : lengths) {
    pieces.push_back(random.column(type, length, {.null_share = pieces.size() % 3 == 1 ? 0 : 0.2}));
  }
  return pieces;
}

void expect_joined(Column const& joined, Pieces const& pieces) {
  int64_t first = 0;
  for (Column const& piece : pieces) {
    EXPECT_TRUE(
        holds_rows(joined.slice(first, piece.row_count()), piece, first_rows(piece.row_count())));
    first += piece.row_count();
  }
  EXPECT_EQ(joined.row_count(), first);
}

/// Leaves out dictionaries and the data of views, which are shared.
int64_t bytes_held(Column const& column) {
  ColumnData const& data = column.data();
  int64_t bytes = data.validity.size() + data.offsets.size() + data.values.size();
  if (data.type.layout() == Layout::dictionary) return bytes;
  for (Column const& child : data.children) bytes += bytes_held(child);
  return bytes;
}

Column encode(Column const& indices, Column const& values, bool is_ordered = false) {
  ColumnData data = indices.data();
  data.type = {
      TypeId::dictionary,
      {.fields = {{"", values.type()}}, .index = indices.type().id(), .ordered = is_ordered}};
  data.children = {values};
  return Column(data);
}

Column const& child(Column const& column) { return column.data().children.at(0); }

/// One list of `length` elements that take no memory.
Column long_list(Context const& context, int32_t length) {
  return lists_of(context, {0, length},
                  Column({.type = TypeId::null, .device = context.device(), .row_count = length}));
}

TEST_P(Concatenate, AppendsPiecesOfEveryType) {
  Random random(context, 1);
  for (Type const& type : every_type()) {
    for (auto const& lengths : {std::vector<int64_t>{0, 1, 31, 0, 70, 3}, {0, 0}}) {
      Pieces const pieces = random_pieces(random, type, lengths);
      expect_joined(concatenate(pieces, {}, context), pieces);
    }
  }
}

TEST_P(Concatenate, AppendsPiecesThatSpanManyChunks) {
  Random random(context, 2);
  constexpr int64_t length = tuned(70'000, 600);
  for (Type const& type : every_layout()) {
    if (type.layout() == Layout::list) continue;
    Pieces const pieces = random_pieces(random, type, {length + 5, 2, length});
    expect_joined(concatenate(pieces, {}, context), pieces);
  }
}

TEST_P(Concatenate, RejoinsSlicesWithoutRepeatingWhatTheyShare) {
  Random random(context, 3);
  for (Type const& type : every_layout()) {
    Column const whole = random.column(type, 60, {.is_sliced = false});
    Pieces slices;
    for (int64_t first = 0; first < 60; first += 12) slices.push_back(whole.slice(first, 12));
    Column const joined = concatenate(slices, {}, context);
    EXPECT_TRUE(holds_rows(joined, whole, first_rows(60)));
    EXPECT_EQ(joined.data().view_data.size(), whole.data().view_data.size());
    EXPECT_LT(bytes_held(joined), bytes_held(whole) * 3 / 2 + 8) << type.to_string();
  }
}

TEST_P(Concatenate, ReturnsASinglePieceAsItIs) {
  Column const column = column_of<int8_t>(context, {1, 2});
  EXPECT_EQ(&concatenate(Pieces{column}, {}, context).data(), &column.data());
}

TEST_P(Concatenate, TakesMetadataFromTheFirstTable) {
  auto const table = [&](int8_t value, std::string const& origin) {
    ColumnData rows = struct_of({column_of<int8_t>(context, {value})}).data();
    rows.type = {TypeId::struct_, {.fields = {{"n", TypeId::int8, true, {{"unit", origin}}}}}};
    return Table(Column(rows), {{"origin", origin}});
  };
  std::vector const tables{table(1, "first"), table(2, "second")};
  Table const joined = concatenate(tables, {}, context);
  EXPECT_EQ(to_text(joined["n"]), "[1, 2]");
  EXPECT_EQ(joined.metadata(), tables[0].metadata());
  EXPECT_EQ(joined.fields()[0], tables[0].fields()[0]);
}

TEST_P(Concatenate, LaunchesAndWaitsAlikeForAnyNumberOfPiecesAndColumns) {
  Random random(context, 4);
  auto const cost = [&](Type const& type, std::size_t column_count, std::size_t piece_count) {
    Pieces pieces;
    for (Column const& column : random_pieces(random, type, std::vector<int64_t>(piece_count, 2))) {
      pieces.push_back(struct_of(Pieces(column_count, column)));
    }
    context.reset_counters();
    concatenate(pieces, {}, context);
    return std::pair(context.counters().launches, context.counters().waits);
  };
  struct Case {
    Type type;
    std::pair<int64_t, int64_t> budget;
  };
  for (auto const& [type, budget] : {Case{TypeId::int64, {1, 0}}, Case{TypeId::string, {2, 1}},
                                     Case{list_type(struct_type({TypeId::string})), {3, 2}}}) {
    EXPECT_EQ(cost(type, 2, 3), budget) << type.to_string();
    EXPECT_EQ(cost(type, 1024, 3), budget) << type.to_string();
    EXPECT_EQ(cost(type, 2, 200), budget) << type.to_string();
  }
  Type const words(TypeId::dictionary, {.fields = {{"", TypeId::string}}});
  EXPECT_EQ(cost(words, 40, 9), cost(words, 2, 2));
}

TEST_P(Concatenate, KeepsADictionaryThatPiecesShare) {
  Column const words = strings_of(context, {"a", "b", "a"});
  Column const joined =
      concatenate(Pieces{encode(column_of<int8_t>(context, {2, 1}), words),
                         encode(nullable_of<int8_t>(context, {null}), words.slice(0, 0)),
                         encode(column_of<int8_t>(context, {0}), Column(words.data()))},
                  {}, context);
  EXPECT_EQ(to_text(joined), R"(["a", "b", null, "a"])");
  EXPECT_EQ(&child(joined).data(), &words.data());
}

TEST_P(Concatenate, MergesDifferingDictionaries) {
  Column const joined = concatenate(Pieces{encode(nullable_of<int8_t>(context, {1, null, 0}),
                                                  strings_of(context, {"b", "", null})),
                                           encode(column_of<int8_t>(context, {3, 2, 0}),
                                                  strings_of(context, {null, "unused", "b", "a"}))},
                                    {}, context);
  EXPECT_EQ(to_text(joined), R"(["", null, "b", "a", "b", null])");
  EXPECT_EQ(to_text(child(joined)), R"(["b", "", null, "unused", "a"])");
}

TEST_P(Concatenate, KeepsTheValuesOfDictionariesOfEveryType) {
  Random random(context, 5);
  for (Type const& values : every_type()) {
    Pieces const pieces =
        random_pieces(random, {TypeId::dictionary, {.fields = {{"", values}}}}, {9, 0, 20});
    expect_joined(concatenate(pieces, {}, context), pieces);
  }
}

TEST_P(Concatenate, MergesOrderedDictionariesUnlessTheyConflict) {
  auto const merge = [&](std::vector<std::vector<int8_t>> const& dictionaries) {
    Pieces pieces;
    for (auto const& values : dictionaries) {
      pieces.push_back(encode(column_of<int8_t>(context, {1}), column_of(context, values), true));
    }
    return concatenate(pieces, {}, context);
  };
  Column const joined = merge({{7, 3}, {9, 7}, {7, 8, 3}});
  EXPECT_EQ(to_text(joined), "[3, 7, 8]");
  EXPECT_EQ(to_text(child(joined)), "[9, 7, 8, 3]");
  EXPECT_EQ(to_text(child(merge({{5, 4, 5}, {5, 4, 5}}))), "[5, 4]");
  EXPECT_THAT([&] { merge({{1, 2}, {2, 3}, {3, 1}}); }, Raises<ValueError>("orders conflict"));

  auto const nested = [&] {
    return encode(column_of<int8_t>(context, {0}), long_list(context, 1), true);
  };
  EXPECT_THAT([&] { concatenate(Pieces{nested(), nested()}, {}, context); },
              Raises<ValueError>("must share one dictionary"));
}

TEST_P(Concatenate, WidensDictionaryIndicesOnlyWhenItMust) {
  Column const numbers = column_of(context, first_rows(129));
  auto const pieces = [&](int64_t last) {
    Column const index = column_of<int8_t>(context, {99});
    return Pieces{encode(index, numbers.slice(0, 100)),
                  encode(index, numbers.slice(last - 99, 100))};
  };
  EXPECT_EQ(concatenate(pieces(127), {}, context).type().byte_width(), 1);
  Column const joined = concatenate(pieces(128), {}, context);
  EXPECT_EQ(joined.type().parameters().index, TypeId::int16);
  EXPECT_EQ(to_text(joined), "[99, 128]");
  EXPECT_THAT([&] { concatenate(pieces(128), {.widen = false}, context); },
              Raises<OverflowError>("dictionary indices", "int8"));
}

TEST_P(Concatenate, WidensRunEnds) {
  Column const run(
      {.type = {TypeId::run_end_encoded,
                {.fields = {{"run_ends", TypeId::int16}, {"values", TypeId::int8}}}},
       .device = device,
       .row_count = 16384,
       .children = {column_of<int16_t>(context, {20000}), column_of<int8_t>(context, {7})}});
  Column const joined = concatenate(Pieces{run, run}, {}, context);
  EXPECT_EQ(child(joined).type(), TypeId::int32);
  EXPECT_EQ(to_text(child(joined)), "[16384, 32768]");
  EXPECT_EQ(to_text(child(concatenate(Pieces{run.slice(0, 2), joined}, {}, context))),
            "[2, 16386, 32770]");
  EXPECT_THAT([&] { concatenate(Pieces{run, run}, {.widen = false}, context); },
              Raises<OverflowError>("run ends", "int16"));
}

TEST_P(Concatenate, WidensOffsetsPast32Bits) {
  Column const longest = long_list(context, INT32_MAX);
  EXPECT_EQ(concatenate(Pieces{longest, long_list(context, 0)}, {}, context).type(),
            longest.type());

  Pieces const pieces{struct_of({longest}), struct_of({long_list(context, 1)})};
  Column const joined = concatenate(pieces, {}, context);
  EXPECT_EQ(joined.type(), struct_type({longest.type().widened()}));
  EXPECT_THAT(download<int64_t>(child(joined).data().offsets),
              testing::ElementsAre(0, INT32_MAX, 1LL << 31));
  EXPECT_THAT([&] { concatenate(pieces, {.widen = false}, context); },
              Raises<OverflowError>("concatenate", "2147483648 elements", "widen is off"));
}

TEST_P(Concatenate, LargeStringsWidenPast2GiB) {
  Column const piece = strings_of(context, {std::string(1 << 20, 'x'), "end"});
  Column const joined = concatenate(Pieces(2049, piece), {}, context);
  ASSERT_EQ(joined.type(), TypeId::large_string);
  int64_t const bytes = 2049LL * ((1 << 20) + 3);
  EXPECT_EQ(download<int64_t>(joined.data().offsets).back(), bytes);
  EXPECT_THAT(download<char>(joined.data().values.slice(bytes - 4, 4)),
              testing::ElementsAre('x', 'e', 'n', 'd'));
}

TEST_P(Concatenate, TakesPiecesThatDifferOnlyInWidth) {
  Random random(context, 6);
  auto const words = [](TypeId index) {
    return Type(TypeId::dictionary, {.fields = {{"", TypeId::string}}, .index = index});
  };
  std::vector<std::pair<Type, Type>> const kin{
      {TypeId::string, TypeId::large_string},
      {list_type(TypeId::binary), list_type(TypeId::large_binary, TypeId::large_list)},
      {list_type(TypeId::int8, TypeId::list_view),
       list_type(TypeId::int8, TypeId::large_list_view)},
      {words(TypeId::int8), words(TypeId::int64)}};
  for (auto const& [narrow, wide] : kin) {
    Pieces const pieces{random.column(narrow, 40), random.column(wide, 9),
                        random.column(narrow, 5)};
    Column const joined = concatenate(pieces, {}, context);
    EXPECT_EQ(joined.type(), wide);
    EXPECT_EQ(to_text(joined.slice(0, 40)), to_text(pieces[0]));
    EXPECT_EQ(to_text(joined.slice(40, 9)), to_text(pieces[1]));
    EXPECT_EQ(to_text(joined.slice(49, 5)), to_text(pieces[2]));
  }
}

TEST_P(Concatenate, NamesThePieceAndFieldThatDoNotMatch) {
  Random random(context, 7);
  auto const join = [&](Field const& first, Field const& third) {
    auto const piece = [&](Field const& field) {
      return random.column({TypeId::struct_, {.fields = {field}}}, 1);
    };
    return [pieces = Pieces{piece(first), piece(first), piece(third)}] { concatenate(pieces); };
  };
  EXPECT_THAT(join({"a", list_type(TypeId::int8)}, {"a", list_type(TypeId::uint8)}),
              Raises<TypeError>("in 'a.item', piece 2 has uint8", "have int8"));
  EXPECT_THAT(join({"a", TypeId::int8}, {"b", TypeId::int8}), Raises<TypeError>("field 'b'"));
  EXPECT_THAT(join({"a", TypeId::int8}, {"a", TypeId::int8, false}), Raises<TypeError>("not null"));
  EXPECT_THAT(join({"a", TypeId::string}, {"a", TypeId::binary}), Raises<TypeError>("binary"));
  EXPECT_THAT(join({"a", {TypeId::timestamp, {}}}, {"a", {TypeId::timestamp, {.timezone = "UTC"}}}),
              Raises<TypeError>("tz=UTC"));
}

TEST_P(Concatenate, RefusesNoPiecesMixedDevicesAndStrayOffsets) {
  EXPECT_THAT([] { concatenate(Pieces{}); }, Raises<ValueError>("at least one piece"));
  EXPECT_THAT([] { concatenate(std::vector<Table>{}); }, Raises<ValueError>("at least one piece"));

  Column const bytes = column_of<int8_t>(context, {1, 2});
  Column const stray = lists_of(context, {0, 3}, bytes);
  EXPECT_THAT([&] { concatenate(Pieces{stray, stray}, {}, context); },
              Raises<ValueError>("from 0 to 3"));
  if (device.is_host()) return;
  Pieces const mixed{bytes, column_of<int8_t>(Context(Device{}), {3})};
  EXPECT_THAT([&] { concatenate(mixed); }, Raises<ValueError>("piece 1 is on cpu"));
}

TEST_P(Concatenate, LeaksNothingWhicheverAllocationIsRefused) {
  Random random(context, 8);
  Pieces const pieces = random_pieces(random, struct_type(every_layout()), {2, 1});
  auto const resource = std::make_shared<WatchedResource>(device);
  Context const watched(device, {.resource = resource});
  expect_joined(concatenate(pieces, {}, watched), pieces);
  for (int64_t refused = resource->requests.exchange(0); refused-- > 0; resource->requests = 0) {
    resource->refused_request = refused;
    try {
      expect_joined(concatenate(pieces, {}, watched), pieces);
    } catch (MemoryError const& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("concatenate"));
    }
    EXPECT_EQ(resource->live_bytes, 0);
  }
}

TEST_P(Concatenate, LargeDictionariesKeepTheirOffsetsIfTheyFitOnceMerged) {
  constexpr int32_t value_bytes = 1 << 20;
  Buffer const bytes = upload(context, std::vector<char>(value_bytes, 'x'));
  Pieces pieces;
  for (int i = 0; i < 2049; ++i) {
    Column const values({.type = TypeId::string,
                         .device = device,
                         .row_count = 1,
                         .offsets = upload<int32_t>(context, {0, value_bytes}),
                         .values = bytes});
    pieces.push_back(encode(column_of<int8_t>(context, {0}), values));
  }
  Column const joined = concatenate(pieces, {.widen = false}, context);
  EXPECT_EQ(joined.type(), pieces[0].type());
  EXPECT_EQ(download<int8_t>(joined.data().values), std::vector<int8_t>(2049));
  EXPECT_TRUE(to_text(joined.data().children[0]) == to_text(pieces[0].data().children[0]));
}

TEST_P(Concatenate, WaitsForPiecesMadeOnAnotherStream) {
  Random random(context, 9);
  Pieces const pieces = random_pieces(random, list_type(TypeId::string), {30, 30});
  Column const twice = concatenate(pieces, {}, Context(device, on_new_stream(device)));
  expect_joined(concatenate(Pieces{twice, pieces[0]}, {}, context),
                {pieces[0], pieces[1], pieces[0]});
}

TEST_P(Concatenate, CompactsASliceToWhatItCovers) {
  Random random(context, 10);
  for (Type const& type : every_layout()) {
    Column const whole = random.column(type, 200);
    exec::Call call("compact", context, device);
    Column const compacted = select::compact(call, whole.slice(101, 2));
    EXPECT_TRUE(holds_rows(compacted, whole, std::vector<int64_t>{101, 102}));
    EXPECT_EQ(compacted.data().row_offset, 0);
    if (type.layout() == Layout::list_view) continue;  // two rows may span the whole child
    EXPECT_LE(bytes_held(compacted), bytes_held(whole) / 5) << type.to_string();
  }
}

}  // namespace
}  // namespace steppe::test
