// Lowering a 64-bit word that other teams lower too.
#pragma once

#include "exec/atomics.hpp"
#include "exec/bits.hpp"

namespace steppe::exec {

/// As `atomic_min` for 32 bits.
STEPPE_PORTABLE void atomic_min(uint64_t* word, uint64_t value) {
  uint64_t seen = peek(word);
#ifdef __CUDA_ARCH__
  if (value < seen) atomicMin(reinterpret_cast<detail::Raw<uint64_t>*>(word), value);
#else
  for (uint64_t held; value < seen && (held = atomic_cas(word, seen, value)) != seen;) seen = held;
#endif
}

}  // namespace steppe::exec
