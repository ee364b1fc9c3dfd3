// Comparisons of all that is stored as a number.
#include "compute/order.hpp"
#include "compute/sides.hpp"
#include "exec/launch.hpp"

namespace steppe::compute {
namespace {

/// A byte for each row goes to scratch, where a lane packs 32 of them.
template <class Domain>
struct Compare {
  static constexpr exec::Shape shape{};
  static constexpr int tile_rows = tuned(8192, 288);
  struct Scratch {
    alignas(16) uint8_t holds[tile_rows];
  };

  Sides<Domain> sides;
  Wanted wanted;
  int64_t row_count;
  uint32_t* words;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    int64_t const first = tile * tile_rows;
    auto const count = static_cast<int>(lesser<int64_t>(row_count - first, tile_rows));
    sides.for_each(team, first, first + count, [&](auto rows, auto const& a, auto const& b) {
      uint8_t* const mine = scratch.holds + static_cast<int>(rows.first - first);
      if (rows.is_run()) return rows.each([&, is = wanted](int k) { mine[k] = is(a[k], b[k]); });
      rows.each([&](int k) {
        if (rows.has(k)) mine[k * rows.stride] = wanted(a[k], b[k]);
      });
    });
    team.for_each(-count & 31, [&](int i) { scratch.holds[count + i] = 0; });
    team.sync();
    team.for_each(divide_up(count, 32), [&](int word) {
      uint32_t fours[8];
      memcpy(fours, reinterpret_cast<exec::Line const*>(scratch.holds) + 2 * word, sizeof fours);
      uint32_t bits = 0;
      STEPPE_UNROLL
      for (int i = 0; i < 8; ++i) bits |= fours[i] * 0x10204080U >> 28 << 4 * i;
      exec::store(words + first / 32 + word, bits);
    });
  }
};

template <class Domain>
Column compare_in(Operands const& operands, Wanted wanted, Scaling left = {}, Scaling right = {}) {
  int64_t const rows = operands.row_count;
  ColumnData result = operands.result(TypeId::boolean);
  result.values = operands.call.allocate(bitmap_bytes(rows));
  exec::launch(
      operands.call, {divide_up(rows, Compare<Domain>::tile_rows), rows * 8},
      Compare<Domain>{{Side<Domain>(operands.left, left), Side<Domain>(operands.right, right)},
                      wanted,
                      rows,
                      exec::writable<uint32_t>(result.values)});
  return Column::unchecked(std::move(result));
}

/// Types of one family can be compared.
enum class Family : uint8_t { none, number, boolean, text, instant, local_time, time, duration };

Family family_of(Type const& type) {
  TypeId const id = type.id();
  if (is_number(type)) return Family::number;
  if (id == TypeId::boolean || id == TypeId::null) return Family::boolean;
  if (id >= TypeId::binary && id <= TypeId::string_view) return Family::text;
  if (id == TypeId::time32 || id == TypeId::time64) return Family::time;
  if (id == TypeId::duration) return Family::duration;
  if (id != TypeId::date32 && id != TypeId::date64 && id != TypeId::timestamp) return Family::none;
  return type.parameters().timezone.empty() ? Family::local_time : Family::instant;
}

/// What a stored 1 is worth, in a unit that its whole family shares.
Int128 worth_of(Type const& type) {
  if (is_number(type) || type.id() == TypeId::boolean)
    return power_of(10, most_digits - scale_of(type));
  if (type.id() == TypeId::date32) return 86'400'000'000'000;
  TimeUnit const unit =
      type.id() == TypeId::date64 ? TimeUnit::millisecond : type.parameters().unit;
  return power_of(1000, static_cast<int>(TimeUnit::nanosecond) - static_cast<int>(unit));
}

}  // namespace

Column compare(Value const& left, Comparison comparison, Value const& right,
               Context const& context) {
  Operands operands("compare", left, right, context);
  Family const family = family_of(operands.left.type);
  operands.expect_types(family != Family::none && family == family_of(operands.right.type));
  if (operands.is_all_null()) return operands.nulls(TypeId::boolean);

  if (comparison >= Comparison::greater) std::swap(operands.left, operands.right);
  Wanted const wanted{comparison >= Comparison::less,
                      comparison != Comparison::less && comparison != Comparison::greater,
                      comparison == Comparison::not_equal};
  if (family == Family::text) return compare_text(operands, wanted);

  if (is_float(operands.left.type) || is_float(operands.right.type)) {
    operands.open_for_floats();
    return compare_in<double>(operands, wanted);
  }
  operands.open();
  Int128 const unit = lesser(worth_of(operands.left.type), worth_of(operands.right.type));
  Scaling const a = Scaling::by(worth_of(operands.left.type) / unit);
  Scaling const b = Scaling::by(worth_of(operands.right.type) / unit);
  return Side<int64_t>::is_narrow(operands.left, a) && Side<int64_t>::is_narrow(operands.right, b)
             ? compare_in<int64_t>(operands, wanted, a, b)
             : compare_in<Int128>(operands, wanted, a, b);
}

}  // namespace steppe::compute
