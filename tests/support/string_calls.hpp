// Every string function, in each form that takes a path of its own, beside its plain reference.
#pragma once

#include <gtest/gtest.h>

#include "support/text.hpp"

namespace steppe::test {

/// A row of text, and its values for the arguments that may be columns.
struct TextRow {
  text::Text text;
  text::Text needle;
  std::int64_t number;
};

/// The same as columns. In a null row all of them are null.
struct TextInput {
  /// Draws the arguments, and makes about `null_share` of the short rows null.
  TextInput(Context const& context, text::Texts const& texts, double null_share);

  std::vector<std::optional<TextRow>> rows;
  Column text;
  Column needles;
  Column patterns;  ///< each needle between two %
  Column numbers;   ///< from -3 to 4
  Column lists;     ///< the text, split at each space

 private:
  TextInput(Context const& context, std::vector<std::optional<TextRow>> drawn);
};

struct StringCall {
  char const* name;
  /// A table comes as its struct column.
  Column (*run)(TextInput const&, Context const&);
  /// As `to_texts` shows the row, less any nulls at the end of a struct.
  std::string (*expected)(TextRow const&);
  char const* if_null = "null";
};

std::span<StringCall const> string_calls();

/// Whether `result` is what `call` should give for `input`.
testing::AssertionResult holds_expected_rows(Column const& result, StringCall const& call,
                                             TextInput const& input);

}  // namespace steppe::test
