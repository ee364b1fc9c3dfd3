// Where a column's own node comes from.
//
// A call on a wide table makes and drops thousands of them. malloc keeps only seven spare blocks of
// a size at hand, and would be a third of such a call's time.
#include <new>
#include <utility>

#include "exec/portable.hpp"
#include "steppe/column.hpp"

namespace steppe {
namespace {

/// About a megabyte for each thread. Test builds keep none, so that the sanitizers see every node.
constexpr int most_spares = tuned(4096, 0);

struct Spare {
  Spare* next;
};

/// It has no destructor, so that a column which outlives its thread's other state may still ask it.
struct Spares {
  Spare* first = nullptr;
  int room = 0;
  bool is_opened = false;
};

thread_local Spares spares;

/// Lets the thread keep spares for as long as it lives.
struct Opening {
  Opening() { spares = {nullptr, most_spares, true}; }
  Opening(Opening const&) = delete;
  Opening& operator=(Opening const&) = delete;

  ~Opening() {
    spares.room = 0;
    while (Spare* const spare = spares.first) {
      spares.first = spare->next;
      ::operator delete(spare);
    }
  }
};

/// For `allocate_shared` of one type, whose blocks therefore all have one size.
template <class T>
struct Recycling {
  using value_type = T;

  Recycling() = default;
  template <class Other>
  explicit Recycling(Recycling<Other> /*other*/) {}
  bool operator==(Recycling const&) const = default;

  T* allocate(std::size_t /*one*/) {
    Spares& mine = spares;
    if (mine.first != nullptr) {
      ++mine.room;
      return reinterpret_cast<T*>(std::exchange(mine.first, mine.first->next));
    }
    if (!mine.is_opened) {
      thread_local Opening const opening;
    }
    return static_cast<T*>(::operator new(sizeof(T)));
  }

  void deallocate(T* block, std::size_t /*one*/) {
    Spares& mine = spares;
    if (mine.room == 0) return ::operator delete(block);
    --mine.room;
    mine.first = new (block) Spare{mine.first};
  }
};

}  // namespace

Column Column::unchecked(ColumnData&& data) {
  return Column(std::allocate_shared<Node>(Recycling<Node>{}, std::move(data)));
}

}  // namespace steppe
