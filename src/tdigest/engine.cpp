#include "tdigest/engine.hpp"

#include "column/numbers.hpp"
#include "exec/batch.hpp"
#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "exec/search.hpp"
#include "tdigest/assemble.hpp"
#include "tdigest/split.hpp"

namespace steppe::digest {
namespace {

constexpr int tile_rows = tuned(2048, 96);

STEPPE_PORTABLE int count_in(int64_t tile, int64_t total) {
  return static_cast<int>(lesser<int64_t>(total - tile * tile_rows, tile_rows));
}

/// A number as the sum of two doubles, so that a decimal is rounded once and not at every step.
struct Precise {
  double high;
  double low = 0;

  /// Appends a digit in base 2^32.
  STEPPE_PORTABLE void append(uint64_t digit) {
    double const shifted = high * 0x1p32;
    high = shifted + static_cast<double>(digit);
    low = low * 0x1p32 + (shifted - high + static_cast<double>(digit));
  }

  /// What the product of the high parts leaves out.
  [[nodiscard]] STEPPE_PORTABLE double cross(Precise other) const {
    double const terms = high * other.low + low * other.high;
    return std::isfinite(terms) ? terms : 0;
  }

  [[nodiscard]] STEPPE_PORTABLE double times(Precise other) const {
    return fma(high, other.high, cross(other));
  }
};

/// 10^-scale.
Precise unit_of(int64_t scale) {
  Precise const step = scale < 0 ? Precise{10} : Precise{0.1, fma(-10, 0.1, 1) / 10};
  Precise unit{1};
  for (int64_t left = std::abs(scale); left > 0 && std::isnormal(unit.high); --left) {
    double const high = unit.high * step.high;
    unit = {high, fma(unit.high, step.high, -high) + unit.cross(step)};
  }
  return unit;
}

struct ToDoubles {
  static constexpr exec::Shape shape{};
  struct Scratch {};

  Operand numbers;
  Bitmap validity;
  Bitmap present;
  int64_t row_count;
  bool is_decimal;
  Precise unit;  ///< of a decimal
  double* to;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_rows;
    exec::for_each_batch<4>(team, first, first + count_in(tile, row_count), [&](auto rows) {
      typename decltype(rows)::template Of<uint64_t> bits{};
      if (numbers.width <= 8) rows.load(numbers.values, numbers.width, bits);
      auto const is_valid = rows.bits(validity);
      auto const is_present = rows.bits(present);
      rows.each([&](int k) {
        double value =
            is_decimal && numbers.width >= 8 ? wide(rows.row(k)) : as_double(numbers, bits[k]);
        if (is_decimal && numbers.width < 8) value = Precise{value}.times(unit);
        if (!is_valid[k] || !is_present[k]) value = std::numeric_limits<double>::quiet_NaN();
        if (rows.has(k)) to[rows.row(k)] = value;
      });
    });
  }

  [[nodiscard]] STEPPE_PORTABLE double wide(int64_t row) const {
    int const count = numbers.width / 8;
    auto const* const words = static_cast<uint64_t const*>(numbers.values) + row * count;
    uint64_t const flip = exec::load(words + count - 1) >> 63 != 0 ? ~uint64_t{0} : 0;
    Precise magnitude{0};
    for (int i = count; i-- > 0;) {
      uint64_t const word = exec::load(words + i) ^ flip;
      magnitude.append(word >> 32);
      magnitude.append((word & 0xffff'ffff) + (i == 0 ? flip & 1 : 0));
    }
    return flip != 0 ? -magnitude.times(unit) : magnitude.times(unit);
  }
};

struct MeasureDigests {
  static constexpr exec::Shape shape{};
  struct Scratch {};

  Digests digests;
  int64_t* sizes;
  segments::Series total;
  int64_t* range;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_rows;
    int64_t sum = 0;
    team.template for_each<4>(
        count_in(tile, digests.row_count), [&](int i) { return digests.centroids(first + i); },
        [&](int i, Digests::Range centroids) { sum += sizes[first + i] = centroids.size(); });
    if (tile == 0) {
      team.single([&] {
        exec::post(range, digests.offset(0));
        exec::post(range + 1, digests.offset(digests.row_count));
      });
    }
    total.publish(team, tile, team.sum(sum));
  }
};

/// Gives each centroid the group of its row, checks it, and gathers the extremes of the groups.
struct LabelCentroids {
  static constexpr exec::Shape shape{};
  static constexpr int most_centroids = tuned(4096, 96);
  /// Tiles are cut by centroids, so any number of empty digests may lie in one. Past so many rows,
  /// a team stops walking and searches for those that have centroids.
  static constexpr int most_walked_rows = 2 * most_centroids;
  /// A verdict. Without it the digests hold nothing but plain values, as small ones do, and their
  /// weights need not move.
  static constexpr int64_t is_compressed = 1;
  struct Scratch {
    /// A bit for each centroid that is the first of its row, from the top of a word down.
    uint32_t are_first[most_centroids / 32];
    /// Only of those, and of the first of each word.
    uint32_t groups[most_centroids];
  };

  Digests digests;
  Digests::Range range;
  int32_t tile_centroids;        ///< a multiple of 32
  uint32_t const* group_of_row;  ///< null for one group
  uint32_t* labels;              ///< null if they are not needed
  Extremes extremes;
  Verdicts::InKernel verdicts;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = range.begin + tile * tile_centroids;
    Digests::Range const mine{first, lesser(first + tile_centroids, range.end)};
    team.for_each(tile_centroids / 32, [&](int word) { scratch.are_first[word] = 0; });
    team.sync();
    int64_t verdict = 0;
    int64_t const first_row = exec::search_together(
        team, digests.row_count, [&](int64_t n) { return digests.offset(n) <= first; });
    int64_t const walk_end = lesser(first_row + most_walked_rows, digests.row_count);
    int64_t row = first_row;
    for (; row < walk_end && digests.offset(row) < mine.end; row += shape.lanes) {
      team.for_each(static_cast<int>(lesser<int64_t>(walk_end - row, shape.lanes)),
                    [&](int i) { verdict = greater(verdict, take_row(row + i, mine, scratch)); });
    }
    if (row >= walk_end) {
      int64_t const rest = lesser(digests.offset(walk_end), mine.end);
      team.for_each(static_cast<int>(mine.end - rest), [&](int i) {
        int64_t const found = row_of(rest + i);
        if (digests.offset(found) < rest + i) return;
        verdict = greater(verdict, take_row(found, mine, scratch));
      });
    }
    team.sync();

    struct Fetched {
      double before;
      double mean;
      double weight;
    };
    team.template for_each<4>(
        static_cast<int>(mine.size()),
        [&](int i) {
          return Fetched{exec::load(digests.means.values + greater(first + i - 1, range.begin)),
                         exec::load(digests.means.values + first + i),
                         exec::load(digests.weights.values + first + i)};
        },
        [&](int i, Fetched it) {
          uint32_t const back = scratch.are_first[i / 32] >> (31 - i % 32);
          uint32_t const group = scratch.groups[i - (back == 0 ? i % 32 : exec::lowest_one(back))];
          if (labels != nullptr) labels[first - range.begin + i] = group;
          bool const is_first = (back & 1) != 0;
          Fault const fault =
              digests.fault(first + i, is_first ? it.mean : it.before, it.mean, it.weight);
          if (group == no_segment) return;
          if (it.weight != 1) verdict = greater(verdict, +is_compressed);
          if (fault == Fault::none) return;
          verdict = greater(verdict, digests.verdict(row_of(first + i), fault));
        });
    verdicts.hand_in(team, tile, verdict);
  }

  [[nodiscard]] STEPPE_PORTABLE int64_t row_of(int64_t centroid) const {
    return last_where(digests.row_count,
                      [&](int64_t row) { return digests.offset(row) <= centroid; });
  }

  /// Marks the row's centroids in the `tile`. If it starts there, also takes in its extremes, and
  /// returns the verdict on them.
  STEPPE_PORTABLE int64_t take_row(int64_t row, Digests::Range tile, Scratch& scratch) const {
    Digests::Range const all{digests.offset(row), digests.offset(row + 1)};
    if (all.size() == 0 || all.begin >= tile.end) return 0;
    uint32_t const group = !digests.counts(row)      ? no_segment
                           : group_of_row == nullptr ? 0
                                                     : exec::load(group_of_row + row);
    auto const begin = static_cast<int>(greater(all.begin, tile.begin) - tile.begin);
    auto const end = static_cast<int>(lesser(all.end, tile.end) - tile.begin);
    for (int i = begin; i < end; i = (i | 31) + 1) scratch.groups[i] = group;
    if (all.begin < tile.begin) return 0;
    exec::atomic_add<exec::InScratch>(scratch.are_first + begin / 32, 1U << (31 - begin % 32));
    if (group == no_segment) return 0;
    // Those of the means are found when they are sorted, and in a small digest they are the same.
    double const low = digests.low(row, all);
    double const high = digests.high(row, all);
    if (low < exec::load(digests.means.values + all.begin) ||
        high > exec::load(digests.means.values + all.end - 1)) {
      extremes.of(group).widen(low, high);
      return greater(digests.judge_extremes(row), +is_compressed);
    }
    return digests.judge_extremes(row);
  }
};

/// `total` is the points of the one group, if `groups` has no sizes.
OwnedSegments lay_out(exec::Call const& call, Grouping const& groups, int64_t total, Scale scale) {
  Buffer const sizes = groups.of_row ? groups.sizes : call.upload<int64_t>({&total, 1});
  return lay_out(call, sizes.data<int64_t>(), groups.count, scale);
}

/// Room for the two words of Extremes of each group, each on a line of its own.
Buffer allocate_extremes(exec::Call const& call, int64_t group_count) {
  return call.allocate(2 * round_up(8 * group_count, 64));
}

Draft draft_around(Buffer const& extremes, int64_t group_count) {
  return {{}, {}, {extremes, 0, 8 * group_count}, {extremes, extremes.size() / 2, 8 * group_count}};
}

Column empty_digests(exec::Call const& call, int64_t count) {
  Buffer const zeros = call.allocate(8 * count + 4);
  exec::clear(call, zeros);
  Column const none = doubles_of(call, {zeros, 0, 0}, 0);
  Column const extremes = doubles_of(call, {zeros, 0, 8 * count}, count);
  Column centroids = centroids_of(none, none);
  ColumnData lists{list_type(call, centroids), call.device(), count, 0, 0};
  lists.offsets = {zeros, 0, 4 * count + 4};
  lists.children = {std::move(centroids)};
  return digests_of(Column::unchecked(std::move(lists)), extremes, extremes);
}

/// From points that lie by group.
Column digest_groups(exec::Call const& call, OwnedPoints points, Segments const& groups,
                     Scale scale, Draft draft) {
  if (groups.point_count == 0) return empty_digests(call, groups.count);
  draft.means = call.allocate(8 * groups.slot_count);
  draft.weights = call.allocate(8 * groups.slot_count);
  if (groups.large_count < groups.count) {
    compress(call, points, groups, nullptr, scale, draft.slots());
  }
  if (groups.large_count > 0) compress_large(call, std::move(points), groups, scale, draft.slots());
  points = {};
  return assemble(call, draft, groups);
}

std::string of_owner(std::string_view owner) {
  return owner.empty() ? "" : " of '" + std::string(owner) + "'";
}

}  // namespace

bool is_number(Type const& type) {
  return type.id() >= TypeId::int8 && type.id() <= TypeId::decimal256;
}

Scale checked_scale(exec::Call const& call, int32_t max_centroids, std::string_view owner) {
  if (max_centroids < 10 || max_centroids > 1'000'000) {
    call.fail<ValueError>("max_centroids", of_owner(owner), " must be from 10 to 1000000, not ",
                          max_centroids);
  }
  return {max_centroids};
}

void check_percentiles(exec::Call const& call, std::span<double const> percentiles,
                       std::string_view owner) {
  for (std::size_t row = 0; row < percentiles.size(); ++row) {
    if (percentiles[row] >= 0 && percentiles[row] <= 1) continue;
    call.fail<ValueError>("row ", row, " of the percentiles", of_owner(owner), " is ",
                          percentiles[row], ", which is not from 0 to 1");
  }
}

OwnedPoints points_of(exec::Call const& call, Column const& values, Bitmap present) {
  Operand const numbers = Operand::of(values);
  Bitmap const validity = Bitmap::validity_of(values);
  int64_t const rows = values.row_count();
  if (values.type().id() == TypeId::float64 && validity.bytes == nullptr &&
      present.bytes == nullptr) {
    return {{static_cast<double const*>(numbers.values), nullptr, rows}, values.data().values};
  }
  bool const is_decimal = values.type().id() >= TypeId::decimal32;
  Precise const unit = unit_of(is_decimal ? values.type().parameters().scale : 0);
  Buffer doubles = call.allocate(8 * rows);
  auto* const to = exec::writable<double>(doubles);
  exec::launch(call, {divide_up(rows, tile_rows), 16 * rows},
               ToDoubles{numbers, validity, present, rows, is_decimal, unit, to});
  return {{to, nullptr, rows}, std::move(doubles)};
}

Column build(exec::Call const& call, OwnedPoints points, Grouping const& groups, Scale scale) {
  if (groups.count == 0 || points.count == 0) return empty_digests(call, groups.count);
  OwnedSegments const segments = lay_out(call, groups, points.count, scale);
  if (groups.of_row) points = scatter(call, points, {groups.of_row.data<uint32_t>()}, segments);
  return digest_groups(call, std::move(points), segments, scale,
                       draft_around(allocate_extremes(call, groups.count), groups.count));
}

Merge::Merge(exec::Call const& call, Column const& digests, Bitmap present, std::string_view owner)
    : call_(call),
      digests_(Digests::of(digests, present)),
      owner_(owner),
      row_sizes_(call.allocate(8 * digests.row_count())) {
  int64_t const tiles = divide_up(digests.row_count(), tile_rows);
  if (tiles == 0) return;
  total_.emplace(call, 1, tiles);
  range_.emplace(call, 2);
  exec::launch(call, {tiles, 2 * row_sizes_.size()},
               MeasureDigests{digests_, exec::writable<int64_t>(row_sizes_),
                              total_->in_kernel().at(0, 0, tiles), range_->words()});
}

Column Merge::run(Grouping const& groups, Scale scale) {
  if (!total_ || !range_) return empty_digests(call_, groups.count);
  total_->wait();
  range_->wait_for(2);
  int64_t const total = total_->total(0);
  if (total == 0 || groups.count == 0) return empty_digests(call_, groups.count);

  Digests::Range const range{(*range_)[0], (*range_)[1]};
  Buffer const extremes = allocate_extremes(call_, groups.count);
  exec::clear(call_, extremes);
  Draft const draft = draft_around(extremes, groups.count);
  bool const must_move = groups.of_row || total < range.size();
  Buffer labels = must_move ? call_.allocate(4 * range.size()) : Buffer{};
  auto const tile_centroids = static_cast<int32_t>(
      clamped<int64_t>(round_up(range.size() / (exec::saturating_tiles / 4), 32), 32,
                       LabelCentroids::most_centroids));
  int64_t const tiles = divide_up(range.size(), tile_centroids);
  Verdicts verdicts(call_, tiles);
  exec::launch(call_, {tiles, 20 * range.size()},
               LabelCentroids{digests_, range, tile_centroids, groups.of_row.data<uint32_t>(),
                              exec::writable<uint32_t>(labels), draft.slots().extremes,
                              verdicts.in_kernel()});
  OwnedSegments const segments = lay_out(call_, groups, total, scale);
  bool const has_weights = verdicts.enforce(digests_, owner_) == LabelCentroids::is_compressed;

  OwnedPoints points{{digests_.means.values + range.begin,
                      has_weights ? digests_.weights.values + range.begin : nullptr, range.size()}};
  if (must_move) {
    bool const come_in_runs = total >= 8 * digests_.row_count;
    points = scatter(call_, points,
                     {.segments = labels.data<uint32_t>(), .come_in_runs = come_in_runs}, segments);
    labels = {};
  }
  return digest_groups(call_, std::move(points), segments, scale, draft);
}

}  // namespace steppe::digest
