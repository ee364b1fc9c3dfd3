// LIKE. A pattern is *parts* between its percent signs. The first is matched at the row's start and
// the last at its end. Each other part is best taken at its first hit after the one before, so the
// Mark engine finds the hits of those, and each row steps from hit to hit.
#include "exec/launch.hpp"
#include "strings/alike.hpp"
#include "strings/characters.hpp"
#include "strings/hits.hpp"
#include "strings/mark.hpp"
#include "strings/results.hpp"

namespace steppe::strings {
namespace {

/// Any other token is a byte.
enum Token : int16_t { any_one = 256, any_run, pattern_end, dangling_escape };

struct Escape {
  uint32_t bytes = 0;
  int32_t size = 0;
};

struct Reader {
  Run pattern;
  Escape escape;
  int at = 0;

  STEPPE_PORTABLE int next() {
    if (at >= pattern.size) return pattern_end;
    int const token = byte();
    if (escape.size > 0 && token == static_cast<int>(escape.bytes & 255) &&
        exec::load_bytes(pattern.bytes + at, lesser(escape.size, pattern.size - at)) ==
            escape.bytes) {
      at += escape.size;
      if (at >= pattern.size) return dangling_escape;
      int const plain = byte();
      ++at;
      return plain;
    }
    ++at;
    return token == '%' ? any_run : token == '_' ? any_one : token;
  }

  [[nodiscard]] STEPPE_PORTABLE int peek() const { return Reader(*this).next(); }

  /// Reads through the end of this part, with `visit(token)` for each of its own. Returns what ends
  /// it.
  template <class Visit>
  STEPPE_PORTABLE int read_part(Visit visit) {
    int token = next();
    for (; token <= any_one; token = next()) visit(token);
    return token;
  }

  /// Reads the wildcards before a part, and returns the number of `_` among them.
  STEPPE_PORTABLE int skip_wildcards() {
    int ones = 0;
    for (int token = peek(); token == any_one || token == any_run; token = peek())
      ones += next() == any_one;
    return ones;
  }

  /// `visit(reader)` at each part that needs a search. Returns the pattern's last token.
  template <class Visit>
  STEPPE_PORTABLE int for_each_middle_part(Visit visit) {
    int token = read_part([](int) {});
    while (token == any_run) {
      skip_wildcards();
      Reader const part = *this;
      token = read_part([](int) {});
      if (token == any_run) visit(part);
    }
    return token;
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE int byte() const { return static_cast<int>(pattern.bytes[at]); }
};

constexpr int64_t failed = -1;

STEPPE_PORTABLE int64_t after_character(Chars chars, int64_t position, int64_t end) {
  if (position == failed || position >= end) return failed;
  return lesser(position + unicode::character_size(chars.word_at(position)), end);
}

struct Attempt {
  int64_t end;  ///< of the bytes that it depends on
  bool has_matched;
};

/// Matches the reader's part at `position`. The reader stops at what follows.
STEPPE_PORTABLE Attempt attempt(Reader& reader, Chars chars, int64_t position, int64_t end) {
  while (true) {
    Reader ahead = reader;
    int const token = ahead.next();
    if (token > any_one) return {position, true};
    reader.at = ahead.at;
    if (position >= end) return {end, false};
    if (token != any_one && chars[position] != token) return {position + 1, false};
    position = token == any_one ? after_character(chars, position, end) : position + 1;
  }
}

/// The end of such a match.
STEPPE_PORTABLE int64_t match(Reader& reader, Chars chars, int64_t position, int64_t end) {
  Attempt const made = attempt(reader, chars, position, end);
  return made.has_matched ? made.end : failed;
}

/// How far a row has come: the bytes of it that have matched, or `failed`, and of its pattern.
struct Progress {
  int32_t matched;
  int32_t at;
};

struct Matcher {
  Chars chars;
  Rows rows;
  Texts patterns;
  Escape escape;
  Progress* saved = nullptr;
  bool resumes = false;
  /// For the next parts.
  int32_t hit_count = 0;
  Marks hits[2]{};

  struct State {
    Reader reader;
    Span row;
    int64_t position;
  };

  /// Takes a row through the parts that there are hits for, and the wildcards after them.
  [[nodiscard]] STEPPE_PORTABLE State advance(int64_t row) const {
    State state{{patterns[row], escape}, rows[row], 0};
    Reader& reader = state.reader;
    int64_t position = state.row.begin;
    int64_t const end = state.row.end;
    if (resumes) {
      position = saved[row].matched == failed ? failed : position + saved[row].matched;
      reader.at = saved[row].at;
    }
    STEPPE_NO_UNROLL
    for (int k = resumes ? 0 : -1; k < hit_count && position != failed; ++k) {
      if (k >= 0) {
        if (patterns.is_column() && Reader(reader).read_part([](int) {}) != any_run) break;
        position = hits[k].first({position, end});
      }
      position = match(reader, chars, position, end);
      if (reader.at >= reader.pattern.size && position != end) position = failed;
      if (position == failed) break;
      for (int ones = reader.skip_wildcards(); ones > 0; --ones)
        position = after_character(chars, position, end);
    }
    state.position = position;
    return state;
  }
};

struct Advance : Matcher {
  STEPPE_PORTABLE void operator()(int64_t row) const {
    State const state = advance(row);
    int64_t const matched = state.position == failed ? failed : state.position - state.row.begin;
    saved[row] = {static_cast<int32_t>(matched), state.reader.at};
  }
};

struct Finish : Matcher {
  STEPPE_PORTABLE bool operator()(int64_t row) const {
    State state = advance(row);
    if (state.position == failed) return false;
    int characters = 0;
    Reader(state.reader).read_part([&](int token) { characters += (token & 0xc0) != 0x80; });
    if (characters == 0) return true;
    int64_t const last = Characters{chars}.position({state.position, state.row.end}, -characters);
    return match(state.reader, chars, last, state.row.end) == state.row.end;
  }
};

/// The hits of a part that is not just a literal for all rows. They may run on into the next row.
struct PartHits {
  Chars chars;
  RowFinder rows;
  Texts patterns;
  Escape escape;
  Progress const* saved;  ///< for a column of patterns
  int32_t at;

  STEPPE_PORTABLE uint32_t operator()(int64_t i) const {
    Chunk const text = chars.chunk(i);
    uint32_t hits = 0;
    rows.for_each_part(i, [&](int64_t row, Span span, uint32_t part) {
      if (saved != nullptr && saved[row].matched == failed) return;
      Reader const reader{patterns[row], escape, saved != nullptr ? saved[row].at : at};
      Reader ahead = reader;
      uint32_t head = 0;
      int size = 0;
      for (int token = 0; size < 4 && (token = ahead.next()) < any_one; ++size)
        head |= uint32_t(token) << 8 * size;
      if (size == 0) return;
      STEPPE_NO_UNROLL
      for (uint32_t rest = exec::matches(text, head, size) & part; rest != 0;) {
        int64_t const start = i * chunk_bytes + exec::lowest_one(rest);
        Reader mine = reader;
        Attempt const made = attempt(mine, chars, start, span.end);
        uint32_t const same = alike(chars, i, rest, static_cast<int>(made.end - start));
        if (made.has_matched) hits |= same;
        rest &= ~same;
      }
    });
    return hits;
  }
};

/// The parts of a row's pattern that need a search, or else more the earlier a bad row is.
struct CountSearches {
  static constexpr int64_t bad = int64_t{1} << 50;

  Texts patterns;
  Escape escape;
  Bitmap validity;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const {
    if (!validity[row]) return 0;
    int64_t count = 0;
    int const last =
        Reader{patterns[row], escape}.for_each_middle_part([&](Reader const&) { ++count; });
    return last == dangling_escape ? bad + Column::max_rows - row : count;
  }
};

struct MiddlePart {
  int32_t at = 0;
  std::string literal{};  ///< empty unless that is all there is to it
};

std::vector<MiddlePart> middle_parts(Job const& job, std::string_view pattern, Escape escape) {
  std::vector<MiddlePart> parts;
  Reader reader{
      {reinterpret_cast<std::byte const*>(pattern.data()), static_cast<int32_t>(pattern.size())},
      escape};
  int const last = reader.for_each_middle_part([&](Reader part) {
    MiddlePart mine{part.at};
    bool is_literal = true;
    part.read_part([&](int token) {
      is_literal &= token != any_one;
      mine.literal += static_cast<char>(token);
    });
    parts.push_back(is_literal ? mine : MiddlePart{mine.at});
  });
  job.expect(last != dangling_escape, "pattern ends in its escape character");
  return parts;
}

Column match_parts(Job& job, Matcher matcher, std::span<MiddlePart const> parts) {
  Buffer progress;
  auto const save = [&] {
    if (!progress) progress = job.call.allocate(job.rows.count * int64_t{sizeof(Progress)});
    matcher.saved = exec::writable<Progress>(progress);
    segments::for_each_index(job.call, job.rows.count, Advance{matcher});
    matcher.resumes = true;
  };
  bool const is_column = matcher.patterns.is_column();
  if (is_column && !parts.empty()) save();
  std::array<Owned<Marks>, 2> hits;
  while (!parts.empty()) {
    hits = {};
    matcher.hit_count =
        parts.size() > 1 && !parts[0].literal.empty() && !parts[1].literal.empty() ? 2 : 1;
    if (matcher.hit_count == 2) {
      hits = hits_of(job, parts[0].literal, parts[1].literal);
    } else if (!parts[0].literal.empty()) {
      hits[0] = hits_of(job, parts[0].literal);
    } else {
      hits[0] = mark(job.call, job.chars.end,
                     PartHits{job.chars, job.finder(), matcher.patterns, matcher.escape,
                              is_column ? matcher.saved : nullptr, parts[0].at});
    }
    std::ranges::copy(hits, matcher.hits);
    parts = parts.subspan(matcher.hit_count);
    if (!parts.empty()) save();
  }
  return map_to_booleans(job, Finish{matcher});
}

}  // namespace

Column like(Column const& input, Text const& pattern, std::optional<std::string> const& escape,
            Context const& context) {
  Job job("like", input, context);
  job.check("pattern", pattern);
  Escape mine;
  if (escape) {
    job.check_character("escape", *escape);
    mine = {unicode::first_bytes(*escape), static_cast<int32_t>(escape->size())};
  }
  std::vector<MiddlePart> parts;
  if (auto const* const text = std::get_if<std::string>(&pattern))
    parts = middle_parts(job, *text, mine);
  return job.for_each_row([&] {
    Texts const patterns = job.texts(pattern);
    if (patterns.is_column()) {
      int64_t const most = segments::greatest(
          job.call, job.rows.count, CountSearches{patterns, mine, job.validity().bitmap()});
      job.expect(most < CountSearches::bad, "the pattern of row ",
                 CountSearches::bad + Column::max_rows - most, " ends in its escape character");
      parts.resize(most);
    }
    return match_parts(job, {job.chars, job.rows, patterns, mine}, parts);
  });
}

}  // namespace steppe::strings
