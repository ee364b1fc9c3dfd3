#include "strings/recode.hpp"

#include <algorithm>

#include "exec/launch.hpp"
#include "strings/rewrite.hpp"

namespace steppe::strings {
namespace {

using exec::in_each_byte;

/// The XOR of each byte of a chunk, flags and all.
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
    if (final_sigmas) {
      // The two small sigmas differ in the lowest bit of their second byte.
      uint32_t const seconds = final_sigmas.from(i * chunk_bytes - 1);
      STEPPE_UNROLL
      for (int j = 0; j < Chunk::count; ++j)
        changes[j] ^= exec::spread_bits(seconds, j) & in_each_byte(1);
    }
    return changes;
  }

  STEPPE_PORTABLE void apply(Chunk const& changes, Chunk& text) const {
    STEPPE_UNROLL
    for (int j = 0; j < Chunk::count; ++j) text[j] ^= changes[j] & in_each_byte(change_bits);
  }

 private:
  /// Every byte of the characters that start at `firsts`.
  [[nodiscard]] STEPPE_PORTABLE uint32_t whole_firsts(int64_t i, Chunk const& text) const {
    uint32_t const leads = firsts.word(i);
    uint32_t const later = ~unicode::leads_of(text);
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

struct ResizedStarts : Changes {
  STEPPE_PORTABLE uint32_t operator()(int64_t i, Tables const& tables) const {
    Chunk const changes = of(i, chars.chunk(i), tables);
    return exec::top_bits([&](int j) { return changes[j]; }) & chars.own(i);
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
    uint32_t seen = 0;
    int64_t const first = tile * tile_chunks;
    auto const count = static_cast<int>(lesser<int64_t>(chunk_count - first, tile_chunks));
    for_each_chunk(team, rule, first, count, [&](int64_t i) {
      Chunk text = rule.chars.chunk(i);
      Chunk const changes = rule.of(i, text, tables);
      rule.apply(changes, text);
      STEPPE_UNROLL
      for (int j = 0; j < Chunk::count; ++j) seen |= changes[j];
      output[2 * i] = {{text[0], text[1], text[2], text[3]}};
      output[2 * i + 1] = {{text[4], text[5], text[6], text[7]}};
    });
    if (reports == nullptr) return;
    seen = team.reduce(seen, std::bit_or<>{});
    team.for_each(2, [&](int k) {
      if ((seen & in_each_byte(lowers_sigma << k)) != 0) exec::post(reports + k, 1);
    });
  }
};

struct Resize {
  static constexpr int longest = 4;

  Recode recode;

  [[nodiscard]] STEPPE_PORTABLE int length(int64_t hit) const {
    return unicode::character_size(recode.chars.word_at(hit));
  }

  [[nodiscard]] STEPPE_PORTABLE int size(int64_t hit) const { return find(hit).size; }

  template <class Window>
  STEPPE_PORTABLE int insert(int64_t hit, int64_t position, Window const& window) const {
    Resized const found = find(hit);
    window.put_word(position, found.result[0], lesser(found.size, 4));
    if (found.size > 4) window.put_word(position + 4, found.result[1], found.size - 4);
    return found.size;
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE Resized find(int64_t hit) const {
    bool const is_first = recode.firsts && recode.firsts[hit];
    Recoding const& table = is_first ? recode.first : recode.usual;
    return search(table.resized, table.resized_count, recode.chars.word_at(hit));
  }

  STEPPE_RARE static Resized search(Resized const* all, int count, uint32_t bytes) {
    bytes &= exec::low_bits(8 * unicode::character_size(bytes));
    return all[last_where(count, [&](int i) { return all[i].character <= bytes; })];
  }
};

}  // namespace

OwnedRecoding::OwnedRecoding(exec::Call const& call, Mapping const& mapping, bool marks_sigma) {
  CharValues values;
  std::vector<Resized> others;
  for (auto const& [code, result] : mapping) {
    std::string const character = unicode::encode(code);
    uint32_t const bytes = unicode::first_bytes(character);
    if (result.size() == character.size()) {
      uint32_t const flag = marks_sigma && code == U'Σ' ? lowers_sigma : 0;
      values.set(code, (bytes ^ unicode::first_bytes(result)) | flag);
    } else {
      values.set(code, resizes);
      others.push_back({bytes, static_cast<int32_t>(result.size()), {}});
      result.copy(reinterpret_cast<char*>(others.back().result), sizeof Resized::result);
    }
  }
  std::ranges::sort(others, {}, &Resized::character);
  Owned<CharMap> const map = values.upload(call);
  changes = map;
  storage[0] = map.storage;
  storage[1] = call.upload<Resized>(others);
  resized = storage[1].data<Resized>();
  resized_count = static_cast<int32_t>(others.size());
}

Recoded recode_in_place(Job const& job, Recode const& recode) {
  int64_t const chunks = divide_up(job.chars.end, chunk_bytes);
  Buffer const output = job.call.allocate(chunks * chunk_bytes);
  std::optional<exec::Mailbox> flags;
  if (recode.change_bits != 0xff) flags.emplace(job.call, 2);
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

Column recode_resizing(Job& job, Recode const& recode) {
  return substitute(job, mark(job.call, job.chars.end, ResizedStarts{{recode}}), Resize{recode},
                    RecodedBytes{{recode}});
}

Column recode_dropping(Job& job, Recode const& recode, Marks dropped) {
  return rewrite(job, Removal{job.chars, dropped, 1}, RecodedBytes{{recode}});
}

}  // namespace steppe::strings
