// Maps each character to others: the core of the case functions and of `translate`.
//
// A character whose result has as many bytes is changed by an XOR, where it lies. If all are like
// that, as in most text, one pass makes the result, which shares the input's offsets.
#pragma once

#include "strings/char_map.hpp"
#include "strings/job.hpp"

namespace steppe::strings {

/// Values that the XOR of a character's first byte has instead, if the result must be looked up:
/// it has another size, or depends on its context. No other XOR has a byte that starts with 01.
enum Change : uint8_t { is_special = 0x40, lowers_sigma = 0x20 };

/// A character that `is_special`.
struct alignas(16) Special {
  uint32_t character;
  int32_t size;
  uint32_t result[2];
};

struct Recoding {
  CharMap changes;
  Special const* specials = nullptr;  ///< ascending
  int32_t special_count = 0;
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
  Recoding usual;
  /// For the characters that start at `firsts`, if there is such a mask.
  Recoding first{};
  Mask firsts{};
  /// The second bytes of the capital sigmas that become the final form. It may be `firsts` too.
  Mask final_sigmas{};
};

struct Recoded {
  Buffer bytes;
  /// The Changes that any character had. With any, the bytes are of no use.
  uint32_t changes;
};

/// One launch. If `usual` has special characters, it waits to learn whether the text has any.
Recoded recode_in_place(Job const& job, Recode const& recode);

/// For any recoding.
Column recode_with_specials(Job& job, Recode const& recode);

/// Applies the XOR, and then removes the `dropped` bytes.
Column recode_dropping(Job& job, Recode const& recode, Marks dropped);

}  // namespace steppe::strings
