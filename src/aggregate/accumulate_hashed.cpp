#include "aggregate/accumulate.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {

void accumulate_hashed(exec::Call const& call, Accumulation const& accumulation) {
  launch_accumulate<true>(call, accumulation);
}

}  // namespace steppe::aggregate
