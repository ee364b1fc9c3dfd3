#include "keys/keys.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <map>
#include <set>

#include "aggregate/engine.hpp"
#include "keys/number.hpp"
#include "steppe/select.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace steppe::test {
namespace {

using Numbers = std::vector<int64_t>;
using Strings = std::vector<std::optional<std::string>>;

template <class T>
Numbers first_equals(std::vector<T> const& rows) {
  std::map<T, int64_t> firsts;
  Numbers numbers;
  for (T const& row : rows) numbers.push_back(firsts.emplace(row, numbers.size()).first->second);
  return numbers;
}

Type dictionary_type(Type const& values, TypeId index = TypeId::int16) {
  return {TypeId::dictionary, {.fields = {{"values", values}}, .index = index}};
}

class KeysTest : public DeviceTest {
 protected:
  Numbers numbers_of(std::vector<Column> const& columns) {
    exec::Call call("test", context, device);
    return download<int64_t>(keys::number_rows(call, columns, columns[0].row_count()), context);
  }

  /// Each key once, through its word and back.
  std::vector<Column> distinct_keys(std::vector<Column> const& columns) {
    exec::Call call("test", context, device);
    keys::Keys keys(call, columns, columns[0].row_count());
    aggregate::Groups const groups = aggregate::fold_groups(call, keys, {});
    return keys.decode(groups.keys, groups.count);
  }

  bool is_packed(std::vector<Column> const& columns) {
    exec::Call call("test", context, device);
    return !keys::Keys(call, columns, columns[0].row_count()).reader().is_hashed();
  }

  /// Checks that rows have equal keys just where they print alike.
  void check(std::vector<Column> const& columns) {
    Type const type = struct_of(columns).type();
    SCOPED_TRACE(type.to_string());
    auto const texts = to_texts(struct_of(columns));
    EXPECT_EQ(numbers_of(columns), first_equals(texts));

    auto const decoded = distinct_keys(columns);
    EXPECT_TRUE(struct_of(decoded).type() == type);
    auto found = to_texts(struct_of(decoded));
    std::ranges::sort(found);
    std::set const expected(texts.begin(), texts.end());
    EXPECT_EQ(found, std::vector(expected.begin(), expected.end()));
  }

  Column repeating(Column const& pool, int64_t row_count) {
    return gather(pool, column_of(context, random.rows(row_count, pool.row_count())), {}, context);
  }

  Random random{context, 7};
};
STEPPE_RUN_ON_DEVICES(KeysTest);

TEST_P(KeysTest, EveryLayoutComparesByValue) {
  for (Type const& type : every_layout()) {
    check({random.column(type, 0)});
    check({random.column(type, 130, {.usual_length = 1})});
    check({repeating(random.column(type, 20, {.null_share = 0, .usual_length = 4}), 110)});
  }
}

TEST_P(KeysTest, EveryWidthComparesByValue) {
  for (Type const& type : every_width()) check({repeating(random.column(type, 40), 200)});
  for (int32_t const size : {0, 4, 8}) {
    check({random.column({TypeId::fixed_size_binary, {.size = size}}, 60)});
  }
}

TEST_P(KeysTest, MisalignedValuesAreReadAsBytes) {
  Buffer const bytes = upload(context, std::vector<char>{9, 1, 2, 1, 3, 1, 2});
  Column const pairs({.type = {TypeId::fixed_size_binary, {.size = 2}},
                      .device = device,
                      .row_count = 3,
                      .values = Buffer(bytes, 1, 6)});
  EXPECT_FALSE(is_packed({pairs}));
  check({pairs});
}

// The CPU reads past the end of a value, which it may do only within a page.
TEST_P(KeysTest, TextMayEndWhereMemoryEnds) {
  if (!device.is_host()) GTEST_SKIP() << "only the host's pages can be protected";
  int64_t const page = sysconf(_SC_PAGESIZE);
  void* const mapped =
      mmap(nullptr, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapped, MAP_FAILED);
  std::shared_ptr<void> const owner(mapped, [=](void* memory) { munmap(memory, 3 * page); });
  char* const end = static_cast<char*>(mapped) + 2 * page;
  ASSERT_EQ(mprotect(end, page, PROT_NONE), 0);
  constexpr int rows = 160;
  for (int size = 1; size <= 33; ++size) {
    int const bytes = rows * size;
    char* const text = end - bytes;
    for (int i = 0; i < bytes; ++i) text[i] = static_cast<char>('a' + i / size % 2 + i % size % 20);
    std::vector<int32_t> offsets;
    for (int row = 0; row <= rows; ++row) offsets.push_back(row * size);
    ColumnData data{.type = TypeId::string, .device = device, .row_count = rows};
    data.offsets = upload(context, offsets);
    data.values = context.adopt(text, bytes, owner);
    check({Column(data)});
  }
}

TEST_P(KeysTest, ColumnsPackWhileTheyAndTheirNullsFit) {
  struct Case {
    std::vector<Type> types;
    double null_share;
    bool is_packed;
  };
  Type const words = dictionary_type(TypeId::string, TypeId::int64);
  for (auto const& [types, null_share, packs] : std::vector<Case>{
           {{TypeId::int64}, 0.3, true},
           {{TypeId::int32, TypeId::int32}, 0, true},
           {{TypeId::int32, TypeId::int32}, 0.3, false},
           {{TypeId::int64, TypeId::boolean}, 0, false},
           {{TypeId::int8, TypeId::boolean, words, TypeId::int32, TypeId::boolean}, 0.3, true},
           {{TypeId::boolean, TypeId::string, words, TypeId::null, TypeId::int16}, 0.3, false}}) {
    std::vector<Column> columns;
    for (Type const& type : types) {
      columns.push_back(repeating(random.column(type, 5, {.null_share = null_share}), 300));
    }
    EXPECT_EQ(is_packed(columns), packs) << struct_type(types).to_string();
    check(columns);
  }
}

TEST_P(KeysTest, FlatKeysCostNothingToPrepare) {
  std::vector const columns{random.column(TypeId::int64, 500), random.column(TypeId::string, 500)};
  context.reset_counters();
  int64_t const before = context.counters().live_bytes;
  EXPECT_FALSE(is_packed(columns));
  EXPECT_EQ(context.counters().launches, 0);
  EXPECT_EQ(context.counters().waits, 0);
  EXPECT_EQ(context.counters().peak_bytes, before);
}

TEST_P(KeysTest, NoColumnsAreOneKey) {
  exec::Call call("test", context, device);
  EXPECT_EQ(download<int64_t>(keys::number_rows(call, {}, 200), context), Numbers(200, 0));
}

TEST_P(KeysTest, KeysThatMixToReservedWordsStayApart) {
  uint64_t const empty = keys::first_seed ^ keys::unmix(keys::no_key);
  uint64_t const like_null = keys::first_seed ^ keys::unmix(keys::null_key);
  uint64_t const empty_next = keys::next_seed(keys::first_seed);
  check({nullable_of<uint64_t>(context, {empty, null, like_null, 5, empty_next, empty, null})});
}

TEST_P(KeysTest, FloatsHaveOneZeroAndOneNaN) {
  double const nan = std::nan("");
  Column const floats = column_of<double>(context, {-0.0, -std::nan("7"), 0.0, nan});
  EXPECT_EQ(numbers_of({floats}), (Numbers{0, 1, 0, 1}));
  EXPECT_EQ(numbers_of({lists_of(context, {0, 2, 4}, floats)}), (Numbers{0, 0}));

  Column const text = strings_of(context, {"a", "a", "a", "a"});
  for (auto const& columns : {std::vector{floats}, std::vector{floats, text}}) {
    EXPECT_THAT(download<uint64_t>(distinct_keys(columns)[0].data().values, context),
                testing::UnorderedElementsAre(0, std::bit_cast<uint64_t>(nan)));
  }
}

TEST_P(KeysTest, ADictionaryComparesByValueAndItsNullsAreOne) {
  ColumnData data = nullable_of<int16_t>(context, {2, 1, 0, null, 3, 4}).data();
  data.type = dictionary_type(TypeId::string);
  data.children = {strings_of(context, {"a", null, "a", "", null})};
  EXPECT_EQ(numbers_of({Column(data)}), (Numbers{0, 1, 0, 1, 4, 1}));

  for (Type const& values : every_layout()) {
    check({random.column(dictionary_type(values), 60, {.usual_length = 1})});
  }
}

TEST_P(KeysTest, ANullStructIsNotAStructOfNulls) {
  Column const fields = struct_of({nullable_of<int8_t>(context, {null, null, 1, 2, null, 1})});
  Column const rows = with_validity(context, fields, {true, false, false, false, true, true});
  EXPECT_EQ(numbers_of({rows}), (Numbers{0, 1, 1, 1, 0, 5}));
}

TEST_P(KeysTest, BordersBetweenValuesMatter) {
  Column const zeros = column_of(context, std::vector<int8_t>(6));
  EXPECT_EQ(numbers_of({lists_of(context, {0, 1, 3, 3, 4, 6}, zeros)}), (Numbers{0, 1, 2, 0, 1}));
  EXPECT_EQ(numbers_of({strings_of(context, {"ab", "a", "", null, "a"}),
                        strings_of(context, {"c", "bc", null, "", "bc"})}),
            (Numbers{0, 1, 2, 3, 1}));
}

TEST_P(KeysTest, LongValuesDifferInAnyByteOrInSize) {
  std::string const base(tuned(9000, 130), '\0');
  Strings rows{null, "", base.substr(0, keys::most_text_bytes), base, base + '\0'};
  rows.emplace_back(base.substr(0, keys::most_text_bytes + 1));
  for (std::size_t at = 0; at < base.size(); at += base.size() / 43) {
    rows.emplace_back(base).value()[base.size() - 1 - at] = 'x';
  }
  Strings twice = rows;
  twice.insert(twice.end(), rows.rbegin(), rows.rend());
  Column const column = strings_of(context, twice);
  EXPECT_EQ(numbers_of({column}), first_equals(twice));
  check({strings_of(context, Strings(twice.size(), "short")), column, column});
}

TEST_P(KeysTest, LongValuesOfEveryFormMixWithShortOnes) {
  Recipe const recipe{.usual_length = 2, .long_rows = 6, .long_length = 3 * keys::most_text_bytes};
  for (Type const& type : {Type(TypeId::large_string), list_type(TypeId::int16),
                           list_type(TypeId::boolean, TypeId::list_view)}) {
    check({repeating(random.column(type, 40, recipe), 250)});
  }
  check({repeating(
      random.column(TypeId::string_view, 30, {.usual_length = 2 * keys::most_text_bytes}), 250)});
}

TEST_P(KeysTest, RowsAreNumberedAtEveryCardinality) {
  for (int64_t const key_count : {1, 30, 1000, 1 << 30}) {
    Numbers const rows = random.rows(tuned(100'000, 2000), key_count);
    EXPECT_EQ(numbers_of({column_of(context, rows)}), first_equals(rows)) << key_count;
  }
}

TEST_P(KeysTest, LargeValuesAmongManySmallOnes) {
  Strings rows;
  for (int64_t const key : random.rows(200'000, 50)) rows.emplace_back(std::to_string(key));
  for (int i = 0; i < 6; ++i) {
    rows[random.below(std::ssize(rows))].emplace(5 << 20, 'a')[(i % 3) << 21] = 'b';
  }
  EXPECT_EQ(numbers_of({strings_of(context, rows)}), first_equals(rows));
}

}  // namespace
}  // namespace steppe::test
