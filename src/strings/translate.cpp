#include <algorithm>

#include "strings/recode.hpp"
#include "strings/sets.hpp"

namespace steppe::strings {
namespace {

/// Where nothing grows, a character's first bytes become its result and the others go.
Column shrink(Job& job, Mapping const& mapping) {
  CharValues changes;
  CharValues dropped;
  bool drops = false;
  for (auto const& [code, result] : mapping) {
    std::string const character = unicode::encode(code);
    uint32_t const kept = exec::low_bits(8 * static_cast<int>(result.size()));
    changes.set(code, (unicode::first_bytes(character) ^ unicode::first_bytes(result)) & kept);
    dropped.set(code, exec::in_each_byte(1) & ~kept);
    drops |= result.size() < character.size();
  }
  Owned<CharMap> const map = changes.upload(job.call);
  Recode const recode{job.chars, {map}};
  if (!drops) return job.text_in_same_rows(recode_in_place(job, recode).bytes);
  return recode_dropping(
      job, recode, bytes_of(job.call, job.chars, {dropped.upload(job.call), 1}, Chosen::members));
}

}  // namespace

Column translate(Column const& input, std::map<char32_t, std::optional<char32_t>> const& mapping,
                 Options options, Context const& context) {
  Job job("translate", input, context, options.widen);
  Mapping results;
  bool grows = false;
  for (auto const& [from, to] : mapping) {
    for (char32_t const code : {from, to.value_or(from)}) {
      job.expect(unicode::is_scalar_value(code), "mapping has U+", std::hex, std::uppercase,
                 uint32_t{code}, ", which is a surrogate or past U+10FFFF");
    }
    results[from] = to ? unicode::encode(*to) : "";
    grows |= results[from].size() > unicode::encode(from).size();
  }
  return job.for_each_row([&] {
    if (!grows) return shrink(job, results);
    return recode_with_specials(job, {job.chars, OwnedRecoding(job.call, results, false)});
  });
}

}  // namespace steppe::strings
