#include "exec/emulated/arena.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <bit>
#include <new>

#include "exec/emulated/chance.hpp"

namespace steppe::exec::emulated {
namespace {

constexpr int64_t address_bytes = int64_t{32} << 30;
constexpr int64_t largest_block_bytes = int64_t{3} << 30;

/// Each block lies in a slot of its own, with at least this much unused on either side.
constexpr int64_t margin_bytes = 64;

/// Released slots of each size rest until there are this many bytes of them, so that a stale
/// pointer rarely finds a new owner.
constexpr int64_t quarantine_bytes = 256 << 10;

int64_t slot_bytes(int64_t bytes) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(bytes + 2 * margin_bytes)));
}

Arena* open_arena = nullptr;

}  // namespace

Arena::Arena()
    : base_(static_cast<std::byte*>(mmap(nullptr, address_bytes, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (base_ == MAP_FAILED) throw std::bad_alloc();
  // Opening and closing visits every page, so there had better be few.
  madvise(base_, address_bytes, MADV_HUGEPAGE);
}

void Arena::open_only(Arena* arena) {
  if (arena == open_arena) return;
  if (open_arena != nullptr) mprotect(open_arena->base_, address_bytes, PROT_NONE);
  if (arena != nullptr) mprotect(arena->base_, address_bytes, PROT_READ | PROT_WRITE);
  open_arena = arena;
}

bool Arena::is_open_at(void const* address) {
  auto const first = reinterpret_cast<std::uintptr_t>(open_arena->base_);
  return reinterpret_cast<std::uintptr_t>(address) - first < address_bytes;
}

void* Arena::reserve(int64_t bytes) {
  if (bytes > largest_block_bytes) return nullptr;
  int64_t const size = slot_bytes(bytes);
  if (auto& spares = released_[size]; std::ssize(spares) * size > quarantine_bytes) {
    void* const memory = spares.front();
    spares.pop_front();
    return memory;
  }
  if (used_bytes_ + size > address_bytes) return nullptr;
  std::byte* const slot = base_ + used_bytes_;
  used_bytes_ += size;
  ASAN_POISON_MEMORY_REGION(slot, size);
  return slot + margin_bytes;
}

void Arena::commit(void* memory, int64_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  scribble(memory, bytes);
}

void Arena::release(void* memory, int64_t bytes) {
  scribble(memory, bytes);
  ASAN_POISON_MEMORY_REGION(memory, bytes);
  released_[slot_bytes(bytes)].push_back(memory);
}

}  // namespace steppe::exec::emulated
