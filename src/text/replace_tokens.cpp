// replace_tokens and filter_tokens. Each marks the first bytes of the tokens that go.
#include <algorithm>
#include <bit>

#include "exec/launch.hpp"
#include "strings/characters.hpp"
#include "strings/multiple.hpp"
#include "strings/rewrite.hpp"
#include "strings/words.hpp"
#include "text/splice.hpp"
#include "text/sums.hpp"

namespace steppe::text {
namespace {

/// The tokens that start in one chunk.
struct ChunkTokens {
  uint32_t firsts;
  uint32_t lasts;
  Span overhang;  ///< the bytes of the last one in later chunks

  [[nodiscard]] STEPPE_PORTABLE int size(int first) const {
    uint32_t const later = lasts >> first;
    return later != 0 ? exec::lowest_one(later) + 1
                      : chunk_bytes - first + static_cast<int>(overhang.size());
  }
};

struct Tokens {
  Chars chars;
  Mask solid;
  Marks firsts;
  Marks lasts;

  Tokens(Job const& job, Words const& words)
      : chars(job.chars), solid(words.solid), firsts(words.firsts), lasts(words.lasts) {}

  [[nodiscard]] STEPPE_PORTABLE ChunkTokens in_chunk(int64_t i) const {
    int64_t const next = (i + 1) * chunk_bytes;
    ChunkTokens mine{firsts.word(i), lasts.word(i), {next, next}};
    if (mine.firsts != 0 && mine.lasts >> exec::highest_one(mine.firsts) == 0) {
      mine.overhang.end = lasts.first({next, chars.end}) + 1;
    }
    return mine;
  }
};

/// Every byte of the tokens that start at `hits`.
struct WholeTokens {
  Tokens tokens;
  Mask hits;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    uint32_t const inner = tokens.solid.word(i) & ~tokens.firsts.word(i);
    return smear(hits.word(i), inner,
                 (inner & 1) != 0 && hits[tokens.firsts.last({0, i * chunk_bytes})]);
  }
};

struct ShortTokens : Tokens {
  Characters characters;
  int32_t min_length;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    uint32_t const leads = unicode::leads_of(chars.chunk(i));
    ChunkTokens const mine = in_chunk(i);
    auto const later = static_cast<int>(
        mine.overhang.size() == 0 ? 0 : characters.count(mine.overhang, min_length));
    uint32_t found = 0;
    STEPPE_NO_UNROLL
    for (uint32_t rest = mine.firsts; rest != 0; rest &= rest - 1) {
      uint32_t const first = rest & -rest;
      uint32_t const lasts = mine.lasts & -first;
      int const length = exec::count_ones(leads & -first & (lasts ^ (lasts - 1)));
      if (length + (lasts == 0 ? later : 0) < min_length) found |= first;
    }
    return found;
  }
};

/// A hash table of the targets. Those of up to 8 bytes lie in their slots.
struct Dictionary {
  struct alignas(16) Slot {
    uint32_t head[2]{};
    int32_t size = 0;  ///< 0 in a free slot
    int32_t target = -1;
  };

  Slot const* slots;
  int32_t slots_log2;
  int32_t longest;
  Texts targets;
  uint32_t sizes = 0;  ///< a bit for each size of a target, modulo 32

  struct Found {
    uint32_t place;
    Slot slot;  ///< for a token that is absent, what it would be but for its `target` of -1
  };

  [[nodiscard]] STEPPE_PORTABLE Found find(Run token) const {
    auto const word = [&](int at) { return exec::load_bytes(token.bytes + at, token.size - at); };
    Slot const wanted{{word(0), token.size > 4 ? word(4) : 0}, token.size};
    auto const mix = [](uint32_t hash, uint32_t more) {
      return (exec::funnel_shift(hash, hash, 15) ^ more) * 0x9e3779b1;
    };
    uint32_t hash = mix(mix(token.size, wanted.head[0]), wanted.head[1]);
    STEPPE_NO_UNROLL
    for (int at = 8; at < token.size; at += 4) hash = mix(hash, word(at));
    for (uint32_t place = hash >> (32 - slots_log2);;
         place = (place + 1) & exec::low_bits(slots_log2)) {
      Slot const slot = exec::load(slots + place);
      if (slot.size == 0) return {place, wanted};
      if (slot.size == token.size && slot.head[0] == wanted.head[0] &&
          slot.head[1] == wanted.head[1] &&
          (token.size <= 8 ||
           exec::same_bytes(targets[slot.target].bytes + 8, token.bytes + 8, token.size - 8))) {
        return {place, slot};
      }
    }
  }

  [[nodiscard]] STEPPE_PORTABLE bool may_have(int32_t size) const {
    return size <= longest && (sizes >> (size & 31) & 1) != 0;
  }
};

Dictionary dictionary_of(Job& job, std::vector<std::string> const& targets) {
  std::string bytes;
  std::vector<int32_t> offsets{0};
  for (std::string const& target : targets) {
    offsets.push_back(static_cast<int32_t>((bytes += target).size()));
  }
  // Most tokens are no target, and a warp waits for its longest search.
  std::vector<Dictionary::Slot> slots(std::bit_ceil(2 * targets.size() + tuned(64, 2)));
  Dictionary made{slots.data(),
                  std::countr_zero(slots.size()),
                  0,
                  {reinterpret_cast<std::byte const*>(bytes.data()), offsets.data()}};
  for (int32_t target = 0; target < std::ssize(targets); ++target) {
    auto [place, slot] = made.find(made.targets[target]);
    if (slot.target < 0) slot.target = target;
    slots[place] = slot;
    made.longest = greater(made.longest, slot.size);
    made.sizes |= 1U << (slot.size & 31);
  }
  made.slots = job.keep(job.call.upload<Dictionary::Slot>(slots)).data<Dictionary::Slot>();
  made.targets = made.longest > 8 ? upload_texts(job, targets) : Texts{};
  return made;
}

struct TargetTokens : Tokens {
  Dictionary dictionary;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    ChunkTokens const mine = in_chunk(i);
    // In a loop of its own, this spares a warp the searches that none of its lanes needs.
    uint32_t const fitting =
        exec::ones_where(mine.firsts, [&](int bit) { return dictionary.may_have(mine.size(bit)); });
    return exec::ones_where(fitting, [&](int bit) { return target(i, mine, bit) >= 0; });
  }

  /// The first target that equals the token, or -1.
  [[nodiscard]] STEPPE_PORTABLE int32_t target(int64_t i, ChunkTokens const& mine, int bit) const {
    return dictionary.find({chars.bytes + i * chunk_bytes + bit, mine.size(bit)}).slot.target;
  }
};

/// The Rewrite engine asks about a hit several times, so its target is looked up beforehand.
struct StoreChoices {
  TargetTokens tokens;
  Marks hits;
  std::byte* numbers;
  int32_t width;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    if (hits.word(i) == 0) return;
    ChunkTokens const mine = tokens.in_chunk(i);
    std::byte* to = numbers + hits.rank(i * chunk_bytes) * width;
    exec::for_each_one(hits.word(i), [&](int bit) {
      int32_t const target = tokens.target(i, mine, bit);
      STEPPE_NO_UNROLL
      for (int k = 0; k < width; ++k) *to++ = static_cast<std::byte>(target >> 8 * k);
    });
  }
};

struct ChosenSize : Sized {
  Marks hits;
  Choices choices;

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t i) const {
    return {choices.size(hits.rank(i * chunk_bytes), exec::count_ones(hits.word(i)))};
  }
};

Column replace_all_by(Job& job, Marks removed, Marks hits, std::string_view replacement) {
  if (replacement.empty()) return replace_hits(job, removed, 1, "");
  return splice(job, {job.chars, removed, hits, job.literal(replacement)});
}

}  // namespace

Column splice(Job& job, Splice const& edit) { return rewrite(job, edit, SameBytes{job.chars}); }

Column replace_tokens(Column const& input, std::vector<std::string> const& targets,
                      std::vector<std::string> const& replacements, Delimiters const& delimiters,
                      Options options, Context const& context) {
  Job job("replace_tokens", input, context, options.widen);
  check_replacements(job, targets, replacements);
  check_delimiters(job, delimiters);
  return job.for_each_row([&] {
    exec::Call const& call = job.call;
    int64_t const size = job.chars.end;
    Words words(job, token_bytes(job, delimiters, options.whitespace));
    TargetTokens const tokens{{job, words}, dictionary_of(job, targets)};
    Owned<Marks> const hits = mark(call, size, tokens);
    Owned<Marks> const removed = mark(call, size, WholeTokens{tokens, hits});
    if (replacements.size() == 1) return replace_all_by(job, removed, hits, replacements[0]);

    words.solid = {};
    auto const width = static_cast<int32_t>(divide_up(std::bit_width(targets.size() | 1), 8));
    int64_t const chunks = size / chunk_bytes + 1;
    Buffer const numbers = call.allocate(count_marks(call, hits, size) * width);
    segments::for_each_index(call, chunks,
                             StoreChoices{tokens, hits, exec::writable(numbers), width});
    words.firsts = words.lasts = {};
    Choices const choices{upload_texts(job, replacements), numbers.data(), width};
    Sums const sums = sums_of(call, chunks, ChosenSize{{}, hits, choices});
    return splice(job, {job.chars, removed, hits, {}, choices, sums.starts});
  });
}

Column filter_tokens(Column const& input, int64_t min_length, std::string_view replacement,
                     Delimiters const& delimiters, Options options, Context const& context) {
  Job job("filter_tokens", input, context, options.widen);
  job.expect(min_length >= 0, "min_length cannot be negative");
  job.check_replacement(replacement);
  check_delimiters(job, delimiters);
  return job.for_each_row([&] {
    Words const words(job, token_bytes(job, delimiters, options.whitespace));
    Owned<Characters> const characters = Characters::of(job, min_length > Characters::near);
    ShortTokens const tokens{{job, words}, characters, as_position(min_length)};
    Owned<Marks> const hits = mark(job.call, job.chars.end, tokens);
    return replace_all_by(job, mark(job.call, job.chars.end, WholeTokens{tokens, hits}), hits,
                          replacement);
  });
}

}  // namespace steppe::text
