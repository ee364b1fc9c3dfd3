// Times the benchmark's cases through the public C++ API.
//
//     steppe_bench [--device NAME] [--out FILE.csv] [--calls N] [PATTERN...]
//
// A case runs if "operator,shape" matches a PATTERN, a regular expression, from its start. Rows of
// FILE.csv for other cases stay as they are.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>

#include "cases.hpp"

namespace {

/// A device-to-device copy on an H100 moves 256 MiB in 0.188 ms, reading and writing.
constexpr double h100_bytes_per_ms = 2 * 256 * 1024 * 1024 / 0.188;

constexpr double most_ms_for_a_case = 150;
constexpr auto header = "operator,shape,ms,floor_ms,launches,waits,scratch_bytes";

struct Arguments {
  steppe::Device device = steppe::default_device();
  std::string out;
  std::size_t calls = 15;
  std::vector<std::regex> patterns;
};

Arguments parse(std::vector<std::string> const& words) {
  Arguments arguments;
  for (std::size_t i = 0; i < words.size(); ++i) {
    bool const has_value = i + 1 < words.size();
    if (words[i] == "--device" && has_value) {
      arguments.device = steppe::Device::parse(words[++i]);
    } else if (words[i] == "--out" && has_value) {
      arguments.out = words[++i];
    } else if (words[i] == "--calls" && has_value) {
      arguments.calls = std::max(1UL, std::stoul(words[++i]));
    } else if (words[i].starts_with('-')) {
      throw std::invalid_argument(
          "usage: steppe_bench [--device NAME] [--out FILE.csv] [--calls N] [PATTERN...]");
    } else {
      arguments.patterns.emplace_back(words[i]);
    }
  }
  return arguments;
}

/// Wall time to a finished result, its allocation and release included: the median of the calls.
double median_ms(bench::Prepared const& prepared, steppe::Context const& context,
                 std::size_t calls) {
  std::vector<double> times;
  double spent_ms = 0;
  while (times.size() < calls && spent_ms < most_ms_for_a_case) {
    auto const start = std::chrono::steady_clock::now();
    prepared.run();
    context.synchronize();
    times.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
    spent_ms += times.back();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The columns after "operator,shape,". The first call is checked and counted, and not timed.
std::string measure(bench::Case const& it, steppe::Context const& context, std::size_t calls) {
  bench::Prepared const prepared = it.prepare(context);
  context.reset_counters();
  steppe::Counters counters;
  double floor_ms = 0;
  {
    steppe::Table const result = prepared.run();
    counters = context.counters();
    prepared.check(result);
    floor_ms = static_cast<double>(prepared.traffic(result)) / h100_bytes_per_ms;
  }
  std::ostringstream row;
  row << std::fixed << std::setprecision(4) << median_ms(prepared, context, calls) << ','
      << floor_ms << ',' << counters.launches << ',' << counters.waits << ','
      << counters.peak_bytes - counters.live_bytes;
  return row.str();
}

std::map<std::string, std::string> read_rows(std::string const& path) {
  std::map<std::string, std::string> rows;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    auto const second_comma = line.find(',', line.find(',') + 1);
    rows[line.substr(0, second_comma)] = line.substr(second_comma + 1);
  }
  return rows;
}

void run(Arguments const& arguments) {
  std::vector<bench::Case> cases;
  bench::add_select_cases(cases);
  bench::add_string_cases(cases);
  bench::add_regex_cases(cases);
  bench::add_token_cases(cases);
  bench::add_tokenizer_cases(cases);
  bench::add_convert_cases(cases);
  bench::add_group_by_cases(cases);
  bench::add_tdigest_cases(cases);
  bench::add_compute_cases(cases);
  bench::add_transfer_cases(cases);
  auto const name = [](bench::Case const& it) { return it.op + "," + it.shape; };
  auto const is_chosen = [&](bench::Case const& it) {
    return arguments.patterns.empty() ||
           std::ranges::any_of(arguments.patterns, [&](auto const& pattern) {
             return std::regex_search(name(it), pattern, std::regex_constants::match_continuous);
           });
  };
  if (std::ranges::none_of(cases, is_chosen))
    throw std::invalid_argument("no case has such a name");

  steppe::Context const context(arguments.device);
  auto rows = read_rows(arguments.out);
  std::cout << "on " << arguments.device.to_string() << '\n' << header << '\n';
  for (auto const& it : cases) {
    if (!is_chosen(it)) continue;
    std::cout << name(it) << ',' << std::flush;
    std::cout << (rows[name(it)] = measure(it, context, arguments.calls)) << '\n';
  }

  if (arguments.out.empty()) return;
  std::ofstream file(arguments.out);
  file << header << '\n';
  for (auto const& it : cases) {
    if (rows.contains(name(it))) file << name(it) << ',' << rows[name(it)] << '\n';
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + arguments.out);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(parse({argv + 1, argv + argc}));
  } catch (std::exception const& error) {
    std::cerr << "steppe_bench: " << error.what() << '\n';
    return 1;
  }
}
