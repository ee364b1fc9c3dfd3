#include "aggregate/accumulate.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {

void accumulate_hashed(exec::Call const& call, Accumulation const& accumulation) {
  Accumulate<true>::launch(call, accumulation);
}

}  // namespace steppe::aggregate
