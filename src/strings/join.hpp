// Opening a column of lists, and joining the text in them.
#pragma once

#include "strings/job.hpp"

namespace steppe::strings {

/// The type of the items of a list, large list or fixed-size list; nothing for any other type.
std::optional<Type> item_type(Type const& type);

/// `rows` span all of `elements`.
struct Lists {
  Rows rows;
  Column elements;
};

/// For a job whose input has an `item_type`. Its result is null where the input is.
Lists open_lists(Job& job);

/// The result of `join_list_elements`. `lists` span all of `given`.
Column join_elements(Job& job, Rows lists, Column const& given, Text const& separator,
                     JoinOptions const& options);

}  // namespace steppe::strings
