// The aggregations that go through t-digests.
#pragma once

#include "aggregate/recipe.hpp"
#include "tdigest/engine.hpp"

namespace steppe::aggregate {

/// A Pass only counts the points of each group and tells each row its group. The digests are made
/// afterwards, and are their own state.
class Digesting {
 public:
  /// Makes its requests of `pass`. Refers to `source`.
  Digesting(Pass& pass, Source const& source);

  /// The result or the state.
  Column finish(Folded const& folded, bool gives_state) &&;

 private:
  exec::Call& call_;
  Spec const& spec_;
  digest::OwnedPoints points_;
  std::optional<digest::Merge> merge_;
  /// The update that counts points.
  int sizes_;
};

}  // namespace steppe::aggregate
