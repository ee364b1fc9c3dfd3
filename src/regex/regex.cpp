#include "steppe/regex.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "regex/program.hpp"

namespace steppe::strings {
namespace {

using Compiled = std::shared_ptr<regex::Program const>;

/// The programs that were asked for last.
class Cache {
 public:
  Compiled find(std::string_view pattern, RegexFlags flags) {
    std::scoped_lock const lock(mutex_);
    auto const found = std::ranges::find_if(programs_, [&](Compiled const& program) {
      return program->flags == flags && program->pattern == pattern;
    });
    if (found == programs_.end()) return nullptr;
    programs_.splice(programs_.begin(), programs_, found);
    return programs_.front();
  }

  void add(Compiled const& program) {
    std::scoped_lock const lock(mutex_);
    programs_.push_front(program);
    bytes_ += bytes_of(program);
    while (programs_.size() > max_programs || bytes_ > max_bytes) {
      bytes_ -= bytes_of(programs_.back());
      programs_.pop_back();
    }
  }

 private:
  static constexpr std::size_t max_programs = 128;
  static constexpr std::size_t max_bytes = 64 << 20;

  static std::size_t bytes_of(Compiled const& program) {
    return program->pattern.size() + program->image.size() * sizeof(exec::Line);
  }

  std::mutex mutex_;
  std::list<Compiled> programs_;
  std::size_t bytes_ = 0;
};

}  // namespace

Regex::Regex(std::string_view pattern, RegexFlags flags) {
  // Never destroyed, as another thread may still compile while the process ends.
  static Cache& cache = *new Cache;
  program_ = cache.find(pattern, flags);
  if (program_ != nullptr) return;
  program_ = std::make_shared<regex::Program const>(pattern, flags);
  cache.add(program_);
}

Regex Regex::any_of(std::vector<std::string> const& literals, RegexFlags flags) {
  if (literals.empty()) return Regex(R"(\P{Any})", flags);
  std::string pattern;
  for (std::string const& literal : literals) {
    for (char const byte : literal) {
      if (std::string_view(R"(\.+*?()|[]{}^$)").find(byte) != std::string_view::npos)
        pattern += '\\';
      pattern += byte;
    }
    pattern += '|';
  }
  pattern.pop_back();
  return Regex(pattern, flags);
}

std::string const& Regex::pattern() const { return program_->pattern; }
RegexFlags Regex::flags() const { return program_->flags; }
std::vector<std::string> const& Regex::group_names() const { return program_->group_names; }

}  // namespace steppe::strings
