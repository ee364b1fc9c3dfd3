#include "column/access.hpp"

#include <algorithm>
#include <limits>

namespace steppe {

Type fit_to_children(Type const& type, std::span<Column const> children) {
  if (std::ranges::equal(type.fields(), children, {}, &Field::type, &Column::type)) return type;
  TypeParameters parameters = type.parameters();
  for (std::size_t i = 0; i < children.size(); ++i) parameters.fields[i].type = children[i].type();
  return {type.id(), std::move(parameters)};
}

Type fit_to_elements(exec::Call const& call, Type const& type, int64_t element_count,
                     bool may_widen) {
  if (type.offset_width() != 4 || element_count <= std::numeric_limits<int32_t>::max()) return type;
  Type large = type.widened();
  bool const has_large_form = large.id() != type.id();
  if (has_large_form && may_widen) return large;
  call.fail<OverflowError>("the result has ", element_count,
                           type.layout() == Layout::bytes ? " bytes" : " elements",
                           ", too many for the 32-bit offsets of ", type.to_string(),
                           has_large_form ? ", and widen is off" : ", which has no large form");
}

}  // namespace steppe
