#include "exec/device_code.hpp"

#include <algorithm>
#include <array>

#include "steppe/abi/arrow.hpp"

namespace steppe::exec {
namespace {

struct MemoryKind {
  int32_t device_type;
  Backend backend;
};

// A back end's own kind comes first.
constexpr auto kinds = std::to_array<MemoryKind>({
    {ARROW_DEVICE_CPU, Backend::cpu},
    {ARROW_DEVICE_CUDA, Backend::cuda},
    {ARROW_DEVICE_EXT_DEV, Backend::emulated},
    {ARROW_DEVICE_CUDA_HOST, Backend::cpu},
    {ARROW_DEVICE_CUDA_MANAGED, Backend::cuda},
});

}  // namespace

int32_t device_type_of(Backend backend) {
  return std::ranges::find(kinds, backend, &MemoryKind::backend)->device_type;
}

std::optional<Backend> backend_of(int32_t device_type) {
  auto const kind = std::ranges::find(kinds, device_type, &MemoryKind::device_type);
  return kind == kinds.end() ? std::nullopt : std::optional(kind->backend);
}

}  // namespace steppe::exec
