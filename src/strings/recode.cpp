#include "strings/recode.hpp"

#include <algorithm>

#include "exec/launch.hpp"
#include "strings/rewrite.hpp"

namespace steppe::strings {
namespace {

using exec::in_each_byte;

/// Has `is_special` in the bytes of an XOR that say so.
STEPPE_PORTABLE uint32_t specials_of(uint32_t changes) { return changes & ~(changes >> 1); }

/// The XOR of each byte of a chunk.
struct Changes : Recode {
  struct Tables {
    CharMap::Table usual;
    CharMap::Table first;
  };

  template <class Team>
  STEPPE_PORTABLE void stage(Team team, Tables& tables) const {
    usual.changes.stage(team, tables.usual);
    if (firsts) first.changes.stage(team, tables.first);
  }

  [[nodiscard]] STEPPE_PORTABLE Chunk of(int64_t i, Chunk const& text, Tables const& tables) const {
    Chunk changes = usual.changes(text, tables.usual);
    if (firsts) {
      uint32_t const chosen = whole_firsts(i, text);
      Chunk const others = first.changes(text, tables.first);
      STEPPE_UNROLL
      for (int j = 0; j < Chunk::count; ++j) {
        changes[j] ^= (changes[j] ^ others[j]) & exec::spread_bits(chosen, j);
      }
    }
    return changes;
  }

  STEPPE_PORTABLE static void apply(Chunk const& changes, Chunk& text) {
    STEPPE_UNROLL
    for (int j = 0; j < Chunk::count; ++j) text[j] ^= changes[j];
  }

 private:
  /// Every byte of the characters that start at `firsts`.
  [[nodiscard]] STEPPE_PORTABLE uint32_t whole_firsts(int64_t i, Chunk const& text) const {
    uint32_t const later = ~unicode::leads_of(text);
    uint32_t const leads = firsts.word(i) & ~later;
    int const last_lead =
        exec::highest_one((unicode::lead_flags(text[-1]) & in_each_byte(0x80)) | 1) / 8;
    uint32_t const carried = firsts.word(i - 1) >> (28 + last_lead) & 1;
    // An addition carries through a run of later bytes.
    return leads | (later & ~(later + ((leads << 1 | carried) & later)));
  }
};

struct RecodedBytes : Changes {
  STEPPE_PORTABLE Chunk operator()(int64_t i, Tables const& tables) const {
    Chunk text = chars.chunk(i);
    apply(of(i, text, tables), text);
    return text;
  }
};

struct SpecialStarts : Changes {
  STEPPE_PORTABLE uint32_t operator()(int64_t i, Tables const& tables) const {
    Chunk const changes = of(i, chars.chunk(i), tables);
    return exec::top_bits([&](int j) { return specials_of(changes[j]) << 1; }) & chars.own(i);
  }
};

struct RecodeInPlace {
  static constexpr exec::Shape shape{};
  static constexpr int tile_chunks = tuned(1024, 7);
  using Scratch = Changes::Tables;

  Changes rule;
  int64_t chunk_count;
  exec::Line* output;
  int64_t* reports;  ///< a word for each flag, or null

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& tables) const {
    rule.stage(team, tables);
    team.sync();
    uint32_t specials = 0;
    uint32_t sigmas = 0;
    int64_t const first = tile * tile_chunks;
    auto const count = static_cast<int>(lesser<int64_t>(chunk_count - first, tile_chunks));
    for_each_chunk(team, rule, first, count, [&](int64_t i) {
      Chunk text = rule.chars.chunk(i);
      Chunk const changes = rule.of(i, text, tables);
      rule.apply(changes, text);
      STEPPE_UNROLL
      for (int j = 0; j < Chunk::count; ++j) {
        specials |= specials_of(changes[j]);
        sigmas |= specials_of(changes[j]) & changes[j] << 1;
      }
      output[2 * i] = {{text[0], text[1], text[2], text[3]}};
      output[2 * i + 1] = {{text[4], text[5], text[6], text[7]}};
    });
    if (reports == nullptr) return;
    constexpr uint32_t flags = in_each_byte(is_special);
    uint32_t const seen = team.reduce((specials & flags) | (sigmas & flags) >> 1, std::bit_or<>{});
    team.for_each(2, [&](int k) {
      if ((seen & in_each_byte(lowers_sigma << k)) != 0) exec::post(reports + k, 1);
    });
  }
};

struct LookUp {
  static constexpr int longest = 4;

  Recode recode;

  [[nodiscard]] STEPPE_PORTABLE int length(int64_t hit) const {
    return unicode::character_size(recode.chars.word_at(hit));
  }

  [[nodiscard]] STEPPE_PORTABLE int size(int64_t hit) const { return find(hit).size; }

  template <class Window>
  STEPPE_PORTABLE int insert(int64_t hit, int64_t position, Window const& window) const {
    Special const found = find(hit);
    window.put_word(position, found.result[0], lesser(found.size, 4));
    if (found.size > 4) window.put_word(position + 4, found.result[1], found.size - 4);
    return found.size;
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE Special find(int64_t hit) const {
    if (recode.final_sigmas && recode.final_sigmas[hit + 1] && length(hit) == 2)
      return {0, 2, {0x82cf, 0}};
    bool const is_first = recode.firsts && recode.firsts[hit];
    Recoding const& table = is_first ? recode.first : recode.usual;
    return search(table.specials, table.special_count, recode.chars.word_at(hit));
  }

  STEPPE_RARE static Special search(Special const* all, int count, uint32_t bytes) {
    bytes &= exec::low_bits(8 * unicode::character_size(bytes));
    return all[last_where(count, [&](int i) { return all[i].character <= bytes; })];
  }
};

}  // namespace

OwnedRecoding::OwnedRecoding(exec::Call const& call, Mapping const& mapping, bool marks_sigma) {
  CharValues values;
  std::vector<Special> others;
  for (auto const& [code, result] : mapping) {
    std::string const character = unicode::encode(code);
    uint32_t const bytes = unicode::first_bytes(character);
    uint32_t const change = bytes ^ unicode::first_bytes(result);
    bool const is_sigma = marks_sigma && code == U'Σ';
    if (result.size() == character.size() && !is_sigma && change >> 31 == 0 &&
        (specials_of(change) & in_each_byte(is_special)) == 0) {
      values.set(code, change);
    } else {
      values.set(code, is_sigma ? is_special | lowers_sigma : is_special);
      others.push_back({bytes, static_cast<int32_t>(result.size()), {}});
      result.copy(reinterpret_cast<char*>(others.back().result), sizeof Special::result);
    }
  }
  std::ranges::sort(others, {}, &Special::character);
  Owned<CharMap> const map = values.upload(call);
  changes = map;
  storage[0] = map.storage;
  storage[1] = call.upload<Special>(others);
  specials = storage[1].data<Special>();
  special_count = static_cast<int32_t>(others.size());
}

Recoded recode_in_place(Job const& job, Recode const& recode) {
  int64_t const chunks = divide_up(job.chars.end, chunk_bytes);
  Buffer const output = job.call.allocate(chunks * chunk_bytes);
  std::optional<exec::Mailbox> flags;
  if (recode.usual.special_count > 0) flags.emplace(job.call, 2);
  exec::launch(
      job.call, {divide_up(chunks, RecodeInPlace::tile_chunks), 4 * output.size()},
      RecodeInPlace{
          {recode}, chunks, exec::writable<exec::Line>(output), flags ? flags->words() : nullptr});
  Recoded recoded{output.slice(job.chars.begin, job.chars.size()), 0};
  if (flags) {
    flags->wait_for_stream();
    for (int const k : {0, 1}) recoded.changes |= (*flags)[k] == 1 ? lowers_sigma << k : 0;
  }
  return recoded;
}

Column recode_with_specials(Job& job, Recode const& recode) {
  return substitute(job, mark(job.call, job.chars.end, SpecialStarts{{recode}}), LookUp{recode},
                    RecodedBytes{{recode}});
}

Column recode_dropping(Job& job, Recode const& recode, Marks dropped) {
  return rewrite(job, Removal{job.chars, dropped, 1}, RecodedBytes{{recode}});
}

}  // namespace steppe::strings
