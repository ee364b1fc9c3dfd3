// Shares the search out: a lane for each short fragment, and for each *part* of a long one.
//
// Parts are encoded as though they stood alone. One lane then visits a fragment's seams in order,
// and where two tokens would not stay apart it searches on until it meets the next part's tokens.
#include "text/merge_search.hpp"

#include "exec/launch.hpp"
#include "segments/each.hpp"
#include "text/cut_pieces.hpp"

namespace steppe::text::model {
namespace {

/// The tokens of a run of one character, of any width, have sizes that divide this.
constexpr int part_bytes = tuned(1920, 192);

struct CutsInRegister {
  uint64_t bits = 0;

  STEPPE_PORTABLE void put(int at, int /*size*/) {
    uint64_t const bit = uint64_t{1} << at;
    bits = (bits & (bit - 1)) | bit;
  }

  [[nodiscard]] STEPPE_PORTABLE int before(int at) const {
    uint32_t const high = static_cast<uint32_t>(bits >> 32) & exec::low_bits(at - 32);
    return high != 0 ? 32 + exec::highest_one(high)
                     : exec::highest_one(static_cast<uint32_t>(bits) & exec::low_bits(at));
  }
};

/// Other lanes write other bits of the same words, so every access is atomic.
struct CutsInMask {
  uint32_t* words;
  int64_t origin;

  STEPPE_PORTABLE void put(int at, int size) const {
    Span const span{origin + at, origin + at + size};
    STEPPE_NO_UNROLL
    for (int64_t i = span.begin >> 5; i <= (span.end - 1) >> 5; ++i) {
      exec::atomic_write_bits(words + i, bits_of({span.begin, span.begin + 1}, i),
                              bits_of(span, i));
    }
  }

  [[nodiscard]] STEPPE_PORTABLE int before(int at) const {
    STEPPE_NO_UNROLL
    for (int64_t i = (origin + at - 1) >> 5;; --i) {
      uint32_t const bits = read(i, {0, at});
      if (bits != 0) return static_cast<int>(i * chunk_bytes + exec::highest_one(bits) - origin);
    }
  }

  /// The first cut from `at` on, or `size`.
  [[nodiscard]] STEPPE_PORTABLE int from(int at, int size) const {
    STEPPE_NO_UNROLL
    for (int64_t i = (origin + at) >> 5; i * chunk_bytes < origin + size; ++i) {
      uint32_t const bits = read(i, {at, size});
      if (bits != 0) return static_cast<int>(i * chunk_bytes + exec::lowest_one(bits) - origin);
    }
    return size;
  }

 private:
  [[nodiscard]] STEPPE_PORTABLE uint32_t read(int64_t i, Span offsets) const {
    return exec::atomic_add(words + i, 0) &
           bits_of({origin + offsets.begin, origin + offsets.end}, i);
  }
};

struct FragmentWork : Merging {
  Chars chars;

  [[nodiscard]] STEPPE_PORTABLE bool is_token(int64_t position, int size) const {
    AlignedText const text = text_from(chars, position & -8);
    auto const offset = static_cast<uint32_t>(position & 7);
    auto const root = static_cast<uint32_t>(Role::first);
    uint32_t const value = lexicon.find(lexicon.edge(root, text, offset, size), text, offset, size);
    return value < is_conditional ||
           (value != absent && whole_pieces[position] && whole_pieces[position + size]);
  }
};

struct MergeShort : FragmentWork {
  /// Long fragments are left to MergeLong.
  [[nodiscard]] STEPPE_PORTABLE bool handles(int64_t position, int size) const {
    return size > short_piece || (whole_pieces && is_token(position, size));
  }

  [[nodiscard]] STEPPE_PORTABLE uint64_t cuts(int64_t position, int size) const {
    CutsInRegister found;
    search.extend(chars.bytes + position, 0, size, found, [](int, Symbol) { return false; });
    return found.bits;
  }
};

struct MergeLong : FragmentWork {
  /// The first has an index for each chunk, and the others one for every `part_bytes`.
  enum class Stage : uint8_t { first_parts, later_parts, seams };

  Pieces fragments;
  Mask inner;
  Stage stage;

  STEPPE_PORTABLE void operator()(int64_t index) const {
    int64_t const start =
        stage == Stage::first_parts ? leaving_chunk(index) : crossing(index * part_bytes);
    if (start < 0 || (fragments.added && fragments.added[start])) return;
    int const size = fragments.size_at(start);
    int64_t part =
        stage == Stage::first_parts ? 0 : divide_up(index * part_bytes - start, part_bytes);
    if (size <= greater<int64_t>(short_piece, part * part_bytes) || is_token(start, size)) return;
    if (stage == Stage::seams && part != 1) return;

    // In a run of one letter the tokens repeat, and parts that are out of step with them would all
    // have to be redone. So from the second seam on, seams lie whole parts after a true cut.
    auto* const words = const_cast<uint32_t*>(inner.words);
    int const shift = part == 0 ? 0 : CutsInMask{words, start}.before(part_bytes / 2);
    auto const seam = [&](int64_t number) {
      return static_cast<int>(
          lesser<int64_t>(number * part_bytes + (number > 1 ? shift : 0), size));
    };
    STEPPE_NO_UNROLL
    for (; seam(part) < size; ++part) {
      int const origin = stage == Stage::seams ? 0 : seam(part);
      encode({words, start + origin}, seam(part) - origin, seam(part + 1) - origin);
      if (stage != Stage::seams) break;
    }
  }

 private:
  /// The fragment that starts in chunk `i` and goes on past the next, or -1.
  [[nodiscard]] STEPPE_PORTABLE int64_t leaving_chunk(int64_t i) const {
    if (fragments.stops.word(i + 1) != 0) return -1;
    uint32_t const stops = fragments.stops.word(i);
    int64_t const start = stops == 0 ? -1 : i * chunk_bytes + exec::highest_one(stops);
    return start < chars.end ? start : -1;
  }

  /// The fragment that has the byte before `position`, or -1.
  [[nodiscard]] STEPPE_PORTABLE int64_t crossing(int64_t position) const {
    return position > chars.begin ? fragments.stops.last({chars.begin, position}) : -1;
  }

  /// Encodes `size` bytes. If `at` is not 0, the bytes before it and from it on each have been.
  STEPPE_PORTABLE void encode(CutsInMask cuts, int at, int size) const {
    std::byte const* const text = chars.bytes + cuts.origin;
    // The cuts from here on are as the later bytes alone gave them.
    int intact = at > 0 ? at : size;
    auto const rejoins = [&](int end, Symbol last) {
      if (end < intact) return false;
      intact = end + 1;
      if (cuts.from(end, end + 1) != end) return false;
      Symbol const next = search.between(text, end, cuts.from(end + 1, size));
      return search.stay_apart(last.right_phases, next.left_phases);
    };
    if (at > 0 && rejoins(at, search.between(text, cuts.before(at), at))) return;
    search.extend(text, at, size, cuts, rejoins);
  }
};

}  // namespace

Owned<Mask> merge_fragments(exec::Call const& call, Pieces const& fragments, Merging merging) {
  using Stage = MergeLong::Stage;
  int64_t const size = fragments.chars.end;
  Owned<Mask> inner = cleared_mask(call, size);
  FragmentWork const work{merging, fragments.chars};
  cut_pieces(call, {fragments, merging.lexicon}, inner, MergeShort{work});
  for (Stage const stage : {Stage::first_parts, Stage::later_parts, Stage::seams}) {
    int const share = stage == Stage::first_parts ? chunk_bytes : part_bytes;
    segments::for_each_index(call, divide_up(size, share), MergeLong{work, fragments, inner, stage},
                             share);
  }
  return inner;
}

}  // namespace steppe::text::model
