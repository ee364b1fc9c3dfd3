#include "aggregate/accumulate.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {

void accumulate_packed(exec::Call const& call, Accumulation const& accumulation) {
  Accumulate<false>::launch(call, accumulation);
}

}  // namespace steppe::aggregate
