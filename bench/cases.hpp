// A benchmark case, and the topics that supply them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "steppe/table.hpp"

namespace bench {

/// A case with its inputs on the device.
struct Prepared {
  /// One call through the public API.
  std::function<steppe::Table()> run;
  /// Throws unless the result is right.
  std::function<void(steppe::Table const&)> check;
  /// The fewest bytes that any implementation must read and write for this result.
  std::function<std::int64_t(steppe::Table const&)> traffic;
};

struct Case {
  std::string op;
  std::string shape;
  std::function<Prepared(steppe::Context const&)> prepare;
};

void add_select_cases(std::vector<Case>& cases);
void add_string_cases(std::vector<Case>& cases);
void add_regex_cases(std::vector<Case>& cases);
void add_token_cases(std::vector<Case>& cases);
void add_tokenizer_cases(std::vector<Case>& cases);
void add_convert_cases(std::vector<Case>& cases);
void add_group_by_cases(std::vector<Case>& cases);
void add_tdigest_cases(std::vector<Case>& cases);
void add_compute_cases(std::vector<Case>& cases);
void add_transfer_cases(std::vector<Case>& cases);

}  // namespace bench
