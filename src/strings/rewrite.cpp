#include "strings/rewrite.hpp"

#include "exec/launch.hpp"

namespace steppe::strings {

Column replace_hits(Job& job, Marks hits, int32_t length, std::string_view replacement) {
  SameBytes const bytes{job.chars};
  if (replacement.empty()) return rewrite(job, Removal{job.chars, hits, length}, bytes);
  return rewrite(job, Replacement{job.chars, hits, length, job.literal(replacement)}, bytes);
}

Buffer remaining_bytes(Job const& job, Removal const& edit, int64_t size) {
  return rewrite_bytes(job, edit, SameBytes{job.chars}, size);
}

}  // namespace steppe::strings
