#include "aggregate/accumulate.hpp"
#include "exec/launch.hpp"

namespace steppe::aggregate {

void accumulate_packed(exec::Call const& call, Accumulation const& accumulation) {
  launch_accumulate<false>(call, accumulation);
}

}  // namespace steppe::aggregate
