// Random text, and the string functions as plain loops over code points.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "steppe/strings.hpp"
#include "support/random.hpp"
#include "unicode/database.hpp"

namespace steppe::test::text {

using Text = std::u32string;
using Texts = std::vector<Text>;
using Bound = std::optional<std::int64_t>;

constexpr std::int64_t no_limit = -1;

std::string utf8(Text const& text);

/// About `bytes` bytes of words. Unless `is_ascii`, they have characters of every width, and the
/// casings that change a length.
Text random_text(Random& random, std::int64_t bytes, bool is_ascii);

bool has(char32_t c, unicode::Property property);

enum class Recasing : std::uint8_t { lower, upper, swap, capitalize, title };

Text recase(Text const& text, Recasing how);
Text capitalize_words(Text const& text);
bool is_title(Text const& text);

/// Whether some character is checked, and all that are pass.
bool all(Text const& text, bool (*passes)(char32_t), bool (*is_checked)(char32_t));

/// Each character gives what `rule` makes of it.
Text rewrite(Text const& text, Text (*rule)(char32_t));

/// Within [start, stop), of which only `stop` may be negative.
std::int64_t find(Text const& text, Text const& target, bool is_last, std::int64_t start = 0,
                  Bound stop = {});
bool like(Text const& text, Text const& pattern);

Text slice(Text const& text, Bound start, Bound stop, std::int64_t step = 1);
Text reversed(Text text);
Text repeat(Text const& text, std::int64_t count);
Text pad(Text const& text, std::int64_t width, strings::Side side, char32_t fill);
Text zfill(Text const& text, std::int64_t width);
/// By default of whitespace.
Text strip(Text const& text, strings::Side side, Text const& characters = {});
Text wrap(Text const& text, std::int64_t width);

/// An empty `separator` stands for runs of whitespace.
Texts split(Text const& text, Text const& separator, std::int64_t limit = no_limit);
Texts rsplit(Text const& text, Text const& separator, std::int64_t limit = no_limit);
Texts partition(Text const& text, Text const& separator, bool is_last);
Text join(Texts const& pieces, Text const& separator);

Text replace(Text const& text, Texts const& targets, Texts const& replacements,
             std::int64_t limit = no_limit);

}  // namespace steppe::test::text
