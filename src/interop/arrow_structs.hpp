// What import and export share about Arrow's C structs.
#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "steppe/abi/arrow.hpp"
#include "steppe/column.hpp"

namespace steppe::interop {

/// An Arrow struct that is released at the end of its scope, unless it has been taken.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  explicit Owned(Struct* source) : Struct(*source) { source->release = nullptr; }
  Owned(Owned const&) = delete;
  Owned& operator=(Owned const&) = delete;

  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }

  [[nodiscard]] Struct take() {
    Struct const taken = *this;
    this->release = nullptr;
    return taken;
  }
};

/// The release callback of a struct whose private data is a `Parts`.
template <class Parts, class Struct>
void release_parts(Struct* exported) {
  delete static_cast<Parts*>(exported->private_data);
  exported->release = nullptr;
}

/// The children of an exported ArrowSchema or ArrowArray. A consumer may take any of them.
template <class Struct>
class Children {
 public:
  explicit Children(std::size_t count) : structs_(count) {
    for (Struct& child : structs_) pointers_.push_back(&child);
  }

  Struct* operator[](std::size_t i) { return pointers_[i]; }

  /// A dictionary is a child to Steppe, and a member of its own to Arrow.
  void attach_to(Struct& parent, Type const& type) {
    if (type.id() == TypeId::dictionary) {
      parent.dictionary = pointers_.front();
    } else {
      parent.n_children = std::ssize(pointers_);
      parent.children = pointers_.data();
    }
  }

 private:
  std::vector<Owned<Struct>> structs_;
  std::vector<Struct*> pointers_;
};

/// The buffers of an ArrowArray, in its order. Views go on with their data, and then its sizes.
inline std::span<Buffer ColumnData::* const> buffer_order(Layout layout) {
  static constexpr std::array flat{&ColumnData::validity, &ColumnData::values};
  static constexpr std::array ragged{&ColumnData::validity, &ColumnData::offsets,
                                     &ColumnData::values};
  static constexpr std::array tagged{&ColumnData::values, &ColumnData::offsets};
  switch (layout) {
    case Layout::bits:
    case Layout::fixed:
    case Layout::views:
    case Layout::dictionary:
      return flat;
    case Layout::fixed_list:
    case Layout::struct_:
      return std::span(flat).first(1);
    case Layout::bytes:
    case Layout::list_view:
      return ragged;
    case Layout::list:
      return std::span(ragged).first(2);
    case Layout::dense_union:
      return tagged;
    case Layout::sparse_union:
      return std::span(tagged).first(1);
    case Layout::null:
    case Layout::run_end:
      break;
  }
  return {};
}

}  // namespace steppe::interop
