#include "tdigest/format.hpp"

#include <array>

namespace steppe::digest {
namespace {

bool ends_in_two_doubles(Type const& type, std::size_t field_count) {
  auto const fields = type.fields();
  return type.id() == TypeId::struct_ && fields.size() == field_count &&
         fields[field_count - 2].type.id() == TypeId::float64 &&
         fields[field_count - 1].type.id() == TypeId::float64;
}

Column struct_of(std::vector<Field> fields, std::vector<Column> children) {
  return Column::unchecked({.type = Type(TypeId::struct_, {.fields = std::move(fields)}),
                            .device = children[0].device(),
                            .row_count = children[0].row_count(),
                            .null_count = 0,
                            .children = std::move(children)});
}

Digests::Doubles field_of(Column const& parent, int field) {
  Column const& child = parent.data().children[field];
  int64_t const skipped = parent.data().row_offset;
  return {static_cast<double const*>(Integers::values_of(child).data) + skipped,
          Bitmap::validity_of(child, skipped)};
}

}  // namespace

bool is_digest(Type const& type) {
  if (!ends_in_two_doubles(type, 3)) return false;
  Type const& list = type.fields()[0].type;
  return (list.id() == TypeId::list || list.id() == TypeId::large_list) &&
         ends_in_two_doubles(list.fields()[0].type, 2);
}

Column digests_of(Column lists, Column min, Column max) {
  std::vector<Field> fields{{"centroids", lists.type()}, {"min", min.type()}, {"max", max.type()}};
  return struct_of(std::move(fields), {std::move(lists), std::move(min), std::move(max)});
}

Column doubles_of(exec::Call const& call, Buffer values, int64_t count) {
  return Column::unchecked({.type = TypeId::float64,
                            .device = call.device(),
                            .row_count = count,
                            .null_count = 0,
                            .values = std::move(values)});
}

Column centroids_of(Column means, Column weights) {
  return struct_of({{"mean", TypeId::float64}, {"weight", TypeId::float64}},
                   {std::move(means), std::move(weights)});
}

Type list_type(exec::Call const& call, Column const& items) {
  return fit_to_elements(call, Type(TypeId::list, {.fields = {{"item", items.type()}}}),
                         items.row_count(), true);
}

Digests Digests::of(Column const& column, Bitmap present) {
  int64_t const skipped = column.data().row_offset;
  Column const& lists = column.data().children[0];
  Column const& centroids = lists.data().children[0];
  Digests digests{column.row_count(),
                  Integers::offsets_of(lists, skipped),
                  Bitmap::validity_of(column),
                  Bitmap::validity_of(lists, skipped),
                  present,
                  Bitmap::validity_of(centroids),
                  field_of(centroids, 0),
                  field_of(centroids, 1),
                  field_of(column, 1),
                  field_of(column, 2)};
  for (Bitmap const bitmap :
       {digests.validity, digests.list_validity, present, digests.centroid_validity,
        digests.means.validity, digests.weights.validity, digests.min.validity,
        digests.max.validity}) {
    digests.has_nulls |= bitmap.bytes != nullptr;
  }
  return digests;
}

int64_t Verdicts::enforce(Digests const& digests, std::string_view owner) {
  static constexpr std::array faults{"",
                                     "its min or max is null or NaN, or its min is above its max",
                                     "a weight is not positive, or is above 1e200",
                                     "its means do not ascend", "a mean is null or NaN"};
  sums_.wait();
  int64_t const verdict = sums_.largest(0);
  if (verdict < 8) return verdict;
  call_.fail<ValueError>("the digest in row ", digests.row_count - verdict / 8,
                         owner.empty() ? "" : " for '" + std::string(owner) + "'",
                         " is malformed: ", faults.at(verdict % 8));
}

}  // namespace steppe::digest
