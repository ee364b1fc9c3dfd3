// A format for times, compiled to pieces that travel with a kernel: a field, then a short literal.
//
//     "%Y-%m, week %U"   ->   (Y "-") (m ", we") ("ek ") (U)
#pragma once

#include <algorithm>
#include <map>

#include "convert/text.hpp"
#include "steppe/convert.hpp"
#include "strings/job.hpp"

namespace steppe::convert {

struct Directive {
  enum Kind : uint8_t { none, number, name, fraction, zone };

  char code = 0;
  Kind kind = none;
  uint8_t fewest_digits = 0;  ///< to read
  uint8_t digits = 0;         ///< to print, and the most to read
  /// The range of a number or a name.
  int32_t least = 0;
  int32_t most = 0;
  /// Where its value goes. Two fields with one place cannot both be read.
  int32_t place = 0;
};

struct Piece : Directive {
  uint32_t literal = 0;
  uint32_t literal_mask = 0;
  int32_t literal_size = 0;

  /// Steps over the literal, and returns whether it is there.
  template <class Text>
  STEPPE_PORTABLE bool read_literal(Text const& text, int& at) const {
    bool const is_same = (static_cast<uint32_t>(text.eight(at)) & literal_mask) == literal;
    bool const fits = literal_size <= text.size - at;
    at += fits ? literal_size : 0;
    return is_same && fits;
  }
};

class Format {
 public:
  static constexpr int most_pieces = 64;

  /// Directives that stand for other text.
  using Shorthands = std::map<char, std::string>;

  Format(strings::Job const& job, std::string_view text, std::span<Directive const> fields,
         Shorthands const& shorthands) {
    job.check_utf8("the format", text);
    job.expect(!text.empty(), "the format is empty");
    append(job, text, fields, shorthands);
  }

  [[nodiscard]] STEPPE_PORTABLE bool has(char code) const {
    return (codes_ >> (code - 'A') & 1) != 0;
  }

  [[nodiscard]] STEPPE_PORTABLE Piece const& operator[](int i) const { return pieces_[i]; }
  [[nodiscard]] std::span<Piece> pieces() { return std::span(pieces_).first(size); }

  void check_readable(strings::Job const& job) const {
    std::map<int32_t, char> codes;
    for (Piece const& piece : std::span(pieces_).first(size)) {
      if (piece.kind == Directive::none) continue;
      auto const [earlier, is_new] = codes.emplace(piece.place, piece.code);
      job.expect(is_new, "the format cannot be read, as %", earlier->second, " and %", piece.code,
                 " give the same field");
    }
  }

  int size = 0;

 private:
  void append(strings::Job const& job, std::string_view text, std::span<Directive const> fields,
              Shorthands const& shorthands) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] != '%' || text.substr(i, 2) == "%%") {
        append_byte(job, text[i] == '%' ? text[++i] : text[i]);
        continue;
      }
      job.expect(++i < text.size(), "the format ends with a lone %");
      bool const has_digits = text[i] >= '1' && text[i] <= '9' && text.substr(i + 1, 1) == "f";
      int const digits = has_digits ? text[i++] - '0' : 0;
      if (shorthands.contains(text[i])) {
        append(job, shorthands.at(text[i]), fields, {});
        continue;
      }
      auto const field = std::ranges::find(fields, text[i], &Directive::code);
      job.expect(field != fields.end(), "the format has %", character_at(text, i),
                 ", which this function does not take");
      Piece& piece = add(job) = {*field};
      if (has_digits) piece.digits = digits;
      codes_ |= uint64_t{1} << (piece.code - 'A');
    }
  }

  static std::string_view character_at(std::string_view text, std::size_t i) {
    return text.substr(i, std::max(std::countl_one(static_cast<uint8_t>(text[i])), 1));
  }

  void append_byte(strings::Job const& job, uint8_t byte) {
    Piece& piece = size == 0 || pieces_[size - 1].literal_size == 4 ? add(job) : pieces_[size - 1];
    piece.literal |= uint32_t{byte} << 8 * piece.literal_size;
    piece.literal_mask = exec::low_bits(8 * ++piece.literal_size);
  }

  Piece& add(strings::Job const& job) {
    job.expect(size < most_pieces, "the format is too long");
    return pieces_[size++];
  }

  uint64_t codes_ = 0;
  Piece pieces_[most_pieces];
};

/// Days are read as seconds.
inline TimeUnit time_unit(Unit unit) {
  return unit == Unit::day ? TimeUnit::second : static_cast<TimeUnit>(unit);
}

/// A unit of a second or less.
struct Clock {
  uint32_t digits;  ///< of its fraction of a second
  uint32_t per_second;

  explicit Clock(TimeUnit unit)
      : digits(3 * static_cast<int>(unit)), per_second(power_of_ten(digits)) {}

  /// Each divisor is a constant, which costs only a multiplication.
  [[nodiscard]] STEPPE_PORTABLE uint64_t seconds_in(uint64_t ticks) const {
    if (digits == 0) return ticks;
    if (digits == 3) return ticks / 1'000;
    return digits == 6 ? ticks / 1'000'000 : ticks / 1'000'000'000;
  }

  /// The ticks in the `count` digits of a fraction at `at`, rounded down.
  template <class Text>
  [[nodiscard]] STEPPE_PORTABLE uint32_t ticks_in(Text const& text, int at, int count) const {
    int const used = lesser<int>(count, digits);
    return static_cast<uint32_t>(text.number(at + used, used) * power_of_ten(digits - used));
  }
};

}  // namespace steppe::convert
