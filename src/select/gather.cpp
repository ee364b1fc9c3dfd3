#include "exec/launch.hpp"
#include "select/encoded.hpp"
#include "select/engine.hpp"
#include "select/spread.hpp"
#include "steppe/select.hpp"

namespace steppe {
namespace select {
namespace {

/// Finds the first index of each tile that is out of range, or else gives the count.
struct FindBadIndex {
  static constexpr exec::Shape shape{};
  static constexpr int tile_rows = tuned(1 << 16, 100);
  struct Scratch {};

  IndexMap map;
  int64_t* first_of_tile;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& /*scratch*/) const {
    int64_t const first = tile * tile_rows;
    int64_t bad = map.count;
    team.for_each(static_cast<int>(lesser<int64_t>(map.count - first, tile_rows)), [&](int i) {
      int64_t const row = first + i;
      if (map.validity[row] && map.resolve(map.indices[row]) < 0) bad = lesser(bad, row);
    });
    bad = team.reduce(bad, exec::Min{});
    team.single([&] { first_of_tile[tile] = bad; });
  }
};

[[noreturn]] void fail_on_bad_index(exec::Call const& call, IndexMap const& map) {
  std::vector<int64_t> firsts(divide_up(map.count, FindBadIndex::tile_rows));
  Buffer const found = call.allocate(std::ssize(firsts) * int64_t{sizeof(int64_t)});
  exec::launch(call, {std::ssize(firsts), map.count * map.indices.width},
               FindBadIndex{map, exec::writable<int64_t>(found)});
  call.copy(firsts.data(), found.data(), found.size(), exec::Direction::to_host);
  call.wait();

  int64_t const row = std::ranges::min(firsts);
  int8_t const width = map.indices.width;
  uint64_t bits = 0;
  call.copy(&bits, static_cast<std::byte const*>(map.indices.data) + row * width, width,
            exec::Direction::to_host);
  call.wait();
  Integers const index{&bits, width, map.indices.is_signed};
  call.fail<IndexError>("index ", index.is_signed ? std::to_string(index[0]) : std::to_string(bits),
                        " at position ", row, " is out of range for ", map.source_rows, " rows");
}

/// Lets each lookup in offsets too large for the cache keep its answer from measuring to copying,
/// which saves a random read for each row. Returns the room for that, if the resource grants it.
Buffer keep_ranges(exec::Call const& call, Plan& plan, IndexMap const& map) {
  if (map.source_rows * 4 < 3 * cached_bytes / 2) return {};
  auto const bytes_for = [&](Path const& path) {
    return path.is_one_lookup() ? round_up(map.count * 2 * path.first.factor, 16) : 0;
  };
  int64_t bytes = 0;
  for (auto const& domain : plan.domains()) bytes += bytes_for(domain.path);
  Buffer room = bytes > 0 ? call.try_allocate(bytes) : Buffer{};
  if (!room) return {};
  std::byte* next = exec::writable(room);
  for (auto& domain : plan.domains()) {
    if (!domain.path.is_one_lookup()) continue;
    domain.path.ranges = next;
    next += bytes_for(domain.path);
  }
  return room;
}

/// Columns that each fit the cache should not push one another out of it. Larger ones have nothing
/// to lose, and gain by sharing the indices; except on the host, where they compete for the TLB.
int64_t leaves_to_fuse(Device device, std::span<Leaf const> leaves, int64_t source_rows) {
  int64_t bits = 1;
  for (Leaf const& leaf : leaves) bits += leaf.element_bits();
  int64_t const leaf_bytes = 1 + bits / greater<int64_t>(std::ssize(leaves), 1) * source_rows / 8;
  return greater<int64_t>(leaf_bytes > 2 * cached_bytes && !device.is_host()
                              ? std::ssize(leaves)
                              : cached_bytes / 2 / leaf_bytes,
                          1);
}

/// The rows of each root that its map names. With `raises`, there is one root.
struct Request {
  std::span<Root const> roots;
  std::span<IndexMap const> maps;
  bool raises;
  bool may_widen;
};

/// A gather whose kernels are on their way.
class Gathering {
 public:
  /// With `may_spend`, which needs one root, it takes scratch that only saves time.
  Gathering(exec::Call& call, Request const& request, bool may_spend)
      : call_(call), request_(request), plan_(call, request.roots) {
    auto const& [roots, maps, raises, may_widen] = request;
    int64_t most_rows = 1;
    for (std::size_t root = 0; root < maps.size(); ++root) {
      plan_.domains()[root].size = maps[root].count;
      most_rows = greater(most_rows, maps[root].count);
    }
    Buffer storage;
    ByIndices selection{{call, maps, storage}, divide_up(most_rows, ByIndices::tile_rows)};
    IndexMap const& map = maps.front();
    Buffer const kept_ranges = may_spend ? keep_ranges(call, plan_, map) : Buffer{};
    Engine engine(call, plan_, selection);

    // Whichever kernel is first to read the indices checks them.
    if (raises && engine.sums()) selection.alarm = engine.sums()->alarm();
    engine.measure();
    if (raises && engine.sums() && engine.sums()->is_alarmed()) fail_on_bad_index(call, map);
    selection.alarm = raises && !engine.sums() ? late_check_.emplace(call, 1).words() : nullptr;

    plan_.allocate(may_widen);
    engine.move_ranges();
    std::vector<Leaf> leaves = engine.row_leaves();
    if (leaves.empty() && late_check_) leaves.emplace_back();
    if (may_spend) gather_scattered(call, map, selection.alarm, leaves);
    engine.move_rows(
        leaves, roots.size() == 1 ? leaves_to_fuse(call_.device(), leaves, map.source_rows) : 1);
  }

  std::vector<Column> finish() {
    // The host builds the result while the device fills it.
    auto results = plan_.assemble(request_.may_widen);
    if (late_check_) {
      late_check_->wait_for_stream();
      if ((*late_check_)[0] != exec::Mailbox::empty) fail_on_bad_index(call_, request_.maps[0]);
    }
    return results;
  }

 private:
  exec::Call& call_;
  Request request_;
  Plan plan_;
  std::optional<exec::Mailbox> late_check_;
};

std::vector<Column> gather_roots(exec::Call& call, Request const& request) {
  bool const may_spend = request.roots.size() == 1;
  std::optional<Gathering> gathering;
  try {
    gathering.emplace(call, request, may_spend);
  } catch (MemoryError const&) {
    // Scratch that was granted may have left no room for what is needed.
    if (!may_spend) throw;
    gathering.emplace(call, request, false);
  }
  return gathering->finish();
}

Column gather_rows(Column const& column, bool is_table, Column const& indices,
                   GatherOptions options, Context const& context) {
  exec::Call call("gather", context, column.device());
  call.expect_device("the index column", indices.device());
  if (!indices.type().is_integer()) {
    call.fail<TypeError>("the indices must be integers, not ", indices.type().to_string());
  }
  read_buffers(call, indices.data());
  bool const wraps = options.negative == Negative::wrap && indices.type().is_signed_integer();
  IndexMap const map{Integers::values_of(indices), Bitmap::validity_of(indices),
                     indices.row_count(), column.row_count(), wraps ? column.row_count() : 0};
  // With no rows to stand in for it, even an unchecked miss must be null for the result to be
  // valid.
  bool const may_miss = indices.may_have_nulls() || options.bounds == Bounds::null ||
                        (options.bounds == Bounds::unchecked && column.row_count() == 0);
  Root const root{&column, may_miss, is_table};
  bool const raises = options.bounds == Bounds::raise;
  return std::move(gather_roots(call, {{&root, 1}, {&map, 1}, raises, options.widen}).front());
}

}  // namespace

std::vector<Column> gather_children(exec::Call& call, std::span<Picks const> picks,
                                    bool may_widen) {
  if (picks.empty()) return {};
  std::vector<Root> roots;
  std::vector<IndexMap> maps;
  for (Picks const& pick : picks) {
    roots.push_back({&pick.column, pick.may_miss});
    maps.push_back(
        {{pick.rows.data(), sizeof(int64_t)}, {}, pick.row_count, pick.column.row_count(), 0});
  }
  return gather_roots(call, {roots, maps, false, may_widen});
}

}  // namespace select

Column gather(Column const& column, Column const& indices, GatherOptions options,
              Context const& context) {
  return select::gather_rows(column, false, indices, options, context);
}

Table gather(Table const& table, Column const& indices, GatherOptions options,
             Context const& context) {
  return table.with_rows(select::gather_rows(table.rows(), true, indices, options, context));
}

}  // namespace steppe
