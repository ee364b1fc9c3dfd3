// How finely to cut work that could be cut at any size.
#pragma once

#include "exec/launch.hpp"

namespace steppe::exec {

/// The teams that keep the call's device busy. Any more only repeat what each does to get started.
inline int64_t enough_teams(Call const& call) {
  return call.device().is_host() ? 8 * call.driver().processor_count() : saturating_tiles;
}

}  // namespace steppe::exec
