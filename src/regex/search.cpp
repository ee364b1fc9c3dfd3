#include "regex/search.hpp"

#include "exec/clear.hpp"
#include "exec/launch.hpp"
#include "regex/dfa_passes.hpp"
#include "regex/sweep.hpp"
#include "segments/each.hpp"
#include "strings/edits.hpp"
#include "strings/hits.hpp"
#include "strings/mark.hpp"
#include "strings/results.hpp"

namespace steppe::regex {
namespace {

using exec::writable;

/// The walk's masks, up to where a row's first match past the limit begins.
struct FirstMatches {
  strings::Chars text;
  strings::Mask begins;
  strings::Mask inside;
  /// The same `begins`. These are null if there is no limit.
  strings::Marks ranks{};
  strings::RowFinder rows{};
  int32_t limit = 0;

  STEPPE_PORTABLE strings::Several<2> operator()(int64_t chunk) const {
    uint32_t const begun = begins.word(chunk);
    uint32_t kept = text.own(chunk) & (begun | inside.word(chunk));
    if (ranks && kept != 0) {
      rows.for_each_part(chunk, [&](int64_t, strings::Span row, uint32_t bits) {
        kept &= ~bits | strings::before_mark(ranks, chunk, row, bits, strings::From::left, limit);
      });
    }
    return {{begun & kept, inside.word(chunk) & kept}};
  }
};

struct Removed {
  strings::Removal edit;

  STEPPE_PORTABLE uint32_t operator()(int64_t chunk) const {
    return ~edit.step(chunk).kept & edit.chars.own(chunk);
  }
};

struct CountMatches {
  RowMatches matches;

  STEPPE_PORTABLE int64_t operator()(int64_t row) const { return matches.count(matches.rows[row]); }
};

struct PostTotals {
  Matches matches;
  int64_t end;
  int64_t* words;

  STEPPE_PORTABLE void operator()(int64_t /*only*/) const {
    exec::post(words, matches.begins.rank(end));
    exec::post(words + 1, matches.inside.rank(end));
  }
};

/// Walks once more the chunks that have part of a match, which are listed first so that no lane
/// idles.
template <bool IsSmall>
struct FindGroups {
  static constexpr exec::Shape shape{.lanes = tuned(128, 64), .resident_teams = 6};
  static constexpr int tile_chunks = tuned(4096, 8);
  struct Scratch {
    uint16_t chunks[tile_chunks];
    typename Forward<IsSmall>::Staged staged;
  };

  Forward<IsSmall> pass;
  uint32_t const* forward_nodes;
  GroupWriter groups;

  template <class Team>
  STEPPE_PORTABLE void operator()(Team team, int64_t tile, Scratch& scratch) const {
    constexpr int ways = ways_of<Team>;
    Reader const& reader = pass.reader;
    pass.stage(team, scratch.staged);
    // Later tiles go first, so that a group repeated through a long match seldom has to be written.
    int64_t const first =
        (reader.chunk_count() - 1) / tile_chunks * tile_chunks - tile * tile_chunks;
    Matches const& matches = groups.matches;
    int const count = team.template scan<4>(
        static_cast<int>(lesser<int64_t>(tile_chunks, reader.chunk_count() - first)),
        [&](int i) {
          return matches.begins.word(first + i) | matches.inside.word(first + i - 1) >> 31;
        },
        [](int, uint32_t marks) { return int{marks != 0}; },
        [&](int i, uint32_t marks, int before) {
          if (marks != 0) scratch.chunks[before] = static_cast<uint16_t>(i);
        });
    team.sync();
    team.for_each(divide_up(count, ways), [&](int batch) {
      int64_t chunks[ways];
      Step steps[ways];
      for (int w = 0; w < ways; ++w) {
        // To hear of a tag twice does no harm.
        chunks[w] = first + scratch.chunks[lesser(batch * ways + w, count - 1)];
        steps[w] = {exec::load(forward_nodes + chunks[w]), 0, 0};
      }
      pass.walk(scratch.staged, chunks, steps, [&](int w, uint32_t tags, int byte, uint32_t begun) {
        groups.write(reader.tables, chunks[w], tags, byte, begun);
      });
    });
  }
};

/// `act(pass)` for the Pass that suits the DFA.
template <template <bool> class Pass, class Act, class... Members>
void with_pass(Act act, Reader const& reader, Members... members) {
  if (reader.tables.dfa.is_small) return act(Pass<true>{{reader}, members...});
  act(Pass<false>{{reader}, members...});
}

}  // namespace

Column count_matches(strings::Job& job, RowMatches const& matches) {
  return strings::map_to_integers(job, CountMatches{matches});
}

Search::Search(strings::Job& job, Program const& program, Wanted wanted, int32_t limit)
    : job_(job), program_(program), reader_{job.chars, {}, program.tables} {
  if (program.literal && wanted == Wanted::matches) {
    find_literal(*program.literal, limit);
    return;
  }
  if (!job.call.device().is_host()) {
    reader_.tables = program.tables_in(job.keep(job.call.upload(std::span(program.image))).data());
  }
  reader_.row_starts = row_starts_ = job.starts();
  go_backward(wanted);
  if (wanted < Wanted::matches) return;

  Buffer const inside = allocate_trail();
  Buffer const begins = allocate_trail();
  go_forward(wanted, writable<uint32_t>(inside), writable<uint32_t>(begins));
  hits_ = {};
  if (wanted != Wanted::groups) backward_states_ = {};

  FirstMatches rule{job.chars, {begins.data<uint32_t>()}, {inside.data<uint32_t>()}};
  strings::Owned<strings::Marks> ranks;
  if (limit < strings::beyond_any_row) {
    rule.ranks = ranks = strings::ranked(job.call, rule.begins, job.chars.end);
    rule.rows = job.finder();
    rule.limit = limit;
  }
  marks_ = strings::mark(job.call, job.chars.end, rule);
  matches_ = {{marks_[0], marks_[1]}, reader_, job.rows, limit, program.may_match_empty};
}

void Search::find_literal(std::string_view literal, int32_t limit) {
  marks_[0] = strings::disjoint_hits(job_, literal, strings::From::left, limit);
  marks_[1] = strings::mark(job_.call, job_.chars.end,
                            Removed{{job_.chars, marks_[0], static_cast<int32_t>(literal.size())}});
  matches_ = {{marks_[0], marks_[1]}, reader_, job_.rows, limit, false};
}

Buffer Search::allocate_trail() const {
  Buffer trail =
      job_.call.allocate(round_up(reader_.chunk_count(), group_chunks) * int64_t{sizeof(uint32_t)});
  // Only a sweep writes whole words.
  if (reader_.tables.dfa.state_count == 0) exec::clear(job_.call, trail);
  return trail;
}

void Search::go_backward(Wanted wanted) {
  bool const only_at_row_start = wanted == Wanted::match_at_row_start;
  if (reader_.tables.dfa.state_count == 0) sets_.emplace(job_.call, reader_, job_.rows);
  if (sets_ && wanted >= Wanted::matches) return;
  hits_ = allocate_trail();
  if (sets_) return sets_->find_hits(only_at_row_start, writable<uint32_t>(hits_));
  if (wanted >= Wanted::matches) backward_states_ = allocate_trail();
  Trail const trail{writable<uint32_t>(backward_states_), writable<uint32_t>(hits_), nullptr};
  with_pass<Backward>([&](auto const& pass) { run_pass(job_.call, pass, trail); }, reader_,
                      only_at_row_start);
}

void Search::go_forward(Wanted wanted, uint32_t* inside, uint32_t* begins) {
  if (sets_) return sets_->walk(inside, begins);
  if (wanted == Wanted::groups) forward_nodes_ = allocate_trail();
  Trail const trail{writable<uint32_t>(forward_nodes_), inside, begins};
  with_pass<Forward>([&](auto const& pass) { run_pass(job_.call, pass, trail); }, reader_,
                     backward_states_.data<uint32_t>(), hits_.data<uint32_t>());
}

Search::Totals Search::totals() const {
  exec::Mailbox mailbox(job_.call, 2);
  segments::for_each_index(job_.call, 1, PostTotals{matches_, job_.chars.end, mailbox.words()});
  mailbox.wait_for(2);
  return {mailbox[0], mailbox[1]};
}

strings::Owned<Groups> Search::groups(std::span<int const> groups) const {
  int64_t const match_count = totals().matches;
  exec::Call const& call = job_.call;
  auto const count = static_cast<int>(groups.size());
  Buffer const bounds = call.allocate(match_count * count * 2 * int64_t{sizeof(uint64_t)});
  Groups const found{writable<uint64_t>(bounds), match_count, count};
  if (bounds.size() == 0) return {found, bounds};

  std::vector<int32_t> places(program_.group_names.size() + 1, -1);
  for (int place = 0; place < count; ++place) places[groups[place]] = place;
  Buffer const place_of_group = call.upload<int32_t>(places);
  GroupWriter const writer{found, matches_, place_of_group.data<int32_t>()};
  exec::clear(call, bounds);
  if (sets_) {
    sets_->find_groups(writer);
  } else {
    auto const find = [&]<bool IsSmall>(Forward<IsSmall> const& pass) {
      using Kernel = FindGroups<IsSmall>;
      exec::launch(call, pass.grid(divide_up(pass.chunk_count(), Kernel::tile_chunks)),
                   Kernel{pass, forward_nodes_.data<uint32_t>(), writer});
    };
    with_pass<Forward>(find, reader_, backward_states_.data<uint32_t>(), nullptr);
  }
  return {found, bounds};
}

}  // namespace steppe::regex
