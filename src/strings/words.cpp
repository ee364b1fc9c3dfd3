#include "strings/words.hpp"

#include "exec/launch.hpp"
#include "strings/mark.hpp"
#include "strings/sets.hpp"

namespace steppe::strings {
namespace {

struct WordEnds {
  RowFinder rows;
  Mask solid;

  STEPPE_PORTABLE Several<2> operator()(int64_t i) const {
    uint32_t const mine = solid.word(i);
    Several<2> ends{{mine, mine}};
    rows.for_each_part(i, [&](int64_t, Span row, uint32_t part) {
      ends.words[0] &= ~after_solid(solid, i, row, part);
      ends.words[1] &= ~before_solid(solid, i, row, part);
    });
    return ends;
  }
};

}  // namespace

Words::Words(Job& job, Whitespace whitespace)
    : Words(job, bytes_of(job.call, job.chars, set_of(job.call, whitespace), Chosen::others)) {}

Words::Words(Job& job, Owned<Marks> solid_bytes) : solid(std::move(solid_bytes)) {
  auto const ends = mark(job.call, job.chars.end, WordEnds{job.finder(), solid});
  firsts = ends[0];
  lasts = ends[1];
}

}  // namespace steppe::strings
