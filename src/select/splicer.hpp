// Fills any number of new buffers from any number of pieces of old ones, in one launch.
//
// A piece is copied as bytes or bits, or is recoded on the way, as offsets must be:
//
//     offsets 0 2 5 and 7 8 11   ->   0 2 5, then 8 11 moved by -2   ->   0 2 5 6 9
//
// Results are cut into chunks of equal size, and a warp writes the part of one chunk that comes
// from one piece. Two huge pieces and ten thousand small ones thus keep the device equally busy.
//
// Cost: each byte is read and written once; one launch, no wait, and 96 bytes of scratch a piece.
#pragma once

#include <limits>
#include <vector>

#include "column/access.hpp"
#include "column/bitmap.hpp"

namespace steppe::select {

/// What happens to an integer on its way: `clamp(value + shift, least, most)`, and then, if there
/// is a table, a look-up. The clamp tames whatever lies beneath a null.
struct Recoding {
  static constexpr int64_t no_table = -1;

  int64_t shift = 0;
  int64_t least = 0;
  int64_t most = std::numeric_limits<int64_t>::max();
  int64_t table = no_table;  ///< from `Splicer::add_table`
};

/// One piece of one result, as the kernel sees it.
struct Splice {
  enum class Kind : uint8_t { zero, bytes, bits, offsets, recoded, union_offsets, views };

  Kind kind;
  int8_t first_bit = 0;   ///< of `from`
  uint8_t item_bits = 0;  ///< in the result
  bool ends_result = false;
  Integers from{};
  int8_t const* type_codes = nullptr;
  Recoding recoding{};
  std::byte* result = nullptr;
  int64_t begin = 0;  ///< in items of the result
  int64_t end = 0;
  int64_t first_chunk = 0;
};

class Splicer {
 public:
  /// Makes room for this many appends, as growing would cost more than making them.
  void reserve(std::size_t count) { splices_.reserve(count); }

  /// Directs the appends that follow to `result`, which stays where it is until `run` has set it.
  /// Its items are `item_bits` wide: 1 for bits, 8 for bytes, or those of an integer or a view.
  void start(Buffer& result, int item_bits);

  void append_bytes(void const* from, int64_t byte_count);
  void append_bits(Bitmap from, int64_t count);
  void append_zero();

  /// Adds `shift` to each.
  void append_offsets(Integers from, int64_t count, int64_t shift);
  void append_recoded(Integers from, int64_t count, Recoding recoding);

  /// Adds to each offset the entry of `shifts`, a table, for the type code of its row.
  void append_union_offsets(Integers from, int8_t const* type_codes, int64_t count, int64_t shifts);

  /// Adds `buffer_shift` to the buffer number of each view that has one.
  void append_views(void const* from, int64_t count, int64_t buffer_shift);

  /// Keeps `entries` for the kernel to look up, and returns the table's name.
  int64_t add_table(std::span<int64_t const> entries);

  /// Allocates the results and enqueues the launch that fills them. Call it once.
  void run(exec::Call const& call);

 private:
  struct Result {
    Buffer* buffer;
    int item_bits;
    int64_t item_count = 0;
    int64_t splice_count = 0;
  };

  void append(Splice splice, int64_t count);

  std::vector<Result> results_;
  std::vector<Splice> splices_;
  std::vector<int64_t> tables_;
  int64_t chunk_count_ = 0;
};

}  // namespace steppe::select
