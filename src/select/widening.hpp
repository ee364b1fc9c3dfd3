// Types that differ only in the width of their offsets, run ends or dictionary indices.
#pragma once

#include "exec/call.hpp"
#include "steppe/type.hpp"

namespace steppe::select {

/// The integer type `id`, or the next of the same signedness that reaches `largest`. Throws
/// OverflowError, which calls the integers `role`, if that is wider and `may_widen` is false.
TypeId fit_to_integer(exec::Call const& call, TypeId id, int64_t largest, bool may_widen,
                      std::string_view role);

/// `type`, as wide as `other` wherever that is wider. The metadata of fields, and the names that
/// lists give their elements, may differ too; a dictionary then loses its metadata. On any other
/// difference it throws a TypeError that names the field, and `piece` as the owner of `other`.
Type common_type(exec::Call const& call, Type const& type, Type const& other, std::size_t piece);

}  // namespace steppe::select
