// Integers in decimal and hexadecimal, IPv4 addresses, and booleans.
#include "convert/parse.hpp"
#include "convert/print.hpp"
#include "exec/launch.hpp"

namespace steppe::convert {
namespace {

/// All the bits of an integer type.
uint64_t ones_of(Job const& job, Type const& type) {
  if (!type.is_integer()) {
    job.call.fail<TypeError>("type must be an integer type, not ", type.to_string());
  }
  return ~uint64_t{0} >> (64 - 8 * type.byte_width());
}

struct ParseInteger {
  uint64_t most;
  uint64_t most_below_zero;

  ParseInteger(Job const& job, Type const& type)
      : most(ones_of(job, type) >> (type.is_signed_integer() ? 1 : 0)),
        most_below_zero(type.is_signed_integer() ? most + 1 : 0) {}

  template <class Text>
  STEPPE_PORTABLE Parsed<uint64_t> operator()(Text const& text) const {
    int at = 0;
    bool const is_negative = read_sign(text, at);
    uint64_t value = 0;
    if (text.digits_end(at) != text.size || !read_natural(text, at, text.size, value)) return {};
    return good_if(value <= (is_negative ? most_below_zero : most), negated_if(is_negative, value));
  }
};

struct PrintInteger : Values {
  struct Item {
    int size;
    int is_negative;
    uint64_t magnitude;
  };

  static int most_bytes() { return 20; }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    int64_t const value = values[row];
    bool const is_negative = value < 0 && values.is_signed;
    auto const magnitude = negated_if<uint64_t>(is_negative, value);
    return {is_negative + digit_count(magnitude), is_negative, magnitude};
  }

  template <class Pen>
  STEPPE_PORTABLE void write(Item item, Pen& pen) const {
    pen.put_minus_if(item.is_negative);
    pen.put_digits(item.magnitude, item.size - item.is_negative);
  }
};

struct ParseHex {
  uint64_t most;

  template <class Text>
  STEPPE_PORTABLE Parsed<uint64_t> operator()(Text const& text) const {
    int at = text[0] == '0' && (text[1] | 0x20) == 'x' ? 2 : 0;
    if (at == text.size) return {};
    if (text.size - at > 16) at = text.zeros_end(at);
    if (text.size - at > 16) return {};
    uint64_t value = 0;
    uint32_t faults = 0;
    STEPPE_NO_UNROLL
    for (int count = 0; at < text.size; at += count) {
      count = lesser(text.size - at, 4);
      auto const word = static_cast<uint32_t>(text.eight(at));
      faults |= (~hex_flags(word) & in_each_byte(0x80)) << (32 - 8 * count);
      uint32_t const pairs = (hex_values(word) << (32 - 8 * count)) * (16 << 8 | 1) >> 8;
      value = value << 4 * count | (pairs & 0xff) << 8 | (pairs >> 16 & 0xff);
    }
    return good_if(faults == 0 && value <= most, value);
  }
};

struct PrintHex : Values {
  struct Item {
    int size;
    uint64_t bits;
  };

  uint64_t ones;

  static int most_bytes() { return 16; }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    uint64_t const bits = values[row] & ones;
    return {2 * ((exec::bit_width(bits | 1) + 7) >> 3), bits};
  }

  template <class Pen>
  STEPPE_PORTABLE void write(Item item, Pen& pen) const {
    auto const of_two = [](uint32_t two) -> uint64_t {
      uint32_t const apart = (two >> 8 & 0xff) | (two & 0xff) << 16;
      return hex_digits((apart >> 4 | apart << 8) & in_each_byte(15));
    };
    auto const put = [&](uint32_t four, int count) {
      pen.put((of_two(four >> 16) | of_two(four) << 32) >> (64 - 8 * count), count);
    };
    if (item.size > 8) put(item.bits >> 32, item.size - 8);
    put(static_cast<uint32_t>(item.bits), lesser(item.size, 8));
  }
};

struct ParseAddress {
  template <class Text>
  STEPPE_PORTABLE Parsed<uint64_t> operator()(Text const& text) const {
    uint64_t address = 0;
    int at = 0;
    STEPPE_UNROLL
    for (int field = 0; field < 4; ++field) {
      int const end = text.digits_end(at);
      int const count = end - at;
      if (count < 1 || count > 3 || (field < 3 ? text[end] != '.' : end != text.size)) return {};
      auto const word = static_cast<uint32_t>(text.eight(at));
      uint32_t const value = value_of_four(word, count);
      if (value > 255 || ((word & 255) == '0' && count > 1)) return {};
      address = address << 8 | value;
      if (field < 3) at = end + 1;
    }
    return good_if(true, address);
  }
};

struct PrintAddress : Values {
  struct Item {
    int size;
    uint32_t address;
  };

  static int most_bytes() { return 15; }

  STEPPE_PORTABLE static int digits_of(uint32_t field) { return 1 + (field > 9) + (field > 99); }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    Item item{3, exec::load(static_cast<uint32_t const*>(values.data) + row)};
    STEPPE_UNROLL
    for (int i = 0; i < 4; ++i) item.size += digits_of(item.address >> 8 * i & 255);
    return item;
  }

  template <class Pen>
  STEPPE_PORTABLE void write(Item item, Pen& pen) const {
    STEPPE_UNROLL
    for (int i = 3; i >= 0; --i) {
      uint32_t const field = item.address >> 8 * i & 255;
      int const count = digits_of(field);
      uint32_t const digits = four_digits(field) >> 8 | (i > 0 ? '.' << 24 : 0);
      pen.put(digits >> (24 - 8 * count), count + (i > 0 ? 1 : 0));
    }
  }
};

/// The words for false and for true.
struct Words {
  static constexpr int longest = 64;

  int sizes[2];
  uint64_t eights[2][longest / 8]{};

  Words(Job const& job, std::string_view true_word, std::string_view false_word) {
    for (int value = 0; value < 2; ++value) {
      std::string_view const word = value == 0 ? false_word : true_word;
      char const* const name = value == 0 ? "the word for false" : "the word for true";
      job.expect(word.size() <= longest, name, " has over ", +longest, " bytes");
      job.check_utf8(name, word);
      sizes[value] = static_cast<int>(word.size());
      word.copy(reinterpret_cast<char*>(eights[value]), longest);
    }
  }
};

struct ParseBoolean {
  Words words;

  template <class Text>
  STEPPE_PORTABLE Parsed<uint64_t> operator()(Text const& text) const {
    if (text.size > Words::longest) return {};
    uint64_t unlike_false = text.size ^ words.sizes[0];
    uint64_t unlike_true = text.size ^ words.sizes[1];
    STEPPE_NO_UNROLL
    for (int i = 0; 8 * i < text.size; ++i) {
      uint64_t const bytes = first_bytes(text.eight(8 * i), lesser(text.size - 8 * i, 8));
      unlike_false |= bytes ^ words.eights[0][i];
      unlike_true |= bytes ^ words.eights[1][i];
    }
    return good_if(lesser(unlike_false, unlike_true) == 0, uint64_t{unlike_true == 0});
  }
};

struct PrintBoolean {
  struct Item {
    int size;
    int value;
  };

  Bitmap bits;
  Words words;

  [[nodiscard]] int most_bytes() const { return std::max(words.sizes[0], words.sizes[1]); }

  [[nodiscard]] STEPPE_PORTABLE Item item(int64_t row) const {
    int const value = bits[static_cast<uint64_t>(row)] ? 1 : 0;
    return {words.sizes[value], value};
  }

  template <class Pen>
  STEPPE_PORTABLE void write(Item item, Pen& pen) const {
    STEPPE_NO_UNROLL
    for (int i = 0; 8 * i < item.size; ++i) {
      pen.put(words.eights[item.value][i], lesser(item.size - 8 * i, 8));
    }
  }
};

}  // namespace

Column to_integers(Column const& input, Type const& type, OnError on_error,
                   Context const& context) {
  Job job("to_integers", input, context);
  return parse(job, ParseInteger(job, type), type, on_error, "a valid " + type.to_string());
}

Column is_integer(Column const& input, Type const& type, Context const& context) {
  Job job("is_integer", input, context);
  return can_parse(job, ParseInteger(job, type));
}

Column from_integers(Column const& input, PrintOptions options, Context const& context) {
  PrintJob job("from_integers", input, options, context);
  job.expect_input(input.type().is_integer(), "integers");
  return print(job, PrintInteger{{Integers::values_of(input)}});
}

Column hex_to_integers(Column const& input, Type const& type, OnError on_error,
                       Context const& context) {
  Job job("hex_to_integers", input, context);
  return parse(job, ParseHex{ones_of(job, type)}, type, on_error,
               "a hexadecimal " + type.to_string());
}

Column is_hex(Column const& input, Type const& type, Context const& context) {
  Job job("is_hex", input, context);
  return can_parse(job, ParseHex{ones_of(job, type)});
}

Column integers_to_hex(Column const& input, PrintOptions options, Context const& context) {
  PrintJob job("integers_to_hex", input, options, context);
  job.expect_input(input.type().is_integer(), "integers");
  return print(job, PrintHex{{Integers::values_of(input)}, ones_of(job, input.type())});
}

Column ipv4_to_integers(Column const& input, OnError on_error, Context const& context) {
  Job job("ipv4_to_integers", input, context);
  return parse(job, ParseAddress{}, TypeId::uint32, on_error, "an IPv4 address");
}

Column is_ipv4(Column const& input, Context const& context) {
  Job job("is_ipv4", input, context);
  return can_parse(job, ParseAddress{});
}

Column integers_to_ipv4(Column const& input, PrintOptions options, Context const& context) {
  PrintJob job("integers_to_ipv4", input, options, context);
  job.expect_input(input.type().id() == TypeId::uint32, "uint32");
  return print(job, PrintAddress{{Integers::values_of(input)}});
}

Column to_booleans(Column const& input, std::string_view true_word, std::string_view false_word,
                   OnError on_error, Context const& context) {
  Job job("to_booleans", input, context);
  Words const words(job, true_word, false_word);
  job.expect(true_word != false_word, "the words for true and false must differ");
  return parse(job, ParseBoolean{words}, TypeId::boolean, on_error,
               '"' + std::string(true_word) + "\" or \"" + std::string(false_word) + '"');
}

Column from_booleans(Column const& input, std::string_view true_word, std::string_view false_word,
                     PrintOptions options, Context const& context) {
  PrintJob job("from_booleans", input, options, context);
  job.expect_input(input.type().id() == TypeId::boolean, "booleans");
  return print(job, PrintBoolean{Bitmap::of(input.data().values, input.data().row_offset),
                                 Words(job, true_word, false_word)});
}

}  // namespace steppe::convert
