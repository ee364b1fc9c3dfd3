// What other layers share with find_multiple and replace_multiple.
#pragma once

#include "strings/job.hpp"

namespace steppe::strings {

/// Checks that `texts` are UTF-8, and 64 MiB at most.
void check_all(Job const& job, std::string_view name, std::vector<std::string> const& texts);

/// Checks both lists: no target is empty, and there is one replacement for each or one for all.
void check_replacements(Job const& job, std::vector<std::string> const& targets,
                        std::vector<std::string> const& replacements);

/// A single text stands for all rows.
Texts upload_texts(Job& job, std::vector<std::string> const& texts);

/// The bytes that `replace_multiple` would leave alone.
Owned<Marks> bytes_outside(Job& job, std::vector<std::string> const& targets);

/// Where the same targets are. Both masks are unset if there is none.
struct Occurrences {
  Owned<Mask> firsts;
  Owned<Mask> bytes;
};

Occurrences find_targets(Job& job, std::vector<std::string> const& targets);

}  // namespace steppe::strings
