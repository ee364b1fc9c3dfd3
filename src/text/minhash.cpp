// MinHash signatures. docs/formats.md defines the values.
//
// A warp takes a *stretch* of the text, and hashes each window that starts there once, into
// scratch. Then each lane owns a few permutations, with their coefficients and minima in registers,
// and all lanes read the same hash at a time: a pair of window and permutation costs one
// multiply-add and half of a three-way minimum. A row in several stretches gets atomic minima.
#include "exec/host_vectors.hpp"
#include "exec/launch.hpp"
#include "exec/minimum.hpp"
#include "strings/join.hpp"
#include "text/murmur.hpp"
#include "text/sums.hpp"
#include "text/windows.hpp"

namespace steppe::text {
namespace {

constexpr int stretch_size = tuned(512, 64);

/// Lanes work out whole rounds of permutations, and drop those past the signature's end.
constexpr int spare_permutations = 128;

STEPPE_PORTABLE uint32_t permute(uint32_t hash, uint32_t a, uint32_t b) { return hash * a + b; }

STEPPE_PORTABLE uint64_t permute(uint64_t hash, uint64_t a, uint64_t b) {
  constexpr uint64_t prime = (uint64_t{1} << 61) - 1;
  uint64_t const value = hash * a + b;
  uint64_t const folded = (value & prime) + (value >> 61);
  return lesser(folded, folded - prime);
}

/// Positions are bytes.
template <class Word>
struct HashBytes {
  Chars chars;
  Word seed;

  STEPPE_PORTABLE Word operator()(Span window) const { return murmur(chars.run(window), seed); }
};

/// Positions are tokens.
struct HashTokens {
  Texts tokens;
  Bitmap validity;
  uint32_t seed;

  STEPPE_PORTABLE uint32_t operator()(Span window) const {
    Murmur32 state(seed);
    bool is_first = true;
    for (int64_t i = window.begin; i < window.end; ++i) {
      if (!validity[i]) continue;
      if (!is_first) state.add(' ', 1);
      state.add(tokens[i]);
      is_first = false;
    }
    return state.hash();
  }
};

template <class Word, class Hash>
struct Signing {
  static constexpr exec::Shape shape{};
  static constexpr int warps = shape.lanes / 32;

  RowFinder rows;
  Bitmap validity;
  Marks units;
  Marks starts;  ///< of the windows
  int32_t width;
  Hash hash;
  Word const* a;  ///< both can be read `spare_permutations` further
  Word const* b;
  int32_t length;  ///< of a signature
  Word* signatures;

  [[nodiscard]] STEPPE_PORTABLE Word hash_of(Span window) const {
    return greater<Word>(hash(window), 1);
  }

  STEPPE_PORTABLE static bool is_in_one_stretch(Span row) {
    return static_cast<uint64_t>(row.begin ^ (row.end - 1)) < stretch_size;
  }
};

/// Signs the rows with no full window, and prepares those in several stretches.
template <class Word, class Hash>
struct StartRows : Signing<Word, Hash> {
  static constexpr int tile_groups = tuned(32, 3);
  struct Scratch {
    Word hashes[tile_groups][32];  ///< 0 for a row with nothing to hash
  };

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    team.for_each_warp(tile_groups, [&](auto warp, int group) {
      int64_t const first = (tile * tile_groups + group) * 32;
      uint32_t short_rows = 0;
      uint32_t shared_rows = 0;
      exec::for_each_of_32(warp, [&](int k) {
        if (first + k >= this->rows.count) return;
        Span const row = this->rows[first + k];
        if (this->starts.count(row) > 0) {
          shared_rows |= this->is_in_one_stretch(row) ? 0 : 1U << k;
          return;
        }
        short_rows |= 1U << k;
        bool const has_units = this->validity[first + k] && this->units.count(row) > 0;
        scratch.hashes[group][k] = has_units ? this->hash_of(row) : 0;
      });
      short_rows = exec::sum_of_32(warp, short_rows);
      shared_rows = exec::sum_of_32(warp, shared_rows);
      warp.sync();
      exec::for_each_one(short_rows | shared_rows, [&](int k) {
        Word* const signature = this->signatures + (first + k) * this->length;
        bool const is_short = (short_rows >> k & 1) != 0;
        Word const hash = is_short ? scratch.hashes[group][k] : 0;
        warp.for_each(this->length, [&](int j) {
          signature[j] = hash != 0  ? permute(hash, this->a[j], this->b[j])
                         : is_short ? 0
                                    : ~Word{0};
        });
      });
    });
  }
};

template <class Word, class Hash>
struct SignStretches : Signing<Word, Hash> {
  using Signing<Word, Hash>::warps;
  struct Scratch {
    Word hashes[warps][stretch_size];
  };

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    team.for_each_warp(warps, [&](auto warp, int number) {
      int64_t const begin = (tile * warps + number) * stretch_size;
      Span const stretch{begin, lesser(begin + stretch_size, this->rows.all.end)};
      exec::with_host_vectors([&] { sign_stretch(warp, stretch, scratch.hashes[number]); });
    });
  }

  template <class Warp>
  STEPPE_PORTABLE void sign_stretch(Warp warp, Span stretch, Word* hashes) const {
    if (hash_windows(warp, stretch, hashes) == 0) return;
    warp.sync();
    // One thread holds as many permutations as fill its vector registers. Those have no product
    // of 64 bits.
    constexpr int many = Warp::lanes == 1 && sizeof(Word) == 4 ? 32 : 4;
    warp.for_each(Warp::lanes, [&](int lane) {
      int first = 0;
      for (; this->length - first > 2 * Warp::lanes; first += many * Warp::lanes) {
        sign<many, Warp::lanes>(stretch, hashes, first + lane);
      }
      for (; first < this->length; first += Warp::lanes) {
        sign<1, Warp::lanes>(stretch, hashes, first + lane);
      }
    });
  }

  /// Returns how many there are.
  template <class Warp>
  STEPPE_PORTABLE int hash_windows(Warp warp, Span stretch, Word* hashes) const {
    int count = 0;
    STEPPE_NO_UNROLL
    for (int64_t first = stretch.begin; first < stretch.end; first += 32) {
      uint32_t const starts = this->starts.word(first >> 5);
      exec::for_each_of_32(warp, [&](int k) {
        if ((starts >> k & 1) == 0) return;
        int64_t const start = first + k;
        // Mostly each position is a unit.
        bool const is_plain =
            this->width < 32 && (~this->units.from(start) & exec::low_bits(this->width + 1)) == 0;
        int64_t const end = is_plain ? start + this->width
                                     : this->units.nth({start, this->rows.all.end}, this->width);
        hashes[count + exec::count_ones(starts & exec::low_bits(k))] = this->hash_of({start, end});
      });
      count += exec::count_ones(starts);
    }
    return count;
  }

  /// For `Count` permutations from `first`, which are `Stride` apart.
  template <int Count, int Stride>
  STEPPE_PORTABLE void sign(Span stretch, Word const* hashes, int first) const {
    Word a[Count];
    Word b[Count];
    STEPPE_UNROLL
    for (int j = 0; j < Count; ++j) {
      a[j] = exec::load(this->a + first + j * Stride);
      b[j] = exec::load(this->b + first + j * Stride);
    }
    int64_t const earlier = this->starts.rank(stretch.begin);
    int next = 0;
    this->rows.for_each_in(stretch, [&](int64_t row, Span span) {
      auto const end = static_cast<int>(this->starts.rank(lesser(span.end, stretch.end)) - earlier);
      if (next == end) return;
      Word least[Count];
      find_least(hashes + next, end - next, a, b, least);
      next = end;
      Word* const signature = this->signatures + row * this->length + first;
      int const left = this->length - first;
      bool const is_alone = this->is_in_one_stretch(span);
      if (is_alone && left > (Count - 1) * Stride) {
        STEPPE_UNROLL
        for (int j = 0; j < Count; ++j) exec::store(signature + j * Stride, least[j]);
        return;
      }
      STEPPE_UNROLL
      for (int j = 0; j < Count && j * Stride < left; ++j) {
        if (is_alone) {
          exec::store(signature + j * Stride, least[j]);
        } else {
          exec::atomic_min(signature + j * Stride, least[j]);
        }
      }
    });
  }

  /// For at least one hash.
  template <int Count>
  STEPPE_PORTABLE static void find_least(Word const* hashes, int count, Word const (&a)[Count],
                                         Word const (&b)[Count], Word (&least)[Count]) {
    STEPPE_UNROLL
    for (int j = 0; j < Count; ++j) least[j] = permute(hashes[0], a[j], b[j]);
    // Of an even count, the first is taken twice.
    STEPPE_UNROLL
    for (int i = count % 2; i < count; i += 2) {
      Word const one = hashes[i];
      Word const other = hashes[i + 1];
      STEPPE_UNROLL
      for (int j = 0; j < Count; ++j) {
        least[j] = lesser(lesser(least[j], permute(one, a[j], b[j])), permute(other, a[j], b[j]));
      }
    }
  }
};

template <class Word>
struct Permutations {
  std::vector<Word> const& a;
  std::vector<Word> const& b;

  void check(Job const& job) const {
    job.expect(a.size() == b.size(), "a has ", a.size(), " values, but b has ", b.size());
    job.expect(!a.empty(), "a and b cannot be empty");
    if (a.size() > 1 << 24) job.call.fail<OverflowError>("a and b have more than 2^24 values");
  }
};

template <class Word, class Hash>
Column sign(Job& job, RowFinder const& rows, Marks units, int32_t width, Hash const& hash,
            Permutations<Word> permutations) {
  exec::Call const& call = job.call;
  constexpr TypeId item = sizeof(Word) == 4 ? TypeId::uint32 : TypeId::uint64;
  auto const length = static_cast<int32_t>(permutations.a.size());
  int64_t const cells = rows.count * length;
  Type const type = job.list_type(item, cells);
  Buffer const values = call.allocate(cells * int64_t{sizeof(Word)});
  std::vector<Word> both = permutations.a;
  both.insert(both.end(), permutations.b.begin(), permutations.b.end());
  both.resize(both.size() + spare_permutations);
  Buffer const uploaded = call.upload<Word>(both);
  Word const* const a = uploaded.data<Word>();
  Owned<Marks> const starts = windows_of(job, rows, units, width).starts;
  Signing<Word, Hash> const work{
      rows,   job.validity().bitmap(),     units, starts, width, hash, a, a + length,
      length, exec::writable<Word>(values)};
  using Start = StartRows<Word, Hash>;
  exec::launch(call, {divide_up(rows.count, 32 * Start::tile_groups), values.size()}, Start{work});
  exec::launch(call, {divide_up(rows.all.end, work.warps * stretch_size), rows.all.end * length},
               SignStretches<Word, Hash>{work});
  return job.lists(type, multiples(call, rows.count + 1, length, type.offset_width()),
                   numbers_column(call, item, cells, values));
}

template <class Word>
Column sign_characters(std::string_view name, Column const& input, Word seed,
                       Permutations<Word> permutations, int64_t width, Options options,
                       Context const& context) {
  Job job(name, input, context, options.widen);
  permutations.check(job);
  int32_t const size = checked_window(job, "width", width);
  return job.for_each_row([&] {
    return sign(job, job.finder(), character_bounds(job), size, HashBytes<Word>{job.chars, seed},
                permutations);
  });
}

}  // namespace

Column minhash(Column const& input, uint32_t hash_seed, std::vector<uint32_t> const& a,
               std::vector<uint32_t> const& b, int64_t width, Options options,
               Context const& context) {
  return sign_characters<uint32_t>("minhash", input, hash_seed, {a, b}, width, options, context);
}

Column minhash64(Column const& input, uint64_t hash_seed, std::vector<uint64_t> const& a,
                 std::vector<uint64_t> const& b, int64_t width, Options options,
                 Context const& context) {
  return sign_characters<uint64_t>("minhash64", input, hash_seed, {a, b}, width, options, context);
}

Column minhash_ngrams(Column const& tokens, int64_t n, uint32_t hash_seed,
                      std::vector<uint32_t> const& a, std::vector<uint32_t> const& b,
                      Options options, Context const& context) {
  Job job("minhash_ngrams", tokens, context, options.widen, Job::Input::checked_by_caller);
  if (std::optional<Type> const item = item_type(tokens.type()); !item || !is_text(*item)) {
    job.call.fail<TypeError>("the input must be lists of text, not ", tokens.type().to_string());
  }
  Permutations<uint32_t> const permutations{a, b};
  permutations.check(job);
  int32_t const size = checked_window(job, "n", n);

  auto const [lists, given] = open_lists(job);
  Column const elements = with_offsets(job.call, given);
  int64_t const count = elements.row_count();
  Bitmap const validity = Bitmap::validity_of(elements);
  job.rows = lists;
  job.keep_width_of(given.type());
  return sign(job, row_finder(job.call, lists, {0, count}), ranked(job.call, validity, count), size,
              HashTokens{texts_of(elements), validity, hash_seed}, permutations);
}

}  // namespace steppe::text
