// Maps each character to others: the core of the case functions and of `translate`.
//
// A character whose result has as many bytes is changed by an XOR, where it lies. If all are like
// that, as in most text, one pass makes the result, which shares the input's offsets.
#pragma once

#include "strings/char_map.hpp"
#include "strings/job.hpp"

namespace steppe::strings {

/// Flags in the XOR of a character's first byte.
enum Change : uint8_t { lowers_sigma = 0x40, resizes = 0x80 };

/// A character whose result has another size.
struct alignas(16) Resized {
  uint32_t character;
  int32_t size;
  uint32_t result[2];
};

struct Recoding {
  CharMap changes;
  Resized const* resized = nullptr;  ///< ascending
  int32_t resized_count = 0;
};

/// What code points become: at most 8 bytes.
using Mapping = std::map<char32_t, std::string>;

struct OwnedRecoding : Recoding {
  Buffer storage[2];

  /// `marks_sigma` sets `lowers_sigma` where that applies.
  OwnedRecoding(exec::Call const& call, Mapping const& mapping, bool marks_sigma);
};

struct Recode {
  Chars chars;
  /// The bits of an XOR's bytes that are not flags.
  uint32_t change_bits;
  Recoding usual;
  /// For the characters that start at `firsts`, if there is such a mask.
  Recoding first{};
  Mask firsts{};
  /// The capital sigmas that become the final form.
  Mask final_sigmas{};
};

struct Recoded {
  Buffer bytes;
  /// The flags that any character had. With `resizes` the bytes are of no use.
  uint32_t changes;
};

/// One launch. Waits for the flags, unless there is no room for any.
Recoded recode_in_place(Job const& job, Recode const& recode);

/// For any recoding.
Column recode_resizing(Job& job, Recode const& recode);

/// Applies the XOR, and then removes the `dropped` bytes.
Column recode_dropping(Job& job, Recode const& recode, Marks dropped);

}  // namespace steppe::strings
