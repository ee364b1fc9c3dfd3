// Compiles a list of merges into what merge_search.hpp reads.
#pragma once

#include "steppe/tokenizers.hpp"
#include "text/merge_search.hpp"

namespace steppe::text::model {

/// Which bytes follow one another in some token. No merge joins any others, so text may be cut
/// between them. The letters that follow each byte lie in a bank of their own.
struct Junctions {
  uint32_t words[2048];

  STEPPE_PORTABLE static int word_of(uint32_t first, uint32_t second) {
    return static_cast<int>(second / 32 * 256 + first);
  }
};

struct MergeTables {
  /// As for BpeTokenizer, but a byte that is no token becomes one with no id. The Lexicon also gets
  /// `others`.
  MergeTables(std::string_view owner, std::vector<std::string> const& tokens,
              std::optional<MergeList> const& merges, bool ignores_merges,
              std::vector<Entry> others = {});

  /// `pieces` are the starts of the split rule's.
  [[nodiscard]] Merging on(exec::Call& call, Mask pieces) const {
    return {{trie.on(call), ranks.on(call), symbols.on(call), phases.on(call)},
            lexicon.on(call),
            has_conditional_tokens ? pieces : Mask{}};
  }

  OwnedLexicon lexicon;
  OwnedTrie trie;
  OwnedHashTable ranks;
  Resident<Symbol> symbols;
  Resident<Phase> phases;
  Resident<Junctions> junctions;
  bool has_conditional_tokens = false;
};

}  // namespace steppe::text::model
