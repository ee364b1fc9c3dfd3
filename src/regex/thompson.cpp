#include "regex/thompson.hpp"

#include <unordered_map>

#include "regex/limits.hpp"

namespace steppe::regex {
namespace {

using Op = Instruction::Op;

/// Builds from the end of the pattern to its start, so each part knows what follows it, and
/// alternatives that end alike share their ends.
class NfaBuilder {
 public:
  Thompson build(Term const& root) && {
    int const end = add(Op::tag, 1, add(Op::match, 0, 0));
    int const start = add(Op::tag, 0, compile(root, end).start);
    return {std::move(instructions_), start};
  }

 private:
  struct Part {
    int start;
    bool may_be_empty;
  };

  int add(Op op, int value, int next) {
    instructions_.push_back({op, value, next, byte_offset_});
    return static_cast<int>(instructions_.size()) - 1;
  }

  int share(Op op, int value, int next) {
    auto const key = int64_t{next} << 32 | value << 1 | (op == Op::character);
    auto const [known, is_new] = shared_.try_emplace(key);
    if (is_new) known->second = add(op, value, next);
    return known->second;
  }

  Part compile(Term const& term, int next) {
    if (repeat_depth_ == 0) byte_offset_ = term.byte_offset;
    terms_.spend(1, byte_offset_);
    switch (term.kind) {
      case Term::Kind::character:
        return {share(Op::character, term.value, next), false};
      case Term::Kind::assertion:
        return {share(Op::assertion, term.value, next), true};
      case Term::Kind::sequence:
        return sequence(term, next);
      case Term::Kind::choice:
        return choice(term, next);
      case Term::Kind::group: {
        int const slot = 2 * term.value;
        Part const body = compile(term.parts[0], add(Op::tag, slot + 1, next));
        return {add(Op::tag, slot, body.start), body.may_be_empty};
      }
      default: {
        ++repeat_depth_;
        Part const whole = repeat(term, next);
        --repeat_depth_;
        return whole;
      }
    }
  }

  Part then(Term const& term, Part rest) {
    Part const first = compile(term, rest.start);
    return {first.start, first.may_be_empty && rest.may_be_empty};
  }

  Part sequence(Term const& term, int next) {
    Part whole{next, true};
    for (auto i = term.parts.size(); i-- > 0;) whole = then(term.parts[i], whole);
    return whole;
  }

  Part choice(Term const& term, int next) {
    Part whole = compile(term.parts.back(), next);
    for (auto part = term.parts.rbegin() + 1; part != term.parts.rend(); ++part) {
      Part const first = compile(*part, next);
      whole = {add(Op::fork, whole.start, first.start), first.may_be_empty || whole.may_be_empty};
    }
    return whole;
  }

  Part repeat(Term const& term, int next) {
    Term const& body = term.parts[0];
    auto const aim = [&](int fork, int again) {
      instructions_[fork].next = term.is_greedy ? again : next;
      instructions_[fork].value = term.is_greedy ? next : again;
      return fork;
    };
    Part whole{next, true};
    int required = term.min_count;
    if (term.max_count == Term::unbounded) {
      int const loop = add(Op::fork, 0, 0);
      whole = compile(body, loop);
      aim(loop, whole.start);
      // An empty pass leads back to `loop`, which is never entered twice at one place. Entered
      // first, it would cut that pass off, so there `x*` is `(?:x+)?`, as in RE2 and Rust.
      if (required-- == 0) {
        whole = {whole.may_be_empty ? aim(add(Op::fork, 0, 0), whole.start) : loop, true};
      }
    }
    for (int count = term.min_count; count < term.max_count; ++count) {
      int const again = compile(body, whole.start).start;
      whole.start = aim(add(Op::fork, 0, 0), again);
    }
    for (; required > 0; --required) whole = then(body, whole);
    return whole;
  }

  std::vector<Instruction> instructions_;
  std::unordered_map<int64_t, int> shared_;
  Budget terms_{max_terms, "terms, with repeats written out,"};
  /// An error points at the outermost repeat, which is what multiplies the rest.
  int repeat_depth_ = 0;
  int byte_offset_ = 0;
};

}  // namespace

Thompson make_thompson(Term const& root) { return NfaBuilder().build(root); }

}  // namespace steppe::regex
