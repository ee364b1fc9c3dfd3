// Functions of UTF-8 text, whose time follows the bytes and not the length of a row.
//
// The input is a column of string, large_string or string_view, or a dictionary of them; anything
// else throws TypeError. A result has 64-bit offsets if the input has, or if it needs them.
// Positions, widths and lengths count code points, as in Python, whose `str` methods these follow
// (Unicode 15.0). A null in any per-row argument gives a null row. A row of invalid UTF-8 gives an
// unspecified value and harms no other. An input value of 2 GiB or more throws OverflowError, as
// does a replacement of 32 MiB. A bad argument, such as one that is not UTF-8, throws ValueError.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "steppe/column.hpp"
#include "steppe/context.hpp"
#include "steppe/table.hpp"

namespace steppe::strings {

/// One value for all rows, or a column with one for each.
using Text = std::variant<std::string, Column>;
using Integer = std::variant<std::int64_t, Column>;

enum class Whitespace : std::uint8_t {
  unicode,  ///< the 29 code points of `str.isspace`
  ascii,    ///< every code point up to U+0020, as in libcudf
};

/// For the functions whose result may outgrow its input, or that look for whitespace.
struct Options {
  /// Whether a result that outgrows 32-bit offsets takes 64-bit ones, or throws OverflowError.
  bool widen = true;
  Whitespace whitespace = Whitespace::unicode;
};

// Case. Mappings are the full ones, so "ß" becomes "SS", and a final "Σ" becomes "ς".

Column to_lower(Column const& input, Options options = {}, Context const& context = {});
Column to_upper(Column const& input, Options options = {}, Context const& context = {});
Column swapcase(Column const& input, Options options = {}, Context const& context = {});

/// The first character in title case and the others in lower case. A new piece starts after
/// each character of `delimiters`.
///
///     capitalize(["ab cD"], " ") == ["Ab Cd"]
Column capitalize(Column const& input, std::optional<std::string> const& delimiters = {},
                  Options options = {}, Context const& context = {});

/// Capitalises each run of cased characters: "they're" becomes "They'Re".
Column title(Column const& input, Options options = {}, Context const& context = {});

/// Boolean. False if nothing is cased.
Column is_title(Column const& input, Context const& context = {});

// Classes and length

/// Sets of characters, as Python's `isdecimal` and so on see them. Combine them with `|`.
enum class CharacterType : std::uint8_t {
  decimal = 1,
  digit = 2,
  numeric = 4,
  alpha = 8,
  space = 16,
  upper = 32,
  lower = 64,
};

constexpr CharacterType operator|(CharacterType a, CharacterType b) {
  return static_cast<CharacterType>(static_cast<int>(a) | static_cast<int>(b));
}

/// Boolean: whether every character that is checked has one of `types`, and some character is.
/// Those with one of `verify` are checked; by default all.
///
///     all_characters_of_type(["a1", "1"], lower, upper | lower) == [true, false]
Column all_characters_of_type(Column const& input, CharacterType types,
                              std::optional<CharacterType> verify = {},
                              Context const& context = {});

enum class Listed : std::uint8_t { keep, remove };

/// Keeps only, or removes, the characters that have one of `types`. `replacement` is written for
/// each character that goes.
Column filter_characters_of_type(Column const& input, CharacterType types, Listed listed,
                                 std::string_view replacement = "", Options options = {},
                                 Context const& context = {});

/// int32
Column count_characters(Column const& input, Context const& context = {});
Column count_bytes(Column const& input, Context const& context = {});

// Finding

/// int32: the position of the first, or last, `target` within [start, stop), or -1. Negative bounds
/// count from the end.
Column find(Column const& input, Text const& target, std::int64_t start = 0,
            std::optional<std::int64_t> stop = {}, Context const& context = {});
Column rfind(Column const& input, Text const& target, std::int64_t start = 0,
             std::optional<std::int64_t> stop = {}, Context const& context = {});

/// Boolean. An empty target is found.
Column contains(Column const& input, Text const& target, Context const& context = {});
Column starts_with(Column const& input, Text const& target, Context const& context = {});
Column ends_with(Column const& input, Text const& target, Context const& context = {});

/// list<int32>: the `find` of each target, in their order.
Column find_multiple(Column const& input, std::vector<std::string> const& targets,
                     Options options = {}, Context const& context = {});

/// Boolean: SQL's LIKE on the whole row. `%` is any run of characters and `_` any one. `escape`,
/// one character, makes the next one plain; a pattern that ends in it throws ValueError.
Column like(Column const& input, Text const& pattern, std::optional<std::string> const& escape = {},
            Context const& context = {});

// Combining and copying

/// One row of all the rows. A null and its separator are skipped, unless `null_as` stands for it.
Column join_strings(Column const& input, std::string_view separator = "",
                    std::optional<std::string> const& null_as = {}, Options options = {},
                    Context const& context = {});

/// What a null among the values of a row does.
enum class Nulls : std::uint8_t {
  propagate,  ///< the row is null
  skip,       ///< it is left out, with its separator
  replace,    ///< `null_as` stands for it
};

struct JoinOptions {
  Nulls nulls = Nulls::propagate;
  /// For `Nulls::replace`, and only for that.
  std::optional<std::string> null_as{};
  bool widen = true;
};

/// Joins the values of each row, from one or more columns of equal length.
Column concatenate(std::span<Column const> columns, Text const& separator = "",
                   JoinOptions const& options = {}, Context const& context = {});

/// Joins the elements of each list, from a list, large_list or fixed_size_list of text.
Column join_list_elements(Column const& lists, Text const& separator = "",
                          JoinOptions const& options = {}, Context const& context = {});

/// A count of zero or less gives "".
std::string repeat_string(std::string_view text, std::int64_t count);
Column repeat_strings(Column const& input, Integer const& count, Options options = {},
                      Context const& context = {});

// Slicing and splitting

/// Python's `row[start:stop:step]`.
Column slice_strings(Column const& input, std::optional<Integer> const& start = {},
                     std::optional<Integer> const& stop = {}, std::int64_t step = 1,
                     Context const& context = {});

/// Columns "before", "separator" and "after", around the first, or last, `separator`. Where there
/// is none, the row is "before", or for `rpartition` "after".
Table partition(Column const& input, std::string_view separator, Context const& context = {});
Table rpartition(Column const& input, std::string_view separator, Context const& context = {});

struct SplitOptions {
  /// Not empty. By default runs of whitespace split, and leave no empty piece.
  std::optional<std::string> separator{};
  /// The most splits in a row; not negative.
  std::optional<std::int64_t> maxsplit{};
  Whitespace whitespace = Whitespace::unicode;
  bool widen = true;
};

/// A list of the pieces of each row, cut from the left or from the right.
///
///     split_record(["a,,b", ""], {","}) == [["a", "", "b"], [""]]
Column split_record(Column const& input, SplitOptions const& options = {},
                    Context const& context = {});
Column rsplit_record(Column const& input, SplitOptions const& options = {},
                     Context const& context = {});

/// The same pieces in columns "0", "1" and so on, at least one. Shorter rows end in nulls.
Table split(Column const& input, SplitOptions const& options = {}, Context const& context = {});
Table rsplit(Column const& input, SplitOptions const& options = {}, Context const& context = {});

// Modifying

enum class Side : std::uint8_t { left, right, both };

/// Adds the one character `fill` at `side` until a row has `width`: `rjust`, `ljust` or `center`.
Column pad(Column const& input, std::int64_t width, Side side = Side::right,
           std::string_view fill = " ", Options options = {}, Context const& context = {});

/// Pads with zeros on the left, after any sign.
Column zfill(Column const& input, Integer const& width, Options options = {},
             Context const& context = {});

Column reverse(Column const& input, Context const& context = {});

/// Removes any of `characters`, by default whitespace, from `side`.
Column strip(Column const& input, Side side = Side::both,
             std::optional<std::string> const& characters = {}, Options options = {},
             Context const& context = {});

/// Replaces each code point that `mapping` has, or deletes it where that gives nothing.
Column translate(Column const& input, std::map<char32_t, std::optional<char32_t>> const& mapping,
                 Options options = {}, Context const& context = {});

/// As `filter_characters_of_type`, for the code points in inclusive `ranges`.
Column filter_characters(Column const& input,
                         std::vector<std::pair<char32_t, char32_t>> const& ranges,
                         Listed listed = Listed::keep, std::string_view replacement = "",
                         Options options = {}, Context const& context = {});

/// Fills lines of at most `width` characters, at least 1, with the words of a row, joined by one
/// space or one newline. A longer word has a line to itself.
Column wrap(Column const& input, std::int64_t width, Options options = {},
            Context const& context = {});

// Replacing

/// From left to right and without overlap, at most `max_count` times in a row. An empty target is
/// found before each character and at the end.
Column replace(Column const& input, Text const& target, Text const& replacement,
               std::optional<std::int64_t> max_count = {}, Options options = {},
               Context const& context = {});

/// In one pass: the leftmost target wins, and then the one listed first. No target may be empty.
/// There is a replacement for each, or one for all.
Column replace_multiple(Column const& input, std::vector<std::string> const& targets,
                        std::vector<std::string> const& replacements, Options options = {},
                        Context const& context = {});

/// Puts `replacement` in place of `row[start:stop]`, or at `start` if that slice is empty.
Column replace_slice(Column const& input, std::string_view replacement, std::int64_t start = 0,
                     std::optional<std::int64_t> stop = {}, Options options = {},
                     Context const& context = {});

// Crawled text. These two also take binary, large_binary and binary_view.

/// Boolean.
Column is_valid_utf8(Column const& input, Context const& context = {});

/// Text with U+FFFD for each stretch of bad bytes, as Python's `decode(errors="replace")` gives.
Column repair_utf8(Column const& input, Options options = {}, Context const& context = {});

}  // namespace steppe::strings
