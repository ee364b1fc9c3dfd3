// What a tokeniser does around its model: the added tokens that it finds first, and the special
// tokens and padding that it puts around the ids.
#pragma once

#include <functional>

#include "steppe/tokenizers.hpp"
#include "strings/job.hpp"
#include "text/lexicon.hpp"

namespace steppe::text::model {

using namespace strings;

/// Checks the extra tokens, and gives the added ones for a Lexicon.
std::vector<Entry> added_entries(std::string_view owner, ExtraTokens const& extra);

/// The added tokens that a call looks for.
struct Sought {
  std::vector<std::string> raw;
  std::vector<std::string> normalized;

  Sought(Job const& job, ExtraTokens const& extra, bool allows_special);
};

class Framing {
 public:
  Framing(ExtraTokens const& extra, bool adds_special_tokens);

  /// Each list of `ids`, between the special tokens.
  [[nodiscard]] Column around(Job& job, Column const& ids) const;

  /// Checks `padding`, and then cuts what `encode` returns into windows.
  [[nodiscard]] Table padded(Job& job, Padding padding,
                             std::function<Column()> const& encode) const;

 private:
  std::span<int32_t const> before_;
  std::span<int32_t const> after_;
  int32_t pad_id_;
};

}  // namespace steppe::text::model
