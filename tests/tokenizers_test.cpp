// Reaches every kernel of the model tokenisers, and holds them to their budgets. tests/python has
// the rules, against Hugging Face's tokenizers and tiktoken.
#include "steppe/tokenizers.hpp"

#include <thread>

#include "exec/portable.hpp"
#include "steppe/error.hpp"
#include "support/columns.hpp"
#include "support/devices.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"
#include "support/resource.hpp"

namespace steppe::test {
namespace {

using namespace steppe::text;
using MaybeTexts = std::vector<std::optional<std::string>>;
using Ids = std::vector<int32_t>;

constexpr int32_t unknown = 1, start = 2, end = 3;

Vocabulary const& vocabulary() {
  static Vocabulary const made(
      {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "un", "##fit", "e", "##e", ",", "中", "understanding"},
      {.extra = {{{"[SEP]", end}, {"covid", 11, false, true}}, {start}, {end}}});
  return made;
}

/// Ids 256 to 259 are " a", "aa", "ab" and "12", and 300 is "<s>".
BpeTokenizer tokenizer(SplitRule split) {
  std::vector<std::string> tokens;
  tokens.reserve(260);
  for (int byte = 0; byte < 256; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  tokens.insert(tokens.end(), {" a", "aa", "ab", "12"});
  return {tokens, {}, {.split = split, .extra = {{{"<s>", 300}}}}};
}

std::string repeated(std::string const& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

Ids around(Ids ids, int count, int32_t repeated_id, Ids const& last = {}) {
  ids.insert(ids.end(), count, repeated_id);
  ids.insert(ids.end(), last.begin(), last.end());
  return ids;
}

class Tokenizers : public DeviceTest {
 protected:
  /// Rows of `parts` whose results follow one another: a long one and many short ones.
  template <class Result>
  std::pair<Column, std::vector<Result>> drawn(
      std::vector<std::pair<std::string, Result>> const& parts) {
    MaybeTexts rows(tuned(1000, 40), "");
    std::vector<Result> results(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (int64_t left = row == 7 ? tuned(4000, 60) : random.below(4); left > 0; --left) {
        auto const& [text, result] = parts[random.below(std::ssize(parts))];
        rows[row] = rows[row].value_or("") + text;
        results[row].insert(results[row].end(), result.begin(), result.end());
      }
    }
    return {strings_of(context, rows), results};
  }

  void expect_ids(Column const& actual, std::vector<Ids> const& rows) const {
    Ids offsets{0};
    Ids all;
    for (Ids const& row : rows) {
      all.insert(all.end(), row.begin(), row.end());
      offsets.push_back(static_cast<int32_t>(all.size()));
    }
    EXPECT_TRUE(to_texts(actual) == to_texts(lists_of(context, offsets, column_of(context, all))));
  }

  void expect_texts(Column const& actual, std::vector<std::string> const& rows) const {
    EXPECT_TRUE(to_texts(actual) == to_texts(strings_of(context, {rows.begin(), rows.end()})));
  }

  static std::vector<std::function<Column(Column const&, Context const&)>> calls() {
    return {[](Column const& in, Context const& on) {
              return normalize_characters(in, true, {"[SEP]"}, {}, on);
            },
            [](Column const& in, Context const& on) {
              return subword_tokenize(in, vocabulary(), {}, on);
            },
            [merges = Merges(MergeList{{"e", "e"}})](Column const& in, Context const& on) {
              return byte_pair_encoding(in, merges, " ", {}, on);
            },
            [model = tokenizer(SplitRule::cl100k)](Column const& in, Context const& on) {
              return bpe_encode(in, model, {.allow_special = true}, on);
            }};
  }

  Random random{context, 7};
};
STEPPE_RUN_ON_DEVICES(Tokenizers);

TEST_P(Tokenizers, NormalizerChangesDropsAndSpaces) {
  auto const [input, expected] = drawn<std::string>({{"Plain words", "plain words"},
                                                     {"É\t", "e "},
                                                     {"\x01\u200b", ""},
                                                     {",中", " ,  中 "},
                                                     {"\ud55c", "\u1112\u1161\u11ab"},
                                                     {"[SEP]", " [SEP] "}});
  expect_texts(normalize_characters(input, true, {"[SEP]"}, {}, context), expected);
}

TEST_P(Tokenizers, WordPieceTakesTheLongestTokens) {
  auto const [input, expected] = drawn<Ids>({{"Unfit ", {4, 5}},
                                             {"unfitx ", {unknown}},
                                             {"understanding,中", {10, 8, 9}},
                                             {"un[SEP]Covid", {4, end, 11}},
                                             {repeated("é", 100) + " ", around({6}, 99, 7)},
                                             {repeated("e", 101) + " ", {unknown}}});
  expect_ids(subword_tokenize(input, vocabulary(), {}, context), expected);
}

TEST_P(Tokenizers, BytePairsMergeInFragmentsOfAnyLength) {
  constexpr int pairs = tuned(3500, 350);
  for (SplitRule const split : {SplitRule::gpt2, SplitRule::cl100k}) {
    bool const is_gpt2 = split == SplitRule::gpt2;
    auto const [input, expected] = drawn<Ids>(
        {{" aaab", {256, 257, 'b'}},
         {" ab's", {256, 'b', '\'', 's'}},
         {"<s>", {300}},
         {"x0012.", is_gpt2 ? Ids{'x', '0', '0', 259, '.'} : Ids{'x', '0', '0', '1', '2', '.'}},
         {"\n  b", {'\n', ' ', ' ', 'b'}},
         {" a" + repeated("aa", 40), around({256}, 40, 257)}});
    expect_ids(bpe_encode(input, tokenizer(split), {.allow_special = true}, context), expected);
    Column const run = strings_of(context, {" a" + repeated("aa", pairs) + "ab"});
    expect_ids(bpe_encode(run, tokenizer(split), {}, context), {around({256}, pairs, 257, {258})});
  }
}

TEST_P(Tokenizers, TokensAreJoinedByTheSeparator) {
  auto [input, expected] =
      drawn<std::string>({{"abc ", "|a|bc"}, {" \tab ", "|ab"}, {"é中 ", "|é|中"}});
  for (std::string& row : expected) row.erase(0, 1);
  Merges const merges({{"b", "c"}, {"a", "b"}});
  expect_texts(byte_pair_encoding(input, merges, "|", {}, context), expected);
}

TEST_P(Tokenizers, IdsAreFramedAndPadded) {
  Column const input = strings_of(context, {"unfit, e", ""});
  SubwordOptions const options{.add_special_tokens = true};
  expect_ids(subword_tokenize(input, vocabulary(), options, context),
             {{start, 4, 5, 8, 6, end}, {start, end}});
  Table const padded = subword_tokenize(input, vocabulary(), Padding{5, 1}, options, context);
  expect_ids(padded["input_ids"],
             {{start, 4, 5, 8, end}, {start, 8, 6, end, 0}, {start, end, 0, 0, 0}});
  expect_ids(padded["attention_mask"], {{1, 1, 1, 1, 1}, {1, 1, 1, 1, 0}, {1, 1, 0, 0, 0}});
  EXPECT_THAT(to_texts(padded["row"]), testing::ElementsAre("0", "0", "1"));
}

TEST_P(Tokenizers, ModelServesManyStreamsAtOnce) {
  Vocabulary const fresh({"[UNK]", "a"});
  auto const use = [&] {
    Context const own(device, on_new_stream(device));
    expect_ids(subword_tokenize(strings_of(own, {"a b"}), fresh, {}, own), {{1, 0}});
  };
  std::jthread const other(use);
  use();
}

TEST_P(Tokenizers, ScratchIsUnderTwiceTheInputAndStepsDoNotFollowTheRows) {
  constexpr int count = tuned(1 << 16, 1 << 11);
  std::string const text = "Unfit words, é [SEP] 1234 <s>.  ";
  Column const shorter = strings_of(context, MaybeTexts(count, text));
  Column const longer = strings_of(context, {repeated(text, count)});
  for (auto const& call : calls()) {
    std::vector<std::pair<int64_t, int64_t>> steps;
    for (Column const& input : {shorter, longer}) {
      call(input.slice(0, 0), context);
      context.reset_counters();
      Column const result = call(input, context);
      Counters const spent = context.counters();
      EXPECT_LT(spent.peak_bytes - spent.live_bytes, 2 * count * std::ssize(text));
      steps.emplace_back(spent.launches, spent.waits);
    }
    EXPECT_EQ(steps[0], steps[1]);
  }
}

TEST_P(Tokenizers, RefusedMemoryLeaksNothing) {
  Column const input = strings_of(context, {"Unfit [SEP] <s> ee"});
  auto const resource = std::make_shared<WatchedResource>(device);
  Context const watched(device, {.resource = resource});
  for (auto const& call : calls()) {
    resource->refused_request = WatchedResource::never;
    resource->requests = 0;
    auto const expected = to_texts(call(input, watched));
    resource->refused_request = resource->requests.exchange(0) - 2;
    EXPECT_THROW(call(input, watched), MemoryError);
    EXPECT_EQ(to_texts(call(input, watched)), expected);
    watched.synchronize();
    EXPECT_EQ(watched.counters().live_bytes, 0);
  }
}

}  // namespace
}  // namespace steppe::test
