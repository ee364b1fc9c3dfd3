#include "unicode/utf8.hpp"

namespace steppe::unicode {

std::string encode(char32_t code) {
  int const size = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  std::string bytes(size, 0);
  for (int i = size - 1; i > 0; --i, code >>= 6) bytes[i] = static_cast<char>(0x80 | (code & 63));
  bytes[0] = static_cast<char>(size == 1 ? code : 0xff00U >> size | code);
  return bytes;
}

std::optional<std::u32string> decode(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    uint32_t const bytes = first_bytes(text);
    auto const [size, is_valid] = sequence_at(bytes, 4);
    if (!is_valid) return std::nullopt;
    char32_t code = bytes & 0xffU >> size;
    for (int i = 1; i < size; ++i) code = code << 6 | (bytes >> 8 * i & 63);
    codes += code;
    text.remove_prefix(size);
  }
  return codes;
}

uint32_t first_bytes(std::string_view text) {
  uint32_t bytes = 0;
  text.copy(reinterpret_cast<char*>(&bytes), sizeof bytes);
  return bytes;
}

}  // namespace steppe::unicode
