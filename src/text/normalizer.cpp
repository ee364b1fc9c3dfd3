// BERT's normaliser: one Mark and one Rewrite.
//
// No character grows more than threefold, so each byte of the input can stand for 0 to 3 of the
// output. Two masks hold those sizes, and any position follows from two ranks.
//
//     text    H i , é é        a byte of size 1 changes by an XOR, one of size 0 goes,
//     size    1 1 3 1 0        and a larger one is a hit: " , "
#include "text/normalizer.hpp"

#include <algorithm>
#include <set>

#include "exec/launch.hpp"
#include "strings/rewrite.hpp"
#include "strings/sets.hpp"

namespace steppe::text::model {
namespace {

using unicode::Property;
using unicode::Range;

// BERT's own list, which is not quite that of the Unicode blocks.
constexpr Range ideographs[] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},
                                {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf},
                                {0x2f800, 0x2fa1f}};

constexpr Range controls[] = {{0, 8}, {0xb, 0xc}, {0xe, 0x1f}, {0x7f, 0x9f}, {0xfffd, 0xfffd}};

struct Steps {
  bool cleans;
  bool lowers;
  bool strips_accents;
  bool sets_spaces;

  [[nodiscard]] int number() const {
    return (cleans ? 1 : 0) + (lowers ? 2 : 0) + (strips_accents ? 4 : 0) + (sets_spaces ? 8 : 0);
  }
};

/// Sorted ranges that do not overlap.
bool holds(std::span<Range const> ranges, char32_t code) {
  auto const found = std::ranges::lower_bound(ranges, code, {}, &Range::last);
  return found != ranges.end() && found->first <= code;
}

std::vector<Range> joined(std::initializer_list<std::span<Range const>> sets) {
  std::vector<Range> all;
  for (auto const set : sets) all.insert(all.end(), set.begin(), set.end());
  std::ranges::sort(all, {}, &Range::first);
  return all;
}

std::vector<Range> category(std::string_view name) {
  return unicode::general_category(name).value_or(std::vector<Range>());
}

/// What each character becomes, on the host.
class Outcomes {
 public:
  explicit Outcomes(Steps steps) {
    if (steps.cleans)
      dropped = joined({controls, ranges_of(Property::format_in_8), category("Co")});
    if (steps.strips_accents) {
      dropped = joined({dropped, ranges_of(Property::nonspacing_in_8)});
      parts_ = unicode::canonical_decompositions();
    }
    if (steps.lowers) {
      for (auto const& [from, to] : mappings_to(unicode::Case::lower)) {
        lower_[from] = {to.begin(), std::ranges::find(to, U'\0')};
      }
    }
    if (steps.sets_spaces) {
      spaces_ = ranges_of(Property::white_space);
      isolated_ = isolated_characters(true);
    }
  }

  /// All that may change other than by being `dropped`.
  [[nodiscard]] std::set<char32_t> changing() const {
    std::set<char32_t> codes;
    for (auto const [first, last] : joined({spaces_, isolated_})) {
      for (char32_t code = first; code <= last; ++code) codes.insert(codes.end(), code);
    }
    for (auto const& part : parts_) codes.insert(part.first);
    for (auto const& lower : lower_) codes.insert(lower.first);
    return codes;
  }

  [[nodiscard]] std::string of(char32_t code) const {
    std::string result;
    for (char32_t const part : through(parts_, code)) {
      if (holds(dropped, part)) continue;
      for (char32_t const last : through(lower_, part)) {
        std::string const bytes = holds(spaces_, last) ? " " : unicode::encode(last);
        result += holds(isolated_, last) ? ' ' + bytes + ' ' : bytes;
      }
    }
    return result;
  }

  std::vector<Range> dropped;

 private:
  using Mapping = std::map<char32_t, std::u32string>;

  static std::u32string through(Mapping const& mapping, char32_t code) {
    auto const found = mapping.find(code);
    return found == mapping.end() ? std::u32string{code} : found->second;
  }

  Mapping parts_;
  Mapping lower_;
  std::span<Range const> spaces_;
  std::vector<Range> isolated_;
};

struct NormalTables {
  /// The size of each byte, XOR 1, so that the default of 0 keeps it.
  Owned<CharMap> sizes;
  Owned<CharMap> changes;
  /// For a character that grows other than by two spaces: which line of `spellings` has the output
  /// of each of its bytes.
  Owned<CharMap> spelling_numbers;
  Buffer spellings;
};

NormalTables make_tables(exec::Call const& call, Steps steps) {
  Outcomes const outcomes(steps);
  CharValues sizes;
  CharValues changes;
  CharValues numbers;
  std::vector<exec::Line> spellings(1);
  sizes.flag(outcomes.dropped, 1);
  for (char32_t const code : outcomes.changing()) {
    std::string const from = unicode::encode(code);
    std::string const to = outcomes.of(code);
    auto const count = static_cast<int>(from.size());
    uint32_t const kept = exec::in_each_byte(1) & exec::low_bits(8 * count);
    uint32_t own = kept;
    if (to.size() <= from.size()) {
      uint32_t const staying = exec::low_bits(8 * static_cast<int>(to.size()));
      own &= staying;
      changes.set(code, (unicode::first_bytes(from) ^ unicode::first_bytes(to)) & staying);
    } else if (to == ' ' + from + ' ') {
      own += 1 + (1U << 8 * (count - 1));
    } else {
      own = 0;
      numbers.set(code, spellings.size());
      exec::Line& spelling = spellings.emplace_back();
      std::string_view rest = to;
      for (int k = 0; !rest.empty(); ++k) {
        std::size_t const size = rest.size() % 3 == 0 ? 3 : 2;
        spelling.words[k] = unicode::first_bytes(rest.substr(0, size));
        own |= size << 8 * k;
        rest.remove_prefix(size);
      }
    }
    sizes.set(code, own ^ kept);
  }
  return {sizes.upload(call), changes.upload(call), numbers.upload(call),
          call.upload<exec::Line>(spellings)};
}

NormalTables const& tables_for(exec::Call const& call, Steps steps) {
  static auto& all = *new std::array<Lasting<NormalTables>, 16>;
  return all.at(steps.number()).get(call, [&](auto const& own) { return make_tables(own, steps); });
}

/// The low and the high bit of each byte's size.
struct SizeBits : Classified {
  Mask added_firsts;
  Mask added;
  bool sets_spaces;

  STEPPE_PORTABLE Several<2> operator()(int64_t i, Tables const& table) const {
    Chunk const sizes = map(chars.chunk(i), table);
    uint32_t low = ~exec::flagged(sizes, 1);
    uint32_t high = exec::flagged(sizes, 2);
    if (added) {
      uint32_t const whole = added.word(i);
      int64_t const second = i * chunk_bytes + 1;
      uint32_t const firsts = sets_spaces ? added_firsts.word(i) : 0;
      uint32_t const lasts =
          sets_spaces ? whole & (added_firsts.from(second) | ~added.from(second)) : 0;
      low = (low & ~whole) | (whole & ~(firsts ^ lasts));
      high = (high & ~whole) | firsts | lasts;
    }
    return {{low & chars.own(i), high & chars.own(i)}};
  }
};

struct NormalBytes : Classified {
  Mask added;

  STEPPE_PORTABLE Chunk operator()(int64_t i, Tables const& table) const {
    Chunk text = chars.chunk(i);
    Chunk changes = map(text, table);
    if (uint32_t const whole = added ? added.word(i) : 0; whole != 0) {
      STEPPE_UNROLL
      for (int j = 0; j < Chunk::count; ++j) changes[j] &= ~exec::spread_bits(whole, j);
    }
    STEPPE_UNROLL
    for (int j = 0; j < Chunk::count; ++j) text[j] ^= changes[j];
    return text;
  }
};

/// An edit for the Rewrite engine.
struct Resize {
  static constexpr bool inserts = true;

  Chars chars;
  Marks low;
  Marks high;
  Mask added_firsts;
  Mask added;
  CharMap spelling_numbers;
  uint32_t const* spellings;

  [[nodiscard]] STEPPE_PORTABLE int64_t position(int64_t x) const {
    return low.rank(x) + 2 * high.rank(x);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t position_between(int64_t x) const { return position(x); }

  [[nodiscard]] STEPPE_PORTABLE Step step(int64_t i) const {
    return {position(i * chunk_bytes), low.word(i) & ~high.word(i), high.word(i)};
  }

  [[nodiscard]] STEPPE_PORTABLE int size(int64_t hit) const { return low[hit] ? 3 : 2; }

  template <class Window>
  STEPPE_PORTABLE int insert(int64_t hit, int64_t at, Window const& window) const {
    int const count = size(hit);
    window.put_word(at, output_of(hit, count) & exec::low_bits(8 * count), count);
    return count;
  }

  STEPPE_PORTABLE static bool puts_pieces() { return false; }

 private:
  [[nodiscard]] STEPPE_PORTABLE uint32_t output_of(int64_t hit, int count) const {
    uint32_t const byte = chars[hit];
    bool is_first = true;
    if (added && added[hit]) {
      is_first = count == 3 || added_firsts[hit];
    } else if (byte >= 0x80) {
      int back = 0;
      STEPPE_NO_UNROLL
      while (back < 3 && hit - back > chars.begin && chars[hit - back] < 0xc0) ++back;
      uint32_t const number = spelling_numbers(chars.word_at(hit - back));
      if (number != 0) return exec::load(spellings + (4 * number + back));
      is_first = back == 0;
    }
    return is_first ? 0x200020 | byte << 8 : 0x2000 | byte;
  }
};

struct ResizedEnd {
  Resize edit;

  STEPPE_PORTABLE int64_t operator()(int64_t /*only*/) const {
    return edit.position(edit.chars.end);
  }
};

/// Sets the bits of the added tokens at their new positions.
struct MoveAdded {
  Resize edit;
  int64_t begin;
  Mask firsts;
  Mask bytes;

  STEPPE_PORTABLE void operator()(int64_t i) const {
    exec::for_each_one(edit.added.word(i), [&](int bit) {
      int64_t const from = i * chunk_bytes + bit;
      int64_t const to = begin + edit.position(from);
      set_bit(bytes, to);
      if (edit.added_firsts[from]) set_bit(firsts, to);
    });
  }
};

struct UniteAdded {
  Mask from[2];
  Mask to[2];

  STEPPE_PORTABLE void operator()(int64_t i) const {
    STEPPE_UNROLL
    for (int m = 0; m < 2; ++m) const_cast<uint32_t*>(to[m].words)[i] |= from[m].word(i);
  }
};

class Normalizer {
 public:
  /// Waits for the size.
  Normalizer(Job& job, Steps steps, Occurrences const& added)
      : job_(job),
        tables_(tables_for(job.call, steps)),
        sizes_(mark(
            job.call, job.chars.end,
            SizeBits{{job.chars, tables_.sizes}, added.firsts, added.bytes, steps.sets_spaces})),
        edit{job.chars,
             sizes_[0],
             sizes_[1],
             added.firsts,
             added.bytes,
             tables_.spelling_numbers,
             tables_.spellings.data<uint32_t>()},
        size(segments::greatest(job.call, 1, ResizedEnd{edit})) {}

  [[nodiscard]] Column text() const {
    Type const type = job_.text_type(size);
    Buffer const offsets =
        segments::map_to_integers(job_.call, job_.rows.count + 1, type.offset_width(),
                                  strings::detail::NewOffset<Resize>{edit, job_.rows});
    NormalBytes const bytes{{job_.chars, tables_.changes}, edit.added};
    return job_.text(type, offsets, rewrite_bytes(job_, edit, bytes, size));
  }

 private:
  Job& job_;
  NormalTables const& tables_;
  std::array<Owned<Marks>, 2> sizes_;

 public:
  Resize edit;
  int64_t size;
};

}  // namespace

std::vector<Range> isolated_characters(bool with_chinese) {
  constexpr Range symbols[] = {{'$', '$'}, {'+', '+'}, {'<', '>'}, {'^', '^'},
                               {'`', '`'}, {'|', '|'}, {'~', '~'}};
  return joined({symbols, category("P"), with_chinese ? ideographs : std::span<Range const>()});
}

Occurrences find_added(Job& job, std::vector<std::string> tokens, Occurrences earlier) {
  std::ranges::sort(tokens, std::greater<>(), &std::string::size);
  Occurrences found = find_targets(job, tokens);
  if (!found.bytes) return earlier;
  if (earlier.bytes) {
    segments::for_each_index(
        job.call, divide_up(job.chars.end, chunk_bytes),
        UniteAdded{{earlier.firsts, earlier.bytes}, {found.firsts, found.bytes}});
  }
  return found;
}

void normalize_input(Job& job, Normalization steps, Occurrences& added) {
  bool const strips_accents = steps.strip_accents.value_or(steps.lower);
  bool const only_drops = !steps.lower && !strips_accents;
  if (only_drops && !steps.clean) return;
  Normalizer const normalizer(job, {steps.clean, steps.lower, strips_accents, false}, added);
  if (only_drops && normalizer.size == job.chars.size()) return;
  int64_t const chunks = divide_up(job.chars.end, chunk_bytes);
  job.open(normalizer.text());
  if (!added.bytes) return;
  Occurrences moved{cleared_mask(job.call, job.chars.end), cleared_mask(job.call, job.chars.end)};
  segments::for_each_index(job.call, chunks,
                           MoveAdded{normalizer.edit, job.chars.begin, moved.firsts, moved.bytes});
  added = std::move(moved);
}

}  // namespace steppe::text::model

namespace steppe::text {

Column normalize_characters(Column const& input, bool lower,
                            std::vector<std::string> const& special_tokens,
                            strings::Options options, Context const& context) {
  strings::Job job("normalize_characters", input, context, options.widen);
  strings::check_all(job, "special_tokens", special_tokens);
  job.expect(std::ranges::none_of(special_tokens, &std::string::empty),
             "a special token cannot be empty");
  return job.for_each_row([&] {
    strings::Occurrences const added = model::find_added(job, special_tokens);
    return model::Normalizer(job, {true, lower, lower, true}, added).text();
  });
}

}  // namespace steppe::text
